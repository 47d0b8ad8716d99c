"""From a sample's live probabilities to its viability and 90% interval."""

from enum import StrEnum
from typing import Self

import numpy as np
from msgspec import Struct

from scattergate.files.output import percent
from scattergate.model.mixtures import nearest_mixture, shares_below

P_LEVELS = np.linspace(0.1, 0.9, 9)[None]
_NORMAL_90 = 1.645


class MixtureRule(Struct, frozen=True):
    """When a sample is read as live and killed cultures mixed. The gap is that reading less the plain one."""

    # Between these gaps, a mixture cannot be told from one culture on another day. Healthy tubes often show the lower.
    lowest_plain_gap: float = -0.3
    highest_plain_gap: float = 0.15
    # No counts of mixtures stand behind that reading, so its interval is at least this wide on each side.
    margin: float = 0.2


MIXTURES = MixtureRule()


class Target(StrEnum):
    """The measurement that viability stands for."""

    PLATE_COUNT = "cfu"
    STAIN = "stain"


class Scope(StrEnum):
    """Where an interval holds."""

    ANY_DAY = "any day"
    SAME_RUN = "same run only"
    WITH_REFERENCE = "with a reference"


class Viability(Struct, frozen=True):
    """A viability and its 90% interval as they are reported, in percent."""

    percent: float
    low: float
    high: float


class Estimate(Struct, frozen=True):
    """In shares from 0 to 1."""

    value: float
    low: float
    high: float
    is_mixture: bool = False

    def in_percent(self) -> Viability:
        return Viability(percent(self.value), percent(self.low), percent(self.high))


class Probabilities(Struct, frozen=True, eq=False):
    """A sample's live probabilities: their mean, its standard error, and the shares at or below P_LEVELS."""

    mean: float
    error: float
    shares: np.ndarray

    @classmethod
    def of(cls, p_live: np.ndarray) -> Self:
        error = float(p_live.std() / len(p_live) ** 0.5)
        return cls(float(p_live.mean()), error, shares_below(p_live[:, None], P_LEVELS))


class Curve(Struct, frozen=True, eq=False):
    """
    value, low, high: shares, at evenly spaced mean live probabilities from 0 to 1.
    anchors:          [samples, 1 + P_LEVELS], each training sample's mean probability and shares below the levels.
    """

    target: Target
    scope: Scope
    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    anchors: np.ndarray

    def estimate(self, sample: Probabilities) -> Estimate:
        estimate = self._plain_reading(sample)
        if len(self.anchors):
            estimate = self._allowing_for_mixture(estimate, sample)
        return Estimate(estimate.value, max(0.0, estimate.low), min(1.0, estimate.high), estimate.is_mixture)

    def _plain_reading(self, sample: Probabilities) -> Estimate:
        value = float(_at(self.value, sample.mean))
        # Few events leave the mean uncertain, which widens the interval.
        reach = _NORMAL_90 * sample.error
        below = np.hypot(value - _at(self.low, sample.mean), _at(self.value, sample.mean - reach) - value)
        above = np.hypot(_at(self.high, sample.mean) - value, _at(self.value, sample.mean + reach) - value)
        return Estimate(value, float(value - below), float(value + above))

    def _allowing_for_mixture(self, plain: Estimate, sample: Probabilities) -> Estimate:
        """Half live and half dead cells have the mean of a uniformly sick culture, but not its viability."""
        anchor_means = self.anchors[:, 0]
        weights = nearest_mixture(self.anchors[:, 1:], sample.shares)
        as_mixture = float(weights @ _at(self.value, anchor_means))
        gap = as_mixture - _at(self.value, weights @ anchor_means)
        if not MIXTURES.lowest_plain_gap < gap < MIXTURES.highest_plain_gap:
            low = min(plain.low, as_mixture - MIXTURES.margin)
            high = max(plain.high, as_mixture + MIXTURES.margin)
            return Estimate(as_mixture, low, high, is_mixture=True)
        if gap > 0:
            high_as_mixture = float(weights @ _at(self.high, anchor_means))
            return Estimate(plain.value, plain.low, max(plain.high, high_as_mixture))
        return plain


def _at(line: np.ndarray, mean_p: float | np.ndarray) -> np.ndarray:
    return np.interp(mean_p, np.arange(len(line)) / (len(line) - 1), line)
