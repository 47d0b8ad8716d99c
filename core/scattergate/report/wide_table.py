"""The table of populations with a row a sample, as CSV and as a workbook."""

from collections.abc import Sequence

from scattergate.files.output import Row, columns_of, csv_bytes
from scattergate.interface import Interface
from scattergate.model.census import Census
from scattergate.report.summary import SummaryRow
from scattergate.report.wording.numbers import counted

WIDE_FILES = ("populations_wide.csv", "populations_wide.xlsx")
_FIRST = ("file", "status")
_AFTER_THE_SHEET = ("viability_percent", "viability_low", "viability_high", "events")
_NOT_OF_THE_SHEET = (*_FIRST, *_AFTER_THE_SHEET, "parent_events", "live_percent", "note")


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
    # `apply` without gates must start fast, and without openpyxl.
    from scattergate.report.workbook import workbook_bytes

    return dict(zip(WIDE_FILES, (csv_bytes(rows), workbook_bytes(rows)), strict=True))
