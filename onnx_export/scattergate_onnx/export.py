"""Export, and the check that the export gives what the fitted model gives."""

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


def export(fitted: Any, events: np.ndarray, first: str, every: str) -> onnx.ModelProto:
    """A graph whose output `first` is the first class's probability. With more than two classes, `every` has them all.

    It is run on `events` (float32) beside the fitted model before it is returned.
    """
    graph = Graph(events.shape[1])
    flat = np.array([-1])
    if isinstance(fitted, Network):
        value, expected = fitted.emit(graph), fitted.predict_proba(events.astype(float))
        classes = expected.shape[1]
        graph.output(
            first, graph.add("Gather", value, np.array(0)) if classes > 2 else graph.add("Reshape", value, flat)
        )
        if classes > 2:
            graph.output(every, graph.add("Transpose", value), classes)
        wanted = [expected[:, 0], expected]
    else:
        value = graph.add("Cast", estimators.emit(graph, fitted), to=onnx.TensorProto.FLOAT)
        graph.output(first, graph.add("Reshape", value, flat))
        wanted = [estimators.first_class(fitted, events)]
    model = graph.model()
    onnx.checker.check_model(model)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    outputs = session.run(None, {INPUT: events})
    worst = np.max([np.abs(got - want).max() for got, want in zip(outputs, wanted, strict=False)])
    if not worst <= TOLERANCE:
        raise ExportError(f"ONNX differs from the fitted {type(fitted).__name__} by {worst:.2g} in probability.")
    return model


def with_metadata(model: onnx.ModelProto, key: str, value: str) -> bytes:
    onnx.helper.set_model_props(model, {key: value})
    return model.SerializeToString()
