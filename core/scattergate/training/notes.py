"""What training has to say. Each kind is worded in `report/wording/training.py`."""

from msgspec import Struct

from scattergate.reason import Reason


class TrainingNote(Reason, frozen=True):
    """Something that was left out, or done otherwise than the user might expect."""


class ChannelsLeftOut(TrainingNote, frozen=True):
    channels: tuple[str, ...]


class CopyLeftOut(TrainingNote, frozen=True):
    sample: str
    original: str


class SmallSamplesLeftOut(TrainingNote, frozen=True):
    samples: tuple[str, ...]
    fewest_events: int


class NoParentFound(TrainingNote, frozen=True):
    pass


class BatchesAligned(TrainingNote, frozen=True):
    references: tuple[str, ...]


class AlignedByOwnCells(TrainingNote, frozen=True):
    samples: tuple[str, ...]


class CountContradictsControl(TrainingNote, frozen=True):
    sample: str
    control: str
    cfu_percent: float


class SoleControls(TrainingNote, frozen=True):
    samples: tuple[str, ...]


class GateFromControlsAlone(TrainingNote, frozen=True):
    pass


class CountsNotFollowed(TrainingNote, frozen=True):
    pass


class ConditionRange(Struct, frozen=True):
    """Two values of a column of the sheet, as they were typed."""

    column: str
    milder: str
    harsher: str


class CountsMissing(TrainingNote, frozen=True):
    """No count lies between these percents. `between` has the conditions that gave them, if the sheet says."""

    low: float
    high: float
    between: ConditionRange | None


class BestOfMany(TrainingNote, frozen=True):
    candidates: int


class ScreenHasTwoClasses(TrainingNote, frozen=True):
    pass


class WinnerFailedFilters(TrainingNote, frozen=True):
    pass


class NotExportable(TrainingNote, frozen=True):
    candidate: str


class Withheld(Reason, frozen=True):
    """Why a model gives no viability."""


class NoCounts(Withheld, frozen=True):
    pass


class TooFewCounts(Withheld, frozen=True):
    counts: int
    needed: int


class NoBetterThanGuessing(Withheld, frozen=True):
    error: float
    guess_error: float


class ClassesTooAlike(Withheld, frozen=True):
    pass


class OnlyAProposal(Withheld, frozen=True):
    pass


class Stage1Only(Withheld, frozen=True):
    pass
