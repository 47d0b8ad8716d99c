"""A polygon on two channels, and the geometry of its edges."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Polygon:
    """`vertices` is [corners, 2], on the channels whose positions are `pair`."""

    pair: tuple[int, int]
    vertices: np.ndarray

    def holds(self, events: np.ndarray) -> np.ndarray:
        """For events of [n, channels]."""
        return inside(self.vertices, np.ascontiguousarray(events[:, self.pair].T))


def inside(vertices: np.ndarray, points: np.ndarray) -> np.ndarray:
    """For points of [2, n]. One is inside if an odd number of edges pass on its right."""
    is_inside = np.zeros(points.shape[1], bool)
    for start, end in zip(vertices, np.roll(vertices, 1, axis=0), strict=True):
        is_inside ^= passes_on_right(start, end[None], points)[0]
    return is_inside


def passes_on_right(start: np.ndarray, ends: np.ndarray, points: np.ndarray) -> np.ndarray:
    """[ends, points], for the edges from one start to each of several ends."""
    x, y = points
    across, up = (ends - start).T[..., None].astype(points.dtype)
    start_x, start_y = start.astype(points.dtype)
    is_level_with_edge = (start_y > y) != (ends[:, 1:].astype(points.dtype) > y)
    is_left_of_line = across * (y - start_y) > up * (x - start_x)
    return is_level_with_edge & (is_left_of_line == (up > 0))


def has_crossing_edges(vertices: np.ndarray) -> bool:
    steps = np.roll(vertices, -1, axis=0) - vertices
    offsets = vertices[None] - vertices[:, None]
    # [edge, vertex]: the side of each edge's line on which each vertex lies.
    sides = np.sign(steps[:, None, 0] * offsets[..., 1] - steps[:, None, 1] * offsets[..., 0])
    straddles = sides * np.roll(sides, -1, axis=1) < 0
    return bool((straddles & straddles.T).any())
