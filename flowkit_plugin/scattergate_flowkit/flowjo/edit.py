"""Editing a FlowJo workspace's XML in place, so that everything else in it stays as it was."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath

import flowkit
import numpy as np

from scattergate.files.channels import plot_pair
from scattergate.files.fcs.write import AnnotatedCopy
from scattergate.files.sample import Sample
from scattergate_flowkit.flowjo.axes import Axes
from scattergate_flowkit.flowjo.elements import OperandFinder, attribute, population_elements, sample_elements
from scattergate_flowkit.flowjo.links import link_to
from scattergate_flowkit.flowjo.new_nodes import NodeWriter, Plot
from scattergate_flowkit.flowjo.samples import read_keywords
from scattergate_flowkit.gatingml.markup import DATA, GATING, TRANSFORMS, Element, child
from scattergate_flowkit.hierarchy.insertion import Insertion
from scattergate_flowkit.hierarchy.private import GatePath
from scattergate_flowkit.hierarchy.tree import ROOT, Tree, path_text, within

_NOT_CALCULATED = -1


@dataclass(frozen=True)
class Change:
    """What adding the gate does to one sample.

    `tree` is its new hierarchy, and `counts` lacks the populations that we cannot reproduce. `channels` are the
    model's, as the sample spells them.
    """

    sample: Sample
    channels: Sequence[str]
    plan: Insertion
    tree: Tree
    counts: Mapping[GatePath, int]


class WorkspaceEditor:
    """Changes the samples of `root`, a `Workspace` element. Each goes by its `WorkspaceSample.position`."""

    def __init__(self, root: Element) -> None:
        self.root = root
        self._samples = sample_elements(root)
        self._writer = NodeWriter(root)

    def insert(self, position: int, change: Change) -> None:
        """Makes one sample's gates those of the change: the plan's moves, and the gates that are new."""
        sample = self._samples[position]
        elements = _after_moves(sample.find("SampleNode"), change.plan)
        axes = Axes(sample, read_keywords(sample))
        plot = _plot(change, axes)

        new_paths = [node.path for node in change.tree.nodes if node.path not in elements]
        placed_paths = [node.path for node in change.tree.nodes if within(node.path, change.plan.path)]
        for path in new_paths:
            holder = _part(elements[path[:-1]], "Subpopulations")
            elements[path] = self._writer.population(holder, path, change.tree, axes, plot)
        self._mirror_new_shapes(elements, new_paths)
        for path in dict.fromkeys([*new_paths, *placed_paths]):
            _put_under(elements[path], elements[path[:-1]])
        for path in change.tree.depending_on(new_paths):
            elements[path].set("count", str(change.counts.get(path, _NOT_CALCULATED)))

    def _mirror_new_shapes(self, elements: Mapping[GatePath, Element], new_paths: list[GatePath]) -> None:
        new_elements = {path_text(path): elements[path] for path in new_paths}
        for element in elements.values():
            operand_name = attribute(element.find("Dependents/Dependent"), "name")
            if element.tag == "NotNode" and operand_name in new_elements:
                self._writer.mirror(element, new_elements[operand_name])

    def point_at(self, position: int, path: PurePath, copy: AnnotatedCopy) -> None:
        """Ties a sample to its annotated copy, whose new channels get their keywords and an axis from 0 to 1.

        Args:
            position: The sample's.
            path: The copy's, from the workspace's folder. A whole path could name a patient, and would not move with
                the folder.
            copy: What will be written there.
        """
        sample = self._samples[position]
        _part(sample, "DataSet").set("uri", link_to(path))
        _set_keywords(_part(sample, "Keywords"), copy)
        _set_probability_axes(_part(sample, "Transformations"), copy.derived.names)


def _part(parent: Element, tag: str) -> Element:
    """The child of that name, which is added if it is missing."""
    part = parent.find(tag)
    return child(parent, tag) if part is None else part


def _after_moves(sample_node: Element, plan: Insertion) -> dict[GatePath, Element]:
    """Removes the replaced gate, and gives every other population under the path that it is about to have."""
    populations = list(population_elements(sample_node))
    operands = OperandFinder(population.path for population in populations)
    elements: dict[GatePath, Element] = {ROOT: sample_node}
    for population in populations:
        if population.path == plan.replaced:
            population.element.getparent().remove(population.element)
            continue
        new_path = plan.move(population.path)
        elements[new_path] = population.element
        for dependent in population.element.iterfind("Dependents/Dependent"):
            operand = operands.find(dependent.get("name", ""), population.path)
            if operand is not None and (plan.move(operand) != operand or new_path != population.path):
                dependent.set("name", path_text(plan.move(operand)))
    return elements


def _put_under(population: Element, parent: Element) -> None:
    _part(parent, "Subpopulations").append(population)
    # A gate that its group still owned would be put back where the group has it.
    population.set("owningGroup", "")
    gate = population.find("Gate")
    if gate is None:
        return
    gate.attrib.pop(f"{GATING}parent_id", None)
    parent_id = attribute(parent.find("Gate"), "id")
    if parent_id:
        gate.set(f"{GATING}parent_id", parent_id)


def _plot(change: Change, axes: Axes) -> Plot:
    channels = list(change.channels)
    if len(channels) < 2:
        channels = list(change.sample.channels)
    forward, side = plot_pair(channels)
    second_axis = _all_embracing_range([channels[side], *channels], change.sample, axes)
    return Plot((channels[forward], channels[side]), second_axis)


def _all_embracing_range(channels: Sequence[str], sample: Sample, axes: Axes) -> flowkit.Dimension:
    """A range on one of the model's channels. An event that is not finite there is never live."""
    named_axes = {channel: axes.axis(channel.replace("/", "_"), channel) for channel in channels}
    # FlowKit loses the events above the top of a biex axis, however far a gate reaches.
    channel = min(channels, key=lambda name: named_axes[name].kind == "biex")
    axis = named_axes[channel]
    largest = abs(axis.scale.top) if axis.scale else 1.0
    for _, values in sample.blocks([sample.column(channel)], float):
        largest = max(largest, float(np.abs(values[np.isfinite(values)]).max(initial=0)))
    # Wide enough in FlowJo's units and in FlowKit's, and for a user who copies the gate to a brighter sample.
    limit = 2 * largest * max(axis.flowjo_units, 1)
    return flowkit.Dimension(channel, range_min=-limit, range_max=limit)


def _set_keywords(keywords: Element, copy: AnnotatedCopy) -> None:
    present = {keyword.get("name", "").upper(): keyword for keyword in keywords.iterfind("Keyword")}
    for name in present.keys() & {name.upper() for name in copy.removed}:
        keywords.remove(present.pop(name))
    for name, value in copy.changes.items():
        if name.upper() in present:
            present[name.upper()].set("value", value)
        else:
            child(keywords, "Keyword", name=name, value=value)


def _set_probability_axes(axes: Element, channels: Sequence[str]) -> None:
    for axis in axes.findall("*"):
        if attribute(axis.find("{*}parameter"), "name") in channels:
            axes.remove(axis)
    for channel in channels:
        axis = child(axes, f"{TRANSFORMS}linear", minRange="0", maxRange="1")
        axis.set("gain", "1")
        child(axis, f"{DATA}parameter", name=channel)
