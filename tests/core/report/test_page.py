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
        "Scatter, coloured by P_live",
        "Plate map",
        "Samples",
        "What was withheld, and why",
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
    cells = [cell.text for cell in html.parse(tmp_path / "report.html").findall(".//tbody/tr[1]/td")]
    low, high = good["viability_low"], good["viability_high"]
    assert cells == [
        "good.fcs",
        "ok",
        "3,000",
        f"{good['live_percent']:.1f}",
        f"{good['viability_percent']:.1f}",
        f"{low:.0f} to {high:.0f}",
    ]
    assert "2 samples: 1 ok, 1 refused. 1 with a viability." in text and "never saw" not in text
    assert "other.fcsrefused. Other settings: FSC-A voltage is 100" in text.partition("What was withheld")[2]


def test_the_apply_report_leads_with_this_runs_checks_and_keeps_training_apart(model, tmp_path):
    rows = model.apply(run_sheet(tmp_path / "in", (0.98, "live"), (0.5, "", 50), (0, "")))
    text = page_text(rows.save(tmp_path / "out", report=True)[1])
    of_run, _, of_training = text.partition("About the model")
    assert "(simulated data) Run 09-JAN-2000 does not contradict the model. Read rightly: 1 of 1 live control" in of_run
    assert "points from" not in of_run and "They are no measure of this run." in of_training
    cells = [cell.text for cell in html.parse(tmp_path / "out" / "report.html").findall(".//tbody/tr[3]/td")]
    assert f"below {math.ceil(rows[2]['viability_high'])}%" in cells
