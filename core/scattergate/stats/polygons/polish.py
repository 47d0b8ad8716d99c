"""Taking the needless corners from a polygon, and moving the others freely."""

import numpy as np

from scattergate.model.shapes import inside_polygon
from scattergate.stats.polygons.plane import Plane
from scattergate.stats.polygons.shape import has_crossing_edges
from scattergate.stats.polygons.tuning import SEARCH


def polished(vertices: np.ndarray, plane: Plane) -> np.ndarray:
    plane = plane.some(slice(SEARCH.polish_events))
    rng = np.random.default_rng(0)
    vertices = _pruned(vertices, plane, least_worth=0)
    flips = _flips(vertices, plane)
    for step in np.geomspace(*SEARCH.polish_steps, SEARCH.polish_rounds):
        for corner in range(len(vertices)):
            offsets = step * rng.standard_normal((SEARCH.polish_tries, 2)) @ plane.axes.T
            # A corner far out must move further, to turn its edges as much.
            distance = np.linalg.norm(np.linalg.solve(plane.axes, vertices[corner] - plane.middle))
            offsets[::2] *= max(distance / 2, 1)
            places = (vertices[corner] + offsets).clip(*plane.box)
            moved = _moved(vertices, corner, places, plane, flips)
            if moved is not None:
                vertices = moved
                flips = _flips(vertices, plane)
    return _pruned(vertices, plane, SEARCH.least_worth_of_corner * np.abs(plane.gains).sum())


def _gains_of_moves(
    vertices: np.ndarray, corner: int, places: np.ndarray, plane: Plane, flips: np.ndarray
) -> np.ndarray:
    """`flips` is what each event would gain by changing sides."""
    tried = np.vstack([vertices[corner], places])
    passes = _passes_on_right(vertices[corner - 1], tried, plane.points)
    passes ^= _passes_on_right(vertices[(corner + 1) % len(vertices)], tried, plane.points)
    return (passes[1:] ^ passes[0]) @ flips


def _passes_on_right(start: np.ndarray, ends: np.ndarray, points: np.ndarray) -> np.ndarray:
    """[ends, points], for the edges from one start to each of several ends."""
    x, y = points
    steps = ends - start
    across, up = (steps * np.sign(steps[:, 1:])).T[..., None].astype(points.dtype)
    start_x, start_y = start.astype(points.dtype)
    is_level_with_edge = (start_y > y) != (ends[:, 1:].astype(points.dtype) > y)
    return is_level_with_edge & (across * (y - start_y) > up * (x - start_x))


def _flips(vertices: np.ndarray, plane: Plane) -> np.ndarray:
    return np.where(inside_polygon(vertices, plane.points), -plane.gains, plane.gains)


def _moved(vertices: np.ndarray, corner: int, places: np.ndarray, plane: Plane, flips: np.ndarray) -> np.ndarray | None:
    """None if no place is better."""
    gains = _gains_of_moves(vertices, corner, places, plane, flips)
    for best in np.argsort(-gains)[: np.count_nonzero(gains > 0)]:
        moved = vertices.copy()
        moved[corner] = places[best]
        if not has_crossing_edges(moved):
            return moved
    return None


def _pruned(vertices: np.ndarray, plane: Plane, least_worth: float) -> np.ndarray:
    """Drops the corner that is worth least, while there are too many or it is worth too little."""
    while len(vertices) > 3:
        flips = _flips(vertices, plane)
        worths = {}
        for corner in range(len(vertices)):
            if not has_crossing_edges(np.delete(vertices, corner, axis=0)):
                # A corner that lies on the one before it is as good as gone.
                worths[corner] = -_gains_of_moves(vertices, corner, vertices[[corner - 1]], plane, flips)[0]
        cheapest = min(worths, key=worths.__getitem__, default=None)
        if cheapest is None or (len(vertices) <= SEARCH.most_corners and worths[cheapest] >= least_worth):
            break
        vertices = np.delete(vertices, cheapest, axis=0)
    return vertices
