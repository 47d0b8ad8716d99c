"""A first sheet, from folders of FCS files."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from scattergate.errors import InputError
from scattergate.files.dates import iso_date, readings_of_dates
from scattergate.files.entry import Entry
from scattergate.files.name_parts import varying_parts
from scattergate.files.names import without_dots
from scattergate.files.output import as_text
from scattergate.files.record import RECORD
from scattergate.files.sheet_rows import MAX_ROWS
from scattergate.files.sources import is_fcs, is_hidden
from scattergate.files.wells import well_key, well_position

Cells = dict[str, str]
_LARGEST_PLATE = ("P", 24)


class Draft(Struct, frozen=True):
    """`guessed` are the columns that come from names. `passed_over` are output folders of ours, with their copies."""

    rows: list[Cells]
    paths: list[Path]
    guessed: list[str]
    unreadable: list[str]
    undated: list[str]
    passed_over: list[str]


class _Tube(Struct, frozen=True):
    """`folder` leads down to the file from the folders that all files share."""

    path: Path
    folder: str
    date: str
    well: str


def draft_sheet(folders: Sequence[Path], home: Path) -> Draft:
    """A row for each sample in these folders and below them. Paths lead from `home`."""
    paths, passed_over = _fcs_files(folders)
    shared = Path(os.path.commonpath([path.parent for path in paths]))
    tubes = []
    unreadable = []
    for path in paths:
        folder = "/".join(path.parent.relative_to(shared).parts)
        try:
            samples = Entry(path.name, path).open()
        except InputError as error:
            unreadable.append(error.template)
            tubes.append(_Tube(path, folder, "", ""))
            continue
        for sample in samples:
            well = getattr(sample, "part", "") or sample.well
            tubes.append(_Tube(path, folder, iso_date(sample.date), well))

    named = varying_parts([tube.path.stem for tube in tubes])
    batches = _batches(tubes, named.get("date"))
    wells = _wells(tubes, batches, named)
    named = {heading: cells for heading, cells in named.items() if batches not in readings_of_dates(cells)}
    if len({tube.folder for tube in tubes}) > 1:
        named = {"folder": [tube.folder for tube in tubes], **named}
    columns = {"file": [cell_for(tube.path, home) for tube in tubes], "batch": batches, "well": wells, **named}
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    undated = [tube.path.name for tube in tubes if not tube.date]
    return Draft(rows, paths, list(named), unreadable, undated, passed_over)


def _fcs_files(folders: Sequence[Path]) -> tuple[list[Path], list[str]]:
    search = _Search()
    problems = []
    for folder in folders:
        if not folder.is_dir():
            problems.append(f"{folder} is not a folder. Name the folder that holds the FCS files.")
        elif not search.has_files_in(without_dots(folder)):
            problems.append(f"{folder} holds no .fcs or .lmd files, nor do its subfolders. Unpack any zip file in it.")
    if problems or not folders:
        raise InputError("\n".join(problems) or "No folder was given. Name one that holds FCS files.")
    return search.files, search.passed_over


class _Search:
    def __init__(self) -> None:
        self.files: list[Path] = []
        self.passed_over: list[str] = []
        # Links can lead in a circle, and a folder can be named beside the one that holds it.
        self._answers: dict[Path, bool] = {}

    def has_files_in(self, folder: Path) -> bool:
        real = folder.resolve()
        if real in self._answers:
            return self._answers[real]
        self._answers[real] = False
        contents = sorted((child for child in folder.iterdir() if not is_hidden(child)), key=_in_reading_order)
        own = list(filter(is_fcs, contents))
        self.files += own
        if len(self.files) > MAX_ROWS:
            raise InputError(f"There are over {MAX_ROWS:,} FCS files. Name the folders of one experiment.")
        found = [bool(own)]
        for child in filter(Path.is_dir, contents):
            if (child / RECORD).exists() and (child / "fcs").is_dir():
                self.passed_over.append(child.name)
            else:
                found.append(self.has_files_in(child))
        self._answers[real] = any(found)
        return any(found)


def _in_reading_order(path: Path) -> list[str]:
    """A2 comes before A10."""
    return [piece.zfill(12) if piece.isdigit() else piece for piece in re.split(r"(\d+)", path.name.casefold())]


def _batches(tubes: Sequence[_Tube], dates_in_names: Sequence[str] | None) -> list[str]:
    """The day of recording, or else the one in the name, or else the folder."""
    batches = []
    for position, tube in enumerate(tubes):
        in_name = dates_in_names[position] if dates_in_names else ""
        batches.append(tube.date or in_name or tube.folder)
    return batches


def _wells(tubes: Sequence[_Tube], batches: Sequence[str], named: dict[str, list[str]]) -> list[str]:
    """Those that the instrument recorded, or else a part of the names. Parts that only repeat them leave `named`."""
    wells = [tube.well for tube in tubes]
    for heading, cells in list(named.items()):
        if not any(wells) and _are_wells(cells, tubes, batches):
            wells = cells
        if list(map(well_key, cells)) == list(map(well_key, wells)):
            del named[heading]
    return wells


def _are_wells(cells: Sequence[str], tubes: Sequence[_Tube], batches: Sequence[str]) -> bool:
    """A donor D1 looks like a well, but several tubes of a day are that donor's."""
    last_row, last_column = _LARGEST_PLATE
    for position in map(well_position, cells):
        if position is None or len(position[0]) > 1 or position[0] > last_row or not 0 < position[1] <= last_column:
            return False
    places = {(batch, tube.folder, well_key(cell)) for batch, tube, cell in zip(batches, tubes, cells, strict=True)}
    return len(places) == len(cells)


def cell_for(path: Path, home: Path) -> str:
    """How a sheet in the folder `home` names a file, whose path is absolute."""
    if path.is_relative_to(without_dots(home)):
        cell = path.relative_to(without_dots(home)).as_posix()
    elif path.drive == without_dots(home).drive:
        cell = Path(os.path.relpath(path.parent.resolve(), home.resolve()), path.name).as_posix()
    else:
        cell = path.as_posix()
    # A name such as -Leu.fcs would get a quote in front, to keep Excel from running it.
    return cell if as_text(cell) == cell else f"./{cell}"
