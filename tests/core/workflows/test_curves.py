"""Kill curves, from tables whose true LD50s are known."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

import scattergate
from helpers import files_in, page_text, read_csv
from scattergate import InputError

DOSES = (0, 3, 10, 30, 100, 300)


def plates(ld50=25.0, days=(0.9, 1, 1 / 0.9), doses=DOSES, slope=2, first_day=1, **columns):
    """Exact counts. `days` multiply the LD50."""
    rows = []
    for number, day in enumerate(days, first_day):
        for dose in doses:
            percent = 100 / (1 + (dose / (ld50 * day)) ** slope)
            rows.append({"batch": f"day {number}", "dose_mM": dose, "cfu_percent": round(percent, 4), **columns})
    return pd.DataFrame(rows)


def estimates(table, reach=8):
    percent = table.pop("cfu_percent")
    low, high = (percent - reach).clip(lower=0), (percent + reach).clip(upper=100)
    return table.assign(viability_percent=percent, viability_low=low, viability_high=high)


def fit(table, **options):
    return scattergate.curves(table, **{"dose": "dose_mM", **options})


def width(row):
    return row["ld50_high"] / row["ld50_low"]


@settings(max_examples=25)
@given(st.floats(6, 150), st.floats(1, 4), st.sampled_from([1e-6, 1, 1e4]))
def test_the_ld50_and_slope_of_exact_counts_are_found_in_any_unit(ld50, slope, unit):
    table = plates(ld50, slope=slope)
    (row,) = fit(table.assign(dose_mM=table.dose_mM * unit)).ld50
    assert row["ld50"] == pytest.approx(ld50 * unit, rel=0.03) and row["slope"] == pytest.approx(slope, rel=0.15)
    assert row["ld50_low"] < ld50 * unit < row["ld50_high"]


def test_the_interval_is_students_over_batches_when_days_differ_much():
    (row,) = fit(plates(days=(0.5, 1, 2))).ld50
    half_width = 2.920 * np.log(2) / np.sqrt(3)
    assert (row["ld50_low"], row["ld50_high"]) == pytest.approx(25 * np.exp([-half_width, half_width]), rel=0.03)


@pytest.mark.parametrize("measured", [lambda table: table, estimates])
def test_more_tubes_of_the_same_cultures_change_nothing(measured):
    once = measured(plates())
    assert fit(pd.concat([once.assign(tube=number) for number in (1, 2, 3, 4)])).ld50 == fit(once).ld50


def test_one_batch_gives_no_interval_and_no_test():
    result = fit(pd.concat([plates(days=[1], strain="wt"), plates(100, days=[1], strain="mutant")]))
    assert [(round(row["ld50"]), row["ld50_low"], row["ld50_high"]) for row in result.ld50[:1]] == [(25, None, None)]
    assert result.comparisons[0]["verdict"] == "not tested" and "One batch shows nothing" in result.notes[0]


def test_wider_estimates_give_a_wider_ld50_and_their_shared_error_outlasts_many_batches_and_doses():
    (vague,) = fit(estimates(plates(days=[1] * 3), 20)).ld50
    (precise,) = fit(estimates(plates(days=[1] * 3), 4)).ld50
    assert width(vague) > width(precise)
    many = plates(days=[1] * 25, doses=[0, *np.geomspace(3, 300, 30)])
    assert width(fit(many.copy()).ld50[0]) < 1.01 and width(fit(estimates(many, 20)).ld50[0]) > 1.2


def test_the_ld50_is_half_of_the_untreated_even_where_the_curve_levels_off():
    table = plates(slope=3)
    # 70% are live at the start, and 30% of those never die.
    table["cfu_percent"] = 70 * (0.3 + 0.7 * table.cfu_percent / 100)
    (row,) = fit(estimates(table, 2)).ld50
    assert row["ld50"] == pytest.approx(25 * 2.5 ** (1 / 3), rel=0.03)
    assert row["plateau_percent"] == pytest.approx(30, rel=0.1)


@pytest.mark.parametrize(
    ("ld50", "expected"),
    [(2_000, (300, None, "above 300")), (1e9, (300, None, "above 300")), (0.3, (None, 3, "below 3.00"))],
)
def test_an_ld50_outside_the_doses_is_a_bound(ld50, expected):
    (row,) = fit(plates(ld50)).ld50
    assert (row["ld50_low"], row["ld50_high"], row["ld50_bound"]) == expected and row["ld50"] is row["slope"] is None


def test_a_fall_between_two_doses_gives_a_wide_interval_and_no_slope():
    result = fit(plates(15, slope=30, doses=(0, 1, 10, 100, 1000)))
    (row,) = result.ld50
    assert row["ld50_low"] < 15 and row["ld50_high"] > 50 and row["slope"] is None
    assert "falls between 10.0 and 100 mM" in result.notes[0]


def test_groups_are_compared_within_batches_so_that_days_cancel():
    days = (0.4, 1, 2.5)
    result = fit(pd.concat([plates(30, days, strain="mutant"), plates(20, days, strain="WT")]), by="strain")
    mutant, wild_type = result.ld50
    (comparison,) = result.comparisons
    assert mutant["ld50_low"] < wild_type["ld50"] and (comparison["group"], comparison["against"]) == ("mutant", "WT")
    assert comparison["ratio"] == pytest.approx(1.5, rel=0.03) and comparison["verdict"] == "different"


def test_a_batch_that_only_one_group_was_in_takes_no_part_in_the_ratio():
    table = pd.concat([plates(strain="a"), plates(days=(0.9, 1, 1 / 0.9, 4, 4), strain="b")])
    (comparison,) = fit(table).comparisons
    assert comparison["ratio"] == pytest.approx(1, abs=0.01) and comparison["batches"] == 3


def test_groups_that_never_shared_a_batch_are_not_compared():
    result = fit(pd.concat([plates(month="February"), plates(100, first_day=4, month="April")]), by="month")
    (comparison,) = result.comparisons
    assert (comparison["ratio"], comparison["verdict"]) == (None, "not tested")
    assert "April against February: not compared. They never shared a batch" in " ".join(result.verdict)


def test_a_group_that_never_dies_differs_by_a_bound():
    (comparison,) = fit(pd.concat([plates(strain="wt"), plates(1e5, strain="resistant")])).comparisons
    assert comparison["ratio"] is None and 5 < comparison["ratio_low"] < 12 and comparison["verdict"] == "different"


def test_species_are_kept_apart_unasked_unless_the_column_is_ignored():
    table = pd.concat([plates(kind="Cg", dye="PI"), plates(kind="Cg", dye="none"), plates(100, kind="Sc", dye="PI")])
    result = fit(table)
    assert [(row["kind"], round(row["ld50"])) for row in result.ld50] == [("Cg", 25), ("Sc", 100)]
    design = result.design
    assert (design.dose.unit, design.time, design.groups, len(design.replicates)) == ("mM", None, ("kind",), 3)
    assert len(fit(table, ignore="kind").ld50) == 1


@pytest.mark.parametrize(("dose", "warns"), [(30, True), (300, False)])
def test_withheld_samples_are_missing_and_it_warns_where_they_would_bend_the_curve(dose, warns, tmp_path):
    table = estimates(plates()).assign(live_percent=90)
    table.loc[table.dose_mM == dose, ["viability_percent", "viability_low", "viability_high"]] = np.nan
    result = fit(table, out=tmp_path)
    assert result.ld50[0]["missing"] == 3 and result.ld50[0]["ld50"] == pytest.approx(25, rel=0.05)
    assert any("would bend the curve" in note for note in result.notes) == warns
    missing = [row for row in read_csv(tmp_path / "curves.csv") if row["kind"] == "missing"]
    assert [(float(row["amount"]), row["survival_percent"]) for row in missing] == [(dose, "")] * 3
    assert ">Withheld<" in (tmp_path / "curves.svg").read_text()


def test_a_strain_with_one_dose_is_not_averaged_into_anothers_curve():
    result = fit(pd.concat([plates(strain="wt"), plates(1_000, doses=[30], strain="mutant")]))
    assert [row["ld50"] for row in result.ld50] == [pytest.approx(25, rel=0.01), None]


def test_a_culture_that_was_dead_from_the_start_has_no_ld50():
    (row,) = fit(estimates(plates().assign(cfu_percent=0.0))).ld50
    assert row["ld50"] is None and not row["ld50_bound"]


def test_live_percent_is_never_taken_for_survival():
    table = plates().rename(columns={"cfu_percent": "live_percent"})
    with pytest.raises(InputError, match="live_percent is not survival"):
        fit(table.assign(viability_percent=None, viability_low=None, viability_high=None))


def test_colonies_are_set_against_their_own_groups_untreated_plate():
    table = pd.concat([plates(strain="a", untreated=200), plates(60, strain="b", untreated=900)])
    table["dilution"] = np.where(table.dose_mM > 50, 10, 1000)
    table["colonies"] = (table.pop("cfu_percent") * table.pop("untreated") * 10 / table.dilution).round()
    assert [row["ld50"] for row in fit(table).ld50] == pytest.approx([25, 60], rel=0.03)


def test_one_untreated_tube_serves_every_drug_and_a_heat_killed_one_none():
    treated = pd.concat([plates(drug="A"), plates(80, drug="B")]).query("dose_mM > 0")
    treated["cfu_percent"] *= 0.6
    untreated = plates(doses=[0], drug="none").assign(cfu_percent=60, dose_mM="untreated")
    killed = plates(doses=[0], drug="none", control="dead").assign(cfu_percent=0)
    result = fit(pd.concat([untreated, killed, treated]))
    assert [row["ld50"] for row in result.ld50] == pytest.approx([25, 80], rel=0.03)


def test_each_time_gets_its_curve_and_without_a_dose_curves_run_over_time():
    table = pd.concat([plates(50, hours=1), plates(10, hours=3)])
    assert [(row["hours"], round(row["ld50"])) for row in fit(table, time="hours").ld50] == [("1", 50), ("3", 10)]
    result = scattergate.curves(plates().rename(columns={"dose_mM": "time (min)"}), time="time (min)")
    assert result.verdict[0].startswith("The time that kills half (LT50) is 25.0 min")


def test_a_table_with_both_sources_gives_both_and_says_which_leads():
    table = estimates(plates(50)).assign(cfu_percent=plates().cfu_percent)
    (row,) = fit(table).ld50
    assert (row["source"], round(row["ld50"]), round(row["estimates_ld50"])) == ("plates", 25, 50)
    assert round(fit(table, source="estimates").ld50[0]["ld50"]) == 50


def test_a_table_as_people_type_it_gives_the_clean_ones_result(tmp_path):
    clean = plates()
    typed = clean.assign(dose_mM=[f"{dose / 1000:g} M" if dose == 300 else f"{dose}mM" for dose in clean.dose_mM])
    typed.columns = ["Date", "Dose mM", "CFU %"]
    text = typed.to_csv(sep=";", index=False, decimal=",")
    (tmp_path / "typed.csv").write_text(f"Peroxide, March\n\n{text};;\n", encoding="utf-16")
    assert fit(tmp_path / "typed.csv").ld50 == fit(clean).ld50


def test_all_problems_are_said_at_once_with_the_nearest_column(cli, tmp_path):
    table = plates(strain="a").astype(object)
    table.loc[1, "cfu_percent"], table.loc[2, "dose_mM"] = "TNTC", "high"
    table.to_csv(tmp_path / "t.csv", index=False)
    code, printed = cli("curves", tmp_path / "t.csv", "--dose", "dose_mM", "--by", "strian", "--out", tmp_path / "out")
    assert code == 2 and not (tmp_path / "out").exists()
    for problem in (
        '--by names "strian"',
        'Did you mean "strain"?',
        'row 3: cfu_percent is "TNTC"',
        'row 4: dose_mM is "high"',
    ):
        assert problem in printed


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (plates(doses=(0, 10)), "two levels of dose_mM above 0"),
        (plates().assign(dose_mM=lambda table: table.dose_mM - 5), "not their logarithms"),
        (plates(days=[1] * 101), "more than 100 batches"),
        (pd.concat([plates(days=[1], strain=f"s{number}") for number in range(401)]), "the limit is 400"),
    ],
)
def test_tables_that_give_no_curve_are_refused(table, message):
    with pytest.raises(InputError, match=message):
        fit(table)


def test_figures_are_one_column_wide_with_text_that_stays_text_and_the_same_every_time(tmp_path):
    hostile = '=1+1 <b>$x^2$ & "y"'
    table = pd.concat([plates(strain=hostile), plates(60, strain="wt")])
    fit(table, out=tmp_path / "a")
    fit(table, out=tmp_path / "b")
    assert files_in(tmp_path / "a") == files_in(tmp_path / "b")
    for name in "curves", "curves_log", "ld50":
        svg = etree.parse(tmp_path / "a" / f"{name}.svg").getroot()
        assert hostile in [text.text for text in svg.iter("{*}text")]
        assert float(svg.get("width").removesuffix("pt")) / 72 * 25.4 == pytest.approx(89)
        pdf = (tmp_path / "a" / f"{name}.pdf").read_bytes()
        assert re.search(rb"/CIDFontType2", pdf) and b"/Type3" not in pdf
    assert read_csv(tmp_path / "a" / "ld50.csv")[0]["strain"] == f"'{hostile}"
    assert hostile in page_text(tmp_path / "a" / "report.html")


def test_the_csv_behind_the_figure_has_its_points_and_its_line(tmp_path):
    table = plates()
    fit(table, out=tmp_path)
    drawn = pd.read_csv(tmp_path / "curves.csv")
    assert drawn.query("kind == 'point'").survival_percent.sum() == pytest.approx(table.cfu_percent.sum(), rel=1e-3)
    line = drawn.query("kind == 'fit'")
    assert line.survival_percent.to_numpy() == pytest.approx(100 / (1 + (line.amount / 25) ** 2), abs=1)
    assert (line.survival_low <= line.survival_percent).all() and (line.survival_percent <= line.survival_high).all()


def test_the_summary_of_apply_goes_straight_in_and_stays_called_simulated(cli, run, sheet, tmp_path):
    cli("apply", run / "gate.onnx", sheet, "--out", tmp_path / "applied")
    options = ["--dose", "ethanol_percent", "--time", "hours", "--source", "estimates", "--out", tmp_path / "curves"]
    code, printed = cli("curves", tmp_path / "applied" / "summary.csv", *options)
    found = [float(row["ld50"]) for row in read_csv(tmp_path / "curves" / "ld50.csv")]
    assert code == 0 and found == pytest.approx([16, 16 / 3**0.35], rel=0.1) and "simulated" in printed
    assert "Simulated data" in (tmp_path / "curves" / "curves.svg").read_text()
