"""What a report is made from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np

from scattergate.files.entry import Entry
from scattergate.files.output import Row
from scattergate.labels.stain import Stain
from scattergate.model.predictor import Model
from scattergate.stats.metrics import Scored

T = TypeVar("T")
MOST_CLOUDS = 8


class Cloud(NamedTuple):
    name: str
    events: np.ndarray
    p_live: np.ndarray


@dataclass(frozen=True)
class Findings:
    """`origins` has the entry and the file's own well for each of `rows`."""

    title: str
    model: Model
    verdict: list[str]
    notes: list[str]
    rows: list[Row]
    origins: list[tuple[Entry, str]]
    clouds: list[Cloud]
    scored: Scored | None = None
    scored_on: str = ""
    classes: list[str] = field(default_factory=list)
    stains: list[Stain] = field(default_factory=list)
    tables: dict[str, list[Row]] = field(default_factory=dict)
    leaderboard: list[Row] = field(default_factory=list)

    @property
    def leaders(self) -> list[Row]:
        """The best of each family, best first."""
        best = {row["family"]: row for row in reversed(self.leaderboard)}
        return sorted(best.values(), key=lambda row: row["rank"])


def spread_over(items: Sequence[T], most: int = MOST_CLOUDS) -> list[T]:
    return [items[index] for index in np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)]


def clouds_of(samples: Sequence[tuple[str, np.ndarray, np.ndarray]]) -> list[Cloud]:
    """A few samples, from the most live to the least."""
    ordered = sorted(samples, key=lambda sample: -sample[2].mean())
    return [Cloud(name, events[:3000], p_live[:3000]) for name, events, p_live in spread_over(ordered)]
