"""Starting a sheet from folders, and joining a lab's own tables to it."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scattergate
from helpers import events, read_csv, tube
from scattergate import InputError
from scattergate.files.name_parts import varying_parts
from scattergate.simulate import write_simulated


@pytest.fixture
def lab(tmp_path):
    """Two days in folders of their own, with the same names in each."""
    for day in 13, 14:
        for number, dose in enumerate((0, 10, 100), 1):
            write_simulated(tmp_path / "lab" / f"day{day}" / f"Exp_Plate_{dose}.fcs", events(1, 50), day, f"B{number}")
    return tmp_path / "lab"


def joined(lab, text, *columns, name="counts.csv"):
    (lab / name).write_text(text)
    result = scattergate.sheet(lab, join=lab / name)
    return [tuple(row[column] for column in columns) for row in result.rows], " ".join(result.notes)


def test_a_sheet_has_every_file_with_its_batch_its_well_and_what_varies_and_can_be_read(cli, lab, tmp_path):
    (lab / "day13" / "._Exp_Plate_0.fcs").write_text("hidden twin")
    (lab / "day13" / "loop").symlink_to(lab)
    code, printed = cli("sheet", lab, lab / "day14", "--out", tmp_path / "elsewhere" / "samples.csv")
    rows = read_csv(tmp_path / "elsewhere" / "samples.csv")
    assert code == 0 and "6 samples in 2 batches" in printed and "part_3 (0, 10, 100)" in printed
    assert rows[4] == {
        "file": "../lab/day14/Exp_Plate_10.fcs",
        "batch": "2000-01-14",
        "well": "B2",
        "folder": "day14",
        "part_3": "10",
        "control": "",
        "cfu_percent": "",
    }
    entries = scattergate.read_inputs(tmp_path / "elsewhere" / "samples.csv", strict=True).entries
    assert [entry.open_one().well for entry in entries] == ["B1", "B2", "B3"] * 2


def test_a_sheet_that_exists_is_kept_and_an_input_is_never_replaced(cli, lab):
    (lab / "samples.csv").write_text("well,dose\nB1,0\n")
    assert cli("sheet", lab, "--out", lab / "samples.csv")[0] == 2
    assert cli("sheet", lab, "--out", lab / "samples.csv", "--join", lab / "samples.csv", "--force")[0] == 2
    assert (lab / "samples.csv").read_text() == "well,dose\nB1,0\n"


def test_a_name_like_a_formula_stays_text_and_is_found_again(tmp_path):
    for name in "-Leu.fcs", "=A1.fcs":
        tube(tmp_path / name, events=20)
    scattergate.sheet(tmp_path, out=tmp_path / "s.csv")
    assert [row["part_1"] for row in read_csv(tmp_path / "s.csv")] == ["Leu", "'=A1"]
    assert len(scattergate.read_inputs(tmp_path / "s.csv", strict=True).entries) == 2


def test_broken_files_are_named_and_our_own_copies_are_left_out(lab, model):
    model.apply(lab / "day13", out=lab / "results", fcs=True, allow_unfamiliar=True)
    (lab / "broken.fcs").write_text("no")
    result = scattergate.sheet(lab)
    assert len(result.rows) == 7 and "broken.fcs is not an FCS" in result.notes[1] and "results" in result.notes[3]


@pytest.mark.parametrize(
    ("stems", "columns"),
    [
        (["Cg_0_30min", "Cg_10 mM_2h"], {"dose": ["0", "10 mM"], "time": ["30min", "2h"]}),
        (["wt-rep1", "ko-rep2"], {"part_1": ["wt", "ko"], "rep": ["rep1", "rep2"]}),
        (["a_2024_02_14", "a_2024_02_15"], {"date": ["2024-02-14", "2024-02-15"]}),
        (
            ["Cg_heat_1mM_PI", "Cg_5mM_PI", "Cg_5mM"],
            {"part_2": ["heat", "", ""], "dose": ["1mM", "5mM", "5mM"], "part_4": ["PI", "PI", ""]},
        ),
        (["batch1_x", "batch2_x"], {"part_1": ["batch1", "batch2"]}),
    ],
)
def test_the_parts_that_vary_line_up_and_are_headed_for_what_they_are(stems, columns):
    assert varying_parts(stems) == columns


@given(st.lists(st.lists(st.sampled_from(["wt", "ko", "5mM", "2h", "7", "x"]), min_size=1, max_size=5), min_size=1))
def test_names_that_differ_get_rows_that_differ(names):
    columns = varying_parts(["a_" + "_".join(parts) for parts in names])
    rows = {tuple(cells[row] for cells in columns.values()) for row in range(len(names))}
    assert len(rows) >= len(set(map(tuple, names)))


@pytest.mark.parametrize("date", ["200001{}", "1/{}/2000", "{}.01.2000", "{}-Jan-00", "01{}00"])
def test_counts_join_by_date_and_dose_under_their_own_headings(lab, date):
    lines = [f"{date.format(day)};{dose};{day * 100 + dose},5" for day in (13, 14, 15) for dose in (0, 10)]
    cells, notes = joined(lab, "# plated by A\nDate;H2O2 (mM);CFU %\n" + "\n".join(lines), "H2O2 (mM)", "cfu_percent")
    assert cells == [("0", "1300.5"), ("10", "1310.5"), ("100", ""), ("0", "1400.5"), ("10", "1410.5"), ("100", "")]
    assert "Samples with no row in it (2)" in notes and "Rows with no sample (2): row 7 (" in notes


def test_a_count_is_never_given_to_another_days_tube(lab):
    cells, notes = joined(lab, "dose,colonies,control\n0,80,live\n10,40,\n", "colonies", "control")
    assert cells == [("", "live"), ("", ""), ("", "")] * 2 and "would serve several batches" in notes
    with pytest.raises(InputError, match="Its date has 2000-03-01, and the files' batch has 2000-01-13"):
        joined(lab, "date,dose,colonies\n2000-03-01,0,80\n2000-03-01,10,40\n")


def test_rows_that_disagree_fill_nothing_in(lab):
    text = "batch,well,colonies,dilution,strain\nday13,B01,80,10,wt\nday13,b1,95,10,wt\nday14,B1,70,10,wt\n"
    cells, notes = joined(lab, text, "colonies", "dilution", "strain")
    assert (cells[0], cells[3]) == (("", "", "wt"), ("70", "10", "wt")) and "differ in colonies" in notes


def test_a_plate_layout_gives_a_column_for_each_grid(lab):
    text = "dose_mM,1,2,3\nA,9,9,9\nB,0,10,100\n,,,\ncontrol\n,1,2,3\nB,live,,dead\n"
    cells, notes = joined(lab, text, "dose_mM", "control", name="layout.csv")
    assert cells == [("0", "live"), ("10", ""), ("100", "dead")] * 2 and "well A1" in notes


def test_a_table_by_file_may_set_the_batch(lab):
    table = pd.DataFrame({"File name": [r"day13\exp_plate_0", r"day14\Exp_Plate_0.fcs"], "batch": ["x", "y"]})
    assert [row["batch"] for row in scattergate.sheet(lab, join=table).rows[::3]] == ["x", "y"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mouse,colonies\n1,5\n2,6\n", "shares no column with the files"),
        ("well;colonies\nB1;1.000\n", "could have decimals or thousands"),
    ],
)
def test_a_table_that_cannot_be_joined_says_why(lab, text, message):
    with pytest.raises(InputError, match=message):
        joined(lab, text)


def test_training_says_all_that_is_wrong_at_once(cli, tmp_path):
    tube(tmp_path / "a0.fcs", keywords={"$P1V": "300"})
    tube(tmp_path / "a100.fcs", keywords={"$P1V": "300"})
    tube(tmp_path / "other.fcs", keywords={"$P1V": "100"})
    (tmp_path / "bad.fcs").write_text("no")
    (tmp_path / "s.csv").write_text("Sample,controls,CFU\na0.fcs,mock,100\na10.fcs,,n/d\nother.fcs,,3\nbad.fcs,,4\n")
    code, printed = cli("train", tmp_path / "s.csv", "--out", tmp_path / "out")
    problems = [
        'Is "Sample" meant?',
        '"controls" meant as control?',
        '"CFU" meant as cfu_percent?',
        'row 2: control is "mock"',
        'row 3: cfu_percent is "n/d"',
        'Did you mean "a100.fcs"?',
        "bad.fcs is not an FCS",
        "is a live control",
        "is a dead control",
        "other.fcs: FSC-A voltage is 100",
    ]
    assert code == 2 and [printed.count(problem) for problem in problems] == [1] * 10 and printed.count("\n") == 10
    _, printed = cli("train", tmp_path / "a0.fcs", tmp_path / "bad.fcs", "--dye", "FL1A", "--out", tmp_path / "out")
    assert "bad.fcs is not an FCS" in printed and 'Did you mean "FL1-A"?' in printed
