"""The cells of a sheet, or of a table of counts, as entries. Problems are gathered, to be raised together."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from scattergate.files.dates import MONTHS
from scattergate.files.entry import Entry
from scattergate.files.sheet_columns import COLUMNS, as_meant, heading_problems
from scattergate.files.tables.numbers import POINT, is_ambiguous
from scattergate.files.tables.table import Table
from scattergate.files.units import NUMBER_AND_UNIT, read_amount

MAX_ROWS = 100_000
_CONTROLS = {"live": "live", "dead": "dead"}
_YES_OR_NO = dict.fromkeys(["yes", "y", "true", "1", "x"], True) | dict.fromkeys(["no", "n", "false", "0"], False)
_IMPOSSIBLE_COUNT = 1e15
# A count may pass 100%, so a fraction may pass 1.
_LARGEST_FRACTION = 1.5

Choice = TypeVar("Choice")


class SheetRow(Struct, frozen=True):
    number: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


class CellProblem(Struct, frozen=True):
    """`row` is the number that a spreadsheet shows, or None for a problem of the whole table."""

    row: int | None
    column: str
    text: str


class RowReader:
    """Reads the rows of one table.

    Args:
        table: Its cells.
        columns: What each column is called, from `column_name`.
        checks_spelling: Whether a heading that is nearly one of ours is a problem.

    Attributes:
        problems: Each with its place in words.
        cell_problems: The same, for a table that shows them in place.
        ambiguous_amounts: By column, the first dose or time that could have decimals or thousands.
    """

    def __init__(self, table: Table, columns: Sequence[str], checks_spelling: bool = True) -> None:
        self._table = table
        self._columns = as_meant(list(columns)) if checks_spelling else columns
        self._batch_names: dict[str, str] = {}
        self.rows = [self._row(number, cells) for number, cells in islice(table.rows(), MAX_ROWS + 1)]
        self.ambiguous_amounts: dict[str, str] = {}
        self.problems: list[str] = []
        self.cell_problems: list[CellProblem] = []
        for problem in heading_problems(list(columns), checks_spelling):
            self.problem(problem)
        if not 0 < len(self.rows) <= MAX_ROWS:
            self.problem(f"a sheet needs from 1 to {MAX_ROWS:,} rows under its header, one for each sample.")

    def _row(self, number: int, cells: list[str]) -> SheetRow:
        by_column = {column: cell.strip() for column, cell in zip(self._columns, cells, strict=True) if column}
        return SheetRow(number, by_column)

    def problem(self, text: str, row: SheetRow | None = None, column: str = "") -> None:
        self.cell_problems.append(CellProblem(row.number if row else None, column, text))
        place = f"{self._table.name}, row {row.number}" if row else self._table.name
        self.problems.append(f"{place}: {text}")

    def entry(self, row: SheetRow, name: str, source: Path) -> Entry:
        batch = " ".join(row["batch"].split())
        return Entry(
            name=name,
            source=source,
            well=row["well"],
            control=self._choice(row, "control", _CONTROLS, "live or dead", default=""),
            stained=self._choice(row, "stained", _YES_OR_NO, "yes or no", default=True),
            reference=self._choice(row, "reference", _YES_OR_NO, "yes or no", default=False),
            cfu=self.count(row, "cfu_percent"),
            colonies=self.count(row, "colonies"),
            dilution=self.count(row, "dilution"),
            cells_plated=self.count(row, "cells_plated"),
            batch=self._batch_names.setdefault(batch.casefold(), batch),
            condition={column: self.amount(row, column) for column in row.cells if column not in COLUMNS},
        )

    def _choice(
        self, row: SheetRow, column: str, choices: Mapping[str, Choice], advice: str, default: Choice
    ) -> Choice:
        cell = row[column]
        if cell and cell.lower() not in choices:
            self.problem(f'{column} is "{cell}". Write {advice}, or leave it empty.', row, column)
        return choices.get(cell.lower(), default)

    def count(self, row: SheetRow, column: str) -> float | None:
        cell = row[column]
        if not cell:
            return None
        try:
            return _read_count(self._table, column, cell)
        except ValueError as error:
            self.problem(f'{column} is "{cell}", {error}', row, column)
            return None

    def amount(self, row: SheetRow, column: str) -> str:
        """A dose or time gets a decimal point and loses its thousands separators, like the rest of our output."""
        cell = row[column]
        written = _number_of_amount(cell)
        could_have_thousands = is_ambiguous(written) and self._table.decimal_mark != POINT
        has_separator = re.search(r"[,'\s]", written)
        if not has_separator and not could_have_thousands:
            return cell
        try:
            number = self._table.number(written)
        except ValueError:
            if could_have_thousands:
                self.ambiguous_amounts.setdefault(column, cell)
            return cell
        return f"{number:.12g}{cell.removeprefix(written)}"

    def refuse_ambiguous(self, column: str) -> None:
        """For a column of `ambiguous_amounts` whose numbers matter."""
        self.problem(
            f'"{self.ambiguous_amounts[column]}" under {column} could have decimals or thousands. '
            "Write it without a thousands separator, or with one more decimal."
        )

    def check_for_fractions(self, entries: list[Entry]) -> None:
        counts = [entry.cfu for entry in entries if entry.cfu is not None]
        have_signs = all("%" in row["cfu_percent"] for row in self.rows if row["cfu_percent"])
        if counts and 0 < max(counts) <= _LARGEST_FRACTION and not have_signs:
            self.problem(
                f"cfu_percent runs only from {min(counts):g} to {max(counts):g}. Are these fractions? If so, multiply "
                'them by 100. If they are percentages, write them with the sign, as in "0.5%".'
            )

    def check_batches(self, rows: Sequence[SheetRow]) -> None:
        """`rows` are those that stand for a sample. Their entries must have been read."""
        self._check_dates_are_spelt_alike()
        if not any(row["batch"] for row in self.rows):
            return
        for row in rows:
            if not row["batch"]:
                self.problem("batch is empty, while others have one. Fill it in.", row, "batch")

    def _check_dates_are_spelt_alike(self) -> None:
        """One day under two names would be validated against itself."""
        first_spellings: dict[tuple[int, ...], str] = {}
        for batch in self._batch_names.values():
            numbers = _date_numbers(batch)
            if len(numbers) != 3:
                continue
            other = first_spellings.setdefault(numbers, batch)
            if _shape(other) != _shape(batch):
                self.problem(f'are the batches "{other}" and "{batch}" one day? Write all dates the same way.')


def _number_of_amount(cell: str) -> str:
    """The number in a dose or a time as it is written, or "" for any other cell, such as 2,4-D."""
    match = NUMBER_AND_UNIT.fullmatch(cell)
    if match is None or read_amount("1" + cell.removeprefix(match["number"])) is None:
        return ""
    return match["number"]


def _date_numbers(batch: str) -> tuple[int, ...]:
    """The day, the month and the year without its century, sorted, since nothing says which is which."""
    numbers = []
    for field in re.findall(rf"\d+|{'|'.join(MONTHS)}", batch.upper()):
        if field in MONTHS:
            numbers.append(MONTHS.index(field) + 1)
        else:
            numbers.append(int(field[-2:]))
    return tuple(sorted(numbers))


def _shape(batch: str) -> str:
    """01/02/2024 and 02/01/2024 have one shape, and so are two days."""
    return re.sub(r"\d", "0", batch)


def _read_count(table: Table, column: str, cell: str) -> float:
    """Raises ValueError with the end of a sentence that starts with the cell."""
    if column == "dilution":
        # 1:1000, 1/1000 and 1000x are all a thousandfold.
        value = table.number(re.sub(r"^1 ?[:/] ?|[xX]$", "", cell))
        if value < 1:
            raise ValueError("below 1. Give the dilution as a fold, such as 1000.")
    else:
        value = table.number(cell)
    if not 0 <= value < _IMPOSSIBLE_COUNT or (column == "cells_plated" and value == 0):
        raise ValueError("which no plate can give. Correct it, or leave the cell empty.")
    return value
