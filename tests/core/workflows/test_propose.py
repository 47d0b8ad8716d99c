import flowkit
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import html

import scattergate
from helpers import frame, page_text, read_csv, tube
from scattergate import InputError, ScattergateWarning
from scattergate.files.inputs import open_sample
from scattergate.labels.live_peak import find_live_peak, has_dead_beside
from scattergate_flowkit import add_gate, transfer_gate

SAYS_SO = "a proposal that no stain has checked"


def animal_cells(seed, dead_share, count=6000, dead_offset=(-0.6, 0.3)):
    """Simulated lymphocytes and monocytes on one ridge, and dead cells beside them."""
    rng = np.random.default_rng(seed)
    is_dead = rng.random(count) < dead_share
    side = rng.normal(0, 0.22, count) + (rng.random(count) < 0.25)
    forward = 0.35 * side + rng.normal(0, 0.08, count)
    logs = np.column_stack([forward, side]) + is_dead[:, None] * rng.normal(dead_offset, 0.15, (count, 2))
    return pd.DataFrame(np.exp(logs) * [1e5, 4e4], columns=["FSC-A", "SSC-A"]), is_dead


@settings(max_examples=25)
@given(st.integers(0, 999), st.floats(0.06, 0.55), st.sampled_from([1e-2, 1, 30]))
def test_the_live_peak_is_found_at_any_gain_and_a_lone_one_has_no_dead_beside_it(seed, dead_share, gain):
    table, is_dead = animal_cells(seed, dead_share)
    scatter = gain * table.to_numpy()
    peak = find_live_peak(scatter)
    assert has_dead_beside(peak, scatter) and abs(np.median(peak.spreads_before(scatter[~is_dead]))) < 0.6
    assert not has_dead_beside(find_live_peak(scatter[~is_dead]), scatter[~is_dead])


def test_a_proposal_keeps_live_cells_of_every_size_and_removes_dead_ones():
    model = scattergate.propose(animal_cells(0, 0.25)[0]).model
    new, is_dead = animal_cells(1, 0.25)
    is_kept = model.predict(new) >= model.threshold
    assert is_kept[~is_dead & (new["SSC-A"] > 8e4)].mean() > 0.9 and is_kept[~is_dead].mean() > 0.9
    assert is_kept[is_dead].mean() < 0.1


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (animal_cells(0, 0)[0], "no dead population beside it"),
        (frame(0), "no dead population beside it"),
        (animal_cells(0, 0.2, count=300)[0], "no clear live peak"),
        (pd.DataFrame(np.random.default_rng(0).lognormal(9, 0.6, (5000, 2)), columns=["FSC-A", "SSC-A"]), "no clear"),
    ],
)
def test_it_stops_without_a_live_peak_and_dead_cells_beside_it(table, message):
    with pytest.raises(InputError, match=f"{message}.*Stain one tube"):
        scattergate.propose(table)


def test_a_fixed_threshold_is_the_models_and_gives_its_figures(sheet, result, stained):
    stricter = scattergate.train(sheet, parent="root", threshold=0.75)
    assert (
        stricter.model.threshold == 0.75 and (stricter.validation.live_percent < result.validation.live_percent).all()
    )
    assert stricter.validation.viability_percent.equals(result.validation.viability_percent)
    assert scattergate.propose(stained[2], threshold=0.25).model.threshold == 0.25
    with pytest.raises(scattergate.InputError, match="takes the place of"):
        scattergate.train(stained, dye="FL1-A", threshold=0.7, recall=0.9)


def test_every_output_says_that_it_is_a_proposal_and_none_gives_a_viability(cli, tmp_path):
    files = [tube(tmp_path / "in" / f"{seed}.fcs", 0.8, seed=seed, events=1000) for seed in range(13)]
    out = tmp_path / "run"
    code, printed = cli("propose", tmp_path / "in", "--out", out)
    assert code == 0 and SAYS_SO in printed and SAYS_SO in cli("inspect", out / "gate.onnx")[1]
    assert SAYS_SO in page_text(out / "report.html").rpartition("Methods")[2]
    assert "never saw" not in page_text(out / "report.html")
    assert len(html.parse(out / "report.html").findall(".//div[@class='tiles']//img")) == 13
    assert all(SAYS_SO in row["note"] and not row["viability_percent"] for row in read_csv(out / "validation.csv"))

    (row,) = scattergate.apply(out / "gate.onnx", files[0], out=tmp_path / "applied", fcs=True)
    assert row["status"] == "ok" and row["viability_percent"] is None and SAYS_SO in row["note"]
    assert SAYS_SO in open_sample(tmp_path / "applied" / "fcs" / "0.fcs").keywords["scattergate_remark"]
    for form in {}, {"portable": True}, {"polygons": 2}:
        exported = transfer_gate(out / "gate.onnx", out / "gates.xml", files[0], parent="Singlets", **form)
        assert SAYS_SO.encode() in exported.documents["gates.xml"] and SAYS_SO in " ".join(exported.notes)
    with pytest.warns(ScattergateWarning, match=SAYS_SO):
        add_gate(flowkit.GatingStrategy(), out / "gate.onnx")
