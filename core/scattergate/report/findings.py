"""What a report is made from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from scattergate.files.channels import plot_pair
from scattergate.files.entry import Entry
from scattergate.files.output import Row
from scattergate.labels.stain import Stain
from scattergate.model.predictor import Predictor
from scattergate.model.result import Status
from scattergate.model.viability import Viability
from scattergate.report.against_dye import AgainstDye
from scattergate.report.summary import SummaryRow
from scattergate.stats.metrics import Scored
from scattergate.stats.populations import PopulationEffect

_CLOUD_EVENTS = 2_500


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
            parent_events=result.parent_events,
            is_below_resolution=result.is_below_resolution,
        )


@dataclass(frozen=True)
class Cloud:
    """Some of a sample's cells, in forward and side scatter. `is_kept` is None if the sample was not gated."""

    name: str
    points: np.ndarray
    is_kept: np.ndarray | None

    @classmethod
    def of(cls, name: str, events: np.ndarray, model: Predictor, is_gated: bool = True) -> "Cloud":
        """`events` are those that the model would be given."""
        few = events[:: math.ceil(len(events) / _CLOUD_EVENTS) or 1]
        is_kept = model.predict(few) >= model.threshold if is_gated and len(few) else None
        return cls(name, model.aligned(few)[:, plot_pair(model.channels)], is_kept)


@dataclass(frozen=True)
class Findings:
    """`is_held_out` says that no figure is from a model that saw its sample.

    `verdict` is the answer, in plain words. `details` are for the part on the method. A report on a run has its `rows`.
    One that `is_scored` is about how good the model is, and any other about the samples.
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
    details: list[str] = field(default_factory=list)
    rows: Sequence[SummaryRow] = ()
    is_scored: bool = True

    @property
    def effects(self) -> list[PopulationEffect]:
        return self.against_dye.effects if self.against_dye else []
