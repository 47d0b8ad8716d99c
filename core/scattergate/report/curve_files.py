"""The output folder of kill curves: tables, figures for a paper, and the report."""

from collections.abc import Iterable, Sequence

from scattergate.files.output import Row, csv_bytes
from scattergate.report import curve_figures, curve_tables
from scattergate.report.document import Document, Section, html_of
from scattergate.report.figures import Picture, Plot, drawing
from scattergate.report.paper import PAPER_STYLE, paper_files
from scattergate.report.wording import curves as wording
from scattergate.stats.kill.analysis import Analysis

ALWAYS_WRITTEN = ("ld50.csv", "curves.csv", "curves.pdf", "curves.svg", "report.html")
# A figure of one column is small, and is shown larger on a screen.
_DOTS_AN_INCH = 200


def curve_files(analysis: Analysis, answer: Sequence[str], notes: Sequence[str]) -> dict[str, bytes]:
    """By file name."""
    tables = {
        "ld50.csv": curve_tables.ld50_rows(analysis),
        "comparisons.csv": curve_tables.comparison_rows(analysis),
        "curves.csv": curve_tables.figure_rows(analysis),
        "ld50_by_batch.csv": curve_tables.batch_rows(analysis),
    }
    files = {name: csv_bytes(rows) for name, rows in tables.items() if rows}
    with drawing(PAPER_STYLE):
        survival = _saved("curves", curve_figures.survival_figures(analysis), files)
        log_kill = _saved("curves_log", curve_figures.log_kill_figures(analysis), files)
        ld50s = _saved("ld50", curve_figures.ld50_figures(analysis), files)
    name = wording.measure_name(analysis)
    document = Document(
        title="Kill curves",
        is_simulated=analysis.table.is_simulated,
        answer=answer,
        notes=notes,
        results=[
            Section("Survival", plots=survival),
            Section(f"Each {name}", plots=ld50s, rows=_shown_ld50s(analysis)),
            Section(
                "Groups against each other",
                f"A ratio above 1 means that the group survives better. It is its {name} over the other's.",
                rows=_shown_comparisons(analysis, tables["comparisons.csv"]),
            ),
            Section("Survival on a log scale", plots=log_kill),
        ],
        method=[Section("Methods", paragraphs=[wording.methods(analysis)])],
    )
    return files | {"report.html": html_of(document)}


def _saved(name: str, plots: Iterable[Plot], files: dict[str, bytes]) -> list[Picture]:
    """Adds each plot's files, and returns the pictures for the report."""
    pictures = []
    for number, plot in enumerate(plots, 1):
        files |= paper_files(name if number == 1 else f"{name}_{number}", plot)
        pictures.append(plot.picture(_DOTS_AN_INCH))
    return pictures


def _shown_ld50s(analysis: Analysis) -> list[Row]:
    name = wording.measure_name(analysis)
    rows = []
    for curves in analysis.groups:
        curve = curves.by_source[analysis.source]
        value = wording.value_text(curve.ld50)
        row = {
            "group": wording.group_title(analysis, curves.group),
            name: analysis.along.with_unit(value) if value else "none",
            "90% interval": wording.interval_text(curve.ld50),
            "slope": f"{curve.slope:.2g}" if curve.slope else "",
            "batches": len(curve.batches),
        }
        for other in analysis.sources[1:]:
            ld50 = curves.by_source[other].ld50
            row[f"from {wording.SOURCE_NAMES[other]}"] = wording.value_text(ld50)
            row["their interval"] = wording.interval_text(ld50)
        rows.append(row)
    return rows


def _shown_comparisons(analysis: Analysis, rows: Sequence[Row]) -> list[Row]:
    shown = []
    for comparison, row in zip(analysis.comparisons, rows, strict=True):
        figure = comparison.ratio.figure
        cells = {"ratio": wording.value_text(figure), "90% interval": wording.interval_text(figure)}
        shown.append(
            {
                "group": row["group"],
                "against": row["against"],
                **cells,
                "batches": row["batches"],
                "verdict": row["verdict"],
            }
        )
    return shown
