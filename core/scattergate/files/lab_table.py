"""A lab's own table, to be joined to a sheet: a list of counts or conditions, or plates drawn as grids."""

import csv
import io
import re
from pathlib import Path
from typing import Any

from msgspec import Struct

from scattergate.errors import InputError
from scattergate.files.sheet_columns import COLUMNS, column_name, is_sheet_header
from scattergate.files.sheet_rows import RowReader
from scattergate.files.tables.read import any_table, has_several_cells
from scattergate.files.tables.table import Table
from scattergate.files.wells import well_key


class LabTable(Struct, frozen=True):
    """Numbers have a decimal point, as in the sheet that they go into. `places` names each row for a message."""

    name: str
    rows: list[dict[str, str]]
    places: list[str]

    @property
    def columns(self) -> list[str]:
        return list(self.rows[0])


def read_lab_table(source: Any) -> LabTable:
    """`source` is a path or a DataFrame."""
    table = any_table(source, _is_known_header)
    is_layout = _is_grid_header(table.header)
    if is_layout:
        table = _wells_of_grids(table)
    reader = RowReader(table, [column_name(heading) for heading in table.header], checks_spelling=False)
    rows = []
    for row in reader.rows:
        rows.append({column: reader.amount(row, column) for column in row.cells})
    for column in reader.ambiguous_amounts:
        reader.refuse_ambiguous(column)
    if reader.problems:
        raise InputError("\n".join(reader.problems))
    places = [f"well {row['well']}" if is_layout else f"row {row.number}" for row in reader.rows]
    return LabTable(Path(table.name).name, rows, places)


def _is_known_header(cells: list[str]) -> bool:
    has_our_column = any(column_name(cell) in COLUMNS for cell in cells)
    return _is_grid_header(cells) or is_sheet_header(cells) or (has_our_column and has_several_cells(cells))


def _is_grid_header(cells: list[str]) -> bool:
    numbers = [cell.strip().lstrip("0") for cell in cells[1:] if cell.strip()]
    return len(numbers) > 1 and numbers == [str(number) for number in range(1, len(numbers) + 1)]


def _wells_of_grids(table: Table) -> Table:
    """Each grid is a column. It is named in its corner, or on the line above it, or else after the file."""
    grids: list[tuple[str, dict[str, str]]] = []
    numbers: list[str] = []
    title = ""
    for cells in table.records():
        first = cells[0].strip() if cells else ""
        is_plate_row = bool(grids and re.fullmatch("[A-Pa-p]", first))
        if is_plate_row:
            for number, cell in zip(numbers, cells[1:], strict=False):
                if number.strip() and cell.strip():
                    grids[-1][1][well_key(first + number.strip())] = cell
        elif _is_grid_header(cells):
            corner = first if re.search(r"\w", first) else ""
            grids.append((corner or title or Path(table.name).stem, {}))
            numbers = cells[1:]
            title = ""
        elif first:
            title = first
    wells: dict[str, str] = {}
    for _, grid in grids:
        wells |= grid
    text = io.StringIO()
    writer = csv.writer(text, delimiter=table.delimiter or "\t")
    writer.writerow(["well", *(name for name, _ in grids)])
    for well in wells:
        writer.writerow([well, *(grid.get(well, "") for _, grid in grids)])
    # The delimiter is kept, since it is evidence of the decimal mark.
    return Table(table.name, text.getvalue().splitlines(keepends=True), table.delimiter or "\t")
