"""The sheet: a row a sample."""

import difflib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import Any

from scattergate.errors import InputError
from scattergate.files.entry import Entry, well_position
from scattergate.files.tables.events import is_event_header
from scattergate.files.tables.table import Table

MAX_ROWS = 100_000
_COUNTS = ("cfu_percent", "colonies", "dilution", "cells_plated")
_COLUMNS = ("file", "well", "control", "batch", "stained", "reference", *_COUNTS)
_SPELLINGS = {column.replace("_", ""): column for column in _COLUMNS} | {"filename": "file", "wellid": "well"}
_YES_NO = dict.fromkeys(["yes", "y", "true", "1", "x"], True) | dict.fromkeys(["no", "n", "false", "0"], False)
_CHOICES: dict[str, tuple[dict[str, Any], str]] = {
    "control": ({"": "", "live": "live", "dead": "dead"}, "live or dead"),
    "stained": ({"": True, **_YES_NO}, "yes or no"),
    "reference": ({"": False, **_YES_NO}, "yes or no"),
}
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]


def _column(heading: str) -> str:
    letters = re.sub(r"[\W_]", "", heading.lower().replace("%", "percent"))
    return _SPELLINGS.get(letters, heading.strip())


def is_sheet_header(cells: list[str]) -> bool:
    return "file" in map(_column, cells) and not is_event_header(cells)


