"""Export, and the check that the export gives what the fitted model gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
import onnxruntime

from scattergate_onnx import estimators
from scattergate_onnx.graph import INPUT, Graph
from scattergate_onnx.network import Network

TOLERANCE = 1e-5


class ExportError(RuntimeError):
    """The ONNX graph does not give the fitted model's answers."""


@dataclass(frozen=True)
class Mask:
    """A last output of one boolean an event. `emit` adds it to a graph, and `expected` is its answer for the events."""

    name: str
    emit: Callable[[Graph], str]
    expected: np.ndarray


def export(fitted: Any, events: np.ndarray, first: str, every: str, mask: Mask | None = None) -> onnx.ModelProto:
    """The fitted model as ONNX, which is run beside it before it is returned.

    Args:
        fitted: A `Network`, or one of the two-class scikit-learn estimators in `estimators`.
        events: float32 [n, channels], on which the two must agree.
        first: The name of the output that holds the first class's probability.
        every: The name of a second output with every class's, which a network of over two classes gets.
        mask: A further output.

    Raises:
        ExportError: If any probability differs by more than `TOLERANCE`.
    """
    graph = Graph(events.shape[1])
    if isinstance(fitted, Network):
        probabilities = fitted.predict_proba(events.astype(float))
        expected = {first: probabilities[:, 0], every: probabilities}
        _add_network(graph, fitted, probabilities.shape[1], first, every)
    else:
        _add_estimator(graph, fitted, first)
        expected = {first: estimators.first_class(fitted, events)}
    if mask:
        graph.output(mask.name, mask.emit(graph), kind=onnx.TensorProto.BOOL)
        expected[mask.name] = mask.expected.astype(float)
    model = graph.model()
    onnx.checker.check_model(model)

    difference = _largest_difference(model, events, expected)
    if np.isnan(difference) or difference > TOLERANCE:
        raise ExportError(f"ONNX differs from the fitted {type(fitted).__name__} by {difference:.2g} in probability.")
    return model


def with_metadata(model: onnx.ModelProto, key: str, value: str) -> bytes:
    """The bytes of a model's file.

    Args:
        model: From `export`. Any metadata that it had is replaced.
        key: The name of its one metadata entry.
        value: That entry's text.
    """
    onnx.helper.set_model_props(model, {key: value})
    return model.SerializeToString()


def _add_network(graph: Graph, network: Network, class_count: int, first: str, every: str) -> None:
    by_class = network.emit(graph)
    if class_count == 2:
        graph.output(first, _flattened(graph, by_class))
    else:
        graph.output(first, graph.add("Gather", by_class, np.array(0)))
        graph.output(every, graph.add("Transpose", by_class), class_count)


def _add_estimator(graph: Graph, estimator: Any, first: str) -> None:
    probability = estimators.emit(graph, estimator)
    probability = graph.add("Cast", probability, to=onnx.TensorProto.FLOAT)
    graph.output(first, _flattened(graph, probability))


def _flattened(graph: Graph, value: str) -> str:
    return graph.add("Reshape", value, np.array([-1]))


def _largest_difference(model: onnx.ModelProto, events: np.ndarray, expected: dict[str, np.ndarray]) -> float:
    """Between what ONNX Runtime gives, and what is `expected` of the output of each name."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    names = [output.name for output in model.graph.output]
    outputs = session.run(names, {INPUT: events})
    differences = [np.abs(output - expected[name]).max() for name, output in zip(names, outputs, strict=True)]
    return float(np.max(differences))
