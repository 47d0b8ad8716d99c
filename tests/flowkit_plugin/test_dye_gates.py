import numpy as np
import pytest

import scattergate
from benchmarks.workspaces import boolean, entry, fcs, polygon, population, rectangle, workspace
from helpers import events
from scattergate.simulate import CHANNELS
from scattergate_flowkit import drawn_gate

BIG = population("Big", rectangle(("FSC-A", 60_000)))


def stained(path, seed=0):
    columns = dict(zip(CHANNELS, events(0.6, seed=seed).T, strict=True))
    columns["CD3"] = np.random.default_rng(seed).uniform(0, 1000, 3000).astype(np.float32)
    return fcs(path, columns), columns


def counts_under(model, tmp_path, *populations):
    sample, columns = stained(tmp_path / "a.fcs")
    gates = workspace(tmp_path / "w.wsp", entry(sample, *populations))
    result = scattergate.evaluate(model, sample, parent=drawn_gate(gates, "root"), dye="FL1-A>2000")
    counts = {
        row["population"]: (row["events_under_dye_gate"], row["events_under_our_gate"]) for row in result.populations
    }
    is_big = columns["FSC-A"] >= 60_000
    return counts, is_big & (columns["FL1-A"] <= 2000), is_big & (model.predict(sample) >= 0.5), columns


def test_live_cells_drawn_as_not_dead_keep_their_populations(model, tmp_path):
    dead = population("Dead", rectangle(("FL1-A", 2000)), BIG)
    counts, by_dye, by_us, _ = counts_under(model, tmp_path, dead, boolean("Alive", "Not", ["Dead"], BIG))
    assert counts == {"Alive/Big": (by_dye.sum(), by_us.sum())}


@pytest.mark.parametrize(("channel", "level"), [("CD3", 700), ("SSC-A", 30_000)])
def test_a_rectangle_on_the_dye_keeps_its_other_bound(model, tmp_path, channel, level):
    live_t = population("Live T", rectangle(("FL1-A", None, 2000), (channel, level)), BIG)
    counts, by_dye, by_us, columns = counts_under(model, tmp_path, live_t)
    is_t = columns[channel] >= level
    assert counts.pop("Live T")[0] == (is_t & (columns["FL1-A"] <= 2000)).sum()
    assert counts == {"Live T/Big": ((by_dye & is_t).sum(), (by_us & is_t).sum())}


def test_a_polygon_on_the_dye_and_a_marker_leaves_its_populations_empty(model, tmp_path):
    live_t = population("Live T", polygon("FL1-A", "CD3", [(-500, 700), (2000, 800), (2000, 1000), (-500, 1000)]), BIG)
    assert counts_under(model, tmp_path, live_t)[0] == {"Live T/Big": (None, None)}


@pytest.mark.filterwarnings("ignore")
def test_a_live_gate_in_doubt_stops_its_own_sample_alone(model, tmp_path):
    good, bad = (stained(tmp_path / name, seed)[0] for seed, name in enumerate(["good.fcs", "bad.fcs"]))
    shape = rectangle(("FL1-A", None, 2000))
    entries = entry(good, population("Live", shape)), entry(bad, population("Live", shape, count=5))
    live_gate = drawn_gate(workspace(tmp_path / "w.wsp", *entries), "Live")
    result = scattergate.evaluate(model, [good, bad], live_gate=live_gate)
    assert [row["status"] for row in result.samples] == ["ok", "error"] and result.metrics[0]["events"] == 3000
