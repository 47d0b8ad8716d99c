"""Which column of a lab's table is which column of the sheet."""

import re
from collections.abc import Hashable, Sequence
from pathlib import PureWindowsPath

from msgspec import Struct

from scattergate.errors import InputError
from scattergate.files.conditions import level
from scattergate.files.dates import readings_of_dates
from scattergate.files.lab_table import LabTable
from scattergate.files.sheet_columns import COLUMNS, plain_heading
from scattergate.files.units import read_amount, split_heading, written_unit
from scattergate.files.wells import well_key

_IDENTIFYING = ("file", "well", "batch")
_EXTENSION = re.compile(r"\.(fcs|lmd)$")


class Key(Struct, frozen=True):
    """A column of each, with every cell in a form that is equal where two cells mean the same."""

    in_sheet: str
    in_table: str
    of_sheet: list[Hashable]
    of_table: list[Hashable]

    @property
    def shared(self) -> set[Hashable]:
        return set(self.of_sheet).intersection(self.of_table) - {""}


def find_keys(rows: Sequence[dict[str, str]], table: LabTable) -> list[Key]:
    """Columns pair by their headings, or else by their values. Dates always pair with batches that are dates."""
    theirs = [column for column in table.columns if _can_be_key(column)]
    ours = [column for column in rows[0] if _can_be_key(column) and any(row[column] for row in rows)]
    keys: list[Key] = []
    for column in ours:
        free = [other for other in theirs if all(key.in_table != other for key in keys)]
        key = _partner(column, [row[column] for row in rows], free, table)
        if key and column == "file" and _names_each_file_once(key):
            return [key]
        if key:
            keys.append(key)
    return _without_replaced_batch(keys, rows, table)


def _can_be_key(column: str) -> bool:
    return column in _IDENTIFYING or column not in COLUMNS


def _names_each_file_once(key: Key) -> bool:
    """The table's other columns then only add to the sheet, or correct it."""
    return len(set(key.of_sheet)) == len(key.of_sheet) and len(set(key.of_table)) == len(key.of_table)


def _without_replaced_batch(keys: list[Key], rows: Sequence[dict[str, str]], table: LabTable) -> list[Key]:
    """A table may call its batches `day1`, as the folders are called, while the sheet has their dates."""
    for position, key in enumerate(keys):
        if key.in_sheet != "batch" or key.shared:
            continue
        for column in rows[0]:
            other = _key(column, [row[column] for row in rows], key.in_table, table)
            if column not in COLUMNS and other.shared:
                return [*keys[:position], other, *keys[position + 1 :]]
    return keys


def _partner(column: str, cells: list[str], free: Sequence[str], table: LabTable) -> Key | None:
    candidates = [_key(column, cells, other, table) for other in free]
    for key in candidates:
        if plain_heading(key.in_table) == plain_heading(column):
            return key
    if column == "batch" and readings_of_dates(cells):
        dated = [key for key in candidates if readings_of_dates([row[key.in_table] for row in table.rows])]
        if dated:
            return max(dated, key=lambda key: len(key.shared))
        for key in candidates:
            if plain_heading(key.in_table) == "date":
                return key
    likely = [key for key in candidates if key.in_table not in _IDENTIFYING and _shares_its_values(key)]
    most = max((len(key.shared) for key in likely), default=0)
    best = [key for key in likely if len(key.shared) == most]
    return best[0] if len(best) == 1 else None


def _shares_its_values(key: Key) -> bool:
    """Any two columns that count 1, 2, 3 do so, which shows nothing."""
    shared = key.shared
    counting = {level(str(number)) for number in range(len(shared) + 1)}
    return len(shared) > 1 and 2 * len(shared) >= len(set(key.of_sheet) - {""}) and not shared <= counting


def _key(column: str, ours: list[str], other: str, table: LabTable) -> Key:
    theirs = [row[other] for row in table.rows]
    if column == "file":
        depth = min((len(PureWindowsPath(cell).parts) for cell in filter(None, ours + theirs)), default=1)
        return Key(column, other, _file_keys(ours, depth), _file_keys(theirs, depth))
    if column == "well":
        return Key(column, other, list(map(well_key, ours)), list(map(well_key, theirs)))
    if column == "batch" and readings_of_dates(ours) and readings_of_dates(theirs):
        return _dates_key(ours, other, table)
    ours_in_units = _with_unit(ours, column)
    theirs_in_units = _with_unit(theirs, other)
    if any(map(written_unit, ours_in_units)) and any(map(written_unit, theirs_in_units)):
        return Key(column, other, list(map(level, ours_in_units)), list(map(level, theirs_in_units)))
    return Key(column, other, _number_keys(ours), _number_keys(theirs))


def _file_keys(cells: Sequence[str], depth: int) -> list[Hashable]:
    return [_EXTENSION.sub("", "/".join(PureWindowsPath(cell).parts[-depth:]).casefold()) for cell in cells]


def _with_unit(cells: Sequence[str], heading: str) -> list[str]:
    """Bare numbers get the unit of their heading. Cells that are no amounts are left out of the question."""
    _, unit = split_heading(heading)
    completed = []
    for cell in cells:
        is_bare = read_amount(cell) is not None and not written_unit(cell)
        completed.append(f"{cell} {unit}".strip() if is_bare else cell)
    return completed


def _number_keys(cells: Sequence[str]) -> list[Hashable]:
    """For when one side has no unit. 1 mM and 1 M would then be one, so several units keep theirs."""
    units = {written_unit(cell) for cell in cells} - {""}
    if len(units) != 1:
        return list(map(level, cells))
    return [level(cell.removesuffix(written_unit(cell)).strip()) for cell in cells]


def _dates_key(batches: list[str], column: str, table: LabTable) -> Key:
    """Of day first and month first, the order that gives more of the files' own days."""
    ours: list[Hashable] = list(readings_of_dates(batches)[0])
    cells = [row[column] for row in table.rows]
    keys = [Key("batch", column, ours, list(days)) for days in readings_of_dates(cells)]
    keys.sort(key=lambda key: -len(key.shared))
    if len(keys) > 1 and keys[0].shared and len(keys[0].shared) == len(keys[1].shared):
        matches = [[day if day in ours else "" for day in key.of_table] for key in keys[:2]]
        if matches[0] != matches[1]:
            raise InputError(
                f'{table.name}: under {column}, does the day or the month come first in "{cells[0]}"? '
                "Write the dates as 2024-02-14."
            )
    return keys[0]
