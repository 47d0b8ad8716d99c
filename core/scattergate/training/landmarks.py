"""Laying out the landmarks: known cultures, the ways between them, and their mixtures with killed cells."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scattergate.labels.tubes import Tube
from scattergate.model.landmarks import Landmarks
from scattergate.model.spacing import spread_over
from scattergate.model.variation import CONTROLS, ControlOffset, Variation
from scattergate.model.viability import Scope, Target
from scattergate.training.cultures import Culture, ShapeMeter, known_cultures, untreated_share
from scattergate.training.tuning import LANDMARKS
from scattergate.training.variation import fit_variation, mean_controls

_DECIMALS = 4
# A power of two, so that stored likenesses add up exactly.
_LIKENESS_STEPS = 128


@dataclass(frozen=True, eq=False)
class _Landmark:
    shape: np.ndarray
    likeness: np.ndarray
    root: float
    weight: float
    doubt: float = 0.0


class _AverageDay:
    """Takes each batch's own day out of its shapes, by the rule that will put a new run's day in."""

    def __init__(self, cultures: Sequence[Culture], variation: Variation) -> None:
        self.controls = mean_controls(cultures)
        self._variation = variation
        self._precision = np.linalg.inv(variation.total(LANDMARKS.events))
        batches = {culture.batch for culture in cultures}
        self._offsets = {batch: self._control_offsets(cultures, batch) for batch in batches}

    def _control_offsets(self, cultures: Sequence[Culture], batch: str) -> list[ControlOffset]:
        offsets = []
        for control, usual_shape in zip(CONTROLS, self.controls, strict=True):
            own = [culture for culture in cultures if culture.batch == batch and culture.control == control]
            if own:
                offset = np.mean([culture.shape for culture in own], axis=0) - usual_shape
                offsets.append(ControlOffset(control, offset, min(len(culture.events) for culture in own)))
        return offsets

    def distance(self, shape: np.ndarray, other: np.ndarray) -> float:
        """In standard deviations of a tube on an unknown day."""
        offset = shape - other
        return math.sqrt(offset @ self._precision @ offset)

    def likeness(self, shape: np.ndarray) -> np.ndarray:
        distances = np.array([self.distance(shape, control) for control in self.controls])
        likeness = np.exp(-((distances / LANDMARKS.likeness_reach) ** 2) / 2)
        return likeness / max(1, likeness.sum())

    def without_day(self, shape: np.ndarray, likeness: np.ndarray, batch: str) -> np.ndarray:
        offsets, _ = self._variation.given(self._offsets[batch], likeness[None], LANDMARKS.events)
        return shape - offsets[0]


def fit_landmarks(
    tubes: Sequence[Tube], meter: ShapeMeter, channels: Sequence[str], scope: Scope, seed: int
) -> Landmarks:
    """Its `count_noise` is the one assumed, until held-out counts say more."""
    all_cultures = known_cultures(tubes, meter)
    variation = fit_variation(all_cultures, meter, channels, np.random.default_rng(seed))
    day = _AverageDay(all_cultures, variation)
    cultures = _thinned(all_cultures)
    known = {culture: _landmark_of(culture, day) for culture in cultures}
    landmarks = [*known.values(), *_ways_between(known, day), *_mixtures(known, meter, day)]
    shapes = [landmark.shape for landmark in landmarks]
    roots = [landmark.root for landmark in landmarks]
    doubts = [landmark.doubt for landmark in landmarks]
    weights = [landmark.weight for landmark in landmarks]
    likeness = np.array([landmark.likeness for landmark in landmarks])
    return Landmarks(
        target=Target.PLATE_COUNT,
        scope=scope,
        signals=meter.signals,
        variation=variation,
        shapes=np.round(shapes, _DECIMALS),
        roots=np.round(roots, _DECIMALS),
        doubts=np.round(doubts, _DECIMALS),
        weights=np.round(weights, _DECIMALS),
        # Rounded down, so that no landmark shares more than all of an effect.
        likeness=np.floor(likeness * _LIKENESS_STEPS) / _LIKENESS_STEPS,
        controls=day.controls.round(_DECIMALS),
        untreated_share=untreated_share(tubes),
        count_noise=LANDMARKS.count_noise,
    )


def _thinned(cultures: Sequence[Culture]) -> list[Culture]:
    kept = []
    for control in "live", "", "dead":
        most = LANDMARKS.most_controls if control else LANDMARKS.most_treated
        kept += spread_over([culture for culture in cultures if culture.control == control], most)
    return kept


def _landmark_of(culture: Culture, day: _AverageDay) -> _Landmark:
    likeness = day.likeness(culture.shape)
    if culture.control:
        likeness = np.equal(CONTROLS, culture.control).astype(float)
    shape = day.without_day(culture.shape, likeness, culture.batch)
    return _Landmark(shape, likeness, math.sqrt(culture.share), weight=1.0)


def _ways_between(known: dict[Culture, _Landmark], day: _AverageDay) -> list[_Landmark]:
    """Each culture leads to the next few in order of count, wherever their shapes lie. So the path may turn back."""
    cultures = list(known)
    reach = min(len({culture.batch for culture in cultures}), LANDMARKS.most_ways)
    landmarks = []
    for place, culture in enumerate(cultures, 1):
        for following in cultures[place : place + reach]:
            if not culture.control or culture.control != following.control:
                landmarks += _way(known[culture], known[following], 1 / reach, day)
    return landmarks


def _way(start: _Landmark, end: _Landmark, weight: float, day: _AverageDay) -> list[_Landmark]:
    """Nothing says where along the way the count falls, so it is most in doubt half-way."""
    points = int(np.clip(math.ceil(day.distance(start.shape, end.shape)), 1, LANDMARKS.most_points_a_way))
    landmarks = []
    for along in np.arange(1, points + 1) / (points + 1):
        shape = start.shape + along * (end.shape - start.shape)
        fall = start.root - end.root
        doubt = LANDMARKS.doubt_between * abs(fall) * math.sqrt(along * (1 - along))
        landmarks.append(_Landmark(shape, day.likeness(shape), start.root - along * fall, weight / points, doubt))
    return landmarks


def _mixtures(known: dict[Culture, _Landmark], meter: ShapeMeter, day: _AverageDay) -> list[_Landmark]:
    """Dying cultures are mixed with killed cells too. Otherwise one that shrinks unevenly would seem part live."""
    killed_of_batch = {culture.batch: culture for culture in known if culture.control == "dead"}
    parts = np.arange(1, LANDMARKS.mixture_steps) / LANDMARKS.mixture_steps
    any_killed = next(iter(killed_of_batch.values()))
    landmarks = []
    untreated = [culture for culture in known if culture.control == "live"]
    dying = [culture for culture in known if not culture.control and culture.share < untreated[0].share / 2]
    for culture in spread_over(untreated, LANDMARKS.most_mixed) + spread_over(dying, LANDMARKS.most_mixed):
        killed = killed_of_batch.get(culture.batch, any_killed)
        events = min(len(culture.events), len(killed.events))
        both = np.concatenate([culture.events[:events], killed.events[:events]])
        p_live = meter.p_live(both)
        for part in parts:
            start = events - round(part * events)
            mixed = slice(start, start + events)
            shape = meter.signals.shape(both[mixed], p_live[mixed])
            likeness = part * known[culture].likeness + (1 - part) * known[killed].likeness
            root = math.sqrt(part * culture.share + (1 - part) * killed.share)
            weight = LANDMARKS.mixture_weight / len(parts)
            # What killed one part of a dying culture has harmed the rest too, by anything from nothing to all.
            harm = 0.0 if culture.control else root * math.sqrt(1 - part) / 2
            shape = day.without_day(shape, likeness, culture.batch)
            landmarks.append(_Landmark(shape, likeness, root - harm, weight, LANDMARKS.doubt_between * harm))
    return landmarks
