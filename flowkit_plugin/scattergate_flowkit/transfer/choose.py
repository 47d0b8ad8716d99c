"""Which samples get the gate."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from scattergate.errors import InputError, listed
from scattergate.files.fcs.write import AnnotatedCopy
from scattergate.files.inputs import Inputs, output_stems
from scattergate.files.sample import Sample
from scattergate.interface import Interface
from scattergate.model.annotate import annotated_copy
from scattergate.model.predictor import Predictor
from scattergate.model.result import RunResult, Status
from scattergate.progress import Progress
from scattergate.reason import Reason
from scattergate.report.summary import Summary, SummaryRow
from scattergate.workflows.by_run import conclude_runs
from scattergate.workflows.event_files import annotated_name
from scattergate.workflows.run import Task, assess_task, plan_tasks
from scattergate_flowkit.checks import channels_as_recorded, with_status
from scattergate_flowkit.flowjo.controls import COMPENSATION, is_compensation_control
from scattergate_flowkit.flowjo.counts import reproduce
from scattergate_flowkit.flowjo.samples import WorkspaceSample
from scattergate_flowkit.gate_file import GateFile
from scattergate_flowkit.hierarchy.gating import Gating
from scattergate_flowkit.hierarchy.insertion import Insertion
from scattergate_flowkit.hierarchy.private import GatePath
from scattergate_flowkit.hierarchy.tree import Tree
from scattergate_flowkit.reasons import CompensationControl, LacksParent, NotInGroup, NotInWorkspace, SkipReason
from scattergate_flowkit.transfer.request import Request
from scattergate_flowkit.wording import lines, sample_wording


@dataclass(frozen=True)
class Recipient:
    """A sample that gets the gate.

    Attributes:
        sample: Its events.
        copy_path: Where its annotated copy goes, from the output folder.
        model: The request's, aligned to the sample's batch if that has a reference.
        channels: The model's, as the sample spells them.
        listings: Its entries in the workspace. Gating-ML has none.
        tree: Its hierarchy before the change.
        plan: Where the gate goes.
        counts: Those before the change, of the populations that we can reproduce.
        failures: The gates that will spoil counts after the change, by their paths before it.
        copy: Its annotated copy, in the exact form.
        gating: It has met the gates from before the change.
    """

    sample: Sample
    copy_path: Path
    model: Predictor
    channels: tuple[str, ...]
    listings: list[WorkspaceSample]
    tree: Tree
    plan: Insertion
    counts: dict[GatePath, int]
    failures: dict[GatePath, Reason]
    copy: AnnotatedCopy | None
    gating: Gating


@dataclass(frozen=True)
class Choice:
    """`rows` has every sample's checks, whether or not it is among the `recipients`."""

    rows: list[SummaryRow]
    runs: list[RunResult]
    recipients: list[Recipient]


@dataclass(frozen=True)
class _Counted:
    """A sample that passed its checks, under its gates as they were."""

    sample: Sample
    listings: list[WorkspaceSample]
    tree: Tree
    counts: dict[GatePath, int]
    failures: dict[GatePath, Reason]
    copy: AnnotatedCopy | None
    gating: Gating


def choose_samples(request: Request, inputs: Inputs, progress: Progress, interface: Interface) -> Choice:
    """Checks each sample, and finds its place in the gate file.

    Args:
        request: The options.
        inputs: The samples.
        progress: Told of each file.
        interface: Whose options the rows' notes name.
    """
    _require_group(request.gates, request.group)
    summary = Summary(request.model.classes, inputs.entries, interface, sample_wording)
    tasks = plan_tasks(request.model, inputs.entries, request.parent, request.allow_unfamiliar)
    stems = output_stems(inputs.entries)
    assessments = []
    recipients = []
    for task, stem in progress(zip(tasks, stems, strict=True), len(tasks), "Checking"):
        for assessed in assess_task(task, partial(_count, request), partial(_reason_to_skip, request)):
            assessments.append((task, assessed.assessment))
            if assessed.product:
                recipients.append(_recipient(request, assessed.product, task.model, stem))
    concluded = conclude_runs(assessments)
    rows = [summary.row(result, task.entry) for (task, _), result in zip(assessments, concluded.results, strict=True)]
    if not recipients:
        raise InputError(f"No sample can take the gate.\n{lines(with_status(rows, *Status))}")
    _require_one_file_a_sample(recipients, request.gates)
    return Choice(rows, concluded.runs, recipients)


def _reason_to_skip(request: Request, sample: Sample) -> SkipReason | None:
    gates = request.gates
    group = request.group
    listings = gates.listings(sample, group)
    if gates.is_workspace and not listings:
        return gates.index.difference_from_namesake(sample) or NotInWorkspace()
    names = [Path(sample.name).name, sample.keywords.get("fil", "")]
    groups: set[str] = set()
    for listing in listings:
        names.append(listing.name)
        groups.update(listing.groups)
    if group != COMPENSATION and is_compensation_control(names, in_compensation_group=COMPENSATION in groups):
        return CompensationControl()
    if group is not None and group not in groups:
        return NotInGroup(group)
    if listings and request.parent.population not in listings[0].hierarchy.tree.dependencies:
        return LacksParent(request.parent.population)
    return None


def _count(request: Request, task: Task, sample: Sample) -> _Counted:
    listings = request.gates.listings(sample, request.group)
    hierarchy = listings[0].hierarchy if listings else request.gates.hierarchies[0]
    before = reproduce(hierarchy, sample)
    replaced = {request.replaced} if request.replaced else set()
    return _Counted(
        sample=sample,
        listings=listings,
        tree=hierarchy.tree,
        counts={path: int(np.count_nonzero(mask)) for path, mask in before.masks.items()},
        failures=before.failures_after_replacing(replaced, hierarchy.tree),
        copy=None if request.portable else annotated_copy(task.model, sample),
        gating=before.gating,
    )


def _recipient(request: Request, counted: _Counted, model: Predictor, stem: Path) -> Recipient:
    """A name that does not fit is the request's fault, not the sample's, so here it stops the whole job."""
    replaced = request.replaced if request.replaced in counted.tree.dependencies else None
    return Recipient(
        sample=counted.sample,
        copy_path=Path(annotated_name(stem, counted.sample)),
        model=model,
        channels=tuple(channels_as_recorded(model, [counted.sample])),
        listings=counted.listings,
        tree=counted.tree,
        plan=Insertion.plan(
            counted.tree, request.parent.population, request.name, request.adopt_children, replaced, request.steps
        ),
        counts=counted.counts,
        failures=counted.failures,
        copy=counted.copy,
        gating=counted.gating,
    )


def _require_group(gates: GateFile, group: str | None) -> None:
    groups: set[str] = set()
    for sample in gates.samples:
        groups.update(sample.groups)
    if group is not None and group not in groups:
        raise InputError(f'{gates.name} has no group "{group}". Its groups are: {listed(sorted(groups)) or "none"}.')


def _require_one_file_a_sample(recipients: list[Recipient], gates: GateFile) -> None:
    claims: dict[int, Recipient] = {}
    for recipient in recipients:
        for listing in recipient.listings:
            first = claims.setdefault(listing.position, recipient)
            if first is not recipient:
                raise InputError(
                    f"{first.sample.name} and {recipient.sample.name} both match the sample {listing.name} of "
                    f"{gates.name}, so the match is ambiguous. Give only the file that the workspace means."
                )
