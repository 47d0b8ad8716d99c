"""The tables of kill curves."""

import numpy as np

from scattergate.files.output import Row
from scattergate.report.wording.curves import bound_text, curve_note, group_title
from scattergate.stats.kill.analysis import Analysis
from scattergate.stats.kill.cultures import Culture, Group, Source
from scattergate.stats.kill.ld50 import Curve, Figure

_STEPS_OF_A_LINE = 60
_VERDICTS = {True: "different", False: "no difference shown", None: "not tested"}


def ld50_rows(analysis: Analysis) -> list[Row]:
    """A row a group. The other source's LD50, if there is one, stands in further columns."""
    rows = []
    for curves in analysis.groups:
        curve = curves.by_source[analysis.source]
        row = {
            **_figure_cells("ld50", curve.ld50),
            "unit": analysis.along.unit,
            "slope": _rounded(curve.slope),
            "plateau_percent": round(100 * curve.fit.shape.plateau, 1) if curve.fit and curve.slope else None,
            "batches": len(curve.batches),
            "missing": sum(culture.percent is None for culture in curve.cultures),
            "source": analysis.source.value,
            "note": " ".join(curve_note(note, analysis) for note in curve.notes),
        }
        for other in analysis.sources[1:]:
            row |= _figure_cells(f"{other}_ld50", curves.by_source[other].ld50)
        rows.append(_with_group(curves.group, row))
    return rows


def batch_rows(analysis: Analysis) -> list[Row]:
    rows = []
    for curves in analysis.groups:
        curve = curves.by_source[analysis.source]
        for batch in curve.batches:
            ld50 = curve.ld50_in(batch)
            row = {"batch": batch, "ld50": _rounded(ld50.value), "ld50_bound": bound_text(ld50)}
            rows.append(_with_group(curves.group, row | {"unit": analysis.along.unit}))
    return rows


def comparison_rows(analysis: Analysis) -> list[Row]:
    rows = []
    for comparison in analysis.comparisons:
        ratio = comparison.ratio
        row = {
            "group": group_title(analysis, comparison.group),
            "against": group_title(analysis, comparison.against),
            **_figure_cells("ratio", ratio.figure),
            "batches": ratio.batches,
            "verdict": _VERDICTS[ratio.differs],
            "note": curve_note(ratio.note, analysis) if ratio.note else "",
        }
        rows.append(row)
    return rows


def figure_rows(analysis: Analysis) -> list[Row]:
    """All that the curves' figure draws: each point, each missing one, and each line with its band."""
    rows = []
    for curves in analysis.groups:
        for source, curve in curves.by_source.items():
            drawn = [_point_cells(culture) for culture in shown_cultures(curve, source)]
            for amount, percent, low, high in fitted_line(curve):
                drawn.append(_cells("fit", "", amount, percent, (low, high)))
            for cells in drawn:
                row = {"source": source.value, **cells, "unit": analysis.along.unit}
                rows.append(_with_group(curves.group, row))
    return rows


def shown_cultures(curve: Curve, source: Source) -> list[Culture]:
    """A culture that was not plated is nothing unusual, while a withheld one is."""
    return [culture for culture in curve.cultures if culture.percent is not None or source is Source.ESTIMATES]


def fitted_line(curve: Curve) -> np.ndarray:
    """Rows of an amount, the percent there, and the percents if the LD50 were at either end of its interval."""
    fit = curve.fit
    if fit is None:
        return np.empty((0, 4))
    amounts = np.geomspace(*curve.span, _STEPS_OF_A_LINE)
    columns = [amounts]
    ends = [curve.ld50.low, curve.ld50.high] if curve.ld50.value and curve.ld50.low else [np.nan, np.nan]
    for log_ld50 in fit.log_ld50, *np.log(np.array(ends, float)):
        columns.append(100 * fit.tops.mean() * fit.shape.survival(np.log(amounts) - log_ld50))
    return np.column_stack(columns)


def _point_cells(culture: Culture) -> Row:
    kind = "missing" if culture.percent is None else "point"
    return _cells(kind, culture.batch, culture.amount, culture.percent, culture.interval) | {"tubes": culture.tubes}


def _cells(kind: str, batch: str, amount: float, percent: float | None, interval: tuple[float, float] | None) -> Row:
    low, high = interval or (None, None)
    return {
        "kind": kind,
        "batch": batch,
        "amount": float(f"{amount:.6g}"),
        "survival_percent": _rounded(percent),
        "survival_low": _rounded(low),
        "survival_high": _rounded(high),
    }


def _figure_cells(name: str, figure: Figure) -> Row:
    return {
        name: _rounded(figure.value),
        f"{name}_low": _rounded(figure.low),
        f"{name}_high": _rounded(figure.high),
        f"{name}_bound": bound_text(figure),
    }


def _rounded(number: float | None) -> float | None:
    if number is None or np.isnan(number):
        return None
    return float(f"{number:.4g}")


def _with_group(group: Group, row: Row) -> Row:
    """The group's own columns come first. One that is headed like one of ours gets `sheet_` in front."""
    cells: Row = {}
    for column, cell in group.cells.items():
        cells[f"sheet_{column}" if column in row else column] = cell
    return cells | row
