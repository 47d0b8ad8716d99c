"""A sample as a mixture of known ones. Shares of events below fixed levels mix linearly, which quantiles do not."""

import numpy as np


def shares_below(events: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """For each channel (a row of `levels`), the share of events at or below each level, as one vector."""
    columns = np.sort(np.ascontiguousarray(events.T), axis=1)
    counts = [
        column.searchsorted(row, "right") for column, row in zip(columns, levels.astype(events.dtype), strict=True)
    ]
    return np.concatenate(counts) / len(events)


def nearest_mixture(known: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Weights, not negative and summing to 1, of the rows of `known` that come nearest to `target`.

    This is Wolfe's method for the nearest point of a polytope. The base install has no SciPy to do it.
    """
    offsets = known - target
    gram = offsets @ offsets.T
    system, ones = gram + 1 + 1e-10 * np.eye(len(known)), np.ones(len(known))
    active, own = gram.diagonal().argmin(keepdims=True), ones[:1]
    for _ in range(50):
        slopes = own @ gram[active]
        nearer = slopes.argmin(keepdims=True)
        # Shares are known to about a hundredth, so a step that could gain less than this is not worth its time.
        if slopes[nearer[0]] > own @ slopes[active] * 0.99 - 1e-4:
            break
        active, own = np.concatenate([active, nearer]), np.concatenate([own, [0]])
        while True:
            best = np.linalg.solve(system[active][:, active], ones[: len(active)])
            best /= best.sum()
            if best.min() >= 0:
                own = best
                break
            room = np.where(best < 0, own / np.maximum(own - best, 1e-300), np.inf)
            staying = np.arange(len(active)) != room.argmin()
            active, own = active[staying], np.maximum(own + room.min() * (best - own), 0)[staying]
    return np.bincount(active, own, len(known))
