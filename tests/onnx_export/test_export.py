import numpy as np
import onnxruntime
import pytest
import torch
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from scattergate_onnx import ExportError, Network, export, with_metadata

EVENTS = np.random.default_rng(0).lognormal(size=(200, 2)).astype(np.float32)
LABELS = (EVENTS[:, 0] > EVENTS[:, 1]).astype(int)


def network_of(weights):
    """One layer without biases, on the plain logarithms of two channels that are floored at 0.5."""
    layer = torch.nn.Linear(2, len(weights))
    layer.load_state_dict({"weight": torch.tensor(weights), "bias": torch.zeros(len(weights))})
    ones = np.ones(2, np.float32)
    return Network(ones / 2, ones, np.eye(2, dtype=np.float32), torch.nn.Sequential(layer))


def outputs_of(fitted, events):
    session = onnxruntime.InferenceSession(export(fitted, EVENTS, "first", "every").SerializeToString())
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, {"events": np.array(events, np.float32)}), strict=True))


def test_a_two_class_network_has_one_output_and_floors_its_input():
    # The sigmoid of log x - log y is x / (x + y).
    outputs = outputs_of(network_of([[1.0, -1.0]]), [[3, 1], [-7, 1.5], [0, 0]])
    assert list(outputs) == ["first"]
    np.testing.assert_allclose(outputs["first"], [0.75, 0.25, 0.5], atol=1e-6)


def test_a_three_class_network_also_gives_every_class():
    # The softmax of log x, log y and 0 is x, y and 1 over their sum.
    outputs = outputs_of(network_of([[1.0, 0.0], [0.0, 1.0], [0.0, 0.0]]), [[6, 3], [1, 2]])
    np.testing.assert_allclose(outputs["every"], [[0.6, 0.3, 0.1], [0.25, 0.5, 0.25]], atol=1e-6)
    np.testing.assert_allclose(outputs["first"], [0.6, 0.25], atol=1e-6)


def test_a_network_that_gives_nan_is_never_exported():
    with pytest.raises(ExportError, match="by nan"):
        export(network_of([[np.nan, 1.0]]), EVENTS, "first", "every")


def test_hard_voting_gives_the_share_of_votes():
    members = [("line", LogisticRegression()), ("near", KNeighborsClassifier(1)), ("wide", KNeighborsClassifier(151))]
    fitted = VotingClassifier(members, voting="hard").fit(EVENTS.astype(float), LABELS)
    shares = np.mean(fitted.transform(EVENTS.astype(float)) == 0, axis=1)
    assert len(np.unique(shares)) > 2
    np.testing.assert_allclose(outputs_of(fitted, EVENTS)["first"], shares, atol=1e-6)


@pytest.mark.parametrize(
    ("estimator", "named"),
    [
        (GaussianNB(), "GaussianNB"),
        (CalibratedClassifierCV(SVC(kernel="poly"), cv=2, ensemble=False), "the poly kernel"),
        (make_pipeline(StandardScaler(), RandomForestClassifier(2)), "RandomForestClassifier"),
    ],
)
def test_an_estimator_without_an_onnx_form_is_named(estimator, named):
    with pytest.raises(TypeError, match=f"no ONNX form for {named}"):
        export(estimator.fit(EVENTS, LABELS), EVENTS, "first", "every")


def test_metadata_is_readable_with_onnx_runtime_alone():
    model = export(network_of([[1.0, -1.0]]), EVENTS, "first", "every")
    with_metadata(model, "key", "earlier")
    session = onnxruntime.InferenceSession(with_metadata(model, "key", "Δhog1"))
    assert session.get_modelmeta().custom_metadata_map == {"key": "Δhog1"}
