"""Reading Gating-ML: anyone's, FlowJo's dialect, and our own with its names and its model."""

import copy
import io
import re
from dataclasses import replace

import flowkit
import msgspec
import networkx
from flowkit.exceptions import FlowKitException
from lxml import etree

from scattergate.errors import InputError
from scattergate_flowkit.gatingml.custom_info import embedded_gate, find_info
from scattergate_flowkit.gatingml.markup import DATA, GATING, Element, serialised, without_namespaces
from scattergate_flowkit.hierarchy.private import Gate, GatePath, gml_schema
from scattergate_flowkit.hierarchy.tree import Node, Tree

# FlowKit's time to read and run a hierarchy grows with the square of its gates.
MAX_GATES = 2_000
# What FlowKit's parsers, and ours for an embedded model, raise on a file that they cannot make sense of.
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
    """The hierarchy in a Gating-ML document.

    Args:
        root: The parsed document. FlowJo's dialect is repaired in it.
        name: The file's, for messages.
    """
    if root.tag != f"{GATING}Gating-ML":
        raise InputError(f"{name} is neither Gating-ML 2.0 nor a FlowJo 10 workspace. Export the gates as one of them.")
    elements = {element.get(f"{GATING}id"): element for element in root.iterchildren(f"{GATING}*")}
    if len(elements) > MAX_GATES:
        raise InputError(f"{name} has {len(elements):,} gates, and the limit is {MAX_GATES:,}.")
    infos = {}
    for gate_id, element in elements.items():
        info = find_info(element, name)
        if info is not None:
            infos[gate_id] = info

    _repair_flowjo_dialect(root)
    if not gml_schema.validate(root):
        fault = gml_schema.error_log[0]
        raise InputError(f"{name}, line {fault.line}, is not valid Gating-ML: {without_namespaces(fault.message)}")
    try:
        tree = Tree.of(flowkit.parse_gating_xml(io.BytesIO(serialised(root))))
        _invert_outside_gates(tree, elements)
        return _restored(tree, infos, name)
    except InputError:
        raise
    except PARSE_ERRORS as error:
        raise InputError(f"{name} has gates that cannot be read ({error}). Export it again.") from error


def _repair_flowjo_dialect(root: Element) -> None:
    """FlowJo leaves out compensation-ref, and marks a compensated channel as Comp-NAME or <NAME>."""
    compensation = _implied_matrix(root)
    for dimension in root.iter(f"{GATING}dimension", f"{GATING}divider"):
        channel = dimension.find(f"{DATA}fcs-dimension")
        if channel is None or f"{GATING}compensation-ref" in dimension.attrib:
            continue
        written_name = channel.get(f"{DATA}name", "")
        plain_name = re.sub(r"^Comp-|^<(.*)>$", r"\1", written_name)
        channel.set(f"{DATA}name", plain_name)
        if plain_name == written_name:
            dimension.set(f"{GATING}compensation-ref", "uncompensated")
        else:
            dimension.set(f"{GATING}compensation-ref", compensation)


def _implied_matrix(root: Element) -> str:
    """The id of the document's only matrix, or else the standard's word for each sample's own."""
    matrices = list(root.iterchildren("{*}spectrumMatrix"))
    if len(matrices) != 1:
        return "FCS"
    namespace = etree.QName(matrices[0]).namespace
    return matrices[0].get(etree.QName(namespace, "id"))


def _invert_outside_gates(tree: Tree, elements: dict[str, Element]) -> None:
    """FlowKit passes over eventsInside, by which FlowJo marks a gate that keeps what lies outside it."""
    for node in tree.nodes:
        gate = node.gate
        if elements[gate.gate_name].get("eventsInside") != "0":
            continue
        if not hasattr(gate, "use_complement"):
            raise ValueError(f"the gate {gate.gate_name} holds the events outside an ellipse")
        gate.use_complement = True


def _restored(tree: Tree, infos: dict[str, Element], file_name: str) -> Tree:
    """Undoes what our writer did: ids become names again, helper gates fold away, and the model comes back."""
    path_by_id = {path[-1]: path for path in tree.populations()}
    original_of_twin = {}
    helper_ids = set()
    for gate_id, info in infos.items():
        if info.get("twin_of"):
            original_of_twin[path_by_id[gate_id]] = path_by_id[info.get("twin_of")]
            helper_ids.add(gate_id)
        if info.get("outside"):
            helper_ids.add(info.get("outside"))

    gate_by_id = {node.path[-1]: node.gate for node in tree.nodes}
    nodes = []
    for node in tree.nodes:
        gate_id = node.path[-1]
        if gate_id in helper_ids:
            continue
        gate = node.gate
        if gate_id in infos:
            gate = _original_gate(gate, infos[gate_id], gate_by_id, file_name)
        nodes.append(Node(node.path, gate))

    names = _original_names(infos)

    def original_path(path: GatePath) -> GatePath:
        path = original_of_twin.get(path, path)
        return tuple(names.get(gate_id, gate_id) for gate_id in path)

    return replace(tree, nodes=tuple(nodes)).moved(original_path)


def _original_gate(written: Gate, info: Element, gate_by_id: dict[str, Gate], file_name: str) -> Gate:
    if info.get("outside"):
        shape = copy.copy(gate_by_id[info.get("outside")])
        shape.use_complement = True
        return shape
    embedded = info.find("model")
    if embedded is not None:
        return embedded_gate(embedded, written, file_name)
    return written


def _original_names(infos: dict[str, Element]) -> dict[str, str]:
    """Of gates and quadrants, by id."""
    names = {}
    for gate_id, info in infos.items():
        names[gate_id] = info.get("name", gate_id)
        for quadrant in info.iterfind("quadrant"):
            names[quadrant.get("id")] = quadrant.get("name")
    return names
