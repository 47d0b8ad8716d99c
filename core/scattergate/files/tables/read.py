"""Tables as people save them: workbooks and delimited text, under any title."""

import csv
import io
import os
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

from scattergate.errors import InputError
from scattergate.extras import require
from scattergate.files.output import columns_of
from scattergate.files.sample import is_frame
from scattergate.files.tables.numbers import cell_text
from scattergate.files.tables.table import Table

_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_UNREAD_SUFFIXES = (".xls", ".ods")
_SUFFIXES = (".csv", ".tsv", ".txt", *_WORKBOOK_SUFFIXES, *_UNREAD_SUFFIXES)
_DELIMITERS = ",;\t|"
# After a byte order mark, these are tried in turn. Latin-1 takes any bytes, so the library never goes on to guess.
_ANY_BYTES = "latin-1"
_ENCODINGS = ["utf-8", "windows-1252", _ANY_BYTES]
MAX_TABLE_BYTES = 1_000_000_000
_HEADER_WITHIN = 200

HeaderTest = Callable[[list[str]], bool]


def is_table_file(path: Path) -> bool:
    """Whether a file's name is that of a sheet or an event table."""
    return path.suffix.lower() in _SUFFIXES


def read_table(path: Path, name: str, is_header: HeaderTest) -> Table | None:
    """The table under the first header in a file, whatever title stands above it. None if there is no header.

    Args:
        path: The file.
        name: What messages call it.
        is_header: Tells the header from other rows.
    """
    try:
        readings = _readings(path, name)
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from error
    tables = []
    for reading in readings:
        header_row = _header_row(reading, is_header)
        if header_row is not None:
            tables.append(Table(name, reading.source, reading.delimiter, header_row))
    if len(tables) > 1 and path.suffix.lower() in _WORKBOOK_SUFFIXES:
        raise InputError(f"{name} has {len(tables)} worksheets that could be the table. Save the one you mean alone.")
    return max(tables, key=lambda table: len(table.header), default=None)


def any_table(source: Any, is_header: HeaderTest) -> Table:
    """A table that a user names, which must be there.

    Args:
        source: A path, a DataFrame, or a list of rows by column.
        is_header: If no row of a file passes, the header is the first with several cells.
    """
    if is_frame(source):
        return table_of_frame(source, "The table")
    if not isinstance(source, str | os.PathLike):
        columns = columns_of(source)
        rows = [[cell_text(row.get(column)) for column in columns] for row in source]
        return Table("The table", [columns, *rows])
    path = Path(source)
    if not is_table_file(path):
        raise InputError(f"{path} is not a table. Name a CSV or xlsx file.")
    table = read_table(path, str(path), is_header) or read_table(path, str(path), has_several_cells)
    if table is None:
        raise InputError(f"{path} has no row of headings. Check that it is the right file.")
    return table


def table_of_frame(frame: Any, name: str) -> Table:
    rows = [[str(column) for column in frame.columns]]
    with_none_for_missing = frame.astype(object).where(frame.notna(), None)
    for values in with_none_for_missing.itertuples(index=False):
        rows.append([cell_text(value) for value in values])
    return Table(name, rows)


def has_several_cells(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    return len(filled) > 1 and not filled[0].startswith("#")


def _header_row(table: Table, is_header: HeaderTest) -> int | None:
    try:
        for number, cells in enumerate(islice(table.records(), _HEADER_WITHIN), 1):
            if is_header(cells):
                return number
    except csv.Error:
        # Under the wrong delimiter, a quote can seem to be left open.
        return None
    return None


def _readings(path: Path, name: str) -> list[Table]:
    """A workbook's worksheets, or a text under each delimiter."""
    suffix = path.suffix.lower()
    if suffix in _UNREAD_SUFFIXES:
        raise InputError(f"{name} is in the {suffix} format, which is not read. Save it as .xlsx or CSV.")
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_TABLE_BYTES:,} bytes. Export the events as FCS.")
    content = path.read_bytes()
    if not content.removeprefix("\N{BYTE ORDER MARK}".encode()):
        raise InputError(f"{name} is empty. Save it again.")
    if suffix in _WORKBOOK_SUFFIXES:
        return _worksheets(content, name)
    lines = io.StringIO(_decoded(content, name), newline=None).readlines()
    return [Table(name, lines, delimiter) for delimiter in _DELIMITERS]


def _decoded(content: bytes, name: str) -> str:
    # This is slow to import, and FCS files do not need it.
    from bs4 import UnicodeDammit

    decoding = UnicodeDammit(content, user_encodings=_ENCODINGS)
    text = decoding.unicode_markup or ""
    is_unmarked_utf16 = "\0" in text[:2]
    if decoding.original_encoding == _ANY_BYTES or is_unmarked_utf16:
        raise InputError(f"{name} is not text in a known encoding. Save it as CSV UTF-8.")
    return text


def _worksheets(content: bytes, name: str) -> list[Table]:
    require("report", "Reading .xlsx")
    from scattergate.files.tables.workbook import read_worksheets

    return read_worksheets(content, name, MAX_TABLE_BYTES)
