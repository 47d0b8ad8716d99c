"""The models of Li et al.'s screen, and their held-out probabilities with work shared between them."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from scattergate.training.labelled import HIDDEN, fit_labelled

NETWORK = "scattergate network"
VOTING = ("soft voting", "hard voting")
_SOME_LAYERS = [(4, 4), (8, 4), (16, 6), (16, 16), (30, 30)]


@dataclass(frozen=True)
class Candidate:
    family: str
    setting: Any = None

    def __str__(self) -> str:
        if self.family in VOTING:
            return "; ".join(f"{voter.family} {voter}".strip() for voter in self.setting)
        if self.family in ("MLP", NETWORK):
            return "layers " + "-".join(map(str, self.setting))
        return {"forest": "{} trees", "k-NN": "k = {}", "SVM": "{} kernel"}.get(self.family, "").format(self.setting)

    def estimator(self, seed: int) -> Any:
        """Unfitted. Class 0 is live."""
        if self.family in VOTING:
            members = [(voter.family, voter.estimator(seed)) for voter in self.setting]
            return VotingClassifier(members, voting=self.family.split()[0])
        if self.family == "forest":
            # Splits need no scaling, and on raw values ONNX takes exactly the same ones.
            return RandomForestClassifier(self.setting, random_state=seed)
        if self.family == "k-NN":
            last = KNeighborsClassifier(self.setting)
        elif self.family == "MLP":
            last = MLPClassifier(self.setting, alpha=0.001, random_state=seed)
        elif self.family == "SVM":
            last = CalibratedClassifierCV(SVC(kernel=self.setting), cv=StratifiedKFold(2), ensemble=False)
        else:
            last = LogisticRegression(max_iter=1000)
        return make_pipeline(StandardScaler(), last)

    def fit(self, events: np.ndarray, labels: np.ndarray, seed: int) -> Any:
        if self.family == NETWORK:
            return fit_labelled(events, labels, seed)
        # An MLP that stops at its last epoch is scored like any other.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return self.estimator(seed).fit(events.astype(float), labels)


def grid(full: bool, events: int) -> list[list[Candidate]]:
    """The candidates, in groups that one fit serves. The slowest come first, so that no core idles at the end."""
    layers: Iterable[tuple[int, ...]] = product(range(1, 31), repeat=2) if full else _SOME_LAYERS
    return [
        *([Candidate("SVM", kernel)] for kernel in ("linear", "rbf", "sigmoid")),
        *([Candidate("MLP", sizes)] for sizes in layers),
        [Candidate("forest", trees) for trees in range(1, 101)],
        [Candidate(NETWORK, HIDDEN)],
        [Candidate("k-NN", k) for k in range(1, min(100, events // 4) + 1)],
        [Candidate("logistic regression")],
    ]


def balanced(labels: np.ndarray) -> np.ndarray:
    """As many events of each class, taken from the front."""
    return np.sort(np.concatenate([np.flatnonzero(labels == label)[: np.bincount(labels).min()] for label in (0, 1)]))


def held_out_p_live(
    group: list[Candidate], events: np.ndarray, labels: np.ndarray, held: np.ndarray, seed: int
) -> np.ndarray:
    """[candidates, held-out events]. One forest scores every tree count, and one neighbour search every k."""
    rows = np.flatnonzero(~held)[balanced(labels[~held])]
    fitted, unseen = group[-1].fit(events[rows], labels[rows], seed), events[held]
    if group[0].family == "forest":
        votes = np.array([tree.predict_proba(unseen)[:, 0] for tree in fitted.estimators_])
    elif group[0].family == "k-NN":
        nearest = fitted[-1].kneighbors(fitted[0].transform(unseen.astype(float)), return_distance=False)
        votes = (labels[rows] == 0)[nearest].T
    else:
        votes = fitted.predict_proba(unseen.astype(float))[:, :1].T
    return (votes.cumsum(axis=0) / np.arange(1, len(votes) + 1)[:, None]).astype(np.float32)
