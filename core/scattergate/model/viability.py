"""A viability, and what it is worked out from."""

from enum import StrEnum
from typing import Annotated

from msgspec import Meta, Struct

from scattergate.files.output import percent

# Either end of a 90% interval lies this many standard deviations from the middle of a normal distribution.
NORMAL_90 = 1.645


class Target(StrEnum):
    """The measurement that viability stands for."""

    PLATE_COUNT = "cfu"
    STAIN = "stain"


class Scope(StrEnum):
    """Where an interval holds."""

    ANY_DAY = "any day"
    SAME_RUN = "same run only"
    WITH_REFERENCE = "with a reference"


class Viability(Struct, frozen=True):
    """A viability and its 90% interval as they are reported, in percent."""

    percent: float
    low: float
    high: float

    @property
    def width(self) -> float:
        return self.high - self.low

    @property
    def starts_at_zero(self) -> bool:
        return round(self.low, 1) == 0

    def points_outside(self, measured: float) -> float:
        """How far a measurement lies from the interval. One above 100 is taken as 100."""
        return max(self.low - measured, min(measured, 100) - self.high, 0.0)


class Estimate(Struct, frozen=True, tag=True):
    """In shares from 0 to 1. A misfit is about 1 or less for a sample like those of training.

    `misfit` is against all the samples that were counted, and `misfit_as_live` against the live controls alone.
    """

    value: float
    low: float
    high: float
    misfit: float = 0.0
    misfit_as_live: float = 0.0

    def in_percent(self) -> Viability:
        return Viability(percent(self.value), percent(self.low), percent(self.high))


class Shape(Struct, frozen=True, tag=True):
    """A sample's scatter as `Signals.shape` describes it, from this many events."""

    values: list[float]
    events: Annotated[int, Meta(gt=0)]


Evidence = Shape | Estimate
"""What a sample brings to its run. A shape is read beside the run's controls, while an estimate is the answer."""
