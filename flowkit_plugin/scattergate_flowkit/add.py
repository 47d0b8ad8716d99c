"""Adding the gate to a FlowKit Session, Workspace or GatingStrategy."""

import warnings
from collections.abc import Iterable
from typing import Any

import flowkit

from scattergate import Model
from scattergate.errors import InputError, ScattergateError, ScattergateWarning, listed
from scattergate.files.channels import bare
from scattergate.files.output import Row
from scattergate.files.sample import MemorySample, Sample
from scattergate.model.assess import assess, empty_row
from scattergate_flowkit.drawn import DrawnGate
from scattergate_flowkit.gate_file import GateFile, Hierarchy
from scattergate_flowkit.hierarchy import private
from scattergate_flowkit.hierarchy.gate import ScatterGate
from scattergate_flowkit.hierarchy.gating import gate_channels
from scattergate_flowkit.hierarchy.private import GatePath
from scattergate_flowkit.hierarchy.tree import GateName, Insertion, Tree, path_text

COMPENSATION = "Compensation"


def loaded_samples(target: Any) -> dict[str, Sample]:
    ids = [] if isinstance(target, flowkit.GatingStrategy) else target.get_sample_ids()
    return {sample_id: MemorySample(target.get_sample(sample_id)) for sample_id in ids}


def checked(model: Model, sample: Sample, tree: Tree, parent: GatePath, allow_unfamiliar: bool = False) -> Row:
    try:
        return assess(model, sample, DrawnGate(GateFile("", [Hierarchy(tree)], False), parent), allow_unfamiliar)
    except ScattergateError as error:
        return empty_row(sample.name, "error", str(error))


def cautions(model: Model, before: Tree, plan: Insertion) -> list[str]:
    """What a user should know about where the gate now sits."""
    found = []
    trained = model.card.parent.path if model.card.parent else []
    if list(plan.path[1:-1]) != trained:
        found.append(
            f"The model was trained in {'/'.join(trained) or 'all events'}, but its parent here is "
            f"{path_text(plan.path[:-1])}. Its validation does not hold for another population."
        )
    if outside := plan.affected_outside(before):
        found.append(
            f"Boolean gates that refer to moved gates may change their counts: {listed(map(path_text, outside))}."
        )
    dyes = set(map(bare, model.card.provenance.dyes))
    on_dye = [
        n.path for n in before.nodes if n.path != plan.replaced and dyes & set(map(bare, gate_channels(n.gate, before)))
    ]
    if on_dye:
        found.append(
            f"These gates still read the training dye's channel, {listed(model.card.provenance.dyes)}, and will "
            f"be wrong without the dye: {listed(path_text(plan.move(path)) for path in on_dye)}. "
            "Replace or remove them."
        )
    return found


def spelling(model: Model, samples: Iterable[Sample]) -> list[str]:
    """The model's channels as the samples name them, where they agree."""
    found = {tuple(sample.channels[index] for index in sample.model_columns(model.channels)) for sample in samples}
    return list(found.pop()) if len(found) == 1 else model.channels


