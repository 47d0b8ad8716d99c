"""The 90% interval of a mean over batches, of one group's log LD50 or of the difference between two groups'."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from scattergate.stats.kill.fit import Fit, Reach
from scattergate.stats.kill.tuning import NOISE


def spread_of_batches(values: np.ndarray) -> float:
    """Half of Student's interval for their mean. One batch shows no spread."""
    count = len(values)
    if count < 2:
        return 0.0
    return float(stdtrit(count - 1, 0.95) * values.std(ddof=1) / math.sqrt(count))


def reach_of_mean(values: np.ndarray, raising: Sequence[Fit], lowering: Sequence[Fit] = ()) -> Reach:
    """The batches' own spread decides, but a few can agree by chance, so it never counts for less than their errors.

    What all batches share comes on top: the doubt about the curve's shape, and the model's part of an estimate's error.
    The latter is not taken to cancel between groups, since one strain may scatter otherwise than another.

    Args:
        values: One for each batch.
        raising: The fits that are added to give them.
        lowering: Those that are subtracted.
    """
    below = [(fit, fit.noise.below, fit.shared.below) for fit in raising]
    above = [(fit, fit.noise.above, fit.shared.above) for fit in raising]
    below += [(fit, fit.noise.above, fit.shared.above) for fit in lowering]
    above += [(fit, fit.noise.below, fit.shared.below) for fit in lowering]
    return Reach(_one_side(values, below), _one_side(values, above))


def _one_side(values: np.ndarray, parts: Sequence[tuple[Fit, float, float]]) -> float:
    """Each part is a fit, with its `noise` and its `shared` reach on this side. The sums are of squares."""
    of_each_batch = 0.0
    of_all_batches = 0.0
    for fit, noise, shared in parts:
        of_each_batch += fit.batch_noise**2 + NOISE.run_share * shared**2 / len(values)
        of_all_batches += noise**2 - fit.batch_noise**2 + NOISE.model_share * shared**2
    return math.sqrt(max(spread_of_batches(values) ** 2, of_each_batch) + of_all_batches)
