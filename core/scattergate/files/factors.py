"""A column of doses or of times, as numbers in one unit."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Self

from msgspec import Struct

from scattergate.files.conditions import amounts
from scattergate.files.entry import Entry
from scattergate.files.units import read_amount, split_heading, written_unit

_NO_DOSE = ("untreated", "mock", "vehicle", "control", "ctrl", "none")


class Factor(Struct, frozen=True):
    """A dose or a time.

    Attributes:
        column: Its heading.
        name: The heading without its unit.
        unit: That of `values`, as the table spells it. It is "" if neither the cells nor the heading give one.
        values: By cell. A word for no treatment, such as `untreated`, is 0.
    """

    column: str
    name: str
    unit: str
    values: dict[str, float]

    @classmethod
    def read(cls, column: str, entries: Sequence[Entry]) -> Self | None:
        """None unless the cells are amounts of one kind. A control's cell may hold anything."""
        cells = [cell for cell in _cells(column, entries) if is_amount(cell)]
        if not cells or stray_cells(column, entries):
            return None
        name, heading_unit = split_heading(column)
        completed = cells
        if heading_unit and any(map(written_unit, cells)):
            completed = [cell if written_unit(cell) else f"{cell} {heading_unit}" for cell in cells]
        numbers = amounts(completed)
        if numbers is None:
            return None
        unit, size = _commonest_unit(completed, numbers)
        values = {cell: float(f"{number / size:.12g}") for cell, number in zip(cells, numbers, strict=True)}
        for cell in _cells(column, entries):
            if cell.casefold() in _NO_DOSE:
                values[cell] = 0.0
        return cls(column, name, unit or heading_unit, values)

    @property
    def levels(self) -> list[float]:
        return sorted(set(self.values.values()))

    @property
    def title(self) -> str:
        """For an axis."""
        if self.name and self.unit:
            return f"{self.name} ({self.unit})"
        return self.name or self.unit

    def of(self, entry: Entry) -> float | None:
        return self.values.get(entry.condition.get(self.column, ""))

    def with_unit(self, number: str) -> str:
        if self.unit in ("", "%"):
            return f"{number}{self.unit}"
        if number == "1" and self.unit in ("hours", "minutes", "days"):
            return f"1 {self.unit[:-1]}"
        return f"{number} {self.unit}"

    def describe(self, value: float) -> str:
        """Such as `ethanol 14%` or `3 hours`."""
        return f"{self.name} {self.with_unit(f'{value:g}')}".strip()


def is_amount(cell: str) -> bool:
    return read_amount(cell, decimal_comma=True) is not None


def stray_cells(column: str, entries: Sequence[Entry]) -> list[str]:
    """Those that keep a column from being a dose or a time."""
    cells = _cells(column, (entry for entry in entries if not entry.control))
    return [cell for cell in cells if not is_amount(cell) and cell.casefold() not in _NO_DOSE]


def _cells(column: str, entries: Iterable[Entry]) -> list[str]:
    cells = dict.fromkeys(entry.condition.get(column, "") for entry in entries)
    return [cell for cell in cells if cell]


def _commonest_unit(cells: Sequence[str], numbers: Sequence[float]) -> tuple[str, float]:
    """The unit that most cells use, and how many of the units of `numbers` it holds."""
    units = Counter(unit for unit in map(written_unit, cells) if unit)
    if not units:
        return "", 1.0
    unit = units.most_common(1)[0][0]
    for cell, number in zip(cells, numbers, strict=True):
        amount = read_amount(cell, decimal_comma=True)
        if amount and amount.number and written_unit(cell) == unit:
            return unit, number / amount.number
    return unit, 1.0
