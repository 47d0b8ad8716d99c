import flowkit
import numpy as np
import onnxruntime
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scattergate
from helpers import codes, frame, page_text, stock_members, tube, valid_gatingml
from scattergate.files.inputs import open_sample
from scattergate.files.sample import MemorySample
from scattergate.simulate import CHANNELS, simulated_events
from scattergate.training.found_parent import found_parent
from scattergate_flowkit import add_gate, check_samples, stored_parent
from scattergate_flowkit.demo import drawn_gates

DYE = "FL1-A>2000"
SINGLE, DEBRIS, DOUBLET = range(3)


def with_kinds(seed, share, count=6000):
    """The simulator's second draw says what each event is."""
    replay = np.random.default_rng(seed)
    replay.random(count)
    kinds = replay.choice(3, count, p=(0.86, 0.08, 0.06))
    return pd.DataFrame(simulated_events(np.random.default_rng(seed), count, share), columns=CHANNELS), kinds


def members(table, channels):
    return found_parent(table[channels].to_numpy(), channels)(MemorySample(table))


@settings(max_examples=25)
@given(
    st.integers(0, 999),
    st.floats(0, 1),
    st.sampled_from([1e-3, 1, 1e3]),
    st.sampled_from([CHANNELS[:6], ("FSC-A", "FSC-W", "SSC-A"), ("FSC-A", "SSC-A", "SSC-H")]),
    st.sampled_from([1, 12]),
)
def test_debris_and_doublets_go_and_single_cells_stay_dead_or_alive(seed, share, scale, channels, debris_copies):
    table, kinds = with_kinds(seed, share)
    rows = np.repeat(np.arange(len(table)), np.where(kinds == DEBRIS, debris_copies, 1))
    kept = members(scale * table.iloc[rows], list(channels))
    assert kept[kinds[rows] == SINGLE].mean() > 0.98
    assert kept[kinds[rows] == DEBRIS].mean() < 0.1 and kept[kinds[rows] == DOUBLET].mean() < 0.1


def test_events_that_are_already_gated_pass():
    table, kinds = with_kinds(0, 0.5)
    assert members(table[kinds == SINGLE], list(CHANNELS[:6])).mean() > 0.99


@pytest.mark.parametrize("forward", [(np.random.Generator.normal, 300, 500), (np.random.Generator.lognormal, 5, 1.4)])
def test_particles_in_the_noise_of_forward_scatter_get_no_parent(forward):
    draw, middle, spread = forward
    rng = np.random.default_rng(0)
    events = np.column_stack([draw(rng, middle, spread, 5000), rng.lognormal(7, 0.4, 5000)])
    assert found_parent(events, ["FSC-A", "SSC-A"]).path == []


def test_two_areas_give_cells_alone():
    assert found_parent(frame(0.5)[["FSC-A", "SSC-A"]].to_numpy(), ["FSC-A", "SSC-A"]).path == ["Cells"]


@pytest.fixture(scope="module")
def found(stained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("found")
    return scattergate.train(stained, dye=DYE, out=folder).model, folder


def test_the_found_gates_are_the_same_in_flowkit_onnx_runtime_and_apply(found, tmp_path):
    model, folder = found
    sample = open_sample(tube(tmp_path / "a.fcs", seed=5))
    strategy = flowkit.parse_gating_xml(str(folder / "gates.xml"))
    by_flowkit = stock_members(strategy, flowkit.Sample(sample.path))["root", "Cells", "Singlets"]
    session = onnxruntime.InferenceSession(folder / "gate.onnx")
    p_live, in_parent = session.run(None, {"events": sample.events(model.channels)})
    (row,) = model.apply(sample)
    assert np.array_equal(in_parent, by_flowkit) and np.array_equal(stored_parent(model)(sample), by_flowkit)
    assert row["parent_events"] == by_flowkit.sum() and "no_parent" not in codes(row)
    assert row["live_percent"] == pytest.approx(100 * np.mean(p_live[in_parent] >= 0.5), abs=0.01)
    assert valid_gatingml(folder / "gates.xml") and "The gates that were found" in page_text(folder / "report.html")


def test_root_keeps_all_events(cli, found, stained, tmp_path):
    assert cli("train", *stained, "--dye", DYE, "--parent", "root", "--out", tmp_path)[0] == 0
    assert scattergate.load(tmp_path / "gate.onnx").card.parent is None and not (tmp_path / "gates.xml").exists()
    (row,) = found[0].apply(stained[0], parent="root", allow_unfamiliar=True)
    assert row["parent_events"] == row["events"] and "other_parent" in codes(row)


def test_add_gate_brings_the_found_gates_unless_the_hierarchy_has_its_own(found, stained):
    model, _ = found
    (expected,) = model.apply(stained[0])
    empty = flowkit.Session(fcs_samples=str(stained[0]))
    assert check_samples(empty, model)[0]["live_percent"] == expected["live_percent"]
    add_gate(empty, model)
    counts = empty.gating_strategy.gate_sample(flowkit.Sample(stained[0])).report.set_index("gate_name")["count"]
    assert counts["Singlets"] == expected["parent_events"]
    assert 100 * counts["Live"] / counts["Singlets"] == pytest.approx(expected["live_percent"], abs=0.01)
    own = drawn_gates()
    add_gate(own, model)
    assert sorted(name for name, _ in own.get_gate_ids()) == ["Cells", "Dye-positive", "Live", "Singlets"]


def test_a_reference_moves_the_found_gates_with_the_model(sheet, tmp_path):
    model = scattergate.train(sheet).model
    rows = []
    for gains, voltage in ((1, 1), "300"), ((0.3, 0.5), "200"):
        options = {"gains": gains, "keywords": {"$P1V": voltage}}
        untreated = tube(tmp_path / f"untreated{voltage}.fcs", 0.98, seed=1, **options)
        rows += model.apply(tube(tmp_path / f"{voltage}.fcs", **options), reference=untreated)
    assert rows[1]["parent_events"] == pytest.approx(rows[0]["parent_events"], rel=0.01)
    assert rows[1]["live_percent"] == pytest.approx(rows[0]["live_percent"], abs=1)
