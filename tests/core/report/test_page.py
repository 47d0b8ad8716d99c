"""What the reports say."""

import math

import pandas as pd
from lxml import html

from helpers import page_text, run_sheet, tube


def headings(path):
    return [heading.text for heading in html.fromstring(path.read_bytes()).iter("h2")]


def test_the_training_report_gives_the_held_out_error_and_says_that_it_is_simulated(run):
    treated = pd.read_csv(run / "validation.csv").query("control.isna()")
    error = (treated.viability_percent - treated.cfu_percent.clip(upper=100)).abs().mean()
    text = page_text(run / "report.html")
    assert f"18 of 18 got a viability. There, viability was {round(error, 1):g} points from the plate count" in text
    assert text.startswith("scattergate: Training (simulated data) This model was trained on simulated data.")
    assert "Every figure here is from a model that never saw that sample." in text
    assert headings(run / "report.html") == [
        "Predicted against measured",
        "Over the conditions",
        "Plate map",
        "Every sample",
        "Samples",
        "Words",
        "About the model",
        "The two stages",
        "Cells in the gate",
        "Methods",
    ]


def test_the_methods_paragraph_says_what_a_paper_needs(run):
    methods = page_text(run / "report.html").rpartition("Methods")[2]
    for fact in [
        "(FSC-A, FSC-H, FSC-W, SSC-A, SSC-H, SSC-W)",
        "among all recorded events",
        "Eslami et al.",
        "pulls each sample towards its plate count",
        "30 simulated samples in 3 batches, with seed 0",
        "at least 0.5 were counted as live",
        "It is the median of the predicted count, with a 90% interval.",
    ]:
        assert fact in methods


def test_a_report_from_a_stain_names_its_parent_its_level_and_its_limits(singlet_model):
    path = singlet_model.with_name("report.html")
    methods = page_text(path).rpartition("Methods")[2]
    for fact in "within the population Cells/Singlets", "Li et al.", "the stain FL1-A above 2000", "(same run only)":
        assert fact in methods
    assert {"The stain", "The gate against the labels", "What the gate gains over simpler ones"} < set(headings(path))


def test_the_apply_report_has_each_figure_and_each_refusal(model, tmp_path):
    good, _ = rows = model.apply([tube(tmp_path / "good.fcs"), tube(tmp_path / "other.fcs", keywords={"$P1V": "100"})])
    text = page_text(rows.save(tmp_path, report=True)[1])
    cells = [cell.text for cell in html.parse(tmp_path / "report.html").find(".//tbody").findall("tr[1]/td")]
    low, high = good["viability_low"], good["viability_high"]
    assert cells == [
        "good.fcs",
        "ok",
        "3,000",
        f"{good['viability_percent']:.1f}",
        f"{low:.0f} to {high:.0f}",
    ]
    assert "2 samples: 1 ok, 1 refused. 1 with a viability." in text and "never saw" not in text
    assert f"The viability of good.fcs is {good['viability_percent']:.0f}% (90% interval {low:.0f} to" in text
    assert f"good.fcs{good['live_percent']:.1f}" in text.partition("How it was worked out")[2]
    assert "other.fcsOther settings: FSC-A voltage is 100" in text.partition("What was withheld")[2]


def test_the_apply_report_leads_with_this_runs_checks_and_keeps_training_apart(model, tmp_path):
    rows = model.apply(run_sheet(tmp_path / "in", (0.98, "live"), (0.5, "", 50), (0, "")))
    text = page_text(rows.save(tmp_path / "out", report=True)[1])
    of_run, _, of_training = text.partition("About the model")
    assert "Run 09-JAN-2000 does not contradict the model. Read rightly: 1 of 1 live control" in of_run
    assert of_run.startswith("scattergate: Results (simulated data) Viability ranges from below")
    assert "points from" not in of_run and "They are no measure of this run." in of_training
    cells = [cell.text for cell in html.parse(tmp_path / "out" / "report.html").findall(".//tbody/tr[3]/td")]
    assert f"below {math.ceil(rows[2]['viability_high'])}%" in cells


def test_jargon_and_the_second_percentage_wait_for_the_part_on_method(run):
    results, _, method = page_text(run / "report.html").partition("How it was worked out")
    for word in "Stage 1", "P_live", "Parent", "live percent":
        assert word.lower() not in results.lower() and word in method


def test_every_sample_has_a_picture_even_one_that_was_refused(model, sheet, tmp_path):
    refused = tube(tmp_path / "other.fcs", keywords={"$P1V": "100"})
    model.apply([sheet, refused, tmp_path / "gone.fcs"], out=tmp_path / "out", report=True)
    tiles = html.parse(tmp_path / "out" / "report.html").findall(".//div[@class='tiles']/figure")
    assert [tile.find("img") is not None for tile in tiles] == [True] * 31 + [False]
    assert [tile.findtext(".//b") for tile in tiles[-2:]] == ["refused", "error"]


def test_the_terminal_says_each_note_once_with_a_count(cli, run, tmp_path):
    for number in range(96):
        tube(tmp_path / "in" / f"{number}.fcs", number / 100, seed=number, events=500, gains=(1 + number % 2, 1))
    code, printed = cli("apply", run / "gate.onnx", tmp_path / "in", "--out", tmp_path / "out")
    assert code == 0 and len(printed) < 2_000 and printed.count("Unlike any training sample") == 1
    assert "48 samples, such as 1.fcs: Unlike any training sample" in printed
