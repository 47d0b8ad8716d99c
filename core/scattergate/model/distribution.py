"""The scatter that a model was trained on, and how far a sample lies from it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scattergate.model.mixtures import nearest_mixture, shares_below


@dataclass(frozen=True, eq=False)
class Distribution:
    """
    levels:       [channels, levels], rising, across the training scatter.
    shares:       [populations, channels * levels], each training population's share of events at or below them.
    limit:        the largest gap to a mixture of those populations that is still familiar.
    untreated:    [candidates, channels], the medians that a reference may be aligned to.
    parent_share: the smallest share of a training sample's events that lay inside the parent.
    """

    levels: np.ndarray
    shares: np.ndarray
    limit: float
    untreated: np.ndarray
    parent_share: float

    def _gaps(self, events: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        own = shares_below(events, self.levels)
        nearest = nearest_mixture(self.shares, own) @ self.shares
        return np.abs(own - nearest).reshape(self.levels.shape).max(axis=1), nearest.reshape(self.levels.shape)

    def distance(self, events: np.ndarray) -> float:
        """The largest gap between cumulative shares, less what chance alone gives so few events."""
        return max(0.0, float(self._gaps(events)[0].max()) - len(events) ** -0.5)

    def difference(self, events: np.ndarray, channels: Sequence[str]) -> str:
        """What sets a sample apart, in words."""
        gaps, nearest = self._gaps(events)
        parts = []
        for index in np.argsort(-gaps)[:2]:
            expected = np.interp(0.5, nearest[index], self.levels[index])
            median = float(np.median(events[:, index]))
            if abs(median - expected) > 0.03 * abs(expected):
                parts.append(f"{channels[index]} has a median of {median:,.0f} against {expected:,.0f}")
            elif gaps[index] > gaps.max() / 2:
                parts.append(f"{channels[index]} has another spread")
        return ", and ".join(parts)

    def looks_transformed(self, events: np.ndarray, factors: Sequence[float] | float) -> bool:
        """FlowKit hands out scatter on a 0-1 scale under the raw channels' names."""
        some = _spread_out(events)
        if np.count_nonzero(small := np.abs(some) < 2) <= len(some):
            return False
        fractions = (small & (some != np.round(some))).mean(axis=0)
        return bool(((self.levels[:, 2] > 10 * np.asarray(factors)) & (fractions > 0.9)).sum() >= 2)

    def out_of_range(self, events: np.ndarray) -> np.ndarray:
        """For each channel, whether next to no event lies where the training events did."""
        some = _spread_out(events)
        inside = (some >= self.levels[:, 0]) & (some <= self.levels[:, -1])
        return (len(some) >= 100) & (inside.sum(axis=0) < 0.02 * len(some)) & (self.levels[:, 0] < self.levels[:, -1])


def _spread_out(events: np.ndarray) -> np.ndarray:
    return events[:: len(events) // 500 + 1]
