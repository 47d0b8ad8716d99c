"""Fitting the profiles of live and of dead cells, from which a stain's live share is read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scattergate.model.mixtures import shares_below
from scattergate.model.profiles import LIVE_SHARES, ClassProfile, Profiles, chance_covariance
from scattergate.model.viability import Scope, Target
from scattergate.training.tuning import PROFILES, ClassFloor

# Forests and votes give few distinct probabilities. A level just above one keeps it on the same side in ONNX too.
_ABOVE_TIES = 2e-5


@dataclass(frozen=True)
class Reading:
    """One tube's labelled events, with the probabilities that one fit gave them."""

    is_live: np.ndarray
    p_live: np.ndarray


def fit_profiles(readings: Sequence[Reading], scope: Scope) -> Profiles:
    """The readings together must hold both classes."""
    live = _of_class(readings, is_live=True)
    dead = _of_class(readings, is_live=False)
    levels = _levels(np.concatenate(live), np.concatenate(dead))
    contrast = _mean_shares(live, levels) - _mean_shares(dead, levels)
    return Profiles(
        target=Target.STAIN,
        scope=scope,
        levels=levels,
        live=_profile(live, levels, contrast, PROFILES.live),
        dead=_profile(dead, levels, contrast, PROFILES.dead),
        prior=_prior(np.array([reading.is_live.mean() for reading in readings])),
    )


def _of_class(readings: Sequence[Reading], is_live: bool) -> list[np.ndarray]:
    """One class's probabilities in each tube that has enough to show their shape, or else in all tubes as one."""
    by_tube = [reading.p_live[reading.is_live == is_live] for reading in readings]
    large_enough = [p_live for p_live in by_tube if len(p_live) >= PROFILES.fewest_in_tube]
    return large_enough or [np.concatenate(by_tube)]


def _even_shares() -> np.ndarray:
    return np.arange(1, PROFILES.levels + 1) / (PROFILES.levels + 1)


def _levels(live: np.ndarray, dead: np.ndarray) -> np.ndarray:
    """Quantiles of a sample that is half dead."""
    steps = np.linspace(0, 1, 1000)
    halves = [np.quantile(p_live, steps, method="nearest") for p_live in (live, dead)]
    return np.quantile(halves, _even_shares(), method="nearest").astype(float) + _ABOVE_TIES


def _profile(by_tube: list[np.ndarray], levels: np.ndarray, contrast: np.ndarray, floor: ClassFloor) -> ClassProfile:
    """The variation that the tubes show comes on top of a floor, since a few tubes can agree by chance."""
    shares = _mean_shares(by_tube, levels)
    offsets = np.array([_mean_shares([p_live], levels) for p_live in by_tube]) - shares
    covariance = offsets.T @ offsets / max(len(by_tube) - 1, 1)

    shift_effect = (_mean_shares(by_tube, levels, floor.shift) - _mean_shares(by_tube, levels, -floor.shift)) / 2
    covariance += np.outer(shift_effect, shift_effect)
    covariance += floor.disguised**2 * np.outer(contrast, contrast)
    with_strays = (1 - PROFILES.stray_share) * shares + PROFILES.stray_share * _even_shares()
    covariance += chance_covariance(with_strays) / floor.cells
    return ClassProfile(shares.round(5), covariance.round(9))


def _mean_shares(by_tube: list[np.ndarray], levels: np.ndarray, log_odds_shift: float = 0) -> np.ndarray:
    factor = np.exp(log_odds_shift)
    shares = []
    for p_live in by_tube:
        shifted = p_live * factor / (p_live * factor + 1 - p_live)
        shares.append(shares_below(shifted[:, None], levels[None]))
    return np.mean(shares, axis=0)


def _prior(training_shares: np.ndarray) -> np.ndarray:
    """Most samples are about as live as some sample of training, and the others can be anything."""
    distances = (LIVE_SHARES[:, None] - training_shares) / PROFILES.ordinary_spread
    ordinary = np.exp(-(distances**2) / 2).mean(axis=1)
    prior = PROFILES.ordinary_share * ordinary / ordinary.sum() + (1 - PROFILES.ordinary_share) / len(LIVE_SHARES)
    return prior.round(6)
