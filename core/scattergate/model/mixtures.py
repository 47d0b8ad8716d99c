"""A sample as a mixture of known ones. Shares of events below fixed levels mix linearly, which quantiles do not."""

import numpy as np

_MOST_ROUNDS = 50


def shares_below(events: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """For each channel (a row of `levels`), the share of events at or below each level, as one vector."""
    sorted_channels = np.sort(np.ascontiguousarray(events.T), axis=1)
    counts = []
    for values, channel_levels in zip(sorted_channels, levels.astype(events.dtype), strict=True):
        counts.append(values.searchsorted(channel_levels, "right"))
    return np.concatenate(counts) / len(events)


def nearest_mixture(known: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Weights, not negative and summing to 1, of the rows of `known` that come nearest to `target`.

    This is Wolfe's method for the nearest point of a polytope. The base install has no SciPy to do it.
    """
    offsets = known - target
    gram = offsets @ offsets.T
    system = gram + 1 + 1e-10 * np.eye(len(known))
    members = gram.diagonal().argmin(keepdims=True)
    weights = np.ones(1)
    for _ in range(_MOST_ROUNDS):
        slopes = weights @ gram[members]
        squared_distance = weights @ slopes[members]
        newcomer = slopes.argmin()
        # Shares are known to about a hundredth, so a step that could gain less than this is not worth its time.
        if slopes[newcomer] > squared_distance * 0.99 - 1e-4:
            break
        members, weights = _best_among(system, np.append(members, newcomer), np.append(weights, 0))
    return np.bincount(members, weights, len(known))


def _best_among(system: np.ndarray, members: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Moves the weights towards the best for these members, and drops each member whose weight reaches zero."""
    while True:
        best = np.linalg.solve(system[members][:, members], np.ones(len(members)))
        best /= best.sum()
        if best.min() >= 0:
            return members, best
        step_to_zero = np.where(best < 0, weights / np.maximum(weights - best, 1e-300), np.inf)
        weights = np.maximum(weights + step_to_zero.min() * (best - weights), 0)
        staying = np.arange(len(members)) != step_to_zero.argmin()
        members = members[staying]
        weights = weights[staying]
