import json
from pathlib import Path

import flowkit
import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scattergate
from helpers import frame
from scattergate import InputError, Model
from scattergate.files.inputs import open_sample
from scattergate.model.card import FORMAT_VERSION
from scattergate.report.wording.model import describe
from scattergate_flowkit import check_samples, load_gatingml, stored_parent

STORED = Path(__file__).parents[2] / "stored"


def edited(model, change=lambda card: card):
    proto = onnx.load_from_string(model.onnx)
    proto.metadata_props[0].value = json.dumps(change(json.loads(proto.metadata_props[0].value)))
    return proto


def test_three_keys_make_a_model(model):
    least = edited(model, lambda card: {key: card[key] for key in ("format_version", "channels", "threshold")})
    (row,) = Model.from_bytes(least.SerializeToString()).apply(frame(0.5))
    assert row["live_percent"] == model.apply(frame(0.5))[0]["live_percent"] and row["viability_percent"] is None


def newer(model):
    return edited(model, lambda card: {"format_version": FORMAT_VERSION + 1})


def foreign(model):
    proto = edited(model)
    del proto.metadata_props[:]
    return proto


def external(model):
    proto = edited(model)
    onnx.external_data_helper.set_external_data(proto.graph.initializer[0], "secret.bin")
    proto.graph.initializer[0].ClearField("raw_data")
    return proto


def looping(model):
    proto = edited(model)
    proto.graph.node.append(onnx.helper.make_node("Loop", ["", ""], ["x"], body=onnx.GraphProto(name="body")))
    return proto


def misshapen(model):
    return edited(model, lambda card: {"format_version": 1, "threshold": 0.5, "channels": ["FSC-A", "SSC-A"]})


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (newer, "Upgrade scattergate"),
        (foreign, "not a scattergate model"),
        (external, "external data"),
        (looping, "loops"),
        (misshapen, "does not run"),
    ],
)
def test_a_model_that_is_not_ours_gets_one_line(cli, model, tmp_path, make, message):
    (tmp_path / "m.onnx").write_bytes(make(model).SerializeToString())
    code, printed = cli("inspect", tmp_path / "m.onnx")
    assert code == 2 and message in printed and len(printed.splitlines()) == 1


@given(st.data(), st.sampled_from([None, -1, "x", [], [[1]], {}, 1e308]))
def test_damaged_metadata_is_refused_or_harmless(model, singlet_result, data, value):
    model = singlet_result.model if data.draw(st.booleans()) else model

    def damage(card):
        holder = card
        key = data.draw(st.sampled_from(sorted(holder)))
        while isinstance(holder[key], dict) and holder[key] and data.draw(st.booleans()):
            holder = holder[key]
            key = data.draw(st.sampled_from(sorted(holder)))
        holder[key] = value
        return card

    try:
        damaged = Model.from_bytes(edited(model, damage).SerializeToString())
        assert describe(damaged) and len(damaged.apply(frame(0.5, 300))) == 1
    except InputError as error:
        assert "model" in str(error)


@pytest.mark.parametrize("name", ["gate.onnx", "stage1.onnx"])
def test_a_runtime_that_gives_other_answers_is_caught_on_load(run, name, monkeypatch):
    honest = onnxruntime.InferenceSession.run
    monkeypatch.setattr(onnxruntime.InferenceSession, "run", lambda *call: [0 * honest(*call)[0]])
    with pytest.raises(InputError, match="does not give the answers that were stored"):
        scattergate.load(run / name)


def test_probes_span_the_answers_and_are_no_training_events(model, rows):
    probes = model.card.probes
    training = np.concatenate([open_sample(file).events(model.channels) for file in rows.file])
    assert probes.p_live.min() < 0.1 and probes.p_live.max() > 0.9
    assert not np.isin(probes.events.astype(np.float32), training).all(axis=1).any()


@pytest.mark.parametrize("release", ["1.26.0", "1.27.1"])
def test_a_forest_without_probes_is_refused_by_the_releases_that_run_it_wrongly(run, release, monkeypatch):
    def without_probes(name):
        return edited(scattergate.load(run / name), lambda card: card | {"probes": None}).SerializeToString()

    forest, network = without_probes("stage1.onnx"), without_probes("gate.onnx")
    monkeypatch.setattr(onnxruntime, "__version__", release)
    assert Model.from_bytes(network).card.probes is None
    with pytest.raises(InputError, match="wrong results for models that hold a forest"):
        Model.from_bytes(forest)


