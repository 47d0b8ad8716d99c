"""Whole hierarchies to and from Gating-ML files."""

import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import flowkit

from scattergate.errors import InputError, ScattergateWarning, listed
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
from scattergate_flowkit.hierarchy.tree import Tree, path_text
from scattergate_flowkit.portable.form import Portable


def load_gatingml(path: PathLike) -> flowkit.GatingStrategy:
    """Reads Gating-ML, FlowJo's included. From our own files, the original names and the live model come back."""
    return read_gatingml(parse_file(Path(path)), str(path)).strategy()


def export_gatingml(source: Any, path: PathLike, *, sample_id: str | None = None, portable: bool = False) -> list[Path]:
    """Writes the hierarchy of a Session, Workspace or GatingStrategy, and returns the files written.

    Where samples have gates of their own, each gets a file beside `path`, unless `sample_id` picks one. Our gate is
    a range on P_live, for annotated FCS files. With `portable`, it is polygons fitted to the loaded samples.
    """
    trees = {key: Tree.of(strategy) for key, strategy in private.strategies(source).items()}
    samples = loaded_samples(source)
    if shared := trees.get(None):
        owners = [key for node in shared.nodes for key in node.custom]
        trees = {key: shared.for_sample(key) for key in (None, *owners)}
    if sample_id is not None:
        if sample_id not in (*trees, *samples) and (samples or not shared):
            raise InputError(f"There is no sample {sample_id}. Choose from {listed(samples or trees)}.")
        trees = {sample_id: trees.get(sample_id) or trees[None]}
    if portable:
        trees = _made_portable(trees, samples)
    channels = [
        value for sample in samples.values() for key, value in sample.keywords.items() if re.fullmatch(r"p\d+n", key)
    ]
    files, remarks = documents({key: tree for key, tree in trees.items() if tree.nodes} or trees, Path(path), channels)
    write_files(files)
    if remarks:
        warnings.warn("\n".join(remarks), ScattergateWarning, stacklevel=2)
    return list(files)


def documents(trees: Mapping[str | None, Tree], path: Path, channels: list[str]) -> tuple[dict[Path, bytes], list[str]]:
    """One file if all hierarchies come out the same, or else one for each, with the remarks on what is not exact."""
    distinct = {id(tree): tree for tree in trees.values()}
    writers = {key: Writer(with_channel_names(tree, channels)) for key, tree in distinct.items()}
    remarks = [remark for writer in writers.values() for remark in writer.remarks]
    remarks += [f"{path_text(gate)}: {remark}" for tree in distinct.values() for gate, remark in tree.remarks.items()]
    same = len({writer.content for writer in writers.values()}) == 1
    files: dict[Path, bytes] = {}
    taken = set()
    for key, tree in trees.items():
        stem = re.sub(r"[^\w.+-]", "_", key or "")
        while stem.casefold() in taken:
            stem += "_"
        taken.add(stem.casefold())
        files[path if same or key is None else path.with_stem(f"{path.stem}.{stem}")] = writers[id(tree)].content
    return files, list(dict.fromkeys(remarks))


def _made_portable(trees: dict[str | None, Tree], samples: dict[str, Sample]) -> dict[str | None, Tree]:
    def identity(node: Any) -> tuple[Any, ...]:
        return node.path, node.gate.cell_class, node.gate.model.onnx, repr(node.gate.model.alignment)

    ours = {
        identity(node): node for tree in trees.values() for node in tree.nodes if isinstance(node.gate, ScatterGate)
    }
    original, trees = trees, dict(trees)
    for own, (path, gate, _) in ours.items():
        having = [
            k
            for k, t in original.items()
            if any(isinstance(n.gate, ScatterGate) and identity(n) == own for n in t.nodes)
        ]
        masks = [
            (sample, members(original[key].needed_for(path[:-1]), sample)[path[:-1]])
            for sample_id, sample in samples.items()
            if (key := sample_id if sample_id in original else None) in having
        ]
        fitted = Portable.fit(gate, masks)
        trees |= {key: fitted.replacing(trees[key], path) for key in having}
    return trees
