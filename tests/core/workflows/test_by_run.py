"""A run is the unit: its controls inform its estimates, and its controls and counts test the model."""

import flowkit
import msgspec
import pandas as pd
import pytest

import scattergate
from helpers import codes, events, frame, read_csv, run_sheet, tube, with_card, with_count_curve
from scattergate.model.viability import Scope
from scattergate.simulate import write_simulated
from scattergate_flowkit import add_gate, check_samples, export_gatingml, load_gatingml, transfer_gate

pytestmark = pytest.mark.filterwarnings("ignore::scattergate.ScattergateWarning")


@pytest.fixture(params=["landmarks", "curve of format 1"])
def either(request, model):
    return model if request.param == "landmarks" else with_count_curve(model)


def is_contradicted(row):
    return row.viability is None and "run_contradicts_model" in codes(row)


@pytest.mark.parametrize(
    ("witness", "words"),
    [
        ((0.4, "live"), "The live control 1.fcs "),
        ((0.6, "dead"), "and should read 0%."),
        ((0.9, "", 8), "but its plate count is 8%."),
    ],
)
def test_a_control_or_a_count_that_contradicts_the_model_withholds_its_run(either, tmp_path, witness, words):
    rows = either.apply(run_sheet(tmp_path, (0.5, ""), witness))
    assert all(is_contradicted(row) and row.status == "ok" and row.live_percent for row in rows)
    assert words in rows[0]["note"] and "plate this run and add it to training" in rows[0]["note"]
    assert rows.verdict[0].startswith("Run 09-JAN-2000 contradicts the model") and words in rows.verdict[0]


def test_controls_and_counts_that_agree_leave_every_viability(either, tmp_path):
    rows = either.apply(run_sheet(tmp_path, (0.98, "live"), (0, "dead"), (0.5, "", 55), (0.25, "")))
    assert [row.viability.percent for row in rows] == pytest.approx([100, 0, 50, 25], abs=10)
    assert "no_live_control" not in codes(rows[3])


def test_a_live_control_of_larger_cells_contradicts_although_it_reads_as_alive(either, tmp_path):
    larger = tube(tmp_path / "larger.fcs", 0.98, seed=1, gains=(1.33, 1.33))
    sheet = pd.DataFrame({"file": [str(tube(tmp_path / "a.fcs")), str(larger)], "control": ["", "live"]})
    other, control = either.apply(sheet)
    assert control.status == "ok" and control.live_percent > 80
    assert is_contradicted(other) and "larger.fcs does not scatter like those of training" in other["note"]


@pytest.mark.parametrize("control", ["live", "dead"])
def test_an_unfamiliar_control_contradicts_and_an_unfamiliar_sample_does_not(model, tmp_path, control):
    files = [str(tube(tmp_path / "a.fcs")), str(tube(tmp_path / "odd.fcs", gains=(4, 1)))]
    assert is_contradicted(model.apply(pd.DataFrame({"file": files, "control": ["", control]}))[0])
    assert model.apply(pd.DataFrame({"file": files, "cfu_percent": [None, 5]}))[0].viability


def test_a_control_that_cannot_be_read_tests_nothing_and_says_so(model, tmp_path):
    sheet = run_sheet(tmp_path, (0.5, ""), (0.98, "live"))
    write_simulated(tmp_path / "1.fcs", events(0.98, 50), day=9)
    rows = model.apply(sheet)
    assert "no_live_control" in codes(rows[0]) and rows.verdict[0].startswith("No control or plate count tested")


def test_a_trial_that_could_not_fail_is_not_counted_as_passed(model, tmp_path):
    vague = with_card(model, viability=msgspec.structs.replace(model.card.viability, count_noise=0.4))
    rows = vague.apply(run_sheet(tmp_path, (0.98, "live"), (0.5, "", 50)))
    assert "0 of 1 live control, 0 of 1 plate count. For 2 samples, the interval was too wide" in rows.verdict[0]
    assert "A control is read as if it were unknown" in rows[0]["note"] and "Measure this sample" in rows[1]["note"]


def test_one_stray_count_among_many_does_not_withhold_a_run(model, tmp_path):
    tubes = [(0.5, "", 50)] * 10
    one_in_eleven = model.apply(run_sheet(tmp_path / "a", *tubes, (0.5, "", 2)))
    assert all(row.viability for row in one_in_eleven) and "10 of 11 plate counts" in one_in_eleven.verdict[0]
    assert is_contradicted(model.apply(run_sheet(tmp_path / "b", *tubes, (0.5, "", 2), (0.5, "", 3)))[0])


@pytest.mark.parametrize("parted_by", ["batch", "date", "sheet"])
def test_a_contradiction_stays_in_its_own_run(model, tmp_path, parted_by):
    bad = run_sheet(tmp_path / "bad", (0.5, ""), (0.3, "live"))
    good = run_sheet(tmp_path / "good", (0.5, ""), (0.98, "live"), day=10 if parted_by == "date" else 9)
    if parted_by == "batch":
        bad, good = bad.assign(batch="one"), good.assign(batch="two")
    rows = model.apply([bad, good] if parted_by == "sheet" else pd.concat([bad, good]))
    assert [is_contradicted(row) for row in rows] == [True, True, False, False]


