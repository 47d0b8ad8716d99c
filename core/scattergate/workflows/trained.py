"""What train, screen and propose share: their arguments, and the result that they give."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from scattergate.files.inputs import Inputs
from scattergate.files.output import PathLike, Row, csv_bytes
from scattergate.files.record import Origin
from scattergate.interface import Interface
from scattergate.labels.source import UNLABELLED, LabelSource
from scattergate.model.card import PROPOSAL, Card, Method
from scattergate.model.parent import Parent
from scattergate.model.validation import HeldOut, Validation
from scattergate.progress import Progress
from scattergate.report import tables
from scattergate.report.against_dye import AgainstDye, against_dye, gated_events
from scattergate.report.findings import Cloud, Findings, ShownSample
from scattergate.report.page import render
from scattergate.report.population_tables import population_files, population_rows, rows_by_sample
from scattergate.report.summary import SheetColumns, count_cell, viability_cells
from scattergate.report.wording.dropping import populations_not_reproduced
from scattergate.report.wording.inputs import input_note
from scattergate.report.wording.labels import label_note
from scattergate.report.wording.model import details, verdict
from scattergate.report.wording.training import training_note, why_withheld
from scattergate.stats.gated import Novelty
from scattergate.training.experiment import Experiment, gather
from scattergate.training.fitted import Fitted, HeldOutFigures
from scattergate.training.model_file import card_of, model_file
from scattergate.training.notes import Stage1Only, Withheld
from scattergate.training.ranking import Standing
from scattergate.training.threshold import Aim
from scattergate.workflows.model import Model
from scattergate.workflows.saving import Sources, save_run

_ALWAYS_WRITTEN = ("gate.onnx", "validation.csv", "report.html")
_COMMANDS = {Method.SCREEN: "screen", Method.PROPOSAL: "propose"}
_TITLES = {Method.SCREEN: "Screen", Method.PROPOSAL: "Proposal"}
_FIGURES = ("cfu_percent", "stage1_percent", "live_percent", "viability_percent", "viability_low", "viability_high")


@dataclass(frozen=True)
class TrainingResult:
    """`stage1` is the forest, for a model trained from controls. Read `notes`: they say what was left out.

    `files` is what was written, if training was given `out`.
    """

    model: Model
    stage1: Model | None
    fitted: Fitted = field(repr=False)
    standings: Sequence[Standing] = field(repr=False)
    findings: Findings = field(repr=False)
    origin: Origin = field(repr=False)
    files: Sequence[Path] = ()

    @property
    def validation(self) -> pd.DataFrame:
        """validation.csv: each sample's figures from a model that did not see it. A proposal holds nothing out."""
        return pd.DataFrame(_validation_rows(self.fitted)).astype(dict.fromkeys(_FIGURES, float))

    @property
    def leaderboard(self) -> pd.DataFrame:
        """leaderboard.csv. It is empty unless the result comes from `screen`."""
        return pd.DataFrame(tables.leaderboard_rows(self.standings))

    @property
    def populations(self) -> list[Row]:
        """populations.csv: what dropping the dye does to each population under a drawn parent, on held-out events."""
        return population_rows(self.findings.effects)

    @property
    def populations_by_sample(self) -> list[Row]:
        return rows_by_sample(self.findings.effects)

    @property
    def notes(self) -> list[str]:
        return self.findings.notes

    def save(self, folder: PathLike, *, force: bool = False) -> list[Path]:
        """Writes the models, the tables and the report, and returns the files written.

        Args:
            folder: The output folder.
            force: Whether an earlier run in the folder may be replaced.
        """
        return save_run(folder, self.contents(), self.origin, force)

    def contents(self) -> dict[str, bytes]:
        """What `save` writes, by file name."""
        contents = {"gate.onnx": self.model.onnx}
        if self.stage1:
            contents["stage1.onnx"] = self.stage1.onnx
        parent = self.model.card.parent
        if parent and parent.was_found:
            contents["gates.xml"] = parent.gatingml.encode()
        contents["validation.csv"] = csv_bytes(_validation_rows(self.fitted))
        if self.standings:
            contents["leaderboard.csv"] = csv_bytes(tables.leaderboard_rows(self.standings))
        contents |= population_files(self.findings.effects)
        contents["report.html"] = render(self.findings)
        return contents


