import numpy as np
import pytest

from scattergate_flowkit.hierarchy.linear_units import FAR, least_reaching, linear_polygon


def three_decades(values):
    return np.log10(np.clip(values, 1, 1000)) / 3


def test_a_level_is_reached_by_its_raw_value_and_by_no_smaller_one():
    levels = np.arcsinh(np.array([-5000.0, -1, 7, 262_143]))
    raw = least_reaching(np.arcsinh, levels)
    assert (np.arcsinh(raw) >= levels).all()
    assert (np.arcsinh(np.nextafter(raw, -np.inf)) < levels).all()


def test_levels_past_a_scales_ends_take_in_all_outlying_events():
    assert least_reaching(three_decades, np.array([0, 1.1])).tolist() == [-FAR, FAR]


def test_a_slanted_edge_follows_its_curve_and_an_edge_along_an_axis_stays_whole():
    triangle = np.array([[1 / 3, 1], [2 / 3, 2], [2 / 3, 1]])
    x, y = linear_polygon(triangle, [three_decades, None], 30).T
    assert len(x) == 3 + 10
    assert y[:-1] == pytest.approx(np.log10(x[:-1]))
    assert (x[-1], y[-1]) == pytest.approx((100, 1))
