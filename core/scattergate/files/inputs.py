"""From what users name (files, folders, sheets, samples in memory) to entries."""

import os
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from scattergate.errors import InputError
from scattergate.files.batches import settle
from scattergate.files.entry import Entry
from scattergate.files.names import distinct_stems, shortest_names, with_names, without_dots
from scattergate.files.notes import InputNote, ListedTwice, SubfoldersPassedOver
from scattergate.files.sample import Sample
from scattergate.files.sources import Source, read_sources
from scattergate.files.wells import Contents, well_key


@dataclass(frozen=True)
class Inputs:
    """The samples of one job.

    Attributes:
        entries: In the order given, with their batches and counts settled.
        paths: Everything behind the entries, sheets and folders first: what no output may replace.
        notes: What the user should know about the way in which they were read.
    """

    entries: tuple[Entry, ...]
    paths: tuple[Path, ...]
    notes: tuple[InputNote, ...]


@dataclass(frozen=True)
class Unread:
    """The arguments of `read_inputs`, for a workflow that reads its inputs itself."""

    sources: Any
    scale_values: bool


def read_inputs(sources: Any, *, strict: bool = False, scale_values: bool = False) -> Inputs:
    """Lists the samples, without reading their events.

    Args:
        sources: One or several of: a file, a folder, a pattern such as `*.fcs`, a sheet, an event table, a DataFrame
            of either kind, and a `flowkit.Sample`.
        strict: For training and evaluation. A sheet's missing file is then an error, and dates always become batches.
        scale_values: Vouches for event tables that look like FlowJo's channel values.
    """
    if isinstance(sources, Inputs):
        return sources
    if isinstance(sources, Unread):
        return read_inputs(sources.sources, strict=strict, scale_values=sources.scale_values)
    named = read_sources(sources, strict)
    listed_entries = _entries_of(named, scale_values)
    if not listed_entries:
        raise InputError("No samples were given. Name FCS files, a folder, a sheet or an event table.")

    groups = _by_sample(listed_entries)
    entries = with_names([_most_telling(group) for group in groups])
    notes = _notes_of(named)
    for entry, group in zip(entries, groups, strict=True):
        if len(group) > 1:
            notes.append(ListedTwice(entry.name))

    contents = Contents()
    settled = settle(_with_bookmarks(entries, contents), contents, strict=strict)
    paths = [source.path for source in named if source.path]
    paths += [entry.source for entry in entries if isinstance(entry.source, Path)]
    return Inputs(tuple(settled.entries), tuple(dict.fromkeys(paths)), tuple(notes + settled.notes))


def open_sample(source: Any) -> Sample:
    """The one sample that a source stands for. Raises InputError if it stands for several.

    Args:
        source: A path, a `flowkit.Sample`, a DataFrame, or what `read_inputs` gave for one.
    """
    inputs = read_inputs(source)
    first = inputs.entries[0]
    count = len(inputs.entries)
    if count == 1:
        return first.open_one()
    if first.sheet:
        cause = f"{first.sheet} is a sheet of {count} samples"
    elif inputs.paths and inputs.paths[0].is_dir():
        cause = f"{without_dots(inputs.paths[0]).name} is a folder of {count} samples"
    else:
        cause = f"{count} samples were given"
    raise InputError(f"{cause}, and one is needed here. Name one file, such as {first.name}.")


def output_stems(entries: Sequence[Entry]) -> list[Path]:
    """A relative name for each entry's outputs. Files that share a name keep the folders that tell them apart.

    Args:
        entries: All that write into one folder.
    """
    paths = []
    for entry in entries:
        path = entry.source if isinstance(entry.source, Path) else Path(entry.name)
        paths.append(without_dots(path))
    stems = distinct_stems(paths)
    return [stems[path] for path in paths]


def _entries_of(sources: list[Source], scale_values: bool) -> list[Entry]:
    sheet_names = shortest_names(without_dots(source.path) for source in sources if source.is_sheet and source.path)
    entries = []
    for position, source in enumerate(sources, 1):
        if not source.is_sheet:
            sheet = ""
        elif source.path:
            sheet = sheet_names[without_dots(source.path)]
        else:
            sheet = f"DataFrame {position}"
        entries += [replace(entry, sheet=sheet, scale_values=scale_values) for entry in source.entries]
    return entries


def _notes_of(sources: list[Source]) -> list[InputNote]:
    """A subfolder that was named as well has not been passed over."""
    folders = {without_dots(source.path) for source in sources if source.path}
    notes: list[InputNote] = []
    for source in sources:
        for note in source.notes:
            if isinstance(note, SubfoldersPassedOver) and source.path:
                unnamed = tuple(name for name in note.subfolders if without_dots(source.path / name) not in folders)
                if unnamed:
                    notes.append(SubfoldersPassedOver(note.folder, unnamed))
            else:
                notes.append(note)
    return notes


def _file_identity(entry: Entry) -> Hashable:
    if isinstance(entry.source, Sample):
        return id(entry.source)
    try:
        return os.path.realpath(entry.source)
    except ValueError:
        return entry.source


def _by_sample(entries: list[Entry]) -> list[list[Entry]]:
    """Entries that stand for the same sample. A file that a sheet lists by well is not read whole besides."""
    files = [_file_identity(entry) for entry in entries]
    first_listed_wells: dict[Hashable, str] = {}
    for file, entry in zip(files, entries, strict=True):
        if entry.sheet:
            first_listed_wells.setdefault(file, entry.well)
    groups: dict[Hashable, list[Entry]] = {}
    for file, entry in zip(files, entries, strict=True):
        well = entry.well if entry.sheet else first_listed_wells.get(file, "")
        groups.setdefault((file, well_key(well)), []).append(entry)
    return list(groups.values())


def _most_telling(group: list[Entry]) -> Entry:
    """A sheet's row says more about a file than its folder does."""
    rows = [entry for entry in group if entry.sheet]
    return rows[0] if rows else group[0]


def _with_bookmarks(entries: list[Entry], contents: Contents) -> list[Entry]:
    """Finds the wells of each plate file in one pass over it."""
    rows_per_file = Counter(entry.source for entry in entries)
    marked = []
    for entry in entries:
        if isinstance(entry.source, Path) and rows_per_file[entry.source] > 1:
            if contents.holds_one_sample(entry.source):
                raise InputError(
                    f"{entry.name} holds one sample, but is listed for {rows_per_file[entry.source]} wells. "
                    f"Check the file and well columns of {entry.sheet}."
                )
            bookmarks = contents.bookmarks(entry.source, entry.well)
            if len(bookmarks) == 1:
                entry = replace(entry, bookmark=bookmarks[0])
        marked.append(entry)
    return marked
