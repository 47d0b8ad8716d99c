"""add-gate from start to end: a result that is worked out whole, and then saved."""

import dataclasses
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np

from scattergate import Model
from scattergate.errors import InputError
from scattergate.files.fcs.write import AnnotatedCopy
from scattergate.files.folder import OutputFolder
from scattergate.files.inputs import output_stems, read_inputs
from scattergate.files.output import PathLike, Row, csv_bytes
from scattergate.files.record import Origin
from scattergate.files.stamp import FileStamp, file_stamp
from scattergate.interface import Interface, Option
from scattergate.model.census import Census, channel_list, check_median_channels
from scattergate.progress import Progress, cancellable, quiet
from scattergate.reason import Reason
from scattergate.report.summary import SummaryRow
from scattergate.report.wide_table import WIDE_FILES, wide_files, wide_rows
from scattergate.report.wording.inputs import input_note
from scattergate.report.wording.runs import run_lines
from scattergate.workflows.event_files import annotated_name
from scattergate.workflows.run import with_reference
from scattergate.workflows.saving import Sources, model_options
from scattergate_flowkit.census import census_of
from scattergate_flowkit.checks import cautions
from scattergate_flowkit.drawn import DrawnGate
from scattergate_flowkit.flowjo.edit import Change, WorkspaceEditor
from scattergate_flowkit.flowjo.links import relative_links, relinked
from scattergate_flowkit.gate_file import gate_file_of
from scattergate_flowkit.gatingml.markup import Element, parse_file, serialised
from scattergate_flowkit.hierarchy.tree import GateName, path_text
from scattergate_flowkit.portable.chain import MOST_POLYGONS
from scattergate_flowkit.reasons import NotReproduced
from scattergate_flowkit.transfer.choose import Recipient, choose_samples
from scattergate_flowkit.transfer.gatingml_files import Export, gatingml_files
from scattergate_flowkit.transfer.hierarchies import new_hierarchies
from scattergate_flowkit.transfer.populations import (
    PopulationRow,
    across_samples,
    not_reproduced,
    population_rows,
)
from scattergate_flowkit.transfer.request import Request
from scattergate_flowkit.wording import gate_was_added, worded

_POPULATIONS = "populations.csv"
_SAMPLES = "samples_checked.csv"


@dataclass(frozen=True)
class Transfer:
    """All that add-gate has worked out.

    Attributes:
        samples: Each sample's checks, as in summary.csv, with `skipped` as a further status.
        populations: The counts before and after.
        wide_table: The rows of populations_wide.csv, one for each sample.
        notes: On each run's checks, on the inputs, on where the gate sits, and on gates that are not exact.
        verdict: Which samples got the gate.
        documents: The Gating-ML and the edited workspace, by their names in the output folder.
        copies: The annotated FCS files, likewise.
        links: By position, the workspace's samples that stay on files which it names by a relative path.
        stamps: Those of the samples' files when they were counted.
        files: What was written, if `transfer_gate` was given `out`.
    """

    samples: list[SummaryRow]
    populations: list[PopulationRow]
    wide_table: list[Row] = field(repr=False)
    notes: list[str]
    verdict: list[str]
    documents: dict[str, bytes] = field(repr=False)
    copies: dict[str, AnnotatedCopy] = field(repr=False)
    links: dict[int, Path] = field(repr=False)
    workspace_name: str = field(repr=False)
    stamps: dict[Path, FileStamp | None] = field(repr=False)
    origin: Origin = field(repr=False)
    files: Sequence[Path] = ()

    def save(self, folder: PathLike, *, force: bool = False, progress: Progress = quiet) -> list[Path]:
        """Writes the gates, the tables and the annotated copies, and returns the files written.

        Args:
            folder: The output folder.
            force: Whether an earlier run in the folder may be replaced.
            progress: Told of each annotated copy.
        """
        contents = dict(self.documents)
        if self.links:
            contents[self.workspace_name] = relinked(contents[self.workspace_name], self.links, Path(folder))
        contents[_POPULATIONS] = csv_bytes([asdict(row) for row in self.populations])
        contents[_SAMPLES] = csv_bytes(self.samples)
        contents |= wide_files(self.wide_table)
        names = [*contents, *self.copies]
        output = OutputFolder(folder, force, [*self.origin.paths, *self.links.values()])
        output.check(names, self.origin.failed)
        with output.staging() as stage:
            stage.write(contents)
            for name, copy in progress(self.copies.items(), len(self.copies), "Annotating"):
                copy.write(stage.new / name)
            self._check_samples_are_unchanged()
            return output.commit(stage, names, self.origin)

    def _check_samples_are_unchanged(self) -> None:
        """The copies are read only now, and must hold the events that were counted."""
        for path, stamp in self.stamps.items():
            if file_stamp(path) != stamp:
                raise InputError(f"{path.name} has changed since it was counted. Add the gate again.")


