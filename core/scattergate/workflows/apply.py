"""apply: each sample's live percent and viability."""

from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path
from threading import Event
from typing import Any

import msgspec

from scattergate.errors import InputError
from scattergate.extras import require
from scattergate.files.folder import JOURNAL
from scattergate.files.inputs import Inputs, output_stems, read_inputs
from scattergate.files.output import PathLike, Row, csv_bytes
from scattergate.files.record import Origin, checksum_of
from scattergate.interface import Interface, Option
from scattergate.model.carried import parent_for
from scattergate.model.census import CensusOptions, channel_list, check_median_channels
from scattergate.model.parent import MaskFunction, Parent
from scattergate.model.predictor import Predictor
from scattergate.progress import Progress, cancellable, quiet
from scattergate.report.summary import Summary, SummaryRow
from scattergate.report.wide_table import WIDE_FILES, empty_cells, wide_files, wide_rows
from scattergate.report.wording.inputs import input_note
from scattergate.report.wording.runs import run_lines
from scattergate.report.wording.samples import tally
from scattergate.version import VERSION
from scattergate.workflows.by_run import conclude_runs
from scattergate.workflows.gating import AppliedSample, EventFiles, Piece, do_pieces, pieces_of
from scattergate.workflows.journal import FinishedEntry, Journal
from scattergate.workflows.run import plan_tasks, with_reference
from scattergate.workflows.saving import Sources, model_options, save_run

SUMMARY = "summary.csv"
REPORT = "report.html"


class ApplyResult(list[SummaryRow]):
    """The rows of summary.csv, in the order of the inputs.

    Attributes:
        verdict: How each run's controls and counts tested the model, and how many samples got which figures.
        notes: What there is to say about the inputs.
        populations: The rows of populations_wide.csv, if the parent is a drawn gate.
        applied: Each row with where it came from, for plots.
        files: What was written, if `apply` was given `out`.
    """

    def __init__(
        self,
        model: Predictor,
        samples: list[AppliedSample],
        populations: list[Row],
        verdict: list[str],
        notes: list[str],
        origin: Origin,
    ) -> None:
        super().__init__(sample.row for sample in samples)
        self.populations = populations
        self.verdict = verdict
        self.notes = notes
        self.files: list[Path] = []
        self._model = model
        self.applied = samples
        self._origin = origin

    def save(self, folder: PathLike, *, report: bool = False, force: bool = False) -> list[Path]:
        """Writes summary.csv and any table of populations, and returns the files written.

        Args:
            folder: The output folder.
            report: Whether to write report.html too. The samples are read again for its plots.
            force: Whether an earlier run in the folder may be replaced.
        """
        return save_run(folder, self._contents(report), self._origin_with(report), force)

    def _origin_with(self, report: bool) -> Origin:
        return msgspec.structs.replace(self._origin, options={**self._origin.options, "report": bool(report)})

    def _contents(self, report: bool) -> dict[str, bytes]:
        contents = {SUMMARY: csv_bytes([sample.row for sample in self.applied])}
        if self.populations:
            contents |= wide_files(self.populations)
        if report:
            require("report", str(Option.REPORT))
            from scattergate.workflows.apply_report import apply_report

            contents[REPORT] = apply_report(self._model, self.applied, self.verdict, self.notes)
        return contents


def apply(
    model: Predictor | PathLike,
    inputs: Any,
    *,
    parent: MaskFunction | str | None = None,
    reference: Any = None,
    allow_unfamiliar: bool = False,
    medians: str | Sequence[str] = (),
    adopt_children: bool = False,
    replace: str | None = None,
    out: PathLike | None = None,
    fcs: bool = False,
    clr: bool = False,
    report: bool = False,
    force: bool = False,
    executor: Executor | None = None,
    progress: Progress = quiet,
    cancel: Event | None = None,
    interface: Interface = Interface.PYTHON,
) -> ApplyResult:
    """Checks and gates each sample. One that cannot be read gets the status `error`, and the others go on.

    The samples of a batch are read together, with the controls and counts that a sheet gives.

    Args:
        model: A model, or the path of its file.
        inputs: FCS files, folders, sheets, event tables, DataFrames or `flowkit.Sample`s.
        parent: The population to report on, or "root" for all events. The default is the one that the model carries.
        reference: The run's untreated tube, to align it by. It serves as a live control too.
        allow_unfamiliar: Whether unfamiliar samples get a live percent.
        medians: With a drawn gate as the parent, the channels whose median each population gets.
        adopt_children: With `replace`, which of the drawn populations are counted within our gate, as for `add_gate`.
        out: A folder to write summary.csv to. A run that is stopped then goes on where it was when it is repeated.
        fcs: Whether to write a copy of each file with P_live appended. It needs `out`, as do the next two.
        clr: Whether to write each event's class probabilities.
        report: Whether to write report.html.
        force: Whether an earlier run in `out` may be replaced.
        executor: Where the files are processed. The default is a thread on each core.
        progress: Is handed each series of steps.
        cancel: Once it is set, the work stops with `CancelledError`.
        interface: Whose options the notes name.
    """
    if out is None and (fcs or clr or report):
        raise InputError("fcs=, clr= and report= write files, so they need out=. Name a folder.")
    if report:
        require("report", str(Option.REPORT))
    predictor = Predictor.of(model)
    population = parent_for(predictor, parent)
    samples = read_inputs(inputs)
    predictor = with_reference(predictor, reference, samples, population)
    census = CensusOptions(channel_list(medians), bool(adopt_children), replace)
    job = _Job(predictor, samples, population, allow_unfamiliar, EventFiles(bool(fcs), bool(clr)), census, interface)
    watched = cancellable(progress, cancel)
    if out is None:
        pieces = job.pieces(Path())
        return job.result(pieces, do_pieces(pieces, executor, watched, journal=None))
    return _apply_into_folder(job, out, report, force, executor, watched)


