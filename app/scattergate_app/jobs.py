"""The long jobs. Each calls one workflow, and knows the command that does the same.

Paths lead from the project's folder, which is the working folder of the process that runs them.
"""

import os
import shlex
import subprocess
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

import scattergate
from scattergate.files.output import whole_file
from scattergate.interface import Interface
from scattergate.model.parent import ROOT_NAME, Parent
from scattergate.progress import Progress
from scattergate.report.figures import STYLE, drawing
from scattergate.report.plate_map import plate_maps
from scattergate.report.sample_notes import shared_notes
from scattergate.report.wording.answer import run_answer
from scattergate.stats.metrics import CallScores, scores_at
from scattergate.workflows.apply_report import shown_samples
from scattergate_app.project import NOTES

THRESHOLDS = [step / 100 for step in range(1, 100)]


def command_line(*words: str) -> str:
    """As this computer's terminal takes it."""
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _command(name: str, inputs: list[str], **options: object) -> str:
    """Options that are empty are left out."""
    words = ["scattergate", name, *inputs]
    for option, value in options.items():
        flag = "--" + option.replace("_", "-")
        if value is True:
            words.append(flag)
        elif isinstance(value, tuple) and value:
            words += [flag, *value]
        elif value:
            words += [f"{flag}={value}"] if str(value).startswith("-") else [flag, str(value)]
    return command_line(*words)


def population(gates: Path | str, name: str) -> Parent:
    # FlowKit takes seconds to load, and many projects never need it.
    from scattergate_flowkit import drawn_gate

    return drawn_gate(gates, name)


class Outcome(Struct, frozen=True):
    """What a job had to say. Its results are in its folder.

    Attributes:
        levels: By sample, the dye's level that labelled it in training.
        held_out: The gate's scores on held-out events at each of `THRESHOLDS`, if there were labels.
        pictures: The names of PNG files beside this record.
    """

    job: "AnyJob"
    verdict: list[str]
    notes: list[str]
    details: list[str] = []
    levels: dict[str, float] = {}
    held_out: list[CallScores] = []
    pictures: list[str] = []

    @staticmethod
    def read(home: Path, folder: str) -> "Outcome | None":
        """None for a folder that the page did not make, or whose record is damaged."""
        try:
            return msgspec.json.decode((home / NOTES / f"{folder}.json").read_bytes(), type=Outcome)
        except (OSError, msgspec.DecodeError):
            return None

    def save(self) -> None:
        with whole_file(Path(NOTES, f"{self.job.out}.json")) as file:
            file.write(msgspec.json.encode(self))


class Job(Struct, frozen=True, tag=True):
    out: str

    def _common(self, progress: Progress) -> dict[str, Any]:
        return {"out": self.out, "progress": progress, "interface": Interface.COMMAND_LINE}


class Train(Job, frozen=True):
    """`parent` is "" where Cells and Singlets are to be found."""

    sheet: str
    gates: str = ""
    parent: str = ""
    dye: str = ""
    live_gate: str = ""
    is_proposal: bool = False
    threshold: float | None = None

    @property
    def command(self) -> str:
        options = {"gates": self.gates, "parent": self.parent, "dye": self.dye, "live_gate": self.live_gate}
        name = "propose" if self.is_proposal else "train"
        return _command(name, [self.sheet], **options, threshold=self.threshold, out=self.out)

    def run(self, progress: Progress) -> Outcome:
        named_parent = self.parent or None
        parent = population(self.gates, self.parent) if self.gates else named_parent
        options = {"parent": parent, "threshold": self.threshold, **self._common(progress)}
        if self.is_proposal:
            result = scattergate.propose(self.sheet, **options)
        else:
            live_gate = population(self.gates, self.live_gate) if self.live_gate else None
            result = scattergate.train(self.sheet, dye=self.dye or (), live_gate=live_gate, **options)
        findings = result.findings
        levels: dict[str, float] = {}
        for stain in findings.stains:
            levels |= {sample.name: float(stain.level) for sample in stain.samples}
        held_out = scores_at(findings.scored, THRESHOLDS) if findings.scored else []
        return Outcome(self, findings.verdict, findings.notes, findings.details, levels, held_out)


class Apply(Job, frozen=True):
    """Without `gates`, the figures are of the model's own parent."""

    model: str
    sheet: str
    gates: str = ""
    parent: str = ""
    replace: str = ""
    allow_unfamiliar: bool = False

    @property
    def _options(self) -> dict[str, Any]:
        adopts = bool(self.gates) and not self.replace
        return {"replace": self.replace or None, "adopt_children": adopts, "allow_unfamiliar": self.allow_unfamiliar}

    @property
    def command(self) -> str:
        options = {"gates": self.gates, "parent": self.parent, **self._options}
        return _command("apply", [self.model, self.sheet], **options, report=True, out=self.out)

    def run(self, progress: Progress) -> Outcome:
        model = scattergate.load(self.model)
        parent = population(self.gates, self.parent) if self.gates else own_parent(model)
        rows = model.apply(self.sheet, parent=parent, report=True, **self._options, **self._common(progress))
        pictures = []
        with drawing(STYLE):
            for number, plot in enumerate(plate_maps(shown_samples(rows.applied)), 1):
                pictures.append(f"{self.out}-plates-{number}.png")
                with whole_file(Path(NOTES, pictures[-1])) as file:
                    file.write(plot.picture().png)
        shared = shared_notes(rows)
        refusals = [note.line(len(rows)) for note in shared if note.withholds]
        remarks = [note.line(len(rows)) for note in shared if not note.withholds]
        verdict = [run_answer([row.result for row in rows]), *rows.verdict]
        return Outcome(self, verdict, refusals, rows.notes + remarks, pictures=pictures)


def own_parent(model: scattergate.Model) -> Parent | None:
    """None where the model carries it, or has none."""
    if model.card.parent is None or model.card.parent.shapes:
        return None
    from scattergate_flowkit import stored_parent

    return stored_parent(model)


class Curves(Job, frozen=True):
    table: str
    dose: str = ""
    time: str = ""
    ignore: tuple[str, ...] = ()
    source: str = ""

    @property
    def _options(self) -> dict[str, Any]:
        return {
            "dose": self.dose or None,
            "time": self.time or None,
            "ignore": self.ignore,
            "source": self.source or None,
        }

    @property
    def command(self) -> str:
        return _command("curves", [self.table], **self._options, out=self.out)

    def run(self, progress: Progress) -> Outcome:
        result = scattergate.curves(self.table, **self._options, **self._common(progress))
        return Outcome(self, result.verdict, result.notes)


class Export(Job, frozen=True):
    """`polygons` is the length of a sorter's chain."""

    model: str
    gates: str
    sheet: str
    parent: str = ROOT_NAME
    replace: str = ""
    portable: bool = False
    polygons: int | None = None

    @property
    def _options(self) -> dict[str, Any]:
        placing = {"parent": self.parent, "replace": self.replace or None, "adopt_children": not self.replace}
        return placing | {"portable": self.portable, "polygons": self.polygons}

    @property
    def command(self) -> str:
        return _command("add-gate", [self.model, self.gates, self.sheet], **self._options, out=self.out)

    def run(self, progress: Progress) -> Outcome:
        from scattergate_flowkit import transfer_gate

        result = transfer_gate(self.model, self.gates, self.sheet, **self._options, **self._common(progress))
        shared = [note for note in shared_notes(result.samples) if note.withholds]
        notes = [note.line(len(result.samples)) for note in shared]
        return Outcome(self, result.verdict, notes, result.notes)


AnyJob = Train | Apply | Curves | Export
