"""Viability from a sample's mean live probability. Models of format 1 hold one, and of format 2 for a stain."""

from typing import Self

import numpy as np
from msgspec import Struct

from scattergate.model.mixtures import nearest_mixture, shares_below
from scattergate.model.viability import NORMAL_90, Estimate, Scope, Target

_ANCHOR_LEVELS = np.linspace(0.1, 0.9, 9)[None]
_MOST_ANCHORS = 400


class MeanProbability(Struct, frozen=True):
    """`error` is the standard deviation of what could move it while viability stays the same."""

    mean: float
    error: float

    @classmethod
    def of(cls, p_live: np.ndarray) -> Self:
        return cls(float(p_live.mean()), float(p_live.std() / len(p_live) ** 0.5))


class Curve(Struct, frozen=True, eq=False, tag="curve", tag_field="kind"):
    """
    value, low, high: shares, at evenly spaced mean live probabilities from 0 to 1.
    anchors:          for plate counts, each training sample's mean probability and its shares below 0.1, ... 0.9.
    """

    target: Target
    scope: Scope
    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    anchors: np.ndarray

    def __post_init__(self) -> None:
        is_line = self.value.ndim == 1 and len(self.value) >= 2
        has_interval = self.value.shape == self.low.shape == self.high.shape
        if not (is_line and has_interval and self._has_whole_anchors()):
            raise ValueError("the viability curve has the wrong shape")

    def _has_whole_anchors(self) -> bool:
        if self.anchors.shape == (0,):
            return True
        return self.anchors.shape[1:] == (1 + _ANCHOR_LEVELS.size,) and len(self.anchors) <= _MOST_ANCHORS

    @property
    def untreated_share(self) -> float:
        return float(self.value.max())

    def estimate(self, sample: MeanProbability) -> Estimate:
        value = float(_at(self.value, sample.mean))
        reach = NORMAL_90 * sample.error
        below = np.hypot(value - _at(self.low, sample.mean), _at(self.value, sample.mean - reach) - value)
        above = np.hypot(_at(self.high, sample.mean) - value, _at(self.value, sample.mean + reach) - value)
        return Estimate(value, max(0.0, float(value - below)), min(1.0, float(value + above)))

    def as_mixture(self, p_live: np.ndarray) -> float:
        """The viability of the mixture of training samples that has the nearest probabilities. It needs anchors."""
        weights = nearest_mixture(self.anchors[:, 1:], shares_below(p_live[:, None], _ANCHOR_LEVELS))
        return float(weights @ _at(self.value, self.anchors[:, 0]))


def _at(line: np.ndarray, mean_p: float | np.ndarray) -> np.ndarray:
    return np.interp(mean_p, np.arange(len(line)) / (len(line) - 1), line)