def add_gate(
    target: Any,
    model: Model,
    parent: GateName = None,
    name: str = "Live",
    *,
    adopt_children: bool = False,
    replace: GateName = None,
    group: str | None = None,
    cell_class: str = "live",
) -> list[Row]:
    """Puts the model's gate under `parent`, in place, and returns the checks of the samples that are loaded.

    `parent` is a name or a path, and defaults to the model's own. `adopt_children` moves the parent's children under
    the new gate, and `replace` removes a gate and does so with its children. `group` limits it to a Workspace's sample
    group. Unfamiliar samples are gated and named in a warning. Refused ones are never gated.
    """
    strategies, samples = private.strategies(target), loaded_samples(target)
    parent = parent if parent is not None or not model.card.parent else model.card.parent.path[-1]
    if isinstance(target, flowkit.Workspace):
        strategies = {key: strategies[key] for key in _chosen_samples(target, group)}
    elif group is not None:
        raise InputError("Only a Workspace has sample groups. Leave out group, or make a Session of those samples.")
    trees = {key: Tree.of(strategy) for key, strategy in strategies.items()}
    having = {key: tree for key, tree in trees.items() if tree.matches(parent)}
    if not having:
        next(iter(trees.values())).find(parent)  # It raises, and lists the gates that there are.
    lacking = [key for key in trees if key not in having]
    messages = [f"Without the parent {parent}, left as they were: {listed(lacking)}."] if lacking else []
    rows, changed = [], {}
    for key, tree in having.items():
        plan = Insertion.plan(tree, tree.find(parent), name, adopt_children, tree.find(replace) if replace else None)
        own = samples if key is None else {key: samples[key]} if key in samples else {}
        checks = [
            checked(model, sample, tree.for_sample(sample_id), plan.path[:-1]) for sample_id, sample in own.items()
        ]
        rows += checks
        unusable = [row for row in checks if row["status"] in ("refused", "error")]
        if unusable and key is None:
            raise InputError(f"The gate was not added: a Session gates all its samples alike.\n{_failures(unusable)}")
        if not unusable:
            changed[key] = plan.apply(tree, ScatterGate(name, model, cell_class, spelling(model, own.values())))
            messages += cautions(model, tree, plan)
    if not changed:
        raise InputError(f"The gate was not added: every sample failed the checks.\n{_failures(rows)}")
    for key, tree in changed.items():
        private.plant(strategies[key], tree.nodes)
    private.forget_results(target, [key for key in samples if key in changed or None in changed])

    if unusable := [row for row in rows if row["status"] in ("refused", "error")]:
        messages.append(f"These samples failed the checks, and were left as they were:\n{_failures(unusable)}")
    if unfamiliar := [row for row in rows if row["status"] == "unfamiliar"]:
        messages.append(
            f"These samples are gated, but are unfamiliar. Do not trust their counts:\n{_failures(unfamiliar)}"
        )
    for message in dict.fromkeys(messages):
        warnings.warn(message, ScattergateWarning, stacklevel=2)
    return rows


def _failures(rows: list[Row]) -> str:
    return "\n".join(f"{row['file']}: {row['status']}. {row['note']}" for row in rows)


def _chosen_samples(workspace: flowkit.Workspace, group: str | None) -> list[str]:
    groups = workspace.get_sample_groups()
    if group is not None and group not in groups:
        raise InputError(f'The workspace has no group "{group}". It has {listed(groups)}.')
    controls = workspace.get_sample_ids(COMPENSATION, False) if COMPENSATION in groups and group != COMPENSATION else []
    if chosen := [key for key in workspace.get_sample_ids(group, False) if key not in controls]:
        return chosen
    raise InputError(
        "The workspace, or that group, has no loaded samples but compensation controls. Load its FCS files."
    )


def scatter_gates(target: Any, sample_id: str, name: str | None) -> tuple[Tree, list[tuple[GatePath, ScatterGate]]]:
    """A sample's hierarchy, and those of our gates in it that have this name."""
    strategies = private.strategies(target)
    tree = Tree.of(strategies.get(sample_id) or strategies[None]).for_sample(sample_id)
    found = [(n.path, n.gate) for n in tree.nodes if isinstance(n.gate, ScatterGate) and name in (None, n.path[-1])]
    return tree, found


def check_samples(target: Any, model: Model | None = None, parent: GateName = None) -> list[Row]:
    """The rows of summary.csv for a Session's or Workspace's samples. Run it after adding samples.

    Without `model`, each sample is checked against the gate that it has, within that gate's parent.
    """
    rows = []
    for sample_id, sample in loaded_samples(target).items():
        tree, found = scatter_gates(target, sample_id, None)
        own = model or (found[0][1].model if found else None)
        if own:
            above = found[0][0][:-1] if found else own.card.parent.path[-1] if own.card.parent else None
            rows.append(checked(own, sample, tree, tree.find(above if parent is None else parent)))
    if not rows:
        raise InputError("No loaded sample has a scattergate gate. Call add_gate first, or pass a model.")
    return rows
