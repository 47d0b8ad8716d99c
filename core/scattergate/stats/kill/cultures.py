"""From a table's tubes to the points of each curve. Tubes of one culture make one point."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from enum import StrEnum
from statistics import fmean
from typing import Any

from msgspec import Struct

from scattergate.files.counts import Controls, needs_control, own_count
from scattergate.files.design import Design
from scattergate.files.entry import Entry
from scattergate.files.survival import SurvivalTable, Tube
from scattergate.model.viability import NORMAL_90
from scattergate.stats.kill.tuning import NOISE


class Source(StrEnum):
    """What survival was measured by."""

    PLATES = "plates"
    ESTIMATES = "estimates"


class Culture(Struct, frozen=True):
    """One batch's culture at one dose or time. `percent` is None where it was not counted, or was withheld.

    `error` is the standard deviation of `root_of` its share. `interval` is an estimate's own.
    """

    batch: str
    amount: float
    tubes: int
    percent: float | None = None
    error: float = 0.0
    interval: tuple[float, float] | None = None


def root_of(share: Any) -> Any:
    """The scale on which curves are fitted, for a number or an array. On it, counts are about equally noisy."""
    return (share + NOISE.offset) ** 0.5


class Group(Struct, frozen=True):
    """The samples of one curve. `cells` has its conditions as the table writes them, and `held` its time or dose."""

    name: str
    held: float | None
    cells: dict[str, str]
    cultures: dict[Source, list[Culture]]


class Grouped(Struct, frozen=True):
    """`unplaced` names the samples without a dose or time, and `uncompared` those with colonies and no control."""

    groups: list[Group]
    unplaced: list[str]
    uncompared: list[str]


class _Placed(Struct, frozen=True):
    tube: Tube
    amount: float
    held: float | None


def group_cultures(table: SurvivalTable) -> Grouped:
    design = table.design
    placed = []
    unplaced = []
    for tube in table.tubes:
        found = design.place_of(tube.entry)
        if found:
            placed.append(_Placed(tube, found.amount, found.held))
        else:
            unplaced.append(tube.entry.name)

    treated: dict[Hashable, list[_Placed]] = defaultdict(list)
    for place in placed:
        if place.amount:
            treated[design.group_of(place.tube.entry), place.held].append(place)
    untreated = _Untreated([place for place in placed if not place.amount], placed, design)
    groups = []
    uncompared = []
    for members in treated.values():
        everything = untreated.serving(members) + members
        counts = _counts(everything, untreated.without_dose(members[0]))
        for place, count in zip(everything, counts, strict=True):
            if count is None and needs_control(place.tube.entry):
                uncompared.append(place.tube.entry.name)
        groups.append(_group(design, members[0], everything, counts))
    groups.sort(key=lambda group: group.held or 0)
    return Grouped(groups, unplaced, list(dict.fromkeys(uncompared)))


class _Untreated:
    """A control whose drug or time no treated sample has, such as `none`, serves every drug or time of its batch."""

    def __init__(self, untreated: Sequence[_Placed], everything: Sequence[_Placed], design: Design) -> None:
        self._design = design
        treated = [self._conditions(place) for place in everything if place.amount]
        in_use = [set(values) for values in zip(*treated, strict=True)]
        self._by_conditions: dict[tuple[Hashable, ...], list[_Placed]] = defaultdict(list)
        for place in untreated:
            pairs = zip(self._conditions(place), in_use, strict=False)
            key = tuple(value if value in used else ... for value, used in pairs)
            self._by_conditions[key].append(place)
        self._without_dose: dict[Hashable, list[_Placed]] = defaultdict(list)
        for place in everything:
            if design.held is design.dose and place.held == 0:
                self._without_dose[design.group_of(place.tube.entry)].append(place)

    def _conditions(self, place: _Placed) -> tuple[Hashable, ...]:
        return *self._design.group_of(place.tube.entry), place.held

    def serving(self, members: Sequence[_Placed]) -> list[_Placed]:
        """The untreated tubes of a group. In each batch, its own come before shared ones."""
        conditions = self._conditions(members[0])
        fitting = [key for key in self._by_conditions if _fits(key, conditions)]
        fitting.sort(key=lambda key: key.count(...))
        lacking = {place.tube.entry.batch for place in members}
        found = []
        for key in fitting:
            tubes = [place for place in self._by_conditions[key] if place.tube.entry.batch in lacking]
            lacking -= {place.tube.entry.batch for place in tubes}
            found += tubes
        return found

    def without_dose(self, member: _Placed) -> list[_Placed]:
        """For a curve over time, the same group's culture that had no dose. It grows meanwhile."""
        return self._without_dose.get(self._design.group_of(member.tube.entry), [])


