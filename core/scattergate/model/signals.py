"""The shape of a sample's scatter, as a few numbers."""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

MOST_SIGNALS = 4
# Means between these quantiles. Debris and clumps lie mostly outside them, and whole-number channels do not step.
_BAND_EDGES = np.array([0.05, 0.1, 0.25, 0.4, 0.6, 0.75, 0.9, 0.95])
_BANDS = len(_BAND_EDGES) - 1
# Beyond this, the gate is only certain, and says no more.
_LEAST_PROBABILITY = 0.02


class Signals(Struct, frozen=True):
    """The channels whose shape is read, by their places among the model's, and the least value that each is given."""

    columns: Annotated[list[Annotated[int, Meta(ge=0)]], Meta(min_length=1, max_length=MOST_SIGNALS)]
    floors: list[Annotated[float, Meta(gt=0, lt=1e30)]]

    def __post_init__(self) -> None:
        if len(self.floors) != len(self.columns):
            raise ValueError("each signal needs one floor")

    @property
    def shape_size(self) -> int:
        axes = 2 * len(self.columns) - 1
        return axes * _BANDS + 1

    def shape(self, events: np.ndarray, p_live: np.ndarray) -> np.ndarray:
        """From events [..., events, channels] and their probabilities, to [..., shape_size].

        An axis is a log signal, or its ratio to the first. The shape is each axis's middle, then each axis's steps
        from band to band, which no gain can change, and last the gate's mean log-odds.
        """
        signals = np.swapaxes(events[..., self.columns], -1, -2)
        logs = np.log(np.maximum(signals, np.array(self.floors, np.float32)[:, None]))
        ratios = logs[..., 1:, :] - logs[..., :1, :]
        axes = np.sort(np.concatenate([logs, ratios], axis=-2), axis=-1)
        edges = (_BAND_EDGES * axes.shape[-1]).astype(int)
        bands = np.add.reduceat(axes, edges, axis=-1, dtype=float)[..., :-1] / np.diff(edges)
        middles = bands[..., _BANDS // 2]
        steps = np.diff(bands, axis=-1).reshape(*middles.shape[:-1], -1)
        bounded = np.clip(p_live, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
        log_odds = np.log(bounded / (1 - bounded)).mean(axis=-1, keepdims=True, dtype=float)
        return np.concatenate([middles, steps, log_odds], axis=-1)
