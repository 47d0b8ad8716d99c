"""scikit-learn's two-class estimators as ONNX.

Forests go through skl2onnx. The others are written out in float64: in skl2onnx's float32, a neighbour search breaks
near-ties differently and a sum over support vectors drifts, and its neighbour search needs a loop, which a model from
a stranger may not hold.
"""

from typing import Any

import numpy as np
from onnx import TensorProto
from skl2onnx import convert_sklearn
from skl2onnx.common.data_types import FloatTensorType
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline

from scattergate_onnx.graph import INPUT, OPSETS, Graph

_ROWS = np.array([1])


def first_class(estimator: Any, events: np.ndarray) -> np.ndarray:
    """What `emit` must give: the first class's probability, or its share of hard votes."""
    if isinstance(estimator, VotingClassifier) and estimator.voting == "hard":
        return np.mean([first_class(member, events) >= 0.5 for member in estimator.estimators_], axis=0)
    return estimator.predict_proba(events.astype(float))[:, 0]


def emit(graph: Graph, estimator: Any, features: str = "") -> str:
    """Adds an estimator, and returns the first class's probability as float64 [events, 1]."""
    if isinstance(estimator, RandomForestClassifier) and not features:
        inputs = [(INPUT, FloatTensorType([None, graph.features]))]
        forest = convert_sklearn(estimator, "forest", inputs, options={"zipmap": False}, target_opset=OPSETS)
        first = graph.add("Gather", graph.include(forest), np.array([0]), axis=1)
        # Sums of float32 leaves can stray past 0 and 1.
        return graph.add("Clip", graph.add("Cast", first, to=TensorProto.DOUBLE), 0.0, 1.0)
    if isinstance(estimator, VotingClassifier):
        votes = [emit(graph, member) for member in estimator.estimators_]
        if estimator.voting == "hard":
            votes = [graph.add("Cast", graph.add("GreaterOrEqual", vote, 0.5), to=TensorProto.DOUBLE) for vote in votes]
        return graph.add("Div", graph.add("Sum", *votes), float(len(votes)))
    features = features or graph.add("Cast", INPUT, to=TensorProto.DOUBLE)
    if isinstance(estimator, Pipeline):
        for _, scaler in estimator.steps[:-1]:
            features = graph.add("Div", graph.add("Sub", features, scaler.mean_), scaler.scale_)
        return emit(graph, estimator[-1], features)
    if isinstance(estimator, LogisticRegression):
        return _dense(graph, features, [estimator.coef_.T], [estimator.intercept_])
    if isinstance(estimator, MLPClassifier) and estimator.activation == "relu":
        return _dense(graph, features, estimator.coefs_, estimator.intercepts_)
    if isinstance(estimator, KNeighborsClassifier):
        closeness = _closeness(graph, features, estimator._fit_X)
        nearest = graph.add("TopK", closeness, np.array([estimator.n_neighbors]), outputs=2)
        return graph.add("ReduceMean", graph.add("Gather", (estimator._y == 0).astype(float), nearest), axes=[1])
    if isinstance(estimator, CalibratedClassifierCV):
        return _calibrated_svm(graph, features, *estimator.calibrated_classifiers_)
    raise TypeError(f"There is no ONNX form for {type(estimator).__name__}.")


def _dense(graph: Graph, value: str, weights: list[np.ndarray], biases: list[np.ndarray]) -> str:
    for weight, bias in zip(weights[:-1], biases[:-1], strict=True):
        value = graph.add("Max", graph.add("Gemm", value, weight, bias), 0.0)
    return graph.add("Sigmoid", graph.add("Gemm", value, -weights[-1], -biases[-1]))


def _closeness(graph: Graph, features: str, points: np.ndarray) -> str:
    """Minus the squared distance to each point, but for the event's own squared length."""
    return graph.add("Gemm", features, 2 * points.T, -(points**2).sum(axis=1))


def _calibrated_svm(graph: Graph, features: str, calibrated: Any) -> str:
    svm, (platt,) = calibrated.estimator, calibrated.calibrators
    vectors, weights, gamma = svm.support_vectors_, svm.dual_coef_.T, float(svm._gamma)
    if svm.kernel == "linear":
        kernel, weights = features, vectors.T @ weights
    elif svm.kernel == "sigmoid":
        kernel = graph.add("Tanh", graph.add("Gemm", features, gamma * vectors.T, np.array([float(svm.coef0)])))
    elif svm.kernel == "rbf":
        length = graph.add("ReduceSum", graph.add("Mul", features, features), _ROWS)
        kernel = graph.add(
            "Exp", graph.add("Mul", graph.add("Sub", _closeness(graph, features, vectors), length), gamma)
        )
    else:
        raise TypeError(f"There is no ONNX form for the {svm.kernel} kernel.")
    return graph.add("Sigmoid", graph.add("Gemm", kernel, platt.a_ * weights, platt.a_ * svm.intercept_ + platt.b_))
