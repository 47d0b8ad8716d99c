"""The English for each of the plugin's reasons."""

from collections.abc import Iterable, Sequence

from scattergate.errors import listed
from scattergate.interface import Option
from scattergate.model.card import PROPOSAL
from scattergate.model.reasons import SampleReason, UnlikeTraining
from scattergate.model.result import SampleResult
from scattergate.reason import Reason
from scattergate.report.wording.samples import sample_reason
from scattergate_flowkit import reasons
from scattergate_flowkit.hierarchy.private import GatePath
from scattergate_flowkit.hierarchy.tree import ROOT, path_text


def worded(reason: Reason) -> str:
    """A reason as whole sentences.

    Args:
        reason: One of those in `scattergate_flowkit.reasons`.
    """
    match reason:
        case reasons.UnknownGateKind():
            return f"Only FlowJo can count a gate of its kind ({reason.kind}). Redraw it as a rectangle or a polygon."
        case reasons.IncompleteGate():
            return "The workspace's description of it is incomplete. Redraw it in FlowJo, and save the workspace."
        case reasons.UnknownAxis():
            return (
                f"Its outline depends on the scale of {reason.channel} ({reason.kind}), which cannot be computed "
                "outside FlowJo with these settings. Give that axis a linear, log, logicle or default biex scale."
            )
        case reasons.UnknownCompensation():
            return (
                f"It is drawn on {reason.channel}, whose compensation or unmixing only FlowJo can apply. Use an "
                "ordinary, unweighted matrix, or export the compensated files from FlowJo and gate those."
            )
        case reasons.UnknownOperand():
            return f"It is made from {reason.operand}, which is not one other population of the sample. Make it again."
        case reasons.RepeatedName():
            return "Two gates in the same place have this name. Rename one."
        case reasons.MissingChannel():
            return (
                f"The file has no channel {reason.channel}: it was not recorded, or it is a derived parameter that "
                "only FlowJo has."
            )
        case reasons.DiffersBySample():
            return "The file is not one of the workspace's samples, and this gate differs between them. Add the file."
        case reasons.CountDiffers():
            return (
                f"It holds {reason.ours:,} events here and {reason.flowjos:,} in the workspace, which is more than "
                "FlowJo's binning explains. Recalculate and save the workspace in FlowJo. If the counts still differ, "
                "the gate uses something that only FlowJo can evaluate."
            )
        case reasons.ParentNotReproduced():
            return _parent_not_reproduced(reason)
        case reasons.NotReproduced():
            return _not_reproduced(reason)
        case reasons.NotInWorkspace():
            return "It is not a sample of the workspace."
        case reasons.OtherAcquisition():
            return (
                f"It is not the workspace's sample of that name: its {reason.keyword} is {reason.in_file}, and that "
                f"sample's is {reason.in_workspace}. Give the file that the workspace was made from, or add this one."
            )
        case reasons.CompensationControl():
            return "It is a compensation control."
        case reasons.NotInGroup():
            return f"It is not in the group {reason.group}."
        case reasons.LacksParent():
            return f"It has no gate {path_text(reason.parent)}."
        case reasons.OtherParent():
            trained_in = "all events" if reason.trained_in == ROOT else path_text(reason.trained_in)
            return (
                f"The model was trained in {trained_in}, but its parent here is {path_text(reason.parent)}. "
                "Its validation does not hold for another population."
            )
        case reasons.GateIsProposal():
            return PROPOSAL
        case reasons.BooleanGatesAffected():
            return f"Boolean gates that refer to moved gates may change their counts: {_paths(reason.gates)}."
        case reasons.GatesOnDye():
            return (
                f"These gates still read the training dye's channel, {listed(reason.dyes)}, and will be wrong "
                f"without the dye: {_paths(reason.gates)}. Replace or remove them."
            )
        case reasons.CountedAsDrawn():
            return (
                f"These are counted as they were drawn, without our gate: {listed(map(path_text, reason.gates), 3)}. "
                f"To count them in live cells, give {Option.ADOPT_CHILDREN}, or name your dye's gate with "
                f"{Option.REPLACE}."
            )
        case reasons.MisreadByFlowKit():
            return (
                f"FlowKit may read these gates otherwise than FlowJo does: {_paths(reason.gates)}. Their counts, and "
                "those under them, may not be FlowJo's. Run scattergate add-gate on the .wsp, which corrects such "
                "gates and checks every count."
            )
        case reasons.SampleCheck():
            return f"{reason.sample}: {reason.status}. {reason.note}"
        case reasons.SamplesLackParent():
            return f"Without the parent {reason.parent}, left as they were: {listed(reason.samples)}."
        case reasons.OtherRecordings():
            return (
                f"{listed(reason.samples)}: the date, time or event count is not that of the workspace's sample of "
                "this name, whose gates FlowKit has given it. Load the files that the workspace was made from."
            )
        case reasons.SamplesFailed():
            return f"These samples failed the checks, and were left as they were:\n{lines(reason.checks)}"
        case reasons.SamplesUnfamiliar():
            return f"These samples are gated, but are unfamiliar. Do not trust their counts:\n{lines(reason.checks)}"
    raise TypeError(f"{type(reason).__name__} has no wording.")


def sample_wording(reason: SampleReason) -> str:
    """For the note of a sample's row: core's reasons, and ours for skipping it."""
    if isinstance(reason, reasons.SkipReason):
        return worded(reason)
    return sample_reason(reason)


def wording_inside_flowkit(reason: SampleReason) -> str:
    """There an unfamiliar sample is gated all the same, so nobody is told how to allow that."""
    if isinstance(reason, UnlikeTraining):
        return sample_reason(UnlikeTraining(reason.departures, gated_anyway=True))
    return sample_reason(reason)


def gate_was_added(name: str, results: Sequence[SampleResult]) -> list[str]:
    left_out = [result.name for result in results if not result.is_gated]
    sentences = [f"{name} was added to {len(results) - len(left_out)} of {len(results)} samples."]
    if left_out:
        sentences.append(f"Left as they were: {listed(left_out)}")
    return sentences


def lines(several: Iterable[Reason]) -> str:
    """Several reasons, each on a line of its own."""
    return "\n".join(map(worded, several))


def _paths(paths: Iterable[GatePath]) -> str:
    return listed(map(path_text, paths))


def _parent_not_reproduced(reason: reasons.ParentNotReproduced) -> str:
    subject = f"{reason.sample}: {path_text(reason.population)} of {reason.workspace}"
    if reason.gate != reason.population:
        subject += f" depends on {path_text(reason.gate)}, which"
    return f"{subject} cannot be reproduced. {worded(reason.cause)}"


def _not_reproduced(reason: reasons.NotReproduced) -> str:
    text = f"{path_text(reason.population)} cannot be reproduced for {listed(reason.samples)}. "
    if len(reason.samples) > 1 and isinstance(reason.cause, reasons.CountDiffers):
        text += f"Take {reason.samples[0]}. "
    text += f"{worded(reason.cause)} Its counts are left empty, and it is left out of the Gating-ML."
    if reason.dependents:
        text += f" The same goes for the populations that depend on it: {_paths(reason.dependents)}."
    return text
