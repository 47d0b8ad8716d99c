"""Every command keeps to the rules of an output folder."""

import errno
import json
import shutil
from pathlib import Path

import pytest
import xxhash

import scattergate
from helpers import files_in, frame, tube
from scattergate import InputError
from scattergate.simulate import simulate_experiment
from scattergate_flowkit import export_gatingml, load_gatingml


@pytest.fixture
def commands(run, gates, stained):
    return {
        "train": ["train", stained[0], "--dye", "FL1-A>2000"],
        "screen": ["screen", stained[0], "--dye", "FL1-A>2000"],
        "apply": ["apply", run / "gate.onnx", stained[0], "--fcs", "--clr"],
        "evaluate": ["evaluate", run / "gate.onnx", stained[0], "--dye", "FL1-A>2000"],
        "add-gate": ["add-gate", run / "gate.onnx", gates, stained[0], "--parent", "Cells"],
        "demo": ["demo"],
    }


ALL_COMMANDS = ["train", "screen", "apply", "evaluate", "add-gate", "demo"]


@pytest.fixture
def no_work(monkeypatch):
    def fail(*_, **__):
        raise AssertionError("The work has started.")

    monkeypatch.setattr("scattergate.files.fcs.read.FcsSample.read", fail)


@pytest.mark.parametrize("command", ALL_COMMANDS)
def test_a_folder_that_holds_a_run_is_refused_before_the_work(cli, commands, command, run, tmp_path, no_work):
    shutil.copytree(run, tmp_path / "run")
    code, printed = cli(*commands[command], "--out", tmp_path / "run")
    assert code == 2 and "already holds the results of train" in printed and "--force" in printed
    assert files_in(tmp_path / "run") == files_in(run)


@pytest.mark.parametrize("command", ALL_COMMANDS)
def test_an_unwritable_folder_is_found_before_the_work(cli, commands, command, tmp_path, monkeypatch, no_work):
    def read_only(path, *_, **__):
        raise OSError(errno.EROFS, "Read-only file system", str(path))

    monkeypatch.setattr(Path, "mkdir", read_only)
    code, printed = cli(*commands[command], "--out", tmp_path / "new")
    assert code == 2 and "cannot be written to: Read-only file system" in printed


def test_force_leaves_nothing_of_the_run_before(cli, commands, tmp_path):
    assert cli(*commands["apply"], "--out", tmp_path)[0] == 0
    assert cli(*commands["add-gate"], "--out", tmp_path, "--force")[0] == 0
    assert sorted(files_in(tmp_path)) == [
        "fcs/0.fcs",
        "gates.xml",
        "populations.csv",
        "populations_wide.csv",
        "populations_wide.xlsx",
        "samples_checked.csv",
        "scattergate-run.json",
    ]


def test_edits_to_an_export_outlast_a_repeat(cli, commands, tmp_path):
    cli(*commands["add-gate"], "--out", tmp_path)
    with (tmp_path / "gates.xml").open("a") as file:
        file.write("<!-- moved a gate -->")
    edited = files_in(tmp_path)
    code, printed = cli(*commands["add-gate"], "--out", tmp_path, "--force")
    assert code == 2 and "gates.xml" in printed and "was edited" in printed and files_in(tmp_path) == edited


def test_a_raw_file_is_not_replaced_by_another_days_copy(cli, run, tmp_path):
    tube(tmp_path / "fcs" / "A1.fcs")
    tube(tmp_path / "day2" / "A1.fcs", seed=2)
    before = files_in(tmp_path)
    code, printed = cli("apply", run / "gate.onnx", tmp_path / "day2", "--fcs", "--out", tmp_path, "--force")
    assert code == 2 and "fcs/A1.fcs" in printed and files_in(tmp_path) == before


@pytest.mark.parametrize("command", ["apply", "evaluate", "add-gate"])
def test_force_does_not_remove_the_model_that_is_being_used(cli, commands, command, run, tmp_path):
    shutil.copytree(run, tmp_path / "run")
    name, _, *others = commands[command]
    code, printed = cli(name, tmp_path / "run" / "gate.onnx", *others, "--out", tmp_path / "run", "--force")
    assert code == 2 and "gate.onnx is an input" in printed and files_in(tmp_path / "run") == files_in(run)


