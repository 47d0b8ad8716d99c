"""What a report is made from."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from scattergate.files.entry import Entry
from scattergate.files.output import Row
from scattergate.labels.stain import Stain
from scattergate.model.predictor import Predictor
from scattergate.model.result import Status
from scattergate.model.spacing import spread_over
from scattergate.model.viability import Viability
from scattergate.report.against_dye import AgainstDye
from scattergate.report.summary import SummaryRow
from scattergate.stats.metrics import Scored
from scattergate.stats.populations import PopulationEffect

MOST_CLOUDS = 8
CLOUD_EVENTS = 3_000


@dataclass(frozen=True)
class ShownSample:
    """One sample as the plots and the table of samples show it. `well` is the file's own."""

    name: str
    entry: Entry
    well: str
    live_percent: float | None
    viability: Viability | None
    stain_percent: float | None = None
    stage1_percent: float | None = None
    status: Status | None = None
    note: str = ""
    parent_events: int | None = None
    event_fold: int | None = None
    in_training: bool | None = None
    is_below_resolution: bool = False

    @classmethod
    def of(cls, row: SummaryRow, entry: Entry, well: str) -> "ShownSample":
        result = row.result
        return cls(
            name=result.name,
            entry=entry,
            well=well,
            live_percent=result.live_percent,
            viability=result.viability,
            status=result.status,
            note=row["note"],
            parent_events=result.parent_events,
            is_below_resolution=result.is_below_resolution,
        )


@dataclass(frozen=True)
class Cloud:
    name: str
    events: np.ndarray
    p_live: np.ndarray


@dataclass(frozen=True)
class Findings:
    """`is_held_out` says that no figure is from a model that saw its sample.

    `about_model` is for a report whose verdict is on a run. It stands apart, as its figures are those of training.
    `all_events` are some from inside and outside the parent, for a plot of gates that were found.
    """

    title: str
    model: Predictor
    verdict: list[str]
    notes: list[str]
    samples: list[ShownSample]
    clouds: list[Cloud]
    is_held_out: bool = False
    all_events: np.ndarray | None = None
    scored: Scored | None = None
    stains: list[Stain] = field(default_factory=list)
    family_leaders: list[Row] = field(default_factory=list)
    metrics: list[Row] = field(default_factory=list)
    conditions: list[Row] = field(default_factory=list)
    against_dye: AgainstDye | None = None
    about_model: list[str] = field(default_factory=list)

    @property
    def effects(self) -> list[PopulationEffect]:
        return self.against_dye.effects if self.against_dye else []


def shown_clouds(clouds: Sequence[Cloud]) -> list[Cloud]:
    """A few samples, from the most live to the least, each cut to the events that a panel can show."""
    ordered = sorted(clouds, key=lambda cloud: -cloud.p_live.mean())
    shown = []
    for cloud in spread_over(ordered, MOST_CLOUDS):
        shown.append(Cloud(cloud.name, cloud.events[:CLOUD_EVENTS], cloud.p_live[:CLOUD_EVENTS]))
    return shown
