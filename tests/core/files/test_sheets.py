import datetime

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scattergate import InputError
from scattergate.files.conditions import aliquot_keys, plate, with_derived_counts
from scattergate.files.inputs import open_sample, read_inputs
from scattergate.files.tables.table import Table

CLEAN = "file,control,cfu_percent,dilution,dose µM\nday/a.fcs,live,100,1000,0\nday/b.fcs,,45.5,1000,0.5\n"
EXPECTED = [("a.fcs", "live", 100, 1000, {"dose µM": "0"}), ("b.fcs", "", 45.5, 1000, {"dose µM": "0.5"})]


@pytest.fixture
def read(tmp_path):
    (tmp_path / "day").mkdir()
    for name in "abcdef":
        (tmp_path / "day" / f"{name}.fcs").touch()

    def entries(content, name="sheet.csv"):
        if content:
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_inputs(tmp_path / name, strict=True).entries

    return entries


def meaning(entries):
    return [(e.source.name, e.control, e.cfu, e.dilution, e.condition) for e in entries]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".5", ",5").replace("1000", "1.000"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace("\n", "\r").encode("utf-8-sig"),
        "Kill curve, March\n\n" + CLEAN.replace("\n", "\n,,,,\n\n"),
        CLEAN.replace("live", " LIVE ").replace("45.5", "45.5 %").replace("1000", '"1,000"'),
        CLEAN.replace("file,control,cfu_percent", "File Name,Control,CFU (%)").replace("1000", "1:1000"),
        CLEAN.replace("day/a.fcs", r"DAY\A.FCS").replace("day/b", r"C:\Users\lab\day\b"),
    ],
)
def test_a_sheet_as_people_save_it_means_the_same(read, content):
    assert meaning(read(content)) == EXPECTED


def test_a_workbook_gives_its_percent_cells_and_dates_as_shown(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the run"])
    page = book.create_sheet()
    page.append(["file", "cfu_percent", "batch"])
    page.append(["day/a.fcs", 0.45125, datetime.datetime(2024, 2, 14)])
    page["B2"].number_format = "0%"
    book.save(tmp_path / "sheet.xlsx")
    (entry,) = read(None, "sheet.xlsx")
    assert (entry.cfu, entry.batch) == (45.125, "2024-02-14")


def test_all_of_a_sheets_problems_come_at_once(read):
    with pytest.raises(InputError) as caught:
        read("file,control,cfu_percent\nday/a.fcs,alive,n/d\nday/gone.fcs,,-3\nday/a.fcs,,5\n,,5\n")
    lines = str(caught.value).splitlines()
    wanted = [
        '2: control is "alive"',
        '2: cfu_percent is "n/d"',
        '3: cfu_percent is "-3"',
        "3: day/gone",
        "4: day/a",
        "5: file",
    ]
    assert [part in line for part, line in zip(wanted, lines, strict=True)] == [True] * 6


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("file,cfu_percent\nday/a.fcs,1\nday/b.fcs,0.4\n", "Are these fractions"),
        ("file;dilution\nday/a.fcs;1.000\n", "could be 1000 or 1"),
        ("file,cfu_percent\nday/a.fcs,45,5\n", "3 cells stand under 2 headings"),
        ("file,batch\nday/a.fcs,2024-02-14\nday/b.fcs,14/2/24\n", "one day"),
        ("file,batch\nday/a.fcs,1\nday/b.fcs,\n", "row 3: batch is empty"),
        ("file,controls\nday/a.fcs,live\n", "meant as control"),
        ("file,dilution\nday/a.fcs,0.001\n", "as a fold"),
    ],
)
def test_an_ambiguous_sheet_gets_a_question_not_a_guess(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@given(st.integers(0, 10**9), st.integers(1, 4), st.booleans(), st.booleans())
def test_a_number_is_read_in_either_convention(digits, decimals, european, grouped):
    value = digits / 10**decimals
    cells = [f"{value:{',' * grouped}.{decimals}f}", "0.5"]
    cells = [cell.translate(str.maketrans(",.", ".,")) for cell in cells] if european else cells
    assert Table("t", ["a;b", ";".join(cells)], ";").number(cells[0]) == value


def test_counts_are_derived_against_the_control_of_their_own_time(read):
    entries, notes = with_derived_counts(
        read(
            "file,control,colonies,dilution,cells_plated,hours\nday/a.fcs,live,100,1000,,1\nday/b.fcs,live,200,1000,,6\n"
            "day/c.fcs,,500,100,,1\nday/d.fcs,,100,1000,,6\nday/e.fcs,,30,,300,6\nday/f.fcs,,30,1000,,9\n"
        )
    )
    assert [entry.cfu for entry in entries] == [100, 100, 50, 50, 10, None]
    assert "day/f.fcs" in notes[0]


def test_aliquots_pair_up_and_share_their_plate(read):
    entries = read(
        "file,dose,stained,dye,tube,cfu_percent\nday/a.fcs,1,yes,PI,1,40\nday/b.fcs,1.0,no,,2,40\nday/c.fcs,2,yes,PI,3,9\n"
    )
    for keys in aliquot_keys(entries), [plate(entry) for entry in entries]:
        assert keys[0] == keys[1] != keys[2]


@pytest.mark.parametrize(
    "content",
    [
        "FSC-A,SSC-A,note\n1200.5,3000,x\n80000,,y\n",
        "Exported events\nFSC-A :: size;ssc.a;note\n1.200,5;3.000;x\n\n80000;NA;y\n",
    ],
)
def test_event_tables_are_read_as_people_save_them(tmp_path, content):
    (tmp_path / "events.csv").write_text(content)
    found = open_sample(tmp_path / "events.csv").events(["FSC-A", "SSC-A"])
    assert np.array_equal(found, [[1200.5, 3000], [80000, np.nan]], equal_nan=True)


def test_an_event_table_names_the_cell_that_is_not_a_number(tmp_path):
    (tmp_path / "events.csv").write_text("FSC-A,SSC-A\n1200.5,3000\nMean,12\n")
    with pytest.raises(InputError, match='row 3: FSC-A is "Mean"'):
        open_sample(tmp_path / "events.csv")


def test_flowjos_channel_values_get_a_question(data):
    path = data / "instruments" / "flowjo_plugin_channel_values.csv"
    with pytest.raises(InputError, match="Is this a FlowJo export in channel values"):
        open_sample(path)
    assert open_sample(read_inputs(path, scale_values=True)).events(["FSC-A"])[0] == 468
