"""A sheet as the page edits it: a copy in the project's folder, with the paths leading from there."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scattergate.errors import InputError, listed
from scattergate.files.draft import Cells, cell_for, draft_sheet
from scattergate.files.entry import Entry
from scattergate.files.inputs import read_inputs
from scattergate.files.join import join
from scattergate.files.lab_table import read_lab_table
from scattergate.files.names import without_dots
from scattergate.files.output import as_typed, csv_bytes, whole_file
from scattergate.files.sheet import SheetError
from scattergate.files.sheet_columns import column_name, heading_problems, is_sheet_header
from scattergate.files.sheet_paths import children, find_files
from scattergate.files.sheet_rows import CellProblem
from scattergate.files.sources import is_fcs, is_hidden
from scattergate.files.stamp import file_stamp
from scattergate.files.tables.read import any_table, is_table_file, read_table
from scattergate.report.wording.sheet import draft_notes, join_notes
from scattergate.workflows.look import readable

_TO_FILL = ("batch", "control", "cfu_percent")
_LARGEST_SHEET_BYTES = 1_000_000
_MOST_TUBES = 5_000
FIRST_ROW = 2


def first_rows(folder: Path, home: Path) -> tuple[list[Cells], list[str]]:
    """The rows of the folder's own sheet if it has one, or else of its FCS files. And what to know about them."""
    own = _own_sheet(folder)
    if own is None:
        draft = draft_sheet([folder], home)
        rows = draft.rows
        notes = draft_notes(draft)
    else:
        rows = read_lab_table(own).rows
        files = find_files([row["file"] for row in rows if row["file"]], folder).paths
        rows = [row | {"file": cell_for(without_dots(files[row["file"]]), home)} for row in rows if row["file"]]
        notes = [f"The tubes are those of your {own.name}. You are editing a copy, and that file stays as it is."]
        unlisted = _unlisted(folder, set(map(without_dots, files.values())))
        if unlisted:
            notes.append(f"It leaves out {listed(unlisted, 4)}.")
    if len(rows) > _MOST_TUBES:
        raise InputError(
            f"{folder} has {len(rows):,} tubes, and the app takes {_MOST_TUBES:,}. Choose one experiment's folder."
        )
    return [row | {column: row.get(column, "") for column in _TO_FILL} for row in rows], notes


def _unlisted(folder: Path, in_sheet: set[Path]) -> list[str]:
    own_files = filter(is_fcs, sorted(children(without_dots(folder))))
    return [path.name for path in own_files if not is_hidden(path) and path not in in_sheet]


def _own_sheet(folder: Path) -> Path | None:
    tables = [path for path in children(folder) if is_table_file(path) and not path.name.startswith((".", "~$"))]
    for path in sorted(tables, key=lambda path: (path.stem.casefold() != "samples", path.name)):
        if path.suffix.lower() in (".xls", ".ods") or not 0 < path.stat().st_size <= _LARGEST_SHEET_BYTES:
            continue
        try:
            if read_table(path, path.name, is_sheet_header):
                return path
        except InputError:
            if path.stem.casefold() == "samples":
                raise
    return None


def write_rows(path: Path, rows: Sequence[Cells]) -> None:
    with whole_file(path) as file:
        file.write(csv_bytes(rows))


@dataclass
class OpenSheet:
    """One tab's hold on a sheet. It never overwrites what another tab, or a spreadsheet, has saved meanwhile."""

    path: Path

    def __post_init__(self) -> None:
        self._stamp = file_stamp(self.path)
        table = any_table(self.path, is_sheet_header)
        columns = [column_name(as_typed(heading)) for heading in table.header]
        if "file" not in columns:
            raise InputError(
                f'{self.path} has lost its column "file". Put it back, or delete the sheet to start again.'
            )
        self.rows: list[Cells] = []
        for _, cells in table.rows():
            row = dict(zip(columns, map(as_typed, cells), strict=True))
            self.rows.append({"file": row["file"]} | row)

    def save(self, columns: Sequence[str], cells: Sequence[Sequence[str]]) -> None:
        names = [column_name(column) for column in columns]
        repeated = heading_problems(names, checks_spelling=False)
        if repeated or not all(names):
            raise InputError(f"Not saved: {repeated[0] if repeated else 'a column has no heading. Give it one.'}")
        if not cells:
            raise InputError("Not saved: a sheet needs at least one tube.")
        self._replace([dict(zip(names, row, strict=True)) for row in cells])

    def add_table(self, table: Path) -> list[str]:
        """Joins a lab's own table to it, and says what matched."""
        rows, joined = join([{"batch": ""} | row for row in self.rows], read_lab_table(table))
        self._replace([{"file": row["file"]} | row for row in rows])
        return join_notes(joined)

    def _replace(self, rows: list[Cells]) -> None:
        if file_stamp(self.path) != self._stamp:
            raise InputError(f"Not saved: {self.path.name} was changed in another tab or program. Reload this page.")
        write_rows(self.path, rows)
        self._stamp = file_stamp(self.path)
        self.rows = rows

    def problems(self) -> list[CellProblem]:
        try:
            read_inputs(self.path, strict=True)
        except SheetError as error:
            return list(error.cells)
        except InputError as error:
            return [CellProblem(None, "", error.template)]
        return []


def unreadable(entries: Sequence[Entry]) -> dict[int, str]:
    """By position, why a file that is there cannot be read. A missing one is a problem of the sheet itself."""
    _, causes = readable(entries)
    return {position: cause for position, cause in causes.items() if Path(str(entries[position].source)).is_file()}
