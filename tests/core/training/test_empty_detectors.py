import flowkit
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import scattergate
from benchmarks.workspaces import fcs
from helpers import events, stock_members
from scattergate import InputError
from scattergate.report.wording.model import methods
from scattergate.simulate import CHANNELS
from scattergate_flowkit import drawn_gate, transfer_gate

DYE = "FL1-A>2000"


def panel(path, seed, *, dye=True, antibody=True, share=0.7, voltage=400, stain_in_empty=False):
    """Dead cells glow a little in Empty-A. The dye leaks into Near-A, and an antibody lights a fifth of Marker-A."""
    columns = dict(zip(CHANNELS, events(share, 4000, seed).T, strict=True))
    rng = np.random.default_rng(seed)
    is_dead = columns["FL1-A"] > 2000
    glow = columns["SSC-A"] / 100
    if not dye:
        columns["FL1-A"] = rng.normal(100, 60, 4000)
    marker = 20_000 * (rng.random(4000) < 0.2)
    columns["Empty-A"] = glow * np.where(is_dead, 1.8, 1) + rng.normal(0, 60, 4000) + marker * stain_in_empty
    columns["Empty-A"] *= voltage / 400
    columns["Near-A"] = glow + 0.05 * columns["FL1-A"] + rng.normal(0, 60, 4000)
    columns["Marker-A"] = glow + marker * antibody + rng.normal(0, 60, 4000)
    return fcs(path, columns, P9V=voltage), is_dead


def sheet(folder, *, antibody_in_unstained=False, share=0.7):
    stained = [panel(folder / f"{seed}.fcs", seed, share=share)[0] for seed in range(2)]
    unstained, _ = panel(folder / "unstained.fcs", 2, dye=False, antibody=antibody_in_unstained, share=share)
    return pd.DataFrame({"file": [str(sample.path) for sample in (*stained, unstained)], "stained": ["", "", "no"]})


@pytest.fixture(scope="module")
def glow_model(tmp_path_factory):
    return scattergate.train(sheet(tmp_path_factory.mktemp("glow")), dye=DYE, extra_channels=["empty-a"]).model


def test_an_empty_detector_improves_the_gate_on_tubes_without_dye(glow_model, tmp_path):
    new, is_dead = panel(tmp_path / "new.fcs", 7, dye=False)
    on_scatter = scattergate.train(sheet(tmp_path), dye=DYE).model
    assert roc_auc_score(~is_dead, glow_model.predict(new)) > roc_auc_score(~is_dead, on_scatter.predict(new)) + 0.01
    assert glow_model.apply(new)[0]["viability_percent"] == pytest.approx(100 * np.mean(~is_dead), abs=3)
    assert "SSC-W) and the autofluorescence in detectors that carried no stain (Empty-A)" in methods(glow_model)


@pytest.mark.parametrize("options", [{}, {"antibody_in_unstained": True}, {"share": 0.975}])
def test_channels_that_the_dye_or_a_stain_leaks_into_are_refused(cli, tmp_path, options):
    sheet(tmp_path, **options).to_csv(tmp_path / "s.csv", index=False)
    wanted = ["--extra-channels", "FL1-A,Near-A", "Empty-A", "Marker-A"]
    code, printed = cli("train", tmp_path / "s.csv", "--dye", DYE, *wanted, "--out", tmp_path / "out")
    assert code == 2 and "leaks into FL1-A, Near-A, Marker-A:" in printed and "These are empty: Empty-A." in printed


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (2, {"dye": DYE, "extra_channels": ["Empty-A"]}, "needs a tube of the same cells with no dye"),
        (3, {"dye": DYE, "extra_channels": ["Time", "SSC-H"]}, "Leave out Time, SSC-H"),
        (3, {"extra_channels": ["Empty-A"]}, "needs a label for each event"),
    ],
)
def test_what_extra_channels_need_is_named(tmp_path, rows, options, message):
    with pytest.raises(InputError, match=message):
        scattergate.train(sheet(tmp_path)[:rows], **options)


def test_a_later_stain_or_voltage_in_the_detector_is_noticed(glow_model, tmp_path):
    stained, _ = panel(tmp_path / "stained.fcs", 7, stain_in_empty=True)
    louder, _ = panel(tmp_path / "louder.fcs", 7, voltage=700)
    usual, _ = panel(tmp_path / "usual.fcs", 7)
    (first,), (second,), (third,) = map(glow_model.apply, [stained, louder, usual])
    assert first["status"] == "unfamiliar" and "Empty-A must carry no stain" in first["note"]
    assert "multiplying Empty-A by 0.5" in second["note"]
    assert second["live_percent"] == pytest.approx(third["live_percent"], abs=1.5)


@pytest.mark.parametrize(("form", "least"), [({}, 1), ({"polygons": 2}, 0.96), ({"portable": True}, 0.97)])
def test_every_export_reads_the_detector(glow_model, gates, tmp_path, form, least):
    new, _ = panel(tmp_path / "new.fcs", 7, dye=False)
    transfer_gate(glow_model, gates, new.path, parent="Singlets", out=tmp_path / "out", **form)
    file = new.path if form else tmp_path / "out" / "fcs" / "new.fcs"
    members = stock_members(flowkit.parse_gating_xml(str(tmp_path / "out" / "gates.xml")), flowkit.Sample(file))
    (in_export,) = (mask for path, mask in members.items() if path[-1] == "Live")
    in_gate = drawn_gate(gates, "Singlets")(new) & (glow_model.predict(new) >= glow_model.threshold)
    assert np.mean(in_export == in_gate) >= least
    assert not form or b'"Empty-A"' in (tmp_path / "out" / "gates.xml").read_bytes()
