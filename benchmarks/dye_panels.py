"""Models from a dye, on mammalian panels. Every tube is read by a model that never saw its batch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import scattergate
from benchmarks.baselines import convex_polygon
from benchmarks.data import HOECHST, HOECHST_LEVEL, data, sheet
from scattergate.files.channels import plot_pair
from scattergate.files.fcs.spillover import compensated
from scattergate.files.inputs import open_sample
from scattergate.files.sample import MemorySample, Sample
from scattergate.stats.polygons.fit import best_polygon, in_chain
from scattergate_flowkit import ScatterGate, drawn_gate
from scattergate_flowkit.portable.chain import Chain

Figures = dict[str, Any]
SEVERAL_BATCHES = ("aurora-cord-blood", "influx-fibroblasts", "fortessa-fibroblasts", "fortessa-spleen")


@dataclass(frozen=True)
class Panel:
    rows: pd.DataFrame
    parent: scattergate.Parent
    channel: str
    level: float

    @property
    def dye(self) -> str:
        return f"{self.channel}>{self.level}"

    @property
    def stained(self) -> pd.DataFrame:
        return self.rows[self.rows.stained != "no"]

    def is_live(self, sample: Sample) -> np.ndarray:
        """For each event of the parent."""
        return compensated(sample, self.channel)[self.parent(sample)] <= self.level


def panel(name: str) -> Panel:
    entry = pd.read_csv(data("dye-panels", "index.csv"), index_col="folder").loc[name]
    parent = drawn_gate(data("dye-panels", name, "gates.xml"), "Cells")
    return Panel(sheet(f"dye-panels/{name}"), parent, entry.dye_channel, entry.dead_above)


def _redrawn(sample: Sample, of: Panel, channels: list[str], live_share: float) -> MemorySample:
    """As many of the parent's events as give this share. It has no date, so even a model of one day answers."""
    events = sample.events(channels)[of.parent(sample)]
    is_live = of.is_live(sample)
    total = min(is_live.sum() / live_share, (~is_live).sum() / (1 - live_share))
    rng = np.random.default_rng(0)
    live = rng.permutation(events[is_live])[: round(total * live_share)]
    dead = rng.permutation(events[~is_live])[: round(total * (1 - live_share))]
    return MemorySample(pd.DataFrame(rng.permutation(np.vstack([live, dead])), columns=channels))


def held_out_tubes(of: Panel, seed: int) -> Iterator[Figures]:
    for batch, rows in of.stained.groupby("batch"):
        model = scattergate.train(of.rows[of.rows.batch != batch], dye=of.dye, parent=of.parent, seed=seed).model
        for sample in map(open_sample, rows.file):
            is_live = of.is_live(sample)
            is_kept = model.predict(sample)[of.parent(sample)] >= model.threshold
            found = {
                "no_gate_misplaces": 100 * np.mean(~is_live),
                "misplaced": 100 * np.mean(is_kept != is_live),
                "live_lost": 100 * np.mean(~is_kept[is_live]),
                "dead_kept": 100 * np.mean(is_kept[~is_live]),
            }
            readings = {"": (sample, 100 * is_live.mean())}
            for name, share in ("half_dead_", 0.5), ("mostly_dead_", 0.1):
                readings[name] = _redrawn(sample, of, model.channels, share), 100 * share
            for name, (tube, truth) in readings.items():
                viability = model.apply(tube, parent=of.parent)[0].viability
                found[f"{name}answered"] = viability is not None
                if viability:
                    found[f"{name}error"] = abs(viability.percent - truth)
                    found[f"{name}covered"] = viability.points_outside(truth) == 0
                    found[f"{name}width"] = viability.width
                    found[f"{name}confidently_wrong"] = viability.points_outside(truth) > 10
            yield found


def held_out_batches(seeds: int = 3) -> Figures:
    """Each set's mean over its tubes and the seeds, the mean of the sets, and the mean of all tubes."""
    tubes = []
    for name in SEVERAL_BATCHES:
        for seed in range(seeds):
            tubes += [figures | {"set": name} for figures in held_out_tubes(panel(name), seed)]
    table = pd.DataFrame(tubes).set_index("set").astype(float)
    by_set = table.groupby("set", sort=False).mean()
    by_set.loc["mean of sets"] = by_set.mean()
    by_set.loc["all tubes"] = table.mean()
    return by_set.round(2).to_dict("index")


def found_levels() -> Figures:
    """With no level given, and the sheet silent on which tubes are unstained."""
    found = {}
    for name in pd.read_csv(data("dye-panels", "index.csv")).folder:
        of = panel(name)
        result = scattergate.train(of.rows.drop(columns="stained"), dye=of.channel, parent=of.parent)
        (stain,) = result.findings.stains
        agree = []
        for sample in map(open_sample, of.stained.file):
            agree.append((compensated(sample, of.channel)[of.parent(sample)] <= stain.level) == of.is_live(sample))
        assert result.findings.against_dye and result.findings.against_dye.simpler
        gates = result.findings.against_dye.simpler
        found[name] = {
            "level": stain.level,
            "labels_agree": round(float(np.concatenate(agree).mean()), 4),
            "unstained": len(of.rows) - len(of.stained),
            "left_out": len(of.rows) - len(stain.samples),
            "misplaced": [scores.misplaced_percent for scores in (gates.no_gate, gates.by_polygon, gates.ours)],
        }
    return found


