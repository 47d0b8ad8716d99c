"""The step that every workflow ends with: the samples of each run are taken together, and get their viabilities."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from scattergate.model.assess import Assessment
from scattergate.model.controls import Member, RunCheck, read_run
from scattergate.model.evidence import counts_plates, for_plate_counts
from scattergate.model.predictor import Predictor
from scattergate.model.reasons import UnlikeTraining
from scattergate.model.result import RunResult, SampleResult
from scattergate.model.run_checks import RunCase, concluded
from scattergate.workflows.run import Task


@dataclass(frozen=True)
class Concluded:
    """`results` are in the order of the samples. Only a model of plate counts has `runs`."""

    results: list[SampleResult]
    runs: list[RunResult]


def conclude_runs(samples: Sequence[tuple[Task, Assessment]]) -> Concluded:
    """A run is one sheet's batch, or without batches its samples of one date."""
    places_by_run: dict[tuple[str, str], list[int]] = defaultdict(list)
    for place, (task, assessment) in enumerate(samples):
        places_by_run[task.entry.sheet, task.entry.batch or assessment.date].append(place)
    has_several_sheets = len({sheet for sheet, _ in places_by_run}) > 1

    results: dict[int, SampleResult] = {}
    runs = []
    for (sheet, batch), places in places_by_run.items():
        model = samples[places[0]][0].model
        run = [samples[place] for place in places]
        run_results, check = _conclude(model, run)
        results.update(zip(places, run_results, strict=True))
        if counts_plates(model) and (check.trials or any(assessment.evidence for _, assessment in run)):
            runs.append(RunResult(batch, sheet if has_several_sheets else "", check))
    return Concluded([results[place] for place in range(len(samples))], runs)


def _conclude(model: Predictor, run: Sequence[tuple[Task, Assessment]]) -> tuple[list[SampleResult], RunCheck]:
    estimator = model.card.viability
    if estimator is None:
        return [concluded(assessment.result, None) for _, assessment in run], RunCheck()
    members = [_member(task, assessment) for task, assessment in run]
    is_aligned = for_plate_counts(model).alignment is not None
    reading = read_run(estimator, members + _reference_outside(model, members), unknown_gains=is_aligned)
    contradictions = reading.check.contradictions
    has_live_control = bool(reading.check.of("live"))
    results = []
    for (_, assessment), member, estimate in zip(run, members, reading.estimates, strict=False):
        case = None
        if estimate:
            is_control = bool(member.control) and counts_plates(model)
            case = RunCase(estimate, estimator.target, contradictions, has_live_control, is_control)
        results.append(concluded(assessment.result, case))
    return results, reading.check


def _member(task: Task, assessment: Assessment) -> Member:
    entry = task.entry
    control = entry.control
    if entry.reference and not control:
        control = "live"
    is_unfamiliar = any(isinstance(reason, UnlikeTraining) for reason in assessment.result.reasons)
    return Member(assessment.result.name, control, entry.cfu, assessment.evidence, is_unfamiliar)


def _reference_outside(model: Predictor, members: Sequence[Member]) -> list[Member]:
    """A reference is a live control too, even if it is not among the samples."""
    alignment = model.alignment
    if alignment is None or not any(member.evidence for member in members):
        return []
    if any(member.control == "live" and member.evidence == alignment.evidence for member in members):
        return []
    return [Member(alignment.reference, "live", None, alignment.evidence)]
