"""What a sheet's rows mean together: shared plates, derived counts and paired aliquots."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

from scattergate.errors import listed
from scattergate.files.entry import Entry
from scattergate.files.units import read_amount

_TIME = re.compile(r"time|hour|minute|duration|(^|[\W_])(t|h|hrs?|mins?|days?)($|[\W_])", re.IGNORECASE)
_STAIN = re.compile(r"dye|stain", re.IGNORECASE)


def amount(cell: str) -> float | None:
    """The number in a dose or a time, with or without its unit."""
    match = re.fullmatch(r"([+-]?\d*\.?\d+(?:[eE][+-]?\d+)?) ?[^\d\s]*", cell)
    return float(match[1]) if match else None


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
    return bool(_TIME.search(column))


def _values(entry: Entry, columns: Sequence[str]) -> tuple[Hashable, ...]:
    def value(cell: str) -> Hashable:
        try:
            return float(cell)
        except ValueError:
            return cell.casefold().replace(" ", "")

    return tuple(value(entry.condition.get(column, "")) for column in columns)


def _columns(entries: Sequence[Entry]) -> list[str]:
    return list(dict.fromkeys(column for entry in entries for column in entry.condition))


def plate(entry: Entry) -> Hashable:
    """Equal for tubes that share one plate count. Many plates give 0 or 100, so there the dose and time decide."""
    amounts = tuple(map(amount, entry.condition.values())) if entry.cfu in (0, 100) else ()
    return entry.batch, entry.control, entry.cfu, entry.colonies, entry.dilution, entry.cells_plated, amounts


def aliquot_keys(entries: Sequence[Entry]) -> list[Hashable]:
    """Equal for tubes of one culture, stained or not. Without a condition, each tube stands alone."""
    columns = [column for column in _columns(entries) if not _STAIN.search(column)]
    if not all(entry.stained for entry in entries):
        # A column that differs in every row names the tube, not its condition.
        columns = [column for column in columns if len({_values(e, [column]) for e in entries}) < len(entries)]
    return [
        (entry.batch, entry.control, _values(entry, columns)) if columns else position
        for position, entry in enumerate(entries)
    ]


def with_derived_counts(entries: Sequence[Entry]) -> tuple[list[Entry], list[str]]:
    """Fills an empty cfu_percent from cells_plated, or else from the live control of the same batch and time."""
    controls = [entry for entry in entries if entry.control == "live" and entry.colonies]
    others = [entry for entry in entries if entry.control != "live"]

    def sets_controls_apart(column: str) -> bool:
        # Such as a time under a name that we do not know, or a strain.
        mine = {_values(entry, [column]) for entry in controls}
        return len(mine) > 1 and len(mine & {_values(entry, [column]) for entry in others}) > 1

    columns = [c for c in _columns(entries) if is_time(c) or (not _STAIN.search(c) and sets_controls_apart(c))]
    plates = defaultdict(set)
    for entry in controls:
        plates[entry.batch, _values(entry, columns)].add((entry.colonies or 0, entry.dilution))

    result, unmatched = [], []
    for entry in entries:
        untreated = plates[entry.batch, _values(entry, columns)]
        if entry.cfu is None and entry.colonies is not None:
            if entry.cells_plated:
                entry = replace(entry, cfu=100 * entry.colonies / entry.cells_plated)
            elif entry.colonies == 0:
                entry = replace(entry, cfu=0.0)
            elif (
                entry.colonies
                and untreated
                and all((fold is None) == (entry.dilution is None) for _, fold in untreated)
            ):
                full = sum(colonies * (fold or 1) for colonies, fold in untreated) / len(untreated)
                entry = replace(entry, cfu=100 * entry.colonies * (entry.dilution or 1) / full)
            else:
                unmatched.append(entry.name)
        result.append(entry)
    note = (
        f"The colonies of {listed(unmatched)} are not used: no live control of the same batch and time has colonies "
        "and a dilution to compare with. Add that control, or give cfu_percent or cells_plated."
    )
    return result, [note] if unmatched else []
