"""Simulated cultures whose cells all look alike, so that only the whole sample shows how many will grow."""

import numpy as np
import pandas as pd
import pytest

import scattergate
from helpers import codes, frame
from scattergate.files.fcs.write import write_fcs
from scattergate.model.landmarks import MOST_LANDMARKS
from scattergate.training.tuning import LANDMARKS

# By count: the shifts of log forward and log side scatter. Cells swell, come back to the control's size, and shrink.
PATH = {100: (0, 0), 80: (0.3, 0.3), 45: (0.15, 0), 8: (0, -0.3), 0: (-0.3, -0.9)}


def culture(folder, name, shift, rng):
    size = rng.normal(0, 0.25, (3000, 1))
    logs = 10 + size + rng.normal(0, 0.12, (3000, 2)) + shift
    write_fcs(folder / f"{name}.fcs", np.exp(logs), ["FSC-A", "SSC-A"], {})
    return str(folder / f"{name}.fcs")


@pytest.fixture(scope="module")
def swelling(tmp_path_factory):
    """Trained on three days that happen not to differ at all."""
    folder = tmp_path_factory.mktemp("swelling")
    rng = np.random.default_rng(0)
    rows = []
    for day in "abc":
        for count, shift in PATH.items():
            control = {100: "live", 0: "dead"}.get(count, "")
            rows.append((culture(folder, f"{day}{count}", shift, rng), day, control, count))
    return scattergate.train(pd.DataFrame(rows, columns=["file", "batch", "control", "cfu_percent"])).model


def test_a_path_that_turns_back_is_followed(swelling, tmp_path):
    rng = np.random.default_rng(1)
    rows = swelling.apply([culture(tmp_path, count, shift, rng) for count, shift in PATH.items()])
    assert [row.viability.percent for row in rows] == pytest.approx(list(PATH), abs=7)


def test_intervals_narrow_near_zero(swelling, tmp_path):
    rng = np.random.default_rng(1)
    healthy, dying, dead = swelling.apply([culture(tmp_path, count, PATH[count], rng) for count in (80, 8, 0)])
    assert healthy.viability.width > dying.viability.width > dead.viability.width
    assert dead.viability.high < dying.viability.low and "below_resolution" not in codes(dying)


@pytest.mark.parametrize("day_effect", [(0.06, 0), (0, -0.06), (-0.07, -0.07), (0.07, 0.07)])
def test_days_that_agreed_by_chance_do_not_argue_a_days_effect_away(swelling, tmp_path, day_effect):
    rng = np.random.default_rng(1)
    rows = swelling.apply([culture(tmp_path, count, np.add(shift, day_effect), rng) for count, shift in PATH.items()])
    assert [row.viability.points_outside(count) for row, count in zip(rows, PATH, strict=True)] == [0] * 5


def test_the_runs_live_control_tells_a_large_culture_from_a_swollen_one(swelling, tmp_path):
    rng = np.random.default_rng(1)
    files = [culture(tmp_path, name, (0.17, 0.17), rng) for name in ("sample", "control")]
    alone = swelling.apply(files)[0].viability
    informed = swelling.apply(pd.DataFrame({"file": files, "control": ["", "live"]}))[0].viability
    assert alone.percent < 92 and informed.percent > 97 and informed.low > alone.low


def test_counts_of_the_cells_that_were_plated_set_what_a_live_control_should_read(rows, tmp_path):
    plated = rows.query("hours == 1").drop(columns="dilution").assign(cells_plated=430)
    model = scattergate.train(plated).model
    frame(0.98).to_csv(tmp_path / "live.csv", index=False)
    (control,) = model.apply(pd.DataFrame({"file": [str(tmp_path / "live.csv")], "control": "live"}))
    assert control.viability.percent == pytest.approx(40, abs=8)


def test_no_experiment_gives_more_landmarks_than_a_model_may_hold():
    cultures = LANDMARKS.most_treated + 2 * LANDMARKS.most_controls
    between = cultures * LANDMARKS.most_ways * LANDMARKS.most_points_a_way
    assert cultures + between + 2 * LANDMARKS.most_mixed * (LANDMARKS.mixture_steps - 1) <= MOST_LANDMARKS
