"""How scatter moves from day to day and from tube to tube, when viability does not."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec import Struct

from scattergate.files.channels import Scatter, scatter


class Floor(Struct, frozen=True):
    """The least variation that is assumed, since a few days can agree by chance. Spreads are in natural logs."""

    # A detector's gain moves by this much between days, and by this much more between tubes of a day.
    day_gain: float = 0.023
    tube_gain: float = 0.028
    # Flow rate moves areas and widths.
    day_flow: float = 0.015
    # Cultures are harvested at slightly different phases of growth.
    culture_size: float = 0.028
    # In every other way, two days, cultures or tubes differ as much as two random draws of this many cells do.
    day_cells: int = 500
    culture_cells: int = 500
    tube_cells: int = 3_000
    # Aligned by a reference, a run's gains could have been anything.
    unknown_gain: float = 0.3


FLOOR = Floor()
# A pulse is as wide as the beam and the cell together, so it follows this small part of a change in brightness.
_WIDTH_WITH_SIZE = 1 / 6


class Drift(Struct, frozen=True, eq=False):
    """What one unit of each cause does to the logs of the channels. `gains` has a row for each detector."""

    gains: np.ndarray
    flow: np.ndarray
    size: np.ndarray

    @classmethod
    def of(cls, channels: Sequence[str]) -> Self:
        kinds = kinds_of(channels)
        detectors = np.array([kind.detector for kind in kinds])
        measures = np.array([kind.measure for kind in kinds])
        is_width = measures == "W"
        gains = []
        for detector in dict.fromkeys(detectors):
            gains.append((detectors == detector) & ~is_width)
        return cls(
            gains=np.array(gains, float),
            flow=np.isin(measures, ["A", "W"]).astype(float),
            size=np.where(is_width, _WIDTH_WITH_SIZE, 1.0),
        )

    def at_floor(self) -> np.ndarray:
        """[causes, channels]: one standard deviation of each cause, for a tube on an unknown day."""
        gain = np.hypot(FLOOR.day_gain, FLOOR.tube_gain)
        return np.vstack([gain * self.gains, FLOOR.day_flow * self.flow, FLOOR.culture_size * self.size])


def kinds_of(channels: Sequence[str]) -> list[Scatter]:
    """A channel that is not named as scatter counts as a detector of its own."""
    return [scatter(name) or Scatter(name, "", False) for name in channels]


def drifted(events: np.ndarray, log_change: np.ndarray) -> np.ndarray:
    return events * np.exp(log_change).astype(np.float32)
