"""Every use of FlowKit's private parts, which is why the package pins its minor version."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import flowio
import flowkit
import numpy as np
from flowkit._models.gate_node import GateNode
from flowkit._models.gates._base_gate import Gate
from flowkit._resources import gml_schema
from flowkit._utils.wsp_utils import parse_wsp

__all__ = ["Gate", "gml_schema", "parse_wsp"]

GatePath = tuple[str, ...]
"""From "root" down to the gate itself."""


def strategies(target: Any) -> dict[str | None, flowkit.GatingStrategy]:
    """The target's own strategies, not copies: one a sample in a Workspace, and otherwise one under None."""
    if isinstance(target, flowkit.Workspace):
        return {name: data["gating_strategy"] for name, data in target._sample_data_lut.items()}
    if isinstance(target, flowkit.Session):
        return {None: target.gating_strategy}
    if isinstance(target, flowkit.GatingStrategy):
        return {None: target}
    raise TypeError(f"Expected a flowkit Session, Workspace or GatingStrategy, but got {type(target).__name__}.")


def forget_results(target: Any, sample_ids: Iterable[str]) -> None:
    for sample_id in sample_ids:
        target._results_lut.pop(sample_id, None)


def walk(strategy: flowkit.GatingStrategy) -> Iterator[tuple[GatePath, Gate, dict[str, Gate]]]:
    """Each gate after its parent, with its sample-specific forms. Quadrants belong to their gate."""
    for node in strategy._gate_tree.descendants:
        if isinstance(node.gate, Gate):
            yield tuple(step.name for step in node.path), node.gate, dict(node.custom_gates)


def plant(strategy: flowkit.GatingStrategy, gates: Iterable[tuple[GatePath, Gate, Mapping[str, Gate]]]) -> None:
    """Replaces all of a strategy's gates. `add_gate` would rebuild its graph once for each of them."""
    fresh = flowkit.GatingStrategy()
    nodes: dict[GatePath, Any] = {("root",): fresh._gate_tree}
    for path, gate, custom in gates:
        nodes[path] = node = GateNode(gate, nodes[path[:-1]])
        node.custom_gates = dict(custom)
        nodes |= {(*path, quadrant.name): quadrant for quadrant in node.children}
    if len(nodes) > 1:
        fresh._rebuild_dag()
    strategy._gate_tree, strategy._dag = fresh._gate_tree, fresh._dag
    strategy.clear_cache()


def memberships(results: Any) -> dict[GatePath, np.ndarray]:
    """Every population's mask. `get_gate_membership` confuses a quadrant with a gate of its name."""
    masks = {}
    for (name, _), result in results._raw_results.items():
        if "gate_path" in result and isinstance(result["gate_path"], tuple):
            masks[*result["gate_path"], name] = np.asarray(result["events"])
        else:
            masks |= {(*part["gate_path"], name, quadrant): part["events"] for quadrant, part in result.items()}
    return masks


class Events(flowio.FlowData):
    """Events that our reader decoded, in the form from which FlowKit makes a Sample without reading or copying."""

    def __init__(self, events: np.ndarray, names: Sequence[str], labels: Sequence[str], text: dict[str, str]) -> None:
        self._array, self.text, self.name, self.version = events, text, "events", "3.1"
        self.event_count, self.pnn_labels, self.pns_labels = len(events), list(names), list(labels)
        self.channels = {n: {"pnn": pnn, "pns": pns} for n, (pnn, pns) in enumerate(zip(names, labels, strict=True), 1)}
        self.fluoro_indices = [index for index, name in enumerate(names) if is_fluorescent(name)]
        self.null_channels: list[str] = []
        self.scatter_indices: list[int] = []
        self.time_index = None

    def as_array(self, preprocess: bool = True) -> np.ndarray:
        return self._array


def is_fluorescent(name: str) -> bool:
    """As FlowKit's compensation counts channels."""
    return name not in ("FSC-A", "FSC-H", "FSC-W", "SSC-A", "SSC-H", "SSC-W", "Time")
