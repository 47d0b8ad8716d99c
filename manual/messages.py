"""The page of statuses and reasons, in the program's own words: python -m manual.messages"""

from dataclasses import dataclass
from pathlib import Path

from scattergate.interface import Interface
from scattergate.model import reasons
from scattergate.model.controls import Trial
from scattergate.model.distribution import OtherMedian
from scattergate.model.reasons import Effect, SampleReason
from scattergate.model.result import SampleResult, Status
from scattergate.model.settings import Difference
from scattergate.model.viability import Viability
from scattergate.reason import Reason
from scattergate.report.wording.training import why_withheld
from scattergate.training import notes
from scattergate_flowkit import reasons as transfer
from scattergate_flowkit.wording import sample_wording

PAGE = Path(__file__).parents[1] / "docs" / "messages.md"


@dataclass(frozen=True)
class Example:
    """A reason with made-up figures. `advice` is for what its message does not say itself."""

    reason: Reason
    advice: str = ""


_VOLTAGE = (Difference("voltage", ("FSC-A",), "240", "345", grave=True),)
_TRIGGER = (Difference("trigger threshold", (), "5000", "10000", grave=False),)
_SICK_CONTROL = Trial("A1.fcs", "live", 100, Viability(40, 25, 55))
_NOTHING = "Nothing needs doing."

EXAMPLES = [
    Example(reasons.CannotRead("A1.fcs is not an FCS file."), "Each such message names its own cause."),
    Example(reasons.UnusableReference("A1.fcs has no events."), "Mark another untreated tube as the reference."),
    Example(reasons.NoEvents("A1.fcs")),
    Example(reasons.OtherSettings(_VOLTAGE, from_reference=False), "Voltages and gains may be up to 5% off."),
    Example(reasons.CannotAlign(_VOLTAGE, fits=True)),
    Example(reasons.EmptyParent()),
    Example(reasons.UnlikeTraining((OtherMedian("FSC-A", 31_000, 66_000),), gated_anyway=False)),
    Example(reasons.StainInEmptyDetector(("V1-A",), 0.2)),
    Example(reasons.ParentLeftBehind(0.3)),
    Example(
        reasons.ModelHasNoViability(why_withheld(notes.ClassesTooAlike())),
        "The other causes are under [A whole model](#a-whole-model-gives-no-viability).",
    ),
    Example(reasons.RunContradictsModel((_SICK_CONTROL,))),
    Example(
        reasons.IntervalTooWide(10, 85, controls_would_help=True, is_control=False),
        "An interval may be up to 60 points wide.",
    ),
    Example(reasons.UnlikeCountedSamples()),
    Example(reasons.UnlikeLabelledCells()),
    Example(reasons.TooFewEvents(60), "A viability needs 100 cells, and more narrow its interval."),
    Example(
        reasons.ParentLostCells(0.12, 0.6),
        "This is said below half of training's share. Check your Cells gate on this tube, and plate it.",
    ),
    Example(reasons.AnotherDay("2025-03-10", ("2025-03-03",)), "For plate counts, any live control will do."),
    Example(reasons.TrainingDayUnknown("2025-03-10")),
    Example(reasons.NeedsReference()),
    Example(reasons.ReferenceFromAnotherDay("2025-03-10", "2025-03-03")),
    Example(reasons.OtherShapeWhenAligned()),
    Example(reasons.MixtureBeyondCurve()),
    Example(reasons.BelowResolution(1), "Report this limit. To measure fewer survivors, use plates."),
    Example(reasons.NoLiveControl(), "Run an untreated tube, and write `live` for it under `control` in the sheet."),
    Example(reasons.SameRunInterval(aligned=False, assumes_day_effect=False), "Train on three days or more."),
    Example(reasons.SlightlyOtherSettings(_TRIGGER, from_reference=False), "Use training's settings next time."),
    Example(reasons.EventsNotFinite(3), "These have no usable value. If they are many, export the file again."),
    Example(reasons.NoParent(), "If the events were not gated before, train again inside Cells and Singlets."),
    Example(
        reasons.OtherParent(("Cells",), ("Cells", "Singlets")),
        "The model was not tested in this population. Use the same one, or train again.",
    ),
    Example(reasons.BorrowedGates()),
    Example(reasons.Aligned("A1.fcs"), _NOTHING),
    Example(reasons.AlignedByOwnCells({"FSC-A": 1.2, "SSC-A": 0.9}), "Look at a tube of that run in the report."),
    Example(reasons.ScatterNotChecked(), "Train again."),
    Example(reasons.Proposal(), "Look at every tube. Before you publish, stain a few and train on those."),
    Example(reasons.SimulatedModel(), "Train on your own tubes before you report anything."),
    Example(transfer.NotInWorkspace(), "Add the file in FlowJo, and save the workspace."),
    Example(transfer.OtherAcquisition("$DATE", "2025-03-10", "2025-03-03")),
    Example(transfer.CompensationControl(), "To gate these too, give `--group Compensation`."),
    Example(transfer.NotInGroup("Donors"), "Add it to that group, or leave out `--group`."),
    Example(transfer.LacksParent(("root", "Cells")), "Draw that gate for it, or choose another `--parent`."),
    Example(notes.NoCounts()),
    Example(notes.TooFewCounts(2, 4)),
    Example(notes.NoBetterThanGuessing(28, 31), "The error must be under 70% of the guess's."),
    Example(notes.ClassesTooAlike(), "This is said below a held-out AUC of 0.65."),
    Example(notes.OnlyAProposal()),
    Example(notes.Stage1Only()),
]

