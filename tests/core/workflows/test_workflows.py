"""What every workflow promises to a caller that has other things to do, such as an app."""

import os
import signal
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import numpy as np
import pytest
import torch

import scattergate
from helpers import frame, labelled
from scattergate_flowkit import transfer_gate


@pytest.fixture
def workflows(run, rows, gates, stained):
    model = run / "gate.onnx"
    return {
        "train": lambda **options: scattergate.train(rows, **options),
        "screen": lambda **options: scattergate.screen(stained, dye="FL1-A", **options),
        "apply": lambda **options: scattergate.apply(model, stained, **options),
        "evaluate": lambda **options: scattergate.evaluate(model, stained, dye="FL1-A", **options),
        "add-gate": lambda **options: transfer_gate(model, gates, stained, parent="Cells", **options),
    }


@pytest.mark.parametrize("name", ["train", "screen", "apply", "evaluate", "add-gate"])
def test_a_workflow_reports_its_steps_and_stops_when_it_is_cancelled(workflows, name, tmp_path):
    cancel = threading.Event()
    seen = []

    def cancel_at_second_step(steps, total, label):
        for step in steps:
            seen.append(total)
            if len(seen) == 2:
                cancel.set()
            yield step

    with pytest.raises(scattergate.CancelledError):
        workflows[name](progress=cancel_at_second_step, cancel=cancel, out=tmp_path)
    assert len(seen) == 2 and seen[0] >= 3
    assert [path.name for path in tmp_path.iterdir() if not path.name.startswith(".")] == []


def process_settings():
    return (
        dict(os.environ),
        signal.getsignal(signal.SIGTERM),
        list(warnings.filters),
        dict(dict.items(matplotlib.rcParams)),
        np.geterr(),
        np.random.get_state()[1].tolist(),
        torch.get_num_threads(),
        torch.get_rng_state().tolist(),
    )


@pytest.mark.slow
def test_two_trainings_at_once_give_one_model_and_leave_the_process_as_it_was(singlet_model, tmp_path):
    def train(name):
        return scattergate.train(labelled(count=600), label="state", live="alive", out=tmp_path / name).model.onnx

    before = process_settings()
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(train, "ab")
    assert first == second
    assert process_settings() == before


def test_a_command_runs_outside_the_main_thread(cli, run, stained, tmp_path):
    with ThreadPoolExecutor(1) as pool:
        code, printed = pool.submit(cli, "apply", run / "gate.onnx", *stained, "--out", tmp_path).result()
    assert code == 0 and "3 samples: 3 ok" in printed


def test_importing_the_command_line_changes_no_setting_and_loads_no_extra():
    code = (
        "import os, sys; before = dict(os.environ); import scattergate_cli.main;"
        "print(dict(os.environ) == before, {'torch', 'pandas', 'matplotlib', 'flowkit', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["True", "set()"]


def test_a_path_serves_as_a_model_and_anything_else_is_named(run, model, result, tmp_path):
    assert scattergate.apply(str(run / "gate.onnx"), frame(0.5)) == model.apply(frame(0.5))
    with pytest.raises(scattergate.InputError, match=r"A TrainingResult was given as the model.*\.model"):
        scattergate.apply(result, frame(0.5))
