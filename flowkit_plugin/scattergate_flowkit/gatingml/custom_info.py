"""Our own element in each gate's custom_info, and the model that it can hold. docs/model-file.md gives the format."""

import base64
import json
from dataclasses import replace

import msgspec
from flowkit import gates

from scattergate import Model
from scattergate.errors import InputError
from scattergate.model.alignment import Alignment
from scattergate.model.evidence import fits_estimator
from scattergate_flowkit.gatingml.markup import DATA, Element, child
from scattergate_flowkit.hierarchy.gate import ScatterGate

FORMAT_VERSION = 1
_OUR_TAG = "scattergate"
# libxml2 refuses a text node of more than 10 MB.
_TEXT_NODE_LENGTH = 1_000_000


def add_info(gate_element: Element, **attributes: str | None) -> Element:
    """Adds our element to a gate that is still empty, since the schema wants custom_info first."""
    custom_info = child(gate_element, f"{DATA}custom_info")
    return child(custom_info, _OUR_TAG, format_version=str(FORMAT_VERSION), **attributes)


def find_info(gate_element: Element, file_name: str) -> Element | None:
    """Our element, if we wrote this gate. A later format is refused."""
    info = gate_element.find(f"{DATA}custom_info/{_OUR_TAG}")
    if info is None:
        return None
    version = info.get("format_version")
    if version != str(FORMAT_VERSION):
        raise InputError(
            f"{file_name} is in gate format {version}, newer than format {FORMAT_VERSION}. Upgrade scattergate."
        )
    return info


def embed_model(info: Element, gate: ScatterGate) -> None:
    """Puts all that is needed to make `gate` again into our element."""
    channels = json.dumps(gate.get_dimension_ids())
    alignment = None
    if gate.model.alignment:
        alignment = json.dumps(msgspec.to_builtins(gate.model.alignment))
    embedded = child(info, "model", cell_class=gate.cell_class, channels=channels, alignment=alignment)
    text = base64.b64encode(gate.model.onnx).decode()
    for start in range(0, len(text), _TEXT_NODE_LENGTH):
        child(embedded, "base64").text = text[start : start + _TEXT_NODE_LENGTH]


def embedded_gate(embedded: Element, written: gates.RectangleGate, file_name: str) -> ScatterGate:
    """The gate that `embed_model` stored.

    Args:
        embedded: The `model` element.
        written: The range that stands for the gate in the file.
        file_name: For messages.
    """
    model_name = f"The model in {file_name}"
    model = Model.from_bytes(base64.b64decode("".join(embedded.itertext())), model_name)
    alignment = msgspec.json.decode(embedded.get("alignment", "null"), type=Alignment | None)
    channels = msgspec.json.decode(embedded.get("channels"), type=list[str])
    if len(channels) != len(model.channels) or (alignment and len(alignment.factors) != len(model.channels)):
        raise ValueError("the embedded model has other channels than its gate")
    if alignment and not fits_estimator(alignment.evidence, model):
        raise ValueError("the embedded reference is of another model")
    cell_class = embedded.get("cell_class")
    if cell_class == "live" and not _is_range_from(written, model.threshold):
        raise InputError(
            f"{model_name} has the threshold {model.threshold!r}, but its gate {written.gate_name} was edited. "
            "Undo the edit, or read the file with stock FlowKit and use the annotated files."
        )
    return ScatterGate(written.gate_name, replace(model, alignment=alignment), cell_class, channels)


def _is_range_from(gate: gates.RectangleGate, threshold: float) -> bool:
    if len(gate.dimensions) != 1:
        return False
    return gate.dimensions[0].min == threshold and gate.dimensions[0].max is None
