"""The sheet: a row a sample."""

import re
from pathlib import Path

from msgspec import Struct

from scattergate.errors import InputError, did_you_mean
from scattergate.files.entry import Entry
from scattergate.files.notes import AmbiguousAmount, FilesFoundBesideSheet, InputNote
from scattergate.files.sheet_columns import column_name
from scattergate.files.sheet_paths import children, find_files, is_file, plain_name
from scattergate.files.sheet_rows import CellProblem, RowReader, SheetRow
from scattergate.files.tables.table import Table
from scattergate.files.wells import well_key

FCS_SUFFIXES = (".fcs", ".lmd")
# Comparing a name with all of a folder's takes a moment, and a whole sheet may have gone astray.
_MOST_SUGGESTIONS = 10


class Sheet(Struct, frozen=True):
    """An entry's name is "" where its cell is more than a path down from the sheet's folder."""

    entries: list[Entry]
    notes: list[InputNote]


class SheetError(InputError):
    """All of a sheet's problems. `entries` are its rows as far as they can be read, for further checks."""

    entries: tuple[Entry, ...] = ()
    cells: tuple[CellProblem, ...] = ()


def read_sheet(table: Table, folder: Path, strict: bool) -> Sheet:
    """A sheet's entries. All of its problems are raised at once.

    Args:
        table: Its cells.
        folder: The one from which its paths lead.
        strict: Adds the problems that matter only in training, such as a missing file.
    """
    columns = [column_name(heading) for heading in table.header]
    misnamed = "" if "file" in columns else column_of_files(table)
    reader = RowReader(table, ["file" if misnamed and column == misnamed else column for column in columns])
    if misnamed:
        reader.problem(f'no column is headed "file". Is "{misnamed}" meant? Head it so.')
    named_rows = [row for row in reader.rows if row["file"]]
    files = find_files(dict.fromkeys(row["file"] for row in named_rows), folder)
    check = _FileCheck(reader, files.paths)
    entries = []
    for row in reader.rows:
        entries.append(reader.entry(row, plain_name(row["file"]), files.paths.get(row["file"], Path())))
        if not row["file"]:
            reader.problem("file is empty. Name the sample's file, or delete the row.", row)
        elif strict:
            check.is_there_once(row)
    if strict:
        reader.check_for_fractions(entries)
    if strict or any(entry.reference for entry in entries):
        reader.check_batches(named_rows)
    if reader.problems:
        error = SheetError("\n".join(reader.problems))
        error.entries = tuple(entries)
        error.cells = tuple(reader.cell_problems)
        raise error

    short_name = Path(table.name).name
    notes: list[InputNote] = []
    if files.presumed:
        notes.append(FilesFoundBesideSheet(short_name, files.presumed[0]))
    for column, cell in reader.ambiguous_amounts.items():
        notes.append(AmbiguousAmount(short_name, column, cell))
    return Sheet(entries, notes)


def column_of_files(table: Table) -> str:
    """The heading over the first FCS file's name, or else one that is nearly `file`. It is "" if there is neither."""
    _, first_row = next(table.rows(), (0, []))
    for heading, cell in zip(table.header, first_row, strict=False):
        if cell.strip().lower().endswith(FCS_SUFFIXES):
            return column_name(heading)
    return next((heading for heading in table.header if re.match(r"(fcs[\W_]*)?file", heading.lower())), "")


class _FileCheck:
    def __init__(self, reader: RowReader, paths: dict[str, Path]) -> None:
        self._reader = reader
        self._paths = paths
        self._listed = set(paths.values())
        self._first_rows: dict[tuple[Path, str], int] = {}
        self._missing = 0

    def is_there_once(self, row: SheetRow) -> None:
        cell = row["file"]
        path = self._paths[cell]
        if not is_file(path):
            advice = f"Give the path of one file, from the sheet's folder.{self._suggestion(path)}"
            self._reader.problem(f"{cell} was not found. {advice}", row)
            return
        first = self._first_rows.setdefault((path.resolve(), well_key(row["well"])), row.number)
        if first != row.number:
            self._reader.problem(f"{cell} is listed twice, first in row {first}. Keep one.", row)

    def _suggestion(self, path: Path) -> str:
        self._missing += 1
        if self._missing > _MOST_SUGGESTIONS:
            return ""
        return did_you_mean(path.name, [child.name for child in children(path.parent) if child not in self._listed])
