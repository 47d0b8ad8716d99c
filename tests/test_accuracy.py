"""The documented figures, held to their targets. Most need the public data."""

import pytest

from benchmarks import accuracy

pytestmark = pytest.mark.slow


def test_glabrata_on_held_out_days(data):
    found = accuracy.held_out_days("yeast-glabrata")
    assert found["auc"] >= 0.90 and found["live_error"] <= 24 and found["viability_error"] <= 10
    assert found["answered"] >= 0.9 and found["covered"] >= 0.85 and found["width"] < 40


def test_cerevisiae_is_withheld_or_covered(data):
    found = accuracy.held_out_days("yeast-cerevisiae")
    assert found["answered"] == 0 or found["covered"] >= 0.85


def test_shuffled_counts_give_no_curve(data):
    assert accuracy.shuffled_counts(2)["without_curve"] == 2


def test_real_tubes_pass_and_fail_the_checks_as_they_should(data):
    found = accuracy.sample_checks()
    assert (found["other_voltage_refused"], found["ok_when_doubled"], found["ok_when_wider"]) == (8, 0, 0)
    assert found["mixtures_ok"] == found["mixtures_covered"] == 5 and found["aligned_rank_correlation"] < -0.9


def test_intervals_cover_new_simulated_days():
    assert 0.85 <= accuracy.simulated_coverage()["covered"] <= 0.97


def test_hct116_matches_the_paper(data):
    found, three = accuracy.hct116(), accuracy.hct116_three_classes()
    assert found["auc"] >= 0.97 and found["f1"] >= 0.92 and three["accuracy"] >= 0.885 and three["early_f1"] >= 0.56
    assert found["mixtures_ok"] == 1 and found["mixtures_viability_error"] <= 3


def test_t_cells_from_a_stain_without_a_level(data):
    found = accuracy.t_cells()
    assert found["auc"] >= 0.94 and found["labels_agree"] >= 0.97


def test_the_portable_form_agrees_on_real_events(data):
    found = accuracy.portable_form()
    for name, least in ("glabrata", 0.97), ("t_cells", 0.95), ("hct116", 0.97):
        assert (
            found[f"{name}_agreement"] >= least
            and found[f"{name}_polygons"] <= 24
            and found[f"{name}_largest_shift"] <= 2
        )
