"""FlowKit's gating, run on samples from our own reader, a part at a time."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import flowkit
import numpy as np
from flowkit.exceptions import FlowKitException

from scattergate.errors import InputError, ScattergateError
from scattergate.files.channels import bare
from scattergate.files.fcs import spillover
from scattergate.files.sample import BLOCK, Sample
from scattergate_flowkit.hierarchy import private
from scattergate_flowkit.hierarchy.private import Gate, GatePath
from scattergate_flowkit.hierarchy.tree import ROOT, Tree, references

# FlowKit copies a part's events for each gate, so a part is kept to a few megabytes.
_VALUES_IN_A_PART = 1_000_000
_FILES_OWN_MATRIX = "FCS"
_NO_MATRIX = (None, "uncompensated")
_RAW_COPY = " (uncompensated copy)"


def gate_channels(gate: Gate, tree: Tree) -> list[str]:
    """The channels on which a gate is drawn, as the hierarchy spells them."""
    names = []
    for dimension in gate.dimensions:
        if isinstance(dimension, flowkit.RatioDimension):
            names += tree.transforms[dimension.ratio_ref].dimensions
        else:
            names.append(_channel_of(dimension, tree))
    return names


def _channel_of(dimension: Any, tree: Tree) -> str:
    name = dimension.dimension_ref if isinstance(dimension, flowkit.QuadrantDivider) else dimension.id
    matrix = tree.matrices.get(dimension.compensation_ref)
    # Gating-ML names a compensated dimension after its fluorochrome.
    if isinstance(matrix, flowkit.Matrix) and name in matrix.fluorochromes and name not in matrix.detectors:
        return matrix.detectors[matrix.fluorochromes.index(name)]
    return name


def gates_on(channels: Iterable[str], tree: Tree) -> list[GatePath]:
    """The gates that are drawn on any of these channels."""
    wanted = set(map(bare, channels))
    return [node.path for node in tree.nodes if wanted.intersection(map(bare, gate_channels(node.gate, tree)))]


def _channels_read(gate: Gate, tree: Tree) -> list[str]:
    """Those on which the gate is drawn, and those that compensate them."""
    names = gate_channels(gate, tree)
    for dimension in gate.dimensions:
        if dimension.compensation_ref in tree.matrices:
            names += tree.matrices[dimension.compensation_ref].detectors
    return names


def missing_channel(gate: Gate, tree: Tree, sample: Sample) -> str | None:
    """A channel that the gate needs and the sample lacks, if there is one."""
    for name in _channels_read(gate, tree):
        if name not in sample.channels and name not in sample.labels and sample.find(name) is None:
            return name
    return None


class Gating:
    """One sample's populations. Its events are read only for the shapes that it has not met in an earlier hierarchy.

    For that it keeps a bit for each event and shape. So all its hierarchies must mean the same transform or matrix by
    the same name, as they do when one is made from another.

    Args:
        sample: The events.
    """

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self._packed: dict[Gate, np.ndarray] = {}

    def members(self, tree: Tree) -> dict[GatePath, np.ndarray]:
        """Each population's mask, "root" included."""
        try:
            self._meet_shapes(tree)
            return self._populations(tree)
        except ScattergateError:
            raise
        except (FlowKitException, LookupError, ValueError, NotImplementedError) as error:
            raise InputError(
                f"{self.sample.name} cannot be gated: {error}. Check that the gates were made for it."
            ) from error

    def _meet_shapes(self, tree: Tree) -> None:
        shapes = [node for node in tree.nodes if not isinstance(node.gate, flowkit.gates.BooleanGate)]
        new = [node for node in shapes if node.gate not in self._packed]
        if not new:
            return
        runnable = _with_raw_copies(replace(tree, nodes=tuple(new)))
        gates = [node.gate for node in runnable.nodes]
        masks = [np.empty((len(node.populations()), self.sample.event_count), bool) for node in new]
        with np.errstate(all="ignore"):
            for rows, part in _parts(runnable, self.sample):
                in_part = private.inside_shapes(gates, tree.transforms, tree.matrices, part)
                for mask, inside in zip(masks, in_part, strict=True):
                    mask[:, rows] = inside
        for node, mask in zip(new, masks, strict=True):
            self._packed[node.gate] = np.packbits(mask, axis=1)

    def _populations(self, tree: Tree) -> dict[GatePath, np.ndarray]:
        event_count = self.sample.event_count
        masks: dict[GatePath, np.ndarray] = {ROOT: np.ones(event_count, bool)}
        for node in tree.in_order_of_need:
            if isinstance(node.gate, flowkit.gates.BooleanGate):
                inside = _combined(node.gate, masks)[None]
            else:
                inside = np.unpackbits(self._packed[node.gate], axis=1, count=event_count).view(bool)
            masks.update(zip(node.populations(), inside & masks[node.path[:-1]], strict=True))
        return {path: masks[path] for path in [ROOT, *tree.populations()]}


