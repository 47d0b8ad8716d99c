"""Applying a model to many files, on any executor."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from scattergate.errors import InputError, ScattergateError, listed
from scattergate.files.entry import Entry
from scattergate.files.inputs import Inputs, output_stems
from scattergate.files.output import Row, clear_partial_files, protect
from scattergate.files.sample import Parent, Sample
from scattergate.model.annotate import annotate_fcs, write_clr
from scattergate.model.assess import assess, empty_row
from scattergate.model.runtime import cores
from scattergate.progress import Progress, quiet
from scattergate.workflows.journal import Journal

if TYPE_CHECKING:
    from scattergate.model.predictor import Model

_SUFFIXES = {"fcs": ".fcs", "clr": ".csv"}


@dataclass(frozen=True)
class Job:
    """`kinds` names the files to write under `out` for each gated sample: "fcs", "clr" or both."""

    model: "Model"
    parent: Parent | None = None
    allow_unfamiliar: bool = False
    out: Path = Path()
    kinds: tuple[str, ...] = ()

    def destination(self, kind: str, stem: Path, sample: Sample | None = None) -> Path:
        part = getattr(sample, "part", "")
        return self.out / kind / f"{stem}{'_' if part else ''}{part}{_SUFFIXES[kind]}"


def process(job: Job, entry: Entry, stem: Path, inputs: Sequence[Path]) -> tuple[list[Row], list[Path]]:
    """One file's rows, and the files written for it. This is all that a worker runs."""
    rows, written = [], []
    try:
        samples = entry.open()
    except ScattergateError as error:
        return [empty_row(entry.name, "error", str(error))], []
    for sample in samples:
        try:
            row = assess(job.model, sample, job.parent, job.allow_unfamiliar)
            for kind in job.kinds:
                path = job.destination(kind, stem, sample)
                protect(inputs, [path])
                if row["live_percent"] is None:
                    continue
                if kind == "fcs":
                    annotate_fcs(job.model, sample, path)
                else:
                    write_clr(job.model, sample, path, parent=job.parent)
                written.append(path)
        except ScattergateError as error:
            row = empty_row(sample.name, "error", str(error))
        rows.append(row)
    return rows, written


def references(entries: Sequence[Entry]) -> dict[str, int]:
    """The position of each batch's reference."""
    marked = defaultdict(list)
    for position, entry in enumerate(entries):
        if entry.reference:
            marked[entry.batch].append(position)
    for batch, positions in marked.items():
        if len(positions) > 1:
            raise InputError(
                f"{f'Batch {batch}' if batch else 'The sheet'} has {len(positions)} references: "
                f"{listed(entries[position].name for position in positions)}. Mark one tube a batch."
            )
    return {batch: positions[0] for batch, positions in marked.items()}


def jobs_by_entry(job: Job, entries: Sequence[Entry]) -> Iterator[Job | str]:
    """The job for each entry, aligned to its batch's reference, or else why that reference cannot be used."""
    job.model.require_parent(job.parent)
    aligned: dict[str, Job | str] = {}
    for batch, position in references(entries).items():
        try:
            aligned[batch] = replace(job, model=job.model.aligned_to(entries[position].open_one(), parent=job.parent))
        except InputError as error:
            aligned[batch] = f"Its batch cannot be aligned. {error}"
    return (aligned.get(entry.batch, job) for entry in entries)


def run_job(
    job: Job,
    inputs: Inputs,
    executor: Executor | None = None,
    progress: Progress = quiet,
    journal: Journal | None = None,
) -> list[Row]:
    """Rows in the order of the inputs, however the work was shared out."""
    entries = inputs.entries
    stems = output_stems(entries) if job.kinds else [Path()] * len(entries)
    protect(inputs.paths, (job.destination(kind, stem) for kind in job.kinds for stem in stems))
    # A plate file's outputs are named only once it is opened, so its worker guards the inputs that lie among them.
    folders = [(job.out / kind).resolve() for kind in job.kinds]
    nearby = [path for path in inputs.paths if any(path.resolve().is_relative_to(folder) for folder in folders)]
    for folder in folders:
        clear_partial_files(folder)
    results: dict[int, list[Row]] = {}
    with ExitStack() as stack:
        pool = executor or stack.enter_context(ThreadPoolExecutor(cores()))
        pending = {}
        for position, (own, entry, stem) in enumerate(zip(jobs_by_entry(job, entries), entries, stems, strict=True)):
            if isinstance(own, str):
                results[position] = [empty_row(entry.name, "error", own)]
                continue
            key = journal.key(entry, stem, own.model.alignment) if journal else ""
            if journal and (rows := journal.rows(key)):
                results[position] = rows
            else:
                future = pool.submit(process, own, entry, stem, nearby)
                stack.callback(future.cancel)
                pending[future] = position, key
        for future in progress(as_completed(pending), len(pending), "Gating"):
            position, key = pending[future]
            results[position], written = future.result()
            if journal:
                journal.add(key, results[position], written)
    return [entry.described(row) for position, entry in enumerate(entries) for row in results[position]]
