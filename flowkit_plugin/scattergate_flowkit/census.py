"""Each population's count, percent of parent and medians in one sample."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from scattergate.errors import InputError
from scattergate.files.fcs.spillover import Spillover, compensated
from scattergate.files.sample import Sample
from scattergate.model.census import Census, CensusOptions, PopulationFigures
from scattergate.model.predictor import Predictor
from scattergate.reason import Reason
from scattergate_flowkit.checks import channels_as_recorded
from scattergate_flowkit.flowjo.counts import Hierarchy, reproduce
from scattergate_flowkit.hierarchy.gate import ScatterGate
from scattergate_flowkit.hierarchy.insertion import Insertion
from scattergate_flowkit.hierarchy.private import GatePath
from scattergate_flowkit.hierarchy.tree import Tree, path_text, within
from scattergate_flowkit.wording import worded


def plan_for(tree: Tree, parent: GatePath, replaced: GatePath | None, options: CensusOptions) -> Insertion:
    """Where `apply` puts our gate. It is called Live, unless a drawn gate that stays beside it is."""
    if replaced not in tree.dependencies:
        replaced = None
    is_taken = (*parent, "Live") in tree.gates_by_path and (*parent, "Live") != replaced
    name = "Live (scattergate)" if is_taken else "Live"
    return Insertion.plan(tree, parent, name, options.adopt_children, replaced)


def left_beside(tree: Tree, plan: Insertion) -> list[GatePath]:
    """The drawn populations in the parent that do not move under our gate, and so keep their dead cells."""
    under_parent = [path for path in tree.populations() if within(path[:-1], plan.parent)]
    return [path for path in under_parent if plan.move(path) == path and path != plan.replaced]


def census_with_gate(
    hierarchy: Hierarchy, plan: Insertion, sample: Sample, model: Predictor, medians: Sequence[str]
) -> Census:
    replaced = {plan.replaced} if plan.replaced else set()
    before = reproduce(hierarchy, sample)
    failures = before.failures_after_replacing(replaced, hierarchy.tree)
    moved_failures = {plan.move(path): cause for path, cause in failures.items()}
    gate = ScatterGate(plan.path[-1], model, channels=channels_as_recorded(model, [sample]))
    tree = plan.apply(hierarchy.tree, gate)
    masks = before.gating.members(tree.without(moved_failures))
    return census_of(tree, masks, moved_failures, sample, medians)


def census_of(
    tree: Tree,
    masks: Mapping[GatePath, np.ndarray],
    failures: Mapping[GatePath, Reason],
    sample: Sample,
    medians: Sequence[str],
) -> Census:
    """Every population of a hierarchy, each followed by those under it.

    Args:
        tree: The whole hierarchy.
        masks: Those of the populations that can be reproduced.
        failures: Why the others cannot.
        sample: The events.
        medians: The channels to give medians of.
    """
    notes = [f"{path_text(path)} is left empty. {worded(cause)}" for path, cause in failures.items()]
    channels: list[np.ndarray | None] = []
    for name in medians:
        try:
            channels.append(_values(tree, sample, name))
        except InputError as error:
            channels.append(None)
            notes.append(f"No median of {name}: {error.template}")
    populations = []
    for path in _top_down(tree):
        if path in masks:
            # A quadrant's gate lies between it and its parent.
            parent = masks[path[:-1]] if path[:-1] in masks else masks[path[:-2]]
            populations.append(_figures(path, masks[path], parent, channels))
        else:
            populations.append(PopulationFigures(path_text(path), None, None, (None,) * len(medians)))
    return Census(tuple(populations), tuple(notes))


def _top_down(tree: Tree) -> list[GatePath]:
    ranks = {path: rank for rank, path in enumerate(tree.dependencies)}
    return sorted(tree.populations(), key=lambda path: [ranks[path[:depth]] for depth in range(1, len(path) + 1)])


def _figures(
    path: GatePath, mask: np.ndarray, parent: np.ndarray, channels: Sequence[np.ndarray | None]
) -> PopulationFigures:
    count = int(np.count_nonzero(mask))
    in_parent = int(np.count_nonzero(parent))
    # By digits, not decimals, since a rare population may be a thousandth of a percent.
    percent = float(f"{100 * count / in_parent:.5g}") if in_parent else None
    medians = [None if values is None else _median(values[mask]) for values in channels]
    return PopulationFigures(path_text(path), count, percent, tuple(medians))


def _median(values: np.ndarray) -> float | None:
    finite = values[np.isfinite(values)]
    return float(f"{np.median(finite):.6g}") if len(finite) else None


def _values(tree: Tree, sample: Sample, channel: str) -> np.ndarray:
    """Compensated by the gate file's matrix for that channel, the one that most gates use. Or else by the sample's."""
    column = sample.column(channel)
    uses: Counter[str] = Counter()
    for node in tree.nodes:
        uses.update(dimension.compensation_ref for dimension in node.gate.dimensions)
    for name in sorted(tree.matrices, key=lambda name: -uses[name]):
        matrix = tree.matrices[name]
        sources = matrix.detectors[: len(matrix.matrix)]
        if column in map(sample.find, sources):
            columns = [sample.column(detector) for detector in matrix.detectors]
            return compensated(sample, channel, Spillover(columns, matrix.matrix))
    return compensated(sample, channel)
