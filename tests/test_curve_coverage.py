"""The LD50s' documented figures, held to their targets."""

import pytest

from benchmarks import kill_curves

pytestmark = pytest.mark.slow


def test_intervals_cover_and_equal_groups_are_rarely_called_different():
    """The benchmark has 200 experiments, each with its own model. To save time, here are 40, and ten share one."""
    for found in kill_curves.simulated_coverage(40, each_model=10).values():
        assert 0.85 <= found["covered"] <= 0.97 and found["answered"] >= 0.9
        assert found["same_called_different"] <= 0.12 and found["larger_called_different"] <= 0.12
        assert found["tougher_called_different"] >= 0.8


def test_the_ld50_of_real_plates_agrees_with_an_independent_fit(data):
    found = kill_curves.glabrata_plates()
    assert found["ld50_low"] < found["independent_ld50"] < found["ld50_high"]
    assert found["ld50"] == pytest.approx(found["independent_ld50"], rel=0.2)
    estimated = kill_curves.glabrata_estimates()
    assert estimated["ld50_low"] < found["independent_ld50"] < estimated["ld50_high"]
