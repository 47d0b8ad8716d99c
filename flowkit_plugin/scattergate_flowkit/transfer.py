"""The work of add-gate: from a model, a gate file and samples to files that need none of our software."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scattergate import Model
from scattergate.errors import InputError, ScattergateError, listed
from scattergate.files.fcs.write import AnnotatedCopy
from scattergate.files.inputs import Inputs, output_stems
from scattergate.files.output import Row, csv_bytes, protect, write_files
from scattergate.files.sample import Sample
from scattergate.model.annotate import annotated_copy
from scattergate.model.assess import empty_row
from scattergate.progress import Progress, quiet
from scattergate.report.wording.inputs import input_note
from scattergate.workflows.batch import Job, jobs_by_entry
from scattergate_flowkit.add import COMPENSATION, cautions, checked, spelling
from scattergate_flowkit.drawn import DrawnGate
from scattergate_flowkit.exchange import documents
from scattergate_flowkit.flowjo.edit import WorkspaceEditor
from scattergate_flowkit.gate_file import GateFile, Hierarchy, gate_file_of
from scattergate_flowkit.gatingml.markup import parse_file, serialised
from scattergate_flowkit.hierarchy.gate import ScatterGate
from scattergate_flowkit.hierarchy.gating import gate_channels, members
from scattergate_flowkit.hierarchy.private import GatePath
from scattergate_flowkit.hierarchy.tree import Insertion, Tree, path_text
from scattergate_flowkit.portable.form import Portable

_CONTROL_NAME = re.compile(r"compensation[ _-]?controls?", re.IGNORECASE)


@dataclass(frozen=True)
class Request:
    """Gates are named as on the command line."""

    model: Model
    gates: Path
    out: Path
    parent: str
    name: str = "Live"
    adopt_children: bool = False
    replace: str | None = None
    group: str | None = None
    portable: bool = False
    allow_unfamiliar: bool = False


@dataclass(frozen=True)
class Outcome:
    """`rows` has each sample's checks, as in summary.csv, with `skipped` as a further status."""

    rows: list[Row]
    notes: list[str]
    files: list[Path]


@dataclass(frozen=True)
class _Member:
    """A sample that gets the gate."""

    sample: Sample
    stem: Path
    model: Model
    hierarchy: Hierarchy
    plan: Insertion
    counts_before: dict[GatePath, int]
    copy: AnnotatedCopy | None


def transfer(request: Request, inputs: Inputs, progress: Progress = quiet) -> Outcome:
    root = parse_file(request.gates)
    editor = WorkspaceEditor(root) if root.tag == "Workspace" else None
    gate_file = gate_file_of(root, str(request.gates))
    rows: list[Row] = []
    chosen = list(_members(request, gate_file, inputs, rows, progress))
    if not chosen:
        raise InputError(
            "No sample can take the gate.\n" + "\n".join(f"{r['file']}: {r['status']}. {r['note']}" for r in rows)
        )
    _one_file_a_sample(chosen, gate_file)
    notes = [note for member in chosen for note in cautions(member.model, member.hierarchy.tree, member.plan)]
    after = _with_our_gates(request, chosen)
    job = Job(request.model, out=request.out)
    copies = {}
    populations = []
    for member, tree in progress(zip(chosen, after, strict=True), len(chosen), "Counting"):
        new = _counts(tree, member.sample)
        populations += _population_rows(member, new)
        if editor:
            editor.insert(member.hierarchy.key, member.plan, tree, new)
        if member.copy:
            path = job.destination("fcs", member.stem, member.sample)
            copies[path] = member.copy
            if editor:
                editor.point_at(member.hierarchy.key, path, member.copy)

    names = [str(job.destination("fcs", m.stem, m.sample).relative_to(job.out / "fcs").with_suffix("")) for m in chosen]
    channels = list(dict.fromkeys(name for member in chosen for name in member.sample.channels))
    contents, remarks = documents(dict(zip(names, after, strict=True)), request.out / "gates.xml", channels)
    contents[request.out / "populations.csv"] = csv_bytes(populations)
    contents[request.out / "samples_checked.csv"] = csv_bytes(rows)
    if editor:
        contents[request.out / request.gates.name] = serialised(editor.root)
    protect([*inputs.paths, request.gates], [*contents, *copies])
    for path, copy in progress(copies.items(), len(copies), "Annotating"):
        copy.write(path)
    write_files(contents)
    return Outcome(rows, list(dict.fromkeys([*map(input_note, inputs.notes), *notes, *remarks])), [*contents, *copies])


