"""The model as a FlowKit gate."""

import warnings
from collections.abc import Sequence
from itertools import compress

import flowkit
import numpy as np
import pandas as pd

from scattergate.errors import InputError, ScattergateWarning, listed
from scattergate.files.output import PathLike
from scattergate.model.predictor import Predictor
from scattergate_flowkit.hierarchy.private import Gate

# Enough to see a shift of scale, and too few to slow the gate.
_RANGE_CHECK_EVENTS = 500


# A subclass of RectangleGate would let FlowKit's own exporters write it, as valid but wrong XML.
class ScatterGate(Gate):
    """A FlowKit gate that holds the events which a model calls one class.

    Args:
        name: The gate's name.
        model: The model that calls each event, or the path of its file.
        cell_class: "live", or another class of a three-class model.
        channels: The model's channels, in its order, where the samples spell them differently.
    """

    def __init__(
        self, name: str, model: Predictor | PathLike, cell_class: str = "live", channels: Sequence[str] | None = None
    ) -> None:
        model = Predictor.of(model)
        offered = model.classes if len(model.classes) > 2 else ["live"]
        if cell_class not in offered:
            raise InputError(f'This model has no gate for the class "{cell_class}". Choose from {listed(offered)}.')
        # Dimensions from a .wsp carry a 0-1 transform, so these are always fresh ones.
        dimensions = [flowkit.Dimension(channel) for channel in channels or model.channels]
        super().__init__(name, dimensions)
        self.gate_type = "ScatterGate"
        self.model = model
        self.cell_class = cell_class

    def __repr__(self) -> str:
        return f"ScatterGate({self.gate_name}, {self.cell_class}, threshold: {self.model.threshold:g})"

    @property
    def remark(self) -> str:
        """What every export of the gate must say."""
        return self.model.card.provenance.remark

    def members(self, events: np.ndarray) -> np.ndarray:
        """Whether each event is in the gate.

        Args:
            events: [n, channels] in raw units, in the order of the model's channels.
        """
        if self.cell_class == "live":
            return self.model.predict(events) >= self.model.threshold
        calls = self.model.calls(self.model.predict_classes(events))
        return calls == self.model.classes.index(self.cell_class)

    def apply(self, df_events: pd.DataFrame) -> np.ndarray:
        """FlowKit's call for the gate's members. Warns if a channel lies outside the range of training.

        Args:
            df_events: All of a sample's events, with a column for each of the gate's dimensions.
        """
        events = df_events.to_numpy()
        inside = self.members(events)
        strange_channels = self._channels_out_of_range(events)
        if strange_channels:
            warnings.warn(
                f"{self.gate_name}: in one sample, {listed(strange_channels)} lies outside the "
                "range of training, so its count cannot be trusted. check_samples names the sample.",
                ScattergateWarning,
                stacklevel=2,
            )
        return inside

    def _channels_out_of_range(self, events: np.ndarray) -> list[str]:
        """FlowKit shows a gate no keywords and no parent, so the range is all that can be checked here."""
        distribution = self.model.card.distribution
        if distribution is None:
            return []
        step = len(events) // _RANGE_CHECK_EVENTS + 1
        out_of_range = distribution.out_of_range(self.model.aligned(events[::step]))
        return list(compress(self.model.channels, out_of_range))
