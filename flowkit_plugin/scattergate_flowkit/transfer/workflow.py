"""add-gate from start to end: a result that is worked out whole, and then written to a folder."""

from dataclasses import asdict, dataclass
from pathlib import Path

from scattergate.files.fcs.write import AnnotatedCopy
from scattergate.files.inputs import Inputs
from scattergate.files.output import Row, csv_bytes, protect, write_files
from scattergate.progress import Progress, quiet
from scattergate.reason import Reason
from scattergate.report.wording.inputs import input_note
from scattergate_flowkit.checks import cautions
from scattergate_flowkit.flowjo.edit import Change, WorkspaceEditor
from scattergate_flowkit.gate_file import gate_file_of
from scattergate_flowkit.gatingml.markup import parse_file, serialised
from scattergate_flowkit.reasons import NotReproduced
from scattergate_flowkit.transfer.choose import Recipient, choose_samples
from scattergate_flowkit.transfer.gatingml_files import Export, gatingml_files
from scattergate_flowkit.transfer.hierarchies import new_hierarchies
from scattergate_flowkit.transfer.populations import (
    PopulationRow,
    across_samples,
    count_populations,
    not_reproduced,
    population_rows,
)
from scattergate_flowkit.transfer.request import Request
from scattergate_flowkit.wording import worded


@dataclass(frozen=True)
class Transfer:
    """All that add-gate has worked out. Paths lead from the output folder, so it can be written to any.

    Attributes:
        rows: Each sample's checks, as in summary.csv, with `skipped` as a further status.
        populations: The counts before and after.
        reasons: The cautions, and the populations that cannot be reproduced.
        remarks: What the Gating-ML says of the gates in it that are not exact.
        documents: The Gating-ML, and the edited workspace.
        copies: The annotated FCS files.
        inputs: The files that were read, which no output may replace.
    """

    rows: list[Row]
    populations: list[PopulationRow]
    reasons: list[Reason]
    remarks: list[str]
    documents: dict[Path, bytes]
    copies: dict[Path, AnnotatedCopy]
    inputs: tuple[Path, ...]


@dataclass(frozen=True)
class Outcome:
    """What the command line shows: each sample's checks, all that there is to say, and the files written."""

    rows: list[Row]
    notes: list[str]
    files: list[Path]


def transfer(request: Request, inputs: Inputs, progress: Progress = quiet) -> Outcome:
    """Adds the gate to a gate file's samples, and writes the result to `request.out`.

    Args:
        request: The options.
        inputs: The samples.
        progress: Told of each step.
    """
    result = compute_transfer(request, inputs, progress)
    files = write_transfer(result, request.out, progress)
    notes = [*map(input_note, inputs.notes), *map(worded, result.reasons), *result.remarks]
    return Outcome(result.rows, list(dict.fromkeys(notes)), files)


def compute_transfer(request: Request, inputs: Inputs, progress: Progress = quiet) -> Transfer:
    """Works out what add-gate writes, and writes nothing.

    Args:
        request: The options. `out` is not used.
        inputs: The samples.
        progress: Told of each step.
    """
    root = parse_file(request.gates)
    gates = gate_file_of(root, request.gates.name)
    editor = WorkspaceEditor(root)
    choice = choose_samples(request, gates, inputs, progress)
    recipients = choice.recipients
    hierarchies = new_hierarchies(recipients, request.portable)

    reasons: list[Reason] = []
    populations: list[PopulationRow] = []
    all_left_out: list[NotReproduced] = []
    exports = []
    for recipient, hierarchy in progress(zip(recipients, hierarchies, strict=True), len(recipients), "Counting"):
        counts = count_populations(hierarchy.reproducible, recipient)
        left_out = not_reproduced(recipient, hierarchy.whole)
        reasons += cautions(recipient.model, recipient.tree, recipient.plan)
        populations += population_rows(recipient, hierarchy.whole, counts)
        all_left_out += left_out
        exports.append(Export(recipient, hierarchy.reproducible, left_out))
        _edit(editor, recipient, Change(recipient.sample, recipient.channels, recipient.plan, hierarchy.whole, counts))

    gatingml = gatingml_files(exports)
    documents = dict(gatingml.contents)
    if gates.is_workspace:
        documents[Path(request.gates.name)] = serialised(editor.root)
    return Transfer(
        rows=choice.rows,
        populations=populations,
        reasons=[*dict.fromkeys(reasons), *across_samples(all_left_out)],
        remarks=gatingml.remarks,
        documents=documents,
        copies={recipient.copy_path: recipient.copy for recipient in recipients if recipient.copy},
        inputs=(*inputs.paths, request.gates),
    )


def _edit(editor: WorkspaceEditor, recipient: Recipient, change: Change) -> None:
    for listing in recipient.listings:
        editor.insert(listing.position, change)
        if recipient.copy:
            editor.point_at(listing.position, recipient.copy_path, recipient.copy)


def write_transfer(result: Transfer, folder: Path, progress: Progress = quiet) -> list[Path]:
    """Writes a result's files, and returns them.

    Args:
        result: From `compute_transfer`.
        folder: The output folder.
        progress: Told of each annotated copy.
    """
    contents = {folder / name: content for name, content in result.documents.items()}
    contents[folder / "populations.csv"] = csv_bytes([asdict(row) for row in result.populations])
    contents[folder / "samples_checked.csv"] = csv_bytes(result.rows)
    copies = {folder / name: copy for name, copy in result.copies.items()}
    protect(result.inputs, [*contents, *copies])
    for path, copy in progress(copies.items(), len(copies), "Annotating"):
        copy.write(path)
    write_files(contents)
    return [*contents, *copies]
