"""How a run's controls and counts tested the model."""

from collections.abc import Sequence

from scattergate.errors import listed
from scattergate.interface import Option
from scattergate.model.controls import Trial
from scattergate.model.result import RunResult
from scattergate.report.wording.numbers import counted, estimated, interval, share

_MOST_TRIALS = 3
_MOST_AGREEING_RUNS = 6


def run_lines(runs: Sequence[RunResult]) -> list[str]:
    """The runs that contradict the model first, and those that did not test it last."""
    lines = []
    agreeing = []
    untested = []
    for run in runs:
        if run.check.contradictions:
            evidence = contradiction(run.check.contradictions)
            lines.append(f"{_title(run)} contradicts the model, so it gets no viability. {evidence}")
        elif run.check.trials:
            agreeing.append(run)
        else:
            untested.append(run)
    if len(agreeing) > _MOST_AGREEING_RUNS:
        lines.append(f"{len(agreeing)} runs do not contradict the model: {listed(map(_name, agreeing))}.")
    else:
        lines += map(_agreement, agreeing)
    if untested:
        names = "this run" if len(runs) == 1 else listed(map(_name, untested))
        lines.append(
            f"No control or plate count tested the model on {names}. Mark the live and dead controls in a sheet, "
            f"or give the untreated tube to {Option.REFERENCE}."
        )
    return lines


def contradiction(trials: Sequence[Trial]) -> str:
    """The evidence, and what to do."""
    sentences = [_failure(trial) for trial in trials[:_MOST_TRIALS]]
    if len(trials) > _MOST_TRIALS:
        sentences.append(f"{counted(len(trials) - _MOST_TRIALS, 'more sample fails', 'more samples fail')} too.")
    sentences.append(
        "Check those samples' labels and counts, and that the cells and the treatment are those of training. "
        "If all is right, plate this run and add it to training."
    )
    return " ".join(sentences)


def _failure(trial: Trial) -> str:
    reading = trial.reading
    if reading is None:
        return f"The {trial.control} control {trial.sample} does not scatter like those of training."
    figures = f"{estimated(reading.percent)}% ({interval(reading.low, reading.high)})"
    if trial.control:
        return f"The {trial.control} control {trial.sample} reads {figures}, and should read {share(trial.expected)}%."
    return f"{trial.sample} reads {figures}, but its plate count is {share(trial.expected)}%."


def _agreement(run: RunResult) -> str:
    kinds = {"live": "live control", "dead": "dead control", "": "plate count"}
    parts = []
    for control, noun in kinds.items():
        trials = run.check.of(control)
        if trials:
            passed = sum(not (trial.failed or trial.is_unclear) for trial in trials)
            parts.append(f"{passed} of {counted(len(trials), noun, f'{noun}s')}")
    sentences = [f"{_title(run)} does not contradict the model. Read rightly: {listed(parts)}."]
    unclear = sum(trial.is_unclear for trial in run.check.trials)
    if unclear:
        sentences.append(f"For {counted(unclear, 'sample', 'samples')}, the interval was too wide to tell.")
    if not run.check.of("live"):
        sentences.append("It has no live control, which is the test that matters most.")
    return " ".join(sentences)


def _name(run: RunResult) -> str:
    return " of ".join(filter(None, (run.batch, run.sheet))) or "the samples without a date"


def _title(run: RunResult) -> str:
    if run.batch or run.sheet:
        return f"Run {_name(run)}"
    return "This run"
