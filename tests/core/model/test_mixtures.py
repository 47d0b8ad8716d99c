import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls

from scattergate.model.mixtures import nearest_mixture


@given(st.integers(0, 10_000), st.integers(1, 40))
def test_the_nearest_mixture_is_as_near_as_scipys(seed, count):
    rng = np.random.default_rng(seed)
    known, target = rng.random((count, 9)).round(1), rng.random(9)
    ours = nearest_mixture(known, target)
    theirs = nnls(np.vstack([known.T, np.full(count, 1e4)]), np.r_[target, 1e4])[0]
    assert ours.min() >= 0 and ours.sum() == pytest.approx(1)
    assert np.linalg.norm(ours @ known - target) <= np.linalg.norm(theirs @ known - target) * 1.02 + 0.015