@dataclass(frozen=True)
class _Edits:
    """The gate file with the gate in it. `remarks` are what the Gating-ML says of gates that are not exact."""

    documents: dict[str, bytes]
    populations: list[PopulationRow]
    censuses: dict[str, Census]
    reasons: list[Reason]
    remarks: list[str]


def transfer_gate(
    model: Model | PathLike,
    gates: PathLike,
    samples: Any,
    *,
    parent: GateName,
    name: str = "Live",
    adopt_children: bool = False,
    replace: GateName = None,
    group: str | None = None,
    portable: bool = False,
    polygons: int | None = None,
    medians: str | Sequence[str] = (),
    reference: Any = None,
    allow_unfamiliar: bool = False,
    out: PathLike | None = None,
    force: bool = False,
    progress: Progress = quiet,
    cancel: Event | None = None,
    interface: Interface = Interface.PYTHON,
) -> Transfer:
    """Puts the gate into a copy of a gate file, for tools that do not have scattergate. This is the add-gate command.

    Args:
        model: A model, or the path of its file.
        gates: A Gating-ML file or a FlowJo workspace. It is not changed.
        samples: FCS files, folders or sheets.
        parent: The name or path of the population to hang the gate under, or "root".
        name: With `adopt_children`, `replace` and `group`, as for `add_gate`.
        portable: Whether the gate is written as polygons, which need no annotated files.
        polygons: Writes it instead as a plain chain of this many polygons, from 1 to 4, which a sorter can take.
        medians: The channels whose median each population gets in the wide table.
        reference: With `allow_unfamiliar`, as for `scattergate.apply`.
        out: A folder to save the result in. It is checked before the work starts.
        force: Whether an earlier run in `out` may be replaced.
        progress: With `cancel` and `interface`, as for `scattergate.apply`.
    """
    if polygons is not None and not (isinstance(polygons, int) and 1 <= polygons <= MOST_POLYGONS):
        raise InputError(f"{Option.POLYGONS} is {polygons!r}. Give a whole number from 1 to {MOST_POLYGONS}.")
    portable = portable or polygons is not None
    predictor = Model.of(model)
    inputs = read_inputs(samples)
    gates_path = Path(gates)
    document = parse_file(gates_path)
    gate_file = gate_file_of(document, gates_path.name)
    population = dataclasses.replace(DrawnGate.find(gate_file, parent), group=group)
    replaced = DrawnGate.find(gate_file, replace) if replace else None
    predictor = with_reference(predictor, reference, inputs, population)
    sources = Sources(inputs, [*predictor.files, gates_path])
    if out is not None:
        expected = ["gates.xml", _POPULATIONS, _SAMPLES, *WIDE_FILES]
        if gate_file.is_workspace:
            expected.append(gates_path.name)
        if not portable:
            expected += [annotated_name(stem, None) for stem in output_stems(inputs.entries)]
        sources.checked_folder(out, force, expected)

    replaced_path = replaced.population if replaced else None
    request = Request(
        predictor,
        population,
        name,
        adopt_children,
        replaced_path,
        portable,
        polygons,
        allow_unfamiliar,
        channel_list(medians),
    )
    check_median_channels(request.medians, inputs.entries)
    progress = cancellable(progress, cancel)
    links = relative_links(document, gates_path.parent) if gate_file.is_workspace else {}
    stamps = {entry.source: file_stamp(entry.source) for entry in inputs.entries if isinstance(entry.source, Path)}
    choice = choose_samples(request, inputs, progress, interface)
    edits = _edit_gates(request, document, choice.recipients, progress)

    results = [row.result for row in choice.rows]
    censuses = [edits.censuses.get(result.name, Census()) for result in results]
    notes = [*run_lines(choice.runs), *map(input_note, inputs.notes), *map(worded, edits.reasons), *edits.remarks]
    options = model_options(predictor, population, allow_unfamiliar, inputs) | _gate_options(request)
    copies = {recipient.copy_path.as_posix(): recipient.copy for recipient in choice.recipients if recipient.copy}
    transfer = Transfer(
        samples=choice.rows,
        populations=edits.populations,
        wide_table=wide_rows(choice.rows, censuses, request.medians, interface),
        notes=[interface.spell(note) for note in dict.fromkeys(notes)],
        verdict=gate_was_added(name, results),
        documents=edits.documents,
        copies=copies,
        links=_links_left(links, choice.recipients),
        workspace_name=gate_file.name,
        stamps={} if portable else stamps,
        origin=sources.origin("add-gate", options, results),
    )
    if out is None:
        return transfer
    return dataclasses.replace(transfer, files=transfer.save(out, force=force, progress=progress))


