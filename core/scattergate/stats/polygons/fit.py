"""The best polygon on two channels, and the best chain of polygons on any.

`events` is [n, channels] in random order. `gains` is positive for an event that belongs inside, and negative for one
that does not.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from scattergate.stats.polygons.plane import Plane
from scattergate.stats.polygons.polish import polished
from scattergate.stats.polygons.shape import Polygon
from scattergate.stats.polygons.sketch import sketch
from scattergate.stats.polygons.tuning import SEARCH


def best_polygon(events: np.ndarray, pair: tuple[int, int], gains: np.ndarray) -> Polygon:
    plane = Plane.of(events[:, pair], gains)
    return Polygon(pair, polished(sketch(plane), plane))


def best_chain(events: np.ndarray, gains: np.ndarray, length: int) -> list[Polygon]:
    """An event is in the chain if all its polygons hold it."""
    chain: list[Polygon] = []
    for _ in range(length):
        chain.append(_beside(chain, events, gains))
    for _ in range(SEARCH.chain_rounds if length > 1 else 0):
        for _ in range(length):
            oldest, *others = chain
            kept = [*others, _polished_again(oldest, others, events, gains)]
            renewed = [*others, _beside(others, events, gains)]
            chain = max(kept, renewed, key=lambda candidate: gains[in_chain(candidate, events)].sum())
    return chain


def in_chain(chain: Sequence[Polygon], events: np.ndarray) -> np.ndarray:
    is_inside = np.ones(len(events), bool)
    for polygon in chain:
        is_inside &= polygon.holds(events)
    return is_inside


def _polished_again(polygon: Polygon, others: Sequence[Polygon], events: np.ndarray, gains: np.ndarray) -> Polygon:
    is_kept = in_chain(others, events)
    if not is_kept.any():
        return polygon
    plane = Plane.of(events[:, polygon.pair], gains).some(is_kept)
    return Polygon(polygon.pair, polished(polygon.vertices, plane))


def _beside(others: Sequence[Polygon], events: np.ndarray, gains: np.ndarray) -> Polygon:
    """The best polygon for the events that the others keep."""
    is_kept = in_chain(others, events)
    if not is_kept.any():
        return others[0]
    planes = {}
    for pair in _promising_pairs(events[is_kept], gains[is_kept]):
        planes[pair] = Plane.of(events[:, pair], gains).some(is_kept)
    rough = {pair: plane.gain_inside(sketch(plane, centre_distances=())) for pair, plane in planes.items()}
    best = max(rough, key=rough.__getitem__)
    return Polygon(best, polished(sketch(planes[best]), planes[best]))


def _promising_pairs(events: np.ndarray, gains: np.ndarray) -> list[tuple[int, int]]:
    """Those with the most to gain from leaving out cells of their histograms."""
    edges = np.quantile(events, np.arange(1, SEARCH.bands) / SEARCH.bands, axis=0)
    bands = list(map(np.searchsorted, edges.T, events.T))

    def loss_in_cells(pair: tuple[int, int]) -> float:
        cell_gains = np.bincount(bands[pair[0]] * SEARCH.bands + bands[pair[1]], gains)
        return cell_gains[cell_gains < 0].sum()

    return sorted(combinations(range(events.shape[1]), 2), key=loss_in_cells)[: SEARCH.pairs_tried]
