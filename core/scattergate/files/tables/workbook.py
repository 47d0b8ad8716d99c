"""An xlsx workbook's cells as a spreadsheet shows them. This needs the [report] extra."""

import io
import re
import zipfile
from typing import Any

import openpyxl
from openpyxl.worksheet.cell_range import CellRange

from scattergate.errors import InputError
from scattergate.files.tables.numbers import cell_text
from scattergate.files.tables.table import Table

_MERGED_RANGE = re.compile(rb"mergeCell ref=.([A-Z]+\d+:[A-Z]+\d+)")


def read_worksheets(content: bytes, name: str, largest_bytes: int) -> list[Table]:
    """A table for each worksheet.

    Args:
        content: The file.
        name: What messages call it.
        largest_bytes: The most that it may unpack to.
    """
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > largest_bytes:
                raise ValueError(f"it unpacks to more than {largest_bytes:,} bytes")
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            return [Table(name, _rows(worksheet, archive)) for worksheet in book.worksheets]
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise InputError(f"{name} cannot be read as a workbook ({error}). Save it again as .xlsx or CSV.") from error


def _rows(worksheet: Any, archive: zipfile.ZipFile) -> list[list[str]]:
    # Some programs write a wrong size, beyond which rows would be lost.
    worksheet.reset_dimensions()
    rows = []
    for cells in worksheet.iter_rows():
        rows.append([_as_shown(cell) for cell in cells])
    # openpyxl lists merged cells only if it holds every cell as an object, which a table of events cannot afford.
    for merged in _MERGED_RANGE.findall(archive.read(worksheet._worksheet_path)):
        _fill_down(rows, CellRange(merged.decode()))
    return rows


def _as_shown(cell: Any) -> str:
    """A workbook stores 45% as 0.45. A percent sign that its format quotes or escapes is only decoration."""
    if isinstance(cell.value, int | float) and re.search(r'(?<!["\\])%', cell.number_format):
        return cell_text(100.0 * cell.value) + "%"
    return cell_text(cell.value)


def _fill_down(rows: list[list[str]], merged: CellRange) -> None:
    """A time or a count that is merged over several rows is meant for each, but is stored only in the first."""
    column = merged.min_col - 1
    covered = rows[merged.min_row - 1 : merged.max_row]
    if not covered or column >= len(covered[0]):
        return
    for row in covered[1:]:
        if any(row):
            row.extend([""] * (column + 1 - len(row)))
            row[column] = covered[0][column]
