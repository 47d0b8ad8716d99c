"""One group's curve. Its batches share a shape, and each has its own LD50 and its own untreated survival."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import OptimizeResult, brentq, least_squares
from scipy.special import expit

from scattergate.model.viability import NORMAL_90
from scattergate.stats.kill.cultures import Culture, root_of
from scattergate.stats.kill.tuning import LEANING, NOISE, OPEN_BEYOND_FACTOR

# The parameters are the mean log LD50, the log slope, the plateau, each batch's root of untreated survival, and the
# offset of each batch's log LD50 but the last. The offsets sum to zero.
_SHARED = 3
_FIRST_PLATEAU = 0.2
_LARGEST_LOG_SLOPE = 6.0


@dataclass(frozen=True)
class Shape:
    """A log-logistic curve, which may level off at a `plateau`. At the LD50 it is a half, whatever the plateau."""

    slope: float
    plateau: float

    def survival(self, log_excess: np.ndarray) -> np.ndarray:
        """As a share of untreated survival, at these logs of dose over LD50."""
        falling = expit(math.log(1 - 2 * self.plateau) - self.slope * log_excess)
        return self.plateau + (1 - self.plateau) * falling


@dataclass(frozen=True)
class Reach:
    """How far a 90% interval of the mean log LD50 extends. A side that never closes is infinite."""

    below: float
    above: float


@dataclass(frozen=True)
class Fit:
    """
    log_ld50s, tops: each batch's. A top is its untreated survival, as a share.
    noise:           from the points' scatter, with the doubt about the shape.
    batch_noise:     the part of that which differs from batch to batch.
    shared:          if all estimates erred together, by the whole of their intervals. It is 0 for plates.
    scatter:         that of the points around the curve, against what their errors promise.
    """

    batches: tuple[str, ...]
    log_ld50s: np.ndarray
    tops: np.ndarray
    shape: Shape
    noise: Reach
    batch_noise: float
    shared: Reach
    scatter: float

    @property
    def log_ld50(self) -> float:
        return float(self.log_ld50s.mean())


@dataclass(frozen=True)
class _Points:
    """An untreated point's log amount is minus infinity. `batch` holds positions."""

    batch: np.ndarray
    log_amount: np.ndarray
    root: np.ndarray
    error: np.ndarray
    batch_count: int

    @classmethod
    def of(cls, cultures: Sequence[Culture], batches: Sequence[str]) -> Self:
        """A batch without an untreated culture is taken to start from 100%, as surely as any point is known."""
        typical_error = float(np.median([culture.error for culture in cultures]))
        with_untreated = {culture.batch for culture in cultures if not culture.amount}
        assumed = [Culture(batch, 0, 0, 100, typical_error) for batch in batches if batch not in with_untreated]
        points = [*cultures, *assumed]
        with np.errstate(divide="ignore"):
            log_amount = np.log([point.amount for point in points])
        return cls(
            batch=np.array([batches.index(point.batch) for point in points]),
            log_amount=log_amount,
            root=root_of(np.array([point.percent for point in points]) / 100),
            error=np.array([point.error for point in points]),
            batch_count=len(batches),
        )

    @property
    def is_treated(self) -> np.ndarray:
        return np.isfinite(self.log_amount)

    @property
    def span(self) -> tuple[float, float]:
        treated = self.log_amount[self.is_treated]
        return float(treated.min()), float(treated.max())


class _Problem:
    def __init__(self, points: _Points) -> None:
        self._points = points
        lowest, highest = points.span
        self._middle = (lowest + highest) / 2
        self._ld50_spread = highest - lowest + LEANING.log_ld50_spread

    def unpacked(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray, Shape]:
        """Each batch's log LD50 and root of untreated survival, and the shape."""
        mean, log_slope, plateau = parameters[:_SHARED]
        first_offset = _SHARED + self._points.batch_count
        offsets = parameters[first_offset:]
        log_ld50s = mean + np.append(offsets, -offsets.sum())
        slope = math.exp(min(log_slope, _LARGEST_LOG_SLOPE))
        shape = Shape(slope, float(LEANING.highest_plateau * plateau**2 / (1 + plateau**2)))
        return log_ld50s, parameters[_SHARED:first_offset], shape

    def residuals(self, parameters: np.ndarray) -> np.ndarray:
        """Those of the points come first, and then those of the priors."""
        points = self._points
        log_ld50s, top_roots, shape = self.unpacked(parameters)
        survival = shape.survival(points.log_amount - log_ld50s[points.batch])
        of_points = (root_of(top_roots[points.batch] ** 2 * survival) - points.root) / points.error
        of_slope = (parameters[1] - math.log(LEANING.slope)) / LEANING.log_slope_spread
        of_plateau = parameters[2] / LEANING.plateau_spread
        return np.concatenate([of_points, [of_slope, of_plateau], (log_ld50s - self._middle) / self._ld50_spread])

    def first_guess(self) -> np.ndarray:
        """Each batch starts where the most of its points are on the side of a half that they should be."""
        points = self._points
        top_roots = []
        log_ld50s = []
        for batch in range(points.batch_count):
            top_root = points.root[(points.batch == batch) & ~points.is_treated].mean()
            treated = (points.batch == batch) & points.is_treated
            amounts = np.sort(points.log_amount[treated])
            above_half = np.count_nonzero(points.root[treated] ** 2 > top_root**2 / 2)
            log_ld50s.append(np.interp(above_half - 0.5, np.arange(len(amounts)), amounts))
            top_roots.append(top_root)
        mean = np.mean(log_ld50s)
        offsets = np.subtract(log_ld50s[:-1], mean)
        return np.concatenate([[mean, math.log(LEANING.slope), _FIRST_PLATEAU], top_roots, offsets])

    def solve(self, start: np.ndarray) -> OptimizeResult:
        return least_squares(self.residuals, _off_the_saddle(start), method="lm", ftol=1e-6, x_scale=1.0)

    def cost_at(self, mean: float, start: np.ndarray) -> float:
        """The least cost with the mean log LD50 held."""
        others = _off_the_saddle(start)[1:]
        solved = least_squares(
            lambda free: self.residuals(np.append(mean, free)), others, method="lm", ftol=1e-4, x_scale=1.0
        )
        return float(solved.cost)


