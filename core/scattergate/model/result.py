"""The result of a sample, and of a run."""

from enum import StrEnum
from typing import TYPE_CHECKING, Union

from msgspec import Struct

from scattergate.model.controls import RunCheck
from scattergate.model.reasons import BelowResolution, Effect, SampleReason
from scattergate.model.viability import Viability

if TYPE_CHECKING:
    AnyReason = SampleReason
else:
    # msgspec reads a saved reason back only as one of a union of kinds. This spares each new kind from being listed.
    AnyReason = Union[tuple(SampleReason.__subclasses__())]  # noqa: UP007


class Status(StrEnum):
    """The outcome of a sample's checks. Each equals its name in summary.csv."""

    OK = "ok"
    UNFAMILIAR = "unfamiliar"
    REFUSED = "refused"
    SKIPPED = "skipped"
    ERROR = "error"

    def __repr__(self) -> str:
        return repr(self.value)


# The gravest first.
_STATUSES = {
    Effect.ERROR: Status.ERROR,
    Effect.SKIPPED: Status.SKIPPED,
    Effect.REFUSED: Status.REFUSED,
    Effect.UNFAMILIAR: Status.UNFAMILIAR,
}


class SampleResult(Struct, frozen=True):
    """What the checks found, and the figures that they allow. A figure that is withheld is None.

    `class_percents` has the share of the parent in each of the model's classes, live first, if the sample was gated.
    """

    name: str
    reasons: tuple[AnyReason, ...]
    events: int | None = None
    parent_events: int | None = None
    class_percents: tuple[float, ...] = ()
    viability: Viability | None = None

    @property
    def status(self) -> Status:
        effects = {reason.effect for reason in self.reasons}
        for effect, status in _STATUSES.items():
            if effect in effects:
                return status
        return Status.OK

    @property
    def is_gated(self) -> bool:
        return bool(self.class_percents)

    @property
    def live_percent(self) -> float | None:
        return self.class_percents[0] if self.is_gated else None

    @property
    def is_below_resolution(self) -> bool:
        """Whether all that is known of the viability is the top of its interval."""
        return any(isinstance(reason, BelowResolution) for reason in self.reasons)


class RunResult(Struct, frozen=True):
    """How a run tested the model. `batch` is its date if it has no other name, and `sheet` is set among several."""

    batch: str
    sheet: str
    check: RunCheck
