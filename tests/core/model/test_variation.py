import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from scattergate.model.variation import ControlOffset, Variation


def test_the_expected_offset_and_its_spread_are_those_of_simulated_runs():
    rng = np.random.default_rng(0)
    runs = 200_000
    variation = Variation(*(np.array([[variance]]) for variance in (1.0, 4.0, 0.25, 50.0, 0.0)))
    day, of_live, of_dead, own = rng.normal(size=(4, runs)) * [[1], [2], [2], [2]]
    of_tubes = rng.normal(size=(3, runs)) * (0.25 + 50 / 100) ** 0.5
    controls = np.column_stack([day + of_live + of_tubes[0], day + of_dead + of_tubes[1]])
    sample = day + 0.6 * of_live + 0.3 * of_dead + (1 - 0.6**2 - 0.3**2) ** 0.5 * own + of_tubes[2]
    slopes, squares, *_ = np.linalg.lstsq(controls, sample, rcond=None)

    seen = [ControlOffset("live", np.array([2.0]), 100), ControlOffset("dead", np.array([-1.0]), 100)]
    offset, covariance = variation.given(seen, np.array([[0.6, 0.3]]), 100)
    np.testing.assert_allclose([offset.item(), covariance.item()], [slopes @ [2, -1], squares[0] / runs], rtol=0.02)


@given(st.floats(0, 1), st.floats(0, 1), st.integers(100, 10_000))
def test_controls_never_argue_a_tubes_own_noise_away(model, like_live, rest_like_dead, events):
    variation = model.card.viability.variation
    controls = [ControlOffset(kind, np.zeros(len(variation.day)), 10_000) for kind in ("live", "dead")]
    _, (covariance,) = variation.given(controls, np.array([[like_live, (1 - like_live) * rest_like_dead]]), events)
    assert np.linalg.eigvalsh(covariance - variation.tube).min() > 0
    assert np.linalg.eigvalsh(variation.total(events) - covariance).min() > -1e-9
