"""Recording the training scatter, against which every later sample is checked."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from scattergate.labels.source import UNLABELLED
from scattergate.labels.tubes import Tube
from scattergate.model.card import MAX_POPULATIONS
from scattergate.model.distribution import Distribution, medians
from scattergate.model.limits import LIMITS
from scattergate.model.mixtures import shares_below
from scattergate.training.tuning import FAMILIARITY

_POOLED_EVENTS = 1_000


@dataclass(frozen=True)
class _Population:
    """A whole tube, or those of its events that have one label."""

    batch: str
    label: int | None
    events: np.ndarray


def training_distribution(tubes: Sequence[Tube]) -> Distribution:
    populations = _populations(tubes)
    levels = _levels(populations)
    shares = np.array([shares_below(population.events, levels) for population in populations]).round(3)
    parent_share = min(tube.parent_events / tube.sample.event_count for tube in tubes)
    untreated = _reference_targets(tubes, populations).astype(float)
    known = Distribution(levels, shares, FAMILIARITY.least_limit, untreated, round(parent_share, 4))
    wanted_limit = FAMILIARITY.batch_gap_multiple * _largest_gap_between_batches(known, populations)
    limit = np.clip(wanted_limit, FAMILIARITY.least_limit, FAMILIARITY.most_limit)
    return msgspec.structs.replace(known, limit=round(float(limit), 3))


def _populations(tubes: Sequence[Tube]) -> list[_Population]:
    """A labelled tube counts as its classes too, so that any mixture of them is familiar."""
    populations = []
    for tube in tubes:
        populations.append(_Population(tube.entry.batch, None, tube.events[: FAMILIARITY.events]))
        for label in np.setdiff1d(tube.labels, [UNLABELLED]):
            events = tube.events[tube.labels == label][: FAMILIARITY.events]
            if len(events) >= LIMITS.fewest_events:
                populations.append(_Population(tube.entry.batch, label, events))
    return populations[:: len(populations) // MAX_POPULATIONS + 1]


def _levels(populations: list[_Population]) -> np.ndarray:
    pooled = []
    for population in populations:
        pooled.append(population.events[:: len(population.events) // _POOLED_EVENTS + 1])
    quantiles = np.linspace(0.025, 0.975, FAMILIARITY.levels)
    return np.quantile(np.concatenate(pooled), quantiles, axis=0, method="nearest").T.astype(float)


def _reference_targets(tubes: Sequence[Tube], populations: list[_Population]) -> np.ndarray:
    references = [tube for tube in tubes if tube.entry.reference]
    live_controls = [tube for tube in tubes if tube.entry.control == "live"]
    untreated = references or live_controls
    if untreated:
        return np.mean([medians(tube.events[: FAMILIARITY.events]) for tube in untreated], axis=0)[None]
    # With no tube known to be untreated, a reference takes whichever sample or live class it resembles most.
    candidates = [population for population in populations if population.label in (None, 0)]
    stride = len(candidates) // FAMILIARITY.most_reference_targets + 1
    return np.array([medians(population.events) for population in candidates[::stride]])


def _largest_gap_between_batches(known: Distribution, populations: list[_Population]) -> float:
    batches = np.array([population.batch for population in populations])
    gaps = [0.0]
    for population in populations:
        in_other_batch = batches != population.batch
        if population.label is None and in_other_batch.any():
            other_batches = msgspec.structs.replace(known, shares=known.shares[in_other_batch])
            gaps.append(other_batches.distance(population.events))
    return max(gaps)
