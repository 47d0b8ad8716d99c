"""The table of populations with a row a sample, as CSV and as a workbook."""

import datetime
import io
import re
import zipfile
from collections.abc import Sequence
from typing import Any

from scattergate.errors import InputError
from scattergate.files.output import Row, columns_of, csv_bytes
from scattergate.interface import Interface, Option
from scattergate.model.census import Census
from scattergate.report.summary import SummaryRow
from scattergate.report.wording.numbers import counted

WIDE_FILES = ("populations_wide.csv", "populations_wide.xlsx")
_FIRST = ("file", "status")
_AFTER_THE_SHEET = ("viability_percent", "viability_low", "viability_high", "events")
_NOT_OF_THE_SHEET = (*_FIRST, *_AFTER_THE_SHEET, "parent_events", "live_percent", "note")
_MOST_COLUMNS = 16_384
# With a leading zero, a number is a name, such as mouse 007.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,11})(\.\d+)?")
# The earliest date that a zip file can hold. With a fixed one, the same table gives the same bytes.
_NO_DATE = datetime.datetime(1980, 1, 1)


def wide_rows(
    rows: Sequence[SummaryRow], censuses: Sequence[Census], medians: Sequence[str], interface: Interface
) -> list[Row]:
    """A sample that was not gated has an empty census, and keeps its row."""
    figures = [_population_cells(census, medians) for census in censuses]
    empty = dict.fromkeys(columns_of(figures))
    wide = []
    for row, census, cells in zip(rows, censuses, figures, strict=True):
        of_sheet = [column for column in row if column not in _NOT_OF_THE_SHEET]
        own = {column: row[column] for column in (*_FIRST, *of_sheet, *_AFTER_THE_SHEET)}
        note = " ".join([*map(interface.spell, census.notes), row["note"]]).strip()
        wide.append(own | empty | cells | {"status": row.status.value, "note": note})
    return wide


def empty_cells(censuses: Sequence[Census]) -> list[str]:
    """One note, if any gated sample lacks a figure."""
    incomplete = [census for census in censuses if census.notes]
    if not incomplete:
        return []
    samples = counted(len(incomplete), "sample", "samples")
    return [f"{WIDE_FILES[0]} has empty cells for {samples}. Its notes say why, as in: {incomplete[0].notes[0]}"]


def _population_cells(census: Census, medians: Sequence[str]) -> Row:
    cells: Row = {}
    for population in census.populations:
        cells[f"{population.path} count"] = population.count
        cells[f"{population.path} percent of parent"] = population.percent_of_parent
        for channel, median in zip(medians, population.medians, strict=True):
            cells[f"{population.path} median {channel}"] = median
    return cells


def wide_files(rows: Sequence[Row]) -> dict[str, bytes]:
    """By file name."""
    return dict(zip(WIDE_FILES, (csv_bytes(rows), _workbook(rows)), strict=True))


def _workbook(rows: Sequence[Row]) -> bytes:
    # `apply` without gates must start fast, and without this library.
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter
    from openpyxl.writer.excel import ExcelWriter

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