def test_counts_test_a_run_and_move_none_of_its_figures(model, tmp_path):
    sheet = run_sheet(tmp_path, (0.98, "live"), (0.5, "", 60))
    assert model.apply(sheet)[1].viability == model.apply(sheet.drop(columns="cfu_percent"))[1].viability


def test_a_samples_figure_does_not_depend_on_the_order_or_on_other_treated_samples(model, tmp_path):
    sheet = run_sheet(tmp_path, (0.5, ""), (0.98, "live"), (0.2, ""), (0, "dead"))
    assert model.apply(sheet)[0].viability == model.apply(sheet.iloc[[3, 1, 0]])[2].viability


def test_a_reference_is_a_live_control_whether_or_not_it_is_among_the_samples(model, tmp_path):
    sheet = run_sheet(tmp_path, (0.5, ""), (0.98, "live"))
    by_sheet = model.apply(sheet)
    by_column = model.apply(sheet.assign(control="", reference=["no", "yes"]))
    apart = model.apply(sheet.file[0], reference=sheet.file[1])
    twice = model.apply(sheet, reference=sheet.file[1])
    for rows in by_column, apart, twice:
        assert rows[0].viability == by_sheet[0].viability and ": 1 of 1 live control." in rows.verdict[0]


def test_a_reference_that_is_partly_dead_withholds_the_run(either, tmp_path):
    (row,) = either.apply(tube(tmp_path / "a.fcs"), reference=tube(tmp_path / "u.fcs", 0.6, seed=1))
    assert is_contradicted(row)


def test_a_model_of_one_day_needs_the_new_days_live_control(model, tmp_path):
    one_day = with_card(model, viability=msgspec.structs.replace(model.card.viability, scope=Scope.SAME_RUN))
    sheet = run_sheet(tmp_path, (0.5, ""), (0.98, "live"))
    assert one_day.apply(sheet)[0].viability and "another_day" in codes(one_day.apply(sheet.assign(control=""))[0])


def test_a_stains_viability_is_not_held_to_controls_or_counts(singlet_result, tmp_path):
    rows = singlet_result.model.apply(
        run_sheet(tmp_path, (0.6, "live"), (0.9, "", 2), day=1),
        parent=lambda sample: sample.events(["FSC-A"])[:, 0] > 2e4,
    )
    assert all(row.viability for row in rows) and len(rows.verdict) == 1


def test_evaluate_and_add_gate_take_runs_too(model, gates, tmp_path):
    sheet = run_sheet(tmp_path, (0.5, "", 50), (0.9, "", 5))
    evaluation = scattergate.evaluate(model, sheet)
    transfer = transfer_gate(model, gates, sheet, parent="root")
    assert all(map(is_contradicted, [*evaluation.samples, *transfer.samples]))
    assert "contradicts the model" in evaluation.findings.verdict[0] and "contradicts the model" in transfer.notes[0]


def test_the_command_prints_the_evidence_and_writes_no_viability(cli, run, tmp_path):
    run_sheet(tmp_path, (0.5, ""), (0.6, "dead")).to_csv(tmp_path / "sheet.csv", index=False)
    code, printed = cli("apply", run / "gate.onnx", tmp_path / "sheet.csv", "--out", tmp_path / "out")
    assert code == 0 and "Run 09-JAN-2000 contradicts the model" in printed
    assert [row["viability_percent"] for row in read_csv(tmp_path / "out" / "summary.csv")] == ["", ""]


def test_a_resumed_apply_reads_the_sheet_as_it_is_now(model, tmp_path):
    sheet = run_sheet(tmp_path / "in", (0.5, ""), (0.3, ""), (0.7, ""))

    def stop_at_the_end(steps, total, label):
        yield from steps
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        model.apply(sheet, out=tmp_path / "out", progress=stop_at_the_end)
    totals = []
    rows = model.apply(
        sheet.assign(control=["", "live", ""]),
        out=tmp_path / "out",
        progress=lambda steps, total, label: totals.append(total) or steps,
    )
    assert totals == [0] and all(map(is_contradicted, rows))


def test_an_exported_gate_keeps_its_reference_as_a_live_control(model, tmp_path):
    sample = flowkit.Sample(tube(tmp_path / "a.fcs"))
    session = flowkit.Session(fcs_samples=[sample])
    (before,) = add_gate(session, model.aligned_to(tube(tmp_path / "u.fcs", 0.6, seed=1)))
    (path,) = export_gatingml(session, tmp_path / "gates.xml")
    (after,) = check_samples(flowkit.Session(load_gatingml(path), [sample]))
    assert is_contradicted(before) and after.reasons == before.reasons


def test_a_curve_of_format_1_cannot_claim_less_than_a_days_effect(model):
    """Its stored interval is 4 points wide. Near a cliff, a few percent of gain could mean anything."""
    (on_a_line,) = with_count_curve(model).apply(frame(0.5))
    assert on_a_line.viability.width > 10
    mean_p = model.predict(frame(0.98)).mean()
    assert "interval_too_wide" in codes(with_count_curve(model, cliff_at=mean_p - 0.01).apply(frame(0.98))[0])
