"""Editing a FlowJo workspace's XML in place, so that everything else in it stays as it was."""

import itertools
from collections.abc import Mapping
from pathlib import Path

from flowkit import gates

from scattergate.errors import InputError
from scattergate.files.fcs.write import AnnotatedCopy
from scattergate_flowkit.gatingml.markup import DATA, GATING, TRANSFORMS, Element, add_channel, add_vertices, child
from scattergate_flowkit.gatingml.standard import range_gate
from scattergate_flowkit.hierarchy.gate import ScatterGate
from scattergate_flowkit.hierarchy.private import Gate, GatePath
from scattergate_flowkit.hierarchy.tree import ROOT, Insertion, Tree, path_text, references, within

_NODES = ("Population", "AndNode", "OrNode", "NotNode")


class WorkspaceEditor:
    def __init__(self, root: Element) -> None:
        self.root = root
        used = {gate.get(f"{GATING}id") for gate in root.iter("Gate")}
        self._ids = (identity for number in itertools.count(1) if (identity := f"ID{number}") not in used)
        self._samples = {node.get("sampleID"): node for node in root.iterfind("SampleList/Sample/SampleNode")}

    def insert(self, key: str, plan: Insertion, after: Tree, counts: Mapping[GatePath, int]) -> None:
        """Makes one sample's gates those of `after`: the plan's moves, and the gates that are new."""
        before = _populations(self._samples[key], ROOT)
        if plan.replaced:
            gone = before.pop(plan.replaced)
            gone.getparent().remove(gone)
        elements = {plan.move(path): element for path, element in before.items()}
        for dependent in (d for element in before.values() for d in element.iterfind("Dependents/Dependent")):
            dependent.set("name", path_text(plan.move((*ROOT, *dependent.get("name").split("/")))))
        for path, gate, _ in after.nodes:
            is_new = path not in elements
            if is_new or within(path, plan.path):
                parent = elements[path[:-1]]
                holder = parent.find("Subpopulations")
                holder = child(parent, "Subpopulations") if holder is None else holder
                if is_new:
                    elements[path] = self._new_population(holder, gate, after.remarks.get(path, ""))
                holder.append(elements[path])
                # A gate that its group still owned would be put back where the group has it.
                elements[path].set("owningGroup", "")
                own, above = elements[path].find("Gate"), parent.find("Gate")
                if own is not None:
                    own.attrib.pop(f"{GATING}parent_id", None)
                    if above is not None and above.get(f"{GATING}id"):
                        own.set(f"{GATING}parent_id", above.get(f"{GATING}id"))
                elements[path].set("count", str(counts[path]))

    def _new_population(self, holder: Element, gate: Gate, remark: str) -> Element:
        is_boolean = isinstance(gate, gates.BooleanGate)
        tag = f"{gate.type.title()}Node" if is_boolean else "Population"
        node = child(
            holder, tag, name=gate.gate_name, annotation=remark, owningGroup="", expanded="1", sortPriority="10"
        )
        if is_boolean:
            if any(ref["complement"] for ref in gate.gate_refs):
                raise InputError("No event in these samples is live, so there is no portable gate. Add a live sample.")
            dependents = child(node, "Dependents")
            for target in references(gate):
                child(dependents, "Dependent", name=path_text(target))
            return node
        gate = range_gate(gate) if isinstance(gate, ScatterGate) else gate
        wrapper = child(node, "Gate", GATING, id=next(self._ids))
        shape = child(wrapper, GATING + type(gate).__name__, "", eventsInside="1", userDefined="1")
        for dimension in gate.dimensions:
            written = child(shape, f"{GATING}dimension", min=dimension.min, max=dimension.max)
            add_channel(written, dimension.id.replace("/", "_"))
        add_vertices(shape, getattr(gate, "vertices", ()))
        return node

    def point_at(self, key: str, path: Path, copy: AnnotatedCopy) -> None:
        """Ties a sample to its annotated copy, whose new channels get their keywords and an axis from 0 to 1."""
        sample = self._samples[key].getparent()
        sample.find("DataSet").set("uri", path.absolute().as_uri().replace("file:///", "file:/"))
        keywords, axes = sample.find("Keywords"), sample.find("Transformations")
        present = {keyword.get("name").upper(): keyword for keyword in keywords.iterfind("Keyword")}
        for name, value in copy.changes.items():
            keyword = present[name.upper()] if name.upper() in present else child(keywords, "Keyword", name=name)
            keyword.set("value", value)
        for channel in copy.derived.names:
            for stale in axes.xpath("*[*/@*[local-name()='name'] = $name]", name=channel):
                axes.remove(stale)
            axis = child(axes, f"{TRANSFORMS}linear", minRange="0", maxRange="1")
            axis.set("gain", "1")
            child(axis, f"{DATA}parameter", name=channel)


def _populations(element: Element, path: GatePath) -> dict[GatePath, Element]:
    found = {path: element}
    for node in (node for holder in element.iterfind("Subpopulations") for node in holder if node.tag in _NODES):
        found |= _populations(node, (*path, node.get("name")))
    return found
