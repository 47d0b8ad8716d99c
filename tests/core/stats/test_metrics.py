import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from scattergate.stats.metrics import auc


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5))))
def test_auc_is_scikit_learns_with_ties(pairs):
    live, p_live = np.array([(1, 3), (0, 2), *pairs]).T
    assert auc(live == 1, p_live / 5) == pytest.approx(roc_auc_score(live, p_live), abs=6e-5)