class _Folder:
    """Finds files as a sheet from Windows names them: with backslashes, a drive, or in another letter case."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._listings: dict[Path, dict[str, list[Path]]] = {}

    def find(self, written: str) -> Path:
        plain = self._root / written.replace("\\", "/")
        path = PureWindowsPath(written)
        tails = [path.parts[start:] for start in range(1, len(path.parts))] if path.drive else [path.parts]
        try:
            return plain if plain.is_file() else next(filter(None, map(self._walk, tails)), plain)
        except (OSError, ValueError):
            return plain

    def _walk(self, parts: Sequence[str]) -> Path | None:
        here = self._root
        for part in parts:
            if here not in self._listings:
                self._listings[here] = {"..": [here / ".."]}
                for child in here.iterdir() if here.is_dir() else ():
                    self._listings[here].setdefault(child.name.casefold(), []).append(child)
            matches = self._listings[here].get(part.casefold(), [])
            if len(matches) != 1:
                return None
            here = matches[0]
        return here


def _heading_problems(columns: list[str]) -> list[str]:
    problems = [f'two columns are headed "{name}". Keep one.' for name, n in Counter(columns).items() if name and n > 1]
    absent = [column for column in _COLUMNS if column not in columns]
    for heading in columns:
        if heading not in _COLUMNS:
            close = difflib.get_close_matches(heading.lower(), absent, 1, 0.85)
            if heading.lower().startswith("cfu") and {"cfu_percent", "colonies"} <= set(absent):
                close = ["cfu_percent"]
            if close:
                problems.append(f'is the column "{heading}" meant as {close[0]}? Head it so, or name it less alike.')
    return problems


def _count(table: Table, column: str, cell: str) -> float | None:
    if not cell:
        return None
    value = table.number(re.sub(r"^1 ?[:/] ?|[xX]$", "", cell) if column == "dilution" else cell)
    if column == "dilution" and value < 1:
        raise ValueError("below 1. Give the dilution as a fold, such as 1000.")
    if not 0 <= value < 1e15 or (column == "cells_plated" and value == 0):
        raise ValueError("which no plate can give. Correct it, or leave the cell empty.")
    return value


def _batch_problems(batches: dict[int, str]) -> list[str]:
    """One day under two names would be validated against itself."""
    if any(batches.values()) and not all(batches.values()):
        return [f"row {row}: batch is empty, while others have one. Fill it in." for row in batches if not batches[row]]
    seen: dict[tuple[int, ...], str] = {}
    problems = []
    for batch in dict.fromkeys(batches.values()):
        parts = re.findall(r"\d+|" + "|".join(_MONTHS), batch.lower())
        if len(parts) == 3:
            day = tuple(sorted(int(part) % 100 if part.isdigit() else _MONTHS.index(part) + 1 for part in parts))
            other = seen.setdefault(day, batch)
            if re.sub(r"\d", "0", other) != re.sub(r"\d", "0", batch):
                problems.append(f'are the batches "{other}" and "{batch}" one day? Write all dates the same way.')
    return problems


def read_sheet(table: Table, folder: Path, strict: bool) -> list[Entry]:
    """All problems are raised at once. `strict` adds those that matter only in training, such as a missing file."""
    columns = [_column(heading) for heading in table.header]
    problems = _heading_problems(columns)
    files = _Folder(folder)
    entries: dict[int, Entry] = {}
    first_row: dict[object, int] = {}
    batch_names: dict[str, str] = {}
    written_counts = []
    for number, cells in islice(table.rows(), MAX_ROWS + 1):
        row = {column: cell.strip() for column, cell in zip(columns, cells, strict=True) if column}
        values: dict[str, Any] = {}
        for column in (*_CHOICES, *_COUNTS):
            cell = row.get(column, "")
            try:
                if column in _COUNTS:
                    values[column.removesuffix("_percent")] = _count(table, column, cell)
                else:
                    values[column] = _CHOICES[column][0][cell.lower()]
            except KeyError:
                problems.append(f'row {number}: {column} is "{cell}". Write {_CHOICES[column][1]}, or leave it empty.')
            except ValueError as error:
                problems.append(f'row {number}: {column} is "{cell}", {error}')
        if not row["file"]:
            problems.append(f"row {number}: file is empty. Name the sample's file, or delete the row.")
            continue
        path, well, batch = files.find(row["file"]), row.get("well", ""), " ".join(row.get("batch", "").split())
        if strict and not path.is_file():
            problems.append(f"row {number}: {row['file']} was not found. Give its path from the sheet's folder.")
        elif (
            strict and (first := first_row.setdefault((path.resolve(), well_position(well) or well), number)) != number
        ):
            problems.append(f"row {number}: {row['file']} is listed twice, first in row {first}. Keep one.")
        written_counts.append(row.get("cfu_percent", ""))
        entries[number] = Entry(
            row["file"].replace("\\", "/"),
            path.absolute(),
            well,
            batch=batch_names.setdefault(batch.casefold(), batch),
            condition={column: cell for column, cell in row.items() if column not in _COLUMNS},
            **values,
        )
    counts = [entry.cfu for entry in entries.values() if entry.cfu is not None]
    if strict and counts and 0 < max(counts) <= 1.5 and not all("%" in cell for cell in written_counts if cell):
        problems.append(
            f"cfu_percent runs only from {min(counts):g} to {max(counts):g}. Are these fractions? If so, multiply "
            'them by 100. If they are percentages, write them with the sign, as in "0.5%".'
        )
    if strict or any(entry.reference for entry in entries.values()):
        problems += _batch_problems({number: entry.batch for number, entry in entries.items()})
    if not problems and not 0 < len(entries) <= MAX_ROWS:
        problems.append(f"a sheet needs from 1 to {MAX_ROWS:,} rows under its header, one for each sample.")
    if problems:
        raise InputError("\n".join(f"{table.name}{',' if p.startswith('row') else ':'} {p}" for p in problems))
    return _with_plain_numbers(table, list(entries.values()))


def _with_plain_numbers(table: Table, entries: list[Entry]) -> list[Entry]:
    """Doses and times with decimal commas get points, like the rest of our output."""

    def plain(cell: str) -> str:
        try:
            return f"{table.number(cell):.12g}" if "," in cell and "%" not in cell else cell
        except ValueError:
            return cell

    return [replace(entry, condition={key: plain(cell) for key, cell in entry.condition.items()}) for entry in entries]
