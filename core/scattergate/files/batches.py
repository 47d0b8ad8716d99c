"""Which tubes belong together. This is settled before colonies are compared, and before a reference is used."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import Struct

from scattergate.errors import InputError, listed
from scattergate.files import notes
from scattergate.files.counts import Controls, needs_control, own_count
from scattergate.files.entry import Entry
from scattergate.files.sample import Sample
from scattergate.files.tables.read import is_table_file
from scattergate.files.wells import Contents


class Settled(Struct, frozen=True):
    """Entries with their batches and counts, and what the user should know about those."""

    entries: list[Entry]
    notes: list[notes.InputNote]


class _Tube(Struct):
    """An entry while its batch is being settled.

    Attributes:
        date: For one without a batch: its day, "" if it records none, or None if that is not known.
        is_stray: Whether it could belong to any of the days.
    """

    entry: Entry
    date: str | None = None
    is_stray: bool = False


def settle(entries: Sequence[Entry], contents: Contents, *, strict: bool) -> Settled:
    """Makes dates the batches where none are given, and then turns colonies into counts.

    Args:
        entries: All that are used together.
        contents: Gives the files' dates. It is asked only where batches matter.
        strict: Whether batches matter in any case, as they do in training.
    """
    remarks: list[notes.InputNote] = []
    if strict or any(entry.reference or needs_control(entry) for entry in entries):
        tubes = []
        for entry in entries:
            tubes += _dated(entry, contents)
        remarks += _batch_by_date([tube for tube in tubes if not tube.entry.batch], strict)
    else:
        tubes = [_Tube(entry) for entry in entries]
    remarks += _keep_references_to_their_sheets(tubes)
    remarks += _derive_counts(tubes)
    return Settled([tube.entry for tube in tubes], remarks)


def _dated(entry: Entry, contents: Contents) -> list[_Tube]:
    """One tube, or one a well for a plate file whose wells are of several days."""
    if entry.batch:
        return [_Tube(entry)]
    if isinstance(entry.source, Sample):
        return [_Tube(entry, entry.source.date)]
    if is_table_file(entry.source):
        return [_Tube(entry, "")]
    bookmarks = contents.bookmarks(entry.source, entry.well)
    dates = {bookmark.date for bookmark in bookmarks}
    if len(dates) == 1:
        return [_Tube(entry, dates.pop())]
    is_one_tube = entry.control or entry.reference or entry.cfu is not None or entry.colonies is not None
    if not dates or is_one_tube:
        return [_Tube(entry)]
    return [_Tube(replace(entry, well=bookmark.part, bookmark=bookmark), bookmark.date) for bookmark in bookmarks]


def _batch_by_date(tubes: list[_Tube], strict: bool) -> list[notes.InputNote]:
    dates = {tube.date for tube in tubes if tube.date}
    if not dates:
        _doubt_undated_folders(tubes, strict)
        return []
    undated = tuple(tube.entry.name for tube in tubes if tube.date == "")
    has_references = any(tube.entry.reference for tube in tubes)
    has_colonies = any(needs_control(tube.entry) for tube in tubes)
    if undated and (has_references or (strict and has_colonies)):
        raise InputError(
            f"No date is recorded in {listed(undated)}, while the other samples are from {listed(sorted(dates))}. "
            "Which controls and references belong to which samples? Add a batch column to the sheet."
        )
    if undated and not has_colonies:
        # A batch of undated samples could be held out against tubes of its own day.
        return [notes.UndatedSamples(undated)]
    for tube in tubes:
        tube.is_stray = not tube.date
    if len(dates) == 1:
        return []
    _refuse_stray_references(tubes)
    for tube in tubes:
        if tube.date:
            tube.entry = replace(tube.entry, batch=tube.date, batch_from_date=True)
    remarks: list[notes.InputNote] = [notes.DatesAsBatches(len(dates))]
    unaligned = dates - {tube.date for tube in tubes if tube.entry.reference}
    if has_references and unaligned:
        remarks.append(notes.DatesWithoutReference(tuple(sorted(unaligned))))
    return remarks


def _doubt_undated_folders(tubes: list[_Tube], strict: bool) -> None:
    """Folders that each have their own plated control are probably days, which nothing else here tells apart."""
    folders_by_sheet = defaultdict(set)
    for tube in tubes:
        entry = tube.entry
        if entry.control == "live" and needs_control(entry) and isinstance(entry.source, Path):
            folders_by_sheet[entry.sheet].add(entry.source.parent)
    doubted_sheets = {sheet for sheet, folders in folders_by_sheet.items() if len(folders) > 1}
    if doubted_sheets and strict:
        raise InputError(
            f"The files of {listed(sorted(doubted_sheets))} record no date, and its live controls lie in several "
            "folders. Which control do each sample's colonies belong to? Add a batch column to the sheet."
        )
    for tube in tubes:
        tube.is_stray = tube.entry.sheet in doubted_sheets


def _refuse_stray_references(tubes: list[_Tube]) -> None:
    for tube in tubes:
        if tube.is_stray and tube.entry.reference:
            cause = _why_unopened(tube.entry)
            raise InputError(f"The reference {tube.entry.name} has no known date, and so no batch to align. {cause}")


def _why_unopened(entry: Entry) -> str:
    try:
        entry.open_one()
    except InputError as error:
        return error.template
    return "Try again once the file is complete."


def _keep_references_to_their_sheets(tubes: list[_Tube]) -> list[notes.InputNote]:
    """Two sheets may each have a batch 1, or be of one day, without being one run."""
    batches = defaultdict(list)
    for tube in tubes:
        batches[tube.entry.batch].append(tube)
    confined: list[str] = []
    for batch, members in batches.items():
        references = [tube.entry.name for tube in members if tube.entry.reference]
        if not references or len({tube.entry.sheet for tube in members}) == 1:
            continue
        confined += references
        for tube in members:
            if tube.entry.sheet:
                tube.entry = replace(tube.entry, batch=_batch_in_sheet(batch, tube.entry.sheet))
    if confined:
        return [notes.ReferenceServesItsSheet(tuple(confined))]
    return []


def _batch_in_sheet(batch: str, sheet: str) -> str:
    return f"{batch} ({sheet})" if batch else sheet


def _derive_counts(tubes: list[_Tube]) -> list[notes.InputNote]:
    by_sheet = defaultdict(list)
    for tube in tubes:
        if not tube.is_stray:
            by_sheet[tube.entry.sheet].append(tube.entry)
    controls = {sheet: Controls(entries) for sheet, entries in by_sheet.items()}
    for tube in tubes:
        count = own_count(tube.entry)
        if needs_control(tube.entry) and not tube.is_stray:
            count = controls[tube.entry.sheet].count(tube.entry)
        if count != tube.entry.cfu:
            tube.entry = replace(tube.entry, cfu=count)
    return _unused_colonies(tubes)


def _unused_colonies(tubes: list[_Tube]) -> list[notes.InputNote]:
    unused = [tube for tube in tubes if needs_control(tube.entry)]
    without_control = tuple(_tube_name(tube.entry) for tube in unused if not tube.is_stray)
    without_batch = tuple(_tube_name(tube.entry) for tube in unused if tube.is_stray)
    remarks: list[notes.InputNote] = []
    if without_control:
        remarks.append(notes.ColoniesWithoutControl(without_control))
    if without_batch:
        remarks.append(notes.ColoniesWithoutBatch(without_batch))
    return remarks


def _tube_name(entry: Entry) -> str:
    if entry.bookmark:
        return f"{entry.name}#{entry.bookmark.part}"
    return entry.name
