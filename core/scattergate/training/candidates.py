"""The models of Li et al.'s screen, and their held-out probabilities with work shared between them."""

import warnings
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

from scattergate.training.label_network import fit_labelled
from scattergate.training.ranking import Family
from scattergate.training.tuning import LABELLED

_SOME_LAYERS = [(4, 4), (8, 4), (16, 6), (16, 16), (30, 30)]
_VOTING = {Family.SOFT_VOTING: "soft", Family.HARD_VOTING: "hard"}


@dataclass(frozen=True)
class Candidate:
    """`setting` is a number of trees or of neighbours, a kernel, the layers' sizes, or the voting candidates."""

    family: Family
    setting: Any = None

    @property
    def setting_name(self) -> str:
        match self.family:
            case Family.SOFT_VOTING | Family.HARD_VOTING:
                return "; ".join(f"{voter.family} {voter.setting_name}".strip() for voter in self.setting)
            case Family.MLP | Family.NETWORK:
                return "layers " + "-".join(map(str, self.setting))
            case Family.FOREST:
                return f"{self.setting} trees"
            case Family.NEIGHBOURS:
                return f"k = {self.setting}"
            case Family.SVM:
                return f"{self.setting} kernel"
        return ""

    @property
    def name(self) -> str:
        if self.setting_name:
            return f"{self.family} ({self.setting_name})"
        return self.family.value

    def estimator(self, seed: int) -> Any:
        """A scikit-learn estimator, unfitted. Class 0 is live."""
        match self.family:
            case Family.SOFT_VOTING | Family.HARD_VOTING:
                members = [(voter.family.value, voter.estimator(seed)) for voter in self.setting]
                return VotingClassifier(members, voting=_VOTING[self.family])
            case Family.FOREST:
                # Splits need no scaling, and on raw values ONNX takes exactly the same ones.
                return RandomForestClassifier(self.setting, random_state=seed)
            case Family.NEIGHBOURS:
                classifier = KNeighborsClassifier(self.setting)
            case Family.MLP:
                classifier = MLPClassifier(self.setting, alpha=0.001, random_state=seed)
            case Family.SVM:
                classifier = CalibratedClassifierCV(SVC(kernel=self.setting), cv=StratifiedKFold(2), ensemble=False)
            case _:
                classifier = LogisticRegression(max_iter=1000)
        return make_pipeline(StandardScaler(), classifier)

    def fit(self, events: np.ndarray, labels: np.ndarray, seed: int) -> Any:
        if self.family is Family.NETWORK:
            return fit_labelled(events, labels, seed)
        # An MLP that stops at its last epoch is scored like any other.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return self.estimator(seed).fit(events.astype(float), labels)


def grid(full: bool, event_count: int) -> list[list[Candidate]]:
    """The candidates, in groups that one fit serves. The slowest come first, so that no core idles at the end."""
    layers = list(product(range(1, 31), range(1, 31))) if full else _SOME_LAYERS
    most_neighbours = min(100, event_count // 4)
    groups = [[Candidate(Family.SVM, kernel)] for kernel in ("linear", "rbf", "sigmoid")]
    groups += [[Candidate(Family.MLP, sizes)] for sizes in layers]
    groups.append([Candidate(Family.FOREST, trees) for trees in range(1, 101)])
    groups.append([Candidate(Family.NETWORK, LABELLED.hidden)])
    groups.append([Candidate(Family.NEIGHBOURS, k) for k in range(1, most_neighbours + 1)])
    groups.append([Candidate(Family.LOGISTIC)])
    return groups


def balanced_rows(labels: np.ndarray, most: int | None = None) -> np.ndarray:
    """As many events of each class, and at most `most` of each, taken from the front."""
    each = np.bincount(labels).min()
    if most is not None:
        each = min(each, most)
    live_rows = np.flatnonzero(labels == 0)[:each]
    dead_rows = np.flatnonzero(labels == 1)[:each]
    return np.sort(np.concatenate([live_rows, dead_rows]))


def held_out_p_live(
    group: list[Candidate], events: np.ndarray, labels: np.ndarray, held_out: np.ndarray, seed: int
) -> np.ndarray:
    """[candidates, held-out events]. One forest scores every tree count, and one neighbour search every k."""
    rows = np.flatnonzero(~held_out)[balanced_rows(labels[~held_out])]
    largest = group[-1]
    fitted = largest.fit(events[rows], labels[rows], seed)
    unseen = events[held_out]
    if largest.family is Family.FOREST:
        votes = np.array([tree.predict_proba(unseen)[:, 0] for tree in fitted.estimators_])
    elif largest.family is Family.NEIGHBOURS:
        scaler, search = fitted
        nearest = search.kneighbors(scaler.transform(unseen.astype(float)), return_distance=False)
        votes = (labels[rows] == 0)[nearest].T
    else:
        votes = fitted.predict_proba(unseen.astype(float))[:, :1].T
    votes_so_far = np.arange(1, len(votes) + 1)[:, None]
    return (votes.cumsum(axis=0) / votes_so_far).astype(np.float32)
