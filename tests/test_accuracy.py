"""The documented figures, held to their targets. Most need the public data."""

import pandas as pd
import pytest

from benchmarks import accuracy, dye_panels, first_folder, plate_counts

pytestmark = pytest.mark.slow


def test_a_model_holds_in_other_months(data):
    found = plate_counts.other_months()
    assert not any(count for name, count in found.items() if name.endswith("confidently_wrong"))
    for name in "with_controls", "november_with_controls":
        assert found[f"{name}_answered"] >= 0.7 and found[f"{name}_error"] <= 10
    assert found["untreated_kept"] >= 85 and found["killed_kept"] <= 15


def test_glabrata_on_held_out_days(data):
    """One tube of the twelve is 8% of coverage, so this is the median of three seeds."""
    found = pd.DataFrame(plate_counts.held_out_days("yeast-glabrata", seed) for seed in range(3)).median()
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
    """The benchmark has 50 experiments. These are its first 15, to keep the checks short."""
    found = plate_counts.simulated_coverage(15)
    assert 0.85 <= found["with_controls_covered"] <= 0.97 and 0.85 <= found["without_controls_covered"] <= 0.97


def test_hct116_matches_the_paper(data):
    found, three = accuracy.hct116(), accuracy.hct116_three_classes()
    assert found["auc"] >= 0.97 and found["f1"] >= 0.92 and three["accuracy"] >= 0.885 and three["early_f1"] >= 0.56
    assert found["mixtures_ok"] == 1 and found["mixtures_viability_error"] <= 3


def test_t_cells_from_a_stain_without_a_level(data):
    found = accuracy.t_cells()
    assert found["auc"] >= 0.94 and found["labels_agree"] >= 0.97


def test_dye_panels_on_held_out_batches(data):
    found = dye_panels.held_out_batches(seeds=1)
    means, tubes = found["mean of sets"], found["all tubes"]
    assert means["misplaced"] <= 9 and all(row["misplaced"] < row["no_gate_misplaces"] for row in found.values())
    assert means["error"] <= 3 and tubes["answered"] >= 0.8 and tubes["covered"] >= 0.8
    assert means["half_dead_error"] <= 6 and tubes["half_dead_confidently_wrong"] == 0


def test_levels_and_unstained_tubes_are_found_in_every_panel(data):
    for figures in dye_panels.found_levels().values():
        assert figures["labels_agree"] >= 0.95 and figures["left_out"] == figures["unstained"]


def test_the_populations_that_suffer_are_named_and_the_hierarchy_helps_them(data):
    found = dye_panels.downstream_populations()
    for name in "CD8_CD69", "DC":
        lost, _, verdict = found["with_hierarchy"][name]
        assert verdict == "not safe" and lost < found["without"][name][0] - 3


def test_three_polygons_close_half_the_gap_from_a_convex_one(data):
    for figures in dye_panels.sorter_chains(lengths=[3]).values():
        assert figures["chain_of_3"] <= (figures["convex_polygon"] + figures["network"]) / 2


def test_empty_detectors_help_and_the_dyes_neighbours_are_refused(data):
    found = dye_panels.empty_detectors()
    assert found["with_empty_auc"] >= 0.97 and len(found["refused"]) == 8


def test_the_portable_form_agrees_on_real_events(data):
    found = accuracy.portable_form()
    for name, least in ("glabrata", 0.97), ("t_cells", 0.95), ("hct116", 0.97):
        assert (
            found[f"{name}_agreement"] >= least
            and found[f"{name}_polygons"] <= 24
            and found[f"{name}_largest_shift"] <= 2
        )


def test_the_found_parent_keeps_dead_and_live_cells(data):
    found = first_folder.found_parents()
    assert all(min(found[name]["dead"], found[name]["live"]) >= 85 for name in first_folder.MAMMALIAN)
    assert all(found[name]["most_of_killed_lost"] < 15 for name in ("yeast-glabrata", "yeast-cerevisiae"))


def test_a_model_of_one_day_gates_the_others_at_their_own_gains(data):
    assert all(gated >= 22 for gated, _ in first_folder.aurora_days().values())


def test_live_percent_holds_at_other_gains(data):
    for figures in first_folder.other_gains(draws=1).values():
        assert figures["within_3"] == figures["tubes"] and figures["dead_over_30"] == 0


def test_proposals_against_the_dye(data):
    medians = first_folder.proposals()["median"]
    assert medians["live_kept"] >= 80 and medians["dead_removed"] >= 85
