import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import distributed
import numpy as np
import psutil
import pytest

import scattergate
from helpers import events, files_in, read_csv, tube
from scattergate.simulate import write_simulated
from scattergate_flowkit import stored_parent

HEADER = "file,status,events,parent_events,live_percent,viability_percent,viability_low,viability_high,note"


@pytest.fixture(scope="module")
def thousand(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plate")
    for number in range(1000):
        path = tube(folder / f"{number:04d}.fcs", number / 1000, seed=number, events=300)
        if number % 100 == 7:
            path.write_bytes(path.read_bytes()[: number * 10])
    return folder


def test_a_bad_file_gets_a_row_and_the_others_go_on(cli, run, model, tmp_path):
    good = tube(tmp_path / "in" / "good.fcs")
    (tmp_path / "in" / "bad.fcs").write_text("not what it seems" * 9)
    write_simulated(tmp_path / "in" / "none.fcs", events(0.5, 0))
    code, _ = cli("apply", run / "gate.onnx", tmp_path / "in", good, tmp_path / "gone.fcs", "--out", tmp_path)
    bad, fine, none, gone = read_csv(tmp_path / "summary.csv")
    assert code == 1 and ",".join(fine) == HEADER
    assert float(fine["live_percent"]) == round(100 * np.mean(model.predict(events(0.5)[:, :6]) >= 0.5), 2)
    assert "debris and doublets are counted" in fine["note"]
    for row, cause in (bad, "is not an FCS"), (none, "has no events"), (gone, "was not found"):
        assert (row["status"], row["live_percent"]) == ("error", "") and cause in row["note"]


def test_the_stored_parent_is_rebuilt_and_the_sheets_columns_are_copied(cli, singlet_model, stained, tmp_path):
    (tmp_path / "s.csv").write_text(f"file,dose,note\n{stained[0]},5,mine\n")
    assert cli("apply", singlet_model, tmp_path / "s.csv", "--out", tmp_path)[0] == 0
    (row,) = read_csv(tmp_path / "summary.csv")
    assert 3200 < int(row["parent_events"]) < 3600 and (row["dose"], row["sheet_note"]) == ("5", "mine")


def test_files_of_one_name_keep_their_own_outputs(cli, run, tmp_path):
    files = tube(tmp_path / "a" / "x.fcs", 0.1), tube(tmp_path / "b" / "x.fcs", 0.9)
    assert cli("apply", run / "gate.onnx", *files, "--fcs", "--clr", "--out", tmp_path / "out")[0] == 0
    low, high = (np.loadtxt(tmp_path / "out" / "clr" / name / "x.csv", delimiter=",", skiprows=1) for name in "ab")
    assert low[:, 0].mean() < 0.4 < high[:, 0].mean() and len(list(tmp_path.glob("out/fcs/*/x.fcs"))) == 2


def test_an_input_is_never_overwritten(cli, run, tmp_path):
    path, sheet = tube(tmp_path / "fcs" / "a.fcs"), tmp_path / "summary.csv"
    sheet.write_text("file\nfcs/a.fcs\n")
    before = path.read_bytes(), sheet.read_bytes()
    for arguments in [path, "--fcs"], [sheet]:
        code, printed = cli("apply", run / "gate.onnx", *arguments, "--out", tmp_path)
        assert code == 2 and "is an input" in printed
    assert (path.read_bytes(), sheet.read_bytes()) == before


@pytest.mark.skipif(sys.platform == "win32", reason="It needs ulimit.")
def test_a_full_disk_is_one_line_and_leaves_nothing(run, tmp_path):
    command = [sys.executable, "-m", "scattergate_cli", "apply", run / "gate.onnx", tube(tmp_path / "a.fcs"), "--fcs"]
    limited = ["bash", "-c", 'ulimit -f 20; exec "$@"', "-", *command, "--out", tmp_path / "out"]
    done = subprocess.run(limited, capture_output=True, text=True)
    assert done.returncode == 2 and len(done.stderr.splitlines()) == 1 and "free space" in done.stderr
    assert "out/fcs/a.fcs" in done.stderr and not (tmp_path / "out").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such file name.")
def test_users_text_stays_text(cli, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = [tube(Path(name), seed=seed) for seed, name in enumerate(["=SUM(A1).fcs", "<b>$x^{$.fcs"])]
    assert cli("apply", run / "gate.onnx", *names, "--report", "--out", "out")[0] == 0
    page = Path("out/report.html").read_text()
    assert read_csv(Path("out/summary.csv"))[0]["file"] == "'=SUM(A1).fcs"
    assert "&lt;b&gt;$x" in page and "<b>$x" not in page


@pytest.mark.slow
def test_a_killed_run_goes_on_and_gives_the_same_summary(cli, run, thousand, tmp_path):
    command = ["apply", run / "gate.onnx", thousand, "--clr", "--out"]
    assert cli(*command, tmp_path / "whole")[0] == 1
    statuses = [row["status"] for row in read_csv(tmp_path / "whole" / "summary.csv")]
    assert (len(statuses), statuses.count("error")) == (1000, 10)

    journal = tmp_path / "killed" / ".scattergate-progress"
    with subprocess.Popen(
        [sys.executable, "-m", "scattergate_cli", *command, journal.parent], stdout=subprocess.PIPE
    ) as process:
        while process.poll() is None and not (journal.exists() and journal.read_bytes().count(b"\n") > 400):
            time.sleep(0.005)
        process.kill()
        process.communicate(timeout=60)  # The pipe closes only once no worker is left.
    assert not (journal.parent / "summary.csv").exists()
    next(journal.parent.rglob("0000.csv")).unlink()
    before = {path.name: path.stat().st_mtime_ns for path in journal.parent.rglob("*.csv")}
    cli(*command, journal.parent)
    assert sum((journal.parent / "clr" / name).stat().st_mtime_ns == stamp for name, stamp in before.items()) >= 390
    assert (journal.parent / "summary.csv").read_bytes() == (tmp_path / "whole" / "summary.csv").read_bytes()
    assert len(list((journal.parent / "clr").iterdir())) == 990
    assert not journal.exists()


@pytest.mark.slow
def test_any_executor_gives_the_same_rows(singlet_model, stained):
    model = scattergate.load(singlet_model)
    parent = stored_parent(model)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert model.apply(stained, parent=parent, executor=pool) == model.apply(stained, parent=parent)


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_summary_when_a_worker_is_killed(cli, run, thousand, tmp_path):
    command = ["apply", run / "gate.onnx", *sorted(thousand.iterdir())[:300], "--out"]
    cli(*command, tmp_path / "local")
    journal, killed = tmp_path / "dask" / ".scattergate-progress", []
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:

        def kill_one():
            for _ in range(6000):
                if journal.exists():
                    killed.append(psutil.Process(cluster.workers[0].pid).kill())
                    return
                time.sleep(0.005)

        threading.Thread(target=kill_one, daemon=True).start()
        cli(*command, journal.parent, "--scheduler", cluster.scheduler_address)
    assert killed and (journal.parent / "summary.csv").read_bytes() == (tmp_path / "local" / "summary.csv").read_bytes()


@pytest.fixture
def stopped(run, tmp_path):
    """Stops an apply of four files after three. Returns a way to run it again, which says how many are left to do."""
    files = [
        tube(tmp_path / f"{number}.fcs", number / 4, seed=number, gains=(1 + (number == 1), 1)) for number in range(4)
    ]

    def apply(stop_after=None, model="gate.onnx", **options):
        totals = []

        def progress(steps, total, label):
            totals.append(total)
            for done, step in enumerate(steps):
                if done == stop_after:
                    raise KeyboardInterrupt
                yield step

        with ThreadPoolExecutor(1) as in_order:
            rows = scattergate.apply(
                run / model, files, out=tmp_path / "out", clr=True, progress=progress, executor=in_order, **options
            )
        return totals[0], rows

    return apply, files


def test_python_goes_on_where_it_was_stopped_with_the_same_results(stopped, run, tmp_path):
    apply, files = stopped
    with pytest.raises(KeyboardInterrupt):
        apply(stop_after=3)
    left, rows = apply()
    whole = scattergate.apply(run / "gate.onnx", files, out=tmp_path / "whole", clr=True)
    assert left == 1 and [row.result for row in rows] == [row.result for row in whole]
    assert rows[1].status == "unfamiliar" and files_in(tmp_path / "out") == files_in(tmp_path / "whole")


@pytest.mark.parametrize("change", [{"model": "stage1.onnx"}, {"allow_unfamiliar": True}, {"fcs": True}])
def test_another_job_is_not_resumed(stopped, change, tmp_path):
    apply, _ = stopped
    with pytest.raises(KeyboardInterrupt):
        apply(stop_after=3)
    assert apply(**change)[0] == 4
    assert [name for name in files_in(tmp_path / "out") if name.startswith(".")] == []


def test_a_changed_file_is_done_again(stopped, model):
    apply, files = stopped
    with pytest.raises(KeyboardInterrupt):
        apply(stop_after=3)
    for path in files:
        tube(path, 0.9, events=2000)
    left, rows = apply()
    assert left == 4 and rows == model.apply(files)


def test_a_parent_that_is_a_function_is_never_resumed(stopped):
    apply, _ = stopped

    def everything(sample):
        return np.ones(sample.event_count, bool)

    with pytest.raises(KeyboardInterrupt):
        apply(stop_after=3, parent=everything)
    assert apply(parent=everything)[0] == 4


def test_an_interrupted_replacement_leaves_the_earlier_run_whole(stopped, tmp_path):
    apply, _ = stopped
    apply(model="stage1.onnx")
    earlier = files_in(tmp_path / "out")
    with pytest.raises(KeyboardInterrupt):
        apply(stop_after=3, force=True)
    assert earlier.items() <= files_in(tmp_path / "out").items()
    assert apply(force=True)[0] == 1


def test_files_that_are_written_need_a_folder(model):
    with pytest.raises(scattergate.InputError, match="need out="):
        model.apply("a.fcs", fcs=True)