def test_damage_is_named_by_its_place(model):
    damaged = edited(model, lambda card: card | {"provenance": {"seed": "zero"}})
    with pytest.raises(InputError, match=r"provenance\.seed"):
        Model.from_bytes(damaged.SerializeToString())


@pytest.mark.parametrize(
    "damage",
    [
        lambda part: {"roots": part["roots"][1:]},
        lambda part: {"weights": [0] * len(part["weights"])},
        lambda part: {"likeness": [[1, 1]] * len(part["weights"])},
        lambda part: {"signals": part["signals"] | {"columns": [0, 6]}},
        lambda part: {"variation": part["variation"] | {"day": (-np.array(part["variation"]["day"])).tolist()}},
    ],
)
def test_landmarks_that_could_not_be_read_are_refused(model, damage):
    damaged = edited(model, lambda card: card | {"viability": card["viability"] | damage(card["viability"])})
    with pytest.raises(InputError, match="the landmarks"):
        Model.from_bytes(damaged.SerializeToString())


@pytest.mark.parametrize(
    "damage",
    [
        lambda part: {"levels": part["levels"][1:]},
        lambda part: {"prior": [0] * len(part["prior"])},
        lambda part: {"target": "cfu"},
        lambda part: {"dead": part["dead"] | {"covariance": (-np.array(part["dead"]["covariance"])).tolist()}},
    ],
)
def test_profiles_that_could_not_be_read_are_refused(three_classes, damage):
    damaged = edited(three_classes, lambda card: card | {"viability": card["viability"] | damage(card["viability"])})
    with pytest.raises(InputError, match="the profiles"):
        Model.from_bytes(damaged.SerializeToString())


@given(st.floats(0, 0.999))
def test_a_cut_model_is_refused(model, share):
    with pytest.raises(InputError):
        Model.from_bytes(model.onnx[: int(share * len(model.onnx))])


@pytest.mark.parametrize("format_name", ["format-1", "format-2", "format-3"])
def test_stored_files_open_whole(format_name):
    """The files are from simulated data. They are never made again: they stand for what users have stored."""
    folder = STORED / format_name
    expected, sample = json.loads((folder / "expected.json").read_text()), flowkit.Sample(folder / "simulated.fcs")
    model = scattergate.load(folder / "simulated-gate.onnx")
    (row,) = model.apply(sample, parent=stored_parent(model))
    figures = dict(expected["row"])
    if format_name == "format-1":
        # The floor under a day's effect widens the interval that was stored.
        assert 1 < figures.pop("viability_low") - row["viability_low"] < 5
        assert 1 < row["viability_high"] - figures.pop("viability_high") < 5
    assert {key: row[key] for key in figures} == pytest.approx(figures, abs=0.02)
    np.testing.assert_allclose(model.predict(sample)[:20], expected["p_live"], atol=1e-5)
    report = load_gatingml(folder / "simulated-gates.xml").gate_sample(sample).report
    assert dict(zip(report.gate_name, report["count"], strict=True)) == expected["counts"]


def test_a_stored_gate_keeps_its_reference_as_a_live_control():
    folder = STORED / "format-2"
    expected = json.loads((folder / "expected.json").read_text())["row_with_reference"]
    session = flowkit.Session(load_gatingml(folder / "simulated-gates.xml"), [flowkit.Sample(folder / "simulated.fcs")])
    (row,) = check_samples(session)
    assert {key: row[key] for key in expected} == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("format_name", ["format-2", "format-3"])
def test_a_stored_model_of_a_stain_gives_its_figures(format_name):
    folder = STORED / format_name
    expected = json.loads((folder / "expected.json").read_text())["stain_row"]
    (row,) = scattergate.apply(folder / "simulated-stain-gate.onnx", folder / "simulated.fcs")
    assert {key: row[key] for key in expected} == pytest.approx(expected, abs=0.02)


def test_a_stored_model_aligns_a_run_and_gives_its_parent_in_onnx_runtime():
    folder = STORED / "format-3"
    expected = json.loads((folder / "expected.json").read_text())
    model = scattergate.load(folder / "simulated-stain-gate.onnx")
    (row,) = model.apply(folder / "simulated-other-gains.fcs")
    assert {key: row[key] for key in expected["aligned_row"]} == pytest.approx(expected["aligned_row"], abs=0.02)
    events = open_sample(folder / "simulated.fcs").events(model.channels)
    (in_parent,) = onnxruntime.InferenceSession(model.onnx).run(["in_parent"], {"events": events})
    assert in_parent.sum() == expected["stain_row"]["parent_events"]