def _members(
    request: Request, gates: GateFile, inputs: Inputs, rows: list[Row], progress: Progress
) -> Iterator[_Member]:
    groups = sorted({group for hierarchy in gates.hierarchies for group in hierarchy.groups})
    if request.group is not None and request.group not in groups:
        raise InputError(f'{gates.name} has no group "{request.group}". Its groups are: {listed(groups) or "none"}.')
    parent = DrawnGate.find(gates, request.parent)
    replaced = DrawnGate.find(gates, request.replace).population if request.replace else None
    jobs = jobs_by_entry(Job(request.model, parent), inputs.entries)
    work = zip(inputs.entries, output_stems(inputs.entries), jobs, strict=True)
    for entry, stem, job in progress(work, len(inputs.entries), "Checking"):
        try:
            if isinstance(job, str):
                raise InputError(job)
            samples = entry.open()
        except ScattergateError as error:
            rows.append(empty_row(entry.name, "error", str(error)))
            continue
        for sample in samples:
            hierarchy = gates.match(sample)
            if reason := _reason_to_skip(sample, hierarchy, parent.population, request.group):
                rows.append(empty_row(sample.name, "skipped", reason))
            elif hierarchy:
                tree = hierarchy.tree
                rows.append(checked(job.model, sample, tree, parent.population, request.allow_unfamiliar))
                if rows[-1]["live_percent"] is None:
                    continue
                own = replaced if replaced in tree.populations() else None
                plan = Insertion.plan(tree, parent.population, request.name, request.adopt_children, own)
                try:
                    copy = None if request.portable else annotated_copy(job.model, sample)
                    yield _Member(sample, stem, job.model, hierarchy, plan, _counts(tree, sample, own), copy)
                except ScattergateError as error:
                    rows[-1] = empty_row(sample.name, "error", str(error))


def _reason_to_skip(sample: Sample, hierarchy: Hierarchy | None, parent: GatePath, group: str | None) -> str:
    if hierarchy is None:
        return "It is not a sample of the workspace."
    names = f"{Path(sample.name).name} {sample.keywords.get('fil', '')}"
    if group != COMPENSATION and (COMPENSATION in hierarchy.groups or _CONTROL_NAME.search(names)):
        return "It is a compensation control."
    if group is not None and group not in hierarchy.groups:
        return f"It is not in the group {group}."
    return "" if hierarchy.tree.matches(parent[1:]) else f"It has no gate {path_text(parent)}."


def _one_file_a_sample(chosen: list[_Member], gates: GateFile) -> None:
    first: dict[str, _Member] = {}
    for member in chosen if gates.is_workspace else ():
        if (other := first.setdefault(member.hierarchy.key, member)) is not member:
            raise InputError(
                f"{other.sample.name} and {member.sample.name} both match the sample {member.hierarchy.name} of "
                f"{gates.name}, so the match is ambiguous. Give only the file that the workspace means."
            )


def _with_our_gates(request: Request, chosen: list[_Member]) -> list[Tree]:
    """Each member's new hierarchy. Members with the same hierarchy and model share one."""
    fitted: dict[tuple[int, str], Portable] = {}
    trees: dict[tuple[object, ...], Tree] = {}
    keys = [(id(m.hierarchy), id(m.model), *spelling(m.model, [m.sample])) for m in chosen]
    for key, member in zip(keys, chosen, strict=True):
        if key in trees:
            continue
        model, tree, parent = member.model, member.hierarchy.tree, member.plan.path[:-1]
        for cell_class in model.classes if len(model.classes) > 2 else ["live"]:
            plan = (
                member.plan
                if cell_class == "live"
                else Insertion.plan(tree, parent, cell_class.capitalize(), False, None)
            )
            gate = ScatterGate(plan.path[-1], model, cell_class, spelling(model, [member.sample]))
            tree = plan.apply(tree, gate)
            if request.portable:
                if (id(model), cell_class) not in fitted:
                    fitted[id(model), cell_class] = Portable.fit(
                        gate, [_in_parent(m) for m in chosen if m.model is model]
                    )
                tree = fitted[id(model), cell_class].replacing(tree, plan.path)
        trees[key] = tree
    return [trees[key] for key in keys]


def _in_parent(member: _Member) -> tuple[Sample, np.ndarray]:
    parent = member.plan.path[:-1]
    return member.sample, members(member.hierarchy.tree.needed_for(parent), member.sample)[parent]


def _counts(tree: Tree, sample: Sample, replaced: GatePath | None = None) -> dict[GatePath, int]:
    """A sample run without the dye may lack its channel. The gate to be replaced then has no count from before."""
    old = next((node.gate for node in tree.nodes if node.path == replaced), None)
    if old and any(sample.find(channel) is None for channel in gate_channels(old, tree)):
        free = (path for path in tree.populations() if all(n.path != replaced for n in tree.needed_for(path).nodes))
        tree = tree.needed_for(*free)
    return {path: int(np.count_nonzero(mask)) for path, mask in members(tree, sample).items()}


def _population_rows(member: _Member, new: dict[GatePath, int]) -> list[Row]:
    """A replaced gate stands beside the one that took its place."""
    old = member.counts_before
    origins = {member.plan.move(path): path for path in old}
    return [
        {
            "file": member.sample.name,
            "population": path_text(path),
            "population_before": path_text(origins[path]) if path in origins else None,
            "count_before": old[origins[path]] if path in origins else None,
            "count_after": count,
        }
        for path, count in new.items()
    ]
