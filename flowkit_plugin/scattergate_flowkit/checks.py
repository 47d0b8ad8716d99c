"""What `add_gate` and add-gate both check about the place where the gate goes."""

from collections.abc import Iterable

from scattergate.files.sample import Sample
from scattergate.model.predictor import Predictor
from scattergate.model.result import Status
from scattergate.reason import Reason
from scattergate.report.summary import SummaryRow
from scattergate_flowkit.hierarchy.gating import gates_on
from scattergate_flowkit.hierarchy.insertion import Insertion
from scattergate_flowkit.hierarchy.tree import ROOT, Tree
from scattergate_flowkit.reasons import BooleanGatesAffected, GateIsProposal, GatesOnDye, OtherParent, SampleCheck


def with_status(rows: Iterable[SummaryRow], *statuses: Status) -> tuple[SampleCheck, ...]:
    """What a message needs of the rows that have one of these statuses."""
    return tuple(SampleCheck(row.result.name, row.status, row["note"]) for row in rows if row.status in statuses)


def training_parent(model: Predictor) -> list[str]:
    """The path of the population that a model was trained in, which is empty for all events."""
    return model.card.parent.path if model.card.parent else []


def cautions(model: Predictor, before: Tree, plan: Insertion) -> list[Reason]:
    """What a user should know about where the gate now sits.

    Args:
        model: The new gate's.
        before: The hierarchy without the gate.
        plan: Where the gate goes.
    """
    reasons: list[Reason] = []
    if model.card.provenance.is_proposal:
        reasons.append(GateIsProposal())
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


def channels_as_recorded(model: Predictor, samples: Iterable[Sample]) -> list[str]:
    """The model's channels as the samples name them, where they agree."""
    spellings = set()
    for sample in samples:
        spellings.add(tuple(sample.channels[index] for index in sample.model_columns(model.channels)))
    return list(spellings.pop()) if len(spellings) == 1 else model.channels
