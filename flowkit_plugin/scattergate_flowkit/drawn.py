"""A drawn gate as the parent that core takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from scattergate import Model
from scattergate.errors import InputError
from scattergate.files.channels import scatter
from scattergate.files.output import PathLike
from scattergate.files.sample import Sample
from scattergate.interface import Option
from scattergate.model.card import StoredParent
from scattergate.model.carried import CarriedParent, carried_parent
from scattergate.model.census import Census, CensusOptions
from scattergate.model.parent import Parent, PopulationPath
from scattergate.model.predictor import Predictor
from scattergate.reason import Reason
from scattergate_flowkit.census import census_with_gate, left_beside, plan_for
from scattergate_flowkit.checks import cautions
from scattergate_flowkit.dye_gates import has_bounds, keeping_everything, sort_dye_gates, without_dye
from scattergate_flowkit.flowjo.counts import Hierarchy, reproduce
from scattergate_flowkit.flowjo.shared import shared_gates
from scattergate_flowkit.gate_file import GateFile, gate_file_of, read_gate_file
from scattergate_flowkit.gatingml.markup import parse
from scattergate_flowkit.gatingml.standard import with_channel_names
from scattergate_flowkit.gatingml.write import Writer
from scattergate_flowkit.hierarchy.gating import gate_channels, gates_on
from scattergate_flowkit.hierarchy.insertion import Insertion
from scattergate_flowkit.hierarchy.private import GatePath
from scattergate_flowkit.hierarchy.tree import ROOT, GateName, Tree, path_text, within
from scattergate_flowkit.reasons import BooleanGatesAffected, CountedAsDrawn, GatesOnDye, ParentNotReproduced
from scattergate_flowkit.scatter_shapes import shapes_of
from scattergate_flowkit.wording import worded

# A polygon on a curved scale is carried as short straight pieces, which may put this share of events on the other side.
_MOST_ON_CURVED_EDGES = 2e-4
# The other cautions are in each sample's own note.
_ABOUT_OTHER_GATES = (BooleanGatesAffected, GatesOnDye)


@dataclass(frozen=True, eq=False)
class DrawnGate(Parent):
    """One population of a gate file.

    In a workspace, each sample gets its own gates and compensation, and the result is held against FlowJo's count.
    A file that the workspace lacks gets the gates that all its samples share. Where a file could be several of its
    samples, those in `group` are meant.
    """

    gates: GateFile
    population: GatePath
    group: str | None = None

    @classmethod
    def find(cls, gates: GateFile, name: GateName) -> "DrawnGate":
        """The one population of `gates` that a name or a path means."""
        return cls(gates, gates.outline.find(name, gates.name))

    def __reduce__(self) -> tuple[Any, ...]:
        # Sending every sample's gates with each sample would cost the square of their number.
        if self.gates.path and len(self.gates.hierarchies) > 1:
            return _reopened, (self.gates.path, self.gates.digest, self.population, self.group)
        return DrawnGate, (self.gates, self.population, self.group)

    @property
    def path(self) -> list[str]:
        return list(self.population[1:])

    @property
    def identity(self) -> str | None:
        if self.gates.digest is None:
            return None
        return repr((self.gates.digest, self.population, self.group))

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.gates.path,) if self.gates.path else ()

    @property
    def parent(self) -> "DrawnGate":
        """The population that this one is drawn in."""
        above = self._gate_path[:-1]
        return DrawnGate(self.gates, above or ROOT)

    @property
    def channels(self) -> list[str]:
        if self.population == ROOT:
            return []
        tree = self._trees[0]
        return gate_channels(tree.gates_by_path[self._gate_path], tree)

    @property
    def _gate_path(self) -> GatePath:
        """A quadrant's gate lies one step above it."""
        if self.population in self._trees[0].gates_by_path:
            return self.population
        return self.population[:-1]

    @cached_property
    def _trees(self) -> list[Tree]:
        """The hierarchies that have this population."""
        trees = [hierarchy.tree for hierarchy in self.gates.hierarchies]
        return [tree for tree in trees if self.population in tree.dependencies]

    @cached_property
    def _shared(self) -> Hierarchy:
        """It has no counts, since those belong to other files."""
        return Hierarchy(shared_gates(self._trees))

    def _hierarchy(self, sample: Sample) -> Hierarchy:
        if not self.gates.is_workspace:
            return self.gates.hierarchies[0]
        listings = self.gates.listings(sample, self.group)
        if not listings:
            return self._shared
        if self.population not in listings[0].hierarchy.tree.dependencies:
            raise InputError(
                f"{sample.name} has no gate {path_text(self.population)} in {self.gates.name}. Draw it there."
            )
        return listings[0].hierarchy

    def borrows_gates(self, sample: Sample) -> bool:
        return self.gates.is_workspace and self.population != ROOT and not self.gates.listings(sample, self.group)

    def __call__(self, sample: Sample) -> np.ndarray:
        if self.population == ROOT:
            return np.ones(sample.event_count, bool)
        reproduction = reproduce(self._hierarchy(sample).needed_for(self.population), sample)
        if reproduction.failures:
            gate = min(reproduction.failures, key=len)
            cause = reproduction.failures[gate]
            raise InputError(worded(ParentNotReproduced(sample.name, self.gates.name, self.population, gate, cause)))
        return reproduction.masks[self.population]

    def stored(self, samples: Sequence[Sample]) -> StoredParent | None:
        """What a model records of this parent: its gates, unless they differ between the samples.

        Gates on scatter are recorded as plain shapes too, if those have the members that FlowKit finds.
        """
        if self.population == ROOT:
            return None
        documents = {}
        for sample in samples:
            tree = self._hierarchy(sample).tree
            if id(tree) not in documents:
                named = with_channel_names(tree.needed_for(self.population), list(sample.channels))
                documents[id(tree)] = Writer(named).content.decode()
        distinct = set(documents.values())
        if len(distinct) > 1:
            return StoredParent(self.path, "")
        gatingml = distinct.pop()
        first = samples[0]
        carried = StoredParent(
            self.path, gatingml, shapes_of(self._hierarchy(first).tree.needed_for(self.population), first)
        )
        if carried.shapes and np.mean(CarriedParent(carried)(first) != self(first)) <= _MOST_ON_CURVED_EDGES:
            return carried
        return StoredParent(self.path, gatingml)

    def below(
        self, sample: Sample, dyes: Sequence[str], live_gate: Parent | None, is_live: np.ndarray
    ) -> dict[PopulationPath, np.ndarray | None]:
        """The populations of live cells under this one, as if no gate took the dead cells out.

        Args:
            sample: The events.
            dyes: The channels that the labels came from.
            live_gate: The population that the labels came from, if they came from one.
            is_live: Whether each event is labelled live.

        Returns:
            Each population's mask by its path, or None where the population cannot be reproduced.
        """
        hierarchy = self._hierarchy(sample)
        under = [path for path in hierarchy.tree.populations() if within(path[:-1], self.population)]
        if not under:
            return {}
        hierarchy = hierarchy.needed_for(*under)
        tree = hierarchy.tree
        if isinstance(live_gate, DrawnGate):
            drawn_on_dye = {live_gate.population}.intersection(under, tree.gates_by_path)
        else:
            drawn_on_dye = set(gates_on(dyes, tree)).intersection(under)
        as_drawn = reproduce(hierarchy, sample)
        dye_gates = sort_dye_gates(tree, drawn_on_dye, as_drawn.masks, is_live)

        unusable = set(as_drawn.failures_after_replacing(set(dye_gates.on_live_side), tree))
        substitutes = {}
        for path in dye_gates.on_live_side:
            if isinstance(live_gate, DrawnGate):
                # The whole of that gate makes the labels, its markers too.
                substitute = keeping_everything(path[-1], sample.channels[0])
            else:
                substitute = without_dye(tree.gates_by_path[path], tree, dyes, sample.channels[0])
            if substitute is None:
                unusable.add(path)
            else:
                substitutes[path] = substitute
        masks = as_drawn.gating.members(tree.with_gates(substitutes).without(unusable))

        populations = {}
        for path in under:
            is_dead = any(within(path, dead_gate) for dead_gate in dye_gates.on_dead_side)
            is_all_live = path in dye_gates.on_live_side and not has_bounds(substitutes.get(path))
            if not is_dead and not is_all_live:
                populations[path[1:]] = masks.get(path)
        return populations

    @property
    def has_census(self) -> bool:
        return self.gates.path is not None

    def census_notes(self, model: Predictor, options: CensusOptions) -> list[str]:
        if not self.has_census:
            return super().census_notes(model, options)
        tree = self._trees[0]
        plan = self._plan(tree, options)
        found = cautions(model, tree, plan)
        reasons: list[Reason] = [reason for reason in found if isinstance(reason, _ABOUT_OTHER_GATES)]
        beside = left_beside(tree, plan)
        if beside and not options.adopt_children and not options.replace:
            reasons.append(CountedAsDrawn(tuple(beside)))
        return list(map(worded, reasons))

    def census(self, sample: Sample, model: Predictor, options: CensusOptions) -> Census:
        hierarchy = self._hierarchy(sample)
        try:
            return census_with_gate(hierarchy, self._plan(hierarchy.tree, options), sample, model, options.medians)
        except InputError as error:
            # The sample's own figures need only the parent, and stand.
            return Census(notes=(f"Its populations are not counted. {error.template}",))

    def _plan(self, tree: Tree, options: CensusOptions) -> Insertion:
        replaced = DrawnGate.find(self.gates, options.replace).population if options.replace else None
        return plan_for(tree, self.population, replaced, options)

    def scatter_gates(self, sample: Sample) -> dict[str, np.ndarray]:
        hierarchy = self._hierarchy(sample)
        tree = hierarchy.tree
        own = tree.needed_for(self.population).gates_by_path
        on_other_channels = []
        for path, gate in tree.gates_by_path.items():
            if path not in own and not all(map(scatter, gate_channels(gate, tree))):
                on_other_channels.append(path)
        rivals = set(tree.without(on_other_channels).populations()).difference(own, [self.population])
        if not rivals:
            return {}
        masks = reproduce(hierarchy.needed_for(*rivals), sample).masks
        return {path_text(path): mask for path, mask in masks.items() if path in rivals}


