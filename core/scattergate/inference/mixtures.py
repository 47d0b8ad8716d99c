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
    weights = np.zeros(len(known))
    weights[gram.diagonal().argmin()] = 1
    for _ in range(50):
        slopes = gram @ weights
        if slopes.min() > weights @ slopes * 0.999 - 1e-9:
            break
        active = np.union1d(np.flatnonzero(weights), [slopes.argmin()])
        while True:
            best = np.linalg.solve(gram[np.ix_(active, active)] + 1 + 1e-10 * np.eye(len(active)), np.ones(len(active)))
            best /= best.sum()
            if best.min() >= 0:
                weights[active] = best
                break
            now = weights[active]
            room = np.where(best < 0, now / np.maximum(now - best, 1e-300), np.inf)
            weights[active] = np.maximum(now + room.min() * (best - now), 0)
            weights[active[room.argmin()]] = 0
            active = np.delete(active, room.argmin())
    return weights
