"""From a sample's live probabilities to its viability and 90% interval."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scattergate.model.mixtures import nearest_mixture, shares_below

ANY_DAY = "any day"
SAME_RUN = "same run only"
WITH_REFERENCE = "with a reference"
P_LEVELS = np.linspace(0.1, 0.9, 9)[None]
# Between these gaps, a mixture cannot be told from one culture on another day. Healthy tubes often show the lower.
_PURE_GAPS = (-0.3, 0.15)
_BLEND_MARGIN = 0.2


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    blended: bool = False


@dataclass(frozen=True, eq=False)
class Curve:
    """
    target:           "cfu" or "stain", the measurement that viability stands for.
    scope:            where the interval holds: ANY_DAY, SAME_RUN or WITH_REFERENCE.
    value, low, high: shares, at evenly spaced mean live probabilities from 0 to 1.
    anchors:          [samples, 1 + P_LEVELS], each training sample's mean probability and shares below the levels.
    """

    target: str
    scope: str
    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    anchors: np.ndarray

    def at(self, mean_p: float | np.ndarray, line: np.ndarray | None = None) -> np.ndarray:
        return np.interp(
            mean_p, np.arange(len(self.value)) / (len(self.value) - 1), self.value if line is None else line
        )

    def estimate(self, mean_p: float, error: float, shares: np.ndarray) -> Estimate:
        """`error` is the standard error of `mean_p`, through which few events widen the interval."""
        value = float(self.at(mean_p))
        below, above = self.at(mean_p + 1.645 * error * np.array([-1, 1])) - value
        low = value - np.hypot(value - self.at(mean_p, self.low), below)
        high = value + np.hypot(self.at(mean_p, self.high) - value, above)
        blended = False
        if len(self.anchors):
            # Half live and half dead cells have the mean of a uniformly sick culture, but not its viability.
            weights, means = nearest_mixture(self.anchors[:, 1:], shares), self.anchors[:, 0]
            as_mixture = float(weights @ self.at(means))
            gap = as_mixture - self.at(weights @ means)
            if blended := not _PURE_GAPS[0] < gap < _PURE_GAPS[1]:
                value, low, high = (
                    as_mixture,
                    min(low, as_mixture - _BLEND_MARGIN),
                    max(high, as_mixture + _BLEND_MARGIN),
                )
            elif gap > 0:
                high = max(high, weights @ self.at(means, self.high))
        return Estimate(value, max(0.0, float(low)), min(1.0, float(high)), blended)


def summarise(p_live: np.ndarray) -> tuple[float, float, np.ndarray]:
    """The arguments of `Curve.estimate`, for probabilities that are all in memory."""
    return float(p_live.mean()), float(p_live.std() / len(p_live) ** 0.5), shares_below(p_live[:, None], P_LEVELS)
