"""Tables as people save them: finding the header, and reading numbers in either decimal mark."""

import csv
import datetime
import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from scattergate.errors import InputError
from scattergate.extras import require

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods")
MAX_TABLE_BYTES = 1_000_000_000
_HEADER_WITHIN = 200
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_NUMBER = {
    decimal: re.compile(rf"[+-]?(\d*|[1-9]\d{{0,2}}([{group} ']\d{{3}})+)([{decimal}]\d*)?([eE][+-]?\d+)?")
    for decimal, group in (".,", ",.")
}


@dataclass(frozen=True)
class Table:
    """`source` holds lines of text where there is a delimiter, and rows of cells where there is none."""

    name: str
    source: Sequence[Any]
    delimiter: str = ""
    header_row: int = 1

    def _records(self) -> Iterator[list[str]]:
        if not self.delimiter:
            return iter(self.source)
        return csv.reader(self.source, delimiter=self.delimiter, skipinitialspace=True)

    @cached_property
    def header(self) -> list[str]:
        return [cell.strip() for cell in next(islice(self._records(), self.header_row - 1, None))]

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """The rows below the header that are not empty, numbered as a spreadsheet shows them."""
        width, number = len(self.header), self.header_row
        try:
            for number, cells in enumerate(islice(self._records(), self.header_row, None), self.header_row + 1):
                if len(cells) != width:
                    if "".join(cells[width:]).strip():
                        raise InputError(
                            f"{self.name}, row {number}: {len(cells)} cells stand under {width} headings. "
                            f'Put quotes around any cell that holds "{self.delimiter}", or add the missing heading.'
                        )
                    cells = (cells + [""] * width)[:width]
                if cells[0].strip() or "".join(cells).strip():
                    yield number, cells
        except csv.Error as error:
            raise InputError(
                f"{self.name}, after row {number}: {error}. Look for a quote that is not closed."
            ) from error

    @cached_property
    def decimal_mark(self) -> str:
        """The mark that the table's own numbers show, or nothing where they leave it open."""
        cells = (_digits(cell) for _, row in islice(self.rows(), 1000) for cell in row)
        shown = {marks[0] for cell in cells if len(marks := _possible_marks(cell)) == 1}
        if not shown and self.delimiter != ";":
            return "." if not any("," in cell for _, row in islice(self.rows(), 1000) for cell in row) else ""
        return shown.pop() if len(shown) == 1 else ""

    def plain_numbers(self, columns: list[int]) -> np.ndarray | None:
        """Whole columns at numpy's speed, or None unless every line is regular and every cell a plain number."""
        if not self.delimiter or self.decimal_mark != "." or not any(self.rows()):
            return None
        lines = self.source[self.header_row :]
        if {line.count(self.delimiter) for line in lines if line.strip()} != {len(self.header) - 1}:
            return None
        try:
            return np.loadtxt(lines, delimiter=self.delimiter, usecols=columns, comments=None, quotechar='"', ndmin=2)
        except ValueError:
            return None

    def number(self, cell: str) -> float:
        """Raises ValueError with the end of a sentence that starts with the cell."""
        text = _digits(cell)
        marks = _possible_marks(text)
        if _EITHER.fullmatch(text):
            marks = [self.decimal_mark or ("." if "." in text and self.delimiter != ";" else "")]
            if not marks[0]:
                raise ValueError(
                    f"which could be {re.sub('[.,]', '', text)} or {float(text.replace(',', '.')):g}. "
                    "Write it without a thousands separator, or with one more decimal."
                )
        try:
            return float(re.sub(rf"[^\d{marks[0]}eE+-]", "", text).replace(",", "."))
        except (IndexError, ValueError):
            raise ValueError("not a number. Give a number, or leave the cell empty.") from None


def _digits(cell: str) -> str:
    return " ".join(cell.replace("\N{MINUS SIGN}", "-").replace("\u2019", "'").split()).lstrip("'").rstrip("% ")


def _possible_marks(text: str) -> list[str]:
    return [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(text)]


def cell_text(value: Any) -> str:
    """A typed cell, from a workbook or a DataFrame, as a person would write it."""
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, float):
        # Three decimals could be read as thousands.
        text = f"{value:.15g}"
        return f"{text}0" if _EITHER.fullmatch(text) else text
    return "" if value is None else str(value)


def _workbook(path: Path, name: str) -> Iterable[Table]:
    require("report", "Reading .xlsx")
    import openpyxl

    def text(cell: Any) -> str:
        if isinstance(cell.value, int | float) and re.search(r'(?<!["\\])%', cell.number_format):
            return cell_text(100.0 * cell.value) + "%"
        return cell_text(cell.value)

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_TABLE_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_TABLE_BYTES:,} bytes")
        book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
        for page in book.worksheets:
            page.reset_dimensions()
        return [Table(name, [[text(cell) for cell in row] for row in page.iter_rows()]) for page in book.worksheets]
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise InputError(f"{name} cannot be read as a workbook ({error}). Save it again as .xlsx or CSV.") from error


def _delimited(path: Path, name: str) -> Iterable[Table]:
    from charset_normalizer import from_path

    text = from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None:
        raise InputError(f"{name} is not text in a known encoding. Save it as CSV UTF-8.")
    lines = io.StringIO(str(text), newline=None).readlines()
    return [Table(name, lines, delimiter) for delimiter in ",;\t|"]


def read_table(path: Path, name: str, is_header: Callable[[list[str]], bool]) -> Table | None:
    """The table under the first row that `is_header` accepts, whatever title stands above it."""
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods"):
        raise InputError(f"{name} is in the {suffix} format, which is not read. Save it as .xlsx or CSV.")
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_TABLE_BYTES:,} bytes. Export the events as FCS.")
    found: list[Table] = []
    for table in _workbook(path, name) if suffix in (".xlsx", ".xlsm") else _delimited(path, name):
        try:
            rows = enumerate(islice(table._records(), _HEADER_WITHIN), 1)
            found += islice((Table(name, table.source, table.delimiter, n) for n, row in rows if is_header(row)), 1)
        except csv.Error:
            continue
    if len(found) > 1 and not found[0].delimiter:
        raise InputError(f"{name} has {len(found)} worksheets that could be the table. Save the one you mean alone.")
    return max(found, key=lambda table: len(table.header), default=None)
