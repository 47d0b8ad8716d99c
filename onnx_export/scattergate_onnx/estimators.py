"""scikit-learn's two-class estimators as ONNX.

Forests go through skl2onnx. The others are written out in float64: in skl2onnx's float32, a neighbour search breaks
near-ties differently and a sum over support vectors drifts, and its neighbour search needs a loop, which a model from
a stranger may not hold.
"""

from dataclasses import dataclass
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
from sklearn.svm import SVC

from scattergate_onnx.graph import INPUT, OPSETS, Graph


@dataclass(frozen=True)
class Reweighted:
    """An estimator that was fitted to balanced classes, for use where the first is `odds` times as common."""

    estimator: Any
    odds: float

    def predict_proba(self, events: np.ndarray) -> np.ndarray:
        """Each class's probability, as [n, 2]."""
        balanced = first_class(self.estimator, events)
        first = balanced * self.odds / (balanced * (self.odds - 1) + 1)
        return np.column_stack([first, 1 - first])


def first_class(estimator: Any, events: np.ndarray) -> np.ndarray:
    """What `emit` must give for these events: the first class's probability, or its share of hard votes."""
    if isinstance(estimator, VotingClassifier) and estimator.voting == "hard":
        votes = [first_class(member, events) >= 0.5 for member in estimator.estimators_]
        return np.mean(votes, axis=0)
    return estimator.predict_proba(events.astype(float))[:, 0]


def emit(graph: Graph, estimator: Any) -> str:
    """Adds a fitted estimator to `graph`, and returns the first class's probability as float64 [events, 1]."""
    if isinstance(estimator, Reweighted):
        return _reweighted(graph, estimator)
    if isinstance(estimator, RandomForestClassifier):
        return _forest(graph, estimator)
    if isinstance(estimator, VotingClassifier):
        return _vote(graph, estimator)
    return _in_float64(graph, _to_float64(graph, INPUT), estimator)


def _reweighted(graph: Graph, reweighted: Reweighted) -> str:
    balanced = emit(graph, reweighted.estimator)
    total = graph.add("Add", graph.add("Mul", balanced, reweighted.odds - 1), 1.0)
    return graph.add("Div", graph.add("Mul", balanced, reweighted.odds), total)


def _to_float64(graph: Graph, value: str) -> str:
    return graph.add("Cast", value, to=TensorProto.DOUBLE)


def _forest(graph: Graph, forest: RandomForestClassifier) -> str:
    inputs = [(INPUT, FloatTensorType([None, graph.channel_count]))]
    converted = convert_sklearn(forest, "forest", inputs, options={"zipmap": False}, target_opset=OPSETS)
    probabilities = graph.include(converted)
    first = graph.add("Gather", probabilities, np.array([0]), axis=1)
    # Sums of float32 leaves can stray past 0 and 1.
    return graph.add("Clip", _to_float64(graph, first), 0.0, 1.0)


def _vote(graph: Graph, ensemble: VotingClassifier) -> str:
    votes = [emit(graph, member) for member in ensemble.estimators_]
    if ensemble.voting == "hard":
        votes = [_to_float64(graph, graph.add("GreaterOrEqual", vote, 0.5)) for vote in votes]
    total = graph.add("Sum", *votes)
    return graph.add("Div", total, float(len(votes)))


def _in_float64(graph: Graph, features: str, estimator: Any) -> str:
    if isinstance(estimator, Pipeline):
        return _pipeline(graph, features, estimator)
    if isinstance(estimator, LogisticRegression):
        return _dense(graph, features, [estimator.coef_.T], [estimator.intercept_])
    if isinstance(estimator, MLPClassifier) and estimator.activation == "relu":
        return _dense(graph, features, estimator.coefs_, estimator.intercepts_)
    if isinstance(estimator, KNeighborsClassifier):
        return _neighbours(graph, features, estimator)
    if isinstance(estimator, CalibratedClassifierCV):
        return _calibrated_svm(graph, features, estimator)
    raise TypeError(f"There is no ONNX form for {type(estimator).__name__}.")


def _pipeline(graph: Graph, features: str, pipeline: Pipeline) -> str:
    """Standard scalers, and then an estimator."""
    for _, scaler in pipeline.steps[:-1]:
        centred = graph.add("Sub", features, scaler.mean_)
        features = graph.add("Div", centred, scaler.scale_)
    return _in_float64(graph, features, pipeline[-1])


def _dense(graph: Graph, value: str, weights: list[np.ndarray], biases: list[np.ndarray]) -> str:
    for weight, bias in zip(weights[:-1], biases[:-1], strict=True):
        value = graph.add("Gemm", value, weight, bias)
        value = graph.add("Max", value, 0.0)
    # scikit-learn's output is the logit of the second class.
    logit = graph.add("Gemm", value, -weights[-1], -biases[-1])
    return graph.add("Sigmoid", logit)


def _closeness(graph: Graph, features: str, points: np.ndarray) -> str:
    """Minus the squared distance to each point, but for the event's own squared length."""
    return graph.add("Gemm", features, 2 * points.T, -(points**2).sum(axis=1))


def _neighbours(graph: Graph, features: str, search: KNeighborsClassifier) -> str:
    closeness = _closeness(graph, features, search._fit_X)
    nearest = graph.add("TopK", closeness, np.array([search.n_neighbors]), outputs=2)
    is_first_class = (search._y == 0).astype(float)
    votes = graph.add("Gather", is_first_class, nearest)
    return graph.add("ReduceMean", votes, axes=[1])


def _calibrated_svm(graph: Graph, features: str, estimator: CalibratedClassifierCV) -> str:
    """One SVM, whose score goes through Platt's sigmoid."""
    (calibrated,) = estimator.calibrated_classifiers_
    (platt,) = calibrated.calibrators
    svm = calibrated.estimator
    weights = svm.dual_coef_.T
    if svm.kernel == "linear":
        # The support vectors collapse into one weight for each channel.
        weights = svm.support_vectors_.T @ weights
    else:
        features = _kernel(graph, features, svm)
    logit = graph.add("Gemm", features, platt.a_ * weights, platt.a_ * svm.intercept_ + platt.b_)
    return graph.add("Sigmoid", logit)


def _kernel(graph: Graph, features: str, svm: SVC) -> str:
    """Each event's likeness to each support vector."""
    gamma = float(svm._gamma)
    if svm.kernel == "sigmoid":
        products = graph.add("Gemm", features, gamma * svm.support_vectors_.T, np.array([float(svm.coef0)]))
        return graph.add("Tanh", products)
    if svm.kernel == "rbf":
        squares = graph.add("Mul", features, features)
        squared_length = graph.add("ReduceSum", squares, np.array([1]))
        closeness = _closeness(graph, features, svm.support_vectors_)
        minus_squared_distance = graph.add("Sub", closeness, squared_length)
        exponent = graph.add("Mul", minus_squared_distance, gamma)
        return graph.add("Exp", exponent)
    raise TypeError(f"There is no ONNX form for the {svm.kernel} kernel.")
