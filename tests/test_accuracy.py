"""The documented figures, held to their targets. Most need the public data."""

import pytest

from benchmarks import accuracy, plate_counts

pytestmark = pytest.mark.slow


def test_a_model_holds_in_other_months(data):
    found = plate_counts.other_months()
    assert not any(count for name, count in found.items() if name.endswith("confidently_wrong"))
    for name in "with_controls", "november_with_controls":
        assert found[f"{name}_answered"] >= 0.7 and found[f"{name}_error"] <= 10
    assert found["untreated_kept"] >= 85 and found["killed_kept"] <= 15


def test_glabrata_on_held_out_days(data):
    found = plate_counts.held_out_days("yeast-glabrata")
    assert found["error_with_silence_as_guess"] <= 10
    assert found["answered"] >= 0.9 and found["covered"] >= 0.85 and found["width"] < 40
    assert found["auc"] >= 0.90 and found["untreated_kept"] >= 85 and found["killed_kept"] <= 15


def test_cerevisiae_is_withheld_or_covered(data):
    found = plate_counts.held_out_days("yeast-cerevisiae")
    assert found["answered"] == 0 or (found["covered"] >= 0.85 and found["confidently_wrong"] == 0)


def test_shuffled_counts_give_no_viability(data):
    assert plate_counts.shuffled_counts(2)["without_viability"] == 2


def test_real_tubes_pass_and_fail_the_checks_as_they_should(data):
    found = plate_counts.sample_checks()
    assert (found["other_voltage_refused"], found["ok_when_doubled"], found["ok_when_wider"]) == (8, 0, 0)
    assert found["aligned_rank_correlation"] < -0.9 and found["mixtures_with_controls_largest_error"] <= 10
    for name in "mixtures_of_training", "mixtures_with_controls":
        assert found[f"{name}_answered"] == found[f"{name}_covered"] == 1
    assert found["mixtures_alone_over_10_points_off"] == 0
    assert found["cerevisiae_viabilities_with_controls"] == found["cerevisiae_without_controls_confidently_wrong"] == 0


def test_intervals_cover_new_simulated_days():
    found = plate_counts.simulated_coverage()
    assert 0.85 <= found["with_controls_covered"] <= 0.97 and 0.85 <= found["without_controls_covered"] <= 0.97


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
