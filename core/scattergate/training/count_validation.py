"""Landmarks on tubes that they never saw: how well they do, and how noisy counts are."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from scattergate.labels.tubes import Tube
from scattergate.model.controls import Member, read_run
from scattergate.model.landmarks import Landmarks, count_variance
from scattergate.model.run_checks import RunCase, is_answered
from scattergate.model.viability import NORMAL_90, Estimate, Shape, Target
from scattergate.training.cultures import ShapeMeter
from scattergate.training.tuning import LANDMARKS
from scattergate.training.two_stage import count_share, once_a_plate

Answers = Mapping[Tube, Estimate | None]
"""None where the viability would be withheld."""


class HeldOutFold:
    """Some tubes before landmarks that were fitted without them.

    Args:
        held_out: Those tubes.
        all_tubes: The whole experiment. Each tube is read with its batch's controls, as it would be in use.
        landmarks: With `meter`, from the fit without them.
    """

    def __init__(
        self, held_out: Sequence[Tube], all_tubes: Sequence[Tube], landmarks: Landmarks, meter: ShapeMeter
    ) -> None:
        self._held_out = set(held_out)
        self._landmarks = landmarks
        self._runs: dict[str, dict[Tube, Member]] = defaultdict(dict)
        batches = {tube.entry.batch for tube in held_out}
        for tube in all_tubes:
            if tube in self._held_out or (tube.entry.control and tube.entry.batch in batches):
                events = tube.events[: LANDMARKS.events]
                shape = Shape(meter.shape(events).tolist(), len(events))
                # A count that could withhold its own run would hide the errors that are to be measured.
                self._runs[tube.entry.batch][tube] = Member(tube.name, tube.entry.control, None, shape)
        self._aligned_batches = {tube.entry.batch for tube in all_tubes if tube.entry.reference}
        counts = [count_share(tube.entry) for tube in all_tubes if tube not in self._held_out and _is_counted(tube)]
        self.guess = float(np.mean(counts))

    def answers(self, count_noise: float) -> Answers:
        landmarks = msgspec.structs.replace(self._landmarks, count_noise=count_noise)
        answers: dict[Tube, Estimate | None] = {}
        for batch, run in self._runs.items():
            reading = read_run(landmarks, list(run.values()), unknown_gains=batch in self._aligned_batches)
            for tube, estimate in zip(run, reading.estimates, strict=True):
                if tube in self._held_out and estimate:
                    case = RunCase(estimate, Target.PLATE_COUNT, reading.check.contradictions, has_live_control=True)
                    answers[tube] = estimate if is_answered(case) else None
        return answers


@dataclass(frozen=True)
class CountValidation:
    """
    answers:     each held-out tube's, with an interval that its own fold's errors took no part in.
    count_noise: for the final model.
    plates:      the number of treated samples' counts that were held out.
    error:       on those, in points. A tube that gets no answer has the error of the guess.
    guess_error: that of guessing the mean of all other counts.
    """

    answers: Answers
    count_noise: float
    plates: int
    error: float
    guess_error: float


def validate_counts(folds: Sequence[HeldOutFold]) -> CountValidation:
    first_answers = {fold: fold.answers(LANDMARKS.least_count_noise) for fold in folds}
    answers: dict[Tube, Estimate | None] = {}
    guesses: dict[Tube, float] = {}
    for fold in folds:
        others = [first_answers[other] for other in folds if other is not fold]
        fold_answers = fold.answers(_count_noise(others))
        for tube, answer in fold_answers.items():
            answers[tube] = _with_value_of(first_answers[fold][tube], answer)
        guesses.update(dict.fromkeys(fold_answers, fold.guess))

    treated = _counted_treated(answers)
    weights = once_a_plate([tube.entry for tube in treated])
    error = 0.0
    guess_error = 0.0
    for tube, weight in zip(treated, weights / weights.sum(), strict=True):
        answer = answers[tube]
        value = answer.value if answer else guesses[tube]
        error += 100 * weight * abs(value - count_share(tube.entry))
        guess_error += 100 * weight * abs(guesses[tube] - count_share(tube.entry))
    count_noise = _count_noise(list(first_answers.values()))
    return CountValidation(
        answers, count_noise, round(weights.sum()), round(float(error), 1), round(float(guess_error), 1)
    )


def _with_value_of(first: Estimate | None, answer: Estimate | None) -> Estimate | None:
    """The other folds' models saw this fold's counts. So their errors may size its interval, but not move its value."""
    if first is None or answer is None:
        return None
    return msgspec.structs.replace(answer, value=first.value)


def _count_noise(folds: Sequence[Answers]) -> float:
    """What intervals with the least noise leave unexplained, pooled with the noise that is assumed.

    Only treated tubes count, since controls are easy.
    """
    plates = 0.0
    unexplained = 0.0
    for answers in folds:
        treated = _counted_treated(answers)
        weights = once_a_plate([tube.entry for tube in treated])
        for tube, weight in zip(treated, weights, strict=True):
            answer = answers[tube]
            if answer:
                unexplained += weight * _unexplained_variance(answer, count_share(tube.entry))
                plates += weight
    measured = plates * LANDMARKS.least_count_noise**2 + max(unexplained, 0)
    assumed = LANDMARKS.plates_behind_noise * LANDMARKS.count_noise**2
    return round(math.sqrt((measured + assumed) / (plates + LANDMARKS.plates_behind_noise)), 4)


def _unexplained_variance(answer: Estimate, counted_share: float) -> float:
    error = math.sqrt(counted_share) - math.sqrt(answer.value)
    # An interval can be lopsided, so the error is held against its own side.
    end = answer.high if error > 0 else answer.low
    expected_error = (math.sqrt(end) - math.sqrt(answer.value)) / NORMAL_90
    return float((error**2 - expected_error**2) / count_variance(answer.value))


def _is_counted(tube: Tube) -> bool:
    return tube.entry.cfu is not None


def _counted_treated(answers: Answers) -> list[Tube]:
    return [tube for tube in answers if _is_counted(tube) and not tube.entry.control]
