"""Aligning a model to a new run by that run's untreated tube."""

from dataclasses import replace
from typing import TypeVar

import msgspec
import numpy as np

from scattergate.errors import InputError
from scattergate.files.sample import Sample
from scattergate.model.alignment import Alignment
from scattergate.model.card import Card, Method
from scattergate.model.carried import CarriedParent
from scattergate.model.checks import setting_differences
from scattergate.model.distribution import Distribution, departures_text, medians
from scattergate.model.drift import Drift
from scattergate.model.evidence import count_evidence
from scattergate.model.landscape import Landscape
from scattergate.model.limits import LIMITS
from scattergate.model.measure import spread_of_events
from scattergate.model.own_gains import expected_spreads, run_events
from scattergate.model.parent import AllEvents, Parent
from scattergate.model.predictor import Predictor
from scattergate.model.settings import Settings, grave
from scattergate.model.viability import Scope

AnyModel = TypeVar("AnyModel", bound=Predictor)

# No untreated tube has less than this share in the gate, at the settings of training.
_MOST_LIVE_IF_KILLED = 0.25
# Where its shape leaves that open, an untreated tube is taken to have at least this share of live cells.
_LEAST_LIVE_IF_UNTREATED = 0.7
# In natural logs.
_FAR_OFF = 0.55
_PARENT_ROUNDS = 3


def aligned_to(model: AnyModel, reference: Sample, parent: Parent, date: str) -> AnyModel:
    """The model with each channel scaled so that the reference lies where untreated training samples did.

    `date` is the one day that the reference speaks for, or else empty.
    """
    known = model.card.distribution
    if known is None:
        raise InputError("This model does not record its training scatter, so nothing can be aligned to it.")
    unaligned = replace(model, alignment=None)
    settings = Settings.of(reference, model.channels)
    _check_same_make(reference, settings, model.card)
    if model.card.landscape:
        candidates = _by_landscape(reference, settings, model.card, model.card.landscape)[None]
        events = _events_of(
            reference, model.channels, parent.aligned(dict(zip(model.channels, candidates[0], strict=True)))
        )
    else:
        events = _events_of(reference, model.channels, _moved_by_medians(reference, model.channels, parent, known))
        candidates = (known.untreated / medians(events)).astype(np.float32)
    distances = [known.distance(events * factors) for factors in candidates]
    factors = candidates[np.argmin(distances)]
    if min(distances) > known.limit:
        raise InputError(
            f"The reference {reference.name} is unlike the untreated training samples even when aligned: "
            f"{departures_text(known.departures(events * factors, model.channels))}. "
            "Give an untreated tube of the same cells, or train again."
        )
    sets_gains = _needs_aligning(reference, events, known, unaligned)
    alignment = Alignment(reference.name, factors.tolist(), settings, min(distances), date, sets_gains)
    aligned = replace(model, alignment=alignment)
    _check_not_killed(reference, events, known, unaligned, aligned)
    return replace(model, alignment=msgspec.structs.replace(alignment, evidence=count_evidence(aligned, events)))


def _events_of(reference: Sample, channels: list[str], parent: Parent) -> np.ndarray:
    events = spread_of_events(reference, channels, parent)
    if len(events) < LIMITS.fewest_events:
        raise InputError(
            f"The reference {reference.name} has {len(events)} events in the parent. It needs {LIMITS.fewest_events}."
        )
    return events


def _check_same_make(reference: Sample, settings: Settings, card: Card) -> None:
    """Controls test a model of plate counts. Nothing would show that one from labels reads other optics wrongly."""
    is_from_labels = card.provenance.known_method not in (Method.TWO_STAGE, Method.STAGE_1)
    if is_from_labels and card.settings and all(map(settings.is_another_make, card.settings)):
        raise InputError(
            f"The reference {reference.name} is from another kind of cytometer ({settings.cytometer}) than the model "
            f"({card.settings[0].cytometer}). No gain turns one's scatter into the other's. Train on this one."
        )


def _by_landscape(reference: Sample, settings: Settings, card: Card, landscape: Landscape) -> np.ndarray:
    """An untreated tube may be half dead, so its medians are not those of live cells."""
    events = run_events([reference], card.channels)
    spreads = expected_spreads(landscape, card.channels, settings, card.settings)
    start = _rough_factors(events, card.channels, landscape)
    placement = landscape.place(events * start, card.channels, spreads)
    if not placement.is_settled:
        placement = landscape.place(events * start, card.channels, spreads, _LEAST_LIVE_IF_UNTREATED)
    if not placement.fits:
        raise InputError(
            f"The reference {reference.name} is unlike the cells of training at any gain. "
            "Give an untreated tube of the same cells, or train again."
        )
    if placement.live_share < _MOST_LIVE_IF_KILLED:
        raise InputError(f"The reference {reference.name} looks like a killed sample. Give the run's untreated tube.")
    return (start * placement.factors).astype(np.float32)


def _rough_factors(events: np.ndarray, channels: list[str], landscape: Landscape) -> np.ndarray:
    """They bring a detector whose gain is far off within the reach of the search, and leave the others alone."""
    offsets = np.log(medians(events)) - landscape.log_medians[0]
    log_factors = np.zeros(len(channels))
    for detector in Drift.of(channels).gains.astype(bool):
        if detector.any() and abs(offsets[detector].mean()) > _FAR_OFF:
            log_factors[detector] = -offsets[detector].mean()
    return np.exp(log_factors)


def _moved_by_medians(reference: Sample, channels: list[str], parent: Parent, known: Distribution) -> Parent:
    """A carried parent moves by the factors, which are measured inside it. So each is refined by the other in turn."""
    if not isinstance(parent, CarriedParent):
        return parent
    events = spread_of_events(reference, channels, parent.aligned({}))
    all_events = spread_of_events(reference, channels, AllEvents())
    if len(events) < len(all_events) / 2:
        events = all_events
    for _ in range(_PARENT_ROUNDS):
        factors = known.untreated.mean(axis=0) / medians(events)
        parent = parent.aligned(dict(zip(channels, factors.tolist(), strict=True)))
        events = spread_of_events(reference, channels, parent)
    return parent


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
