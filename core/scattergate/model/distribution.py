"""The scatter that a model was trained on, and how far a sample lies from it."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from scattergate.model.mixtures import nearest_mixture, shares_below

# The two quick checks run on every call of a gate, so they look at about this many events.
_GLANCE_EVENTS = 500
# A median within this share of the expected one is not what sets a sample apart.
_SAME_MEDIAN = 0.03


class OtherMedian(Struct, frozen=True, tag=True):
    channel: str
    median: float
    expected: float


class OtherSpread(Struct, frozen=True, tag=True):
    channel: str


Departure = OtherMedian | OtherSpread
"""What sets one channel of a sample apart from training."""


class Distribution(Struct, frozen=True, eq=False):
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

    def _against_nearest_mixture(self, events: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each channel's largest gap, and the mixture's shares as [channels, levels]."""
        sample_shares = shares_below(events, self.levels)
        nearest = nearest_mixture(self.shares, sample_shares) @ self.shares
        gaps = np.abs(sample_shares - nearest).reshape(self.levels.shape)
        return gaps.max(axis=1), nearest.reshape(self.levels.shape)

    def distance(self, events: np.ndarray) -> float:
        """The largest gap between cumulative shares, less what chance alone gives so few events."""
        gaps, _ = self._against_nearest_mixture(events)
        return max(0.0, float(gaps.max()) - len(events) ** -0.5)

    def departures(self, events: np.ndarray, channels: Sequence[str]) -> tuple[Departure, ...]:
        """What sets the sample apart, in its two most unusual channels."""
        gaps, nearest = self._against_nearest_mixture(events)
        departures: list[Departure] = []
        for index in np.argsort(-gaps)[:2]:
            expected = float(np.interp(0.5, nearest[index], self.levels[index]))
            median = float(np.median(events[:, index]))
            if abs(median - expected) > _SAME_MEDIAN * abs(expected):
                departures.append(OtherMedian(channels[index], median, expected))
            elif gaps[index] > gaps.max() / 2:
                departures.append(OtherSpread(channels[index]))
        return tuple(departures)

    def looks_transformed(self, events: np.ndarray, factors: Sequence[float] | float) -> bool:
        """FlowKit hands out scatter on a 0-1 scale under the raw channels' names."""
        glance = _glance(events)
        is_small = np.abs(glance) < 2
        if np.count_nonzero(is_small) <= len(glance):
            return False
        is_fraction = is_small & (glance != np.round(glance))
        mostly_fractions = is_fraction.mean(axis=0) > 0.9
        large_in_training = self.levels[:, 2] > 10 * np.asarray(factors)
        return bool(np.count_nonzero(large_in_training & mostly_fractions) >= 2)

    def out_of_range(self, events: np.ndarray) -> np.ndarray:
        """For each channel, whether next to no event lies where the training events did."""
        glance = _glance(events)
        if len(glance) < 100:
            return np.zeros(len(self.levels), bool)
        lowest = self.levels[:, 0]
        highest = self.levels[:, -1]
        inside = (glance >= lowest) & (glance <= highest)
        return (inside.mean(axis=0) < 0.02) & (lowest < highest)


def departures_text(departures: Sequence[Departure]) -> str:
    """For a message or an error."""
    parts = []
    for departure in departures:
        if isinstance(departure, OtherMedian):
            parts.append(
                f"{departure.channel} has a median of {departure.median:,.0f} against {departure.expected:,.0f}"
            )
        else:
            parts.append(f"{departure.channel} has another spread")
    return ", and ".join(parts)


def medians(events: np.ndarray) -> np.ndarray:
    """Each channel's median of its positive values, since half of a channel can be zero or below."""
    result = np.ones(events.shape[1], events.dtype)
    for index, values in enumerate(events.T):
        positive = values[values > 0]
        if len(positive):
            result[index] = np.median(positive)
    return result


def _glance(events: np.ndarray) -> np.ndarray:
    return events[:: len(events) // _GLANCE_EVENTS + 1]