def test_force_does_not_remove_the_gates_that_are_being_used(cli, commands, tmp_path):
    cli(*commands["add-gate"], "--out", tmp_path)
    options = ["--gates", tmp_path / "gates.xml", "--parent", "Cells", "--out", tmp_path, "--force"]
    assert "gates.xml is an input" in cli(*commands["apply"], *options)[1]


@pytest.mark.parametrize("inputs", [["a.fcs", "dya2"], ["notes.txt"]])
def test_a_mistyped_input_does_not_replace_a_good_summary(cli, run, tmp_path, monkeypatch, inputs):
    monkeypatch.chdir(tmp_path)
    Path("notes.txt").write_text("no events here")
    cli("apply", run / "gate.onnx", tube(Path("a.fcs")), "--out", "out")
    good = files_in(Path("out"))
    code, printed = cli("apply", run / "gate.onnx", *inputs, "--out", "out", "--force")
    assert code == 2 and inputs[-1] in printed and files_in(Path("out")) == good


def test_every_save_keeps_to_the_same_rules(model, result, rows, tmp_path):
    model.apply(frame(0.5)).save(tmp_path)
    for finished in result, scattergate.evaluate(model, rows[:2]), model.apply(frame(0.5)):
        with pytest.raises(InputError, match="force=True"):
            finished.save(tmp_path)
        written = finished.save(tmp_path, force=True)
        assert set(tmp_path.iterdir()) == {*written, tmp_path / "scattergate-run.json"}


def test_a_single_file_is_replaced_only_by_force(model, gates, stained, tmp_path):
    path = tmp_path / "taken"
    for write in (
        lambda **force: scattergate.annotate_fcs(model, stained[0], path, **force),
        lambda **force: scattergate.write_clr(model, stained[0], path, **force),
        lambda **force: export_gatingml(load_gatingml(gates), path, **force),
    ):
        path.write_text("mine")
        with pytest.raises(InputError, match="already exists"):
            write()
        assert path.read_text() == "mine"
        write(force=True)
        assert path.stat().st_size > 1000


def test_a_simulation_replaces_no_sheet(tmp_path):
    (tmp_path / "samples.csv").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        simulate_experiment(tmp_path)
    assert files_in(tmp_path) == {"samples.csv": b"mine"}


@pytest.mark.parametrize("command", ["apply", "evaluate", "add-gate"])
def test_a_folder_records_its_inputs_and_names_no_local_folder(cli, command, run, gates, tmp_path):
    patient = tmp_path / "Jane Roe"
    files = [tube(patient / day / "A1.fcs", 0.9, seed=seed) for seed, day in enumerate(["day1", "day2"])]
    model, drawn = (Path(shutil.copy(path, patient)) for path in (run / "gate.onnx", gates))
    (patient / "broken.fcs").write_text("FCS3.0")
    samples = [*files, patient / "broken.fcs", patient / "gone.fcs"]
    arguments = {
        "apply": [*samples, "--gates", drawn, "--report", "--fcs"],
        "evaluate": [*samples, "--gates", drawn, "--dye", "FL1-A>2000"],
        "add-gate": [drawn, *samples],
    }[command]
    code, _ = cli(command, model, *arguments, "--parent", "Cells", "--reference", files[0], "--out", tmp_path / "out")
    written = files_in(tmp_path / "out")
    assert code == 1 and [name for name, content in written.items() if b"Jane" in content or "Jane" in name] == []
    record = json.loads(written["scattergate-run.json"])
    checksums = {item["name"]: item["xxh128"] for item in record["inputs"]}
    for name in "day1/A1.fcs", "day2/A1.fcs", "gate.onnx", "drawn.xml":
        assert checksums[name] == xxhash.xxh128((patient / name).read_bytes()).hexdigest()
    assert (record["command"], record["options"]["parent"]) == (command, "Cells")


def test_an_unwritable_subfolder_is_found_before_the_work(cli, commands, tmp_path, monkeypatch, no_work):
    (tmp_path / "fcs").mkdir()
    really_make = Path.mkdir

    def make_unless_in_fcs(path, *arguments, **options):
        if path.parent.name == "fcs":
            raise PermissionError(errno.EACCES, "Permission denied")
        really_make(path, *arguments, **options)

    monkeypatch.setattr(Path, "mkdir", make_unless_in_fcs)
    assert "fcs cannot be written to" in cli(*commands["apply"], "--out", tmp_path)[1]
