"""The work of apply, shared out over any executor."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, as_completed, wait
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from scattergate.files.record import input_checksum
from scattergate.files.sample import Sample
from scattergate.model.annotate import annotated_copy, write_classes
from scattergate.model.census import Census, CensusOptions
from scattergate.model.runtime import cores
from scattergate.progress import Progress
from scattergate.report.summary import SummaryRow
from scattergate.workflows.event_files import annotated_name, clr_name
from scattergate.workflows.journal import FinishedEntry, Journal
from scattergate.workflows.run import Task, assess_task

# Sending the model to another process costs a tenth of what a small file does, so pieces travel in parcels that share
# one copy. There are enough parcels to keep a cluster busy, and each is small enough for Ctrl-C to stop it soon.
_FEWEST_PARCELS = 24
_MOST_PIECES_A_PARCEL = 4
_Parcels = dict[Future[list[FinishedEntry]], list[int]]
"""The positions of each parcel's pieces."""


@dataclass(frozen=True)
class EventFiles:
    """Which files are written for each gated sample, and the folder that they are staged in."""

    fcs: bool = False
    clr: bool = False
    folder: Path = Path()

    def names(self, stem: Path, sample: Sample | None = None) -> list[str]:
        names = []
        if self.fcs:
            names.append(annotated_name(stem, sample))
        if self.clr:
            names.append(clr_name(stem, sample))
        return names

    def write(self, task: Task, sample: Sample, stem: Path) -> list[str]:
        if self.fcs:
            annotated_copy(task.model, sample).write(self.folder / annotated_name(stem, sample))
        if self.clr:
            write_classes(task.model, sample, task.parent, self.folder / clr_name(stem, sample))
        return self.names(stem, sample)


@dataclass(frozen=True)
class Piece:
    """One worker's share of the work. `file_to_checksum` is None where another piece has the same file."""

    task: Task
    stem: Path
    files: EventFiles
    census: CensusOptions | None
    file_to_checksum: Path | None


@dataclass(frozen=True)
class AppliedSample:
    """A row of the summary, with where it came from. `well` is the file's own."""

    task: Task
    row: SummaryRow
    well: str


def pieces_of(
    tasks: Sequence[Task], stems: Sequence[Path], files: EventFiles, census: CensusOptions | None
) -> list[Piece]:
    pieces = []
    seen: set[Path] = set()
    for task, stem in zip(tasks, stems, strict=True):
        source = task.entry.source
        if isinstance(source, Path) and source not in seen:
            seen.add(source)
            pieces.append(Piece(task, stem, files, census, source))
        else:
            pieces.append(Piece(task, stem, files, census, None))
    return pieces


def _do_piece(piece: Piece) -> FinishedEntry:
    """It takes the checksum too, while the file is in its memory's cache."""

    def make(task: Task, sample: Sample) -> tuple[list[str], Census]:
        census = task.parent.census(sample, task.model, piece.census) if piece.census else Census()
        return piece.files.write(task, sample, piece.stem), census

    assessed = assess_task(piece.task, make)
    outputs = []
    censuses = []
    for item in assessed:
        names, census = item.product or ([], Census())
        outputs += names
        censuses.append(census)
    checksum = input_checksum(piece.file_to_checksum) if piece.file_to_checksum else None
    return FinishedEntry([item.assessment for item in assessed], outputs, checksum, censuses)


def do_pieces(
    pieces: Sequence[Piece], executor: Executor | None, progress: Progress, journal: Journal | None
) -> list[FinishedEntry]:
    """In the order of the pieces, however the work was shared out."""
    finished: dict[int, FinishedEntry] = {}
    keys: dict[int, str | None] = {}
    if journal:
        for position, piece in enumerate(pieces):
            keys[position] = journal.key(piece.task, piece.stem, piece.file_to_checksum)
            earlier = journal.finished(keys[position])
            if earlier:
                finished[position] = earlier

    waiting = [position for position in range(len(pieces)) if position not in finished]
    parcel_size = min(max(1, len(waiting) // _FEWEST_PARCELS), _MOST_PIECES_A_PARCEL)
    parcels: _Parcels = {}
    with ExitStack() as stack:
        pool = executor or stack.enter_context(ThreadPoolExecutor(cores()))
        stack.callback(_stop, parcels)
        for start in range(0, len(waiting), parcel_size):
            positions = waiting[start : start + parcel_size]
            parcels[pool.submit(_do_parcel, [pieces[position] for position in positions])] = positions
        for position, entry in progress(_as_finished(parcels), len(waiting), "Gating"):
            finished[position] = entry
            if journal:
                journal.add(keys[position], entry)
    return [finished[position] for position in range(len(pieces))]


def _do_parcel(pieces: Sequence[Piece]) -> list[FinishedEntry]:
    """This is all that a worker runs."""
    return [_do_piece(piece) for piece in pieces]


def _as_finished(parcels: _Parcels) -> Iterator[tuple[int, FinishedEntry]]:
    for future in as_completed(parcels):
        yield from zip(parcels[future], future.result(), strict=True)


def _stop(futures: _Parcels) -> None:
    """No worker may still be writing when a failed run's files are cleared away."""
    running = [future for future in futures if not future.cancel()]
    wait(running)
