"""An ONNX file from anyone, run safely and fast."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from typing import Any

import numpy as np
import onnxruntime
from google.protobuf import descriptor_pb2, descriptor_pool, message, message_factory

from scattergate.errors import InputError
from scattergate.files.sample import BLOCK

# The few fields of onnx.proto that decide whether a file is ours and stands alone: name, number and type.
_SCHEMA = {
    "Model": [("graph", 7, "Graph"), ("metadata", 14, "Pair"), ("functions", 25, "")],
    "Pair": [("key", 1, ""), ("value", 2, "")],
    "Graph": [("nodes", 1, "Node"), ("tensors", 5, "Tensor"), ("sparse", 15, "")],
    "Node": [("attributes", 5, "Attribute"), ("domain", 7, "")],
    "Attribute": [("tensor", 5, "Tensor"), ("graph", 6, ""), ("tensors", 10, "Tensor"), ("graphs", 11, "")],
    "Tensor": [("external", 13, "")],
}
_SCHEMA["Attribute"] += [("sparse", 22, ""), ("sparses", 23, "")]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _outline_class() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="outline.proto")
    for name, fields in _SCHEMA.items():
        described = file.message_type.add(name=name)
        for field, number, kind in fields:
            added = described.field.add(name=field, number=number, label="LABEL_REPEATED", type="TYPE_BYTES")
            if kind:
                added.type, added.type_name = added.TYPE_MESSAGE, kind
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Model"))


def read_metadata(onnx: bytes, name: str) -> bytes:
    """Our metadata, read before ONNX Runtime sees the file, which would follow a reference to any other file."""
    try:
        outline = _outline_class().FromString(onnx)
    except message.DecodeError:
        outline = None
    if outline is None or not outline.graph:
        raise InputError(f"{name} is not an ONNX file, or is damaged. Give the gate.onnx that train wrote.")
    ours = [pair.value[-1] for pair in outline.metadata if pair.key == [b"scattergate"] and pair.value]
    if not ours:
        raise InputError(f"{name} is an ONNX file, but not a scattergate model. Give the gate.onnx that train wrote.")
    nodes = [node for graph in outline.graph for node in graph.nodes]
    attributes = [attribute for node in nodes for attribute in node.attributes]
    tensors = [tensor for holder in [*outline.graph, *attributes] for tensor in holder.tensors]
    tensors += [tensor for attribute in attributes for tensor in attribute.tensor]
    if any(tensor.external for tensor in tensors):
        raise InputError(f"{name} refers to external data in another file, which is never read. Ask for a whole model.")
    if (
        outline.functions
        or any(graph.sparse for graph in outline.graph)
        or any(a.graph or a.graphs or a.sparse or a.sparses for a in attributes)
        or any(domain not in (b"", b"ai.onnx", b"ai.onnx.ml") for node in nodes for domain in node.domain)
    ):
        raise InputError(f"{name} holds loops or custom operators, which no scattergate model has. It is not run.")
    return ours[-1]


@lru_cache(maxsize=8)
def session(onnx: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # Blocks run side by side in our own threads, which is faster and survives a fork.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    options.add_session_config_entry("session.load_model_format", "ONNX")
    return onnxruntime.InferenceSession(onnx, options, providers=["CPUExecutionProvider"])


def run(onnx: bytes, output: str, events: np.ndarray, factors: np.ndarray | None, step: int = BLOCK) -> np.ndarray:
    """One output for every event, and NaN for an event with a value that is not finite."""
    engine = session(onnx)
    result = np.empty((len(events), *next(o.shape[1:] for o in engine.get_outputs() if o.name == output)), np.float32)
    starts = iter(range(0, len(events), step))

    def work() -> None:
        for start in starts:
            with np.errstate(over="ignore", invalid="ignore"):
                block = np.ascontiguousarray(events[start : start + step], np.float32)
                block = block if factors is None else block * factors
            finite = np.isfinite(block)
            whole = finite.all()
            part = result[start : start + step]
            part[:] = engine.run([output], {"events": block if whole else np.where(finite, block, 0)})[0]
            if not whole:
                part[~finite.all(axis=1)] = np.nan

    helpers = min(cores(), len(events) // (2 * step)) - 1
    with ThreadPoolExecutor(max(helpers, 1)) as pool:
        running = [pool.submit(work) for _ in range(helpers)]
        work()
        for future in running:
            future.result()
    return result
