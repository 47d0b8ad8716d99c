import numpy as np
import pytest

from scattergate_flowkit.portable.branches import Events, Leaf, Line, Split, answers, split_count
from scattergate_flowkit.portable.mimic import fit_mimic
from scattergate_flowkit.portable.refit import refit_hard, refit_soft

pytestmark = pytest.mark.filterwarnings("error")


def uniform(count, channels, seed=0):
    return np.random.default_rng(seed).random((count, channels))


def agreement(tree, rule, channels):
    unseen = uniform(20_000, channels, seed=1)
    return np.mean(answers(tree, unseen.T) == rule(unseen))


def above_a_slope(points):
    return points[:, 3] > 0.2 + 0.5 * points[:, 1]


def test_one_straight_edge_takes_one_split_on_its_own_channels():
    points = uniform(5_000, 4)
    tree = fit_mimic(points, above_a_slope(points))
    assert split_count(tree) == 1
    assert tree.line.pair == (1, 3)
    assert agreement(tree, above_a_slope, 4) > 0.995


def test_a_disc_is_enclosed_although_no_one_line_helps():
    def in_disc(points):
        return np.hypot(points[:, 0] - 0.5, points[:, 1] - 0.5) < 0.35

    points = uniform(10_000, 2)
    assert agreement(fit_mimic(points, in_disc(points)), in_disc, 2) > 0.985


@pytest.mark.slow
def test_an_edge_across_many_channels_stops_at_24_splits():
    def past_the_diagonal(points):
        return points.sum(axis=1) > 2

    points = uniform(20_000, 4)
    tree = fit_mimic(points, past_the_diagonal(points))
    assert split_count(tree) == 24
    assert agreement(tree, past_the_diagonal, 4) > 0.93


def test_constant_and_repeated_channels_do_no_harm():
    values = uniform(2_000, 1)[:, 0]
    points = np.column_stack([np.full(2_000, 0.5), values, values])
    tree = fit_mimic(points, values > 0.3)
    assert np.mean(answers(tree, points.T) == (values > 0.3)) > 0.995


def test_a_hard_refit_moves_a_split_to_the_right_channels():
    points = uniform(3_000, 4)
    astray = Split(Line((0, 2), np.array([1.0, 0]), -0.5), Leaf(False), Leaf(True))
    inside = points[:, 0] + 4 * points[:, 3] > 2.5
    refitted = refit_hard(astray, Events(points.T, inside))
    assert refitted.line.pair == (0, 3)
    assert np.mean(answers(refitted, points.T) == inside) > 0.95


def test_a_soft_refit_brings_two_lines_onto_a_corner():
    def in_corner(points):
        return (points[:, 0] > 0.4) & (points[:, 1] > 0.6)

    second = Split(Line((0, 1), np.array([0.3, 1]), -0.6), Leaf(False), Leaf(True))
    askew = Split(Line((0, 1), np.array([1, -0.3]), -0.4), Leaf(False), second)
    points = uniform(5_000, 2)
    refitted = refit_soft(askew, Events(points.T, in_corner(points)), np.geomspace(6, 60, 20), 5_000)
    assert agreement(askew, in_corner, 2) < 0.9
    assert agreement(refitted, in_corner, 2) > 0.995
