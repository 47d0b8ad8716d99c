"""train: a gate from controls and plate counts, or from labelled events."""

from collections.abc import Sequence
from threading import Event
from typing import Any

from scattergate.errors import InputError
from scattergate.files.inputs import read_inputs
from scattergate.files.output import PathLike
from scattergate.interface import Interface, Option
from scattergate.labels.source import LABEL_OPTIONS, LabelSource
from scattergate.model.parent import MaskFunction, as_parent
from scattergate.progress import Progress, cancellable, quiet
from scattergate.training.from_controls import train_from_controls
from scattergate.training.from_labels import train_from_labels
from scattergate.training.threshold import Aim
from scattergate.workflows.problems import with_all_problems
from scattergate.workflows.trained import TrainingJob, TrainingResult


def train(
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
    out: PathLike | None = None,
    force: bool = False,
    progress: Progress = quiet,
    cancel: Event | None = None,
    interface: Interface = Interface.PYTHON,
) -> TrainingResult:
    """Trains a gate and validates it on held-out samples.

    Without labels for each event, it is learnt from a sheet's controls and plate counts.

    Args:
        samples: A sheet, as a path or a DataFrame. With labels, also FCS files, a folder or an event table.
        seed: The same seed gives the same model.
        channels: The scatter to read. The default is all that every sample has.
        extra_channels: With labels, detectors that carry no stain, to read as well. It needs an unstained tube.
        parent: The population to train in: a drawn gate, a function from a sample to one boolean an event, or
            "root" for all events. By default, Cells and Singlets are found.
        dye: Labels from a stain, as "CHANNEL" or "CHANNEL>LEVEL". Two give three classes.
        label: Labels from this column of an event table.
        live: The value in that column that marks live events.
        live_gate: Labels from a drawn gate, which holds the live events.
        precision: With labels, sets the threshold for this live precision.
        recall: With labels, sets the threshold for this live recall.
        threshold: The live probability from which the gate keeps a cell. The default is 0.5.
        out: A folder to save the result in. It is checked before the work starts.
        force: Whether an earlier run in `out` may be replaced.
        progress: With `cancel` and `interface`, as for `apply`.
    """
    labels = LabelSource.from_arguments(dye, label, live, live_gate)
    aim = Aim(precision, recall, threshold)
    if aim.is_given and not labels.is_given:
        raise InputError(f"{Option.PRECISION} and {Option.RECALL} need a label for each event. Give {LABEL_OPTIONS}.")
    if extra_channels and not labels.is_given:
        raise InputError(f"{Option.EXTRA_CHANNELS} needs a label for each event. Give {LABEL_OPTIONS}.")
    progress = cancellable(progress, cancel)
    population = None if parent is None else as_parent(parent)
    with with_all_problems(samples, labels, channels, out, force):
        inputs = read_inputs(samples, strict=True)
        job = TrainingJob(
            inputs, channels, extra_channels, population, labels, aim, seed, out, force, progress, interface
        )
        experiment = job.start()
        if experiment.labels:
            fitted = train_from_labels(experiment, experiment.labels, aim, seed, progress)
        else:
            fitted = train_from_controls(experiment, aim.without_labels, seed, progress)
    return job.finish(job.result(experiment, fitted))
