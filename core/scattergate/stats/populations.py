"""What becomes of a downstream population when our gate takes the place of the dye's."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import astuple, dataclass
from enum import Enum, StrEnum, auto

import numpy as np

from scattergate.files.output import percent
from scattergate.model.parent import PopulationPath
from scattergate.stats.gated import GatedEvents, Novelty

# A population is harmed if it loses this percent of its live cells, if this percent of what is counted in it is dead,
# or if its percent of parent moves by this percent of itself.
MOST_HARM = 10.0
# Fewer events in a sample say nothing by themselves. They still count in the sum over all samples.
_FEWEST_IN_SAMPLE = 50
# With fewer live cells in all, a loss of a tenth could go unseen.
FEWEST_FOR_SAFE = 100


@dataclass(frozen=True)
class Counts:
    """Events of one population, of the population above it, and of all that is called live, under each gate."""

    under_dye_gate: int = 0
    under_our_gate: int = 0
    under_both: int = 0
    above_under_dye_gate: int = 0
    above_under_our_gate: int = 0
    live_by_dye: int = 0
    live_by_us: int = 0

    @classmethod
    def of(cls, members: np.ndarray, above: np.ndarray, events: GatedEvents) -> "Counts":
        return cls(
            under_dye_gate=int((members & events.is_live).sum()),
            under_our_gate=int((members & events.is_kept).sum()),
            under_both=int((members & events.is_live & events.is_kept).sum()),
            above_under_dye_gate=int((above & events.is_live).sum()),
            above_under_our_gate=int((above & events.is_kept).sum()),
            live_by_dye=int(events.is_live.sum()),
            live_by_us=int(events.is_kept.sum()),
        )

    @classmethod
    def sum(cls, several: Iterable["Counts"]) -> "Counts":
        return cls(*map(sum, zip(*map(astuple, several), strict=True)))

    @property
    def is_telling(self) -> bool:
        return max(self.under_dye_gate, self.under_our_gate) >= _FEWEST_IN_SAMPLE

    @property
    def percent_under_dye_gate(self) -> float | None:
        return _percent_of(self.under_dye_gate, self.live_by_dye)

    @property
    def percent_under_our_gate(self) -> float | None:
        return _percent_of(self.under_our_gate, self.live_by_us)

    @property
    def percent_of_parent_under_dye_gate(self) -> float | None:
        return _percent_of(self.under_dye_gate, self.above_under_dye_gate)

    @property
    def percent_of_parent_under_our_gate(self) -> float | None:
        return _percent_of(self.under_our_gate, self.above_under_our_gate)

    @property
    def live_lost_percent(self) -> float | None:
        return _percent_of(self.under_dye_gate - self.under_both, self.under_dye_gate)

    @property
    def dead_let_in_percent(self) -> float | None:
        return _percent_of(self.under_our_gate - self.under_both, self.under_our_gate)

    @property
    def shift_points(self) -> float | None:
        """In its percent of parent."""
        by_dye = self.percent_of_parent_under_dye_gate
        by_us = self.percent_of_parent_under_our_gate
        if by_dye is None or by_us is None:
            return None
        return round(by_us - by_dye, 2)

    @property
    def relative_shift_percent(self) -> float | None:
        """The shift against the percent itself. It is not made from rounded figures, as a population may be rare."""
        by_dye = self.under_dye_gate * self.above_under_our_gate
        by_us = self.under_our_gate * self.above_under_dye_gate
        return _percent_of(abs(by_us - by_dye), by_dye)


class HarmKind(Enum):
    LIVE_LOST = auto()
    DEAD_LET_IN = auto()
    SHIFT = auto()

    def size_in(self, counts: Counts) -> float:
        """In percent."""
        if self is HarmKind.LIVE_LOST:
            return counts.live_lost_percent or 0
        if self is HarmKind.DEAD_LET_IN:
            return counts.dead_let_in_percent or 0
        return counts.relative_shift_percent or 0


@dataclass(frozen=True)
class Harm:
    """The worst case of one kind. `sample` is None if only the sum over all samples shows it."""

    kind: HarmKind
    sample: str | None
    counts: Counts

    @property
    def size(self) -> float:
        return self.kind.size_in(self.counts)


class Safety(StrEnum):
    SAFE = "safe"
    NOT_SAFE = "not safe"
    TOO_FEW = "too few events"


@dataclass(frozen=True)
class PopulationEffect:
    """One population over samples of one novelty. `by_sample` is empty if it could not be found in one of them."""

    path: PopulationPath
    novelty: Novelty
    by_sample: dict[GatedEvents, Counts]

    @property
    def name(self) -> str:
        return "/".join(self.path)

    @property
    def total(self) -> Counts:
        return Counts.sum(self.by_sample.values())

    @property
    def harms(self) -> list[Harm]:
        cases: list[tuple[str | None, Counts]] = [(events.name, counts) for events, counts in self.by_sample.items()]
        cases.append((None, self.total))
        harms = []
        for kind in HarmKind:
            candidates = [Harm(kind, sample, counts) for sample, counts in cases if counts.is_telling]
            worst = max(candidates, key=lambda harm: harm.size, default=None)
            if worst and worst.size > MOST_HARM:
                harms.append(worst)
        return harms

    @property
    def safety(self) -> Safety | None:
        """None if it cannot be reproduced."""
        if not self.by_sample:
            return None
        if self.harms:
            return Safety.NOT_SAFE
        if self.total.under_dye_gate < FEWEST_FOR_SAFE:
            return Safety.TOO_FEW
        return Safety.SAFE


def population_effects(tubes: Sequence[GatedEvents]) -> list[PopulationEffect]:
    by_population: dict[tuple[PopulationPath, Novelty], dict[GatedEvents, Counts]] = {}
    not_reproduced = set()
    for events in tubes:
        for path, members in events.populations.items():
            by_sample = by_population.setdefault((path, events.novelty), {})
            above_path = _nearest_above(path, events.populations)
            above = events.populations[above_path] if above_path else np.ones_like(events.is_live)
            if members is None or above is None:
                not_reproduced.add((path, events.novelty))
            else:
                by_sample[events] = Counts.of(members, above, events)
    for key in not_reproduced:
        by_population[key] = {}
    return [PopulationEffect(path, novelty, by_sample) for (path, novelty), by_sample in by_population.items()]


def _nearest_above(path: PopulationPath, paths: Collection[PopulationPath]) -> PopulationPath | None:
    """None for a population that hangs from the live cells themselves."""
    for length in range(len(path) - 1, 0, -1):
        if path[:length] in paths:
            return path[:length]
    return None


def _percent_of(part: int, whole: int) -> float | None:
    return percent(part / whole) if whole else None
