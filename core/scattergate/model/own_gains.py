"""A run's gains, found from its own cells. It serves models from labels, which record where those cells lie."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct

from scattergate.files.sample import Sample
from scattergate.model.landscape import Landscape, Placement
from scattergate.model.settings import Difference, Settings, grave
from scattergate.model.spacing import spread_over


class OwnGainLimits(Struct, frozen=True):
    """Spreads and shifts are in natural logs."""

    # Of a run, in a few stretches of each of a few samples.
    events: int = 16_000
    samples: int = 8
    stretches: int = 4
    # A detector's signal moves by the first of these on an ordinary day, and by up to the second times its voltage.
    day_spread: float = 0.06
    voltage_exponent: float = 8.0
    widest_spread: float = 0.4
    # At the settings of training, a run is aligned only if it has moved further than the model withstands,
    least_move: float = 0.12
    # and shows this share of both live and dead cells. One population that has moved may have been changed by death.
    least_of_each_class: float = 0.1


OWN_GAINS = OwnGainLimits()


def run_events(samples: Sequence[Sample], channels: Sequence[str]) -> np.ndarray:
    """Some finite events from inside and outside the parent, without reading whole files."""
    chosen = spread_over(samples, OWN_GAINS.samples)
    length = OWN_GAINS.events // (len(chosen) * OWN_GAINS.stretches)
    parts = [np.empty((0, len(channels)), np.float32)]
    for sample in chosen:
        columns = sample.model_columns(channels)
        bounds = np.linspace(0, sample.event_count, OWN_GAINS.stretches + 1).astype(int)
        for start, stop in pairwise(bounds.tolist()):
            parts.append(sample.read(columns, start, min(start + length, stop)))
    events = np.concatenate(parts)
    return events[np.isfinite(events).all(axis=1)]


def expected_spreads(
    landscape: Landscape, channels: Sequence[str], settings: Settings, known: Sequence[Settings]
) -> np.ndarray:
    """How far forward and side scatter may have moved. The keywords say whether they did, but not by how much."""
    spreads = []
    for column in landscape.pair:
        changes = [settings.log_change(channels[column], other) for other in known]
        stated = [change for change in changes if change is not None]
        spread = OWN_GAINS.day_spread + OWN_GAINS.voltage_exponent * min(stated, default=np.inf)
        spreads.append(min(spread, OWN_GAINS.widest_spread))
    return np.array(spreads)


def is_worth_aligning(placement: Placement, differences: Sequence[Difference]) -> bool:
    """For a placement that can be trusted. `differences` are those of the run's settings from training's."""
    if grave(differences):
        return True
    has_moved = np.abs(np.log(placement.factors)).max() > OWN_GAINS.least_move
    has_both_classes = min(placement.live_share, 1 - placement.live_share) >= OWN_GAINS.least_of_each_class
    has_other_gains = any(difference.channels for difference in differences)
    return bool(has_moved and (has_both_classes or has_other_gains))
