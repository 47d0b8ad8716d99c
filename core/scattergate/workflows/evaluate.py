"""evaluate: a model against a stain, event by event, and against stain and plate counts, condition by condition."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np

from scattergate.errors import InputError
from scattergate.files.inputs import read_inputs
from scattergate.files.output import PathLike, Row, csv_bytes
from scattergate.files.record import Origin
from scattergate.files.sample import Sample
from scattergate.interface import Interface
from scattergate.labels.draws import InParent
from scattergate.labels.source import LABEL_OPTIONS, UNLABELLED, Labels, LabelSource
from scattergate.labels.tubes import Tube, draw_tube
from scattergate.model.card import TWO_CLASSES
from scattergate.model.carried import parent_for
from scattergate.model.parent import MaskFunction
from scattergate.model.predictor import Predictor
from scattergate.model.reasons import RunContradictsModel
from scattergate.model.result import SampleResult, Status
from scattergate.progress import Progress, cancellable, quiet
from scattergate.report import tables
from scattergate.report.against_dye import AgainstDye, against_dye, gated_events
from scattergate.report.findings import Cloud, Findings, ShownSample
from scattergate.report.page import render
from scattergate.report.population_tables import population_files, population_rows, rows_by_sample
from scattergate.report.summary import Summary, SummaryRow, count_cell
from scattergate.report.wording.dropping import populations_not_reproduced
from scattergate.report.wording.evaluation import verdict
from scattergate.report.wording.inputs import input_note
from scattergate.report.wording.labels import label_note
from scattergate.report.wording.runs import run_lines
from scattergate.stats.evaluated import EvaluatedSample, by_condition
from scattergate.stats.gated import Novelty
from scattergate.stats.metrics import Scored
from scattergate.workflows.apply_report import cloud_of
from scattergate.workflows.by_run import conclude_runs
from scattergate.workflows.run import Assessed, Task, assess_task, plan_tasks, with_reference
from scattergate.workflows.saving import Sources, model_options, save_run

_ALWAYS_WRITTEN = ("evaluation.csv", "conditions.csv", "report.html")


@dataclass(frozen=True)
class Evaluation:
    """Each table is a list of rows. `metrics` is empty without labels, and `populations` without drawn gates.

    `files` is what was written, if `evaluate` was given `out`.
    """

    samples: list[SummaryRow]
    findings: Findings = field(repr=False)
    origin: Origin = field(repr=False)
    files: Sequence[Path] = ()

    @property
    def conditions(self) -> list[Row]:
        return self.findings.conditions

    @property
    def metrics(self) -> list[Row]:
        return self.findings.metrics

    @property
    def populations(self) -> list[Row]:
        return population_rows(self.findings.effects)

    @property
    def populations_by_sample(self) -> list[Row]:
        return rows_by_sample(self.findings.effects)

    def save(self, folder: PathLike, *, force: bool = False) -> list[Path]:
        """Writes the tables and the report, and returns the files written.

        Args:
            folder: The output folder.
            force: Whether an earlier run in the folder may be replaced.
        """
        contents = {"evaluation.csv": csv_bytes(self.samples), "conditions.csv": csv_bytes(self.conditions)}
        if self.metrics:
            contents["metrics.csv"] = csv_bytes(self.metrics)
        contents |= population_files(self.findings.effects)
        contents["report.html"] = render(self.findings)
        return save_run(folder, contents, self.origin, force)


@dataclass(frozen=True)
class _GatedTube:
    """A sample that passed its checks, with its labels and the answers of the model that is aligned to its batch."""

    tube: Tube
    model: Predictor
    p_class: np.ndarray
    novelty: Novelty

    @property
    def p_live(self) -> np.ndarray:
        return self.p_class[:, 0]


def evaluate(
    model: Predictor | PathLike,
    samples: Any,
    *,
    parent: MaskFunction | str | None = None,
    dye: str | Sequence[str] = (),
    label: str | None = None,
    live: object = None,
    live_gate: MaskFunction | None = None,
    reference: Any = None,
    allow_unfamiliar: bool = False,
    out: PathLike | None = None,
    force: bool = False,
    progress: Progress = quiet,
    cancel: Event | None = None,
    interface: Interface = Interface.PYTHON,
) -> Evaluation:
    """Scores a model against labels, plate counts or both.

    Args:
        model: A model, or the path of its file.
        samples: A sheet, FCS files, a folder or an event table.
        parent: The population to score, as for `apply`. The populations below a drawn gate are compared too.
        dye: With `label`, `live` and `live_gate`, the labels as for `train`.
        reference: With `allow_unfamiliar`, as for `apply`.
        out: A folder to save the result in. It is checked before the work starts.
        force: Whether an earlier run in `out` may be replaced.
        progress: With `cancel` and `interface`, as for `apply`.
    """
    source = LabelSource.from_arguments(dye, label, live, live_gate)
    predictor = Predictor.of(model)
    population = parent_for(predictor, parent)
    inputs = read_inputs(samples, strict=True)
    if not source.is_given and all(entry.cfu is None for entry in inputs.entries):
        inputs.entries[0].open()  # A mistyped sheet has no counts either, and this raises the true cause.
        raise InputError(f"There is nothing to score against. Give a sheet with counts, or {LABEL_OPTIONS}.")
    predictor = with_reference(predictor, reference, inputs, population)
    sources = Sources(inputs, [*predictor.files, *population.files, *source.files])
    if out is not None:
        sources.checked_folder(out, force, _ALWAYS_WRITTEN)

    progress = cancellable(progress, cancel)
    tasks = plan_tasks(predictor, inputs.entries, population, allow_unfamiliar)
    assessed: list[Assessed[InParent]] = []
    for task in progress(tasks, len(tasks), "Gating"):
        assessed += assess_task(task, partial(_in_parent, source))
    labels = _labels(source, assessed, predictor.channels)
    concluded = conclude_runs([(item.task, item.assessment) for item in assessed])
    evaluated, gated = _compare(assessed, concluded.results, labels, progress)

    summary = Summary(predictor.classes, inputs.entries, interface)
    rows = [summary.row(sample.result, sample.entry, _measured_cells(sample)) for sample in evaluated]
    notes = [interface.spell(input_note(note)) for note in inputs.notes]
    if labels:
        notes += map(label_note, labels.notes)
    options = model_options(predictor, population, allow_unfamiliar, inputs) | source.options()
    run_verdict = [interface.spell(line) for line in run_lines(concluded.runs)]
    ungated = []
    for item in assessed:
        if item.sample and not item.product:
            ungated += cloud_of(item.task, item.sample, is_gated=False)
    evaluation = Evaluation(
        samples=rows,
        findings=_findings(predictor, evaluated, rows, gated, ungated, labels, run_verdict, notes),
        origin=sources.origin("evaluate", options, [sample.result for sample in evaluated]),
    )
    if out is None:
        return evaluation
    return replace(evaluation, files=evaluation.save(out, force=force))


def _in_parent(source: LabelSource, task: Task, sample: Sample) -> InParent:
    if source.gate and task.entry.stained:
        # A live gate that cannot be reproduced stops this sample here, and not the whole run later.
        source.gate(sample)
    return InParent(sample, task.parent(sample), task.entry.control == "live")


def _labels(source: LabelSource, assessed: list[Assessed[InParent]], channels: list[str]) -> Labels | None:
    if not source.is_given or not any(item.product for item in assessed):
        return None
    return source.resolve([item.product for item in assessed if item.product and item.task.entry.stained], channels)


def _compare(
    assessed: list[Assessed[InParent]], results: list[SampleResult], labels: Labels | None, progress: Progress
) -> tuple[list[EvaluatedSample], list[_GatedTube]]:
    """Every sample with what was measured on it, and the events of those that were gated."""
    gated_count = sum(result.is_gated for result in results)
    evaluated = []
    gated = []
    for item, result in progress(zip(assessed, results, strict=True), len(assessed), "Scoring"):
        model = item.task.model
        in_training = _was_in_training(item)
        entry = item.task.entry
        stain_percent = None
        if item.product:
            novelty = Novelty.IN_TRAINING if in_training else Novelty.NEW
            tube = draw_tube(entry, item.product, item.task.parent, model.channels, labels, gated_count)
            gated.append(_GatedTube(tube, model, model.predict_classes(tube.events), novelty))
            entry = tube.entry
            stain_percent = tube.stain_percent
        evaluated.append(EvaluatedSample(entry, result, item.assessment.well, stain_percent, in_training))
    return evaluated, gated


def _was_in_training(item: Assessed[InParent]) -> bool:
    if item.sample is None or item.assessment.result.status is Status.ERROR:
        return False
    return item.task.model.was_trained_on(item.sample)


def _measured_cells(sample: EvaluatedSample) -> Row:
    return {
        "control": sample.entry.control,
        "cfu_percent": count_cell(sample.entry.cfu),
        "stain_percent": sample.stain_percent,
        "in_training": sample.in_training,
    }


def _scored(gated: list[_GatedTube], classes: Sequence[str]) -> Scored | None:
    """The labelled events of these tubes together. Classes beyond `classes` count as its last."""
    last_class = len(classes) - 1
    events = []
    labels = []
    p_live = []
    calls = []
    for item in gated:
        is_labelled = item.tube.labels != UNLABELLED
        events.append(item.model.aligned(item.tube.events[is_labelled]))
        labels.append(np.minimum(item.tube.labels[is_labelled], last_class))
        p_live.append(item.p_live[is_labelled])
        calls.append(np.minimum(item.model.calls(item.p_class[is_labelled]), last_class))
    if not any(map(len, labels)):
        return None
    return Scored(
        classes, np.concatenate(events), np.concatenate(labels), np.concatenate(p_live), np.concatenate(calls)
    )


def _against_dye(gated: list[_GatedTube], channels: list[str]) -> AgainstDye | None:
    tubes = []
    for item in gated:
        is_labelled = item.tube.labels != UNLABELLED
        if is_labelled.any():
            is_kept = item.p_live[is_labelled] >= item.model.threshold
            tubes.append(gated_events(item.tube, is_kept, item.novelty, channels))
    return against_dye(tubes, channels)


def _findings(
    model: Predictor,
    evaluated: list[EvaluatedSample],
    rows: list[SummaryRow],
    gated: list[_GatedTube],
    ungated: list[Cloud],
    labels: Labels | None,
    run_verdict: list[str],
    notes: list[str],
) -> Findings:
    has_same_classes = labels is not None and len(labels.classes) == len(model.classes)
    classes = model.classes if has_same_classes else TWO_CLASSES
    new = _scored([item for item in gated if item.novelty is Novelty.NEW], classes)
    seen = _scored([item for item in gated if item.novelty is Novelty.IN_TRAINING], classes)
    scores = {}
    for novelty, scored in (Novelty.NEW, new), (Novelty.IN_TRAINING, seen):
        if scored:
            scores[novelty] = scored.scores()
    shown = []
    for sample, row in zip(evaluated, rows, strict=True):
        from_row = ShownSample.of(row, sample.entry, sample.well)
        shown.append(replace(from_row, stain_percent=sample.stain_percent, in_training=sample.in_training))
    clouds = [Cloud.of(item.tube.name, item.tube.events, item.model) for item in gated]
    clouds += ungated
    metrics = [tables.metrics_row(figures, novelty) for novelty, figures in scores.items()]
    compared = _against_dye(gated, model.channels)
    answer = compared.verdict if compared else []
    answer += verdict(evaluated, scores, labels.description if labels else "")
    # A run that contradicts the model has no viabilities, and so the scores leave out its errors.
    is_contradicted = any(isinstance(reason, RunContradictsModel) for row in rows for reason in row.reasons)
    return Findings(
        title="Evaluation",
        model=model,
        verdict=run_verdict + answer if is_contradicted else answer + run_verdict,
        notes=notes + populations_not_reproduced(compared.effects if compared else []),
        samples=shown,
        clouds=clouds,
        rows=rows,
        scored=new or seen,
        stains=labels.stains if labels else [],
        metrics=metrics,
        conditions=list(map(tables.condition_row, by_condition(evaluated))),
        against_dye=compared,
    )
