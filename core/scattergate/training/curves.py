"""Fitting the viability curve, and its interval from held-out errors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, stdtrit

from scattergate.model.card import MAX_POPULATIONS
from scattergate.model.viability import Curve, summarise

KNOTS = np.linspace(0, 1, 201)
# The interval's shape, whose size the held-out errors then set: a day moves the mean probability by about this share
# of the controls' distance, and a plate adds noise that grows with the count.
_DAY_SHIFT = 0.03
_NOISE_AT_ZERO, _NOISE_AT_FULL = 0.05, 0.12
# How far a sample may lie from the counted ones, as a share of their range, before the curve is no guide.
_MARGIN = 0.2
# A few samples, or the folds of one, can agree by chance far better than stained samples do.
_SAMPLE_SPREAD = 0.04
_UNKNOWN_SPREAD = 0.1
_NARROWEST = 0.02


def _shapes() -> np.ndarray:
    """Sigmoids, which suit kill curves, and lines, which suit mixtures."""
    middles, slopes = np.meshgrid(np.linspace(0, 1, 101), np.geomspace(3, 40, 24))
    starts, ends = (part / 50 for part in np.triu_indices(51, 8))
    lines = np.clip((KNOTS - starts[:, None]) / (ends - starts)[:, None], 0, 1)
    return np.vstack([expit((KNOTS - middles.reshape(-1, 1)) * slopes.reshape(-1, 1)), lines])


_SHAPES = _shapes()


@dataclass(frozen=True)
class CountFit:
    """A curve at KNOTS, with the relative width of its interval on each side, and the counted means, sorted."""

    value: np.ndarray
    below: np.ndarray
    above: np.ndarray
    counted: np.ndarray

    def scaled_error(self, mean_p: float, share: float) -> float:
        error = share - np.interp(mean_p, KNOTS, self.value)
        return float(error / np.interp(mean_p, KNOTS, self.above if error > 0 else self.below))

    def curve(self, size: float, scope: str, anchors: np.ndarray) -> Curve:
        low = self.value - np.maximum(size * self.below, _NARROWEST)
        high = self.value + np.maximum(size * self.above, _NARROWEST)
        # Far from any counted sample, all that is known is that the curve runs between its neighbours there.
        far = np.abs(KNOTS[:, None] - self.counted).min(axis=1) > _MARGIN * np.ptp(self.counted)
        after = np.searchsorted(self.counted, KNOTS[far])
        low[far] = np.r_[0, np.interp(self.counted, KNOTS, low)][after]
        high[far] = np.r_[np.interp(self.counted, KNOTS, high), 1][after]
        return _rounded("cfu", scope, self.value, np.minimum(low, self.value), np.maximum(high, self.value), anchors)


def fit_counts(means: np.ndarray, shares: np.ndarray, weights: np.ndarray, top: float) -> CountFit:
    """`top` is the share of untreated cells that form colonies, at which the curve levels off."""
    errors = (top * _SHAPES[:, np.rint(means * (len(KNOTS) - 1)).astype(int)] - shares) ** 2 @ weights + 1e-12
    # Curves that fit about equally well are averaged, so that a gap between doses is bridged without a cliff.
    support = (errors.min() / errors) ** len(means)
    value = top * support @ _SHAPES / support.sum()
    noise = np.sqrt(_NOISE_AT_ZERO**2 + _NOISE_AT_FULL**2 * value)
    shift = _DAY_SHIFT * np.ptp(means)
    below, above = (np.hypot(noise, np.interp(KNOTS + side * shift, KNOTS, value) - value) for side in (-1, 1))
    return CountFit(value, below, above, np.sort(means))


def interval_size(errors: np.ndarray, plates: np.ndarray, treated: np.ndarray, batches: int) -> float:
    """The multiple of the interval's shape that should cover 90% of new errors. `plates` sums to the plate counts."""

    def size(own: np.ndarray, freedom: float) -> float:
        return stdtrit(max(freedom, 1), 0.95) * np.sqrt(np.average(errors[own] ** 2, weights=plates[own]))

    everything = np.ones(len(errors), bool)
    # Controls are easy, and must not narrow the interval of the samples that people ask about.
    widest = max(size(own, plates.sum()) for own in (treated, everything) if own.any())
    if batches > 1:
        # The errors of one batch share its day, so many plates cannot make up for few days. But the final model
        # averages over one more day than those that made the errors.
        widest = max(widest, size(everything, batches + 1)) * np.sqrt((1 + 1 / batches) / (1 + 1 / (batches - 1)))
    return float(widest)


def anchors_of(probabilities: Sequence[np.ndarray]) -> np.ndarray:
    summaries = map(summarise, probabilities[:: len(probabilities) // MAX_POPULATIONS + 1])
    return np.array([[mean, *shares] for mean, _, shares in summaries])


def stain_curve(groups: Sequence[tuple[np.ndarray, np.ndarray]], scope: str) -> Curve | None:
    """From held-out (live, p_live) pairs. A mixture's mean probability is linear in its live share, so this is a line.

    Its interval comes from how each class's mean varies between the groups. None if scatter says too little.
    """
    live, p_live = map(np.concatenate, zip(*groups, strict=True))
    if live.all() or not live.any() or (gap := p_live[live].mean() - p_live[~live].mean()) < 0.1:
        return None
    share = (KNOTS - p_live[~live].mean()) / gap
    half_width = np.zeros(len(KNOTS))
    for state, part in (True, share.clip(0, 1)), (False, 1 - share.clip(0, 1)):
        whole = p_live[live == state]
        means = np.array([own.mean() for is_live, p in groups if len(own := p[is_live == state]) >= 20])
        if len(means) < 2:
            # A class that lies in one group alone shows nothing of how it varies, so a wide margin stands in.
            half_width += part * _UNKNOWN_SPREAD
        else:
            count = len(means)
            deviation = np.sqrt(((means - whole.mean()) ** 2).sum() / (count - 1) * (1 + 1 / count))
            half_width += part * stdtrit(count - 1, 0.95) * deviation / gap
    share, half_width = share.clip(0, 1), np.hypot(half_width, _SAMPLE_SPREAD)
    return _rounded("stain", scope, share, share - half_width, share + half_width, np.empty(0))


def _rounded(target: str, scope: str, *arrays: np.ndarray) -> Curve:
    return Curve(target, scope, *(array.clip(0, 1).round(4) for array in arrays))
