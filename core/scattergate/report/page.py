"""report.html: one file that works offline and prints."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import jinja2
import matplotlib

from scattergate.errors import listed
from scattergate.files.output import Row
from scattergate.report import event_plots, sample_plots
from scattergate.report.figures import STYLE, Picture
from scattergate.report.findings import Findings
from scattergate.report.simpler_gates import simpler_gates
from scattergate.report.words import methods

_HEADINGS = {"auc": "AUC", "f1": "F1", "cfu_percent": "plate count %", "live_percent": "live %", "accuracy_sd": "SD"}
_TABLE_TEXTS = {
    "Conditions": "Aliquots share a row. The gate's figures come from the unstained ones, if there are any.",
    "Downstream populations": (
        "Each population as a percentage of the live cells under each gate, and the share of its dye-negative cells "
        "that our gate loses. A loss far above the others' means that the gate removes that cell type."
    ),
}


@dataclass(frozen=True)
class _Section:
    title: str
    text: str = ""
    pictures: Iterable[Picture] = ()
    table: Sequence[Row] = ()


def render(findings: Findings) -> bytes:
    # A glyph that the font lacks, in a file's name, is drawn as a box.
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")
        sections = [
            (section, pictures, _cells(section.table))
            for section in _sections(findings)
            if (pictures := list(section.pictures)) or section.table
        ]
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    page = environment.get_template("page.html").render(
        findings=findings, sections=sections, withheld=_withheld(findings), methods=methods(findings.model)
    )
    return page.encode(errors="backslashreplace")


def _sections(findings: Findings) -> Iterable[_Section]:
    held_out = "Every figure here is from a model that never saw that sample. " * (
        findings.title in ("Training", "Screen") and findings.model.card.validation["held_out"] != "events"
    )
    yield _Section(
        "The best of each family",
        "Ranked by the filters passed, then by cross-validated accuracy. leaderboard.csv has every candidate.",
        table=findings.leaders,
    )
    yield _Section("Predicted against measured", held_out, sample_plots.against_truth(findings))
    yield _Section("Over the conditions", "", sample_plots.over_conditions(findings))
    yield _Section("The stain", "", event_plots.stain_levels(findings))
    if scored := findings.scored:
        channels = findings.model.channels
        yield _Section(
            "The gate against the labels",
            f"On {findings.scored_on}.",
            event_plots.curves_and_confusion(scored, findings.classes),
        )
        yield _Section(
            "What the gate gains over simpler ones",
            "The simpler gates are fitted on half of the events, and all are scored on the other half, as live or not.",
            table=simpler_gates(scored, channels),
        )
        yield _Section("The classes in scatter", "", event_plots.classes_in_scatter(scored, findings.classes, channels))
    yield _Section("Scatter, coloured by P_live", "", sample_plots.scatter_clouds(findings))
    yield _Section("Plate map", "", sample_plots.plate_maps(findings))
    for title, rows in findings.tables.items():
        yield _Section(title, _TABLE_TEXTS.get(title, ""), table=rows)
    yield _Section("Samples", held_out, table=[_sample_row(row) for row in findings.rows])


def _sample_row(row: Row) -> Row:
    columns = ("file", "status", "batch", "control", "parent_events", "cfu_percent", "stain_percent", "live_percent")
    shown = {column: row.get(column) for column in (*columns, "viability_percent")}
    interval = None if row["viability_low"] is None else f"{row['viability_low']:.0f} to {row['viability_high']:.0f}"
    return shown | {"90% interval": interval, "held_out": row.get("held_out"), "in_training": row.get("in_training")}


def _cells(rows: Sequence[Row]) -> tuple[list[str], list[list[str]]]:
    def text(column: str, value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, float):
            return f"{value:.1f}" if "percent" in column else f"{value:.3f}"
        return f"{value:,}" if isinstance(value, int) else value or ""

    columns = list(
        dict.fromkeys(c for row in rows for c, value in row.items() if value not in (None, "") and c != "files")
    )
    headings = [_HEADINGS.get(column, column.replace("_", " ").replace("percent", "%")) for column in columns]
    return headings, [[text(column, row.get(column)) for column in columns] for row in rows]


def _withheld(findings: Findings) -> list[tuple[str, str]]:
    """Each distinct note, with the samples that it is about."""
    files = defaultdict(list)
    for row in findings.rows:
        if row.get("note") and row["viability_percent"] is None:
            files[f"{row['status']}. {row['note']}"].append(row["file"])
    card = findings.model.card
    found = [(listed(names), note) for note, names in files.items()]
    return found or ([] if card.viability else [("Viability, for every sample", card.withheld)])
