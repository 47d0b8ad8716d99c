import flowkit
import numpy as np
import pytest

from helpers import events, frame, tube
from scattergate import InputError


def test_predict_takes_arrays_frames_and_flowkit_samples_alike(model, tmp_path):
    sample = flowkit.Sample(tube(tmp_path / "a.fcs", events=100_000))
    table = sample.as_dataframe(source="raw")
    expected = model.predict(sample.get_events("raw")[:, :6])
    for given_as in sample, table, table[table.columns[::-1]].droplevel(1, axis=1):
        assert np.array_equal(model.predict(given_as), expected)
    assert model.predict(np.empty((0, 6))).shape == (0,)


def test_predict_rejects_what_it_would_score_wrongly(model):
    with pytest.raises(InputError, match='source="raw"'):
        model.predict(frame(0.5) / 262_144)
    with pytest.raises(InputError, match="has no FSC-W, which this model needs"):
        model.predict(frame(0.5).drop(columns="FSC-W"))
    with pytest.raises(InputError, match="in 6 columns"):
        model.predict(events(0.5))
