"""The rows of summary.csv."""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from scattergate.files.entry import Entry
from scattergate.files.output import Row
from scattergate.interface import Interface
from scattergate.model.reasons import SampleReason
from scattergate.model.result import SampleResult, Status
from scattergate.model.viability import Viability
from scattergate.report.wording.samples import NotePart, note_parts, sample_note, sample_reason


class SummaryRow(dict[str, Any]):
    """A sample's result, which also reads as its row of summary.csv. It cannot be changed; `dict(row)` can.

    It is a dict because pandas keeps the order of the columns of no other mapping.
    """

    result: SampleResult
    note_parts: Sequence[NotePart]

    def __init__(self, result: SampleResult, cells: Row, parts: Sequence[NotePart]) -> None:
        super().__init__(cells)
        object.__setattr__(self, "result", result)
        object.__setattr__(self, "note_parts", parts)

    @property
    def status(self) -> Status:
        return self.result.status

    @property
    def reasons(self) -> tuple[SampleReason, ...]:
        """What the checks found. Each has a `code` and its figures, and `row["note"]` words them all."""
        return self.result.reasons

    @property
    def live_percent(self) -> float | None:
        return self.result.live_percent

    @property
    def viability(self) -> Viability | None:
        return self.result.viability

    def __reduce__(self) -> tuple[Any, ...]:
        return SummaryRow, (self.result, dict(self), self.note_parts)

    def _refuse_change(self, *arguments: Any, **options: Any) -> NoReturn:
        raise TypeError("A sample's result cannot be changed. Make a copy with dict(row).")

    __setitem__ = __delitem__ = __setattr__ = __delattr__ = _refuse_change
    __ior__ = clear = pop = popitem = setdefault = update = _refuse_change


def viability_cells(viability: Viability | None) -> Row:
    if viability is None:
        return {"viability_percent": None, "viability_low": None, "viability_high": None}
    return {"viability_percent": viability.percent, "viability_low": viability.low, "viability_high": viability.high}


def count_cell(cfu: float | None) -> float | None:
    """By digits, not decimals, since a log kill leaves a thousandth of a percent."""
    return None if cfu is None else float(f"{cfu:.6g}")


class SheetColumns:
    """The columns that a run's sheet filled in, to follow ours in a table."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        unfilled = _known_cells(Entry("", entries[0].source)) if entries else {}
        filled: set[str] = set()
        for entry in entries:
            filled.update(column for column, cell in _known_cells(entry).items() if cell != unfilled[column])
        self._columns = [column for column in unfilled if column in filled]

    def added_to(self, row: Row, entry: Entry) -> Row:
        cells = dict(row)
        known = _known_cells(entry)
        for column in self._columns:
            cells.setdefault(column, known[column])
        for column, cell in entry.condition.items():
            heading = f"sheet_{column}" if column in row else column
            cells[heading] = cell
        return cells


def _known_cells(entry: Entry) -> Row:
    return {
        "batch": entry.batch,
        "well": entry.well,
        "control": entry.control,
        "cfu_percent": count_cell(entry.cfu),
        "colonies": _as_typed(entry.colonies),
        "dilution": _as_typed(entry.dilution),
        "cells_plated": _as_typed(entry.cells_plated),
        "stained": "yes" if entry.stained else "no",
        "reference": "yes" if entry.reference else "no",
    }


def _as_typed(number: float | None) -> float | None:
    if number is not None and float(number).is_integer():
        return int(number)
    return number


class Summary:
    """Makes the rows of one run, so that all have the same columns.

    Args:
        classes: The model's.
        entries: All of the run's, for their sheet's columns.
        interface: Where the notes will be read.
        wording: For a caller that has reasons of its own.
    """

    def __init__(
        self,
        classes: Sequence[str],
        entries: Sequence[Entry],
        interface: Interface,
        wording: Callable[[SampleReason], str] = sample_reason,
    ) -> None:
        self._classes = classes
        self._sheet = SheetColumns(entries)
        self._interface = interface
        self._wording = wording

    def row(self, result: SampleResult, entry: Entry, more: Row | None = None) -> SummaryRow:
        """`more` has a workflow's own cells, which stand before the sheet's."""
        parts = note_parts(result, lambda reason: self._interface.spell(self._wording(reason)))
        cells: Row = {
            "file": result.name,
            "status": result.status,
            "events": result.events,
            "parent_events": result.parent_events,
            "live_percent": result.live_percent,
            **viability_cells(result.viability),
            "note": sample_note(parts),
        }
        if len(self._classes) > 2:
            for position, name in enumerate(self._classes[1:], 1):
                cells[f"{name}_percent"] = result.class_percents[position] if result.is_gated else None
        cells.update(more or {})
        return SummaryRow(result, self._sheet.added_to(cells, entry), parts)
