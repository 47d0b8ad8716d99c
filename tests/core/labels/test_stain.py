import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scattergate import InputError
from scattergate.files.fcs.spillover import compensated
from scattergate.files.fcs.write import write_fcs
from scattergate.files.inputs import open_sample
from scattergate.labels.stain import find_level


@given(st.integers(0, 999), st.floats(0.05, 0.95), st.sampled_from([1, 30, 1000]), st.booleans())
def test_the_level_falls_between_two_populations_and_one_is_refused(seed, share, scale, whole):
    rng = np.random.default_rng(seed)
    negative = scale * (rng.lognormal(1.5, 0.5, 5000) + rng.normal(0, 2, 5000) * (seed % 2))
    negative = negative.round() if whole else negative
    positive = rng.random(5000) < share
    values = np.where(positive, scale * rng.lognormal(6, 0.5, 5000), negative)
    assert np.mean((values > find_level(values, "PI")) == positive) > 0.99
    with pytest.raises(InputError, match="PI does not show two populations"):
        find_level(negative, "PI")


def test_the_stain_is_read_compensated(tmp_path):
    true = np.array([[10.0, 500], [300, 20]])
    write_fcs(tmp_path / "a.fcs", true @ [[1, 0.5], [0.25, 1]], ["A", "B"], {"$SPILLOVER": "2,B,A,1,0.25,0.5,1"})
    assert compensated(open_sample(tmp_path / "a.fcs"), "A") == pytest.approx(true[:, 0])