def _links_left(links: dict[int, Path], recipients: list[Recipient]) -> dict[int, Path]:
    """Without the samples that now point at their new copies."""
    left = dict(links)
    for recipient in recipients:
        if recipient.copy:
            for listing in recipient.listings:
                left.pop(listing.position, None)
    return left


def _gate_options(request: Request) -> dict[str, Any]:
    return {
        "name": request.name,
        "adopt_children": bool(request.adopt_children),
        "replace": path_text(request.replaced) if request.replaced else None,
        "group": request.group,
        "portable": bool(request.portable),
        "polygons": request.polygons,
        "medians": list(request.medians),
    }


def _edit_gates(request: Request, document: Element, recipients: list[Recipient], progress: Progress) -> _Edits:
    editor = WorkspaceEditor(document)
    hierarchies = new_hierarchies(recipients, request)
    reasons: list[Reason] = []
    populations: list[PopulationRow] = []
    all_left_out: list[NotReproduced] = []
    exports = []
    censuses = {}
    for recipient, hierarchy in progress(zip(recipients, hierarchies, strict=True), len(recipients), "Counting"):
        masks = recipient.gating.members(hierarchy.reproducible)
        counts = {path: int(np.count_nonzero(mask)) for path, mask in masks.items()}
        failures = {recipient.plan.move(path): cause for path, cause in recipient.failures.items()}
        censuses[recipient.sample.name] = census_of(hierarchy.whole, masks, failures, recipient.sample, request.medians)
        left_out = not_reproduced(recipient, hierarchy.whole)
        reasons += cautions(recipient.model, recipient.tree, recipient.plan)
        populations += population_rows(recipient, hierarchy.whole, counts)
        all_left_out += left_out
        exports.append(Export(recipient, hierarchy.reproducible, left_out))
        _edit(editor, recipient, Change(recipient.sample, recipient.channels, recipient.plan, hierarchy.whole, counts))

    gatingml = gatingml_files(exports)
    documents = {path.name: content for path, content in gatingml.contents.items()}
    if request.gates.is_workspace:
        documents[request.gates.name] = serialised(editor.root)
    return _Edits(documents, populations, censuses, [*reasons, *across_samples(all_left_out)], gatingml.remarks)


def _edit(editor: WorkspaceEditor, recipient: Recipient, change: Change) -> None:
    for listing in recipient.listings:
        editor.insert(listing.position, change)
        if recipient.copy:
            editor.point_at(listing.position, recipient.copy_path, recipient.copy)
