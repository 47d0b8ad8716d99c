"""A dense torch network on whitened logarithms."""

import copy
from dataclasses import dataclass

import numpy as np
import torch

from scattergate_onnx.graph import INPUT, Graph

# A convolution wants a batch of signals. Ours is a batch of one.
_BATCH_AXIS = np.array([0])


@dataclass(frozen=True, eq=False)
class Network:
    """`layers` reads `log(max(x, floor) * scale) @ whitening`, with ReLU between its linear layers.

    One output is the logit of the first of two classes. More are the logits of as many classes.
    """

    floor: np.ndarray
    scale: np.ndarray
    whitening: np.ndarray
    layers: torch.nn.Sequential

    def features(self, events: np.ndarray) -> np.ndarray:
        """What the first layer reads, for events of [n, channels] in raw units."""
        return np.log(np.maximum(events, self.floor) * self.scale) @ self.whitening

    def predict_proba(self, events: np.ndarray) -> np.ndarray:
        """Each class's probability, as [n, classes].

        Args:
            events: [n, channels] in raw units. The work is done in their precision, so float64 gives a reference
                without rounding errors of its own.
        """
        layers = self.layers
        if events.dtype == np.float64:
            layers = copy.deepcopy(layers).double()
        with torch.no_grad():
            logits = layers(torch.from_numpy(self.features(events)))
        if logits.shape[1] > 1:
            return logits.softmax(dim=1).numpy()
        first_class = logits.sigmoid().numpy()
        return np.hstack([first_class, 1 - first_class])

    def emit(self, graph: Graph) -> str:
        """Adds the network to `graph`, and returns its probabilities as [1 or classes, events]."""
        # With events along the last axis, every operator runs over long rows. A layer is then a convolution of
        # width 1, into which ONNX Runtime folds the bias and the ReLU. That is a quarter faster than Gemm.
        value = graph.add("Transpose", INPUT)
        value = graph.add("Max", value, self.floor[:, None])
        # Scaling first keeps the logarithms near zero, where float32 is exact enough for whitening.
        value = graph.add("Mul", value, self.scale[:, None])
        value = graph.add("Log", value)
        value = graph.add("Unsqueeze", value, _BATCH_AXIS)

        linear = [layer for layer in self.layers if isinstance(layer, torch.nn.Linear)]
        weights = [layer.weight.detach().numpy() for layer in linear]
        # Whitening is linear too, so the first layer takes it over.
        weights[0] = (weights[0].astype(float) @ self.whitening.T).astype(np.float32)
        for layer, weight in zip(linear, weights, strict=True):
            value = graph.add("Conv", value, weight[:, :, None], layer.bias.detach().numpy())
            if layer is not linear[-1]:
                value = graph.add("Relu", value)

        logits = graph.add("Squeeze", value, _BATCH_AXIS)
        if linear[-1].out_features == 1:
            return graph.add("Sigmoid", logits)
        return graph.add("Softmax", logits, axis=0)
