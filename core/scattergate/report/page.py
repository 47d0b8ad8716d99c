"""report.html: one file that works offline and prints."""

import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import jinja2
import matplotlib

from scattergate.errors import listed
from scattergate.files.channels import plot_pair
from scattergate.files.output import Row, columns_of
from scattergate.report import dye_plots, event_plots, plate_map, sample_plots
from scattergate.report.against_dye import AgainstDye
from scattergate.report.figures import STYLE, Plot
from scattergate.report.findings import Findings, ShownSample
from scattergate.report.population_tables import population_rows
from scattergate.report.tables import simpler_gate_rows, trade_off_rows
from scattergate.report.wording.dropping import OPENINGS, short_names
from scattergate.report.wording.model import methods
from scattergate.report.wording.numbers import interval, viability_cell
from scattergate.stats.metrics import Scored
from scattergate.stats.simpler_gates import clusterings

_HEADINGS = {"auc": "AUC", "f1": "F1", "cfu_percent": "plate count %", "live_percent": "live %", "accuracy_sd": "SD"}
_POPULATION_HEADINGS = {
    "verdict": "verdict",
    "events_under_dye_gate": "live cells",
    "live_lost_percent": "live lost percent",
    "dead_let_in_percent": "dead let in percent",
    "percent_of_parent_under_dye_gate": "percent of parent, with the dye",
    "percent_of_parent_under_our_gate": "percent of parent, without",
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
    if findings.against_dye:
        yield from _sections_on_populations(findings.against_dye)
    yield _Section(
        "The best of each family",
        "Ranked by the filters passed, then by cross-validated accuracy. leaderboard.csv has every candidate.",
        rows=findings.family_leaders,
    )
    yield _Section("Predicted against measured", held_out, sample_plots.against_truth(samples, target))
    yield _Section("Over the conditions", plots=sample_plots.over_conditions(samples))
    parent = findings.model.card.parent
    if parent and parent.was_found and findings.all_events is not None:
        yield _Section(
            "The gates that were found", plots=event_plots.found_gates(parent, findings.all_events, channels)
        )
    forward, _ = plot_pair(channels)
    yield _Section("The stain", plots=dye_plots.dye_against_size(findings.stains, channels[forward]))
    if findings.scored and findings.against_dye:
        yield from _sections_on_labels(findings.scored, findings.against_dye, channels)
    yield _Section("Scatter, coloured by P_live", plots=event_plots.scatter_clouds(findings.clouds, channels))
    yield _Section("Plate map", plots=plate_map.plate_maps(samples))
    yield _Section("Event by event", rows=findings.metrics)
    yield _Section(
        "Conditions",
        "Aliquots share a row. The gate's figures come from the unstained ones, if there are any.",
        rows=findings.conditions,
    )
    yield _Section("Samples", held_out, rows=[_sample_row(sample) for sample in samples])


def _sections_on_populations(against_dye: AgainstDye) -> Iterator[_Section]:
    effects = [effect for effect in against_dye.effects if effect.novelty is against_dye.novelty]
    rows = []
    names = short_names(effects)
    for row in population_rows(effects):
        figures = {heading: row[column] for column, heading in _POPULATION_HEADINGS.items()}
        rows.append({"population": names[row["population"]], **figures})
    yield _Section(
        "What dropping the dye does to each population",
        f"{OPENINGS[against_dye.novelty]}. The table sums all samples, and populations_by_sample.csv has each one.",
        dye_plots.harm_by_population(effects),
        rows,
    )


def _sections_on_labels(scored: Scored, against_dye: AgainstDye, channels: list[str]) -> Iterator[_Section]:
    opening = f"{OPENINGS[against_dye.novelty]}."
    simpler = against_dye.simpler
    if simpler:
        yield _Section(
            "What the gate gains over simpler ones",
            f"{opening} The polygon is fitted to the labels, and is scored only on events that did not fit it.",
            dye_plots.outline_and_mistakes(against_dye.tubes, simpler.polygon, against_dye.pair),
            simpler_gate_rows(simpler, against_dye.pair, clusterings(scored)),
        )
    yield _Section(
        "The gate against the labels",
        f"{opening} For a purer gate, or one that loses fewer live cells, train with the precision or the recall that "
        "you need.",
        event_plots.curves_and_confusion(scored),
        trade_off_rows(scored) if simpler else (),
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
