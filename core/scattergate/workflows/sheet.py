"""sheet: the start of a sheet, from folders of FCS files and a lab's own tables."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scattergate.errors import InputError
from scattergate.files.draft import Cells, draft_sheet
from scattergate.files.join import Joined
from scattergate.files.join import join as join_table
from scattergate.files.lab_table import read_lab_table
from scattergate.files.output import PathLike, check_destinations, csv_bytes, write_files
from scattergate.files.sources import expanded
from scattergate.report.wording.sheet import draft_notes, join_notes, next_steps, overview


@dataclass(frozen=True)
class NewSheet:
    """`notes` say what did not match, and what is left to fill in. `joins` has the whole lists, for each table."""

    rows: list[Cells]
    notes: list[str]
    joins: list[Joined]


def sheet(
    folders: PathLike | Sequence[PathLike], *, join: Any = (), out: PathLike | None = None, force: bool = False
) -> NewSheet:
    """Lists the FCS files of some folders and their subfolders, with batch, well and the parts of the names that vary.

    Args:
        folders: One or several.
        join: A table of counts or a plate layout, as a path or a DataFrame, or a list of them.
        out: The CSV file to write. Paths lead from its folder, or without it from the working one.
        force: Whether an existing `out` may be replaced.
    """
    paths = []
    for folder in [folders] if isinstance(folders, str | os.PathLike) else folders:
        paths += expanded(Path(folder))
    tables = join if isinstance(join, list | tuple) else [join]
    if out is not None:
        if Path(out).suffix.lower() != ".csv" or Path(out).is_dir():
            raise InputError(f"The sheet is one CSV file, and {out} is none. Give a name such as samples.csv.")
        read = [Path(table) for table in tables if isinstance(table, str | os.PathLike)]
        check_destinations([Path(out)], read, force)

    draft = draft_sheet(paths, Path(out).parent if out else Path())
    rows = draft.rows
    notes = draft_notes(draft)
    joins = []
    for table in tables:
        rows, joined = join_table(rows, read_lab_table(table))
        joins.append(joined)
        notes += join_notes(joined)
    rows = [_with_columns_to_fill(row) for row in rows]
    if out is not None:
        write_files({Path(out): csv_bytes(rows)}, force=force)
    return NewSheet(rows, [overview(rows), *notes, *next_steps(rows, draft.guessed)], joins)


def _with_columns_to_fill(row: Cells) -> Cells:
    to_fill = ["control"] if "colonies" in row else ["control", "cfu_percent"]
    return row | {column: row.get(column, "") for column in to_fill}
