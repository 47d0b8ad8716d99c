"""What either method hands over: a fitted model with its held-out figures."""

from dataclasses import dataclass
from typing import Any

from scattergate.labels.tubes import Tube
from scattergate.model.card import Method
from scattergate.model.landmarks import Landmarks
from scattergate.model.profiles import Profiles
from scattergate.model.validation import Validation
from scattergate.model.viability import Viability
from scattergate.stats.metrics import Scored
from scattergate.training.notes import TrainingNote, Withheld


@dataclass(frozen=True)
class HeldOutFigures:
    """A tube's figures in percent, from a model that did not see it. A tube that is never held out has none.

    Where folds are made of events, a tube has one of these for each fold, counted from 1 in `event_fold`.
    """

    tube: Tube
    stage1_percent: float | None = None
    live_percent: float | None = None
    viability: Viability | None = None
    stain_percent: float | None = None
    event_fold: int | None = None


@dataclass(frozen=True)
class Fitted:
    """`estimator` and `stage1` are anything that `scattergate_onnx.export` takes.

    `scored` has the labelled events of all tubes, in order, with their held-out answers.
    """

    method: Method
    estimator: Any
    classes: list[str]
    threshold: float
    viability: Landmarks | Profiles | Withheld
    validation: Validation
    held_out: list[HeldOutFigures]
    notes: tuple[TrainingNote, ...] = ()
    scored: Scored | None = None
    stage1: Any = None
    winner: str = ""
