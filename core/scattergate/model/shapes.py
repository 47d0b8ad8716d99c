"""Gates on scatter as plain shapes in raw units. Their members are FlowKit's, to the events that lie on an edge."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

MOST_VERTICES = 20_000
Points = Sequence[np.ndarray] | np.ndarray
"""The values of each of a shape's channels."""
_Pair = Annotated[list[str], Meta(min_length=2, max_length=2)]


class RangeShape(Struct, frozen=True, eq=False, tag="range", tag_field="kind"):
    """It takes in each channel's `low`, and leaves out its `high`. None is no bound."""

    channels: Annotated[list[str], Meta(min_length=1)]
    lows: list[float | None]
    highs: list[float | None]
    keeps_outside: bool = False

    def __post_init__(self) -> None:
        if not len(self.channels) == len(self.lows) == len(self.highs):
            raise ValueError("a range of the parent lacks a bound")

    def holds(self, points: Points) -> np.ndarray:
        is_inside = np.ones(len(points[0]), bool)
        for values, low, high in zip(points, self.lows, self.highs, strict=True):
            if low is not None:
                is_inside &= values >= low
            if high is not None:
                is_inside &= values < high
        return is_inside


class PolygonShape(Struct, frozen=True, eq=False, tag="polygon", tag_field="kind"):
    channels: _Pair
    vertices: np.ndarray
    keeps_outside: bool = False

    def __post_init__(self) -> None:
        if self.vertices.shape[1:] != (2,) or not 3 <= len(self.vertices) <= MOST_VERTICES:
            raise ValueError("a polygon of the parent has the wrong shape")

    def holds(self, points: Points) -> np.ndarray:
        return inside_polygon(self.vertices, points)


class EllipseShape(Struct, frozen=True, eq=False, tag="ellipse", tag_field="kind"):
    """An event's offset `d` from the `centre` has `d @ precision @ d` of at most 1."""

    channels: _Pair
    centre: np.ndarray
    precision: np.ndarray
    keeps_outside: bool = False

    def __post_init__(self) -> None:
        if self.centre.shape != (2,) or self.precision.shape != (2, 2):
            raise ValueError("an ellipse of the parent has the wrong shape")

    def holds(self, points: Points) -> np.ndarray:
        offsets = np.array(points) - self.centre[:, None]
        return (self.precision @ offsets * offsets).sum(axis=0) <= 1


GateShape = RangeShape | PolygonShape | EllipseShape


def inside_polygon(vertices: np.ndarray, points: Points) -> np.ndarray:
    """For points of [2, n]. One is inside if an odd number of edges pass on its right."""
    x, y = points
    corners = vertices.tolist()
    is_inside = np.zeros(len(x), bool)
    is_under_start = y < corners[0][1]
    for (start_x, start_y), (end_x, end_y) in pairwise([*corners, corners[0]]):
        if start_y == end_y:
            continue
        is_under_end = y < end_y
        is_level_with_edge = is_under_start != is_under_end
        is_under_start = is_under_end
        if start_x == end_x:
            is_inside ^= is_level_with_edge & (x < start_x)
            continue
        # With each edge taken upwards, one comparison serves both directions. Working in place is a third faster.
        upwards = 1 if end_y > start_y else -1
        rise = y - start_y
        rise *= upwards * (end_x - start_x)
        run = x - start_x
        run *= upwards * (end_y - start_y)
        is_inside ^= is_level_with_edge & (rise > run)
    return is_inside
