"""Which samples get the gate."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scattergate import Model
from scattergate.errors import InputError, ScattergateError, listed
from scattergate.files.fcs.write import AnnotatedCopy
from scattergate.files.inputs import Inputs, output_stems
from scattergate.files.output import Row
from scattergate.files.sample import Sample
from scattergate.model.annotate import annotated_copy
from scattergate.progress import Progress
from scattergate.reason import Reason
from scattergate.workflows.batch import Job, jobs_by_entry
from scattergate_flowkit.checks import channels_as_recorded, check_sample, error_row, is_gated, skipped_row, with_status
from scattergate_flowkit.drawn import DrawnGate
from scattergate_flowkit.flowjo.controls import COMPENSATION, is_compensation_control
from scattergate_flowkit.flowjo.counts import Hierarchy, reproduce
from scattergate_flowkit.flowjo.samples import WorkspaceSample
from scattergate_flowkit.gate_file import GateFile
from scattergate_flowkit.hierarchy.insertion import Insertion
from scattergate_flowkit.hierarchy.private import GatePath
from scattergate_flowkit.hierarchy.tree import Tree
from scattergate_flowkit.reasons import CompensationControl, LacksParent, NotInGroup, NotInWorkspace
from scattergate_flowkit.transfer.request import Request
from scattergate_flowkit.wording import lines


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
    """

    sample: Sample
    copy_path: Path
    model: Model
    channels: tuple[str, ...]
    listings: list[WorkspaceSample]
    tree: Tree
    plan: Insertion
    counts: dict[GatePath, int]
    failures: dict[GatePath, Reason]
    copy: AnnotatedCopy | None


@dataclass(frozen=True)
class Choice:
    """`rows` has every sample's checks, whether or not it is among the `recipients`."""

    rows: list[Row]
    recipients: list[Recipient]


@dataclass(frozen=True)
class _Opened:
    """A sample that could be read, with its batch's model."""

    sample: Sample
    copy_path: Path
    model: Model


def choose_samples(request: Request, gates: GateFile, inputs: Inputs, progress: Progress) -> Choice:
    """Checks each sample, and finds its place in the gate file.

    Args:
        request: The options.
        gates: The file that the request names.
        inputs: The samples.
        progress: Told of each file.
    """
    _require_group(gates, request.group)
    parent = DrawnGate.find(gates, request.parent)
    replaced = DrawnGate.find(gates, request.replace).population if request.replace else None
    chooser = _Chooser(request, gates, parent.population, replaced)
    for opened in _open_samples(request.model, parent, inputs, progress):
        if isinstance(opened, _Opened):
            chooser.consider(opened)
        else:
            chooser.rows.append(opened)
    if not chooser.recipients:
        checks = with_status(chooser.rows, "skipped", "unfamiliar", "refused", "error")
        raise InputError(f"No sample can take the gate.\n{lines(checks)}")
    _require_one_file_a_sample(chooser.recipients, gates)
    return Choice(chooser.rows, chooser.recipients)


def _open_samples(model: Model, parent: DrawnGate, inputs: Inputs, progress: Progress) -> Iterator[_Opened | Row]:
    """Each sample, or the row of a file that cannot be opened or aligned."""
    entries = inputs.entries
    jobs = jobs_by_entry(Job(model, parent), entries)
    for entry, stem, job in progress(zip(entries, output_stems(entries), jobs, strict=True), len(entries), "Checking"):
        if isinstance(job, str):
            yield error_row(entry.name, InputError(job))
            continue
        try:
            samples = entry.open()
        except ScattergateError as error:
            yield error_row(entry.name, error)
            continue
        for sample in samples:
            yield _Opened(sample, job.destination("fcs", stem, sample), job.model)


class _Chooser:
    """Gathers a row for each sample that it considers, and the samples that get the gate."""

    def __init__(self, request: Request, gates: GateFile, parent: GatePath, replaced: GatePath | None) -> None:
        self._request = request
        self._gates = gates
        self._parent = parent
        self._replaced = replaced
        self.rows: list[Row] = []
        self.recipients: list[Recipient] = []

    def consider(self, opened: _Opened) -> None:
        sample = opened.sample
        try:
            listings = self._gates.listings(sample, self._request.group)
        except InputError as error:
            self.rows.append(error_row(sample.name, error))
            return
        reason = self._reason_to_skip(sample, listings)
        if reason is not None:
            self.rows.append(skipped_row(sample.name, reason))
            return

        hierarchy = listings[0].hierarchy if listings else self._gates.hierarchies[0]
        parent = DrawnGate(GateFile(self._gates.name, [hierarchy]), self._parent)
        row = check_sample(opened.model, sample, parent, self._request.allow_unfamiliar)
        if is_gated(row):
            # A name that does not fit is the request's fault, not the sample's, so it stops the whole job.
            plan = self._plan(hierarchy.tree)
            try:
                self.recipients.append(self._recipient(opened, listings, hierarchy, plan))
            except ScattergateError as error:
                row = error_row(sample.name, error)
        self.rows.append(row)

    def _reason_to_skip(self, sample: Sample, listings: list[WorkspaceSample]) -> Reason | None:
        if self._gates.is_workspace and not listings:
            return self._gates.index.difference_from_namesake(sample) or NotInWorkspace()
        names = [Path(sample.name).name, sample.keywords.get("fil", "")]
        groups: set[str] = set()
        for listing in listings:
            names.append(listing.name)
            groups.update(listing.groups)
        group = self._request.group
        if group != COMPENSATION and is_compensation_control(names, in_compensation_group=COMPENSATION in groups):
            return CompensationControl()
        if group is not None and group not in groups:
            return NotInGroup(group)
        if listings and self._parent not in listings[0].hierarchy.tree.dependencies:
            return LacksParent(self._parent)
        return None

    def _plan(self, tree: Tree) -> Insertion:
        replaced = self._replaced if self._replaced in tree.dependencies else None
        return Insertion.plan(tree, self._parent, self._request.name, self._request.adopt_children, replaced)

    def _recipient(
        self, opened: _Opened, listings: list[WorkspaceSample], hierarchy: Hierarchy, plan: Insertion
    ) -> Recipient:
        sample = opened.sample
        before = reproduce(hierarchy, sample)
        replaced = {plan.replaced} if plan.replaced else set()
        return Recipient(
            sample=sample,
            copy_path=opened.copy_path,
            model=opened.model,
            channels=tuple(channels_as_recorded(opened.model, [sample])),
            listings=listings,
            tree=hierarchy.tree,
            plan=plan,
            counts={path: int(np.count_nonzero(mask)) for path, mask in before.masks.items()},
            failures=before.failures_after_replacing(replaced, hierarchy.tree),
            copy=None if self._request.portable else annotated_copy(opened.model, sample),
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
