"""A table of survival: a summary.csv, or any table with plate counts. No FCS file is opened."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import Struct

from scattergate.errors import InputError, did_you_mean, listed
from scattergate.files.conditions import condition_columns
from scattergate.files.design import Design, names_repeats
from scattergate.files.entry import Entry
from scattergate.files.factors import Factor, stray_cells
from scattergate.files.output import as_typed
from scattergate.files.sheet_columns import COLUMNS, column_name, plain_heading
from scattergate.files.sheet_rows import RowReader, SheetRow
from scattergate.files.tables.read import any_table
from scattergate.interface import Option

_ESTIMATE = ("viability_percent", "viability_low", "viability_high")
_MEASURES = ("viability_percent", "cfu_percent", "colonies")
# What we write about a sample, which says nothing of its conditions.
_RESULTS = re.compile(
    r"status|note|events|parent_events|in_training|held_out|viability_\w+|(live|stain|stage1|early|late)_percent"
    r"|.* (count|percent of parent|median .+)"
)
# R and pandas write these for an empty cell.
_MISSING = ("NA", "NaN", "nan", "<NA>")


class Columns(Struct, frozen=True):
    """The columns that a user names, in any letter case."""

    dose: str | None = None
    time: str | None = None
    batch: str | None = None
    by: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()


class Tube(Struct, frozen=True):
    """One row. `estimate` has its viability and the ends of the interval, in percent, unless that was withheld."""

    entry: Entry
    estimate: tuple[float, float, float] | None


class SurvivalTable(Struct, frozen=True):
    """`batch_column` is the heading that gave the batches, or "". `repeat_columns` might have.

    `found_groups` are the design's groups that the user did not name.
    """

    name: str
    tubes: list[Tube]
    design: Design
    has_estimates: bool
    is_simulated: bool
    batch_column: str
    repeat_columns: tuple[str, ...]
    found_groups: tuple[str, ...]


def read_survival(source: Any, named: Columns) -> SurvivalTable:
    """All of the table's problems are raised at once.

    Args:
        source: A path, a DataFrame or a list of rows.
        named: The columns of the design. Those that are not named are worked out.
    """
    table = any_table(source, _has_measure)
    columns = [_our_name(heading) for heading in table.header]
    finder = _ColumnFinder(columns)
    batch_column = finder.find(named.batch, Option.BATCH) or _own_batch_column(columns)
    if batch_column:
        columns = [_as_batch(column, batch_column) for column in columns]
    dose_column = finder.find_condition(named.dose, Option.DOSE)
    time_column = finder.find_condition(named.time, Option.TIME)
    by = list(dict.fromkeys(filter(None, (finder.find_condition(name, Option.BY) for name in named.by))))
    ignored = [finder.find(name, Option.IGNORE) for name in named.ignore]

    reader = RowReader(table, columns)
    for problem in finder.problems + _lacks_measure(table.header, columns):
        reader.problem(problem)
    kept = {dose_column, time_column, *by}
    unused = {column for column in columns if _RESULTS.fullmatch(column) or column in ignored} - kept
    rows = [_as_typed(row) for row in reader.rows]
    tubes = [_tube(reader, row, unused) for row in rows]
    entries = [tube.entry for tube in tubes]
    reader.check_for_fractions(entries)
    reader.check_batches(rows)
    dose = _factor(reader, dose_column, rows, entries)
    time = _factor(reader, time_column, rows, entries)
    if reader.problems:
        raise InputError("\n".join(reader.problems))

    design = Design.of(entries, dose, time, by)
    if design.along is None:
        raise InputError(f"{table.name} has no column of doses or times. Name one with {Option.DOSE}.")
    return SurvivalTable(
        name=Path(table.name).name,
        tubes=tubes,
        design=design,
        has_estimates=_ESTIMATE[0] in columns,
        is_simulated=any("simulated" in f"{row['file']} {row['note']}".lower() for row in rows),
        batch_column=batch_column,
        found_groups=design.groups[len(by) :],
        repeat_columns=tuple(column for column in condition_columns(entries) if _could_be_batch(column)),
    )


def _our_name(heading: str) -> str:
    for column in _ESTIMATE:
        if plain_heading(heading) == plain_heading(column):
            return column
    return column_name(heading)


def _has_measure(cells: list[str]) -> bool:
    return any(_our_name(cell) in _MEASURES for cell in cells)


def _own_batch_column(columns: Sequence[str]) -> str:
    """As everywhere, dates stand for batches where none are given."""
    for wanted in "batch", "date":
        for column in columns:
            if column.casefold() == wanted:
                return column
    return ""


def _as_batch(column: str, batch_column: str) -> str:
    if column == batch_column:
        return "batch"
    return "" if column == "batch" else column


def _could_be_batch(column: str) -> bool:
    return names_repeats(column) or column.casefold() == "day"


def _lacks_measure(headings: Sequence[str], columns: Sequence[str]) -> list[str]:
    if _ESTIMATE[0] in columns and not set(_ESTIMATE) <= set(columns):
        return [
            "viability_percent has no viability_low and viability_high beside it. Use summary.csv as it was written, "
            "or head plate counts cfu_percent."
        ]
    if any(column in _MEASURES for column in columns):
        return []
    return [
        f"no column holds survival. It has {listed(headings, 20)}. Head the plate counts cfu_percent, or colonies "
        "with a dilution beside them. Or give the summary.csv of apply."
    ]


class _ColumnFinder:
    def __init__(self, columns: Sequence[str]) -> None:
        self._columns = [column for column in columns if column]
        self._conditions_named: dict[str, Option] = {}
        self.problems: list[str] = []

    def find(self, name: str | None, option: Option) -> str:
        """The column's own name, or "" if none is named or it is not there."""
        if name is None:
            return ""
        if name in self._columns:
            return name
        alike = [column for column in self._columns if plain_heading(column) == plain_heading(name)]
        if len(alike) == 1:
            return alike[0]
        self.problems.append(
            f'{option} names "{name}", and there is no such column.{did_you_mean(name, self._columns)} '
            f"The columns are {listed(self._columns, 20)}."
        )
        return ""

    def find_condition(self, name: str | None, option: Option) -> str:
        column = self.find(name, option)
        if not column:
            return ""
        earlier = self._conditions_named.setdefault(column, option)
        if column == "batch":
            advice = "Batches are the replicates, and ld50_by_batch.csv has each one. Name a condition."
        elif column in COLUMNS:
            advice = "That is no condition. Name a column such as the dose or the strain."
        elif earlier is not option:
            advice = f"So does {earlier}. Name it once."
        else:
            return column
        self.problems.append(f"{option} names {column}. {advice}")
        return ""


