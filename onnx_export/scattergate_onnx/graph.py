"""Building an ONNX graph an operator at a time."""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

INPUT = "events"
OPSETS = {"": 17, "ai.onnx.ml": 3}


class Graph:
    def __init__(self, features: int) -> None:
        self.features = features
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []

    def add(self, operator: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> str:
        """An input that is not the name of a value becomes a constant. Returns the name of the last output."""
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self._constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self._constants)}"))
            names.append(value if isinstance(value, str) else self._constants[-1].name)
        results = [f"v{len(self._nodes)}_{index}" for index in range(outputs)]
        self._nodes.append(helper.make_node(operator, names, results, **attributes))
        return results[-1]

    def include(self, model: onnx.ModelProto) -> str:
        """Runs another model on the same input. Returns the name of its last output."""
        inner = onnx.compose.add_prefix(model, f"m{len(self._nodes)}_").graph
        self._nodes += [helper.make_node("Identity", [INPUT], [inner.input[0].name]), *inner.node]
        self._constants += inner.initializer
        return inner.output[-1].name

    def output(self, name: str, value: str, *shape: int) -> None:
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["n", *shape]))

    def model(self) -> onnx.ModelProto:
        events = helper.make_tensor_value_info(INPUT, onnx.TensorProto.FLOAT, ["n", self.features])
        graph = helper.make_graph(self._nodes, "gate", [events], self._outputs, self._constants)
        domains = sorted({"", *(node.domain for node in self._nodes)})
        opsets = [helper.make_opsetid(domain, OPSETS[domain]) for domain in domains]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8, producer_name="scattergate")
