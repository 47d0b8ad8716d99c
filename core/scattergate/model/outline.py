"""What an ONNX file from anyone holds, read before ONNX Runtime sees it and follows a reference to another file."""

from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message, message_factory
from msgspec import Struct

from scattergate.errors import InputError

METADATA_KEY = "scattergate"
IN_PARENT = "in_parent"
_STANDARD_DOMAINS = {b"", b"ai.onnx", b"ai.onnx.ml"}
# The few fields of onnx.proto that we look at: name, number and type. Each is read as a list.
_SCHEMA = {
    "Model": [("graphs", 7, "Graph"), ("metadata", 14, "Pair"), ("functions", 25, "bytes")],
    "Pair": [("key", 1, "bytes"), ("value", 2, "bytes")],
    "Graph": [
        ("nodes", 1, "Node"),
        ("tensors", 5, "Tensor"),
        ("outputs", 12, "Named"),
        ("sparse_tensors", 15, "bytes"),
    ],
    "Named": [("name", 1, "bytes")],
    "Node": [
        ("inputs", 1, "bytes"),
        ("outputs", 2, "bytes"),
        ("operator", 4, "bytes"),
        ("attributes", 5, "Attribute"),
        ("domain", 7, "bytes"),
    ],
    "Attribute": [
        ("tensor", 5, "Tensor"),
        ("graph", 6, "bytes"),
        ("tensors", 10, "Tensor"),
        ("graphs", 11, "bytes"),
        ("sparse_tensor", 22, "bytes"),
        ("sparse_tensors", 23, "bytes"),
    ],
    "Tensor": [("shape", 1, "int64"), ("external_data", 13, "bytes")],
}
_SCALAR_TYPES = {"bytes": "TYPE_BYTES", "int64": "TYPE_INT64"}


class Outline(Struct, frozen=True):
    """`longest_axis` is that of any constant in the graph: a layer's width, or a number of stored events."""

    metadata: bytes
    has_forest: bool
    longest_axis: int


def read_outline(onnx: bytes, name: str) -> Outline:
    """Raises unless the file is one of ours and stands alone."""
    advice = "Give the gate.onnx that train wrote."
    try:
        model = _model_class().FromString(onnx)
    except message.DecodeError:
        model = _model_class()()
    if not model.graphs:
        raise InputError(f"{name} is not an ONNX file, or is damaged. {advice}")
    values = []
    for pair in model.metadata:
        if pair.key == [METADATA_KEY.encode()]:
            values += pair.value
    if not values:
        raise InputError(f"{name} is an ONNX file, but not a scattergate model. {advice}")

    nodes = [node for graph in model.graphs for node in graph.nodes]
    tensors = _tensors(model, nodes)
    if any(tensor.external_data for tensor in tensors):
        raise InputError(f"{name} refers to external data in another file, which is never read. Ask for a whole model.")
    has_sparse_tensors = any(graph.sparse_tensors for graph in model.graphs)
    if model.functions or has_sparse_tensors or not all(map(_is_plain, nodes)):
        raise InputError(f"{name} holds loops or custom operators, which no scattergate model has. It is not run.")
    has_forest = any(b"TreeEnsembleClassifier" in node.operator for node in nodes)
    axes = [length for tensor in tensors for length in tensor.shape]
    return Outline(values[-1], has_forest, max(axes, default=0))


def without_parent(onnx: bytes) -> bytes:
    """ONNX Runtime works out every output, whichever is asked for, and we find the parent faster from its shapes."""
    model = _model_class().FromString(onnx)
    graph = model.graphs[0]
    kept_outputs = [output for output in graph.outputs if output.name != [IN_PARENT.encode()]]
    if len(kept_outputs) == len(graph.outputs):
        return onnx
    needed = {name for output in kept_outputs for name in output.name}
    for position in reversed(range(len(graph.nodes))):
        if needed.intersection(graph.nodes[position].outputs):
            needed.update(graph.nodes[position].inputs)
        else:
            del graph.nodes[position]
    del graph.outputs[:]
    graph.outputs.extend(kept_outputs)
    return model.SerializeToString()


def _tensors(model: Any, nodes: list[Any]) -> list[Any]:
    tensors = []
    for graph in model.graphs:
        tensors += graph.tensors
    for node in nodes:
        for attribute in node.attributes:
            tensors += [*attribute.tensor, *attribute.tensors]
    return tensors


def _is_plain(node: Any) -> bool:
    for attribute in node.attributes:
        if attribute.graph or attribute.graphs or attribute.sparse_tensor or attribute.sparse_tensors:
            return False
    return _STANDARD_DOMAINS.issuperset(node.domain)


@cache
def _model_class() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="outline.proto")
    for message_name, fields in _SCHEMA.items():
        described = file.message_type.add(name=message_name)
        for name, number, kind in fields:
            if kind in _SCALAR_TYPES:
                described.field.add(name=name, number=number, label="LABEL_REPEATED", type=_SCALAR_TYPES[kind])
            else:
                described.field.add(
                    name=name, number=number, label="LABEL_REPEATED", type="TYPE_MESSAGE", type_name=kind
                )
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Model"))
