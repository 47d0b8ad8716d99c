"""FlowKit's gating, run on samples from our own reader, a part at a time."""

from collections.abc import Iterator

import flowkit
import numpy as np
from flowkit.exceptions import FlowKitException

from scattergate.errors import InputError, ScattergateError
from scattergate.files.fcs import spillover
from scattergate.files.sample import BLOCK, Sample
from scattergate_flowkit.hierarchy import private
from scattergate_flowkit.hierarchy.private import Gate, GatePath
from scattergate_flowkit.hierarchy.tree import Tree

_PART_VALUES = 1_000_000


def gate_channels(gate: Gate, tree: Tree) -> list[str]:
    """The channels on which a gate is drawn, as the hierarchy spells them."""
    names = []
    for dimension in gate.dimensions:
        if isinstance(dimension, flowkit.RatioDimension):
            names += tree.transforms[dimension.ratio_ref].dimensions
            continue
        name = getattr(dimension, "dimension_ref", dimension.id)
        matrix = tree.matrices.get(dimension.compensation_ref)
        dyes = getattr(matrix, "fluorochromes", [])
        names.append(
            matrix.detectors[dyes.index(name)] if matrix and name in dyes and name not in matrix.detectors else name
        )
    return names


def _parts(tree: Tree, sample: Sample) -> Iterator[flowkit.Sample]:
    compensations = {dimension.compensation_ref for node in tree.nodes for dimension in node.gate.dimensions}
    wanted = {name for node in tree.nodes for name in gate_channels(node.gate, tree)}
    wanted |= {name for key, matrix in tree.matrices.items() if key in compensations for name in matrix.detectors}
    # FlowJo writes "_" for a "/" in a channel's name.
    names = [flat if (flat := name.replace("/", "_")) in wanted else name for name in sample.channels]
    labels = list(sample.labels) or [""] * len(names)
    for name in wanted.difference(names, labels):
        names[sample.column(name)] = name
    text = {}
    if "FCS" in compensations and (stored := spillover.matrix_of(sample)):
        # FlowKit wants the matrix to name every channel that it takes for fluorescent, and no other.
        wanted.update(names[index] for index in stored[0])
        own = [names[index] for index in stored[0]]
        cells = ",".join([str(len(own)), *own, *map(str, stored[1].ravel().tolist())])
        others = [
            n for n, label in zip(names, labels, strict=True) if {n, label} & wanted and private.is_fluorescent(n)
        ]
        text["spillover"] = spillover.resized(cells, others, [name for name in own if not private.is_fluorescent(name)])
    columns = [index for index, pair in enumerate(zip(names, labels, strict=True)) if wanted.intersection(pair)]
    size = BLOCK * max(1, _PART_VALUES // BLOCK // max(len(columns), 1))
    for _, events in sample.blocks(columns, float, size):
        part = private.Events(events, [names[index] for index in columns], [labels[index] for index in columns], text)
        yield flowkit.Sample(part, sample_id=sample.name, subsample=0)


def members(tree: Tree, sample: Sample) -> dict[GatePath, np.ndarray]:
    """Each population's mask, "root" included."""
    found: dict[GatePath, list[np.ndarray]] = {path: [np.empty(0, bool)] for path in tree.populations()}
    strategy = tree.strategy()
    try:
        with np.errstate(all="ignore"):
            for part in _parts(tree, sample) if found else ():
                for path, mask in private.memberships(strategy.gate_sample(part)).items():
                    found[path].append(mask)
    except ScattergateError:
        raise
    except (FlowKitException, LookupError, ValueError, NotImplementedError) as error:
        raise InputError(f"{sample.name} cannot be gated: {error}. Check that the gates were made for it.") from error
    return {("root",): np.ones(sample.event_count, bool)} | {
        path: np.concatenate(parts) for path, parts in found.items()
    }
