"""screen: the best of many model families, by cross-validation."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from threading import Event
from typing import Any

from scattergate.errors import InputError
from scattergate.files.inputs import read_inputs
from scattergate.files.output import PathLike
from scattergate.interface import Interface
from scattergate.labels.source import LABEL_OPTIONS, LabelSource
from scattergate.model.parent import MaskFunction, as_parent
from scattergate.progress import Progress, cancellable, quiet
from scattergate.training import notes
from scattergate.training.candidates import Candidate
from scattergate.training.experiment import Experiment
from scattergate.training.ranking import Filters, Standing
from scattergate.training.screen import fit_winner, run_screen
from scattergate.training.threshold import Aim
from scattergate.workflows.problems import with_all_problems
from scattergate.workflows.trained import TrainingJob, TrainingResult
from scattergate_onnx import ExportError


def screen(
    samples: Any,
    *,
    seed: int = 0,
    channels: Sequence[str] | None = None,
    extra_channels: Sequence[str] = (),
    parent: MaskFunction | str | None = None,
    dye: str | Sequence[str] = (),
    label: str | None = None,
    live: object = None,
    live_gate: MaskFunction | None = None,
    precision: float | None = None,
    recall: float | None = None,
    threshold: float | None = None,
    full_grid: bool = False,
    min_accuracy: float = 0.90,
    max_deviation: float = 0.10,
    min_precision: float = 0.91,
    min_recall: float = 0.91,
    out: PathLike | None = None,
    force: bool = False,
    progress: Progress = quiet,
    cancel: Event | None = None,
    interface: Interface = Interface.PYTHON,
) -> TrainingResult:
    """Cross-validates each family on live against not live. The result holds the winner and the `leaderboard`.

    Args:
        samples: With the labels and every argument that is not named here, as for `train`.
        full_grid: Whether to try all 900 two-layer MLPs of Li et al., which takes an hour or more.
        min_accuracy: The first filter keeps a mean accuracy over this,
        max_deviation: with a deviation between folds under this.
        min_precision: The second filter keeps a live precision over this,
        min_recall: with a live recall over this.
    """
    labels = LabelSource.from_arguments(dye, label, live, live_gate)
    aim = Aim(precision, recall, threshold)
    if not labels.is_given:
        raise InputError(f"screen needs a label for each event. Give {LABEL_OPTIONS}.")
    filters = Filters(min_accuracy, max_deviation, min_precision, min_recall)
    progress = cancellable(progress, cancel)
    population = None if parent is None else as_parent(parent)
    with with_all_problems(samples, labels, channels, out, force):
        inputs = read_inputs(samples, strict=True)
        job = TrainingJob(
            inputs, channels, extra_channels, population, labels, aim, seed, out, force, progress, interface
        )
        experiment = job.start()
    screened = run_screen(experiment, full_grid, filters, seed, progress)
    return job.finish(_best_exportable(job, experiment, screened, {"full_grid": bool(full_grid), **asdict(filters)}))


def _best_exportable(
    job: TrainingJob, experiment: Experiment, screened: dict[Candidate, Standing], options: dict[str, Any]
) -> TrainingResult:
    standings = list(screened.values())
    remarks: list[notes.TrainingNote] = [notes.BestOfMany(len(standings))]
    if experiment.labels and len(experiment.labels.classes) > 2:
        remarks.append(notes.ScreenHasTwoClasses())
    for candidate, standing in screened.items():
        fitted = replace(fit_winner(candidate, experiment, job.aim, job.seed, job.progress), notes=tuple(remarks))
        if not standing.second_filter:
            fitted = replace(fitted, notes=(*fitted.notes, notes.WinnerFailedFilters()))
        try:
            return job.result(experiment, fitted, standings, options)
        except ExportError:
            # Whole-number scatter gives a neighbour search ties, which no two programs break alike.
            remarks.append(notes.NotExportable(candidate.name))
    raise InputError("ONNX reproduces none of the screened models. Install onnx and onnxruntime again.")
