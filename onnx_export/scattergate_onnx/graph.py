"""Building an ONNX graph an operator at a time."""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

INPUT = "events"
OPSETS = {"": 17, "ai.onnx.ml": 3}
_IR_VERSION = 8


class Graph:
    """A graph under construction. Its values are known by their names, and its one input is `INPUT`.

    Args:
        channel_count: The number of columns in the input.
    """

    def __init__(self, channel_count: int) -> None:
        self.channel_count = channel_count
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []

    def add(self, operator: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> str:
        """Adds an operator, and returns the name of its last output.

        Args:
            operator: Its name in ONNX.
            inputs: Names of values. A number or an array becomes a constant.
            outputs: How many outputs the operator has.
            attributes: Its attributes in ONNX.
        """
        input_names = [self._name_of(value) for value in inputs]
        output_names = [f"v{len(self._nodes)}_{index}" for index in range(outputs)]
        self._nodes.append(helper.make_node(operator, input_names, output_names, **attributes))
        return output_names[-1]

    def include(self, model: onnx.ModelProto) -> str:
        """Runs another model on the same input. Returns the name of its last output."""
        inner = onnx.compose.add_prefix(model, f"m{len(self._nodes)}_").graph
        self._nodes.append(helper.make_node("Identity", [INPUT], [inner.input[0].name]))
        self._nodes.extend(inner.node)
        self._constants.extend(inner.initializer)
        return inner.output[-1].name

    def output(self, name: str, value: str, *row_shape: int, kind: int = onnx.TensorProto.FLOAT) -> None:
        """Makes a value an output, with one row for each event."""
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, kind, ["n", *row_shape]))

    def model(self) -> onnx.ModelProto:
        """The finished model, which asks only for the operator sets that it uses."""
        events = helper.make_tensor_value_info(INPUT, onnx.TensorProto.FLOAT, ["n", self.channel_count])
        graph = helper.make_graph(self._nodes, "gate", [events], self._outputs, self._constants)
        domains = {node.domain for node in self._nodes} | {""}
        opsets = [helper.make_opsetid(domain, OPSETS[domain]) for domain in sorted(domains)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION, producer_name="scattergate")

    def _name_of(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name
