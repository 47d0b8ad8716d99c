"""What adding the gate has to say, as facts. `wording.py` puts each into English.

This module imports nothing else of the plugin, so any layer may use it. A path runs from "root" down to a gate.
"""

from scattergate.model.reasons import Effect, SampleReason
from scattergate.model.result import Status
from scattergate.reason import Reason

Path = tuple[str, ...]


# Why a population cannot be reproduced.


class UnknownGateKind(Reason, frozen=True):
    """Such as a curly quadrant, or a plugin's population."""

    kind: str


class IncompleteGate(Reason, frozen=True):
    """The workspace lacks a part of the gate, or holds something unusable there."""


class UnknownAxis(Reason, frozen=True):
    """The gate's outline depends on a scale that we cannot compute."""

    channel: str
    kind: str


class UnknownCompensation(Reason, frozen=True):
    """Such as weighted unmixing, or a damaged matrix."""

    channel: str


class UnknownOperand(Reason, frozen=True):
    """A Boolean gate names a population that is absent, that is not unique, or that is made from the gate itself."""

    operand: str


class RepeatedName(Reason, frozen=True):
    """Two populations have one path."""


class MissingChannel(Reason, frozen=True):
    """The file lacks a channel that the gate reads."""

    channel: str


class DiffersBySample(Reason, frozen=True):
    """The file is not in the workspace, whose samples do not share this gate."""


class CountDiffers(Reason, frozen=True):
    """Our count and the workspace's are further apart than FlowJo's binning explains."""

    ours: int
    flowjos: int


# What follows from that.


class ParentNotReproduced(Reason, frozen=True):
    """`gate` is `population` itself, or one on which it depends."""

    sample: str
    workspace: str
    population: Path
    gate: Path
    cause: Reason


class NotReproduced(Reason, frozen=True):
    """A population is left empty, as are its `dependents`. `cause` is that of the first sample."""

    population: Path
    samples: tuple[str, ...]
    cause: Reason
    dependents: tuple[Path, ...]


class SkipReason(SampleReason, frozen=True):
    """Why the gate is not meant for a sample."""

    effect = Effect.SKIPPED


class NotInWorkspace(SkipReason, frozen=True):
    """No sample of the workspace has the file's name or $FIL."""


class OtherAcquisition(SkipReason, frozen=True):
    """The workspace's sample of that name was recorded apart from this file. `keyword` is one that shows it."""

    keyword: str
    in_file: str
    in_workspace: str


class CompensationControl(SkipReason, frozen=True):
    """Beads and single stains are not the experiment's cells."""


class NotInGroup(SkipReason, frozen=True):
    """The gate was asked for in one group only."""

    group: str


class LacksParent(SkipReason, frozen=True):
    """The sample's own hierarchy has no such population."""

    parent: Path


# Cautions about where the gate now sits.


class OtherParent(Reason, frozen=True):
    """The model was validated in another population."""

    trained_in: Path
    parent: Path


class GateIsProposal(Reason, frozen=True):
    """No stain has checked the model."""


class BooleanGatesAffected(Reason, frozen=True):
    """They stay in place, and refer to gates that move."""

    gates: tuple[Path, ...]


class GatesOnDye(Reason, frozen=True):
    """They read a channel that the model was trained to do without."""

    dyes: tuple[str, ...]
    gates: tuple[Path, ...]


class CountedAsDrawn(Reason, frozen=True):
    """They lie in our gate's parent, but not under our gate."""

    gates: tuple[Path, ...]


class MisreadByFlowKit(Reason, frozen=True):
    """Gates of a `flowkit.Workspace`, of kinds that FlowKit reads otherwise than FlowJo means them."""

    gates: tuple[Path, ...]


# What `add_gate` says about samples.


class SampleCheck(Reason, frozen=True):
    """One sample's status, with the note of its row."""

    sample: str
    status: Status
    note: str


class SamplesLackParent(Reason, frozen=True):
    """They are left without the gate."""

    parent: str
    samples: tuple[str, ...]


class OtherRecordings(Reason, frozen=True):
    """FlowKit gave these files the gates of the samples whose names they have."""

    samples: tuple[str, ...]


class SamplesFailed(Reason, frozen=True):
    """They are left without the gate."""

    checks: tuple[SampleCheck, ...]


class SamplesUnfamiliar(Reason, frozen=True):
    """They have the gate, whose counts cannot be trusted."""

    checks: tuple[SampleCheck, ...]
