"""From a fitted model and its validation to model files and a report."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from scattergate.files.output import PathLike, Row, csv_bytes, protect, protect_model, write_files
from scattergate.labels.tubes import Tube
from scattergate.model.card import Card, Provenance
from scattergate.model.predictor import Model
from scattergate.model.viability import Curve
from scattergate.report.findings import Findings, clouds_of
from scattergate.report.page import render
from scattergate.report.words import describe
from scattergate.stats.metrics import Scored
from scattergate.training.distribution import training_distribution
from scattergate.training.experiment import Experiment
from scattergate_onnx import export, with_metadata

_CHECKED_EVENTS = 4_000
_FIGURES = ("stage1_percent", "live_percent", "viability_percent", "viability_low", "viability_high")


@dataclass(frozen=True)
class Fitted:
    """What a method hands over. `owners` gives each row's tube, where the rows are not one a tube."""

    method: str
    estimator: Any
    threshold: float
    curve: Curve | None
    withheld: str
    validation: Row
    rows: list[Row]
    owners: list[int] | None = None
    classes: list[str] = field(default_factory=lambda: ["live", "dead"])
    scored: Scored | None = None
    stage1: Any = None


@dataclass(frozen=True)
class TrainingResult:
    """`stage1` is the forest, for a model trained from controls. Read `notes`: they say what was left out."""

    model: Model
    stage1: Model | None
    findings: Findings = field(repr=False)
    inputs: tuple[Path, ...] = field(repr=False)

    @property
    def validation(self) -> pd.DataFrame:
        return pd.DataFrame(self.findings.rows).astype(dict.fromkeys(("cfu_percent", *_FIGURES), float))

    @property
    def leaderboard(self) -> pd.DataFrame:
        """Empty unless the result comes from `screen`."""
        return pd.DataFrame(self.findings.leaderboard)

    @property
    def notes(self) -> list[str]:
        return self.findings.notes

    def save(self, folder: PathLike, *, force: bool = False) -> list[Path]:
        """Writes the models, the tables and the report. A model that is already there is replaced only by `force`."""
        out, board = Path(folder), self.findings.leaderboard
        protect_model(out, force)
        files = {
            out / "gate.onnx": self.model.onnx,
            out / "stage1.onnx": self.stage1.onnx if self.stage1 else None,
            out / "validation.csv": csv_bytes(self.findings.rows),
            out / "leaderboard.csv": csv_bytes(board) if board else None,
            out / "report.html": render(self.findings),
        }
        # What is left of the model that is being replaced would pass for part of this one.
        stale = [path for path, content in files.items() if content is None and (out / "gate.onnx").exists()]
        protect(self.inputs, stale)
        contents = {path: content for path, content in files.items() if content}
        write_files(contents, self.inputs)
        for path in stale:
            path.unlink(missing_ok=True)
        return list(contents)


def validation_row(tube: Tube) -> Row:
    cfu = None if tube.entry.cfu is None else round(tube.entry.cfu, 3)
    return {"file": tube.name, "batch": tube.entry.batch, "cfu_percent": cfu, **dict.fromkeys(_FIGURES)}


def _exported(estimator: Any, card: Card, tubes: Sequence[Tube]) -> Model:
    events = np.concatenate([tube.events[: _CHECKED_EVENTS // len(tubes) + 1] for tube in tubes])
    return Model.from_bytes(
        with_metadata(export(estimator, events, "p_live", "p_class"), "scattergate", card.to_json())
    )


def assemble(experiment: Experiment, fitted: Fitted, seed: int) -> TrainingResult:
    tubes, labels = experiment.tubes, experiment.labels
    provenance = Provenance(
        fitted.method,
        version("scattergate"),
        int(seed),
        simulated=any("simulated" in tube.sample.keywords.get("cyt", "").lower() for tube in tubes),
        dates=sorted({tube.sample.date for tube in tubes} - {""}),
        fingerprints=[tube.sample.fingerprint(experiment.channels) for tube in tubes],
        dyes=labels.channels if labels else [],
    )
    card = Card(
        experiment.channels,
        fitted.threshold,
        fitted.classes,
        experiment.settings,
        experiment.parent,
        training_distribution(tubes),
        fitted.curve,
        fitted.withheld,
        {"samples": len(tubes), "batches": len(experiment.batches), **fitted.validation},
        provenance,
    )
    model, stage1 = _exported(fitted.estimator, card, tubes), None
    if fitted.stage1:
        withheld = "this is Stage 1, which never saw the plate counts. Use gate.onnx."
        first = replace(
            card, viability=None, withheld=withheld, validation={}, provenance=replace(provenance, method="stage 1")
        )
        stage1 = _exported(fitted.stage1, first, tubes)
    owners = tubes if fitted.owners is None else [tubes[position] for position in fitted.owners]
    findings = Findings(
        "Training",
        model,
        describe(model),
        experiment.notes,
        [t.entry.described(row | {"control": t.entry.control}) for t, row in zip(owners, fitted.rows, strict=True)],
        [(tube.entry, tube.sample.well) for tube in owners],
        clouds_of([(tube.name, tube.events[:3000], model.predict(tube.events[:3000])) for tube in tubes]),
        scored=fitted.scored,
        scored_on="held-out events",
        classes=fitted.classes,
        stains=labels.stains if labels else [],
    )
    return TrainingResult(model, stage1, findings, experiment.paths)
