"""A model against a stain, event by event, and against stain and plate counts, condition by condition."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from scattergate.errors import InputError, ScattergateError, listed
from scattergate.files.conditions import aliquot_keys
from scattergate.files.entry import Entry
from scattergate.files.inputs import read_inputs
from scattergate.files.output import PathLike, Row, csv_bytes, percent, write_files
from scattergate.files.sample import Parent, Sample, parent_mask
from scattergate.labels.source import UNLABELLED, Labels, label_source
from scattergate.labels.tubes import Tube, draw
from scattergate.model.assess import assess, empty_row
from scattergate.model.predictor import Model
from scattergate.progress import Progress, quiet
from scattergate.report.findings import Findings, clouds_of
from scattergate.report.page import render
from scattergate.report.wording.inputs import input_note
from scattergate.stats.counts import against_counts
from scattergate.stats.metrics import Scored
from scattergate.workflows.batch import Job, jobs_by_entry

Populations = Callable[[Sample, Sequence[str]], Mapping[str, np.ndarray | None]]
"""From a sample and the dye's channels to the masks of the populations below the parent, as if it had no dye gate."""

_GROUPS = {False: "new", True: "in training"}


@dataclass(frozen=True)
class Evaluation:
    """Each table is a list of rows. `metrics` and `populations` are empty without labels or drawn gates."""

    samples: list[Row]
    conditions: list[Row]
    metrics: list[Row]
    populations: list[Row]
    findings: Findings
    inputs: tuple[Path, ...]

    def save(self, folder: PathLike) -> list[Path]:
        tables = {
            "evaluation": self.samples,
            "conditions": self.conditions,
            "metrics": self.metrics,
            "populations": self.populations,
        }
        contents = {Path(folder, f"{name}.csv"): csv_bytes(rows) for name, rows in tables.items() if rows}
        contents[Path(folder, "report.html")] = render(self.findings)
        write_files(contents, self.inputs)
        return list(contents)


@dataclass(frozen=True)
class _Gated:
    row: Row
    model: Model
    tube: Tube
    p_class: np.ndarray


def evaluate(
    model: Model,
    samples: Any,
    *,
    parent: Parent | None = None,
    dye: str | Sequence[str] = (),
    label: str | None = None,
    live: object = None,
    live_gate: Parent | None = None,
    populations: Populations | None = None,
    allow_unfamiliar: bool = False,
    progress: Progress = quiet,
) -> Evaluation:
    """Scores a model on a sheet, files or an event table. Labels are given as for `train`."""
    source = label_source(dye, label, live, live_gate)
    inputs = read_inputs(samples, strict=True)
    entries = list(inputs.entries)
    if not source and all(entry.cfu is None for entry in entries):
        raise InputError(
            "There is nothing to score against. Give a sheet with counts, or --dye, --label or --live-gate."
        )
    assessed = list(_assess_all(Job(model, parent, allow_unfamiliar), entries, progress))
    usable = [
        (row, own, entry, sample, parent_mask(parent, sample))
        for row, entry, own, sample in assessed
        if sample and row["live_percent"] is not None
    ]
    labels = source.resolve([(s, mask) for _, _, e, s, mask in usable if e.stained]) if source and usable else None
    gated = []
    for row, own, entry, sample, mask in usable:
        tube = draw(entry, sample, mask, model.channels, labels, len(usable))
        row["stain_percent"] = percent(tube.stain_share)
        gated.append(_Gated(row, own, tube, own.predict_classes(tube.events)))

    rows = [entry.described(row) for row, entry, _, _ in assessed]
    conditions = _conditions([row for row, *_ in assessed], [entry for _, entry, *_ in assessed])
    classes = model.classes if labels and len(labels.classes) == len(model.classes) else ["live", "dead"]
    scored = {
        name: found
        for seen, name in _GROUPS.items()
        if (found := _scored([item for item in gated if item.row["in_training"] == seen], len(classes)))
    }
    metrics = [{"samples": name, **found.scores(classes)} for name, found in scored.items()]
    downstream = _populations(gated, populations, labels) if populations and labels else []
    tables = {"Event by event": metrics, "Conditions": conditions, "Downstream populations": downstream}
    findings = Findings(
        "Evaluation",
        model,
        _verdict(rows, metrics, labels),
        list(map(input_note, inputs.notes)),
        rows,
        [(entry, sample.well if sample else "") for _, entry, _, sample in assessed],
        clouds_of([(item.tube.name, item.tube.events, item.p_class[:, 0]) for item in gated]),
        scored=next(iter(scored.values()), None),
        scored_on=f"samples that were {'new to the model' if 'new' in scored else 'in training, which flatters it'}",
        classes=classes,
        stains=labels.stains if labels else [],
        tables=tables,
    )
    return Evaluation(rows, conditions, metrics, downstream, findings, inputs.paths)


