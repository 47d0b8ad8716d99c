import errno
import json
import subprocess
import sys
from pathlib import Path

import pytest
import xxhash
from hypothesis import given
from hypothesis import strategies as st

from helpers import files_in
from scattergate import InputError
from scattergate.files.folder import OutputFolder
from scattergate.files.record import Fingerprint, Origin

RECORD = "scattergate-run.json"
MONDAY = {"summary.csv": b"monday", "report.html": b"<monday>", "fcs/day/a.fcs": b"monday's events"}
TUESDAY = {"summary.csv": b"tuesday", "clr/b.csv": b"tuesday's classes"}


def save(folder, contents, force=False, inputs=(), failed=()):
    origin = Origin("apply", {"seed": 3}, (Fingerprint("a.fcs", "0" * 32),), tuple(inputs), tuple(failed))
    output = OutputFolder(folder, force, inputs)
    output.check(contents, failed)
    with output.staging() as stage:
        for name, content in contents.items():
            (stage.new / name).parent.mkdir(parents=True, exist_ok=True)
            (stage.new / name).write_bytes(content)
        return output.commit(stage, list(contents), origin)


def results_in(folder):
    return {name: content for name, content in files_in(folder).items() if name != RECORD}


@pytest.fixture
def monday(tmp_path):
    save(tmp_path, MONDAY)
    return files_in(tmp_path)


def test_the_record_has_the_version_the_options_and_the_checksums(tmp_path, monday):
    record = json.loads(monday[RECORD])
    assert record["scattergate"].count(".") == 2
    assert (record["command"], record["options"], record["inputs"][0]["name"]) == ("apply", {"seed": 3}, "a.fcs")
    assert record["outputs"][0] == {"name": "summary.csv", "xxh128": xxhash.xxh128(b"monday").hexdigest()}


def test_a_second_run_is_refused_even_if_its_files_have_other_names(tmp_path, monday):
    with pytest.raises(InputError, match=r"already holds the results of apply.*force=True"):
        save(tmp_path, {"gates.xml": b"new"})
    assert files_in(tmp_path) == monday


def test_force_replaces_the_earlier_run_whole_and_leaves_other_files(tmp_path, monday):
    (tmp_path / "notes.txt").write_bytes(b"mine")
    save(tmp_path, TUESDAY, force=True)
    assert results_in(tmp_path) == {**TUESDAY, "notes.txt": b"mine"}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["clr", "notes.txt", RECORD, "summary.csv"]


def test_a_run_whose_files_were_all_removed_is_no_obstacle(tmp_path, monday):
    for name in MONDAY:
        (tmp_path / name).unlink()
    save(tmp_path, TUESDAY)
    assert results_in(tmp_path) == TUESDAY


@pytest.mark.parametrize("name", ["summary.csv", "fcs/day/a.fcs"], ids=["written again", "not written again"])
def test_force_never_removes_a_file_that_was_edited(tmp_path, monday, name):
    (tmp_path / name).write_bytes(MONDAY[name].upper())
    before = files_in(tmp_path)
    with pytest.raises(InputError, match=f"{name} in .* was edited"):
        save(tmp_path, TUESDAY, force=True)
    assert files_in(tmp_path) == before


@pytest.mark.parametrize("name", ["clr/b.csv", "clr"])
@pytest.mark.parametrize("force", [False, True])
def test_a_file_that_we_did_not_write_is_never_replaced(tmp_path, name, force):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(b"raw")
    with pytest.raises(InputError, match="no record that scattergate wrote it"):
        save(tmp_path, TUESDAY, force=force)
    assert files_in(tmp_path) == {name: b"raw"}


def test_a_file_that_appears_during_the_work_is_not_replaced(tmp_path):
    output = OutputFolder(tmp_path, True, [])
    output.check(["a.csv"])
    with pytest.raises(InputError, match="no record"), output.staging() as stage:
        stage.write({"a.csv": b"ours"})
        (tmp_path / "a.csv").write_bytes(b"theirs")
        output.commit(stage, ["a.csv"], Origin("apply", {}, (), ()))
    assert files_in(tmp_path) == {"a.csv": b"theirs"}


def test_force_does_not_remove_an_input_with_the_run_that_made_it(tmp_path, monday):
    with pytest.raises(InputError, match="is an input"):
        save(tmp_path, TUESDAY, force=True, inputs=[tmp_path / "fcs/day/a.fcs"])
    assert files_in(tmp_path) == monday


def test_a_run_with_a_mistyped_input_replaces_nothing(tmp_path, monday):
    with pytest.raises(InputError, match=r"dya2 was not found"):
        save(tmp_path, TUESDAY, force=True, failed=["dya2"])
    assert files_in(tmp_path) == monday