def members(tree: Tree, sample: Sample) -> dict[GatePath, np.ndarray]:
    """Each population's mask, "root" included.

    Args:
        tree: The gates, all of which are evaluated.
        sample: The events.
    """
    return Gating(sample).members(tree)


def _combined(gate: flowkit.gates.BooleanGate, masks: Mapping[GatePath, np.ndarray]) -> np.ndarray:
    """FlowKit's own joins each operand's path by "/", which a name such as Live/Dead may hold."""
    operands = []
    for reference, path in zip(gate.gate_refs, references(gate), strict=True):
        operands.append(~masks[path] if reference["complement"] else masks[path])
    if gate.type == "not":
        return ~operands[0]
    if gate.type == "and":
        return np.all(operands, axis=0)
    return np.any(operands, axis=0)


def _with_raw_copies(tree: Tree) -> Tree:
    """FlowKit compensates all of a gate's channels or none, so a raw one beside a compensated one reads a copy."""
    substitutes = {}
    for path, gate, _ in tree.nodes:
        matrices = {dimension.compensation_ref for dimension in gate.dimensions}.difference(_NO_MATRIX)
        if matrices and any(_needs_raw_copy(dimension, matrices, tree) for dimension in gate.dimensions):
            substitutes[path] = copy.deepcopy(gate)
            for dimension in substitutes[path].dimensions:
                if _needs_raw_copy(dimension, matrices, tree):
                    dimension.id += _RAW_COPY
    return tree.with_gates(substitutes)


def _needs_raw_copy(dimension: Any, matrices: set[str], tree: Tree) -> bool:
    if not isinstance(dimension, flowkit.Dimension) or dimension.compensation_ref not in _NO_MATRIX:
        return False
    if _FILES_OWN_MATRIX in matrices:
        return private.is_fluorescent(dimension.id)
    return any(dimension.id in tree.matrices[name].detectors for name in matrices & tree.matrices.keys())


@dataclass(frozen=True)
class _Column:
    """One of a sample's channels, under the name by which the gates ask for it."""

    position: int
    name: str
    label: str


def _parts(tree: Tree, sample: Sample) -> Iterator[tuple[slice, flowkit.Sample]]:
    """Runs of events, with only the channels that the gates read."""
    wanted: set[str] = set()
    compensations: set[str | None] = set()
    for node in tree.nodes:
        wanted.update(_channels_read(node.gate, tree))
        compensations.update(dimension.compensation_ref for dimension in node.gate.dimensions)
    own_matrix = spillover.matrix_of(sample) if _FILES_OWN_MATRIX in compensations else None
    compensated_positions = own_matrix[0] if own_matrix else []

    every_column = _named_columns(sample, wanted)
    compensated = [every_column[position] for position in compensated_positions]
    columns = [column for column in every_column if {column.name, column.label} & wanted or column in compensated]
    matrix_text = _spillover_text(own_matrix[1], compensated, columns) if own_matrix else ""

    names = [column.name for column in columns]
    labels = [column.label for column in columns]
    blocks_in_a_part = max(1, _VALUES_IN_A_PART // BLOCK // max(len(columns), 1))
    for rows, events in sample.blocks([column.position for column in columns], float, BLOCK * blocks_in_a_part):
        part = private.Events(events, names, labels, matrix_text)
        yield rows, flowkit.Sample(part, sample_id=sample.name, subsample=0)


def _named_columns(sample: Sample, wanted: set[str]) -> list[_Column]:
    """Every channel of the sample in its order, and then the raw copies that are wanted."""
    names = list(sample.channels)
    labels = list(sample.labels) or [""] * len(names)
    copies = {name for name in wanted if name.endswith(_RAW_COPY)}
    for name in wanted.difference(names, labels, copies):
        names[sample.column(name)] = name
    columns = [_Column(position, name, labels[position]) for position, name in enumerate(names)]
    for name in sorted(copies):
        columns.append(_Column(sample.column(name.removesuffix(_RAW_COPY)), name, ""))
    return columns


def _spillover_text(matrix: np.ndarray, compensated: list[_Column], columns: list[_Column]) -> str:
    """FlowKit wants the file's matrix to name every channel that it takes for fluorescent, and no other."""
    names = [column.name for column in compensated]
    cells = [str(value) for value in matrix.ravel().tolist()]
    fluorescent = [column.name for column in columns if private.is_fluorescent(column.name)]
    others = [name for name in names if not private.is_fluorescent(name)]
    return spillover.resized(",".join([str(len(names)), *names, *cells]), fluorescent, others)
