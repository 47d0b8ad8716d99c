"""Our Gating-ML 2.0 writer."""

import base64
import json
import re
from collections.abc import Hashable
from typing import Any

import flowkit
import msgspec
from flowkit import gates
from lxml import etree

from scattergate.errors import InputError
from scattergate_flowkit.gatingml.markup import (
    DATA,
    GATING,
    NAMESPACES,
    TRANSFORMS,
    Element,
    add_channel,
    add_values,
    add_vertices,
    child,
    serialised,
)
from scattergate_flowkit.gatingml.standard import ELEMENTS, cannot_export, in_standard_units, range_gate, square_matrix
from scattergate_flowkit.hierarchy.gate import ScatterGate
from scattergate_flowkit.hierarchy.private import Gate, GatePath, gml_schema
from scattergate_flowkit.hierarchy.tree import ROOT, Tree, path_text, references

FORMAT_VERSION = 1
OURS = "scattergate"
# libxml2 refuses a text node of more than 10 MB.
_TEXT_NODE = 1_000_000
_ID_SCHEMA = etree.XMLSchema(
    etree.XML('<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="id" type="NCName"/></schema>')
)


def _is_legal_id(name: str) -> bool:
    probe = etree.Element("id")
    probe.text = name if name.isprintable() and name == name.strip() else ""
    return bool(_ID_SCHEMA.validate(probe))