def _assess_all(
    job: Job, entries: list[Entry], progress: Progress
) -> Iterator[tuple[Row, Entry, Model, Sample | None]]:
    trained_on = set(job.model.card.provenance.fingerprints)
    for entry, own in progress(zip(entries, jobs_by_entry(job, entries), strict=True), len(entries), "Gating"):
        extra = {"control": entry.control, "cfu_percent": entry.cfu, "stain_percent": None, "in_training": False}
        try:
            if isinstance(own, str):
                raise InputError(own)
            for sample in entry.open():
                row = assess(own.model, sample, job.parent, job.allow_unfamiliar) | extra
                row["in_training"] = sample.fingerprint(job.model.channels) in trained_on
                yield row, entry, own.model, sample
        except ScattergateError as error:
            yield empty_row(entry.name, "error", str(error)) | extra, entry, job.model, None


def _scored(gated: list[_Gated], classes: int) -> Scored | None:
    parts = []
    for item in gated:
        if (known := item.tube.labels != UNLABELLED).any():
            p_class = item.p_class[known]
            labels, calls = (np.minimum(v, classes - 1) for v in (item.tube.labels[known], item.model.calls(p_class)))
            parts.append((item.model.aligned(item.tube.events[known]), labels, p_class[:, 0], calls))
    return Scored(*map(np.concatenate, zip(*parts, strict=True))) if parts else None


def _conditions(rows: list[Row], entries: list[Entry]) -> list[Row]:
    groups = defaultdict(list)
    for key, row, entry in zip(aliquot_keys(entries), rows, entries, strict=True):
        groups[key].append((row, entry))

    def mean(tubes: list[Row], column: str) -> float | None:
        values = [row[column] for row in tubes if row[column] is not None]
        return round(float(np.mean(values)), 2) if values else None

    result = []
    for members in groups.values():
        tubes = [row for row, _ in members]
        # The gate is meant for tubes without dye, so those speak for it where there are any.
        unstained = [row for row, entry in members if not entry.stained] or tubes
        first = members[0][1]
        shared = {k: v for k, v in first.condition.items() if all(entry.condition.get(k) == v for _, entry in members)}
        figures = {column: mean(unstained, column) for column in ("live_percent", "viability_percent")}
        figures |= {column: mean(tubes, column) for column in ("stain_percent", "cfu_percent")}
        seen = any(row["in_training"] for row in tubes)
        files = "; ".join(row["file"] for row in tubes)
        result.append({"batch": first.batch, **shared, **figures, "in_training": seen, "files": files})
    return result


def _populations(gated: list[_Gated], populations: Populations, labels: Labels) -> list[Row]:
    totals: dict[tuple[bool, str], np.ndarray] = defaultdict(lambda: np.zeros(5, int))
    for item in gated:
        if item.tube.entry.stained:
            by_dye, by_us = item.tube.labels == 0, item.p_class[:, 0] >= item.model.threshold
            for name, mask in populations(item.tube.sample, labels.channels).items():
                if mask is None:
                    continue
                inside = mask[item.tube.rows]
                counted = by_dye, by_us, inside & by_dye, inside & by_us, inside & by_dye & ~by_us
                totals[item.row["in_training"], name] += np.count_nonzero(counted, axis=1)
    return [
        {
            "samples": _GROUPS[seen],
            "population": name,
            "events_under_dye_gate": int(dye),
            "events_under_our_gate": int(ours),
            "percent_under_dye_gate": percent(dye / all_dye if all_dye else None),
            "percent_under_our_gate": percent(ours / all_ours if all_ours else None),
            "live_lost_percent": percent(lost / dye if dye else None),
        }
        for (seen, name), (all_dye, all_ours, dye, ours, lost) in totals.items()
    ]


def _verdict(rows: list[Row], metrics: list[Row], labels: Labels | None) -> list[str]:
    lines = []
    for seen, group in _GROUPS.items():
        start = "On samples that were in training, which flatters the model" if seen else "On new samples"
        own = [row for row in rows if row["in_training"] == seen]
        for scores in (scores for scores in metrics if scores["samples"] == group and labels):
            figures = ", ".join(
                f"{name} {scores[key]:.3f}"
                for key, name in (("auc", "AUC"), ("precision", "live precision"), ("recall", "recall"), ("f1", "F1"))
                if scores[key] is not None
            )
            lines.append(f"{start}, event by event against {labels.description if labels else ''}: {figures}.")
        for kind, chosen in ("treated samples", False), ("controls", True):
            some = [row for row in own if bool(row["control"]) == chosen]
            counted, found = against_counts(some, "live_percent"), against_counts(some)
            if counted["samples"]:
                line = f"{start}, {kind}: live percent is {counted['error']:g} points from the plate count on average."
                if found["samples"]:
                    line += f" Viability is {found['error']:g} points off, and its interval holds the count in "
                    line += f"{found['covered']} of {found['samples']}."
                lines.append(line)
    if left_out := [row["file"] for row in rows if row["live_percent"] is None]:
        lines.append(
            f"{len(left_out)} of {len(rows)} samples failed the checks and are not scored: {listed(left_out, 5)}."
        )
    return lines
