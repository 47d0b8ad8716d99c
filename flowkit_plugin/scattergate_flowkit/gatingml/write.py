"""Our Gating-ML 2.0 writer."""

from dataclasses import dataclass

from flowkit import gates
from lxml import etree

from scattergate.errors import InputError
from scattergate_flowkit.gatingml.custom_info import add_info, embed_model
from scattergate_flowkit.gatingml.ids import Ids, is_legal_id
from scattergate_flowkit.gatingml.markup import GATING, NAMESPACES, Element, child, serialised, without_namespaces
from scattergate_flowkit.gatingml.shapes import ShapeWriter, shape_tag
from scattergate_flowkit.gatingml.standard import cannot_export, in_standard_units, range_gate
from scattergate_flowkit.hierarchy.gate import ScatterGate
from scattergate_flowkit.hierarchy.private import Gate, GatePath, gml_schema
from scattergate_flowkit.hierarchy.tree import ROOT, Tree, path_text, references


@dataclass(frozen=True)
class _Operand:
    gate_id: str
    complement: bool = False


class Writer:
    """Writes a hierarchy as valid Gating-ML, or raises an InputError that names the gate at fault.

    Args:
        tree: The hierarchy. Its gates' sample-specific forms are passed over.

    Attributes:
        content: The document.
        remarks: A line for each gate in it that is not exact.
    """

    def __init__(self, tree: Tree) -> None:
        if not tree.nodes:
            raise InputError("The hierarchy has no gates, so there is nothing to export.")
        _refuse_second_model(tree)
        self._tree = tree
        self._root = etree.Element(f"{GATING}Gating-ML", nsmap=NAMESPACES)
        self._ids = _gate_ids(tree)
        self._shapes = ShapeWriter(self._root, tree, self._ids)
        self.remarks: list[str] = []

        written_for: list[GatePath] = []
        for node in tree.nodes:
            self._add_gate(node.path, node.gate)
            new_elements = len(self._root) - len(written_for)
            written_for += [node.path] * new_elements
        _validate(self._root, written_for)
        self.content = serialised(self._root, pretty=True)

    def _add_gate(self, path: GatePath, gate: Gate) -> None:
        try:
            if isinstance(gate, gates.BooleanGate):
                self._add_boolean_gate(path, gate)
            else:
                self._add_shape_gate(path, gate)
        except InputError:
            raise
        except (KeyError, ValueError) as error:
            raise cannot_export(path, f"it holds or refers to something unusable ({error})") from error

    def _add_element(self, tag: str, gate_id: str, parent: GatePath) -> Element:
        parent_id = None if parent == ROOT else self._ids[parent]
        return child(self._root, GATING + tag, id=gate_id, parent_id=parent_id)

    def _add_boolean_gate(self, path: GatePath, gate: gates.BooleanGate) -> None:
        parent = path[:-1]
        operands = []
        for target, reference in zip(references(gate), gate.gate_refs, strict=True):
            target_id = self._twin_id(target) if target == parent else self._ids[target]
            operands.append(_Operand(target_id, bool(reference["complement"])))
        element = self._add_element("BooleanGate", self._ids[path], parent)
        add_info(element, name=path[-1], remark=self._tree.remarks.get(path))
        _add_operation(element, gate.type, operands)

    def _twin_id(self, path: GatePath) -> str:
        """FlowKit cannot read a Boolean gate that refers to its own parent, so that goes through a twin."""
        key = ("twin", path)
        if key not in self._ids:
            original_id = self._ids[path]
            element = self._add_element("BooleanGate", self._ids.claim(key, f"{original_id}_twin"), ROOT)
            add_info(element, twin_of=original_id)
            _add_operation(element, "and", [_Operand(original_id)])
        return self._ids[key]

    def _add_shape_gate(self, path: GatePath, gate: Gate) -> None:
        drawn = range_gate(gate) if isinstance(gate, ScatterGate) else gate
        standard = in_standard_units(path, drawn, self._tree)
        if standard.remark:
            self.remarks.append(f"{path_text(path)}: {standard.remark}")
        if getattr(standard.gate, "use_complement", False):
            self._add_outside_of(path, standard.gate, standard.remark)
            return
        element = self._add_element(shape_tag(path, standard.gate), self._ids[path], path[:-1])
        if isinstance(gate, ScatterGate):
            info = add_info(element, name=path[-1], remark=gate.remark or None)
            embed_model(info, gate)
        else:
            info = add_info(element, name=path[-1], remark=standard.remark or self._tree.remarks.get(path))
        self._shapes.write(element, info, path, standard.gate)

    def _add_outside_of(self, path: GatePath, shape: Gate, remark: str | None) -> None:
        """Gating-ML has no "outside" for a shape, so the shape gets an id of its own and the gate is its NOT."""
        parent = path[:-1]
        inside_id = self._ids.claim(("inside", path), f"{self._ids[path]}_inside")
        inside = self._add_element(shape_tag(path, shape), inside_id, parent)
        self._shapes.write(inside, add_info(inside, remark=remark), path, shape)

        outside = self._add_element("BooleanGate", self._ids[path], parent)
        add_info(outside, name=path[-1], outside=inside_id)
        _add_operation(outside, "not", [_Operand(inside_id)])


def _refuse_second_model(tree: Tree) -> None:
    model_nodes = [node for node in tree.nodes if isinstance(node.gate, ScatterGate)]
    for node in model_nodes[1:]:
        model = node.gate.model
        first = model_nodes[0].gate.model
        if model.onnx != first.onnx or model.alignment != first.alignment:
            raise cannot_export(node.path, "a file has one P_live, and another model has it; use the portable form")


def _gate_ids(tree: Tree) -> Ids:
    """Our gate has first call on its name, then every gate whose name is legal as it stands."""
    paths = [node.path for node in tree.nodes if isinstance(node.gate, ScatterGate) or node.path in tree.remarks]
    paths += [node.path for node in tree.nodes]
    paths += tree.populations()
    ids = Ids()
    for path in sorted(paths, key=lambda path: not is_legal_id(path[-1])):
        ids.claim(path, path[-1])
    return ids


def _add_operation(element: Element, operator: str, operands: list[_Operand]) -> None:
    if operator == "not" and operands[0].complement:
        # The two negations cancel.
        operator = "and"
        operands = [_Operand(operands[0].gate_id)]
    # The schema wants exactly one operand for "not", and at least two otherwise.
    if operator == "not":
        operands = operands[:1]
    elif len(operands) == 1:
        operands = [operands[0], operands[0]]
    operation = child(element, GATING + operator)
    for operand in operands:
        complement = "true" if operand.complement else None
        child(operation, f"{GATING}gateReference", ref=operand.gate_id, use__as__complement=complement)


def _validate(root: Element, written_for: list[GatePath]) -> None:
    """`written_for` has the gate behind each of the document's top elements."""
    if gml_schema.validate(root):
        return
    fault = gml_schema.error_log[0]
    element = root.getroottree().xpath(fault.path, namespaces=NAMESPACES)[0]
    while element.getparent() is not root:
        element = element.getparent()
    raise cannot_export(written_for[root.index(element)], without_namespaces(fault.message).rstrip("."))
