import pytest

from scattergate.files.inputs import read_inputs
from scattergate.files.notes import FilesFoundBesideSheet


def resolved(folder, sheet, cells):
    inputs = read_inputs(folder.write(sheet, "\n".join(["file", *cells])))
    paths = [entry.source for entry in inputs.entries]
    return [path.relative_to(folder.root).as_posix() if path.is_file() else None for path in paths]


@pytest.mark.parametrize(
    ("sheet", "present", "cells", "expected"),
    [
        ("day1/s.csv", "day1/A1.fcs", [r"D:\Data\day1\A1.fcs", r"D:\Data\day2\A1.fcs"], ["day1/A1.fcs", None]),
        ("day1/s.csv", "day1/A1.fcs", [r"\\server\lab\DAY1\a1.fcs"], ["day1/A1.fcs"]),
        ("day1/s.csv", "day1/A1.fcs", [r"D:\Data\day2\A1.fcs"], [None]),
        ("s.csv", "A1.fcs", [r"D:\Data\day2\A1.fcs", r"E:\A1.fcs"], [None, None]),
        ("s.csv", "day1/A1.fcs", [r"D:\Data\day1\A1.fcs", r"D:\Data\day2\A1.fcs"], ["day1/A1.fcs", None]),
        ("day1/s.csv", "day1/fcs/A1.fcs", [r"D:\day2\fcs\A1.fcs"], [None]),
        ("day1/fcs/s.csv", "day1/fcs/A1.fcs", [r"D:\day2\fcs\A1.fcs"], [None]),
        ("s.csv", "fcs/A1.fcs", [r"D:\mon\fcs\A1.fcs", r"D:\tue\fcs\A1.fcs"], [None, None]),
        ("fcs/s.csv", "fcs/A1.fcs", [r"D:\mon\fcs\A1.fcs", r"D:\tue\fcs\A1.fcs"], [None, None]),
        ("s.csv", "fcs/A1.fcs", [r"D:\tue\fcs\A1.fcs", "fcs/A1.fcs"], [None, "fcs/A1.fcs"]),
        ("fcs/s.csv", "fcs/A1.fcs", [r"D:\tue\fcs\A1.fcs", "A1.fcs"], [None, "fcs/A1.fcs"]),
        ("Monday/s.csv", "Monday/fcs/A1.fcs", [r"D:\Data\Tuesday\fcs\A1.fcs"], [None]),
        ("day1 WT/s.csv", "day1 WT/Plate 1/A1.fcs", [r"D:\day2 hog1\Plate 1\A1.fcs"], [None]),
        ("Monday/raw data/s.csv", "Monday/raw data/A1.fcs", [r"D:\Tuesday\raw data\A1.fcs"], [None]),
        ("Monday/fcs/s.csv", "Monday/fcs/A1.fcs", [r"D:\Monday\fcs\A1.fcs"], ["Monday/fcs/A1.fcs"]),
        ("s.csv", "Mu\N{COMBINING DIAERESIS}ller/A1.fcs", [r"Müller\A1.fcs"], ["Mu\N{COMBINING DIAERESIS}ller/A1.fcs"]),
    ],
)
def test_a_windows_path_never_leads_to_another_days_file(folder, sheet, present, cells, expected):
    folder.fcs(present)
    assert resolved(folder, sheet, cells) == expected


def test_a_folder_that_lies_beside_the_sheets_is_not_the_sheets(folder):
    folder.fcs("Monday/fcs/A1.fcs")
    folder.fcs("Tuesday/fcs/A2.fcs")
    assert resolved(folder, "Monday/s.csv", [r"D:\Tuesday\fcs\A1.fcs"]) == [None]


def test_files_that_are_presumed_to_have_moved_get_a_note(folder):
    folder.fcs("day1/A1.fcs")
    inputs = read_inputs(folder.write("s.csv", "file\n" + r"D:\Data\day1\A1.fcs"))
    assert inputs.notes == (FilesFoundBesideSheet("s.csv", "day1/A1.fcs"),)
