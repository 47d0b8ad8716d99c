"""A table's header, rows and numbers."""

import csv
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from scattergate.errors import InputError
from scattergate.files.tables.numbers import COMMA, POINT, bare_number, is_ambiguous, possible_marks, with_point

_ROWS_THAT_SHOW_THE_MARK = 1000
# Spreadsheets separate by semicolons where the comma is the decimal mark.
_DELIMITER_OF_DECIMAL_COMMAS = ";"


class Table:
    """Cells of text under a header.

    Args:
        name: What messages call it.
        source: Lines of text where there is a delimiter, and rows of cells where there is none.
        delimiter: What separates the cells of a line.
        header_row: The header's number, from 1.
    """

    def __init__(self, name: str, source: Sequence[Any], delimiter: str = "", header_row: int = 1) -> None:
        self.name = name
        self.source = source
        self.delimiter = delimiter
        self.header_row = header_row

    def records(self) -> Iterator[list[str]]:
        """Every row as it stands, from the first."""
        if not self.delimiter:
            return iter(self.source)
        return csv.reader(self.source, delimiter=self.delimiter, skipinitialspace=True)

    @cached_property
    def header(self) -> list[str]:
        cells = next(islice(self.records(), self.header_row - 1, None))
        return [cell.strip() for cell in cells]

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """The rows below the header that are not empty, each after the number that a spreadsheet shows for it."""
        width = len(self.header)
        number = self.header_row
        try:
            for cells in islice(self.records(), self.header_row, None):
                number += 1
                if len(cells) != width:
                    cells = self._as_wide_as_the_header(cells, number)
                if cells[0].strip() or "".join(cells).strip():
                    yield number, cells
        except csv.Error as error:
            raise InputError(
                f"{self.name}, after row {number}: {error}. Look for a quote that is not closed."
            ) from error

    def _as_wide_as_the_header(self, cells: list[str], number: int) -> list[str]:
        width = len(self.header)
        if "".join(cells[width:]).strip():
            raise InputError(
                f"{self.name}, row {number}: {len(cells)} cells stand under {width} headings. "
                f'Put quotes around any cell that holds "{self.delimiter}", or add the missing heading.'
            )
        return cells[:width] + [""] * (width - len(cells))

    @cached_property
    def decimal_mark(self) -> str:
        """The mark that the table's own numbers show, or "" where they leave it open."""
        shown = set()
        has_commas = False
        for _, cells in islice(self.rows(), _ROWS_THAT_SHOW_THE_MARK):
            for cell in cells:
                marks = possible_marks(bare_number(cell))
                if len(marks) == 1:
                    shown.add(marks[0])
                if COMMA in cell:
                    has_commas = True
        if len(shown) == 1:
            return shown.pop()
        if not shown and not has_commas and self.delimiter != _DELIMITER_OF_DECIMAL_COMMAS:
            return POINT
        return ""

    def plain_numbers(self, columns: list[int]) -> np.ndarray | None:
        """Whole columns at numpy's speed, or None unless every line is regular and every cell a plain number.

        Args:
            columns: Their positions.
        """
        if not self.delimiter or self.decimal_mark != POINT or not any(self.rows()):
            return None
        lines = self.source[self.header_row :]
        delimiter_counts = {line.count(self.delimiter) for line in lines if line.strip()}
        if delimiter_counts != {len(self.header) - 1}:
            return None
        try:
            return np.loadtxt(lines, delimiter=self.delimiter, usecols=columns, comments=None, quotechar='"', ndmin=2)
        except ValueError:
            return None

    def number(self, cell: str) -> float:
        """A cell's number. Raises ValueError with the end of a sentence that starts with the cell.

        Args:
            cell: With either decimal mark, and perhaps thousands separators or a percent sign.
        """
        text = bare_number(cell)
        marks = [self._mark_for_ambiguous(text)] if is_ambiguous(text) else possible_marks(text)
        try:
            return float(with_point(text, marks[0]))
        except (IndexError, ValueError):
            raise ValueError("not a number. Give a number, or leave the cell empty.") from None

    def _mark_for_ambiguous(self, text: str) -> str:
        if self.decimal_mark:
            return self.decimal_mark
        if POINT in text and self.delimiter != _DELIMITER_OF_DECIMAL_COMMAS:
            return POINT
        as_thousands = text.replace(POINT, "").replace(COMMA, "")
        as_decimals = float(text.replace(COMMA, POINT))
        raise ValueError(
            f"which could be {as_thousands} or {as_decimals:g}. "
            "Write it without a thousands separator, or with one more decimal."
        )