@lru_cache(maxsize=2)
def _reopened(path: Path, digest: str, population: GatePath, group: str | None) -> DrawnGate:
    gates = read_gate_file(path)
    if gates.digest != digest:
        raise InputError(f"{path.name} changed while it was in use. Run the job again.")
    return DrawnGate(gates, population, group)


def drawn_gate(path: PathLike, name: GateName) -> DrawnGate:
    """A population of a gate file, for `parent=` or `live_gate=`.

    Args:
        path: A Gating-ML file or a FlowJo workspace.
        name: The population's name, or its path, such as "Cells/Singlets".
    """
    return DrawnGate.find(read_gate_file(path), name)


def stored_parent(model: Model | PathLike) -> Parent | None:
    """The parent that a model was trained in, rebuilt from the model. None if it was trained on all events.

    Args:
        model: A model, or the path of its file.
    """
    predictor = Model.of(model)
    stored = predictor.card.parent
    if stored is None or stored.shapes:
        return carried_parent(predictor)
    if not stored.gatingml:
        raise InputError(
            f"This model was trained in {stored}, whose gates differ by sample or came from no file, so it does not "
            f"hold them. Give them again with {Option.GATES}."
        )
    name = "The model's parent"
    root = parse(stored.gatingml.encode(), name)
    return DrawnGate.find(gate_file_of(root, name), stored.path)


@dataclass(frozen=True)
class ChosenGates:
    """The populations that a job works with."""

    parent: DrawnGate
    live_gate: DrawnGate | None


def choose_gates(gates: PathLike, parent: str | None, live_gate: str | None, model: Model | None) -> ChosenGates:
    """The parent and the live gate that a user's options name.

    Args:
        gates: A Gating-ML file or a FlowJo workspace.
        parent: A name or a path in that file. The default is the model's own, or else the live gate's parent.
        live_gate: The population in that file whose events are live.
        model: The model, if the job has one already.
    """
    gate_file = read_gate_file(gates)
    live = DrawnGate.find(gate_file, live_gate) if live_gate else None
    if parent:
        return ChosenGates(DrawnGate.find(gate_file, parent), live)
    if model and model.card.parent:
        return ChosenGates(DrawnGate.find(gate_file, model.card.parent.path), live)
    if live:
        # Outside the live gate's own parent lie debris and doublets, not dead cells.
        return ChosenGates(live.parent, live)
    raise InputError(
        f"{Option.GATES} needs {Option.PARENT}: which population of {gate_file.name} is meant? "
        f"It has {gate_file.outline.listing()}."
    )
