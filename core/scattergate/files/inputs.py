"""From what users name (files, folders, sheets, samples in memory) to entries."""

import os
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any

from scattergate.errors import InputError
from scattergate.files.entry import Entry, well_position
from scattergate.files.notes import InputNote, ListedTwice
from scattergate.files.sample import MemorySample, Sample, is_frame, is_in_memory
from scattergate.files.sheet import is_sheet_header, read_sheet
from scattergate.files.tables.table import SUFFIXES, Table, cell_text, read_table

_FCS_SUFFIXES = (".fcs", ".lmd")
_LARGEST_SHEET_BYTES = 30_000_000


@dataclass(frozen=True)
class Inputs:
    """`paths` holds every file behind the entries, sheets too: the files that no output may replace."""

    entries: tuple[Entry, ...]
    paths: tuple[Path, ...]
    notes: tuple[InputNote, ...]


def read_inputs(sources: Any, *, strict: bool = False, scale_values: bool = False) -> Inputs:
    """One source or several. `scale_values` vouches for event tables that look like FlowJo's channel values."""
    if isinstance(sources, Inputs):
        return sources
    single = isinstance(sources, str | os.PathLike | Sample) or is_in_memory(sources)
    sources = [sources] if single else list(sources)
    unique: dict[object, Entry] = {}
    notes = []
    for entry in (entry for source in sources for entry in _entries(source, strict)):
        place = os.path.realpath(entry.source) if isinstance(entry.source, Path) else id(entry.source)
        if unique.setdefault((place, well_position(entry.well) or entry.well), entry) is not entry:
            notes.append(ListedTwice(entry.name))
    if not unique:
        raise InputError("No samples were given. Name FCS files, a folder, a sheet or an event table.")
    # Two sheets may each have their own A1.fcs.
    shared = Counter(name for name, _ in {(entry.name, entry.source) for entry in unique.values()})
    entries = tuple(
        replace(
            entry,
            name=str(entry.source) if shared[entry.name] > 1 and isinstance(entry.source, Path) else entry.name,
            scale_values=scale_values,
        )
        for entry in unique.values()
    )
    paths = [
        Path(item) for item in [*sources, *(entry.source for entry in entries)] if isinstance(item, str | PurePath)
    ]
    return Inputs(entries, tuple(dict.fromkeys(paths)), tuple(notes))


def open_sample(source: Any) -> Sample:
    """The one sample that a path, a `flowkit.Sample` or a DataFrame stands for."""
    entry, *others = read_inputs(source).entries
    if others:
        raise InputError(f"{source} stands for {len(others) + 1} samples. Name one file.")
    return entry.open_one()


def _entries(source: Any, strict: bool) -> list[Entry]:
    if is_frame(source) and is_sheet_header(header := [str(column) for column in source.columns]):
        rows = source.astype(object).where(source.notna(), None).itertuples(index=False)
        return read_sheet(Table("The sheet", [header, *([cell_text(c) for c in row] for row in rows)]), Path(), strict)
    if is_in_memory(source):
        source = MemorySample(source)
    if isinstance(source, Sample):
        return [Entry(source.name, source)]
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"Expected a path, a flowkit.Sample or a DataFrame, but got {type(source).__name__}.")
    path = Path(source)
    if path.is_dir():
        # macOS leaves a hidden "._" twin beside each file on a shared drive.
        files = sorted(f for f in path.iterdir() if f.suffix.lower() in _FCS_SUFFIXES and not f.name.startswith("."))
        if not files:
            raise InputError(f"{path} holds no .fcs or .lmd files. Subfolders are not searched: name each one.")
        return [Entry(str(file), file.absolute()) for file in files]
    if path.suffix.lower() in SUFFIXES and path.is_file() and path.stat().st_size <= _LARGEST_SHEET_BYTES:
        try:
            table = read_table(path, str(path), is_sheet_header)
        except InputError:
            table = None  # Opening the entry says the same, as that file's error alone.
        if table:
            return read_sheet(table, path.parent, strict)
    return [Entry(str(path), path.absolute())]


def output_stems(entries: tuple[Entry, ...]) -> list[Path]:
    """A relative name for each entry's outputs. Files that share a name keep the folders that tell them apart."""
    paths = [Path(os.path.normpath(e.source if isinstance(e.source, Path) else e.name)).absolute() for e in entries]
    distinct = set(paths)
    stems = {path: Path(path.stem) for path in distinct}
    if len({str(stem).casefold() for stem in stems.values()}) < len(distinct):
        root = os.path.commonpath([path.parent for path in distinct])
        stems = {path: path.relative_to(root).with_name(path.stem) for path in distinct}
    taken: set[str] = set()
    for path in sorted(distinct):
        while str(stems[path]).casefold() in taken:
            stems[path] = stems[path].with_name(f"{stems[path].name}_{path.suffix[1:]}")
        taken.add(str(stems[path]).casefold())
    return [stems[path] for path in paths]
