"""The verdict on dropping the dye: for each population, and against simpler gates."""

import numpy as np
import pandas as pd
import pytest

import scattergate
from benchmarks.workspaces import entry, fcs, polygon, population, rectangle, workspace
from helpers import events, frame, page_text, read_csv
from scattergate.simulate import CHANNELS
from scattergate_flowkit import drawn_gate

DYE = "FL1-A>2000"
FIRST = rectangle(("CD1", 500))
RARE = rectangle(("CD2", 500))
TINY = rectangle(("CD3", 500))


def marked(path, seed):
    """CD1 marks typical live cells, and CD2 among them is a small population that scatters nearly as dead cells do."""
    columns = dict(zip(CHANNELS, events(0.7, 8000, seed).T, strict=True))
    is_live = columns["FL1-A"] <= 2000
    rng = np.random.default_rng(seed)
    granularity = np.log(columns["SSC-H"] / columns["FSC-H"])
    is_typical = is_live & (granularity < -0.8) & (columns["FSC-H"] > 30_000)
    is_rare = is_live & (abs(granularity + 0.4) < 0.06) & (columns["FSC-H"] > 30_000)
    is_tiny = is_typical & (rng.random(8000) < 0.005)
    columns |= {"CD1": 1000.0 * (is_typical | is_rare), "CD2": 1000.0 * is_rare, "CD3": 1000.0 * is_tiny}
    return fcs(path, columns), columns


@pytest.fixture(scope="module")
def panel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("panel")
    samples = [marked(folder / f"{seed}.fcs", seed) for seed in range(4)]
    first = population("First", FIRST, population("Rare", RARE))
    live = population("Live", rectangle(("FL1-A", None, 2000)), first, population("Tiny", TINY))
    drawn = population("Mine", polygon("FSC-A", "SSC-A", [(0, 0), (262144, 0), (262144, 200_000)]))
    gates = workspace(folder / "w.wsp", *(entry(sample, live, drawn) for sample, _ in samples))
    sheet = pd.DataFrame({"file": [str(sample.path) for sample, _ in samples], "dose": ["1 mM", "1mM", "0", "0"]})
    return sheet, drawn_gate(gates, "root"), [columns for _, columns in samples]


@pytest.fixture(scope="module")
def without_hierarchy(panel):
    return scattergate.train(panel[0][:3], dye=DYE).model


def test_evaluate_gives_each_populations_loss_dead_cells_and_shift(panel, without_hierarchy):
    sheet, root, columns = panel
    result = scattergate.evaluate(without_hierarchy, sheet[3:], dye=DYE, parent=root)
    is_live, is_first, is_rare = columns[3]["FL1-A"] <= 2000, columns[3]["CD1"] > 500, columns[3]["CD2"] > 500
    is_kept = without_hierarchy.predict(pd.DataFrame(columns[3])) >= 0.5
    (row,) = (row for row in result.populations_by_sample if row["population"] == "Live/First/Rare")
    by_dye, by_us = 100 * is_rare[is_first & is_live].mean(), 100 * is_rare[is_first & is_kept].mean()
    assert row["live_lost_percent"] == pytest.approx(100 * np.mean(~is_kept[is_rare]), abs=0.01)
    assert (row["dead_let_in_percent"], row["shift_points"]) == (0, pytest.approx(by_us - by_dye, abs=0.02))
    verdicts = {row["population"]: row["verdict"] for row in result.populations}
    assert [verdicts[name] for name in ("Live/First", "Live/First/Rare", "Live/Tiny")] == [
        "safe",
        "not safe",
        "too few events",
    ]
    lead, unsafe, safe, rare, *_ = result.findings.verdict
    assert lead == "On new samples, dropping the dye is not safe for 1 of 4 populations."
    assert unsafe.startswith(f"Not safe: Rare. It loses {row['live_lost_percent']:.0f}% of its live cells in 3.fcs.")
    assert safe.startswith("Safe: First, Mine.") and rare.endswith("under 100 live cells: Tiny.")


def test_dead_cells_that_are_let_in_make_a_population_unsafe(model, tmp_path):
    sample = fcs(tmp_path / "a.fcs", dict(zip(CHANNELS, events(0.2, 6000).T, strict=True)))
    gates = workspace(tmp_path / "w.wsp", entry(sample, population("Large", rectangle(("FSC-A", 40_000)))))
    result = scattergate.evaluate(model, sample, dye=DYE, parent=drawn_gate(gates, "root"))
    forward, dye = sample.events(["FSC-A", "FL1-A"]).T
    dead = 100 * np.mean(dye[(forward >= 40_000) & (model.predict(sample) >= 0.5)] > 2000)
    assert f"Dead cells make up {dead:.0f}% of it in a.fcs." in " ".join(result.findings.verdict)


def test_training_keeps_rare_populations_and_reports_them_held_out(panel, without_hierarchy, tmp_path):
    sheet, root, columns = panel
    result = scattergate.train(sheet[:3], dye=DYE, parent=root, out=tmp_path)
    rare = pd.DataFrame(columns[3]).query("CD2 > 500")
    assert np.mean(result.model.predict(rare) < 0.5) < np.mean(without_hierarchy.predict(rare) < 0.5) - 0.2
    assert {row["samples"] for row in read_csv(tmp_path / "populations.csv")} == {"held out"}
    treated, untreated = (
        row for row in read_csv(tmp_path / "populations_by_condition.csv") if "Rare" in row["population"]
    )
    assert (treated["files"], treated["dose"], untreated["dose"]) == ("0.fcs; 1.fcs", "1 mM", "0")
    assert int(treated["events_under_dye_gate"]) == sum((tube["CD2"] > 500).sum() for tube in columns[:2])
    assert page_text(tmp_path / "report.html").startswith("scattergate: Training On held-out events, dropping the dye")


def test_the_gate_is_set_against_no_gate_a_polygon_and_the_users_own(panel, without_hierarchy):
    sheet, root, columns = panel
    result = scattergate.evaluate(without_hierarchy, sheet, dye=DYE, parent=root)
    is_live = columns[3]["FL1-A"] <= 2000
    in_mine = columns[3]["SSC-A"] < columns[3]["FSC-A"] * 200_000 / 262144
    (line,) = (line for line in result.findings.verdict if "misplaces" in line)
    assert f"{100 * np.mean(~is_live):.1f}% with no gate" in line and line.startswith("On new samples")
    assert f"{100 * np.mean(in_mine != is_live):.1f}% with your gate Mine" in line


@pytest.mark.parametrize(
    ("dead_if", "words"),
    [
        ("`SSC-A` > 0.6 * `FSC-A`", "So the best FSC-A/SSC-A polygon is as good"),
        ("`FSC-W` > 74000", None),
        ("Time % 7 < 1", "no better than no gate at all"),
    ],
)
def test_it_is_said_when_a_simpler_gate_is_as_good(dead_if, words):
    table = frame(0.5, 4000)
    is_dead = table.eval(dead_if) ^ (np.random.default_rng(0).random(4000) < 0.05)
    verdict = " ".join(scattergate.train(table.assign(dead=is_dead), label="dead", live=False).findings.verdict)
    assert words in verdict if words else "as good" not in verdict and "no better" not in verdict
