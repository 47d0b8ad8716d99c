"""What the checks of a sample found."""

from collections import Counter
from collections.abc import Callable, Sequence

from msgspec import Struct

from scattergate.errors import listed
from scattergate.interface import Option
from scattergate.model import reasons
from scattergate.model.card import PROPOSAL
from scattergate.model.distribution import departures_text
from scattergate.model.reasons import Effect, SampleReason
from scattergate.model.result import SampleResult, Status
from scattergate.model.settings import differences_text
from scattergate.report.wording.numbers import below, counted, interval
from scattergate.report.wording.runs import contradiction

NO_PARENT = "No parent gate: debris and doublets are counted."
_NO_VIABILITY = "No viability: "


def sample_reason(reason: SampleReason) -> str:
    """A reason that withholds viability is worded to follow "No viability: ". Any other stands alone."""
    match reason:
        case reasons.CannotRead():
            return reason.message
        case reasons.UnusableReference():
            return f"Its batch cannot be aligned. {reason.message}"
        case reasons.NoEvents():
            return f"{reason.sample} has no events. Acquire the sample again."
        case reasons.OtherSettings():
            return (
                f"Other settings: {_differences(reason)}. "
                f"Use the same settings, or align this run by its untreated tube with {Option.REFERENCE}."
            )
        case reasons.CannotAlign():
            return _cannot_align(reason)
        case reasons.SlightlyOtherSettings():
            return f"Settings differ: {_differences(reason)}."
        case reasons.EventsNotFinite():
            return f"{reason.events:,} events with NaN or infinite scatter are left out."
        case reasons.EmptyParent():
            return "No usable event lies in the parent (the gate on cells). Check the sample and its gates."
        case reasons.UnlikeTraining():
            return _unlike_training(reason)
        case reasons.StainInEmptyDetector():
            return (
                f"{listed(reason.channels)} must carry no stain for this model, but up to {reason.share:.0%} of events "
                "are far brighter there than in training. Stained cells would be misread. Train without those channels."
            )
        case reasons.ModelHasNoViability():
            return reason.explanation or "this model has no estimator of viability."
        case reasons.OtherShapeWhenAligned():
            return "even when aligned, this run's scatter has another shape than in training. Train at its settings."
        case reasons.TooFewEvents():
            return f"{reason.events} events are too few, and live_percent is rough. Acquire more."
        case reasons.ParentLostCells():
            return (
                f"the parent (the gate on cells) keeps {reason.share:.0%} of events, against at least "
                f"{reason.least_in_training:.0%} in training. Cells may have burst. Those are not counted, so "
                "live_percent may be too high."
            )
        case reasons.NeedsReference():
            return f"this model was validated on aligned runs. Give this run's untreated tube to {Option.REFERENCE}."
        case reasons.AnotherDay():
            return (
                f"the model holds for the same run only ({', '.join(reason.training_dates)}), and this sample is from "
                f"{reason.date}. Give that day's untreated tube to {Option.REFERENCE}, or train on several days."
            )
        case reasons.TrainingDayUnknown():
            return (
                f"the model holds for the same run only, and does not record whether that was {reason.date}, the day "
                f"of this sample. Give that day's untreated tube to {Option.REFERENCE}, or train again."
            )
        case reasons.ReferenceFromAnotherDay():
            return (
                f"the reference is from {reason.reference_date}, and this sample from {reason.date}. Give each day its "
                "own reference. If they are one run, list them as one batch in a sheet, and mark the reference there."
            )
        case reasons.MixtureBeyondCurve():
            return "this may be a mixture of healthy and killed cultures, which a format-1 model misreads. Train again."
        case reasons.RunContradictsModel():
            return f"this run contradicts the model. {contradiction(reason.trials)}"
        case reasons.UnlikeCountedSamples():
            return (
                "the shape of its scatter is unlike that of any sample that was counted in training. Check for debris, "
                "clumps or other cells, or plate such samples and train again."
            )
        case reasons.UnlikeLabelledCells():
            return (
                "its cells scatter like no mixture of the live and dead cells of training. They may be other cells, or "
                "have died in another way. Stain such a sample, and train again with it."
            )
        case reasons.IntervalTooWide():
            return _interval_too_wide(reason)
        case reasons.BelowResolution():
            return f"Viability is {below(reason.limit)}: scatter cannot tell this sample from a dead one."
        case reasons.NoLiveControl():
            return "No live control tested the model on this run."
        case reasons.SameRunInterval(assumes_day_effect=True):
            return "Interval: tested on the same run only; its allowance for another day is assumed."
        case reasons.SameRunInterval(aligned=True):
            return "Interval: same run only, even with a reference; it does not cover day effects."
        case reasons.SameRunInterval():
            return "Interval: same run only; it does not cover day effects."
        case reasons.NoParent():
            return NO_PARENT
        case reasons.OtherParent():
            return f"Counted in {_population(reason.counted_in)}, but trained in {_population(reason.trained_in)}."
        case reasons.BorrowedGates():
            return (
                "By its name, date, time or event count, this is no sample of the workspace. It got the gates that "
                "all of those share: check that they fit."
            )
        case reasons.Aligned():
            return f"Aligned to {reason.reference}."
        case reasons.AlignedByOwnCells() if not reason.factors:
            return "The gains differ from training's, but this run's cells lie where they did then."
        case reasons.AlignedByOwnCells():
            moves = listed((f"{channel} by {factor:.2f}" for channel, factor in reason.factors.items()), 6)
            return f"Aligned by where this run's own cells lie, multiplying {moves}."
        case reasons.ParentLeftBehind():
            return (
                f"This run's scatter has moved, and the gate file's parent misses {reason.share:.0%} of its cells. "
                "Draw that gate for this run, or give no gate file, so that the model's own parent moves with the run."
            )
        case reasons.ScatterNotChecked():
            return "The model records no training scatter to check the sample against."
        case reasons.Proposal():
            return PROPOSAL
        case reasons.SimulatedModel():
            return "The model was trained on simulated data."
    raise TypeError(f"{reason.code} has no wording.")


