"""The tables of downstream populations: over all samples, for each sample, and for each condition."""

from collections.abc import Hashable, Sequence

from scattergate.files.conditions import condition_columns, levels
from scattergate.files.output import Row, csv_bytes
from scattergate.report.summary import SheetColumns
from scattergate.stats.gated import GatedEvents
from scattergate.stats.populations import Counts, PopulationEffect


def population_files(effects: Sequence[PopulationEffect]) -> dict[str, bytes]:
    """Those that have rows, by file name."""
    tables = {
        "populations.csv": population_rows(effects),
        "populations_by_sample.csv": rows_by_sample(effects),
        "populations_by_condition.csv": rows_by_condition(effects),
    }
    return {name: csv_bytes(rows) for name, rows in tables.items() if rows}


def population_rows(effects: Sequence[PopulationEffect]) -> list[Row]:
    rows = []
    for effect in effects:
        figures = _figures(effect.total) | {"verdict": str(effect.safety)}
        if effect.safety is None:
            figures = dict.fromkeys(figures)
        rows.append(_heading(effect) | figures)
    return rows


def rows_by_sample(effects: Sequence[PopulationEffect]) -> list[Row]:
    sheet = SheetColumns([events.entry for events in _tubes(effects)])
    rows = []
    for effect in effects:
        for events, counts in effect.by_sample.items():
            rows.append(sheet.added_to({**_heading(effect), "file": events.name, **_figures(counts)}, events.entry))
    return rows


def rows_by_condition(effects: Sequence[PopulationEffect]) -> list[Row]:
    """A condition's events are summed over its batches. It is empty if the sheet names no conditions."""
    columns = condition_columns([events.entry for events in _tubes(effects)])
    if not columns:
        return []
    rows = []
    for effect in effects:
        conditions: dict[Hashable, list[GatedEvents]] = {}
        for events in effect.by_sample:
            conditions.setdefault(levels(events.entry, columns), []).append(events)
        for tubes in conditions.values():
            figures = _figures(Counts.sum(effect.by_sample[events] for events in tubes))
            row = {**_heading(effect), **figures, "files": "; ".join(events.name for events in tubes)}
            rows.append(SheetColumns([]).added_to(row, tubes[0].entry))
    return rows


def _tubes(effects: Sequence[PopulationEffect]) -> list[GatedEvents]:
    tubes: dict[GatedEvents, Counts] = {}
    for effect in effects:
        tubes.update(effect.by_sample)
    return list(tubes)


def _heading(effect: PopulationEffect) -> Row:
    return {"samples": effect.novelty.value, "population": effect.name}


def _figures(counts: Counts) -> Row:
    return {
        "events_under_dye_gate": counts.under_dye_gate,
        "events_under_our_gate": counts.under_our_gate,
        "percent_under_dye_gate": counts.percent_under_dye_gate,
        "percent_under_our_gate": counts.percent_under_our_gate,
        "live_lost_percent": counts.live_lost_percent,
        "dead_let_in_percent": counts.dead_let_in_percent,
        "percent_of_parent_under_dye_gate": counts.percent_of_parent_under_dye_gate,
        "percent_of_parent_under_our_gate": counts.percent_of_parent_under_our_gate,
        "shift_points": counts.shift_points,
    }
