"""Every use of FlowKit's private parts, which is why the package pins its minor version."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import flowio
import flowkit
import numpy as np
from flowkit._models.gate_node import GateNode
from flowkit._models.gates._base_gate import Gate
from flowkit._resources import gml_schema

__all__ = ["Gate", "gml_schema"]

GatePath = tuple[str, ...]
"""From "root" down to the gate itself."""

_NOT_FLUORESCENT = ("FSC-A", "FSC-H", "FSC-W", "SSC-A", "SSC-H", "SSC-W", "Time")


def strategies(target: Any) -> dict[str | None, flowkit.GatingStrategy]:
    """The target's own strategies, not copies: one a sample in a Workspace, and otherwise one under None."""
    if isinstance(target, flowkit.Workspace):
        return {sample_id: data["gating_strategy"] for sample_id, data in target._sample_data_lut.items()}
    if isinstance(target, flowkit.Session):
        return {None: target.gating_strategy}
    if isinstance(target, flowkit.GatingStrategy):
        return {None: target}
    raise TypeError(f"Expected a flowkit Session, Workspace or GatingStrategy, but got {type(target).__name__}.")


def group_gates(workspace: flowkit.Workspace, sample_id: str) -> dict[GatePath, Gate]:
    """The gates that a sample takes from its groups. FlowKit keeps these with their channels as FlowJo names them."""
    customised = workspace._sample_data_lut[sample_id]["custom_gate_ids"]
    gates: dict[GatePath, Gate] = {}
    for group in workspace._group_lut.values():
        if sample_id in group["samples"] and group["gates"]:
            gates |= {path: entry["gate"] for path, entry in group["gates"].items() if path not in customised}
    return gates


def forget_results(target: Any, sample_ids: Iterable[str]) -> None:
    """Clears a Session's or Workspace's results for these samples."""
    for sample_id in sample_ids:
        target._results_lut.pop(sample_id, None)


def walk(strategy: flowkit.GatingStrategy) -> Iterator[tuple[GatePath, Gate, dict[str, Gate]]]:
    """Each gate after its parent, with its sample-specific forms. Quadrants belong to their gate."""
    for node in strategy._gate_tree.descendants:
        if isinstance(node.gate, Gate):
            path = tuple(step.name for step in node.path)
            yield path, node.gate, dict(node.custom_gates)


def plant(strategy: flowkit.GatingStrategy, gates: Iterable[tuple[GatePath, Gate, Mapping[str, Gate]]]) -> None:
    """Replaces all of a strategy's gates. `add_gate` would rebuild its graph once for each of them."""
    fresh = flowkit.GatingStrategy()
    nodes: dict[GatePath, Any] = {("root",): fresh._gate_tree}
    for path, gate, custom in gates:
        node = GateNode(gate, nodes[path[:-1]])
        node.custom_gates = dict(custom)
        nodes[path] = node
        for quadrant in node.children:
            nodes[*path, quadrant.name] = quadrant
    if len(nodes) > 1:
        fresh._rebuild_dag()
    strategy._gate_tree = fresh._gate_tree
    strategy._dag = fresh._dag
    strategy.clear_cache()


def inside_shapes(
    gates: Iterable[Gate], transforms: Mapping[str, Any], matrices: Mapping[str, Any], sample: flowkit.Sample
) -> Iterator[list[np.ndarray]]:
    """For each gate, the events in its shape whatever their parent: one mask, or one for each of its quadrants."""
    strategy = flowkit.GatingStrategy()
    strategy.transformations = dict(transforms)
    strategy.comp_matrices = dict(matrices)
    for gate in gates:
        inside = gate.apply(strategy._preprocess_sample_events(sample, gate))
        if isinstance(gate, flowkit.gates.QuadrantGate):
            yield [inside[quadrant.id] for quadrant in gate.quadrants.values()]
        else:
            yield [inside]


class Events(flowio.FlowData):
    """Events that our reader decoded, in the form from which FlowKit makes a Sample without reading or copying.

    Args:
        events: A row an event.
        names: Each column's $PnN.
        labels: Each column's $PnS.
        spillover: The file's own matrix, as its keyword holds it, or "" where no gate uses it.
    """

    def __init__(self, events: np.ndarray, names: Sequence[str], labels: Sequence[str], spillover: str) -> None:
        self._array = events
        self.name = "events"
        self.version = "3.1"
        self.event_count = len(events)
        self.pnn_labels = list(names)
        self.pns_labels = list(labels)
        self.channels = {index + 1: {"pnn": name, "pns": labels[index]} for index, name in enumerate(names)}
        self.null_channels: list[str] = []
        self.scatter_indices: list[int] = []
        self.time_index = None
        if spillover:
            self.text = {"spillover": spillover}
            self.fluoro_indices = [index for index, name in enumerate(names) if is_fluorescent(name)]
        else:
            # A hierarchy's own matrix may cover any channel, and FlowKit applies it to fluorescent ones only.
            self.text = {}
            self.fluoro_indices = list(range(len(names)))

    def as_array(self, preprocess: bool = True) -> np.ndarray:
        return self._array


def is_fluorescent(name: str) -> bool:
    """As FlowKit's compensation counts channels."""
    return name not in _NOT_FLUORESCENT
