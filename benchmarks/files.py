"""Whether other people's files are read rightly: FCS files of many instruments, workspaces, and Gating-ML."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.data import data
from scattergate.files.fcs.read import read_data_sets
from scattergate.files.inputs import open_sample
from scattergate.files.sample import Sample
from scattergate_flowkit.flowjo.counts import reproduce
from scattergate_flowkit.gate_file import read_gate_file
from scattergate_flowkit.hierarchy.gating import members
from scattergate_flowkit.hierarchy.unread import UnreadGate

Figures = dict[str, Any]


def instruments() -> Figures:
    """Each scatter channel's least, median and largest value, against those of an independent decoder."""
    expected = pd.read_csv(data("instruments", "expected-scatter.csv")).fillna({"PnG": 1})
    agreeing = 0
    for (name, position), channels in expected.groupby(["file", "dataset"]):
        sample = read_data_sets(data("instruments", name), name)[position]
        if sample.scatter != channels.PnN.tolist():
            continue
        for channel in channels.itertuples():
            ours = np.percentile(_as_stored(sample, channel), [0, 50, 100])
            agreeing += np.allclose(ours, [channel.min, channel.median, channel.max], rtol=1e-5, atol=1e-6)
    return {"files": expected.file.nunique(), "channels": len(expected), "agreeing": agreeing}


def _as_stored(sample: Sample, channel: Any) -> np.ndarray:
    """With the gain and the log decoding undone."""
    values = sample.read([sample.column(channel.PnN)], 0, sample.event_count, float) * (channel.PnG or 1)
    decades, start = map(float, channel.PnE.split(","))
    if not decades:
        return values
    return np.log10(values / (start or 1)) * channel.PnR / decades


def workspaces() -> Figures:
    """By folder, our counts against those that each workspace records. The `odd-files` are simulated."""
    found: dict[str, Counter[str]] = {}
    for path in sorted(data().rglob("*.wsp")):
        place = path.parent.relative_to(data())
        name = "odd-files" if place.parts[0] == "odd-files" else place.as_posix()
        _compare_counts(path, found.setdefault(name, Counter()))
    return {name: dict(tally) for name, tally in found.items()}


def _compare_counts(path: Path, tally: Counter[str]) -> None:
    gates = read_gate_file(path)
    for hierarchy in gates.hierarchies:
        tally["gates"] += len(hierarchy.tree.nodes)
        tally["unread"] += sum(isinstance(node.gate, UnreadGate) for node in hierarchy.tree.nodes)
    for sample in map(open_sample, sorted(path.parent.glob("*.fcs"))):
        for listing in gates.listings(sample)[:1]:
            masks = reproduce(listing.hierarchy, sample).masks
            for population, recorded in listing.hierarchy.flowjo_counts.items():
                tally["counted"] += 1
                if population not in masks:
                    tally["left_empty"] += 1
                    continue
                difference = abs(int(masks[population].sum()) - recorded)
                tally["exact"] += difference == 0
                tally["largest_difference"] = max(tally["largest_difference"], difference)


def compliance() -> Figures:
    """The Gating-ML standard's own cases, event by event."""
    folder = data("workspaces", "gatingml-compliance")
    (hierarchy,) = read_gate_file(folder / "gml" / "gml_all_gates.xml").hierarchies
    agrees = []
    for path, mask in members(hierarchy.tree, open_sample(folder / "data1.fcs")).items():
        truth = folder / "truth" / f"Results_{path[-1]}.txt"
        if truth.exists():
            agrees.append(np.array_equal(mask, np.loadtxt(truth, dtype=int)))
    return {"populations": len(agrees), "agreeing": sum(agrees)}


def odd_fcs_files() -> Figures:
    """Simulated files with one odd trait each: the events in each data set that is read."""
    found = {}
    for path in sorted(data("odd-files").glob("*/*.fcs")):
        if not path.with_name("w.wsp").exists():
            found[path.parent.name] = [sample.event_count for sample in read_data_sets(path, path.name)]
    return found
