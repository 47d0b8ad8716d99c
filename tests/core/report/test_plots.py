"""What the plots draw, read back from their figures."""

import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from scattergate.files.entry import Entry
from scattergate.labels.stain import Stain
from scattergate.model.viability import Target, Viability
from scattergate.report import dye_plots, event_plots, sample_plots
from scattergate.report.condition_plots import over_conditions
from scattergate.report.findings import Cloud, ShownSample
from scattergate.report.gallery import thumbnail
from scattergate.report.plate_map import plate_maps
from scattergate.report.sample_plots import LIVE, VIABILITY
from scattergate.stats.gated import GatedEvents, Novelty
from scattergate.stats.metrics import Scored
from scattergate.stats.polygons.shape import Polygon


def shown(live, viability=None, *, well="", folder="plate", stain=None, **sheet):
    interval = None if viability is None else Viability(viability, viability - 5, viability + 8)
    return ShownSample("a.fcs", Entry("a.fcs", Path(folder, "a.fcs"), **sheet), well, live, interval, stain)


def lines_of(ax):
    return {line.get_label(): line.get_xydata().tolist() for line in ax.lines if line.get_label()[0] != "_"}


def test_the_plate_map_has_each_viability_in_its_well():
    (plot,) = plate_maps([shown(90, 81, well="A1"), shown(40, 12, well="c07"), shown(50, well="H12")])
    ax, colour_bar = plot.figure.axes
    expected = np.full((8, 12), np.nan)
    expected[0, 0], expected[2, 6] = 81, 12
    np.testing.assert_array_equal(ax.images[0].get_array().filled(np.nan), expected)
    assert {text.get_position(): text.get_text() for text in ax.texts} == {(0, 0): "81", (6, 2): "12", (11, 7): "x"}
    assert colour_bar.get_ylabel() == "Viability (%)"


def test_without_any_viability_the_plate_map_says_that_it_shows_live_percent():
    (plot,) = plate_maps([shown(90, well="A1"), shown(40, well="P24")])
    ax, colour_bar = plot.figure.axes
    assert ax.images[0].get_array()[15, 23] == 40 and colour_bar.get_ylabel() == "Cells in the gate (%)"


def test_two_plates_are_never_drawn_as_one():
    assert not list(plate_maps([shown(90, well="A1"), shown(40, well="A1"), shown(10, well="A2")]))
    (plot,) = plate_maps([shown(10 * n, well=f"A{n}", folder="monday" if n < 3 else "tuesday") for n in (1, 2, 3, 4)])
    assert [ax.images[0].get_array().compressed().tolist() for ax in plot.figure.axes[:2]] == [[10, 20], [30, 40]]


def test_each_figure_stands_against_its_count_with_its_interval():
    samples = [shown(70, 60, cfu=55), shown(30, 20, cfu=10), shown(85, 90, cfu=130, control="live"), shown(1, 10)]
    (viability,) = next(sample_plots.against_truth(samples, VIABILITY, Target.PLATE_COUNT)).figure.axes
    (live,) = next(sample_plots.against_truth(samples, LIVE, Target.PLATE_COUNT)).figure.axes
    assert lines_of(viability) == {"Treated": [[55, 60], [10, 20]], "Control": [[100, 90]]}
    assert lines_of(live) == {"Treated": [[55, 70], [10, 30]], "Control": [[100, 85]]}
    assert viability.collections[0].get_segments()[0].tolist() == [[55, 55], [55, 68]]


def test_a_viability_that_stands_for_plate_counts_is_not_set_against_a_stain():
    samples = [shown(70, 60, stain=99), shown(30, 20, stain=97)]
    assert not list(sample_plots.against_truth(samples, VIABILITY, Target.PLATE_COUNT))
    (plot,) = sample_plots.against_truth(samples, LIVE, Target.PLATE_COUNT)
    assert [(ax.get_xlabel(), ax.get_ylabel()) for ax in plot.figure.axes] == [("Stain (%)", "Cells in the gate (%)")]


def test_doses_with_units_stand_in_their_true_order():
    doses = {"1M": 2, "0": 95, "20mM": 60, "1000 mM": 4, "500µM": 90}
    (plot,) = over_conditions([shown(live, condition={"H2O2": dose}) for dose, live in doses.items()], [LIVE])
    (ax,) = plot.figure.axes
    assert [label.get_text() for label in ax.get_xticklabels()] == ["0", "0.5", "20", "1000"]
    assert lines_of(ax) == {LIVE.label: [[0, 95], [1, 90], [2, 60], [3, 3]]} and ax.get_xlabel() == "H2O2 (mM)"


def test_no_line_passes_through_a_dose_whose_viability_was_withheld():
    cells = [("0", 95), ("10", None), ("100", 8)]
    (plot,) = over_conditions([shown(80, viability, condition={"dose": d}) for d, viability in cells], [VIABILITY])
    np.testing.assert_array_equal(lines_of(plot.figure.axes[0])["Viability"], [[0, 95], [1, np.nan], [2, 8]])


