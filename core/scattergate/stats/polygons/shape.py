"""A polygon on two channels."""

from dataclasses import dataclass

import numpy as np

from scattergate.model.shapes import inside_polygon


@dataclass(frozen=True, eq=False)
class Polygon:
    """`vertices` is [corners, 2], on the channels whose positions are `pair`."""

    pair: tuple[int, int]
    vertices: np.ndarray

    def holds(self, events: np.ndarray) -> np.ndarray:
        """For events of [n, channels]."""
        return inside_polygon(self.vertices, np.ascontiguousarray(events[:, self.pair].T))


def has_crossing_edges(vertices: np.ndarray) -> bool:
    steps = np.roll(vertices, -1, axis=0) - vertices
    offsets = vertices[None] - vertices[:, None]
    # [edge, vertex]: the side of each edge's line on which each vertex lies.
    sides = np.sign(steps[:, None, 0] * offsets[..., 1] - steps[:, None, 1] * offsets[..., 0])
    straddles = sides * np.roll(sides, -1, axis=1) < 0
    return bool((straddles & straddles.T).any())
