"""The design of an experiment: its dose, its time, its groups and its replicates."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Self

from msgspec import Struct

from scattergate.files.conditions import condition_columns, is_stain, is_time, level, levels
from scattergate.files.entry import Entry
from scattergate.files.factors import Factor, is_amount

_REPEATS = re.compile(
    r"((bio|tech)[a-z]*[\W_]*)?"
    r"(rep|repeat|replicate|tube|aliquot|plate|row|col|column|run|exp|experiment|trial|date|operator|user|lot|passage"
    r"|donor|mouse|animal|culture|note|comment|remark)s?([\W_]*(id|no|number))?[\W_]*",
    re.IGNORECASE,
)
_NEVER_REPEATS = re.compile("strain|species|genotype|mutant|line|drug|compound|treatment", re.IGNORECASE)
# A column of measurements repeats a value here and there by chance. One of groups does so in nearly every row.
_SHARE_IN_CURVES = 0.8

GroupKey = tuple[Hashable, ...]


class Place(Struct, frozen=True):
    """Where a sample stands: how far along its curve, and at which level of the other factor."""

    amount: float
    held: float | None


class Design(Struct, frozen=True):
    """What was varied. Samples are averaged only if they agree in dose, time and group.

    Attributes:
        dose: With its unit. None if there is none.
        time: Likewise.
        groups: The columns that set one curve apart from another, such as the strain.
        replicates: The batches. Tubes of one culture are no replicates.
    """

    dose: Factor | None
    time: Factor | None
    groups: tuple[str, ...]
    replicates: tuple[str, ...]

    @classmethod
    def of(
        cls, entries: Sequence[Entry], dose: Factor | None = None, time: Factor | None = None, by: Sequence[str] = ()
    ) -> Self:
        """What is not given is read from the entries' conditions. `by` is completed, never cut."""
        given = [*by, *(factor.column for factor in (dose, time) if factor)]
        columns = [column for column in condition_columns(entries) if column not in given]
        columns = [column for column in columns if not _tells_repeats_apart(column, entries)]
        factors = _varying_factors(columns, entries)
        if dose is None and time is None:
            dose = _likeliest_dose([factor for factor in factors if not _is_time(factor)])
        time = time or next((factor for factor in factors if _is_time(factor)), None)
        replicates = tuple(dict.fromkeys(entry.batch for entry in entries))
        design = cls(dose, time, (), replicates)

        taken = [factor.column for factor in (dose, time) if factor]
        found = [column for column in columns if column not in taken and _parts_curves(column, entries, design.along)]
        return cls(dose, time, (*by, *found), replicates)

    @property
    def along(self) -> Factor | None:
        """What a curve runs over: the dose, unless there is only one beside none, and several times."""
        if self.dose is None or self.time is None:
            return self.dose or self.time
        doses = [value for value in self.dose.levels if value]
        if len(doses) < 2 and len(self.time.levels) > 2:
            return self.time
        return self.dose

    @property
    def held(self) -> Factor | None:
        """The other of dose and time. Each of its levels has its own curves."""
        return self.time if self.along is self.dose else self.dose

    def place_of(self, entry: Entry) -> Place | None:
        """None for a sample that is on no curve. A live control without a dose or a time has none of it."""
        amount = self.along.of(entry) if self.along else None
        held = self.held.of(entry) if self.held else None
        if amount is None and self.along and entry.control == "live":
            amount = 0.0
        if amount is None or (amount and self.held and held is None):
            return None
        dose = self.dose.of(entry) if self.dose else amount
        # A control that was killed by other means must not be taken for an untreated sample.
        if entry.control == "dead" and not (amount and dose):
            return None
        return Place(amount, held)

    def group_of(self, entry: Entry) -> GroupKey:
        """Equal for entries of one group, however it is spelt."""
        return levels(entry, self.groups)

    def group_name(self, entry: Entry) -> str:
        """Such as `wild type, YPD`. It is "" in an experiment without groups."""
        parts = []
        for column in self.groups:
            cell = entry.condition.get(column, "")
            if not cell:
                parts.append(f"no {column}")
            elif is_amount(cell):
                parts.append(f"{column} {cell}")
            else:
                parts.append(cell)
        return ", ".join(parts)


def names_repeats(column: str) -> bool:
    """Whether a heading is one such as `tube`, `replicate` or `date`."""
    return bool(_REPEATS.fullmatch(column))


def _tells_repeats_apart(column: str, entries: Sequence[Entry]) -> bool:
    if _NEVER_REPEATS.search(column):
        return False
    return names_repeats(column) or is_stain(column) or _numbers_the_batches(column, entries)


def _numbers_the_batches(column: str, entries: Sequence[Entry]) -> bool:
    """As `run 1`, `run 2` and `run 3` do. An amount with a unit is a condition, even if each day had its own."""
    pairs = {(entry.batch, entry.condition.get(column, "")) for entry in entries}
    batches = {batch for batch, _ in pairs}
    cells = {cell for _, cell in pairs}
    if not len(pairs) == len(batches) == len(cells):
        return False
    factor = Factor.read(column, entries)
    if factor and factor.unit and column.casefold() != "day":
        return False
    return len({re.sub(r"[\d.]+", "0", cell) for cell in cells}) == 1


def _varying_factors(columns: Sequence[str], entries: Sequence[Entry]) -> list[Factor]:
    factors = []
    for column in columns:
        factor = Factor.read(column, entries)
        if factor and len(factor.levels) > 1:
            factors.append(factor)
    return factors


def _is_time(factor: Factor) -> bool:
    return is_time(factor.column) or is_time(factor.unit)


def _likeliest_dose(factors: Sequence[Factor]) -> Factor | None:
    """A dose has a unit and an untreated level, which a sample's number has not."""
    return max(factors, key=lambda factor: (0 in factor.levels, bool(factor.unit), len(factor.levels)), default=None)


def _parts_curves(column: str, entries: Sequence[Entry], along: Factor | None) -> bool:
    """Whether several of a column's values each have a curve of their own. A strain needs none to be kept apart."""
    if along is None:
        return False
    amounts_by_value: dict[Hashable, list[float]] = defaultdict(list)
    for entry in entries:
        amount = along.of(entry)
        if amount is not None:
            amounts_by_value[level(entry.condition.get(column, ""))].append(amount)
    curves = [found for found in amounts_by_value.values() if len(set(found)) > 1]
    if _NEVER_REPEATS.search(column):
        treated = [found for found in amounts_by_value.values() if any(found)]
        return bool(curves) and len(treated) > 1
    if len(curves) < 2:
        return False
    distinct = [set(found) for found in curves]
    only_names_the_amount = sum(map(len, distinct)) == len(set.union(*distinct))
    if only_names_the_amount:
        return False
    return sum(map(len, curves)) >= _SHARE_IN_CURVES * sum(map(len, amounts_by_value.values()))
