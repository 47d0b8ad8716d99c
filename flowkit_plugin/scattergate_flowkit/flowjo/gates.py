"""One workspace sample's populations as a hierarchy. A gate that cannot be read spoils only what depends on it."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import networkx

from scattergate_flowkit.flowjo.axes import Axes
from scattergate_flowkit.flowjo.compensation import read_compensation
from scattergate_flowkit.flowjo.counts import Hierarchy
from scattergate_flowkit.flowjo.elements import (
    BOOLEAN_OPERATORS,
    OperandFinder,
    PopulationElement,
    UnreadableError,
    attribute,
    population_elements,
    recorded_count,
)
from scattergate_flowkit.flowjo.shapes import Parameter, read_shape
from scattergate_flowkit.gatingml.markup import Element
from scattergate_flowkit.hierarchy.private import Gate, GatePath
from scattergate_flowkit.hierarchy.tree import Node, Tree, boolean, path_text, references
from scattergate_flowkit.hierarchy.unread import UnreadGate
from scattergate_flowkit.reasons import (
    IncompleteGate,
    RepeatedName,
    UnknownCompensation,
    UnknownGateKind,
    UnknownOperand,
)


def read_hierarchy(sample: Element, keywords: Mapping[str, str]) -> Hierarchy:
    """A sample's gates, for events in FlowKit's raw units.

    Args:
        sample: Its `Sample` element.
        keywords: Its keywords in the workspace, in lower case and without `$`.
    """
    populations = list(population_elements(sample.find("SampleNode")))
    uses = Counter(population.path for population in populations)
    reader = _GateReader(sample, keywords, OperandFinder(uses))
    gates = {}
    counts = {}
    for population in populations:
        path = population.path
        gates[path] = reader.gate(population) if uses[path] == 1 else UnreadGate(path[-1], RepeatedName())
        count = recorded_count(population.element)
        if count is not None:
            counts[path] = count
    tree = Tree(tuple(Node(path, gate) for path, gate in gates.items()), reader.transforms, reader.matrices)
    return Hierarchy(_without_circles(tree), counts, reader.variants)


def _without_circles(tree: Tree) -> Tree:
    """A Boolean gate that is made from itself has no members to speak of."""
    circular = {}
    for component in networkx.strongly_connected_components(tree.dependencies):
        for path in component & tree.gates_by_path.keys():
            for operand in component.intersection(references(tree.gates_by_path[path])):
                circular[path] = UnreadGate(path[-1], UnknownOperand(path_text(operand)))
    return tree.with_gates(circular)


class _GateReader:
    """It gathers the transforms, matrices and variants of the gates that it reads."""

    def __init__(self, sample: Element, keywords: Mapping[str, str], operands: OperandFinder) -> None:
        self._axes = Axes(sample, keywords)
        self._compensation = read_compensation(sample, self._axes)
        self._operands = operands
        self.transforms: dict[str, Any] = {}
        self.matrices: dict[str, Any] = {}
        self.variants: dict[GatePath, tuple[Gate, ...]] = {}

    def gate(self, population: PopulationElement) -> Gate:
        try:
            if population.element.tag in BOOLEAN_OPERATORS:
                return self._boolean(population)
            return self._shape(population)
        except UnreadableError as error:
            channels = [self._channel(name) for name in _parameter_names(population.element) if name]
            return UnreadGate(population.path[-1], error.cause, channels)

    def _boolean(self, population: PopulationElement) -> Gate:
        operands = []
        for dependent in population.element.iterfind("Dependents/Dependent"):
            name = dependent.get("name", "")
            operand = self._operands.find(name, population.path)
            if operand is None:
                raise UnreadableError(UnknownOperand(name))
            operands.append(operand)
        operator = BOOLEAN_OPERATORS[population.element.tag]
        if not operands or (operator == "not" and len(operands) > 1):
            raise UnreadableError(IncompleteGate())
        return boolean(population.path[-1], operator, operands)

    def _shape(self, population: PopulationElement) -> Gate:
        if population.element.tag != "Population":
            raise UnreadableError(UnknownGateKind(population.element.tag))
        elements = population.element.findall("Gate/*")
        names = _parameter_names(population.element)
        if len(elements) != 1 or not all(names):
            raise UnreadableError(IncompleteGate())
        self._require_compensation(names)
        shape = read_shape(population.path[-1], elements[0], [self._parameter(name) for name in names])
        self.transforms |= shape.transforms
        self.variants[population.path] = shape.variants
        return shape.gate

    def _require_compensation(self, names: list[str]) -> None:
        compensation = self._compensation
        compensated = [name for name in names if name in compensation.channels]
        if not compensated:
            return
        # Gating-ML cannot pair an unmixed parameter with a detector that the unmixing uses up.
        if compensation.matrix is None or any(map(compensation.is_used_up, names)):
            raise UnreadableError(UnknownCompensation(compensated[0]))
        self.matrices[compensation.name] = compensation.matrix

    def _channel(self, name: str) -> str:
        return self._compensation.channels.get(name, name)

    def _parameter(self, name: str) -> Parameter:
        channel = self._channel(name)
        matrix = self._compensation.name if name in self._compensation.channels else "uncompensated"
        return Parameter(name, channel, matrix, self._axes.axis(name, channel))


def _parameter_names(population: Element) -> list[str]:
    """A name is empty where a dimension has none."""
    dimensions = population.iterfind("Gate/*/{*}dimension")
    return [attribute(dimension.find("{*}fcs-dimension"), "name") or "" for dimension in dimensions]
