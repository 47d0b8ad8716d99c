"""Setting the threshold for the precision or the recall that a user asks for."""

from dataclasses import dataclass

import numpy as np

from scattergate.errors import InputError
from scattergate.interface import Option
from scattergate.stats.metrics import Sweep, sweep
from scattergate.training.tuning import LABELLED

# A threshold of 0 would take in the events that have no probability, which are stored as 0.
_LOWEST_THRESHOLD = 1e-6
_USUAL_THRESHOLD = 0.5


@dataclass(frozen=True)
class Aim:
    """A live precision or a live recall that the threshold must reach, or the `fixed` threshold itself."""

    precision: float | None = None
    recall: float | None = None
    fixed: float | None = None

    def __post_init__(self) -> None:
        if self.precision is not None and self.recall is not None:
            raise InputError(f"One threshold can meet one aim. Give {Option.PRECISION} or {Option.RECALL}, not both.")
        if self.fixed is not None and (self.is_given or not 0 < self.fixed < 1):
            raise InputError(
                f"{Option.THRESHOLD} is a probability between 0 and 1, such as 0.7. It takes the place of "
                f"{Option.PRECISION} and {Option.RECALL}."
            )
        for share in self.precision, self.recall:
            if share is not None and not 0 < share < 1:
                raise InputError(f"{Option.PRECISION} and {Option.RECALL} are shares between 0 and 1, such as 0.95.")

    @property
    def is_given(self) -> bool:
        """Whether labels must set the threshold."""
        return self.precision is not None or self.recall is not None

    @property
    def without_labels(self) -> float:
        return float(np.float32(self.fixed or _USUAL_THRESHOLD))

    def threshold(self, is_live: np.ndarray, p_live: np.ndarray) -> float:
        if self.recall is not None:
            threshold = _highest_with_recall(sweep(is_live, p_live), self.recall)
        elif self.precision is not None:
            threshold = _lowest_with_precision(sweep(is_live, p_live), self.precision)
        else:
            threshold = self.without_labels
        return float(np.float32(max(threshold, _LOWEST_THRESHOLD)))


def _highest_with_recall(swept: Sweep, recall: float) -> float:
    reaches_recall = swept.kept_live >= recall * swept.kept_live[-1]
    return swept.thresholds[reaches_recall][0]


def _lowest_with_precision(swept: Sweep, wanted: float) -> float:
    keeps_enough = swept.kept_live >= min(LABELLED.fewest_in_class, swept.kept_live[-1])
    precision = np.where(keeps_enough, swept.kept_live / (swept.kept_live + swept.kept_dead), 0)
    if precision.max() < wanted:
        most = np.floor(precision.max() * 1000) / 1000
        raise InputError(
            f"No threshold gives a live precision of {wanted:g} on held-out events. "
            f"The most is {most:g}: ask for that or less."
        )
    return swept.thresholds[precision >= wanted][-1]
