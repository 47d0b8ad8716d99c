import json
from pathlib import Path

import flowkit
import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scattergate
from helpers import frame
from scattergate import InputError, Model
from scattergate.report.words import describe
from scattergate_flowkit import load_gatingml, stored_parent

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
    return edited(model, lambda card: {"format_version": 2})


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
def test_damaged_metadata_is_refused_or_harmless(model, data, value):
    def damage(card):
        holder = card
        while isinstance(inner := holder[key := data.draw(st.sampled_from(sorted(holder)))], dict) and data.draw(
            st.booleans()
        ):
            holder = inner
        holder[key] = value
        return card

    try:
        damaged = Model.from_bytes(edited(model, damage).SerializeToString())
        assert describe(damaged) and len(damaged.apply(frame(0.5, 300))) == 1
    except InputError as error:
        assert "model" in str(error)


@given(st.floats(0, 0.999))
def test_a_cut_model_is_refused(model, share):
    with pytest.raises(InputError):
        Model.from_bytes(model.onnx[: int(share * len(model.onnx))])


def test_format_1_files_open_whole():
    """The files are from simulated data. They are never made again: they stand for what users have stored."""
    folder = STORED / "format-1"
    expected, sample = json.loads((folder / "expected.json").read_text()), flowkit.Sample(folder / "simulated.fcs")
    model = scattergate.load(folder / "simulated-gate.onnx")
    (row,) = model.apply(sample, parent=stored_parent(model))
    assert {key: row[key] for key in expected["row"]} == pytest.approx(expected["row"], abs=0.02)
    np.testing.assert_allclose(model.predict(sample)[:20], expected["p_live"], atol=1e-5)
    report = load_gatingml(folder / "simulated-gates.xml").gate_sample(sample).report
    assert dict(zip(report.gate_name, report["count"], strict=True)) == expected["counts"]
