import datetime

import openpyxl
import pytest

from scattergate import InputError
from scattergate.files.inputs import read_inputs
from scattergate.files.notes import AmbiguousAmount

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


def test_a_cell_that_is_merged_over_rows_counts_for_each(read, tmp_path):
    book = openpyxl.Workbook()
    for row in (["file", "hours"], ["day/a.fcs", 1], ["day/b.fcs"], ["day/c.fcs", 6], ["day/d.fcs"], ["day/e.fcs"]):
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.active.merge_cells("B4:B5")
    book.save(tmp_path / "sheet.xlsx")
    assert [entry.condition["hours"] for entry in read(None, "sheet.xlsx")] == ["1", "1", "6", "6", ""]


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


@pytest.mark.parametrize("strain", ["Δhog1", "IFN-\N{GREEK SMALL LETTER GAMMA}", "µ", "Müller", "酵母", "é"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_text_is_never_taken_for_another_encoding(read, strain, encoding):
    (entry,) = read(f"file,strain\nday/a.fcs,{strain}\n".encode(encoding))
    assert entry.condition == {"strain": strain}


@pytest.mark.parametrize("content", [b"file,strain\nday/a.fcs,\x81\x8d\n", CLEAN.encode("utf-16-le")])
def test_an_unknown_encoding_is_not_guessed(read, content):
    with pytest.raises(InputError, match="Save it as CSV UTF-8"):
        read(content)[0].open()


@pytest.mark.parametrize(
    ("content", "cells"),
    [
        ("file;dose\nday/a.fcs;0,5\nday/b.fcs;1.000\nday/c.fcs;1.000 mM\n", ["0.5", "1000", "1000 mM"]),
        ('file,dose\nday/a.fcs,0.5\nday/b.fcs,1.250\nday/c.fcs,"1,000mM"\n', ["0.5", "1.250", "1000mM"]),
        ("file;dose\nday/a.fcs;1 250\nday/b.fcs;2 500,5 mM\n", ["1250", "2500.5 mM"]),
        ("file;dose\nday/a.fcs;2,4-D\nday/b.fcs;7,5%\nday/c.fcs;1,2,3\n", ["2,4-D", "7.5%", "1,2,3"]),
    ],
)
def test_doses_are_read_with_the_sheets_decimal_mark(read, content, cells):
    assert [entry.condition["dose"] for entry in read(content)] == cells


def test_a_dose_that_could_be_two_numbers_gets_a_note(read, tmp_path):
    read("file;dose\nday/a.fcs;10 mM\nday/b.fcs;1.000 mM\n")
    assert read_inputs(tmp_path / "sheet.csv").notes == (AmbiguousAmount("sheet.csv", "dose", "1.000 mM"),)
