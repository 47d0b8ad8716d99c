"""Adding the gate to a FlowKit Session, Workspace or GatingStrategy."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import flowkit

from scattergate import Model
from scattergate.errors import InputError, ScattergateWarning, listed
from scattergate.files.entry import Entry
from scattergate.files.output import PathLike
from scattergate.files.sample import MemorySample, Sample
from scattergate.interface import Interface
from scattergate.model.carried import CarriedParent, carried_parent
from scattergate.model.predictor import Predictor
from scattergate.model.result import Status
from scattergate.reason import Reason
from scattergate.report.summary import Summary, SummaryRow
from scattergate.workflows.by_run import conclude_runs
from scattergate.workflows.run import Assessed, Task, assess_task
from scattergate_flowkit.checks import cautions, channels_as_recorded, training_parent, with_status
from scattergate_flowkit.drawn import DrawnGate
from scattergate_flowkit.flowjo.controls import COMPENSATION, is_compensation_control
from scattergate_flowkit.flowjo.counts import Hierarchy
from scattergate_flowkit.flowjo.samples import is_another_recording
from scattergate_flowkit.flowjo.stock import suspect_gates
from scattergate_flowkit.gate_file import GateFile
from scattergate_flowkit.hierarchy import private
from scattergate_flowkit.hierarchy.gate import ScatterGate
from scattergate_flowkit.hierarchy.insertion import Insertion
from scattergate_flowkit.hierarchy.private import GatePath
from scattergate_flowkit.hierarchy.tree import GateName, Tree, name_text
from scattergate_flowkit.reasons import (
    MisreadByFlowKit,
    OtherRecordings,
    SamplesFailed,
    SamplesLackParent,
    SamplesUnfamiliar,
)
from scattergate_flowkit.scatter_shapes import with_found_gates
from scattergate_flowkit.wording import lines, worded, wording_inside_flowkit

_FAILED = (Status.REFUSED, Status.ERROR)

Owner = str | None
"""Whose hierarchy it is: a Workspace's sample, by its id, or None where all samples share one."""


@dataclass(frozen=True)
class _Request:
    """The arguments of `add_gate` that say which gate goes where."""

    model: Model
    parent: GateName
    name: str
    adopt_children: bool
    replace: GateName
    cell_class: str


@dataclass
class _Addition:
    """All that `add_gate` will do and say, worked out before it changes anything."""

    new_trees: dict[Owner, Tree] = field(default_factory=dict)
    rows: list[SummaryRow] = field(default_factory=list)
    reasons: list[Reason] = field(default_factory=list)


def add_gate(
    target: Any,
    model: Model | PathLike,
    parent: GateName = None,
    name: str = "Live",
    *,
    adopt_children: bool = False,
    replace: GateName = None,
    group: str | None = None,
    cell_class: str = "live",
) -> list[SummaryRow]:
    """Puts the model's gate into a hierarchy, in place.

    Unfamiliar samples are gated, and named in a warning. Refused ones are never gated.

    Args:
        target: A FlowKit Session, Workspace or GatingStrategy.
        model: A model, or the path of its file.
        parent: A name or a path. The default is the population that the model was trained in. If training
            found that itself, and the hierarchy has no gate of its name, its polygons are added too.
        name: The new gate's.
        adopt_children: Whether the parent's children move under the new gate.
        replace: A gate to remove. Its children move under the new gate.
        group: The only sample group of a Workspace that gets the gate.
        cell_class: Which of a three-class model's classes the gate holds.

    Returns:
        The checks of the samples that are loaded, as in summary.csv.
    """
    request = _Request(Model.of(model), parent, name, adopt_children, replace, cell_class)
    strategies = private.strategies(target)
    samples = loaded_samples(target)
    trees = {owner: Tree.of(strategies[owner]) for owner in _chosen_owners(target, group)}
    addition = _work_out(request, trees, samples)
    misread = _misread_by_flowkit(target, trees, samples)

    for owner, tree in addition.new_trees.items():
        private.plant(strategies[owner], tree.nodes)
        private.forget_results(target, _samples_of(owner, samples))
    for reason in dict.fromkeys(addition.reasons + misread + _other_recordings(target, trees, samples)):
        warnings.warn(worded(reason), ScattergateWarning, stacklevel=2)
    return addition.rows


