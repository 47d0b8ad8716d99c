"""What a sample's checks can find. Each reason has a rule in `checks.py` or `run_checks.py`, and a wording."""

from enum import Enum, auto
from typing import ClassVar

from scattergate.model.controls import Trial
from scattergate.model.distribution import Departure
from scattergate.model.settings import Difference
from scattergate.reason import Reason


class Effect(Enum):
    """What a reason does to its sample."""

    REMARK = auto()
    VIABILITY_REMARK = auto()  # Kept only if the sample gets a viability.
    NEEDS_LIVE_CONTROL = auto()  # No viability, unless the run's live control tests a model of plate counts.
    NO_VIABILITY = auto()
    UNFAMILIAR = auto()  # No figures, or only a live percent if the caller allows it.
    REFUSED = auto()
    SKIPPED = auto()
    ERROR = auto()

    @property
    def withholds_viability(self) -> bool:
        return self not in (Effect.REMARK, Effect.VIABILITY_REMARK)


class SampleReason(Reason, frozen=True):
    effect: ClassVar[Effect]


class CannotRead(SampleReason, frozen=True):
    """`message` is the template of the error that stopped this sample."""

    effect = Effect.ERROR
    message: str


class UnusableReference(SampleReason, frozen=True):
    effect = Effect.ERROR
    message: str


class NoEvents(SampleReason, frozen=True):
    effect = Effect.ERROR
    sample: str


class OtherSettings(SampleReason, frozen=True):
    effect = Effect.REFUSED
    differences: tuple[Difference, ...]
    from_reference: bool


class CannotAlign(SampleReason, frozen=True):
    """The run has other gains. If its shape `fits` training, it does so at several places, or as dead cells."""

    effect = Effect.REFUSED
    differences: tuple[Difference, ...]
    fits: bool


class SlightlyOtherSettings(SampleReason, frozen=True):
    effect = Effect.REMARK
    differences: tuple[Difference, ...]
    from_reference: bool


class EventsNotFinite(SampleReason, frozen=True):
    effect = Effect.REMARK
    events: int


class EmptyParent(SampleReason, frozen=True):
    effect = Effect.UNFAMILIAR


class UnlikeTraining(SampleReason, frozen=True):
    effect = Effect.UNFAMILIAR
    departures: tuple[Departure, ...]
    gated_anyway: bool


class StainInEmptyDetector(SampleReason, frozen=True):
    """`share` of the parent is too bright, in the worst of these channels."""

    effect = Effect.UNFAMILIAR
    channels: tuple[str, ...]
    share: float


class ModelHasNoViability(SampleReason, frozen=True):
    """`explanation` is the text that training stored in the model."""

    effect = Effect.NO_VIABILITY
    explanation: str


class OtherShapeWhenAligned(SampleReason, frozen=True):
    effect = Effect.NO_VIABILITY


class TooFewEvents(SampleReason, frozen=True):
    effect = Effect.NO_VIABILITY
    events: int


class ParentLostCells(SampleReason, frozen=True):
    effect = Effect.NO_VIABILITY
    share: float
    least_in_training: float


class NeedsReference(SampleReason, frozen=True):
    effect = Effect.NO_VIABILITY


class AnotherDay(SampleReason, frozen=True):
    effect = Effect.NEEDS_LIVE_CONTROL
    date: str
    training_dates: tuple[str, ...]


class TrainingDayUnknown(SampleReason, frozen=True):
    effect = Effect.NEEDS_LIVE_CONTROL
    date: str


class ReferenceFromAnotherDay(SampleReason, frozen=True):
    effect = Effect.NO_VIABILITY
    date: str
    reference_date: str


class MixtureBeyondCurve(SampleReason, frozen=True):
    effect = Effect.NO_VIABILITY


class RunContradictsModel(SampleReason, frozen=True):
    effect = Effect.NO_VIABILITY
    trials: tuple[Trial, ...]


class UnlikeCountedSamples(SampleReason, frozen=True):
    effect = Effect.NO_VIABILITY


class UnlikeLabelledCells(SampleReason, frozen=True):
    effect = Effect.NO_VIABILITY


class IntervalTooWide(SampleReason, frozen=True):
    effect = Effect.NO_VIABILITY
    low: float
    high: float
    controls_would_help: bool
    is_control: bool


class BelowResolution(SampleReason, frozen=True):
    """Scatter cannot tell the sample from a dead one. `limit` is the top of its interval, in percent."""

    effect = Effect.VIABILITY_REMARK
    limit: float


class NoLiveControl(SampleReason, frozen=True):
    effect = Effect.VIABILITY_REMARK


class SameRunInterval(SampleReason, frozen=True):
    effect = Effect.VIABILITY_REMARK
    aligned: bool
    assumes_day_effect: bool


class NoParent(SampleReason, frozen=True):
    effect = Effect.REMARK


class OtherParent(SampleReason, frozen=True):
    """An empty path is all events."""

    effect = Effect.REMARK
    counted_in: tuple[str, ...]
    trained_in: tuple[str, ...]


class BorrowedGates(SampleReason, frozen=True):
    effect = Effect.REMARK


class Aligned(SampleReason, frozen=True):
    effect = Effect.REMARK
    reference: str


class AlignedByOwnCells(SampleReason, frozen=True):
    """`factors` has the channels that were moved."""

    effect = Effect.REMARK
    factors: dict[str, float]


class ParentLeftBehind(SampleReason, frozen=True):
    """The parent that was given lacks this share of the cells that the model's own holds, once that is aligned."""

    effect = Effect.UNFAMILIAR
    share: float


class ScatterNotChecked(SampleReason, frozen=True):
    effect = Effect.REMARK


class Proposal(SampleReason, frozen=True):
    effect = Effect.REMARK


class SimulatedModel(SampleReason, frozen=True):
    effect = Effect.REMARK