@pytest.mark.parametrize("name", ["../outside.txt", "..\\outside.txt", "/outside.txt", "C:/outside.txt"])
def test_a_record_cannot_have_files_outside_its_folder_removed(tmp_path, name):
    save(tmp_path / "run", {"a": b"same"})
    (tmp_path / "outside.txt").write_bytes(b"same")
    record = json.loads((tmp_path / "run" / RECORD).read_text())
    record["outputs"][0]["name"] = name
    (tmp_path / "run" / RECORD).write_text(json.dumps(record))
    with pytest.raises(InputError, match="is damaged"):
        save(tmp_path / "run", TUESDAY, force=True)
    assert (tmp_path / "outside.txt").exists()


def test_two_outputs_of_one_name_stop_the_run(tmp_path):
    with pytest.raises(InputError, match="Two outputs"):
        save(tmp_path / "new", {"fcs/plate_A1.fcs": b"well", "fcs/plate_a1.fcs": b"tube"})
    assert not (tmp_path / "new").exists()


def test_a_folder_under_a_file_is_found_at_once(tmp_path):
    (tmp_path / "results").write_text("a file")
    with pytest.raises(InputError, match="results is a file"):
        OutputFolder(tmp_path / "results" / "day2", False, []).check([])


def test_a_file_that_excel_holds_is_found_before_the_work(tmp_path, monday, monkeypatch):
    really_open = Path.open

    def open_unless_held(path, mode="r", **options):
        if path.name == "summary.csv" and "+" in mode:
            raise PermissionError(errno.EACCES, "Permission denied")
        return really_open(path, mode, **options)

    monkeypatch.setattr(Path, "open", open_unless_held)
    with pytest.raises(InputError, match=r"summary\.csv cannot be replaced.*Excel"):
        OutputFolder(tmp_path, True, []).check(TUESDAY)


# Monday's record and three files move out, and Tuesday's two files and record move in.
MOVES = 7


@pytest.mark.parametrize("failing_move", range(MOVES))
@pytest.mark.parametrize(
    "failure", [PermissionError(errno.EACCES, "Locked"), OSError(errno.ENOSPC, "Full"), KeyboardInterrupt()]
)
def test_a_failure_at_any_step_leaves_the_earlier_run_whole(tmp_path, monday, monkeypatch, failing_move, failure):
    moves = []
    really_replace = Path.replace

    def replace_or_fail(source, destination):
        moves.append(source)
        if len(moves) == failing_move + 1:
            raise failure
        really_replace(source, destination)

    monkeypatch.setattr(Path, "replace", replace_or_fail)
    with pytest.raises((type(failure), InputError)):
        save(tmp_path, TUESDAY, force=True)
    assert files_in(tmp_path) == monday
    assert sorted(path.name for path in tmp_path.iterdir()) == ["fcs", "report.html", RECORD, "summary.csv"]


KILLED_WHILE_SAVING = """
import os, pathlib, sys
from scattergate.files.folder import OutputFolder
from scattergate.files.record import Origin
moves = []
def replace_or_die(source, destination):
    if len(moves) == int(sys.argv[2]):
        os._exit(9)
    moves.append(os.replace(source, destination))
pathlib.Path.replace = replace_or_die
OutputFolder(sys.argv[1], True, []).save({"summary.csv": b"new", "other.csv": b"new"}, Origin("apply", {}, (), ()))
"""


@pytest.mark.parametrize("moves_done", [2, 5])
def test_the_next_command_puts_back_a_run_whose_replacement_was_killed(tmp_path, monday, moves_done):
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING, tmp_path, str(moves_done)]).returncode == 9
    with pytest.raises(InputError, match="already holds"):
        save(tmp_path, TUESDAY)
    assert {name: content for name, content in files_in(tmp_path).items() if name[0] != "."} == monday
    save(tmp_path, TUESDAY, force=True)
    assert results_in(tmp_path) == TUESDAY


NAMES = st.sampled_from(["a.csv", "b.csv", "fcs/a.fcs", "fcs/x/a.fcs", "clr/a.csv"])
RUNS = st.dictionaries(NAMES, st.binary(max_size=3), min_size=1)


@given(st.lists(st.tuples(RUNS, st.booleans()), max_size=4), NAMES)
def test_a_folder_always_holds_one_whole_run_and_the_users_own_file(tmp_path_factory, runs, own_name):
    folder = tmp_path_factory.mktemp("runs")
    (folder / own_name).parent.mkdir(parents=True, exist_ok=True)
    (folder / own_name).write_bytes(b"the user's")
    held = {}
    for contents, force in runs:
        if own_name in contents or (held and not force):
            with pytest.raises(InputError):
                save(folder, contents, force)
        else:
            save(folder, contents, force)
            held = contents
        assert results_in(folder) == {**held, own_name: b"the user's"}
