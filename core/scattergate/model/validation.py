"""The held-out figures that a model carries."""

from enum import StrEnum

from msgspec import Struct


class HeldOut(StrEnum):
    """What a fold is made of."""

    BATCH = "batch"
    SAMPLE = "sample"
    EVENTS = "events"


class Agreement(Struct, frozen=True, omit_defaults=True):
    """A figure against plate counts or a stain: its mean error in points, and its intervals' coverage and width."""

    samples: int
    error: float | None = None
    covered: int | None = None
    width: float | None = None


class GroupAgreement(Struct, frozen=True):
    """Both figures of some samples, against their plate counts."""

    viability: Agreement
    live: Agreement


class EventScores(Struct, frozen=True, omit_defaults=True):
    """Calls against labels, with live as the positive class. A score that would divide by zero is None.

    With three classes, `accuracy` is over all three, and `class_f1` has the F1 of the two that are not live.
    """

    events: int
    auc: float | None
    accuracy: float | None
    precision: float | None
    recall: float | None
    f1: float | None
    class_f1: dict[str, float | None] = {}


class Validation(Struct, frozen=True, omit_defaults=True):
    samples: int | None = None
    batches: int | None = None
    held_out: HeldOut | None = None
    # From controls. The errors are of the estimate, and of guessing the mean count, on treated samples.
    error: float | None = None
    guess_error: float | None = None
    cfu_weight: float | None = None
    treated: GroupAgreement | None = None
    controls: GroupAgreement | None = None
    # From labels.
    labels: str = ""
    scores: EventScores | None = None
    viability: Agreement | None = None
