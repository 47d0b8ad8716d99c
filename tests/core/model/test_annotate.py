import re

import flowkit
import numpy as np
import pytest

import scattergate
from helpers import is_layout, text_pairs, tube
from scattergate import InputError
from scattergate.files.inputs import open_sample

MARKS = rb"\$ORIGINALITY|\$LAST_MODIFIE[DR]"
STORAGE = rb"|\$DATATYPE|\$BYTEORD|\$P\d+[BER]"


def test_p_live_is_appended_and_the_spillover_still_works(model, tmp_path):
    source = tube(tmp_path / "a.fcs", keywords={"$SPILLOVER": "1,FL1-A,2", "$FIL": "a/b$.fcs"})
    scattergate.annotate_fcs(model, source, tmp_path / "b.fcs")
    before, after = flowkit.Sample(source), flowkit.Sample(tmp_path / "b.fcs")
    after.apply_compensation(after.metadata["spillover"])
    assert after.pnn_labels == [*before.pnn_labels, "P_live"] and after.id == before.id
    assert np.array_equal(after.get_events("raw"), np.column_stack([before.get_events("raw"), model.predict(before)]))
    assert np.allclose(after.get_events("comp")[:, [6, 8]], after.get_events("raw")[:, [6, 8]] / [2, 1])


def test_annotating_again_replaces_the_columns(model, three_classes, tmp_path):
    source = tube(tmp_path / "a.fcs", keywords={"SPILL": "1,FL1-A,1"})
    scattergate.annotate_fcs(three_classes, source, tmp_path / "three.fcs")
    scattergate.annotate_fcs(model, tmp_path / "three.fcs", tmp_path / "again.fcs")
    scattergate.annotate_fcs(model, source, tmp_path / "once.fcs")
    assert open_sample(tmp_path / "three.fcs").channels[8:] == ["P_live", "P_early", "P_late", "P_call"]
    assert (tmp_path / "again.fcs").read_bytes() == (tmp_path / "once.fcs").read_bytes()


def test_annotate_refuses_its_own_input_and_other_voltages(model, tmp_path):
    with pytest.raises(InputError, match="is an input"):
        scattergate.annotate_fcs(model, tube(tmp_path / "a.fcs"), tmp_path / "a.fcs")
    with pytest.raises(InputError, match="is refused"):
        scattergate.annotate_fcs(model, tube(tmp_path / "b.fcs", keywords={"$P1V": "100"}), tmp_path / "c.fcs")


def test_the_clr_file_has_a_row_an_event_and_none_outside_the_parent(model, tmp_path):
    source = tube(tmp_path / "a.fcs")
    scattergate.write_clr(model, source, tmp_path / "a.csv", parent=lambda sample: np.arange(3000) >= 100)
    found, p_live = np.loadtxt(tmp_path / "a.csv", delimiter=",", skiprows=1), model.predict(open_sample(source))
    assert (tmp_path / "a.csv").read_bytes().startswith(b"live,dead\r\n0.000000,0.000000\r\n")
    assert not found[:100].any() and np.allclose(found[100:], np.column_stack([p_live, 1 - p_live])[100:], atol=2e-6)


def test_every_instruments_copy_keeps_its_values_and_its_text(annotated_instruments):
    for source, copy, model in annotated_instruments:
        before, after = open_sample(source), open_sample(copy)
        count, columns = before.event_count, range(len(before.channels))
        assert np.array_equal(
            before.read(columns, 0, count, float), after.read(columns, 0, count, float), equal_nan=True
        )
        assert np.array_equal(after.events(["P_live"])[:, 0] >= 0.5, model.predict(before) >= 0.5), source.name
        assert after.other_segments() == before.other_segments()
        may_change = MARKS if before.keywords["datatype"] == "F" else MARKS + STORAGE
        for key, _ in text_pairs(source) - text_pairs(copy):
            assert not key.strip() or is_layout(key) or re.fullmatch(may_change, key), source.name
