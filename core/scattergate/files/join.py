"""A lab's table joined to a sheet. What does not match is listed, and never guessed."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from scattergate.errors import InputError, listed
from scattergate.files.join_keys import Key, find_keys
from scattergate.files.lab_table import LabTable
from scattergate.files.sheet_columns import COLUMNS

_COUNTS = ("cfu_percent", "colonies", "dilution", "cells_plated")


class Joined(Struct, frozen=True):
    """What became of one table.

    Attributes:
        pairs: The columns that it was joined by, as the sheet and the table head them.
        without_row: The files that no row of it matches.
        without_file: The places of its rows that match no file, each with its values.
        undecided: The files that several rows match, which differ in `differing`. Those cells stay empty.
        across_batches: The files whose count also matches another batch's files. It stays empty.
    """

    table: str
    pairs: list[tuple[str, str]]
    matched: int
    without_row: list[str]
    without_file: list[str]
    undecided: list[str]
    differing: list[str]
    across_batches: list[str]


def join(rows: Sequence[dict[str, str]], table: LabTable) -> tuple[list[dict[str, str]], Joined]:
    """The sheet's rows with the table's columns. A part of the names takes the heading of its partner."""
    keys = find_keys(rows, table)
    ours = list(zip(*(key.of_sheet for key in keys), strict=True))
    theirs = list(zip(*(key.of_table for key in keys), strict=True))
    if not set(ours).intersection(theirs):
        raise InputError(_why_nothing_matches(rows, table, keys))
    matching: dict[Hashable, list[dict[str, str]]] = defaultdict(list)
    for values, row in zip(theirs, table.rows, strict=True):
        matching[values].append(row)
    batches: dict[Hashable, set[str]] = defaultdict(set)
    for values, row in zip(ours, rows, strict=True):
        batches[values].add(row["batch"])

    headings = {key.in_sheet: key.in_table for key in keys if not {key.in_sheet, key.in_table} & set(COLUMNS)}
    added = [column for column in table.columns if all(key.in_table != column for key in keys)]
    outcome = Joined(table.name, [(key.in_sheet, key.in_table) for key in keys], 0, [], [], [], [], [])
    joined_rows = []
    for values, row in zip(ours, rows, strict=True):
        joined = {headings.get(column, column): cell for column, cell in row.items()}
        cells = _agreed_cells(matching.get(values, []), added, row["file"], outcome)
        if len(batches[values]) > 1 and any(cells.get(column) for column in _COUNTS):
            outcome.across_batches.append(row["file"])
            cells = {column: cell for column, cell in cells.items() if column not in _COUNTS}
        for column in added:
            joined[column] = cells.get(column) or joined.get(column, "")
        joined_rows.append(joined)
    for values, row, place in zip(theirs, table.rows, table.places, strict=True):
        if values not in batches:
            outcome.without_file.append(f"{place} ({', '.join(row[key.in_table] for key in keys)})")
    return joined_rows, replace(outcome, matched=len(rows) - len(outcome.without_row))


def _agreed_cells(
    matches: Sequence[dict[str, str]], columns: Sequence[str], file: str, outcome: Joined
) -> dict[str, str]:
    """Adds to `outcome` what there is to say of this file."""
    if not matches:
        outcome.without_row.append(file)
        return {}
    differing = [column for column in columns if len({row[column] for row in matches}) > 1]
    if differing:
        outcome.undecided.append(file)
        outcome.differing.extend(column for column in differing if column not in outcome.differing)
    if set(differing).intersection(_COUNTS):
        # Colonies mean nothing beside another plate's dilution.
        differing += _COUNTS
    return {column: matches[0][column] for column in columns if column not in differing}


def _why_nothing_matches(rows: Sequence[dict[str, str]], table: LabTable, keys: Sequence[Key]) -> str:
    if not keys:
        filled = [column for column in rows[0] if any(row[column] for row in rows)]
        ours = [f"{column} (such as {next(row[column] for row in rows if row[column])})" for column in filled]
        return (
            f"{table.name} shares no column with the files. It has {listed(table.columns)}, and they have "
            f"{listed(ours)}. Head one of its columns as one of theirs."
        )
    lines = [f"No row of {table.name} matches a file. Write its values as the files have them, or rename the column."]
    for key in [key for key in keys if not key.shared] or keys:
        in_table = listed(dict.fromkeys(row[key.in_table] for row in table.rows), 4)
        in_sheet = listed(dict.fromkeys(row[key.in_sheet] for row in rows), 4)
        lines.append(f"Its {key.in_table} has {in_table}, and the files' {key.in_sheet} has {in_sheet}.")
    return "\n".join(lines)
