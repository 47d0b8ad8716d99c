"""What `add_gate` and add-gate both check: each sample, and the place where the gate goes."""

from collections.abc import Iterable

from scattergate import Model
from scattergate.errors import ScattergateError
from scattergate.files.output import Row
from scattergate.files.sample import Sample
from scattergate.model.assess import assess, empty_row
from scattergate.reason import Reason
from scattergate_flowkit.drawn import DrawnGate
from scattergate_flowkit.hierarchy.gating import gates_on
from scattergate_flowkit.hierarchy.insertion import Insertion
from scattergate_flowkit.hierarchy.tree import ROOT, Tree
from scattergate_flowkit.reasons import BooleanGatesAffected, GatesOnDye, OtherParent, SampleCheck
from scattergate_flowkit.wording import worded


def check_sample(model: Model, sample: Sample, parent: DrawnGate, allow_unfamiliar: bool = False) -> Row:
    """A sample's row of summary.csv. What goes wrong with the sample becomes its status."""
    try:
        return assess(model, sample, parent, allow_unfamiliar)
    except ScattergateError as error:
        return error_row(sample.name, error)


def error_row(name: str, error: ScattergateError) -> Row:
    """The row of a sample that could not be checked."""
    return empty_row(name, "error", str(error))


def skipped_row(name: str, reason: Reason) -> Row:
    """The row of a sample that the gate is not meant for."""
    return empty_row(name, "skipped", worded(reason))


def is_gated(row: Row) -> bool:
    """Whether the checks let the model count this sample."""
    return row["live_percent"] is not None


def with_status(rows: Iterable[Row], *statuses: str) -> tuple[SampleCheck, ...]:
    """What a message needs of the rows that have one of these statuses."""
    return tuple(SampleCheck(row["file"], row["status"], row["note"]) for row in rows if row["status"] in statuses)


def training_parent(model: Model) -> list[str]:
    """The path of the population that a model was trained in, which is empty for all events."""
    return model.card.parent.path if model.card.parent else []


def cautions(model: Model, before: Tree, plan: Insertion) -> list[Reason]:
    """What a user should know about where the gate now sits.

    Args:
        model: The new gate's.
        before: The hierarchy without the gate.
        plan: Where the gate goes.
    """
    reasons: list[Reason] = []
    trained_in = (*ROOT, *training_parent(model))
    if plan.parent != trained_in:
        reasons.append(OtherParent(trained_in, plan.parent))
    affected = plan.affected_outside(before)
    if affected:
        reasons.append(BooleanGatesAffected(tuple(affected)))
    dyes = model.card.provenance.dyes
    on_dye = [plan.move(path) for path in gates_on(dyes, before) if path != plan.replaced]
    if on_dye:
        reasons.append(GatesOnDye(tuple(dyes), tuple(on_dye)))
    return reasons


def channels_as_recorded(model: Model, samples: Iterable[Sample]) -> list[str]:
    """The model's channels as the samples name them, where they agree."""
    spellings = set()
    for sample in samples:
        spellings.add(tuple(sample.channels[index] for index in sample.model_columns(model.channels)))
    return list(spellings.pop()) if len(spellings) == 1 else model.channels