def _t_cell_panel() -> Panel:
    rows = sheet("t-cells").assign(stained="")
    return Panel(rows, drawn_gate(data("t-cells", "full-hierarchy.xml"), "Singlets"), HOECHST, HOECHST_LEVEL)


def downstream_populations() -> Figures:
    """Tube 16 had the top antigen dose, and takes no part in training."""
    of = _t_cell_panel()
    is_tube_16 = of.rows.file.str.endswith("_16.fcs")
    parents = {"with_hierarchy": of.parent, "without": drawn_gate(data("t-cells", "gates.xml"), "Singlets")}
    found = {}
    for name, parent in parents.items():
        model = scattergate.train(of.rows[~is_tube_16], dye=of.dye, parent=parent).model
        result = scattergate.evaluate(model, of.rows[is_tube_16], dye=of.dye, parent=of.parent)
        found[name] = {"misplaced": round(100 * (1 - result.metrics[0]["accuracy"]), 2)}
        for row in result.populations:
            figures = row["live_lost_percent"], row["dead_let_in_percent"], row["verdict"]
            found[name][row["population"].rpartition("/")[2]] = figures
    return found


def sorter_chains(lengths: Sequence[int] = (1, 2, 3, 4)) -> Figures:
    """Percent of events misplaced. Each tube is held out in turn, from the network and from the polygons."""
    found = {}
    for name, of in ("t-cells", _t_cell_panel()), ("fortessa-spleen", panel("fortessa-spleen")):
        by_tube = [_misplaced_by_chains(of, file, lengths) for file in of.rows.file]
        found[name] = pd.DataFrame(by_tube).mean().round(2).to_dict()
    return found


def _misplaced_by_chains(of: Panel, held_out: str, lengths: Sequence[int]) -> Figures:
    others = of.rows[of.rows.file != held_out]
    # As a plain function, the parent brings no hierarchy, so the network misplaces the fewest events.
    model = scattergate.train(others, dye=of.dye, parent=of.parent.__call__).model
    samples = [(sample, of.parent(sample)) for sample in map(open_sample, others.file)]
    test = open_sample(held_out)
    events = test.events(model.channels)[of.parent(test)]
    kept = {"network": model.predict(events) >= model.threshold}
    for length in lengths:
        kept[f"chain_of_{length}"] = in_chain(Chain.fit(ScatterGate("Live", model), samples, length).links, events)

    fitting = np.concatenate([sample.events(model.channels)[mask] for sample, mask in samples])
    gains = np.concatenate([np.where(of.is_live(sample), 1.0, -1.0) for sample, _ in samples])
    order = np.random.default_rng(0).permutation(len(fitting))[:20_000]
    pair = plot_pair(model.channels)
    kept["fsc_ssc_polygon"] = best_polygon(fitting[order], pair, gains[order]).holds(events)
    kept["convex_polygon"] = convex_polygon(fitting[order][:, pair], gains[order] > 0)(events[:, pair])
    return {name: 100 * np.mean(is_kept != of.is_live(test)) for name, is_kept in kept.items()}


def empty_detectors() -> Figures:
    """One stained tube, so its figures are from event folds. The unstained donors are stained in another set."""
    of = panel("aurora-raw")
    empty = [f"{laser}{number}-A" for laser, last in (("UV", 10), ("V", 10), ("B", 7)) for number in range(1, last + 1)]
    blood = panel("aurora-cord-blood")
    by_stain = {row.batch: 100 * blood.is_live(open_sample(row.file)).mean() for row in blood.rows.itertuples()}
    donors = of.rows[of.rows.batch.isin(by_stain)]
    found: Figures = {}
    for name, channels in ("scatter", []), ("with_empty", empty):
        model = scattergate.train(of.rows, dye=of.dye, parent=of.parent, extra_channels=channels).model
        rows = pd.DataFrame(model.apply(donors, parent=of.parent))
        stain = rows.batch.map(by_stain)
        found[f"{name}_auc"] = model.card.validation.scores.auc
        found[f"{name}_donors_live_error"] = (rows.live_percent - stain).abs().mean()
        found[f"{name}_donors_answered"] = int(rows.viability_percent.count())
        found[f"{name}_donors_viability_error"] = (rows.viability_percent - stain).abs().mean()
    found["refused"] = []
    for channel in "R4-A", "R5-A", "R6-A", "R7-A", "R8-A", "V14-A", "YG9-A", "B13-A":
        try:
            scattergate.train(of.rows, dye=of.dye, parent=of.parent, extra_channels=[channel])
        except scattergate.InputError:
            found["refused"].append(channel)
    return found
