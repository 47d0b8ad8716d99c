"""The rules that need a sample's whole run, and the one place where reasons decide whether a viability is given."""

from collections.abc import Callable

import msgspec
from msgspec import Struct

from scattergate.model import reasons
from scattergate.model.controls import Trial
from scattergate.model.limits import LIMITS
from scattergate.model.reasons import Effect, SampleReason
from scattergate.model.result import SampleResult
from scattergate.model.viability import Estimate, Target


class RunCase(Struct, frozen=True):
    """A sample that has an estimate, with what its run showed."""

    estimate: Estimate
    target: Target
    contradictions: tuple[Trial, ...]
    has_live_control: bool
    is_control: bool = False


def run_contradicts_model(case: RunCase) -> SampleReason | None:
    if case.contradictions:
        return reasons.RunContradictsModel(case.contradictions)
    return None


def unlike_counted_samples(case: RunCase) -> SampleReason | None:
    if case.target is Target.PLATE_COUNT and case.estimate.misfit > LIMITS.largest_misfit:
        return reasons.UnlikeCountedSamples()
    return None


def unlike_labelled_cells(case: RunCase) -> SampleReason | None:
    if case.target is Target.STAIN and case.estimate.misfit > LIMITS.largest_stain_misfit:
        return reasons.UnlikeLabelledCells()
    return None


def interval_too_wide(case: RunCase) -> SampleReason | None:
    viability = case.estimate.in_percent()
    if viability.width > LIMITS.widest_interval:
        controls_would_help = case.target is Target.PLATE_COUNT and not case.has_live_control
        return reasons.IntervalTooWide(viability.low, viability.high, controls_would_help, case.is_control)
    return None


def below_resolution(case: RunCase) -> SampleReason | None:
    viability = case.estimate.in_percent()
    if case.target is Target.PLATE_COUNT and viability.starts_at_zero:
        return reasons.BelowResolution(viability.high)
    return None


def no_live_control(case: RunCase) -> SampleReason | None:
    if case.target is Target.PLATE_COUNT and not case.has_live_control:
        return reasons.NoLiveControl()
    return None


# They run in this order, and none runs after one that withholds the viability.
RULES: list[Callable[[RunCase], SampleReason | None]] = [
    run_contradicts_model,
    unlike_counted_samples,
    unlike_labelled_cells,
    interval_too_wide,
    below_resolution,
    no_live_control,
]


def run_reasons(case: RunCase) -> list[SampleReason]:
    found = []
    for rule in RULES:
        reason = rule(case)
        if reason is None:
            continue
        found.append(reason)
        if reason.effect is Effect.NO_VIABILITY:
            break
    return found


def is_answered(case: RunCase) -> bool:
    return not any(reason.effect.withholds_viability for reason in run_reasons(case))


def concluded(result: SampleResult, case: RunCase | None) -> SampleResult:
    """A sample's result once its run is known. `case` is None if it has no estimate."""
    all_reasons = list(result.reasons)
    if case and case.has_live_control:
        all_reasons = [reason for reason in all_reasons if reason.effect is not Effect.NEEDS_LIVE_CONTROL]
    if case:
        all_reasons = run_reasons(case) + all_reasons
    if case is None or any(reason.effect.withholds_viability for reason in all_reasons):
        kept = [reason for reason in all_reasons if reason.effect is not Effect.VIABILITY_REMARK]
        return msgspec.structs.replace(result, reasons=tuple(kept))
    return msgspec.structs.replace(result, reasons=tuple(all_reasons), viability=case.estimate.in_percent())