def _work_out(request: _Request, trees: Mapping[Owner, Tree], samples: Mapping[str, Sample]) -> _Addition:
    addition = _Addition()
    trees, parents = _with_parents(request, trees)
    lacking = tuple(str(owner) for owner in trees if owner not in parents)
    if lacking:
        wanted = name_text(request.parent or training_parent(request.model))
        addition.reasons.append(SamplesLackParent(wanted, lacking))

    for owner, parent in parents.items():
        _add_to_tree(addition, request, owner, trees[owner], parent, _samples_of(owner, samples))

    failures = with_status(addition.rows, *_FAILED)
    if failures and None in trees:
        raise InputError(f"The gate was not added: a Session gates all its samples alike.\n{lines(failures)}")
    if not addition.new_trees:
        raise InputError(f"The gate was not added: every sample failed the checks.\n{lines(failures)}")
    if failures:
        addition.reasons.append(SamplesFailed(failures))
    unfamiliar = with_status(addition.rows, Status.UNFAMILIAR)
    if unfamiliar:
        addition.reasons.append(SamplesUnfamiliar(unfamiliar))
    return addition


def _add_to_tree(
    addition: _Addition, request: _Request, owner: Owner, tree: Tree, parent: GatePath, samples: Mapping[str, Sample]
) -> None:
    model = request.model
    replaced = tree.find(request.replace) if request.replace else None
    plan = Insertion.plan(tree, parent, request.name, request.adopt_children, replaced)
    rows = [_check(model, sample, tree.for_sample(sample_id), parent) for sample_id, sample in samples.items()]
    addition.rows += rows
    if with_status(rows, *_FAILED):
        return
    gate = ScatterGate(request.name, model, request.cell_class, channels_as_recorded(model, samples.values()))
    addition.new_trees[owner] = plan.apply(tree, gate)
    addition.reasons += cautions(model, tree, plan)


def _with_parents(request: _Request, trees: Mapping[Owner, Tree]) -> tuple[Mapping[Owner, Tree], dict[Owner, GatePath]]:
    """The gates that training found are added where no parent is named, and the hierarchies have none like them."""
    found = _found_parent(request.model, request.parent, trees.values())
    if found is None:
        return trees, _parents(request, trees)
    new_trees = {}
    parents = {}
    for owner, tree in trees.items():
        new_trees[owner], parents[owner] = with_found_gates(tree, found)
    return new_trees, parents


def _found_parent(model: Predictor, named: GateName, trees: Iterable[Tree]) -> CarriedParent | None:
    carried = carried_parent(model)
    if named is not None or carried is None or not carried.record.was_found:
        return None
    if any(tree.matches(tree.name_for(carried.path)) for tree in trees):
        return None
    return carried


def _parents(request: _Request, trees: Mapping[Owner, Tree]) -> dict[Owner, GatePath]:
    """The parent in each hierarchy that has it. If none has, the error lists the gates of the first."""
    names = {owner: _parent_name(tree, request.model, request.parent) for owner, tree in trees.items()}
    having = [owner for owner, tree in trees.items() if tree.matches(names[owner])]
    return {owner: trees[owner].find(names[owner]) for owner in having or trees}


def _parent_name(tree: Tree, model: Model, parent: GateName) -> GateName:
    if parent is not None:
        return parent
    return tree.name_for(training_parent(model))


def _check(model: Predictor, sample: Sample, tree: Tree, parent: GatePath) -> SummaryRow:
    entry = Entry(sample.name, sample)
    population = DrawnGate(GateFile("the hierarchy", [Hierarchy(tree)]), parent)
    assessed: list[Assessed[None]] = assess_task(Task(entry, model, population, allow_unfamiliar=False))
    summary = Summary(model.classes, [entry], Interface.PYTHON, wording_inside_flowkit)
    (result,) = conclude_runs([(item.task, item.assessment) for item in assessed]).results
    return summary.row(result, entry)


def _samples_of(owner: Owner, samples: Mapping[str, Sample]) -> Mapping[str, Sample]:
    if owner is None:
        return samples
    return {owner: samples[owner]} if owner in samples else {}


