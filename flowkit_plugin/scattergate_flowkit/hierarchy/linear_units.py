"""Gates on a scale that Gating-ML lacks, redrawn in linear units."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

Scale = Callable[[np.ndarray], np.ndarray]
# Past every instrument's range. FlowJo's scales pile all outlying events on their ends, so a gate that touches an end
# reaches this far.
FAR = 1e12
# A scale whose ends are closer than this is displayed from 0 to 1: a logarithm, for one, has no upper end.
_UNIT_DISPLAY_BELOW = 100
# An edge is cut no more often than one of this many scales' lengths, however far out it runs.
_LONGEST_EDGE = 4
# An edge is also cut this share of a scale's length before and after each end, where it bends sharply.
_BESIDE_END = np.array([-1e-9, 1e-9])


@dataclass(frozen=True, eq=False)
class _ScaledAxis:
    """A polygon's axis that has a scale. `ends` are the least and greatest levels that the scale gives."""

    index: int
    scale: Scale
    ends: np.ndarray

    @property
    def length(self) -> float:
        extent = self.ends[1] - self.ends[0]
        return 1 if extent < _UNIT_DISPLAY_BELOW else extent


def least_reaching(scale: Scale, levels: np.ndarray) -> np.ndarray:
    """For each level, the least raw value that the scale takes to it or above, exact to the last bit.

    An inverse would be off by a rounding error, which moves whole-number events that lie on a gate's edge.

    Args:
        scale: A function that never falls, from a column of raw values to a column of levels.
        levels: Places on that scale.
    """
    # Doubles of one sign sort as their bit patterns do, so the search halves a range of 64-bit integers.
    far_bits = np.float64(FAR).view(np.int64)
    below = np.full(len(levels), -far_bits - 1)
    reaching = np.full(len(levels), far_bits)
    with np.errstate(all="ignore"):
        for _ in range(64):
            middle = np.maximum(_midpoint(below, reaching), below + 1)
            reached = scale(_double_of(middle)[:, None])[:, 0] >= levels
            below = np.where(reached, below, np.minimum(middle, reaching - 1))
            reaching = np.where(reached, middle, reaching)
    return _double_of(reaching)


def _midpoint(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """(low + high) // 2, whose sum would overflow."""
    return (low >> 1) + (high >> 1) + (low & high & 1)


def _double_of(signed_bits: np.ndarray) -> np.ndarray:
    return np.copysign(np.abs(signed_bits).view(np.float64), signed_bits)


def linear_polygon(vertices: np.ndarray, scales: Sequence[Scale | None], pieces: int) -> np.ndarray:
    """A polygon's vertices in raw units, with more along its edges, which are curves there.

    Args:
        vertices: [corners, 2], on the scales.
        scales: Each axis's, or None for an axis that stays as it is. At least one has a scale.
        pieces: How many straight pieces stand for an edge as long as a scale.
    """
    axes = []
    for index, scale in enumerate(scales):
        if scale is not None:
            with np.errstate(all="ignore"):
                ends = scale(np.array([[-FAR], [FAR]]))[:, 0]
            axes.append(_ScaledAxis(index, scale, ends))

    next_vertices = np.roll(vertices, -1, axis=0)
    edges = [_along_edge(start, stop, axes, pieces) for start, stop in zip(vertices, next_vertices, strict=True)]
    points = np.concatenate(edges)
    for axis in axes:
        points[:, axis.index] = least_reaching(axis.scale, points[:, axis.index])
    differs_from_previous = (points != np.roll(points, 1, axis=0)).any(axis=1)
    return points[differs_from_previous]


def _along_edge(start: np.ndarray, stop: np.ndarray, axes: list[_ScaledAxis], pieces: int) -> np.ndarray:
    """Points from `start` up to `stop`, which is left to the next edge."""
    step = stop - start
    # An edge along an axis is straight on any scale.
    cut_count = 0
    if step.all():
        length = max(abs(step[axis.index]) / axis.length for axis in axes)
        cut_count = int(np.ceil(min(length, _LONGEST_EDGE) * pieces))
    cuts = [np.linspace(0, 1, cut_count + 2)]
    for axis in axes:
        if step[axis.index]:
            beside_ends = np.add.outer(axis.ends, axis.length * _BESIDE_END).ravel()
            cuts.append((beside_ends - start[axis.index]) / step[axis.index])
    shares = np.unique(np.concatenate(cuts))
    shares = shares[(shares >= 0) & (shares < 1)]
    return start + shares[:, None] * step
