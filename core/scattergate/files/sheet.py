"""The sheet: a row a sample."""

import re
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from scattergate.errors import InputError
from scattergate.files.dates import MONTHS
from scattergate.files.entry import Entry
from scattergate.files.notes import AmbiguousAmount, FilesFoundBesideSheet, InputNote
from scattergate.files.sheet_columns import COLUMNS, column_name, heading_problems
from scattergate.files.sheet_paths import find_files, is_file, plain_name
from scattergate.files.tables.numbers import POINT, is_ambiguous
from scattergate.files.tables.table import Table
from scattergate.files.units import NUMBER_AND_UNIT, read_amount
from scattergate.files.wells import well_key

MAX_ROWS = 100_000
_CONTROLS = {"live": "live", "dead": "dead"}
_YES_OR_NO = dict.fromkeys(["yes", "y", "true", "1", "x"], True) | dict.fromkeys(["no", "n", "false", "0"], False)
_IMPOSSIBLE_COUNT = 1e15
# A count may pass 100%, so a fraction may pass 1.
_LARGEST_FRACTION = 1.5

Choice = TypeVar("Choice")


class Sheet(Struct, frozen=True):
    """An entry's name is "" where its cell is more than a path down from the sheet's folder."""

    entries: list[Entry]
    notes: list[InputNote]


class _Row(Struct, frozen=True):
    number: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


def read_sheet(table: Table, folder: Path, strict: bool) -> Sheet:
    """A sheet's entries. All of its problems are raised at once.

    Args:
        table: Its cells.
        folder: The one from which its paths lead.
        strict: Adds the problems that matter only in training, such as a missing file.
    """
    return _SheetReader(table, folder, strict).read()


class _SheetReader:
    def __init__(self, table: Table, folder: Path, strict: bool) -> None:
        self._table = table
        self._strict = strict
        self._short_name = Path(table.name).name
        self._columns = [column_name(heading) for heading in table.header]
        self._rows = [self._row(number, cells) for number, cells in islice(table.rows(), MAX_ROWS + 1)]
        self._files = find_files(dict.fromkeys(row["file"] for row in self._rows if row["file"]), folder)
        self._first_rows: dict[tuple[Path, str], int] = {}
        self._batch_names: dict[str, str] = {}
        self._ambiguous_amounts: dict[str, str] = {}
        self._problems: list[str] = []

    def _row(self, number: int, cells: list[str]) -> _Row:
        by_column = {column: cell.strip() for column, cell in zip(self._columns, cells, strict=True) if column}
        return _Row(number, by_column)

    def _problem(self, text: str, row: _Row | None = None) -> None:
        place = f"{self._table.name}, row {row.number}" if row else self._table.name
        self._problems.append(f"{place}: {text}")

    def read(self) -> Sheet:
        for problem in heading_problems(self._columns):
            self._problem(problem)
        entries = []
        for row in self._rows:
            entries.append(self._entry(row))
            self._check_file(row)
        if self._strict:
            self._check_for_fractions(entries)
        if self._strict or any(entry.reference for entry in entries):
            self._check_batches_are_filled()
            self._check_dates_are_spelt_alike()
        if not 0 < len(entries) <= MAX_ROWS:
            self._problem(f"a sheet needs from 1 to {MAX_ROWS:,} rows under its header, one for each sample.")
        if self._problems:
            raise InputError("\n".join(self._problems))
        return Sheet(entries, self._notes())

    def _notes(self) -> list[InputNote]:
        notes: list[InputNote] = []
        if self._files.presumed:
            notes.append(FilesFoundBesideSheet(self._short_name, self._files.presumed[0]))
        for column, cell in self._ambiguous_amounts.items():
            notes.append(AmbiguousAmount(self._short_name, column, cell))
        return notes

    def _entry(self, row: _Row) -> Entry:
        batch = " ".join(row["batch"].split())
        return Entry(
            name=plain_name(row["file"]),
            source=self._files.paths.get(row["file"], Path()),
            well=row["well"],
            control=self._choice(row, "control", _CONTROLS, "live or dead", default=""),
            stained=self._choice(row, "stained", _YES_OR_NO, "yes or no", default=True),
            reference=self._choice(row, "reference", _YES_OR_NO, "yes or no", default=False),
            cfu=self._count(row, "cfu_percent"),
            colonies=self._count(row, "colonies"),
            dilution=self._count(row, "dilution"),
            cells_plated=self._count(row, "cells_plated"),
            batch=self._batch_names.setdefault(batch.casefold(), batch),
            condition={column: self._condition(row, column) for column in row.cells if column not in COLUMNS},
        )

    def _choice(self, row: _Row, column: str, choices: Mapping[str, Choice], advice: str, default: Choice) -> Choice:
        cell = row[column]
        if cell and cell.lower() not in choices:
            self._problem(f'{column} is "{cell}". Write {advice}, or leave it empty.', row)
        return choices.get(cell.lower(), default)

    def _count(self, row: _Row, column: str) -> float | None:
        cell = row[column]
        if not cell:
            return None
        try:
            return _read_count(self._table, column, cell)
        except ValueError as error:
            self._problem(f'{column} is "{cell}", {error}', row)
            return None

    def _condition(self, row: _Row, column: str) -> str:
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
                self._ambiguous_amounts.setdefault(column, cell)
            return cell
        return f"{number:.12g}{cell.removeprefix(written)}"

    def _check_file(self, row: _Row) -> None:
        cell = row["file"]
        if not cell:
            self._problem("file is empty. Name the sample's file, or delete the row.", row)
            return
        if not self._strict:
            return
        path = self._files.paths[cell]
        if not is_file(path):
            self._problem(f"{cell} was not found. Give the path of one file, from the sheet's folder.", row)
            return
        first = self._first_rows.setdefault((path.resolve(), well_key(row["well"])), row.number)
        if first != row.number:
            self._problem(f"{cell} is listed twice, first in row {first}. Keep one.", row)

    def _check_for_fractions(self, entries: list[Entry]) -> None:
        counts = [entry.cfu for entry in entries if entry.cfu is not None]
        have_signs = all("%" in row["cfu_percent"] for row in self._rows if row["cfu_percent"])
        if counts and 0 < max(counts) <= _LARGEST_FRACTION and not have_signs:
            self._problem(
                f"cfu_percent runs only from {min(counts):g} to {max(counts):g}. Are these fractions? If so, multiply "
                'them by 100. If they are percentages, write them with the sign, as in "0.5%".'
            )

    def _check_batches_are_filled(self) -> None:
        if not any(row["batch"] for row in self._rows):
            return
        for row in self._rows:
            if row["file"] and not row["batch"]:
                self._problem("batch is empty, while others have one. Fill it in.", row)

    def _check_dates_are_spelt_alike(self) -> None:
        """One day under two names would be validated against itself."""
        first_spellings: dict[tuple[int, ...], str] = {}
        for batch in self._batch_names.values():
            numbers = _date_numbers(batch)
            if len(numbers) != 3:
                continue
            other = first_spellings.setdefault(numbers, batch)
            if _shape(other) != _shape(batch):
                self._problem(f'are the batches "{other}" and "{batch}" one day? Write all dates the same way.')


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