@dataclass(frozen=True)
class TrainingJob:
    """The arguments that these workflows share, as types. Without a `parent`, one is found."""

    inputs: Inputs
    channels: Sequence[str] | None
    extra_channels: Sequence[str]
    parent: Parent | None
    labels: LabelSource
    aim: Aim
    seed: int
    out: PathLike | None
    force: bool
    progress: Progress
    interface: Interface

    def start(self) -> Experiment:
        """Checks the output folder, and then reads the samples."""
        if self.out is not None:
            self._sources().checked_folder(self.out, self.force, _ALWAYS_WRITTEN)
        return gather(self.inputs.entries, self.channels, self.parent, self.labels, self.progress, self.extra_channels)

    def result(
        self,
        experiment: Experiment,
        fitted: Fitted,
        standings: Sequence[Standing] = (),
        more_options: dict[str, Any] | None = None,
    ) -> TrainingResult:
        """Raises `ExportError` if ONNX does not reproduce the model."""
        withheld = why_withheld(fitted.viability) if isinstance(fitted.viability, Withheld) else ""
        card = card_of(experiment, fitted, withheld, self.seed)
        model = Model.from_bytes(model_file(fitted.estimator, card, experiment))
        stage1 = None
        if fitted.stage1 is not None:
            stage1 = Model.from_bytes(model_file(fitted.stage1, _stage1_card(card), experiment))
        notes = [self.interface.spell(input_note(note)) for note in self.inputs.notes]
        if experiment.labels:
            notes += map(label_note, experiment.labels.notes)
        notes += [training_note(note) for note in (*experiment.notes, *fitted.notes)]
        findings = _findings(model, experiment, fitted, standings, notes)
        command = _COMMANDS.get(fitted.method, "train")
        origin = self._sources().origin(command, self._options() | (more_options or {}))
        return TrainingResult(model, stage1, fitted, standings, findings, origin)

    def finish(self, result: TrainingResult) -> TrainingResult:
        """Saves the result, if an output folder was given. A job that was cancelled meanwhile saves nothing."""
        if self.out is None:
            return result
        (to_save,) = self.progress([result], 1, "Saving")
        return replace(result, files=to_save.save(self.out, force=self.force))

    def _sources(self) -> Sources:
        return Sources(self.inputs, [*(self.parent.files if self.parent else ()), *self.labels.files])

    def _options(self) -> dict[str, Any]:
        return {
            "seed": int(self.seed),
            "channels": list(self.channels or []),
            "extra_channels": list(self.extra_channels),
            "parent": self.parent.name if self.parent else None,
            **self.labels.options(),
            "precision": self.aim.precision,
            "recall": self.aim.recall,
            "threshold": self.aim.fixed,
            "scale_values": self.inputs.entries[0].scale_values,
        }


def _stage1_card(card: Card) -> Card:
    return msgspec.structs.replace(
        card,
        viability=None,
        withheld=why_withheld(Stage1Only()),
        validation=Validation(),
        provenance=msgspec.structs.replace(card.provenance, method=Method.STAGE_1.value),
    )


def _validation_rows(fitted: Fitted) -> list[Row]:
    sheet = SheetColumns([figures.tube.entry for figures in fitted.held_out])
    rows = []
    for figures in fitted.held_out:
        entry = figures.tube.entry
        row: Row = {
            "file": figures.tube.name,
            "batch": entry.batch,
            "cfu_percent": count_cell(entry.cfu),
            "stage1_percent": figures.stage1_percent,
            "live_percent": figures.live_percent,
            **viability_cells(figures.viability),
        }
        if fitted.scored:
            row["stain_percent"] = figures.stain_percent
            row["held_out"] = _held_out_cell(figures, fitted)
        if fitted.method is Method.PROPOSAL:
            row["note"] = PROPOSAL
        row["control"] = entry.control
        rows.append(sheet.added_to(row, entry))
    return rows


def _held_out_cell(figures: HeldOutFigures, fitted: Fitted) -> str:
    if figures.event_fold is None:
        return str(fitted.validation.held_out)
    return f"event fold {figures.event_fold}"


def _shown(figures: HeldOutFigures, is_of_plates: bool) -> ShownSample:
    return ShownSample(
        name=figures.tube.name,
        entry=figures.tube.entry,
        well=figures.tube.sample.well,
        live_percent=figures.live_percent,
        viability=figures.viability,
        stain_percent=figures.stain_percent,
        stage1_percent=figures.stage1_percent,
        event_fold=figures.event_fold,
        is_below_resolution=is_of_plates and figures.viability is not None and figures.viability.starts_at_zero,
    )


def _shown_samples(experiment: Experiment, fitted: Fitted) -> list[ShownSample]:
    """A sample that could not be held out has no figures, but can still be looked at."""
    held_out = {figures.tube.name: _shown(figures, fitted.scored is None) for figures in fitted.held_out}
    shown = []
    for tube in experiment.tubes:
        shown.append(held_out.get(tube.name) or ShownSample(tube.name, tube.entry, tube.sample.well, None, None))
    return shown


def _against_dye(experiment: Experiment, fitted: Fitted) -> AgainstDye | None:
    if fitted.scored is None:
        return None
    tubes = [tube for tube in experiment.tubes if tube.stain_percent is not None]
    tube_ends = np.cumsum([np.count_nonzero(tube.labels != UNLABELLED) for tube in tubes])
    gated = []
    for tube, calls in zip(tubes, np.split(fitted.scored.calls, tube_ends[:-1]), strict=True):
        gated.append(gated_events(tube, calls == 0, Novelty.HELD_OUT, experiment.channels))
    return against_dye(gated, experiment.channels)


def _findings(
    model: Model, experiment: Experiment, fitted: Fitted, standings: Sequence[Standing], notes: list[str]
) -> Findings:
    clouds = [Cloud.of(tube.name, tube.events, model) for tube in experiment.tubes]
    compared = _against_dye(experiment, fitted)
    is_proposal = fitted.method is Method.PROPOSAL
    lead = []
    if compared:
        lead = compared.verdict
        notes = notes + populations_not_reproduced(compared.effects)
    stains = experiment.labels.stains if experiment.labels else []
    is_held_out = fitted.validation.held_out is not HeldOut.EVENTS and not is_proposal
    return Findings(
        title=_TITLES.get(fitted.method, "Training"),
        model=model,
        verdict=verdict(model, lead),
        details=details(model),
        notes=notes,
        against_dye=compared,
        samples=_shown_samples(experiment, fitted),
        clouds=clouds,
        all_events=experiment.all_events,
        is_held_out=is_held_out,
        scored=fitted.scored,
        stains=stains,
        family_leaders=tables.family_leader_rows(standings),
    )
