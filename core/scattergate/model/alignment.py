"""Aligning a new run to training by its untreated tube."""

from dataclasses import dataclass

import numpy as np

from scattergate.errors import InputError
from scattergate.model.distribution import Distribution
from scattergate.model.settings import Settings

FEWEST_EVENTS = 100


@dataclass(frozen=True)
class Alignment:
    """`distance` is how unlike training the reference still is, once its events are multiplied by `factors`."""

    reference: str
    factors: list[float]
    settings: Settings
    distance: float


def medians(events: np.ndarray) -> np.ndarray:
    """Of the positive values, since half of a channel can be zero or below."""
    return np.array([np.median(column[column > 0]) if (column > 0).any() else 1.0 for column in events.T])


def align(name: str, events: np.ndarray, settings: Settings, known: Distribution, channels: list[str]) -> Alignment:
    if len(events) < FEWEST_EVENTS:
        raise InputError(f"The reference {name} has {len(events)} events in the parent. It needs {FEWEST_EVENTS}.")
    candidates = (known.untreated / medians(events)).astype(np.float32)
    distances = [known.distance(events * factors) for factors in candidates]
    factors = candidates[np.argmin(distances)]
    if min(distances) > known.limit:
        raise InputError(
            f"The reference {name} is unlike the untreated training samples even when aligned: "
            f"{known.difference(events * factors, channels)}. Give an untreated tube of the same cells, or train again."
        )
    return Alignment(name, factors.tolist(), settings, min(distances))