def _as_typed(row: SheetRow) -> SheetRow:
    """Without marks for missing numbers, and without the quote by which we keep text such as -Leu from Excel."""
    cells = {}
    for column, cell in row.cells.items():
        is_missing = cell in _MISSING and (column in COLUMNS or column in _ESTIMATE)
        cells[column] = "" if is_missing else as_typed(cell)
    return SheetRow(row.number, cells)


def _tube(reader: RowReader, row: SheetRow, unused: set[str]) -> Tube:
    entry = reader.entry(row, row["file"] or f"row {row.number}", Path())
    condition = {column: cell for column, cell in entry.condition.items() if column not in unused}
    return Tube(replace(entry, condition=condition), _estimate(reader, row))


def _estimate(reader: RowReader, row: SheetRow) -> tuple[float, float, float] | None:
    if not all(column in row.cells for column in _ESTIMATE):
        return None
    percent, low, high = (reader.count(row, column) for column in _ESTIMATE)
    if percent is None:
        return None
    if low is None or high is None or low > high or max(percent, high) > 100:
        reader.problem("the viability lacks an interval within 0 and 100. Use summary.csv as it was written.", row)
        return None
    return percent, low, high


def _factor(reader: RowReader, column: str, rows: Sequence[SheetRow], entries: Sequence[Entry]) -> Factor | None:
    if not column or not entries:
        return None
    if column in reader.ambiguous_amounts:
        reader.refuse_ambiguous(column)
        return None
    strays = set(stray_cells(column, entries))
    if strays:
        for row, entry in zip(rows, entries, strict=True):
            cell = entry.condition[column]
            if cell in strays:
                strays.remove(cell)
                reader.problem(f'{column} is "{cell}". Give an amount, such as 20 or 20 mM, or leave it empty.', row)
        return None
    factor = Factor.read(column, entries)
    if factor is None:
        cells = dict.fromkeys(entry.condition[column] for entry in entries)
        reader.problem(
            f"{column} does not hold amounts of one kind: {listed(filter(None, cells), 8) or 'it is empty'}. "
            "Give all of them a unit, or put the unit in the heading."
        )
    elif factor.levels[0] < 0:
        reader.problem(f"{column} has {factor.levels[0]:g}, which is below 0. Give the amounts, not their logarithms.")
    return factor
