"""Populations are held against the counts in the workspace."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.workspaces import boolean, entry, fcs, polygon, population, rectangle, workspace
from scattergate import InputError
from scattergate_flowkit import drawn_gate

X, Y = np.random.default_rng(1).normal(20_000, 4000, (2, 5000)).astype(np.float32).astype(float)
LARGE = rectangle(("A", 20_000))
HIGH = rectangle(("B", 20_000))
LARGE_COUNT = int((X >= 20_000).sum())


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return fcs(tmp_path_factory.mktemp("counts") / "a.fcs", {"A": X, "B": Y}, DATE="04-JAN-2000")


def gate(sample, name, *populations, **options):
    return drawn_gate(workspace(sample.path.with_name("w.wsp"), entry(sample, *populations, **options)), name)


@pytest.mark.parametrize("share", [0, 0.9, 1.1])
def test_a_parent_with_another_count_stops_the_sample(sample, share):
    recorded = int(LARGE_COUNT * share)
    with pytest.raises(InputError, match=f"{LARGE_COUNT:,} events here and {recorded:,} in the workspace"):
        gate(sample, "Large", population("Large", LARGE, count=recorded))(sample)


def test_so_does_one_under_such_a_gate(sample):
    with pytest.raises(InputError, match=r"Large/High of w\.wsp depends on Large, which cannot"):
        gate(sample, "High", population("Large", LARGE, population("High", HIGH), count=10))(sample)


@given(left=st.integers(12_000, 19_000), size=st.integers(3000, 14_000), place_in_bin=st.sampled_from([0, 0.5]))
def test_a_count_made_on_a_grid_is_allowed_for_a_polygon_and_for_what_depends_on_it(sample, left, size, place_in_bin):
    x, y = (np.floor(np.array([X, Y]) / 1024) + place_in_bin) * 1024
    binned = (x >= left) & (y >= left) & (x + y < 2 * left + size)
    triangle = polygon("A", "B", [(left, left), (left + size, left), (left, left + size)])
    high = population("High", HIGH, count=(~binned & (Y >= 20_000)).sum())
    outside = boolean("Out", "Not", ["In"], high, count=(~binned).sum())

    inside = gate(sample, "High", population("In", triangle, count=binned.sum()), outside)(sample)

    exact = (X >= left) & (Y >= left) & (X + Y < 2 * left + size)  # noqa: SIM300
    assert np.array_equal(inside, ~exact & (Y >= 20_000))


def test_a_polygons_allowance_ends_with_the_events_near_its_edge(sample):
    right_half = polygon("A", "B", [(20_000, 100), (90_000, 100), (90_000, 90_000), (20_000, 90_000)])
    with pytest.raises(InputError, match="binning"):
        gate(sample, "G", population("G", right_half, count=(X >= 20_000 - 1500).sum()))(sample)


def test_events_on_a_rectangles_edge_may_count_either_way(tmp_path):
    sample = fcs(tmp_path / "a.fcs", {"A": np.repeat([100.0, 200.0, 300.0], 50)})
    assert gate(sample, "G", population("G", rectangle(("A", 100, 200)), count=100))(sample).sum() == 50


@pytest.mark.parametrize(("count", "sample_count"), [(None, None), (-1, None), ("", None), (0, 0), (7, -1), (7, 99)])
def test_a_count_that_is_absent_stale_or_of_other_events_is_not_compared(sample, count, sample_count):
    large = gate(sample, "Large", population("Large", LARGE, count=count), count=sample_count)
    assert large(sample).sum() == LARGE_COUNT


def test_a_population_that_cannot_be_reproduced_is_none_with_all_that_depend_on_it(sample):
    wrong = population("Wrong", HIGH, population("Under", HIGH), count=3)
    curly = population("Curly", rectangle(("A", 1), kind="CurlyQuad"))
    right = population("Right", HIGH, count=((X >= 20_000) & (Y >= 20_000)).sum())
    large = population("Large", LARGE, wrong, curly, boolean("Not", "Not", ["Large/Wrong"]), right)

    below = gate(sample, "Large", large).below(sample, [], None, np.ones(sample.event_count, bool))

    assert np.array_equal(below.pop(("Large", "Right")), (X >= 20_000) & (Y >= 20_000))
    assert below == dict.fromkeys(
        [("Large", "Wrong"), ("Large", "Wrong", "Under"), ("Large", "Curly"), ("Large", "Not")]
    )


@pytest.mark.parametrize(("dye", "count", "is_counted"), [("B", None, True), ("Gone", 0, True), ("B", 3, False)])
def test_gates_under_a_dye_gate_are_counted_without_it_unless_its_count_was_wrong(sample, dye, count, is_counted):
    dye_gate = population("Dye", rectangle((dye, 20_000)), population("Large", LARGE), count=count)
    (mask,) = gate(sample, "root", dye_gate).below(sample, [dye], None, np.ones(sample.event_count, bool)).values()
    assert np.array_equal(mask, X >= 20_000) if is_counted else mask is None
