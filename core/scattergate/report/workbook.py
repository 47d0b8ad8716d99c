"""The table of populations as an xlsx workbook."""

import datetime
import io
import re
import zipfile
from collections.abc import Sequence
from typing import Any

from openpyxl import Workbook
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter
from openpyxl.writer.excel import ExcelWriter

from scattergate.errors import InputError
from scattergate.files.output import Row, columns_of
from scattergate.interface import Option

_MOST_COLUMNS = 16_384
# With a leading zero, a number is a name, such as mouse 007.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,11})(\.\d+)?")
# The earliest date that a zip file can hold. With a fixed one, the same table gives the same bytes.
_NO_DATE = datetime.datetime(1980, 1, 1)


def workbook_bytes(rows: Sequence[Row]) -> bytes:
    columns = columns_of(rows)
    if len(columns) > _MOST_COLUMNS:
        raise InputError(f"A workbook holds {_MOST_COLUMNS:,} columns. Give fewer channels to {Option.MEDIANS}.")
    book = Workbook()
    book.properties.created = book.properties.modified = _NO_DATE
    sheet = book.active
    sheet.title = "Populations"
    for place, column in enumerate(columns, 1):
        heading = _put(sheet.cell(1, place), column)
        heading.font = Font(bold=True)
        heading.alignment = Alignment(wrap_text=True, vertical="top")
        for number, row in enumerate(rows, 2):
            _put(sheet.cell(number, place), _typed(column, row.get(column)))
        longest = max(len(str(row.get(column) or "")) for row in rows)
        sheet.column_dimensions[get_column_letter(place)].width = min(max(longest + 2, min(len(column), 22) + 2), 60)
    sheet.freeze_panes = "B2"
    sheet.auto_filter.ref = sheet.dimensions
    content = io.BytesIO()
    ExcelWriter(book, zipfile.ZipFile(content, "w")).save()
    return _undated(content)


def _typed(column: str, value: Any) -> Any:
    """A sheet's doses are text to us, and must be numbers to be plotted."""
    if column != "file" and isinstance(value, str) and _PLAIN_NUMBER.fullmatch(value):
        return float(value)
    return value


def _put(cell: Any, value: Any) -> Any:
    """Text stays text, even if it starts like a formula."""
    if isinstance(value, str) and value:
        cell.value = "".join(letter if letter.isprintable() else "?" for letter in value)
        cell.data_type = "s"
    elif value != "":
        cell.value = value
    return cell


def _undated(workbook: io.BytesIO) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(workbook) as source, zipfile.ZipFile(content, "w") as archive:
        for name in source.namelist():
            archive.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return content.getvalue()
