"""propose: a gate for animal cells that had no dye and no controls."""

from collections.abc import Sequence
from threading import Event
from typing import Any

from scattergate.files.inputs import read_inputs
from scattergate.files.output import PathLike
from scattergate.interface import Interface
from scattergate.labels.source import LabelSource
from scattergate.model.parent import MaskFunction, as_parent
from scattergate.progress import Progress, cancellable, quiet
from scattergate.training.proposal import proposal
from scattergate.training.threshold import Aim
from scattergate.workflows.trained import TrainingJob, TrainingResult


def propose(
    samples: Any,
    *,
    seed: int = 0,
    channels: Sequence[str] | None = None,
    parent: MaskFunction | str | None = None,
    threshold: float | None = None,
    out: PathLike | None = None,
    force: bool = False,
    progress: Progress = quiet,
    cancel: Event | None = None,
    interface: Interface = Interface.PYTHON,
) -> TrainingResult:
    """Proposes a gate from where dead cells usually lie. No stain checks it, and it never gives a viability.

    Args:
        samples: FCS files, folders, sheets or event tables, of one kind of cell at one set of settings.
        seed: With all other arguments, as for `train`.
    """
    aim = Aim(fixed=threshold)
    inputs = read_inputs(samples, strict=True)
    population = None if parent is None else as_parent(parent)
    watched = cancellable(progress, cancel)
    job = TrainingJob(inputs, channels, (), population, LabelSource(), aim, seed, out, force, watched, interface)
    experiment, fitted = proposal(job.start(), aim.without_labels, seed)
    return job.finish(job.result(experiment, fitted))
