"""How shapes vary at one viability, and how much of that a run's controls reveal."""

from collections.abc import Sequence
from typing import Self

import msgspec
import numpy as np
from msgspec import Struct

from scattergate.model.drift import FLOOR

CONTROLS = ("live", "dead")


class ControlOffset(Struct, frozen=True, eq=False):
    """How far a run's controls of one kind lie from those of training. `events` is the fewest that one had."""

    control: str
    offset: np.ndarray
    events: int


class Variation(Struct, frozen=True, eq=False):
    """Covariances of shapes.

    day:     shared by all the tubes of a run.
    culture: shared by tubes as far as their cultures are alike. Growth moves untreated cells more than killed ones.
    tube:    a tube's own.
    event:   that of chance, times the number of events.
    gains:   that of one natural log in each detector's gain.
    """

    day: np.ndarray
    culture: np.ndarray
    tube: np.ndarray
    event: np.ndarray
    gains: np.ndarray

    def is_whole(self, size: int) -> bool:
        for covariance in msgspec.structs.astuple(self):
            if covariance.shape != (size, size) or np.linalg.eigvalsh(covariance)[0] < -1e-9:
                return False
        return bool(np.linalg.eigvalsh(self.tube)[0] > 0)

    def with_unknown_gains(self) -> Self:
        return msgspec.structs.replace(self, day=self.day + FLOOR.unknown_gain**2 * self.gains)

    def total(self, events: int) -> np.ndarray:
        """For a tube of which nothing else is known."""
        return self.day + self.culture + self.tube + self.event / events

    def given(
        self, controls: Sequence[ControlOffset], likeness: np.ndarray, events: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each of some cultures, its expected offset in this run, and a tube's covariance about that.

        This is the conditional distribution of a joint normal one.

        Args:
            controls: At most one of each kind. With none, one offset and one covariance serve every culture.
            likeness: [cultures, CONTROLS]: how much of a control's culture effect each shares.
            events: The tube's.
        """
        alone = self.total(events)
        if not controls:
            return np.zeros((1, len(alone))), alone[None]
        rows = []
        with_each_control = []
        for control in controls:
            rows.append([self.total(control.events) if other is control else self.day for other in controls])
            shared = likeness[:, CONTROLS.index(control.control), None, None]
            with_each_control.append(self.day + shared * self.culture)
        with_controls = np.concatenate(with_each_control, axis=2)
        weights = with_controls @ np.linalg.inv(np.block(rows))
        offsets = np.concatenate([control.offset for control in controls])
        return weights @ offsets, alone - weights @ with_controls.transpose(0, 2, 1)
