"""Viability against a stain: a sample's probabilities, read as a mixture of those of live and of dead cells."""

import numpy as np
from msgspec import Struct

from scattergate.model.mixtures import shares_below
from scattergate.model.viability import Estimate, Scope, Target

LIVE_SHARES = np.linspace(0, 1, 201)
"""The live shares that a sample is tried against."""

_MOST_LEVELS = 50
# Student's t with this many degrees of freedom lets a sample that fits no mixture well widen its own interval.
_FREEDOM = 4
_INTERVAL = 0.9


class ClassProfile(Struct, frozen=True, eq=False):
    """One class's share of events at or below each level, and how those shares vary from sample to sample."""

    shares: np.ndarray
    covariance: np.ndarray

    def is_whole(self, level_count: int) -> bool:
        if self.shares.shape != (level_count,) or self.covariance.shape != (level_count, level_count):
            return False
        is_symmetric = np.allclose(self.covariance, self.covariance.T)
        return is_symmetric and np.abs(self.covariance).max() < 10 and np.linalg.eigvalsh(self.covariance).min() > 0


class Profiles(Struct, frozen=True, eq=False, tag="profiles", tag_field="kind"):
    """
    levels: rising live probabilities.
    prior:  how likely each of `LIVE_SHARES` is before a sample is seen.
    """

    target: Target
    scope: Scope
    levels: np.ndarray
    live: ClassProfile
    dead: ClassProfile
    prior: np.ndarray

    def __post_init__(self) -> None:
        count = self.levels.size
        has_levels = self.levels.shape == (count,) and 0 < count <= _MOST_LEVELS
        has_prior = self.prior.shape == LIVE_SHARES.shape and 0 < self.prior.min() <= self.prior.max() <= 1
        has_classes = has_levels and self.live.is_whole(count) and self.dead.is_whole(count)
        if self.target is not Target.STAIN or not (has_prior and has_classes):
            raise ValueError("the profiles have the wrong shape")

    def estimate(self, p_live: np.ndarray) -> Estimate:
        """Each class's variation counts as much as the class does.

        So an ordinary tube is read from its dead-looking events, which its live cells hardly disturb. A very dead one
        is read from its most live-looking events, since dead cells differ far more between samples than live ones.
        """
        observed = shares_below(p_live[:, None], self.levels[None])
        offsets = observed - np.outer(LIVE_SHARES, self.live.shares) - np.outer(1 - LIVE_SHARES, self.dead.shares)
        covariances = np.multiply.outer(LIVE_SHARES**2, self.live.covariance)
        covariances += np.multiply.outer((1 - LIVE_SHARES) ** 2, self.dead.covariance)
        covariances += chance_covariance(observed) / len(p_live)
        distances = (offsets * np.linalg.solve(covariances, offsets[..., None])[..., 0]).sum(axis=1)

        log_likelihoods = -np.linalg.slogdet(covariances).logabsdet / 2
        log_likelihoods -= (_FREEDOM + len(self.levels)) / 2 * np.log1p(distances / _FREEDOM)
        weights = self.prior * np.exp(log_likelihoods - log_likelihoods.max())
        return _summary(weights / weights.sum(), float(distances.min()) / len(self.levels))


def chance_covariance(shares: np.ndarray) -> np.ndarray:
    """Of rising cumulative shares, between random draws of one event."""
    return np.minimum.outer(shares, shares) - np.outer(shares, shares)


def _summary(weights: np.ndarray, misfit: float) -> Estimate:
    """The median, and the range of the likeliest shares. Unlike percentiles, that range can reach 0 or 100%."""
    median = np.interp(0.5, weights.cumsum() - weights / 2, LIVE_SHARES)
    likeliest_first = np.argsort(-weights)
    needed = np.searchsorted(weights[likeliest_first].cumsum(), _INTERVAL) + 1
    likeliest = LIVE_SHARES[likeliest_first[:needed]]
    half_step = LIVE_SHARES[1] / 2
    low = max(likeliest.min() - half_step, 0)
    high = min(likeliest.max() + half_step, 1)
    return Estimate(float(median), float(low), float(high), misfit)
