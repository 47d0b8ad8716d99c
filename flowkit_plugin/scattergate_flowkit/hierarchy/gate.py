"""The model as a FlowKit gate."""

import warnings
from collections.abc import Sequence

import flowkit
import numpy as np
import pandas as pd

from scattergate import Model
from scattergate.errors import InputError, ScattergateWarning, listed
from scattergate_flowkit.hierarchy.private import Gate


# A subclass of RectangleGate would let FlowKit's own exporters write it, as valid but wrong XML.
class ScatterGate(Gate):
    """The events that a model calls `cell_class`. `channels` are the model's, as the samples spell them."""

    def __init__(
        self, name: str, model: Model, cell_class: str = "live", channels: Sequence[str] | None = None
    ) -> None:
        # Dimensions from a .wsp carry a 0-1 transform, so these are always fresh ones.
        super().__init__(name, [flowkit.Dimension(channel) for channel in channels or model.channels])
        self.gate_type, self.model, self.cell_class = "ScatterGate", model, cell_class
        offered = model.classes if len(model.classes) > 2 else ["live"]
        if cell_class not in offered:
            raise InputError(f'This model has no gate for the class "{cell_class}". Choose from {listed(offered)}.')

    def __repr__(self) -> str:
        return f"ScatterGate({self.gate_name}, {self.cell_class}, threshold: {self.model.threshold:g})"

    def members(self, events: np.ndarray) -> np.ndarray:
        model = self.model
        if self.cell_class == "live":
            return model.predict(events) >= model.threshold
        return model.calls(model.predict_classes(events)) == model.classes.index(self.cell_class)

    def apply(self, df_events: pd.DataFrame) -> np.ndarray:
        events, known = df_events.to_numpy(), self.model.card.distribution
        inside = self.members(events)
        # FlowKit shows a gate no keywords and no parent, so the range is all that can be checked here.
        if known and (outside := known.out_of_range(self.model.aligned(events[:: len(events) // 500 + 1]))).any():
            warnings.warn(
                f"{self.gate_name}: in one sample, {listed(np.array(self.model.channels)[outside])} lies outside the "
                "range of training, so its count cannot be trusted. check_samples names the sample.",
                ScattergateWarning,
                stacklevel=2,
            )
        return inside