def test_each_time_has_its_own_line():
    cells = [("0", "2 h", 80), ("5", "2 h", 10), ("0", "0.5 h", 90), ("5", "0.5 h", 50)]
    (plot,) = over_conditions([shown(0, v, condition={"time": t, "dose": d}) for d, t, v in cells], [VIABILITY])
    assert lines_of(plot.figure.axes[0]) == {
        "time 0.5 h Viability": [[0, 90], [1, 50]],
        "time 2 h Viability": [[0, 80], [1, 10]],
    }


@pytest.mark.parametrize("batches", [("1", "1"), ("1", "2")])
def test_two_species_are_never_averaged_into_one_line(batches):
    cells = [("Cg", "0", 90), ("Cg", "5", 80), ("Sc", "0", 94), ("Sc", "5", 10)]
    samples = [shown(0, v, batch=batches[kind == "Sc"], condition={"kind": kind, "mM": d}) for kind, d, v in cells]
    (plot,) = over_conditions(samples, [VIABILITY])
    assert lines_of(plot.figure.axes[0]) == {"Cg Viability": [[0, 90], [1, 80]], "Sc Viability": [[0, 94], [1, 10]]}


def test_a_control_that_was_killed_by_heat_is_not_averaged_with_the_untreated():
    cells = [("0", "live", 96), ("0", "dead", 1), ("5", "", 40)]
    (plot,) = over_conditions([shown(0, v, control=c, condition={"dose": d}) for d, c, v in cells], [VIABILITY])
    assert lines_of(plot.figure.axes[0]) == {"Viability": [[0, 96], [1, 40]]}


def test_long_titles_do_not_overlap():
    samples = []
    for strain in range(10):
        name = f"Candida glabrata ATCC 2001 with a deletion in gene number {strain}"
        samples += [shown(0, 50, condition={"strain": name, "dose": dose}) for dose in ("0", "1", "10")]
    (plot,) = over_conditions(samples, [VIABILITY])
    plot.figure.draw_without_rendering()
    boxes = [ax.title.get_window_extent() for ax in plot.figure.axes if ax.get_visible()]
    assert len(boxes) == 10 and all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_names_that_start_with_a_number_are_not_plotted_as_doses():
    assert not list(over_conditions([shown(50, condition={"clone": name}) for name in ("5C", "7B")], [LIVE]))


def test_the_confusion_matrix_has_labels_down_and_calls_across():
    labels, calls = np.array([0, 0, 0, 1, 1]), np.array([0, 1, 1, 1, 1])
    scored = Scored(["live", "dead"], np.ones((5, 2)), labels, np.array([0.9, 0.4, 0.3, 0.2, 0.1]), calls)
    (plot,) = event_plots.curves_and_confusion(scored)
    roc, _, matrix = plot.figure.axes
    assert {text.get_position(): text.get_text() for text in matrix.texts} == {
        (0, 0): "1",
        (1, 0): "2",
        (0, 1): "0",
        (1, 1): "2",
    }
    assert roc.lines[-1].get_xydata().tolist() == [[0, pytest.approx(1 / 3)]]


def test_the_stains_line_stands_at_its_level():
    stain = Stain("PI", 1000, True, "", frozenset(), np.geomspace(10, 1e5, 500), np.arange(500.0))
    (plot,) = dye_plots.dye_against_size([stain], "FSC-A")
    cloud, _ = plot.figure.axes
    for ax in plot.figure.axes:
        ticks = {label.get_text(): place for label, place in zip(ax.get_yticklabels(), ax.get_yticks(), strict=True)}
        assert ax.lines[0].get_ydata()[0] == pytest.approx(ticks["1,000"])
    assert (cloud.get_title(), cloud.get_xlabel(), cloud.get_ylabel()) == ("Level 1,000, found", "FSC-A", "PI")


def test_the_outline_follows_the_gate_and_mistakes_stand_where_they_lie():
    scatter = np.random.default_rng(0).uniform(0, 100, (10_000, 2))
    entry = Entry("a.fcs", Path("a.fcs"))
    tube = GatedEvents("a.fcs", entry, Novelty.NEW, scatter[:, 1] < 60, scatter[:, 1] < 40, scatter, {}, {})
    (plot,) = dye_plots.outline_and_mistakes([tube], Polygon((0, 1), scatter[:3]), ("FSC-A", "SSC-A"))
    gate, mistakes = plot.figure.axes
    assert gate.collections[0].get_paths()[0].vertices[:, 1].max() == pytest.approx(40, abs=3)
    heights = {line.get_label(): line.get_ydata() for line in mistakes.lines}
    assert 40 <= heights["live, lost"].min() < heights["live, lost"].max() < 60 and not len(heights["dead, let in"])


def test_a_thumbnail_has_each_cell_in_its_place_and_its_colour():
    cloud = Cloud("a.fcs", np.array([[0.0, 0], [10, 500]]), np.array([True, False]))
    pixels = np.array(Image.open(io.BytesIO(thumbnail(cloud, np.array([[0, 10], [0, 10]])))).convert("RGB"))
    assert (pixels[-1, 0].tolist(), pixels[0, -1].tolist()) == ([0, 114, 178], [213, 94, 0])
    assert np.count_nonzero((pixels != 255).any(axis=2)) == 2
