"""report.html: one file that works offline and prints."""

import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import jinja2
import matplotlib

from scattergate.errors import listed
from scattergate.files.output import Row, columns_of
from scattergate.report import event_plots, plate_map, sample_plots
from scattergate.report.figures import STYLE, Plot
from scattergate.report.findings import Findings, ScoredOn, ShownSample
from scattergate.report.tables import simpler_gate_rows
from scattergate.report.wording.model import methods
from scattergate.report.wording.numbers import interval, viability_cell
from scattergate.stats.metrics import Scored
from scattergate.stats.simpler_gates import simpler_gates

_HEADINGS = {"auc": "AUC", "f1": "F1", "cfu_percent": "plate count %", "live_percent": "live %", "accuracy_sd": "SD"}
_SCORED_ON = {
    ScoredOn.HELD_OUT_EVENTS: "On held-out events.",
    ScoredOn.NEW_SAMPLES: "On samples that were new to the model.",
    ScoredOn.TRAINING_SAMPLES: "On samples that were in training, which flatters it.",
}
# matplotlib's style and Python's warning filters belong to the process. Two reports at once would restore each other's.
_DRAWING = threading.Lock()


@dataclass(frozen=True)
class _Section:
    """One with neither plots nor rows is left out."""

    title: str
    text: str = ""
    plots: Iterable[Plot] = ()
    rows: Sequence[Row] = ()


@dataclass(frozen=True)
class _Picture:
    png: str
    caption: str


@dataclass(frozen=True)
class _DrawnSection:
    title: str
    text: str
    pictures: list[_Picture]
    headings: list[str]
    rows: list[list[str]]


def render(findings: Findings) -> bytes:
    with _DRAWING, matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        # A glyph that the font lacks, in a file's name, is drawn as a box.
        warnings.filterwarnings("ignore", "Glyph")
        sections = [_drawn(section) for section in _sections(findings)]
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    page = environment.get_template("page.html").render(
        findings=findings,
        sections=[section for section in sections if section.pictures or section.rows],
        withheld=_withheld(findings),
        methods=methods(findings.model),
    )
    return page.encode(errors="backslashreplace")


def _sections(findings: Findings) -> Iterator[_Section]:
    samples = findings.samples
    channels = findings.model.channels
    estimator = findings.model.card.viability
    target = estimator.target if estimator else None
    held_out = "Every figure here is from a model that never saw that sample." if findings.is_held_out else ""
    yield _Section(
        "The best of each family",
        "Ranked by the filters passed, then by cross-validated accuracy. leaderboard.csv has every candidate.",
        rows=findings.family_leaders,
    )
    yield _Section("Predicted against measured", held_out, sample_plots.against_truth(samples, target))
    yield _Section("Over the conditions", plots=sample_plots.over_conditions(samples))
    yield _Section("The stain", plots=event_plots.stain_levels(findings.stains))
    if findings.scored:
        yield from _sections_on_labels(findings.scored, findings.scored_on, channels)
    yield _Section("Scatter, coloured by P_live", plots=event_plots.scatter_clouds(findings.clouds, channels))
    yield _Section("Plate map", plots=plate_map.plate_maps(samples))
    yield _Section("Event by event", rows=findings.metrics)
    yield _Section(
        "Conditions",
        "Aliquots share a row. The gate's figures come from the unstained ones, if there are any.",
        rows=findings.conditions,
    )
    yield _Section(
        "Downstream populations",
        "Each population as a percentage of the live cells under each gate, and the share of its dye-negative cells "
        "that our gate loses. A loss far above the others' means that the gate removes that cell type.",
        rows=findings.populations,
    )
    yield _Section("Samples", held_out, rows=[_sample_row(sample) for sample in samples])


def _sections_on_labels(scored: Scored, scored_on: ScoredOn, channels: list[str]) -> Iterator[_Section]:
    yield _Section("The gate against the labels", _SCORED_ON[scored_on], event_plots.curves_and_confusion(scored))
    simpler = simpler_gates(scored, channels)
    if simpler:
        yield _Section(
            "What the gate gains over simpler ones",
            "The simpler gates are fitted on half of the events, and all are scored on the other half, as live or not.",
            rows=simpler_gate_rows(simpler),
        )
    yield _Section("The classes in scatter", plots=event_plots.classes_in_scatter(scored, channels))


def _sample_row(sample: ShownSample) -> Row:
    viability = sample.viability
    return {
        "file": sample.name,
        "status": sample.status,
        "batch": sample.entry.batch,
        "control": sample.entry.control,
        "parent_events": sample.parent_events,
        "cfu_percent": sample.entry.cfu,
        "stain_percent": sample.stain_percent,
        "live_percent": sample.live_percent,
        "viability_percent": viability_cell(viability, sample.is_below_resolution),
        "90% interval": interval(viability.low, viability.high) if viability else None,
        "event_fold": sample.event_fold,
        "in_training": sample.in_training,
    }


def _drawn(section: _Section) -> _DrawnSection:
    pictures = [_Picture(plot.png_base64(), plot.caption) for plot in section.plots]
    columns = [column for column in columns_of(section.rows) if _is_worth_showing(column, section.rows)]
    rows = []
    for row in section.rows:
        rows.append([_cell_text(column, row.get(column)) for column in columns])
    return _DrawnSection(section.title, section.text, pictures, list(map(_heading, columns)), rows)


def _is_worth_showing(column: str, rows: Sequence[Row]) -> bool:
    """A condition's list of files is too long for the page."""
    return column != "files" and any(row.get(column) not in (None, "") for row in rows)


def _heading(column: str) -> str:
    return _HEADINGS.get(column, column.replace("_", " ").replace("percent", "%"))


def _cell_text(column: str, value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if not isinstance(value, float):
        return str(value)
    if "percent" not in column:
        return f"{value:.3f}"
    if 0 < value < 0.1:  # A count from a log kill is not zero.
        return f"{value:.2g}"
    return f"{value:.1f}"


def _withheld(findings: Findings) -> list[tuple[str, str]]:
    """What was withheld and why: each distinct note, with the samples that it is about."""
    names_by_note: dict[str, list[str]] = {}
    for sample in findings.samples:
        if sample.note and sample.viability is None:
            names_by_note.setdefault(f"{sample.status}. {sample.note}", []).append(sample.name)
    card = findings.model.card
    if not names_by_note and card.viability is None:
        return [("Viability, for every sample", card.withheld)]
    return [(listed(names), note) for note, names in names_by_note.items()]
