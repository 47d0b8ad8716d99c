"""A dense torch network on whitened logarithms."""

import copy
from dataclasses import dataclass

import numpy as np
import torch

from scattergate_onnx.graph import INPUT, Graph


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
        return np.log(np.maximum(events, self.floor) * self.scale) @ self.whitening

    def predict_proba(self, events: np.ndarray) -> np.ndarray:
        """In the precision of `events`, so that float64 gives a reference without rounding errors of its own."""
        layers = copy.deepcopy(self.layers).double() if events.dtype == np.float64 else self.layers
        with torch.no_grad():
            logits = layers(torch.from_numpy(self.features(events)))
        if logits.shape[1] > 1:
            return logits.softmax(dim=1).numpy()
        first = logits.sigmoid().numpy()
        return np.hstack([first, 1 - first])

    def emit(self, graph: Graph) -> str:
        """Adds the network, and returns its probabilities as [1 or classes, events]."""
        # With events along the last axis, every operator runs over long rows. A layer is then a convolution of
        # width 1, into which ONNX Runtime folds the bias and the ReLU. That is a quarter faster than Gemm.
        value = graph.add("Max", graph.add("Transpose", INPUT), self.floor[:, None])
        # Scaling first keeps the logarithms near zero, where float32 is exact enough for whitening.
        value = graph.add("Unsqueeze", graph.add("Log", graph.add("Mul", value, self.scale[:, None])), np.array([0]))
        linear = [layer for layer in self.layers if isinstance(layer, torch.nn.Linear)]
        for layer in linear:
            weight = layer.weight.detach().numpy()
            if layer is linear[0]:
                weight = (weight.astype(float) @ self.whitening.T).astype(np.float32)
            value = graph.add("Conv", value, weight[:, :, None], layer.bias.detach().numpy())
            if layer is not linear[-1]:
                value = graph.add("Relu", value)
        value = graph.add("Squeeze", value, np.array([0]))
        return graph.add("Sigmoid", value) if linear[-1].out_features == 1 else graph.add("Softmax", value, axis=0)
