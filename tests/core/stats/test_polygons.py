import numpy as np
from flowutils.gating import points_in_polygon
from hypothesis import given, settings
from hypothesis import strategies as st

from scattergate.stats.polygons.fit import best_chain, best_polygon, in_chain
from scattergate.stats.polygons.shape import has_crossing_edges

NOTCHED = np.array([[0.1, 0.1], [0.9, 0.2], [0.8, 0.9], [0.5, 0.45], [0.2, 0.8]])


@settings(max_examples=10)
@given(st.integers(0, 999), st.sampled_from([1e-2, 1, 1e6]), st.floats(0, 3))
def test_a_notched_polygon_is_found_again_at_any_scale_and_slant(seed, scale, slant):
    rng = np.random.default_rng(seed)
    square = rng.random((8000, 2))
    is_inside = points_in_polygon(NOTCHED, square).astype(bool)
    events = square @ [[scale, slant], [0, 1]]
    polygon = best_polygon(events[:4000], (0, 1), np.where(is_inside[:4000], 1.0, -1.0))
    assert np.mean(polygon.holds(events[4000:]) == is_inside[4000:]) > 0.96
    assert np.array_equal(polygon.holds(events), points_in_polygon(polygon.vertices, events).astype(bool))
    assert len(polygon.vertices) <= 12 and not has_crossing_edges(polygon.vertices)


def test_a_chain_finds_the_channels_that_matter():
    events = np.random.default_rng(0).random((8000, 5))
    is_inside = (events[:, 0] > events[:, 3] - 0.2) & (events[:, 1] + events[:, 4] < 1.3)
    chain = best_chain(events[:4000], np.where(is_inside[:4000], 1.0, -1.0), 2)
    assert {polygon.pair for polygon in chain} == {(0, 3), (1, 4)}
    assert np.mean(in_chain(chain, events[4000:]) == is_inside[4000:]) > 0.98


def test_events_that_all_belong_inside_or_outside_or_lie_on_one_line_get_polygons():
    events = np.random.default_rng(0).random((500, 3))
    events[:, 2] = 0
    assert in_chain(best_chain(events, np.ones(500), 2), events).mean() > 0.99
    assert in_chain(best_chain(events, -np.ones(500), 2), events).mean() < 0.01
    is_high = events[:, 0] > 0.5
    assert np.mean(best_polygon(events, (0, 2), is_high - 0.5).holds(events) == is_high) > 0.99


def test_crossing_edges_are_noticed():
    assert has_crossing_edges(NOTCHED[[0, 2, 1, 3, 4]]) and not has_crossing_edges(NOTCHED)