class Writer:
    """`content` is the document, and `remarks` names each gate in it that is not exact."""

    def __init__(self, tree: Tree) -> None:
        if not tree.nodes:
            raise InputError("The hierarchy has no gates, so there is nothing to export.")
        self._tree = tree
        self._root = etree.Element(f"{GATING}Gating-ML", nsmap=NAMESPACES)
        self._ids: dict[Hashable, str] = {}
        self._taken = {"root", "FCS", "fcs", "uncompensated"}
        self.remarks: list[str] = []
        # Our gate has first call on its name, then every gate whose name is legal as it stands.
        ours = [node.path for node in tree.nodes if isinstance(node.gate, ScatterGate) or node.path in tree.remarks]
        paths = [*ours, *(node.path for node in tree.nodes), *tree.populations()]
        for path in sorted(paths, key=lambda path: not _is_legal_id(path[-1])):
            self._id(path, path[-1])
        models = [(n.path, n.gate.model) for n in tree.nodes if isinstance(n.gate, ScatterGate)]
        for path, model in models:
            if (model.onnx, model.alignment) != (models[0][1].onnx, models[0][1].alignment):
                raise cannot_export(path, "a file has one P_live, and another model has it; use the portable form")
        owners = []
        for path, gate, _ in tree.nodes:
            before = len(self._root)
            try:
                self._gate(path, gate)
            except InputError:
                raise
            except (KeyError, ValueError) as error:
                raise cannot_export(path, f"it holds or refers to something unusable ({error})") from error
            owners += [path] * (len(self._root) - before)
        if not gml_schema.validate(self._root):
            fault = gml_schema.error_log[0]
            element = self._root.getroottree().xpath(fault.path, namespaces=NAMESPACES)[0]
            top = [element, *element.iterancestors()][-2]
            raise cannot_export(owners[self._root.index(top)], re.sub(r"\{.*?\}", "", fault.message).rstrip("."))
        self.content = serialised(self._root, pretty=True)

    def _id(self, key: Hashable, name: str) -> str:
        if key not in self._ids:
            plain = re.sub(r"[^A-Za-z0-9_.-]", "_", name.replace("+", "pos"))
            stem = name if _is_legal_id(name) else plain if _is_legal_id(plain) else f"_{plain}"
            candidate, number = stem, 1
            while candidate in self._taken:
                number += 1
                candidate = f"{stem}_{number}"
            self._taken.add(candidate)
            self._ids[key] = candidate
        return self._ids[key]

    def _start(self, kind: str, identity: str, parent: GatePath, **facts: str | None) -> tuple[Element, Element]:
        """A gate's element, and our own within its custom_info, which must come first."""
        element = child(self._root, GATING + kind, id=identity, parent_id=None if parent == ROOT else self._ids[parent])
        return element, child(child(element, f"{DATA}custom_info"), OURS, format_version=str(FORMAT_VERSION), **facts)

    def _boolean(self, element: Element, operator: str, operands: list[tuple[str, bool]]) -> None:
        if operator == "not" and operands[0][1]:
            operator, operands = "and", [(operands[0][0], False)]
        # The schema wants exactly one operand for "not", and at least two otherwise.
        operands = operands[:1] if operator == "not" else operands * (1 + (len(operands) == 1))
        group = child(element, GATING + operator)
        for identity, complement in operands:
            child(group, f"{GATING}gateReference", ref=identity, use__as__complement="true" if complement else None)

    def _gate(self, path: GatePath, gate: Gate) -> None:
        identity, parent = self._ids[path], path[:-1]
        if isinstance(gate, gates.BooleanGate):
            operands = [
                (self._operand(target, parent), bool(ref["complement"]))
                for target, ref in zip(references(gate), gate.gate_refs, strict=True)
            ]
            element, _ = self._start(
                "BooleanGate", identity, parent, name=path[-1], remark=self._tree.remarks.get(path)
            )
            self._boolean(element, gate.type, operands)
            return
        shape, remark = in_standard_units(path, range_gate(gate) if isinstance(gate, ScatterGate) else gate, self._tree)
        kinds = (gates.RectangleGate, gates.PolygonGate, gates.EllipsoidGate, gates.QuadrantGate)
        kind = next((kind.__name__ for kind in kinds if type(shape).apply is kind.apply), None)
        if kind is None:
            raise cannot_export(path, f"the standard has no {type(gate).__name__}")
        self.remarks += [f"{path_text(path)}: {remark}"] * bool(remark)
        # Gating-ML has no "outside" for a shape, so the shape gets a name of its own and the gate is its NOT.
        inverted = getattr(shape, "use_complement", False)
        inner = self._id((path, "inside"), f"{identity}_inside") if inverted else identity
        element, facts = self._start(kind, inner, parent, name=None if inverted else path[-1], remark=remark or None)
        if isinstance(gate, ScatterGate):
            _embed(facts, gate)
        self._shape(element, facts, path, shape)
        if inverted:
            self._boolean(
                self._start("BooleanGate", identity, parent, name=path[-1], outside=inner)[0], "not", [(inner, False)]
            )

    def _operand(self, target: GatePath, parent: GatePath) -> str:
        """FlowKit cannot read a Boolean gate that refers to its own parent, so that goes through a twin."""
        if target == parent and (key := (target, "twin")) not in self._ids:
            identity = self._id(key, f"{self._ids[target]}_twin")
            element, _ = self._start("BooleanGate", identity, ROOT, twin_of=self._ids[target])
            self._boolean(element, "and", [(self._ids[target], False)])
        return self._ids[(target, "twin") if target == parent else target]

    def _shape(self, element: Element, facts: Element, path: GatePath, gate: Gate) -> None:
        if isinstance(gate, gates.QuadrantGate):
            self._quadrants(element, facts, path, gate)
            return
        for dimension in gate.dimensions:
            bounded = isinstance(gate, gates.RectangleGate)
            limits = {edge: getattr(dimension, edge, None) for edge in ("min", "max") if bounded}
            self._dimension(element, "dimension", path, gate, dimension, **limits)
        if isinstance(gate, gates.PolygonGate):
            add_vertices(element, gate.vertices)
        elif isinstance(gate, gates.EllipsoidGate):
            add_values(child(element, f"{GATING}mean"), f"{GATING}coordinate", gate.coordinates)
            covariance = child(element, f"{GATING}covarianceMatrix")
            for row in gate.covariance_matrix:
                add_values(child(covariance, f"{GATING}row"), f"{GATING}entry", row)
            add_values(element, f"{GATING}distanceSquare", [gate.distance_square])

    def _quadrants(self, element: Element, facts: Element, path: GatePath, gate: gates.QuadrantGate) -> None:
        edges = {}
        for divider in gate.dimensions:
            # A quadrant's own limits are what FlowKit gates on.
            own = (q.get_divider_range(divider.id) for q in gate.quadrants.values() if divider.id in q.divider_refs)
            edges[divider.id] = sorted({edge for pair in own for edge in pair if edge is not None} or divider.values)
            written = self._dimension(
                element, "divider", path, gate, divider, id=self._id((path, 0, divider.id), divider.id)
            )
            for value in edges[divider.id]:
                child(written, f"{GATING}value").text = repr(float(value))
        for name, quadrant in gate.quadrants.items():
            identity = self._ids[*path, name]
            child(facts, "quadrant", id=identity, name=name)
            written = child(element, f"{GATING}Quadrant", id=identity)
            for ref in quadrant.divider_refs:
                low, high = quadrant.get_divider_range(ref)
                if any((low is None or low < edge) and (high is None or edge < high) for edge in edges[ref]):
                    raise cannot_export(path, f"its quadrant {name} spans a divider")
                below = high - abs(high) - 1 if low is None else low
                location = (below + (below + 2 * abs(below) + 2 if high is None else high)) / 2
                child(written, f"{GATING}position", divider_ref=self._ids[path, 0, ref], location=location)

    def _dimension(self, parent: Element, tag: str, path: GatePath, gate: Gate, dimension: Any, **more: Any) -> Element:
        name = getattr(dimension, "dimension_ref", getattr(dimension, "id", None))
        for matrix in (self._tree.matrices.get(other.compensation_ref) for other in gate.dimensions):
            if isinstance(matrix, flowkit.SpectralMatrix) and name in matrix.detectors[len(matrix.true_detectors) :]:
                raise cannot_export(path, f"it pairs an unmixed channel with the raw detector {name}")
        scale = dimension.transformation_ref
        element = child(
            parent,
            GATING + tag,
            compensation__ref=self._matrix(dimension.compensation_ref),
            transformation__ref=None if scale is None else self._transform(scale),
            **more,
        )
        if name is None:
            child(element, f"{DATA}new-dimension", transformation__ref=self._transform(dimension.ratio_ref))
        else:
            add_channel(element, name)
        return element

    def _transform(self, name: str) -> str:
        if (key := (0, "transform", name)) not in self._ids:
            transform = self._tree.transforms[name]
            outer = child(self._root, f"{TRANSFORMS}transformation", id=self._id(key, name))
            values = {key[-1].upper(): value for key, value in vars(transform).items() if key.startswith("param_")}
            inner = child(outer, TRANSFORMS + ELEMENTS[type(transform)], **values)
            for channel in transform.dimensions:
                add_channel(inner, channel)
        return self._ids[key]

    def _matrix(self, name: str | None) -> str:
        if name in (None, "uncompensated", "FCS"):
            return name or "uncompensated"
        if (key := (0, "matrix", name)) not in self._ids:
            matrix = square_matrix(self._tree.matrices[name or ""])
            element = child(self._root, f"{TRANSFORMS}spectrumMatrix", id=self._id(key, name or ""))
            for tag, names in ("fluorochromes", matrix.fluorochromes), ("detectors", matrix.detectors):
                listing = child(element, TRANSFORMS + tag)
                for channel in names:
                    add_channel(listing, channel)
            for row in matrix.matrix:
                add_values(child(element, f"{TRANSFORMS}spectrum"), f"{TRANSFORMS}coefficient", row, TRANSFORMS)
        return self._ids[key]


def _embed(facts: Element, gate: ScatterGate) -> None:
    alignment = gate.model.alignment
    model = child(
        facts,
        "model",
        cell_class=gate.cell_class,
        channels=json.dumps(gate.get_dimension_ids()),
        alignment=json.dumps(msgspec.to_builtins(alignment)) if alignment else None,
    )
    text = base64.b64encode(gate.model.onnx).decode()
    for start in range(0, len(text), _TEXT_NODE):
        child(model, "base64").text = text[start : start + _TEXT_NODE]
