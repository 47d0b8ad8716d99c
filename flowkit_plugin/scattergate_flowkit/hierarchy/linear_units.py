"""Gates on a scale that Gating-ML lacks, redrawn in linear units."""

from collections.abc import Callable, Sequence

import numpy as np

Scale = Callable[[np.ndarray], np.ndarray]
# Past every instrument's range. FlowJo's scales pile all outlying events on their ends, so a gate that touches an end
# reaches this far.
FAR = 1e12


def least_reaching(scale: Scale, levels: np.ndarray) -> np.ndarray:
    """For each level, the least raw value that the scale takes to it or above, exact to the last bit.

    An inverse would be off by a rounding error, which moves whole-number events that lie on a gate's edge.
    """
    # Doubles of one sign sort as their bit patterns do, so the search halves a range of integers.
    low = np.full(len(levels), -np.float64(FAR).view(np.int64) - 1)
    high = -low - 1

    def value(bits: np.ndarray) -> np.ndarray:
        return np.copysign(np.abs(bits).view(np.float64), bits)

    with np.errstate(all="ignore"):
        for _ in range(64):
            middle = np.maximum((low >> 1) + (high >> 1) + (low & high & 1), low + 1)
            reached = scale(value(middle)[:, None])[:, 0] >= levels
            low, high = np.where(reached, low, np.minimum(middle, high - 1)), np.where(reached, middle, high)
    return value(high)


def linear_polygon(vertices: np.ndarray, scales: Sequence[Scale | None], pieces: int) -> np.ndarray:
    """Straight edges on the scales are curves in linear units, cut here into `pieces` for the length of a scale."""
    with np.errstate(all="ignore"):
        ends = [scale(np.array([[-FAR], [FAR]]))[:, 0] if scale else None for scale in scales]
    # A logarithm has no upper end, and its display runs from 0 to 1.
    spans = [0 if end is None else 1 if end[1] - end[0] < 100 else end[1] - end[0] for end in ends]
    parts = []
    for start, stop in zip(vertices, np.roll(vertices, -1, axis=0), strict=True):
        step = stop - start
        length = max(abs(along) / span for along, span in zip(step, spans, strict=True) if span)
        cuts = [np.linspace(0, 1, int(np.ceil(min(length, 4) * pieces)) * bool(step.all()) + 2)[:-1]]
        for axis, end in enumerate(ends):
            if end is not None and step[axis]:
                cuts.append(
                    (np.add.outer(end, spans[axis] * np.array([-1e-9, 1e-9])).ravel() - start[axis]) / step[axis]
                )
        places = np.unique(np.concatenate(cuts))
        parts.append(start + places[(places >= 0) & (places < 1), None] * step)
    points = np.concatenate(parts)
    for axis, scale in enumerate(scales):
        if scale:
            points[:, axis] = least_reaching(scale, points[:, axis])
    return points[(points != np.roll(points, 1, axis=0)).any(axis=1)]
