"""Gates on scatter as plain shapes in raw units. Their members are FlowKit's, to the events that lie on an edge."""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

MOST_VERTICES = 20_000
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

    def holds(self, points: np.ndarray) -> np.ndarray:
        """For float64 points of [channels, n], as with the other shapes."""
        is_inside = np.ones(points.shape[1], bool)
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

    def holds(self, points: np.ndarray) -> np.ndarray:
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

    def holds(self, points: np.ndarray) -> np.ndarray:
        offsets = points - self.centre[:, None]
        return (self.precision @ offsets * offsets).sum(axis=0) <= 1


GateShape = RangeShape | PolygonShape | EllipseShape


def inside_polygon(vertices: np.ndarray, points: np.ndarray) -> np.ndarray:
    """For points of [2, n]. One is inside if an odd number of edges pass on its right."""
    is_inside = np.zeros(points.shape[1], bool)
    for start, end in zip(vertices, np.roll(vertices, -1, axis=0), strict=True):
        if start[1] != end[1]:
            is_inside ^= passes_on_right(start, end[None], points)[0]
    return is_inside


def passes_on_right(start: np.ndarray, ends: np.ndarray, points: np.ndarray) -> np.ndarray:
    """[ends, points], for the edges from one start to each of several ends."""
    x, y = points
    steps = ends - start
    # With each edge taken upwards, one comparison serves both directions.
    across, up = (steps * np.sign(steps[:, 1:])).T[..., None].astype(points.dtype)
    start_x, start_y = start.astype(points.dtype)
    is_level_with_edge = (start_y > y) != (ends[:, 1:].astype(points.dtype) > y)
    return is_level_with_edge & (across * (y - start_y) > up * (x - start_x))
