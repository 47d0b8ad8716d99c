"""Reading Gating-ML: anyone's, FlowJo's dialect, and our own with its names and its model."""

import base64
import copy
import io
import re
from dataclasses import replace

import flowkit
import msgspec
import networkx
from flowkit.exceptions import FlowKitException

from scattergate import Model
from scattergate.errors import InputError
from scattergate.model.alignment import Alignment
from scattergate_flowkit.gatingml.markup import DATA, GATING, Element, serialised
from scattergate_flowkit.gatingml.write import FORMAT_VERSION, OURS
from scattergate_flowkit.hierarchy.gate import ScatterGate
from scattergate_flowkit.hierarchy.private import GatePath, gml_schema
from scattergate_flowkit.hierarchy.tree import Node, Tree

# FlowKit's time to read and run a hierarchy grows with the square of its gates.
MAX_GATES = 2_000
# What FlowKit's parsers raise on a file that they cannot make sense of.
PARSE_ERRORS = (
    FlowKitException,
    networkx.NetworkXException,
    msgspec.DecodeError,
    LookupError,
    ValueError,
    TypeError,
    AttributeError,
    RuntimeError,
)


def read_gatingml(root: Element, name: str) -> Tree:
    if root.tag != f"{GATING}Gating-ML":
        raise InputError(f"{name} is neither Gating-ML 2.0 nor a FlowJo 10 workspace. Export the gates as one of them.")
    elements = {element.get(f"{GATING}id"): element for element in root.iterchildren(f"{GATING}*")}
    if len(elements) > MAX_GATES:
        raise InputError(f"{name} has {len(elements):,} gates, and the limit is {MAX_GATES:,}.")
    facts = {
        key: own for key, element in elements.items() if (own := element.find(f"{DATA}custom_info/{OURS}")) is not None
    }
    if newer := {own.get("format_version") for own in facts.values()} - {str(FORMAT_VERSION)}:
        raise InputError(
            f"{name} is in gate format {newer.pop()}, newer than format {FORMAT_VERSION}. Upgrade scattergate."
        )
    _repair_flowjo(root)
    if not gml_schema.validate(root):
        fault = gml_schema.error_log[0]
        raise InputError(f"{name}, line {fault.line}, is not valid Gating-ML: {re.sub(r'{.*?}', '', fault.message)}")
    try:
        tree = Tree.of(flowkit.parse_gating_xml(io.BytesIO(serialised(root))))
        for _, gate, _ in tree.nodes:
            if elements[gate.gate_name].get("eventsInside") == "0":
                if not hasattr(gate, "use_complement"):
                    raise ValueError(f"the gate {gate.gate_name} holds the events outside an ellipse")
                gate.use_complement = True
        return _restored(tree, facts, name)
    except InputError:
        raise
    except PARSE_ERRORS as error:
        raise InputError(f"{name} has gates that cannot be read ({error}). Export it again.") from error


def _repair_flowjo(root: Element) -> None:
    """FlowJo leaves out compensation-ref, and marks a compensated channel by a prefix to its name."""
    own = [matrix.get(f"{matrix.tag.partition('}')[0]}}}id") for matrix in root.iterchildren("{*}spectrumMatrix")]
    for dimension in root.iter(f"{GATING}dimension", f"{GATING}divider"):
        channel = dimension.find(f"{DATA}fcs-dimension")
        if f"{GATING}compensation-ref" not in dimension.attrib and channel is not None:
            written = channel.get(f"{DATA}name", "")
            plain = re.sub(r"^Comp-|^<(.*)>$", r"\1", written)
            channel.set(f"{DATA}name", plain)
            compensation = own[0] if len(own) == 1 else "FCS"
            dimension.set(f"{GATING}compensation-ref", "uncompensated" if plain == written else compensation)


def _restored(tree: Tree, facts: dict[str, Element], name: str) -> Tree:
    """Undoes what our writer did: ids become names again, helper gates fold away, and the model comes back."""
    by_id = {node.path[-1]: node for node in tree.nodes}
    paths = {path[-1]: path for path in tree.populations()}
    names = {identity: own.get("name", identity) for identity, own in facts.items()}
    names |= {part.get("id"): part.get("name") for own in facts.values() for part in own.iterfind("quadrant")}
    twins = {paths[identity]: paths[own.get("twin_of")] for identity, own in facts.items() if own.get("twin_of")}
    helpers = {own.get("outside") for own in facts.values()} | {path[-1] for path in twins}
    nodes = []
    for path, gate, _ in tree.nodes:
        if (own := facts.get(path[-1])) is not None:
            if inner := own.get("outside"):
                gate = copy.copy(by_id[inner].gate)
                gate.use_complement = True
            elif (embedded := own.find("model")) is not None:
                gate = _scatter_gate(gate, embedded, f"The model in {name}")
        if path[-1] not in helpers:
            nodes.append(Node(path, gate))

    def named(path: GatePath) -> GatePath:
        return tuple(names.get(step, step) for step in twins.get(path, path))

    return replace(tree, nodes=tuple(nodes)).moved(named)


def _scatter_gate(written: flowkit.gates.RectangleGate, embedded: Element, name: str) -> ScatterGate:
    model = Model.from_bytes(base64.b64decode("".join(embedded.itertext())), name)
    alignment = msgspec.json.decode(embedded.get("alignment", "null"), type=Alignment | None)
    channels = msgspec.json.decode(embedded.get("channels"), type=list[str])
    if {len(channels), len(alignment.factors if alignment else channels)} != {len(model.channels)}:
        raise ValueError("the embedded model has other channels than its gate")
    cell_class, (dimension, *others) = embedded.get("cell_class"), written.dimensions
    if cell_class == "live" and (others or dimension.max is not None or dimension.min != model.threshold):
        raise InputError(
            f"{name} has the threshold {model.threshold!r}, but its gate {written.gate_name} was edited. "
            "Undo the edit, or read the file with stock FlowKit and use the annotated files."
        )
    return ScatterGate(written.gate_name, replace(model, alignment=alignment), cell_class, channels)