_STATUSES = {
    Status.OK: "The tube was gated. It has a `live_percent`, and a viability unless that is withheld.",
    Status.UNFAMILIAR: "The tube does not look like those that the model learnt from. It has no figures. "
    "`--allow-unfamiliar` gives a `live_percent`, but never a viability.",
    Status.REFUSED: "The tube was recorded at other settings, or on another cytometer. It has no figures.",
    Status.SKIPPED: "`add-gate` left the tube as it was, since the gate is not meant for it.",
    Status.ERROR: "The file could not be used. The other tubes are still done, and the exit code is 1.",
}
_OPENING = """<!-- Written by python -m manual.messages. Change that, or the program's wording, and run it again. -->

# What a message means

Each tube gets a status, and a note that says why. This page has every reason in the program's own words (in italics,
with made-up figures), and what to do. The code is the reason's [name in Python](python.md#a-samples-result)."""


def page() -> str:
    parts = [_OPENING]
    for status in Status:
        parts += [f"## The status `{status}`", _STATUSES[status]]
        examples = [example for example in EXAMPLES if _status_of(example.reason) is status]
        if status is not Status.OK:
            parts.append(_table(examples))
            continue
        withholding = [example for example in examples if _effect_of(example).withholds_viability]
        remarks = [example for example in examples if example not in withholding]
        parts += ["### A tube gets no viability", 'The note starts with "No viability".', _table(withholding)]
        parts += ["### Remarks", "These take no figure away.", _table(remarks)]
    of_models = [example for example in EXAMPLES if isinstance(example.reason, notes.Withheld)]
    parts += ["## A whole model gives no viability", "Training says so. The model still gates.", _table(of_models)]
    return "\n\n".join(parts) + "\n"


def _status_of(reason: Reason) -> Status | None:
    if not isinstance(reason, SampleReason):
        return None
    return SampleResult("", (reason,)).status


def _effect_of(example: Example) -> Effect:
    assert isinstance(example.reason, SampleReason)
    return example.reason.effect


def _table(examples: list[Example]) -> str:
    lines = ["| Code | The message, and what to do |", "|---|---|"]
    for example in examples:
        words = f"*{_message(example.reason)}* {example.advice}"
        lines.append(f"| `{example.reason.code}` | {words.strip()} |")
    return "\n".join(lines)


def _message(reason: Reason) -> str:
    if isinstance(reason, notes.Withheld):
        return why_withheld(reason)
    assert isinstance(reason, SampleReason)
    return Interface.COMMAND_LINE.spell(sample_wording(reason))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
