"""The cultures whose viability is known, and the shapes of their scatter."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from scattergate.files.conditions import aliquot_keys, plate
from scattergate.labels.tubes import Tube
from scattergate.model.controls import expected_percent
from scattergate.model.drift import kinds_of
from scattergate.model.signals import MOST_SIGNALS, Signals
from scattergate.training.tuning import LANDMARKS
from scattergate.training.two_stage import count_share
from scattergate_onnx import Network

# A height does not depend on the flow rate, as an area does. A width is no amount of light.
_PREFERRED_MEASURES = ("H", "A", "")


@dataclass(frozen=True)
class ShapeMeter:
    """Takes shapes as a saved model will, with a gate that is not yet exported."""

    signals: Signals
    network: Network

    def p_live(self, events: np.ndarray) -> np.ndarray:
        flat = events.reshape(-1, events.shape[-1])
        return self.network.predict_proba(flat)[:, 0].reshape(events.shape[:-1])

    def shape(self, events: np.ndarray) -> np.ndarray:
        return self.signals.shape(events, self.p_live(events))


def shape_meter(channels: Sequence[str], network: Network) -> ShapeMeter:
    """It reads one signal of each detector. If there is only one detector, it reads all of its channels."""
    kinds = kinds_of(channels)
    column_of_detector: dict[str, int] = {}
    for measure in _PREFERRED_MEASURES:
        for column, kind in enumerate(kinds):
            if kind.measure == measure:
                column_of_detector.setdefault(kind.detector, column)
    columns = sorted(column_of_detector.values())
    if len(columns) < 2:
        columns = list(range(len(channels)))
    columns = columns[:MOST_SIGNALS]
    return ShapeMeter(Signals(columns, network.floor[columns].tolist()), network)


@dataclass(frozen=True, eq=False)
class Culture:
    """The tubes behind one count or control. `shapes` has a row a tube, and `events` are of the first."""

    batch: str
    control: str
    share: float
    shapes: np.ndarray
    events: np.ndarray

    @property
    def shape(self) -> np.ndarray:
        return self.shapes.mean(axis=0)


def untreated_share(tubes: Sequence[Tube]) -> float:
    """It is below 1 where counts are of the cells that were plated."""
    counted = [tube for tube in tubes if tube.entry.control == "live" and tube.entry.cfu is not None]
    if not counted:
        return 1.0
    return float(np.mean([count_share(tube.entry) for tube in counted]))


def known_cultures(tubes: Sequence[Tube], meter: ShapeMeter) -> list[Culture]:
    """From the live controls, by falling count, to the dead controls."""
    groups: dict[Hashable, list[Tube]] = defaultdict(list)
    for tube, key in zip(tubes, aliquot_keys([tube.entry for tube in tubes]), strict=True):
        groups[plate(tube.entry), key].append(tube)
    top = untreated_share(tubes)
    cultures = []
    for aliquots in groups.values():
        entry = aliquots[0].entry
        known_percent = expected_percent(entry.control, entry.cfu, top)
        if known_percent is None:
            continue
        events = [tube.events[: LANDMARKS.events] for tube in aliquots]
        shapes = np.array([meter.shape(tube_events) for tube_events in events])
        cultures.append(Culture(entry.batch, entry.control, known_percent / 100, shapes, events[0]))
    return sorted(cultures, key=lambda culture: (culture.control != "live", culture.control == "dead", -culture.share))
