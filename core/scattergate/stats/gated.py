"""A stained tube's labelled events, with what the dye, our gate and the user's own gates say of each."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from scattergate.files.entry import Entry
from scattergate.model.parent import PopulationPath


class Novelty(StrEnum):
    """What a sample is to the model that gated it."""

    NEW = "new"
    HELD_OUT = "held out"
    IN_TRAINING = "in training"


@dataclass(frozen=True, eq=False)
class GatedEvents:
    """
    scatter:       [events, 2], forward and side.
    populations:   the members of each population under the parent, or None for one that cannot be reproduced.
    scatter_gates: the members of each other gate that the user drew on scatter alone.
    """

    name: str
    entry: Entry
    novelty: Novelty
    is_live: np.ndarray
    is_kept: np.ndarray
    scatter: np.ndarray
    populations: Mapping[PopulationPath, np.ndarray | None]
    scatter_gates: Mapping[str, np.ndarray]
