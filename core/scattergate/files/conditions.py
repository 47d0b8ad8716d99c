"""What a sheet's conditions mean: amounts, shared plates and paired aliquots."""

import re
from collections.abc import Hashable, Sequence
from functools import lru_cache

from scattergate.files.entry import Entry
from scattergate.files.units import Amount, read_amount

_TIME = re.compile(r"time|hour|minute|duration|(^|[\W_])(t|h|hrs?|mins?|days?)($|[\W_])", re.IGNORECASE)
_STAIN = re.compile(r"dye|stain", re.IGNORECASE)
ZERO = 0.0


def amounts(cells: Sequence[str]) -> list[float] | None:
    """One column's values in the smallest unit that it uses, or None unless all are amounts of one kind.

    Args:
        cells: Such as `0`, `20mM` and `1M`, which give 0, 20 and 1000. A bare 0 fits any unit. An empty cell is no
            amount, so leave those out.
    """
    decimal_comma = any("," in cell and read_amount(cell) is not None for cell in cells)
    column = []
    for cell in cells:
        cell_amount = read_amount(cell, decimal_comma=decimal_comma)
        if cell_amount is None:
            return None
        column.append(cell_amount)
    units = {item.unit for item in column if item.number != 0 or item.unit.kind}
    if len({unit.kind for unit in units}) > 1:
        return None
    smallest = min((unit.size for unit in units), default=1.0)
    return [item.in_units_of(smallest) for item in column]


def is_time(column: str) -> bool:
    """Whether a column's heading names a time."""
    return bool(_TIME.search(column))


def is_stain(column: str) -> bool:
    """Whether a column's heading names the dye, which is added after the culture is split."""
    return bool(_STAIN.search(column))


@lru_cache(maxsize=4096)
def level(cell: str) -> Hashable:
    """Equal for two cells that mean the same, such as 1M and 1000 mM, or WT and wt. No dose is `ZERO` in any unit."""
    cell_amount = read_amount(cell)
    if cell_amount is None:
        return cell.casefold().replace(" ", "")
    return _level_of(cell_amount)


def _level_of(cell_amount: Amount) -> Hashable:
    if cell_amount.number == 0:
        return ZERO
    return cell_amount.unit.kind, cell_amount.in_units_of(1)


def levels(entry: Entry, columns: Sequence[str]) -> tuple[Hashable, ...]:
    """Equal for entries whose conditions agree.

    Args:
        entry: Any entry.
        columns: The conditions to compare.
    """
    return tuple(level(entry.condition.get(column, "")) for column in columns)


def levels_under(column: str, entries: Sequence[Entry]) -> set[Hashable]:
    """The different values that entries have in one column."""
    return {level(entry.condition.get(column, "")) for entry in entries}


def condition_columns(entries: Sequence[Entry]) -> list[str]:
    """The headings of the entries' conditions, in order."""
    columns: dict[str, str] = {}
    for entry in entries:
        columns.update(entry.condition)
    return list(columns)


def plate(entry: Entry) -> Hashable:
    """Equal for tubes that share one plate count."""
    count = (entry.batch, entry.control, entry.cfu, entry.colonies, entry.dilution, entry.cells_plated)
    if entry.cfu not in (0, 100):
        return count
    # Many plates give 0 or 100, so there the dose and time decide.
    doses_and_times = set()
    for column, cell in entry.condition.items():
        cell_amount = read_amount(cell)
        if cell_amount is not None:
            doses_and_times.add((column, _level_of(cell_amount)))
    return count, frozenset(doses_and_times)


def aliquot_keys(entries: Sequence[Entry]) -> list[Hashable]:
    """For each entry, a key that is equal for tubes of one culture, stained or not.

    Args:
        entries: Without a condition, each stands alone.
    """
    columns = [column for column in condition_columns(entries) if not is_stain(column)]
    if not all(entry.stained for entry in entries):
        # A column that differs in every row names the tube, not its condition.
        columns = [column for column in columns if len(levels_under(column, entries)) < len(entries)]
    if not columns:
        return list(range(len(entries)))
    return [(entry.batch, entry.control, levels(entry, columns)) for entry in entries]
