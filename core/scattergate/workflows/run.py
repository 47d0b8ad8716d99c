"""The loop that every workflow shares: align each batch, open each entry, and assess each of its samples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from scattergate.errors import InputError, ScattergateError
from scattergate.files.entry import Entry
from scattergate.files.inputs import Inputs, open_sample, read_inputs
from scattergate.files.references import references_by_batch
from scattergate.files.sample import Sample
from scattergate.interface import Option
from scattergate.model.assess import Assessment, assess
from scattergate.model.parent import Parent
from scattergate.model.predictor import Predictor
from scattergate.model.reasons import CannotRead, SampleReason, UnusableReference
from scattergate.model.reference import AnyModel, aligned_to
from scattergate.model.result import SampleResult
from scattergate.workflows.own_gains import by_own_cells

T = TypeVar("T")


@dataclass(frozen=True)
class Task:
    """One entry with all that is needed to assess it, here or in another process.

    `model` and `parent` are aligned to the entry's batch. `obstacle` is set if that cannot be done.
    """

    entry: Entry
    model: Predictor
    parent: Parent
    allow_unfamiliar: bool
    obstacle: SampleReason | None = None


@dataclass(frozen=True)
class Assessed(Generic[T]):
    """`sample` is None if the entry could not be opened. `product` is what the workflow made of a gated sample."""

    task: Task
    assessment: Assessment
    sample: Sample | None = None
    product: T | None = None


def aligned_by_tube(model: AnyModel, reference: Any, parent: Parent, scale_values: bool = False) -> AnyModel:
    """The model for the day of a reference that the caller names."""
    inputs = read_inputs(reference, scale_values=scale_values)
    sample = open_sample(inputs)
    aligned = aligned_to(model, sample, parent, sample.date)
    return replace(aligned, files=(*model.files, *inputs.paths))


def with_reference(model: AnyModel, reference: Any, inputs: Inputs, parent: Parent) -> AnyModel:
    """For a workflow's `reference` option, which may be None."""
    if reference is None:
        return model
    if any(entry.reference for entry in inputs.entries):
        raise InputError(
            f"The sheet marks its own references, and {Option.REFERENCE} names another. Use one or the other."
        )
    return aligned_by_tube(model, reference, parent, inputs.entries[0].scale_values)


def plan_tasks(model: Predictor, entries: Sequence[Entry], parent: Parent, allow_unfamiliar: bool) -> list[Task]:
    outcomes_by_batch: dict[str, Predictor | SampleReason] = {}
    for batch, reference in references_by_batch(entries).items():
        try:
            sample = reference.open_one()
            # A batch that the sheet names is one run, even if it went on past midnight.
            date = "" if batch and not reference.batch_from_date else sample.date
            outcomes_by_batch[batch] = aligned_to(model, sample, parent, date)
        except InputError as error:
            outcomes_by_batch[batch] = UnusableReference(error.template)
    outcomes = by_own_cells(model, entries)
    tasks = []
    for place, entry in enumerate(entries):
        outcome = outcomes_by_batch.get(entry.batch) or outcomes.get(place, model)
        if isinstance(outcome, SampleReason):
            tasks.append(Task(entry, model, parent, allow_unfamiliar, obstacle=outcome))
        else:
            tasks.append(Task(entry, outcome, parent.aligned(outcome.factors), allow_unfamiliar))
    return tasks


def assess_task(
    task: Task,
    make: Callable[[Task, Sample], T] | None = None,
    reason_to_skip: Callable[[Sample], SampleReason | None] | None = None,
) -> list[Assessed[T]]:
    """An assessment of each sample of the entry, for `conclude_runs`. An error becomes its result, and stops no other.

    Args:
        task: The entry.
        make: The workflow's own work on each sample that is gated.
        reason_to_skip: Asked before a sample is assessed.
    """
    if task.obstacle:
        return [Assessed(task, Assessment(SampleResult(task.entry.name, (task.obstacle,))))]
    try:
        samples = task.entry.open()
    except ScattergateError as error:
        return [Assessed(task, Assessment(_failed(task.entry.name, error)))]
    assessed = []
    for sample in samples:
        try:
            assessed.append(_assess_sample(task, sample, make, reason_to_skip))
        except ScattergateError as error:
            assessed.append(Assessed(task, Assessment.of(sample, _failed(sample.name, error)), sample))
    return assessed


def _assess_sample(
    task: Task,
    sample: Sample,
    make: Callable[[Task, Sample], T] | None,
    reason_to_skip: Callable[[Sample], SampleReason | None] | None,
) -> Assessed[T]:
    skipped_for = reason_to_skip(sample) if reason_to_skip else None
    if skipped_for:
        return Assessed(task, Assessment.of(sample, SampleResult(sample.name, (skipped_for,))), sample)
    assessment = assess(task.model, sample, task.parent, task.allow_unfamiliar)
    if make is None or not assessment.result.is_gated:
        return Assessed(task, assessment, sample)
    return Assessed(task, assessment, sample, make(task, sample))


def _failed(name: str, error: ScattergateError) -> SampleResult:
    return SampleResult(name, (CannotRead(error.template),))
