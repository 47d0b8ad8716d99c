"""A first polygon, whose corners lie on rays from one centre.

Its edges cannot cross. A corner moves only the two triangles beside its ray, so the best place for it is found exactly,
by sorting their events.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scattergate.stats.polygons.plane import Plane
from scattergate.stats.polygons.tuning import SEARCH

_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class _Sector:
    """The events between a ray and the next. Each lies `along_first` on the one, plus `along_next` on the other."""

    along_first: np.ndarray
    along_next: np.ndarray
    gains: np.ndarray


def sketch(plane: Plane, centre_distances: Sequence[float] = SEARCH.centre_distances) -> np.ndarray:
    """The corners of the best polygon from the middle, and from a ring of centres at each of these distances."""
    plane = plane.some(slice(SEARCH.sketch_events))
    rays = _directions(SEARCH.rays) @ plane.axes.T
    ring = _directions(SEARCH.centres_on_a_ring) @ plane.axes.T
    centres = np.vstack([plane.middle, *(plane.middle + distance * ring for distance in centre_distances)])
    sketches = []
    for centre in centres[((centres > plane.box[0]) & (centres < plane.box[1])).all(axis=1)]:
        sectors = _sectors(plane, centre, rays)
        nearness_of_box = np.max(rays[None] / (plane.box - centre)[:, None], axis=(0, 2))
        for start in SEARCH.starts:
            nearness = _settled(np.maximum(1 / start, nearness_of_box), nearness_of_box, sectors)
            sketches.append(centre + rays / nearness[:, None])
    return max(sketches, key=plane.gain_inside)


def _directions(count: int) -> np.ndarray:
    angles = 2 * np.pi * np.arange(count) / count
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _sectors(plane: Plane, centre: np.ndarray, rays: np.ndarray) -> list[_Sector]:
    offsets = plane.points - centre[:, None]
    x, y = np.linalg.inv(plane.axes) @ offsets
    sector_of_point = np.floor(np.arctan2(y, x) / (2 * np.pi) * len(rays)).astype(int) % len(rays)
    sectors = []
    for corner in range(len(rays)):
        members = np.flatnonzero(sector_of_point == corner)
        two_rays = rays[[corner, (corner + 1) % len(rays)]]
        along_first, along_next = np.maximum(np.linalg.inv(two_rays.T) @ offsets[:, members], _TINY)
        sectors.append(_Sector(along_first, along_next, plane.gains[members]))
    return sectors


def _settled(nearness: np.ndarray, least_nearness: np.ndarray, sectors: list[_Sector]) -> np.ndarray:
    """Nearness is one over a corner's distance. An event is inside while its two `along * nearness` sum to under 1."""
    # A corner's best place depends only on its neighbours, so it is sought again only once one of them has moved.
    unsettled = set(range(len(sectors)))
    for _ in range(SEARCH.sketch_rounds):
        for corner, after in enumerate(sectors):
            if corner not in unsettled:
                continue
            unsettled.remove(corner)
            previous = (corner - 1) % len(sectors)
            following = (corner + 1) % len(sectors)
            before = sectors[previous]
            limits_before = (1 - before.along_first * nearness[previous]) / before.along_next
            limits_after = (1 - after.along_next * nearness[following]) / after.along_first
            limits = np.concatenate([limits_before, limits_after])
            gains = np.concatenate([before.gains, after.gains])
            best = _best_nearness(limits, gains, least_nearness[corner])
            if best != nearness[corner]:
                nearness[corner] = best
                unsettled.update((previous, following))
    return nearness


def _best_nearness(limits: np.ndarray, gains: np.ndarray, least: float) -> float:
    """Each event is inside while the nearness is under its limit."""
    most = max(1 / SEARCH.nearest_corner, least)
    (undecided,) = ((limits > least) & (limits < most)).nonzero()
    if not len(undecided):
        return least
    order = undecided[(-limits[undecided]).argsort()]
    steps = np.concatenate([[most], limits[order], [least]])
    gained = np.concatenate([[0], gains[order].cumsum()])
    # No edge can pass between events that lie on one spot.
    gained[steps[:-1] == steps[1:]] = -np.inf
    best = int(gained.argmax())
    if best == len(order):
        return least
    return float(steps[best] + steps[best + 1]) / 2