def _fits(key: tuple[Hashable, ...], conditions: tuple[Hashable, ...]) -> bool:
    return all(own is ... or own == wanted for own, wanted in zip(key, conditions, strict=True))


def _counts(members: Sequence[_Placed], without_dose: Sequence[_Placed]) -> list[float | None]:
    """In percent. Colonies are set against the undosed culture of the same time, or else against the curve's start."""
    at_start = Controls([_as_control(place) for place in members if not place.amount], [])
    at_same_time = Controls([_as_control(place) for place in without_dose], ["amount"])
    counts = []
    for place in members:
        entry = place.tube.entry
        count = own_count(entry)
        if needs_control(entry):
            count = at_same_time.count(_as_control(place)) or at_start.count(entry)
        counts.append(count)
    return counts


def _as_control(place: _Placed) -> Entry:
    return replace(place.tube.entry, control="live", condition={"amount": str(place.amount)})


def _group(design: Design, first: _Placed, members: Sequence[_Placed], counts: Sequence[float | None]) -> Group:
    by_culture: dict[tuple[str, float], list[tuple[Tube, float | None]]] = defaultdict(list)
    for place, count in zip(members, counts, strict=True):
        by_culture[place.tube.entry.batch, place.amount].append((place.tube, count))
    plated = []
    estimated = []
    for (batch, amount), tubes in by_culture.items():
        plated.append(_plated(batch, amount, tubes))
        estimated.append(_estimated(batch, amount, [tube for tube, _ in tubes]))
    entry = first.tube.entry
    cells = {column: entry.condition.get(column, "") for column in design.groups}
    if design.held:
        cells[design.held.column] = entry.condition.get(design.held.column, "")
    return Group(design.group_name(entry), first.held, cells, {Source.PLATES: plated, Source.ESTIMATES: estimated})


def _plated(batch: str, amount: float, tubes: Sequence[tuple[Tube, float | None]]) -> Culture:
    # Tubes of one culture repeat its plate, which counts once.
    plates = {(count, tube.entry.colonies) for tube, count in tubes if count is not None}
    if not plates:
        return Culture(batch, amount, len(tubes))
    percent = fmean(count for count, _ in plates)
    shares_a_colony = [count / 100 / colonies for count, colonies in plates if colonies]
    share_a_colony = max([1 / NOISE.most_colonies, *shares_a_colony])
    error = math.sqrt(share_a_colony + NOISE.plating**2 * percent / 100) / 2
    return Culture(batch, amount, len(tubes), percent, error)


def _estimated(batch: str, amount: float, tubes: Sequence[Tube]) -> Culture:
    """More tubes make it no surer, since most of an estimate's error is that of its culture, its run and its model."""
    estimates = [tube.estimate for tube in tubes if tube.estimate]
    if not estimates:
        return Culture(batch, amount, len(tubes))
    percent, low, high = map(fmean, zip(*estimates, strict=True))
    error = (root_of(high / 100) - root_of(low / 100)) / (2 * NORMAL_90)
    return Culture(batch, amount, len(tubes), percent, max(error, NOISE.least_of_estimate), (low, high))
