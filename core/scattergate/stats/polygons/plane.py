"""Events on two channels, with what each would gain a polygon that took it in."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from scattergate.model.shapes import inside_polygon
from scattergate.stats.polygons.tuning import SEARCH

# Keeps the axes apart where one channel is constant, or repeats the other.
_RIDGE = 1e-6


@dataclass(frozen=True, eq=False)
class Plane:
    """
    points: [2, n] in raw units, in random order.
    gains:  positive for an event that belongs inside, and negative for one that does not.
    box:    [2, 2], the lowest and the highest place for a corner.
    """

    points: np.ndarray
    gains: np.ndarray
    box: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray, gains: np.ndarray) -> Self:
        """For points of [n, 2]."""
        low = np.minimum(points.min(axis=0), 0).astype(float)
        high = points.max(axis=0).astype(float)
        margin = SEARCH.margin * np.maximum(high - low, _RIDGE)
        box = np.array([low - margin, high + margin])
        return cls(np.ascontiguousarray(points.T, np.float32), gains.astype(np.float32), box)

    def some(self, is_kept: np.ndarray | slice) -> Self:
        return type(self)(np.ascontiguousarray(self.points[:, is_kept]), self.gains[is_kept], self.box)

    def gain_inside(self, vertices: np.ndarray) -> float:
        return float(self.gains[inside_polygon(vertices, self.points)].sum())

    @cached_property
    def _wanted(self) -> np.ndarray:
        is_wanted = self.gains > 0
        if np.count_nonzero(is_wanted) < SEARCH.rays:
            return self.points.astype(float)
        return self.points[:, is_wanted].astype(float)

    @cached_property
    def middle(self) -> np.ndarray:
        return np.median(self._wanted, axis=1)

    @cached_property
    def axes(self) -> np.ndarray:
        """Columns of one standard deviation, along which the bulk of the wanted events is round."""
        low, high = np.percentile(self._wanted, [2, 98], axis=1, keepdims=True)
        covariance = np.cov(self._wanted.clip(low, high), bias=True)
        ridge = _RIDGE * (covariance.diagonal() + _RIDGE * np.ptp(self.box, axis=0) ** 2)
        return np.linalg.cholesky(covariance + np.diag(ridge))