class NotePart(Struct, frozen=True):
    """One reason of a sample, in words."""

    code: str
    effect: Effect
    text: str

    @property
    def is_doubt(self) -> bool:
        return self.effect in (Effect.NO_VIABILITY, Effect.NEEDS_LIVE_CONTROL)

    @property
    def is_remark(self) -> bool:
        return self.effect in (Effect.REMARK, Effect.VIABILITY_REMARK)

    @property
    def alone(self) -> str:
        return _NO_VIABILITY + self.text if self.is_doubt else self.text


def note_parts(result: SampleResult, wording: Callable[[SampleReason], str] = sample_reason) -> list[NotePart]:
    parts = [NotePart(reason.code, reason.effect, wording(reason)) for reason in result.reasons]
    if result.is_gated and result.status is Status.UNFAMILIAR:
        parts.insert(0, NotePart("unfamiliar", Effect.NO_VIABILITY, "the sample is unfamiliar."))
    return parts


def sample_note(parts: Sequence[NotePart]) -> str:
    """The `note` of summary.csv: the checks, then why there is no viability, then the context."""
    checks = [part.text for part in parts if not part.is_doubt and not part.is_remark]
    doubts = [part.text for part in parts if part.is_doubt]
    context = [part.text for part in parts if part.is_remark]
    if doubts:
        checks.append(_NO_VIABILITY + " Also, ".join(doubts))
    return " ".join(checks + context)


def tally(results: Sequence[SampleResult]) -> str:
    statuses = Counter(result.status for result in results)
    counts = ", ".join(f"{statuses[status]} {status}" for status in Status if statuses[status])
    with_viability = sum(result.viability is not None for result in results)
    return f"{counted(len(results), 'sample', 'samples')}: {counts}. {with_viability} with a viability."


def _differences(reason: reasons.OtherSettings | reasons.SlightlyOtherSettings) -> str:
    origin = "in the reference" if reason.from_reference else "in training"
    return differences_text(reason.differences, origin)


def _cannot_align(reason: reasons.CannotAlign) -> str:
    finding = f"Other settings: {differences_text(reason.differences, 'in training')}."
    if reason.fits:
        return (
            f"{finding} The run cannot be aligned by its own cells, as they form no clear live population. Add a "
            f"tube with both live and dead cells, or give an untreated one to {Option.REFERENCE}."
        )
    return (
        f"{finding} The run cannot be aligned, as its scatter has another shape than in training at any gain. Check "
        "that these are the same cells, and that there are some thousands of them. Or stain a tube of this run, and "
        "train with it."
    )


def _unlike_training(reason: reasons.UnlikeTraining) -> str:
    finding = f"Unlike any training sample or mixture of them: {departures_text(reason.departures)}."
    if reason.gated_anyway:
        return finding
    return (
        f"{finding} Train on such samples, align with {Option.REFERENCE}, "
        f"or gate it anyway with {Option.ALLOW_UNFAMILIAR}."
    )


def _interval_too_wide(reason: reasons.IntervalTooWide) -> str:
    finding = f"its scatter fits anything from {interval(reason.low, reason.high)}%."
    if reason.is_control:
        return f"{finding} A control is read as if it were unknown, so that it tests the model."
    if reason.controls_would_help:
        return f"{finding} Mark the run's live and dead controls in a sheet, or train with more counts in that range."
    return f"{finding} Measure this sample directly, or train with more samples in that range."


def _population(path: Sequence[str]) -> str:
    return "/".join(path) or "all events"
