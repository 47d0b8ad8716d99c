import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import events
from scattergate.model.signals import Signals

HEIGHTS = Signals([1, 4], [1.0, 1.0])


def test_a_shape_has_the_middles_the_steps_between_bands_and_the_log_odds():
    log_forward = np.linspace(5, 6, 10_001)
    values = np.exp(np.column_stack([log_forward, 2 * log_forward])).astype(np.float32)
    shape = Signals([0, 1], [1.0, 1.0]).shape(values, np.full(len(values), 0.75))
    steps = np.diff([0.075, 0.175, 0.325, 0.5, 0.675, 0.825, 0.925])
    assert shape == pytest.approx([5.5, 11, 5.5, *steps, *2 * steps, *steps, np.log(3)], abs=1e-3)


@given(st.floats(0.1, 10), st.floats(0.1, 10), st.integers(100, 400))
def test_a_gain_moves_the_middles_alone(forward, side, count):
    values = events(0.5, count)[:, :6]
    p_live = np.full(count, 0.5)
    gains = np.array([forward] * 3 + [side] * 3, np.float32)
    moved = HEIGHTS.shape(values * gains, p_live) - HEIGHTS.shape(values, p_live)
    assert moved == pytest.approx([*np.log([forward, side, side / forward]), *[0] * 19], abs=1e-4)


def test_zero_and_negative_scatter_and_a_certain_gate_give_a_finite_shape():
    values = events(0.5)[:, :6]
    values[::2] *= -1
    values[::3] = 0
    assert np.isfinite(HEIGHTS.shape(values, (values[:, 0] > 0).astype(np.float32))).all()
