"""From a sample to its result: the one place where reasons decide which figures are given."""

from scattergate.files.output import percent
from scattergate.files.sample import Sample
from scattergate.model import checks
from scattergate.model.parent import Parent
from scattergate.model.predictor import Predictor
from scattergate.model.reasons import Effect, SampleReason
from scattergate.model.result import SampleResult


def assess(model: Predictor, sample: Sample, parent: Parent, allow_unfamiliar: bool) -> SampleResult:
    """Raises `InputError` if the sample cannot be read, or lacks a channel."""
    case = checks.Case(model, sample, parent, allow_unfamiliar)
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
            if not allow_unfamiliar or parent_events == 0:
                return SampleResult(sample.name, tuple(reasons), sample.event_count, parent_events)
    return _with_figures(case, reasons)


def _with_figures(case: checks.Case, reasons: list[SampleReason]) -> SampleResult:
    measurement = case.measurement
    is_withheld = any(reason.effect in (Effect.NO_VIABILITY, Effect.UNFAMILIAR) for reason in reasons)
    if is_withheld or case.estimate is None:
        viability = None
        reasons = [reason for reason in reasons if reason.effect is not Effect.VIABILITY_REMARK]
    else:
        viability = case.estimate.in_percent()
    class_shares = measurement.class_counts / measurement.parent_events
    return SampleResult(
        name=case.sample.name,
        reasons=tuple(reasons),
        events=case.sample.event_count,
        parent_events=measurement.parent_events,
        class_percents=tuple(map(percent, class_shares)),
        viability=viability,
    )
