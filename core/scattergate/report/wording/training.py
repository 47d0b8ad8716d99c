"""What training has to say."""

from scattergate.errors import listed
from scattergate.report.wording.numbers import share
from scattergate.training import notes


def training_note(note: notes.TrainingNote) -> str:
    match note:
        case notes.ChannelsLeftOut():
            return f"Not every sample has {listed(note.channels)}, so the model does without."
        case notes.CopyLeftOut():
            return f"{note.sample} holds the same events as {note.original}, and is left out."
        case notes.SmallSamplesLeftOut():
            return f"{listed(note.samples)}: fewer than {note.fewest_events} usable events, so left out of training."
        case notes.NoParentFound():
            return (
                "Forward scatter does not set these cells apart from debris or noise, so no Cells gate was found, and "
                "all events are counted. To leave some out, train with a gate of your own."
            )
        case notes.BatchesAligned():
            return f"Batches were aligned by their references: {listed(note.references)}."
        case notes.AlignedByOwnCells():
            return f"These have other gains, and were aligned by where their own cells lie: {listed(note.samples)}."
        case notes.CountContradictsControl():
            return (
                f"{note.sample} is a {note.control} control, but its count is {note.cfu_percent:g}%, which "
                "contradicts that. The count is not used. Check the row."
            )
        case notes.SoleControls():
            return f"A sole control always trains, so it has no held-out figures: {listed(note.samples)}."
        case notes.GateFromControlsAlone():
            return "The sheet has no plate counts, so the gate comes from the controls alone."
        case notes.CountsNotFollowed():
            return "Following the plate counts would have put live controls outside the gate, so it does not."
        case notes.CountsMissing():
            return _counts_missing(note)
        case notes.BestOfMany():
            return (
                f"The winner's figures are the best of {note.candidates} on the same folds, so they are a little "
                "high. Confirm them with evaluate on samples that the screen never saw."
            )
        case notes.ScreenHasTwoClasses():
            return "screen compares live with not live. For three classes, use train."
        case notes.WinnerFailedFilters():
            return "The winner did not pass both filters. It is only the best of those tried."
        case notes.NotExportable():
            return f"{note.candidate} ranks higher, but ONNX does not reproduce it exactly, so it is passed over."
    raise TypeError(f"{note.code} has no wording.")


def _counts_missing(note: notes.CountsMissing) -> str:
    gap = f"between {share(note.low)}% and {share(note.high)}%"
    finding = f"Nothing was counted {gap}, so samples in that range may get no viability."
    if note.between is None:
        return f"{finding} Plate some conditions that kill that much."
    return f"{finding} Plate {note.between.column} between {note.between.milder} and {note.between.harsher}."


def why_withheld(reason: notes.Withheld) -> str:
    """Worded to follow "No viability: ". The model stores this text, so it names no interface's options."""
    match reason:
        case notes.NoCounts():
            return "there were no plate counts. Add cfu_percent for samples across the range of killing."
        case notes.TooFewCounts():
            return (
                f"{reason.counts} counts of treated samples could be held out, too few to tell whether scatter "
                f"follows them. Count at least {reason.needed} treated samples, spread over the range of killing and "
                "over the batches."
            )
        case notes.NoBetterThanGuessing():
            return (
                f"on held-out treated samples the estimate was {reason.error:g} points from the plate count, not "
                f"clearly better than guessing the mean of all counts ({reason.guess_error:g}). A sample without an "
                "answer was scored as that guess. More batches and doses may help; if not, scatter does not show this "
                "kind of death, so keep the plates."
            )
        case notes.ClassesTooAlike():
            return "scatter tells live from dead too poorly in these samples. Keep the stain."
        case notes.OnlyAProposal():
            return "a proposal that no stain has checked cannot measure one. Stain a few tubes, and train on them."
        case notes.Stage1Only():
            return "this is Stage 1, which never saw the plate counts. Use gate.onnx."
    raise TypeError(f"{reason.code} has no wording.")
