"""From colonies to a plate count in percent."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence

from msgspec import Struct

from scattergate.files.conditions import ZERO, condition_columns, is_stain, is_time, levels, levels_under
from scattergate.files.entry import Entry


class _Plate(Struct, frozen=True):
    colonies: float
    dilution: float | None

    @property
    def undiluted(self) -> float:
        return self.colonies * (self.dilution or 1)


def needs_control(entry: Entry) -> bool:
    """Whether its count can only come from comparing its colonies with a live control's."""
    return entry.cfu is None and bool(entry.colonies) and not entry.cells_plated


def own_count(entry: Entry) -> float | None:
    """The count in percent, as far as an entry's own cells give it."""
    if entry.cfu is not None or entry.colonies is None:
        return entry.cfu
    if entry.cells_plated:
        return 100 * entry.colonies / entry.cells_plated
    if entry.colonies == 0:
        return 0.0
    return None


class Controls:
    """The plates of one sheet's live controls, by batch and time.

    Args:
        entries: That sheet's entries, with their batches settled.
        columns: The conditions in which a sample and its control agree. By default, the entries show which.
    """

    def __init__(self, entries: Sequence[Entry], columns: Sequence[str] | None = None) -> None:
        controls = [entry for entry in entries if entry.control == "live" and entry.colonies]
        others = [entry for entry in entries if entry.control != "live"]
        if columns is None:
            columns = [column for column in condition_columns(entries) if _picks_control(column, controls, others)]
        self._columns = columns
        # Tubes of one culture repeat its plate, which counts once.
        plates: dict[Hashable, set[_Plate]] = defaultdict(set)
        for entry in controls:
            plates[self._key(entry)].add(_plate(entry))
        self._untreated = {key: _mean_plate(group) for key, group in plates.items()}

    def count(self, entry: Entry) -> float | None:
        """An entry's colonies in percent of its controls', or None if it has none to compare with."""
        untreated = self._untreated.get(self._key(entry))
        if untreated is None or (untreated.dilution is None) != (entry.dilution is None):
            return None
        return 100 * _plate(entry).undiluted / untreated.undiluted

    def _key(self, entry: Entry) -> Hashable:
        return entry.batch, levels(entry, self._columns)


def _plate(entry: Entry) -> _Plate:
    return _Plate(entry.colonies or 0, entry.dilution)


def _mean_plate(plates: set[_Plate]) -> _Plate | None:
    """Plates with and without a dilution cannot be compared."""
    mean = math.fsum(plate.undiluted for plate in plates) / len(plates)
    if all(plate.dilution is None for plate in plates):
        return _Plate(mean, None)
    if all(plate.dilution is not None for plate in plates):
        return _Plate(mean, 1)
    return None


def _picks_control(column: str, controls: Sequence[Entry], others: Sequence[Entry]) -> bool:
    """A time does. So does a strain, or a time under another name: the controls differ in it, and others share it."""
    if is_time(column):
        return True
    control_levels = levels_under(column, controls)
    if is_stain(column) or len(control_levels) < 2:
        return False
    shared = control_levels & levels_under(column, others)
    # A dose that is 0 for one control and empty for another sets nothing apart.
    return len(shared) > 1 or bool(shared - {ZERO, ""})
