"""What becomes of a downstream population when our gate takes the place of the dye's."""

from dataclasses import dataclass

import numpy as np

from scattergate.files.output import percent


@dataclass
class PopulationTally:
    """Events, summed over the new samples or over those that were in training.

    A population is not reproduced if its members could not be found in one of them. Its sums then mean nothing.
    """

    name: str
    in_training: bool
    is_reproduced: bool = True
    live_by_dye: int = 0
    live_by_us: int = 0
    under_dye_gate: int = 0
    under_our_gate: int = 0
    live_lost: int = 0

    def add(self, members: np.ndarray, live_by_dye: np.ndarray, live_by_us: np.ndarray) -> None:
        self.live_by_dye += int(live_by_dye.sum())
        self.live_by_us += int(live_by_us.sum())
        self.under_dye_gate += int((members & live_by_dye).sum())
        self.under_our_gate += int((members & live_by_us).sum())
        self.live_lost += int((members & live_by_dye & ~live_by_us).sum())

    @property
    def percent_under_dye_gate(self) -> float | None:
        return _percent_of(self.under_dye_gate, self.live_by_dye)

    @property
    def percent_under_our_gate(self) -> float | None:
        return _percent_of(self.under_our_gate, self.live_by_us)

    @property
    def live_lost_percent(self) -> float | None:
        return _percent_of(self.live_lost, self.under_dye_gate)


def _percent_of(part: int, whole: int) -> float | None:
    return percent(part / whole) if whole else None