class _Job:
    """One call of apply, apart from where its files go and where its work is done."""

    def __init__(
        self,
        model: Predictor,
        inputs: Inputs,
        parent: Parent,
        allow_unfamiliar: bool,
        files: EventFiles,
        census: CensusOptions,
        interface: Interface,
    ) -> None:
        self._model = model
        self._inputs = inputs
        self._parent = parent
        self._allow_unfamiliar = allow_unfamiliar
        self._files = files
        self._interface = interface
        self._options = {**model_options(model, parent, allow_unfamiliar, inputs), "fcs": files.fcs, "clr": files.clr}
        self._census_notes = parent.census_notes(model, census)
        self._census = census if parent.has_census else None
        if self._census:
            check_median_channels(census.medians, inputs.entries)
            self._options |= msgspec.to_builtins(census)
        self.tables = [SUMMARY, *WIDE_FILES] if self._census else [SUMMARY]
        self._stems = output_stems(inputs.entries) if files.fcs or files.clr else [Path()] * len(inputs.entries)
        self.sources = Sources(inputs, [*model.files, *parent.files])

    @property
    def resume_key(self) -> str | None:
        """None where the parent is a function, which may have been changed since the last time."""
        if self._parent.identity is None:
            return None
        return checksum_of(ascii((VERSION, self._options, self._parent.identity)).encode())[:16]

    def expected_outputs(self) -> list[str]:
        """Those of a plate file are known only once it is opened, and are checked at the end."""
        names = []
        for stem in dict.fromkeys(self._stems):
            names += self._files.names(stem)
        return names

    def pieces(self, staged: Path) -> list[Piece]:
        tasks = plan_tasks(self._model, self._inputs.entries, self._parent, self._allow_unfamiliar)
        return pieces_of(tasks, self._stems, EventFiles(self._files.fcs, self._files.clr, staged), self._census)

    def result(self, pieces: list[Piece], finished: list[FinishedEntry]) -> ApplyResult:
        summary = Summary(self._model.classes, self._inputs.entries, self._interface)
        assessed = []
        censuses = []
        checksums = {}
        for piece, done in zip(pieces, finished, strict=True):
            if piece.file_to_checksum:
                checksums[piece.file_to_checksum] = done.checksum
            assessed += [(piece.task, assessment) for assessment in done.assessments]
            censuses += done.censuses
        concluded = conclude_runs(assessed)
        samples = []
        for (task, assessment), result in zip(assessed, concluded.results, strict=True):
            samples.append(AppliedSample(task, summary.row(result, task.entry), assessment.well))
        populations = []
        notes = [input_note(note) for note in self._inputs.notes]
        if self._census:
            populations = wide_rows([sample.row for sample in samples], censuses, self._census.medians, self._interface)
            notes += self._census_notes + empty_cells(censuses)
        origin = self.sources.origin("apply", self._options, concluded.results, checksums)
        notes = list(map(self._interface.spell, notes))
        verdict = [self._interface.spell(line) for line in run_lines(concluded.runs)]
        return ApplyResult(self._model, samples, populations, [*verdict, tally(concluded.results)], notes, origin)


def _apply_into_folder(
    job: _Job, out: PathLike, report: bool, force: bool, executor: Executor | None, progress: Progress
) -> ApplyResult:
    tables = [*job.tables, REPORT] if report else job.tables
    folder = job.sources.checked_folder(out, force, [*tables, *job.expected_outputs()])
    resume_key = job.resume_key
    with folder.staging(resume_key) as stage:
        journal = Journal(folder.path / JOURNAL, stage.new, resume_key) if resume_key else None
        pieces = job.pieces(stage.new)
        finished = do_pieces(pieces, executor, progress, journal)
        result = job.result(pieces, finished)
        stage.write(result._contents(report))
        outputs = list(tables)
        for entry in finished:
            outputs += entry.outputs
        result.files = folder.commit(stage, outputs, result._origin_with(report))
    return result
