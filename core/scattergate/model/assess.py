"""A sample by itself: its checks, its live percent, and the evidence on which its run will give a viability."""

from msgspec import Struct

from scattergate.files.output import percent
from scattergate.files.sample import Sample
from scattergate.model import checks
from scattergate.model.parent import Parent
from scattergate.model.predictor import Predictor
from scattergate.model.reasons import Effect, SampleReason
from scattergate.model.result import SampleResult
from scattergate.model.viability import Evidence


class Assessment(Struct, frozen=True):
    """`result` has no viability yet. `date` and `well` are the sample's own."""

    result: SampleResult
    evidence: Evidence | None = None
    date: str = ""
    well: str = ""

    @classmethod
    def of(cls, sample: Sample, result: SampleResult, evidence: Evidence | None = None) -> "Assessment":
        return cls(result, evidence, sample.date, sample.well)


def assess(model: Predictor, sample: Sample, parent: Parent, allow_unfamiliar: bool) -> Assessment:
    """Raises `InputError` if the sample cannot be read, or lacks a channel."""
    case = checks.Case(model, sample, parent, allow_unfamiliar)
    result = _checked(case)
    is_ruled_out = any(reason.effect in (Effect.NO_VIABILITY, Effect.UNFAMILIAR) for reason in result.reasons)
    if is_ruled_out or not result.is_gated:
        return Assessment.of(sample, result)
    return Assessment.of(sample, result, case.evidence)


def _checked(case: checks.Case) -> SampleResult:
    sample = case.sample
    reasons: list[SampleReason] = []
    for rule in checks.RULES:
        reason = rule(case)
        if reason is None:
            continue
        reasons.append(reason)
        if reason.effect in (Effect.ERROR, Effect.SKIPPED):
            return SampleResult(sample.name, tuple(reasons))
        if reason.effect is Effect.REFUSED:
            return SampleResult(sample.name, tuple(reasons), sample.event_count)
        if reason.effect is Effect.UNFAMILIAR:
            parent_events = case.measurement.parent_events
            if not case.allow_unfamiliar or parent_events == 0:
                return SampleResult(sample.name, tuple(reasons), sample.event_count, parent_events)
    measurement = case.measurement
    class_shares = measurement.class_counts / measurement.parent_events
    return SampleResult(
        name=sample.name,
        reasons=tuple(reasons),
        events=sample.event_count,
        parent_events=measurement.parent_events,
        class_percents=tuple(map(percent, class_shares)),
    )
