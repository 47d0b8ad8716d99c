"""Whole hierarchies to and from Gating-ML files."""

import re
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import flowkit

from scattergate.errors import InputError, ScattergateWarning, listed
from scattergate.files.names import shortest_ids
from scattergate.files.output import PathLike, write_files
from scattergate.files.sample import Sample
from scattergate_flowkit.add import loaded_samples
from scattergate_flowkit.gatingml.markup import parse_file
from scattergate_flowkit.gatingml.read import read_gatingml
from scattergate_flowkit.gatingml.standard import with_channel_names
from scattergate_flowkit.gatingml.write import Writer
from scattergate_flowkit.hierarchy import private
from scattergate_flowkit.hierarchy.gate import ScatterGate
from scattergate_flowkit.hierarchy.gating import members
from scattergate_flowkit.hierarchy.private import GatePath
from scattergate_flowkit.hierarchy.tree import Tree, path_text
from scattergate_flowkit.portable.form import Portable

# Each sample's hierarchy by its id. The one under None is for every other sample.
_Trees = dict[str | None, Tree]


@dataclass
class _PlacedGate:
    """One of our gates, and the keys of the hierarchies that have it at `path` with the same model."""

    path: GatePath
    gate: ScatterGate
    tree_keys: set[str | None] = field(default_factory=set)


def load_gatingml(path: PathLike) -> flowkit.GatingStrategy:
    """Reads Gating-ML, FlowJo's included. From our own files, the original names and the live model come back.

    Args:
        path: A Gating-ML 2.0 file.
    """
    root = parse_file(Path(path))
    if root.tag == "Workspace":
        raise InputError(
            f"{path} is a FlowJo workspace, which holds gates for each sample, and load_gatingml reads only Gating-ML. "
            "Open it with flowkit.Workspace(path, fcs_samples), or take one gate from it with drawn_gate(path, name)."
        )
    return read_gatingml(root, str(path)).strategy()


def export_gatingml(
    source: Any, path: PathLike, *, sample_id: str | None = None, portable: bool = False, force: bool = False
) -> list[Path]:
    """Writes a hierarchy as Gating-ML, and returns the files written. Warns of each gate that is not exact.

    Args:
        source: A FlowKit Session, Workspace or GatingStrategy.
        path: The file to write. Where samples have gates of their own, each gets a file beside it.
        sample_id: Write only this sample's hierarchy.
        portable: Write our gate as polygons fitted to the loaded samples. Otherwise it is a range on P_live, for
            annotated FCS files.
        force: Whether files that exist may be replaced.
    """
    samples = loaded_samples(source)
    trees = _hierarchies(source)
    if sample_id is not None:
        trees = {sample_id: _hierarchy_of(sample_id, trees, samples)}
    if portable:
        trees = _made_portable(trees, samples)
    if any(tree.nodes for tree in trees.values()):
        trees = {key: tree for key, tree in trees.items() if tree.nodes}

    files, remarks = documents(_by_short_name(trees, samples), Path(path), _channel_names(samples))
    write_files(files, force=force)
    if remarks:
        warnings.warn("\n".join(remarks), ScattergateWarning, stacklevel=2)
    return list(files)


def documents(trees: Mapping[str | None, Tree], path: Path, channels: list[str]) -> tuple[dict[Path, bytes], list[str]]:
    """The content of each file to write, and the remarks on what in them is not exact.

    Args:
        trees: Each sample's hierarchy by its name, and under None one for all other samples.
        path: The one file, if all hierarchies come out the same. Otherwise each name gets a file beside it.
        channels: The names in the samples' files.
    """
    # Many samples can share one tree, which is written once.
    distinct_trees = {id(tree): tree for tree in trees.values()}
    contents = {}
    remarks = []
    for tree_id, tree in distinct_trees.items():
        writer = Writer(with_channel_names(tree, channels))
        contents[tree_id] = writer.content
        remarks += writer.remarks
    for tree in distinct_trees.values():
        remarks += [f"{path_text(gate_path)}: {remark}" for gate_path, remark in tree.remarks.items()]

    if len(set(contents.values())) == 1:
        files = {path: next(iter(contents.values()))}
    else:
        paths = _file_paths(path, trees.keys())
        files = {paths[name]: contents[id(tree)] for name, tree in trees.items()}
    return files, list(dict.fromkeys(remarks))


def _file_paths(path: Path, names: Collection[str | None]) -> dict[str | None, Path]:
    """A file beside `path` for each name, distinct even where the file system ignores case."""
    paths = {}
    taken = set()
    for name in names:
        safe_name = re.sub(r"[^\w.+-]", "_", name or "")
        while safe_name.casefold() in taken:
            safe_name += "_"
        taken.add(safe_name.casefold())
        paths[name] = path if name is None else path.with_stem(f"{path.stem}.{safe_name}")
    return paths


def _hierarchies(source: Any) -> _Trees:
    trees = {key: Tree.of(strategy) for key, strategy in private.strategies(source).items()}
    if None not in trees:
        return trees
    template = trees[None]
    trees = {None: template.for_sample(None)}
    for node in template.nodes:
        for sample_id in node.custom:
            if sample_id not in trees:
                trees[sample_id] = template.for_sample(sample_id)
    return trees


def _hierarchy_of(sample_id: str, trees: _Trees, samples: Mapping[str, Sample]) -> Tree:
    if sample_id in trees:
        return trees[sample_id]
    # Without loaded samples, there is nothing to check the id against.
    if None in trees and (sample_id in samples or not samples):
        return trees[None]
    raise InputError(f"There is no sample {sample_id}. Choose from {listed(samples or trees)}.")


def _channel_names(samples: Mapping[str, Sample]) -> list[str]:
    names = []
    for sample in samples.values():
        names += [value for keyword, value in sample.keywords.items() if re.fullmatch(r"p\d+n", keyword)]
    return names


def _by_short_name(trees: _Trees, samples: Mapping[str, Sample]) -> _Trees:
    sample_ids = set(samples) | {key for key in trees if key is not None}
    short_ids = shortest_ids(sample_ids)
    renamed: _Trees = {}
    for key, tree in trees.items():
        renamed[None if key is None else short_ids[key]] = tree
    return renamed


def _made_portable(trees: _Trees, samples: Mapping[str, Sample]) -> _Trees:
    """Each of our gates is fitted once, on all the samples that have it."""
    portable_trees = dict(trees)
    for placed in _placed_gates(trees):
        parent = placed.path[:-1]
        parents = []
        for sample_id, sample in samples.items():
            key = sample_id if sample_id in trees else None
            if key in placed.tree_keys:
                masks = members(trees[key].needed_for(parent), sample)
                parents.append((sample, masks[parent]))
        portable = Portable.fit(placed.gate, parents)
        for key in placed.tree_keys:
            portable_trees[key] = portable.replacing(portable_trees[key], placed.path)
    return portable_trees


def _placed_gates(trees: _Trees) -> list[_PlacedGate]:
    placed: dict[object, _PlacedGate] = {}
    for key, tree in trees.items():
        for node in tree.nodes:
            gate = node.gate
            if isinstance(gate, ScatterGate):
                identity = (node.path, gate.cell_class, gate.model.onnx, repr(gate.model.alignment))
                placed.setdefault(identity, _PlacedGate(node.path, gate)).tree_keys.add(key)
    return list(placed.values())