def _chosen_owners(target: Any, group: str | None) -> list[Owner]:
    if not isinstance(target, flowkit.Workspace):
        if group is not None:
            raise InputError("Only a Workspace has sample groups. Leave out group, or make a Session of those samples.")
        return [None]
    groups = target.get_sample_groups()
    if group is not None and group not in groups:
        raise InputError(f'The workspace has no group "{group}". It has {listed(groups)}.')
    controls = set() if group == COMPENSATION else _compensation_controls(target)
    chosen = [sample_id for sample_id in target.get_sample_ids(group, loaded_only=False) if sample_id not in controls]
    if not chosen:
        raise InputError(
            "The workspace, or that group, has no loaded samples but compensation controls. Load its FCS files."
        )
    return chosen


def _compensation_controls(workspace: flowkit.Workspace) -> set[str]:
    filed = set()
    if COMPENSATION in workspace.get_sample_groups():
        filed = set(workspace.get_sample_ids(COMPENSATION, loaded_only=False))
    controls = set()
    for sample_id in workspace.get_sample_ids(loaded_only=False):
        names = [sample_id, workspace.get_keywords(sample_id).get("$FIL", "")]
        if is_compensation_control(names, in_compensation_group=sample_id in filed):
            controls.add(sample_id)
    return controls


def _misread_by_flowkit(target: Any, trees: Mapping[Owner, Tree], samples: Mapping[str, Sample]) -> list[Reason]:
    suspects: list[GatePath] = []
    for sample_id, sample in samples.items():
        if sample_id in trees:
            suspects += suspect_gates(target, sample_id, trees[sample_id], sample)
    if not suspects:
        return []
    return [MisreadByFlowKit(tuple(dict.fromkeys(suspects)))]


def _other_recordings(target: Any, trees: Mapping[Owner, Tree], samples: Mapping[str, Sample]) -> list[Reason]:
    namesakes = []
    for sample_id, sample in samples.items():
        if sample_id in trees and is_another_recording(sample, target.get_keywords(sample_id)):
            namesakes.append(sample_id)
    if not namesakes:
        return []
    return [OtherRecordings(tuple(namesakes))]


def loaded_samples(target: Any) -> dict[str, Sample]:
    """A Session's or Workspace's samples by their ids. A GatingStrategy has none."""
    if isinstance(target, flowkit.GatingStrategy):
        return {}
    return {sample_id: MemorySample(target.get_sample(sample_id)) for sample_id in target.get_sample_ids()}


def scatter_gates(target: Any, sample_id: str, name: str | None) -> tuple[Tree, list[tuple[GatePath, ScatterGate]]]:
    """A sample's hierarchy, and our gates in it with their paths.

    Args:
        target: A FlowKit Session or Workspace.
        sample_id: One of its samples.
        name: The gates' name, or None for any.
    """
    strategies = private.strategies(target)
    strategy = strategies[sample_id] if sample_id in strategies else strategies[None]
    tree = Tree.of(strategy).for_sample(sample_id)
    ours = [(path, gate) for path, gate, _ in tree.nodes if isinstance(gate, ScatterGate) and name in (None, path[-1])]
    return tree, ours


def check_samples(target: Any, model: Model | PathLike | None = None, parent: GateName = None) -> list[SummaryRow]:
    """The rows of summary.csv for a Session's or Workspace's samples. Run it after adding samples.

    Args:
        target: A FlowKit Session or Workspace.
        model: A model, or the path of its file. The default is, for each sample, that of the gate that it has.
        parent: A name or a path. The default is that gate's parent, or else the model's own.
    """
    given_model = None if model is None else Model.of(model)
    rows = []
    for sample_id, sample in loaded_samples(target).items():
        tree, placed = scatter_gates(target, sample_id, None)
        if placed:
            gate_path, gate = placed[0]
            parent_path = gate_path[:-1] if parent is None else tree.find(parent)
            rows.append(_check(given_model or gate.model, sample, tree, parent_path))
        elif given_model is not None:
            found = _found_parent(given_model, parent, [tree])
            if found:
                tree, parent_path = with_found_gates(tree, found)
            else:
                parent_path = tree.find(_parent_name(tree, given_model, parent))
            rows.append(_check(given_model, sample, tree, parent_path))
    if not rows:
        raise InputError("No loaded sample has a scattergate gate. Call add_gate first, or pass a model.")
    return rows
