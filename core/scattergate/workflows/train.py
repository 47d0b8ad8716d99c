"""The entry point of training."""

from collections.abc import Sequence
from typing import Any

from scattergate.errors import InputError
from scattergate.files.sample import Parent
from scattergate.labels.source import label_source
from scattergate.progress import Progress, quiet
from scattergate.training.experiment import gather
from scattergate.training.from_controls import train_from_controls
from scattergate.training.from_labels import Aim, train_from_labels
from scattergate.workflows.trained import TrainingResult


def train(
    samples: Any,
    *,
    seed: int = 0,
    channels: Sequence[str] | None = None,
    parent: Parent | None = None,
    dye: str | Sequence[str] = (),
    label: str | None = None,
    live: object = None,
    live_gate: Parent | None = None,
    precision: float | None = None,
    recall: float | None = None,
    progress: Progress = quiet,
) -> TrainingResult:
    """Trains a gate and validates it on held-out samples.

    `samples` is a sheet (a path or a DataFrame), and the gate is learnt from its controls and plate counts. Or each
    event is labelled: by `dye` ("CHANNEL" or "CHANNEL>LEVEL"; two give three classes), by a column `label` in which
    `live` marks live events, or by `live_gate`. Then `samples` may also be FCS files, a folder or an event table, and
    the threshold can be set for a live `precision` or `recall`.
    """
    source, aim = label_source(dye, label, live, live_gate), Aim(precision, recall)
    if aim and not source:
        raise InputError("--precision and --recall need a label for each event. Give --dye, --label or --live-gate.")
    experiment = gather(samples, channels, parent, source, progress)
    if experiment.labels:
        return train_from_labels(experiment, experiment.labels.classes, aim, seed, progress)
    return train_from_controls(experiment, seed, progress)
