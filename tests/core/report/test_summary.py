import copy
import json
import pickle

import pandas as pd
import pytest

from helpers import frame, read_csv, tube
from scattergate import Status

COLUMNS = "file,status,events,parent_events,live_percent,viability_percent,viability_low,viability_high,note"


def test_a_row_is_a_typed_result_and_a_dict(model):
    (row,) = model.apply(frame(0.5, 99))
    assert row.status is Status.OK and row["status"] == "ok" and str([row["status"]]) == "['ok']"
    assert (row.reasons[0].code, row.reasons[0].events) == ("too_few_events", 99)
    assert (row.live_percent, row.viability) == (row["live_percent"], None)
    assert json.loads(json.dumps(row)) == row
    for twin in pickle.loads(pickle.dumps(row)), copy.deepcopy(row):
        assert twin == row and twin.reasons == row.reasons


def test_rows_go_into_pandas_with_their_columns_in_order(model):
    table = pd.DataFrame(model.apply([frame(0.2), frame(0.8)]))
    assert ",".join(table.columns) == COLUMNS
    assert (table.status == "ok").all() and table.live_percent.dtype == float


@pytest.mark.parametrize(
    "change",
    [
        lambda row: row.update(status="ok"),
        lambda row: row.__setitem__("live_percent", 100),
        lambda row: row.pop("note"),
        lambda row: setattr(row, "result", None),
        lambda row: setattr(row.result, "viability", None),
    ],
)
def test_a_row_cannot_be_changed(model, change):
    with pytest.raises((TypeError, AttributeError)):
        change(model.apply(frame(0.5))[0])


def test_each_interface_is_told_its_own_options(cli, run, model, tmp_path):
    path = tube(tmp_path / "a.fcs", gains=(3, 1))
    cli("apply", run / "gate.onnx", path, "--out", tmp_path)
    assert read_csv(tmp_path / "summary.csv")[0]["note"].endswith("gate it anyway with --allow-unfamiliar.")
    assert model.apply(path)[0]["note"].endswith("gate it anyway with allow_unfamiliar=True.")


def test_the_summary_keeps_every_column_that_the_sheet_fills(model, tmp_path):
    tube(tmp_path / "a.fcs", 0.98)
    tube(tmp_path / "b.fcs", 0, seed=1)
    sheet = "file,control,cfu_percent,strain,stained,note\na.fcs,live,100,Δhog1,no,x\nb.fcs,,0.0004,IFN-β,yes,y\n"
    (tmp_path / "s.csv").write_text(sheet, encoding="utf-8")
    model.apply(tmp_path / "s.csv").save(tmp_path)
    table = pd.read_csv(tmp_path / "summary.csv", keep_default_na=False)
    assert table.iloc[:, 9:].to_dict("list") == {
        "control": ["live", ""],
        "cfu_percent": [100, 0.0004],
        "stained": ["no", "yes"],
        "strain": ["Δhog1", "IFN-β"],
        "sheet_note": ["x", "y"],
    }


def test_a_sample_that_failed_has_the_columns_of_every_class(three_classes, tmp_path):
    failed, gated = three_classes.apply([tmp_path / "gone.fcs", frame(0.5)])
    assert list(failed) == list(gated) and failed["late_percent"] is None
