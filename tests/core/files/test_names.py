import sys
from pathlib import Path, PureWindowsPath

import flowkit
import pytest

from helpers import tube
from scattergate.files.inputs import output_stems, read_inputs
from scattergate.files.names import distinct_stems, shortest_names


def names(sources):
    return [entry.name for entry in read_inputs(sources).entries]


def test_a_name_holds_no_more_folders_than_tell_the_samples_apart(folder):
    paths = [folder.fcs(f"Jane Doe/{name}") for name in ("day1/A1.fcs", "day1/A2.fcs", "day2/A1.fcs")]
    assert names(paths[0].parent) == ["A1.fcs", "A2.fcs"]
    assert names(paths) == ["day1/A1.fcs", "A2.fcs", "day2/A1.fcs"]


def test_a_sheets_plain_cell_is_kept_and_any_other_is_cut(folder):
    absolute = folder.fcs("Jane Doe/b.fcs")
    sheet = folder.write("sheets/s.csv", f"file\nday1\\a.fcs\n{absolute}\n../Jane Doe/c.fcs\nD:\\Jane Doe\\d.fcs\n")
    assert names(sheet) == ["day1/a.fcs", "b.fcs", "c.fcs", "d.fcs"]


def test_two_files_never_share_a_name(folder):
    sheets = [folder.write(f"{day}/s.csv", "file\nA1.fcs\n") for day in ("day1", "day2")]
    assert names(sheets) == ["day1/A1.fcs", "day2/A1.fcs"]
    assert names([sheets[0], folder.fcs("day3/A1.fcs")]) == ["A1.fcs", "day3/A1.fcs"]


@pytest.mark.parametrize(
    ("files", "stems"),
    [
        (["x/a.fcs", "y/b.fcs"], ["a", "b"]),
        (["x/a.fcs", "x/b.fcs", "y/A.fcs"], ["x/a", "x/b", "y/A"]),
        (["Jane/x/a.fcs", "John/y/a.fcs"], ["x/a", "y/a"]),
        (["a.fcs", "x/a.fcs"], ["a", "x/a"]),
        (["a.fcs", "a.lmd"], ["a", "a_lmd"]),
    ],
)
def test_outputs_keep_only_the_folders_that_they_need(folder, files, stems):
    entries = read_inputs([folder.fcs(name) for name in files]).entries
    assert output_stems(entries) == [Path(stem) for stem in stems]


def test_files_on_two_drives_are_told_apart_by_the_drive():
    paths = [PureWindowsPath(path) for path in (r"D:\run\A1.fcs", r"E:\run\A1.fcs", r"\\lab\flow\run\A1.fcs")]
    stems = distinct_stems(paths)
    assert [stems[path].as_posix() for path in paths] == ["D/run/A1", "E/run/A1", "lab_flow/run/A1"]
    assert shortest_names(paths)[paths[1]] == "E/run/A1.fcs"


def test_a_flowkit_id_that_is_a_full_path_is_shortened(tmp_path):
    paths = [tube(tmp_path / "Jane Roe" / day / "A1.fcs", events=10) for day in ("d1", "d2")]
    entries = read_inputs([flowkit.Sample(path, sample_id=str(path)) for path in paths]).entries
    assert [entry.open_one().name for entry in entries] == ["d1/A1.fcs", "d2/A1.fcs"]


@pytest.mark.skipif(sys.platform == "win32", reason="Links need special rights there.")
def test_the_folder_above_a_link_is_that_above_its_target(tmp_path):
    (tmp_path / "real" / "sheets").mkdir(parents=True)
    (tmp_path / "sheets").symlink_to(tmp_path / "real" / "sheets")
    files = [tmp_path / "sheets" / ".." / "A1.fcs", tmp_path / "A1.fcs"]
    assert [entry.name for entry in read_inputs(files).entries] == ["real/A1.fcs", f"{tmp_path.name}/A1.fcs"]
