"""What each thing that a user names stands for: a file, a folder, a pattern, a sheet, or a sample in memory."""

import glob
import os
from pathlib import Path
from typing import Any

from msgspec import Struct

from scattergate.errors import InputError, listed
from scattergate.files.entry import Entry
from scattergate.files.names import without_dots
from scattergate.files.notes import InputNote, SubfoldersPassedOver
from scattergate.files.sample import MemorySample, Sample, is_frame, is_in_memory
from scattergate.files.sheet import FCS_SUFFIXES, column_of_files, read_sheet
from scattergate.files.sheet_columns import is_sheet_header
from scattergate.files.sheet_paths import children, is_file
from scattergate.files.tables.events import is_event_header
from scattergate.files.tables.read import has_several_cells, is_table_file, read_table, table_of_frame
from scattergate.files.tables.table import Table

_LARGEST_SHEET_BYTES = 30_000_000
_LARGEST_TYPED_SHEET_BYTES = 200_000
# Deep enough for experiment/specimen/tube. A whole disk may lie below a folder, and only a note depends on this.
_SUBFOLDER_DEPTH = 3


class Source(Struct, frozen=True):
    """One thing that the user named. Its entries have "" for a name where only their paths can give one.

    Attributes:
        path: None for what is in memory.
    """

    path: Path | None
    entries: list[Entry]
    notes: list[InputNote] = []
    is_sheet: bool = False


def read_sources(named: Any, strict: bool) -> list[Source]:
    """The sources in the order given, with patterns expanded.

    Args:
        named: One path, sample or DataFrame, or several.
        strict: As for `read_sheet`.
    """
    is_single = isinstance(named, str | os.PathLike | Sample) or is_in_memory(named)
    sources = []
    for item in [named] if is_single else named:
        if isinstance(item, str | os.PathLike):
            sources += [_on_disk(path, strict) for path in expanded(Path(item))]
        else:
            sources.append(_in_memory(item, strict))
    return sources


def _in_memory(item: Any, strict: bool) -> Source:
    if is_frame(item) and is_sheet_header([str(column) for column in item.columns]):
        sheet = read_sheet(table_of_frame(item, "The sheet"), Path(), strict)
        return Source(None, sheet.entries, sheet.notes, is_sheet=True)
    sample = MemorySample(item) if is_in_memory(item) else item
    if not isinstance(sample, Sample):
        raise TypeError(f"Expected a path, a flowkit.Sample or a DataFrame, but got {type(item).__name__}.")
    return Source(None, [Entry(sample.name, sample)])


def expanded(path: Path) -> list[Path]:
    """Windows shells, and Python, hand over `*.fcs` as it was typed."""
    # Windows starts a very long path with \\?\.
    below_drive = str(path).removeprefix(path.drive)
    if ("*" not in below_drive and "?" not in below_drive) or is_file(path):
        return [path]
    # Brackets are common in folders' names, and are no pattern on Windows.
    pattern = str(path).replace("[", "[[]")
    if path.suffix.lower() in FCS_SUFFIXES:
        in_any_case = "".join(f"[{letter.lower()}{letter.upper()}]" for letter in path.suffix[1:])
        pattern = f"{pattern.removesuffix(path.suffix)}.{in_any_case}"
    # Path.glob takes no absolute pattern, and does not leave out hidden files.
    matches = sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207
    if not matches:
        raise InputError(f"No file matches {path}. Check the folder and the pattern.")
    return [Path(match) for match in matches]


def _on_disk(path: Path, strict: bool) -> Source:
    # Path.is_dir raises in a folder that cannot be entered, which is that one entry's error.
    if os.path.isdir(path):  # noqa: PTH112
        return _folder(path)
    table = _sheet_table(path)
    if table is None:
        return Source(path, [Entry("", path.absolute())])
    sheet = read_sheet(table, path.parent, strict)
    return Source(path, sheet.entries, sheet.notes, is_sheet=True)


def _sheet_table(path: Path) -> Table | None:
    if not is_table_file(path) or not is_file(path) or path.stat().st_size > _LARGEST_SHEET_BYTES:
        return None
    try:
        return read_table(path, str(path), is_sheet_header) or _with_misnamed_files(path)
    except InputError:
        # Opening the entry says the same, as that file's error alone.
        return None


def _with_misnamed_files(path: Path) -> Table | None:
    """A sheet but for one heading. It is read all the same, so that its other problems are said too."""
    if path.stat().st_size > _LARGEST_TYPED_SHEET_BYTES:
        return None
    table = read_table(path, str(path), has_several_cells)
    if table is None or not column_of_files(table) or read_table(path, str(path), is_event_header):
        return None
    return table


def _folder(folder: Path) -> Source:
    contents = sorted(child for child in folder.iterdir() if not is_hidden(child))
    files = [child for child in contents if is_fcs(child)]
    subfolders = tuple(child.name for child in contents if _holds_fcs(child, _SUBFOLDER_DEPTH))
    if not files and subfolders:
        raise InputError(
            f"{folder} holds no .fcs or .lmd files of its own. Subfolders are not searched: name each one that you "
            f"want, from {listed(subfolders)}."
        )
    if not files:
        raise InputError(f"{folder} holds no .fcs or .lmd files. Unpack any zip file in it, or name a sheet itself.")
    entries = [Entry("", file.absolute()) for file in files]
    if subfolders:
        return Source(folder, entries, [SubfoldersPassedOver(without_dots(folder).name, subfolders)])
    return Source(folder, entries)


def is_hidden(path: Path) -> bool:
    """macOS leaves a hidden "._" twin beside each file on a shared drive."""
    return path.name.startswith(".")


def is_fcs(path: Path) -> bool:
    return path.suffix.lower() in FCS_SUFFIXES and not os.path.isdir(path)  # noqa: PTH112


def _holds_fcs(folder: Path, depth: int) -> bool:
    if depth == 0:
        return False
    visible = [child for child in children(folder) if not is_hidden(child)]
    return any(map(is_fcs, visible)) or any(_holds_fcs(child, depth - 1) for child in visible)
