"""Aligning a model to a new run by that run's untreated tube."""

from dataclasses import replace
from typing import TypeVar

import msgspec
import numpy as np

from scattergate.errors import InputError
from scattergate.files.sample import Sample
from scattergate.model.alignment import Alignment
from scattergate.model.carried import CarriedParent
from scattergate.model.checks import setting_differences
from scattergate.model.distribution import Distribution, departures_text, medians
from scattergate.model.evidence import count_evidence
from scattergate.model.limits import LIMITS
from scattergate.model.measure import spread_of_events
from scattergate.model.parent import AllEvents, Parent
from scattergate.model.predictor import Predictor
from scattergate.model.settings import Settings, grave
from scattergate.model.viability import Scope

AnyModel = TypeVar("AnyModel", bound=Predictor)

# No untreated tube has less than this share in the gate, at the settings of training.
_MOST_LIVE_IF_KILLED = 0.25
_PARENT_ROUNDS = 3


def aligned_to(model: AnyModel, reference: Sample, parent: Parent, date: str) -> AnyModel:
    """The model with each channel scaled so that the reference's medians are those of untreated training samples.

    `date` is the one day that the reference speaks for, or else empty.
    """
    known = model.card.distribution
    if known is None:
        raise InputError("This model does not record its training scatter, so nothing can be aligned to it.")
    unaligned = replace(model, alignment=None)
    events = _in_own_parent(reference, model.channels, parent, known)
    if len(events) < LIMITS.fewest_events:
        raise InputError(
            f"The reference {reference.name} has {len(events)} events in the parent. It needs {LIMITS.fewest_events}."
        )
    candidates = (known.untreated / medians(events)).astype(np.float32)
    distances = [known.distance(events * factors) for factors in candidates]
    factors = candidates[np.argmin(distances)]
    if min(distances) > known.limit:
        raise InputError(
            f"The reference {reference.name} is unlike the untreated training samples even when aligned: "
            f"{departures_text(known.departures(events * factors, model.channels))}. "
            "Give an untreated tube of the same cells, or train again."
        )
    settings = Settings.of(reference, model.channels)
    sets_gains = _needs_aligning(reference, events, known, unaligned)
    alignment = Alignment(reference.name, factors.tolist(), settings, min(distances), date, sets_gains)
    aligned = replace(model, alignment=alignment)
    _check_not_killed(reference, events, known, unaligned, aligned)
    return replace(model, alignment=msgspec.structs.replace(alignment, evidence=count_evidence(aligned, events)))


def _in_own_parent(reference: Sample, channels: list[str], parent: Parent, known: Distribution) -> np.ndarray:
    """A carried parent moves by the factors, which are measured inside it. So each is refined by the other in turn."""
    events = spread_of_events(reference, channels, parent.aligned({}))
    if not isinstance(parent, CarriedParent):
        return events
    all_events = spread_of_events(reference, channels, AllEvents())
    if len(events) < len(all_events) / 2:
        events = all_events
    for _ in range(_PARENT_ROUNDS):
        factors = known.untreated.mean(axis=0) / medians(events)
        moved = parent.aligned(dict(zip(channels, factors.tolist(), strict=True)))
        events = spread_of_events(reference, channels, moved)
    return events


def _needs_aligning(reference: Sample, events: np.ndarray, known: Distribution, unaligned: Predictor) -> bool:
    """Whether the run could not be read as it is."""
    estimator = unaligned.card.viability
    if estimator and estimator.scope is Scope.WITH_REFERENCE:
        return True
    differences = setting_differences(unaligned, reference)
    has_other_gains = any(difference.channels or difference.grave for difference in differences)
    return has_other_gains or known.distance(events) > known.limit


def _check_not_killed(
    reference: Sample, events: np.ndarray, known: Distribution, unaligned: Predictor, aligned: Predictor
) -> None:
    """Aligning to a killed tube would make every dead cell live. It shows only where the tube needs no aligning."""
    if grave(setting_differences(unaligned, reference)):
        return
    if known.distance(events) > LIMITS.ordinary_part_of_limit * known.limit:
        return
    live_as_it_is = np.mean(unaligned.predict(events) >= unaligned.threshold)
    live_when_aligned = np.mean(aligned.predict(events) >= aligned.threshold)
    if live_as_it_is < min(_MOST_LIVE_IF_KILLED, live_when_aligned / 2):
        raise InputError(
            f"The reference {reference.name} looks like a killed sample: {live_as_it_is:.0%} of its events are live. "
            "Give the run's untreated tube."
        )