def _off_the_saddle(parameters: np.ndarray) -> np.ndarray:
    """The plateau's parameter is squared, so a search that starts at zero would stay there."""
    moved = parameters.copy()
    moved[2] = max(abs(moved[2]), _FIRST_PLATEAU / 4)
    return moved


def fit_curve(cultures: Sequence[Culture]) -> Fit:
    """`cultures` all have a percent, and each batch has two treated ones or more."""
    batches = list(dict.fromkeys(culture.batch for culture in cultures))
    stated = _Points.of(cultures, batches)
    are_estimates = cultures[0].interval is not None
    own_share = 1 - NOISE.model_share - NOISE.run_share if are_estimates else 1.0

    first_problem = _Problem(stated)
    first = first_problem.solve(first_problem.first_guess())
    point_count = len(stated.root)
    freedom = max(point_count - 2 * len(batches) - 1, 0)
    squares = np.square(first.fun[:point_count]).sum()
    scatter = math.sqrt((squares + NOISE.assumed_points * own_share) / (freedom + NOISE.assumed_points))

    points = replace(stated, error=stated.error * scatter)
    problem = _Problem(points)
    best = problem.solve(first.x)
    log_ld50s, top_roots, shape = problem.unpacked(best.x)
    lowest, highest = points.span
    beyond = math.log(OPEN_BEYOND_FACTOR)
    batch_noise = NORMAL_90 * _error_at_fixed_shape(best.jac)
    noise = Reach(
        _profile_reach(problem, best, -batch_noise, lowest - beyond),
        _profile_reach(problem, best, batch_noise, highest + beyond),
    )
    shared = Reach(0.0, 0.0)
    if are_estimates:
        shared = Reach(_shift(points, -stated.error, best), _shift(points, stated.error, best))
    batch_noise = min(batch_noise, noise.below, noise.above)
    return Fit(tuple(batches), log_ld50s, top_roots**2, shape, noise, batch_noise, shared, scatter)


def _error_at_fixed_shape(jacobian: np.ndarray) -> float:
    without_shape = np.delete(jacobian, [1, 2], axis=1)
    return math.sqrt(np.linalg.pinv(without_shape.T @ without_shape)[0, 0])


def _profile_reach(problem: _Problem, best: OptimizeResult, first_step: float, limit: float) -> float:
    """How far the mean can move towards `limit` before the fit is clearly worse.

    The curvature at the best fit would not do: between two far doses, a steep curve fits equally well anywhere.
    """
    centre = best.x[0]
    direction = math.copysign(1, first_step)
    room = direction * (limit - centre)
    excesses = {0.0: -NORMAL_90}

    def excess(distance: float) -> float:
        if distance not in excesses:
            rise = problem.cost_at(centre + direction * distance, best.x) - best.cost
            excesses[distance] = math.sqrt(2 * max(rise, 0)) - NORMAL_90
        return excesses[distance]

    inner = 0.0
    outer = min(abs(first_step), room)
    while inner < room:
        if excess(outer) > 0:
            return float(brentq(excess, inner, outer, rtol=0.01))
        inner, outer = outer, min(2 * outer, room)
    return math.inf


def _shift(points: _Points, errors: np.ndarray, best: OptimizeResult) -> float:
    """How far the LD50 moves with the treated points. The step is the model's part, and is scaled up to the whole."""
    step = math.sqrt(NOISE.model_share)
    moved = points.root + step * NORMAL_90 * errors * points.is_treated
    solved = _Problem(replace(points, root=moved.clip(root_of(0)))).solve(best.x)
    return abs(float(solved.x[0] - best.x[0])) / step
