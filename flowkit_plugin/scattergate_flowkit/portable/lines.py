"""The best single line through some events: Fisher's discriminant on each pair of channels, at its best cut."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from scattergate_flowkit.portable.branches import Events, Line
from scattergate_flowkit.portable.settings import REFITTING

# Keeps the fit defined where a channel is constant, or repeats another.
_RIDGE = 1e-9

_Cost = Callable[[np.ndarray], np.ndarray]


def purest_line(events: Events) -> Line:
    """The line whose two sides are least mixed, by Gini impurity."""
    return _best_line(events, _impurity_of_cuts)


def truest_line(events: Events) -> Line:
    """The line that most nearly takes in just the events that are inside."""
    return _best_line(events, _errors_of_cuts)


def impurity(inside: np.ndarray | int, total: np.ndarray | int) -> np.ndarray:
    """Gini impurity, weighted by the number of events, of a group of `total` of which `inside` are inside."""
    return inside * (total - inside) / np.maximum(total, 1)


def _best_line(events: Events, cost_of_cuts: _Cost) -> Line:
    events = events.part(slice(REFITTING.line_events))
    pairs = np.array(list(combinations(range(len(events.points)), 2)))
    weights = _discriminants(events, pairs)
    heights = np.einsum("pc,pce->pe", weights, events.points[pairs])
    order = heights.argsort(axis=1)
    costs = cost_of_cuts(events.inside[order])

    best, cut = np.unravel_index(costs.argmin(), costs.shape)
    highest_left_out = heights[best, order[best, cut]]
    x, y = pairs[best].tolist()
    return Line((x, y), weights[best], -np.nextafter(highest_left_out, np.inf))


def _discriminants(events: Events, pairs: np.ndarray) -> np.ndarray:
    """For each pair of channels, the two weights of a least-squares regression of `inside` on them."""
    covariance = np.cov(events.points, events.inside, bias=True)
    within_pairs = covariance[pairs[:, :, None], pairs[:, None, :]] + _RIDGE * np.eye(2)
    with_inside = covariance[pairs, -1]
    return np.linalg.solve(within_pairs, with_inside[:, :, None])[:, :, 0]


def _impurity_of_cuts(sorted_inside: np.ndarray) -> np.ndarray:
    """For each row of events, lowest first, the impurity left by a cut above each event."""
    event_count = sorted_inside.shape[1]
    below = np.arange(1, event_count + 1)
    inside_below = sorted_inside.cumsum(axis=1)
    inside_above = inside_below[:, -1:] - inside_below
    return impurity(inside_below, below) + impurity(inside_above, event_count - below)


def _errors_of_cuts(sorted_inside: np.ndarray) -> np.ndarray:
    """For each row of events, lowest first, how many a cut above each event puts on the wrong side."""
    inside_below = sorted_inside.cumsum(axis=1)
    outside_below = (~sorted_inside).cumsum(axis=1)
    outside_above = outside_below[:, -1:] - outside_below
    return inside_below + outside_above
