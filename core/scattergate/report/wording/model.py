"""A model in plain words: the same for train, inspect and the report."""

from collections.abc import Sequence

from scattergate.model.card import PROPOSAL, Card, Method
from scattergate.model.curve import Curve
from scattergate.model.landmarks import Landmarks
from scattergate.model.predictor import Predictor
from scattergate.model.profiles import Profiles
from scattergate.model.validation import Agreement, EventScores, GroupAgreement, HeldOut, Validation
from scattergate.model.viability import Scope, Target
from scattergate.report.wording.numbers import counted
from scattergate.report.wording.samples import NO_PARENT

_HELD_OUT = {
    HeldOut.BATCH: "each batch held out in turn",
    HeldOut.SAMPLE: "whole samples held out",
    HeldOut.EVENTS: "stratified event folds, which show nothing of other samples or days",
}
_TARGETS = {Target.PLATE_COUNT: "a plate count", Target.STAIN: "the stain"}
_WEAK_AUC = 0.8
_WIDE_INTERVAL = 50


def describe(model: Predictor) -> list[str]:
    return verdict(model) + details(model)


def verdict(model: Predictor, lead: Sequence[str] = ()) -> list[str]:
    """What the model can do, and how well. Only a warning of simulated data comes before `lead`."""
    card = model.card
    lines = []
    if card.provenance.simulated:
        lines.append("This model was trained on simulated data. Its figures say nothing of real cells.")
    if card.provenance.is_proposal:
        lines.append(f"{PROPOSAL} It assumes that the cells to the left of the main peak are dead. Look at every tube.")
    lines += lead
    if card.viability:
        lines.append(f"This model gates live cells, and estimates what {_TARGETS[card.viability.target]} would give.")
    else:
        lines.append(f"This model gates live cells, but gives no viability: {card.withheld or 'it has no estimator.'}")
    lines += _on_viability(card.validation)
    if card.viability:
        lines += _limits_of_scope(card.viability)
    scores = card.validation.scores
    if scores and scores.auc is not None and scores.auc < _WEAK_AUC:
        lines.append("It is a weak gate: scatter is not enough to pick out single live cells here.")
    return lines


def details(model: Predictor) -> list[str]:
    """The further evidence, and what the model reads."""
    card = model.card
    lines = _on_the_gate(card.validation)
    lines.append(
        f"It reads {', '.join(card.channels)}, and keeps a cell whose probability of being live (P_live) is at least "
        f"{card.threshold:.3g}."
    )
    if card.empty_detectors:
        lines.append("Those that are not scatter must carry no stain, and are read without compensation.")
    if card.parent and card.parent.was_found:
        lines.append(f"It reports on {card.parent}, which training found from scatter. Check them in its report.")
    elif card.parent:
        lines.append(f"It reports on the cells in {card.parent}, its parent gate.")
    else:
        lines.append(NO_PARENT)
    return lines


def methods(model: Predictor) -> str:
    """A paragraph for a paper."""
    card = model.card
    population = f"within the population {card.parent}" if card.parent else "among all recorded events"
    if card.parent and card.parent.was_found:
        population += ", whose polygons were placed automatically"
    sentences = [
        f"Live cells were gated from {_what_it_reads(card)} with scattergate {card.provenance.version}, {population}.",
        _how_it_was_fitted(card),
        _what_it_was_fitted_on(card),
        f"Events with a live probability of at least {card.threshold:.3g} were counted as live.",
    ]
    if card.viability:
        sentences.append(_how_viability_is_estimated(card.viability))
    if model.alignment:
        sentences.append(
            "Each scatter channel was scaled so that the run's untreated tube matched the training samples."
        )
    sentences += _on_viability(card.validation) + _on_the_gate(card.validation)
    return " ".join(filter(None, sentences))


def scores_text(scores: EventScores, last_name: str, last_score: float | None) -> str:
    """AUC, precision and recall, and one more score. Any that could not be computed is left out."""
    named = {"AUC": scores.auc, "live precision": scores.precision, "recall": scores.recall, last_name: last_score}
    return ", ".join(f"{name} {score:.3f}" for name, score in named.items() if score is not None)


def _limits_of_scope(estimator: Landmarks | Profiles | Curve) -> list[str]:
    if estimator.scope is Scope.WITH_REFERENCE:
        return ["It was validated on aligned batches, so every run needs a reference to get a viability."]
    if estimator.scope is Scope.ANY_DAY:
        return []
    if estimator.target is Target.PLATE_COUNT:
        return ["It was tested on the same run only. Another day gets a viability only with its own live control."]
    return ["The interval holds for the same run only. Another day gets a viability only with a reference."]


def _on_viability(validation: Validation) -> list[str]:
    if validation.held_out is None:
        return []
    lines = []
    against_stain = _viability_agreement(validation.viability, "the stain")
    if against_stain and validation.held_out is not HeldOut.EVENTS:
        lines.append(f"On the held-out samples of training, {against_stain}.")
    if validation.treated:
        opening = f"On the treated samples of training, with {_HELD_OUT[validation.held_out]}"
        lines += _against_counts(validation.treated, opening)
        if (validation.treated.viability.width or 0) > _WIDE_INTERVAL:
            lines.append("Intervals that wide tell high from low viability, and little more.")
    return lines


def _on_the_gate(validation: Validation) -> list[str]:
    if validation.held_out is None:
        return []
    how = _HELD_OUT[validation.held_out]
    lines = []
    if validation.scores:
        scores = validation.scores
        lines.append(f"Against {validation.labels}, with {how}: {scores_text(scores, 'accuracy', scores.accuracy)}.")
    if validation.controls:
        lines += _against_counts(validation.controls, "On its controls, which are easy")
    for name, group in ("treated samples", validation.treated), ("controls", validation.controls):
        if group and group.live.error is not None:
            lines.append(f"On {name}, with {how}, live percent was {group.live.error:g} points from the count.")
    return lines


def _against_counts(group: GroupAgreement, opening: str) -> list[str]:
    viability = _viability_agreement(group.viability, "the plate count")
    if not viability:
        return []
    return [f"{opening}, {group.viability.samples} of {group.live.samples} got a viability. There, {viability}."]


def _viability_agreement(agreement: Agreement | None, truth: str) -> str:
    if agreement is None or agreement.error is None or agreement.width is None:
        return ""
    return (
        f"viability was {agreement.error:g} points from {truth} on average. Its 90% intervals were "
        f"{agreement.width:.0f} points wide, and held {agreement.covered} of {agreement.samples}"
    )


def _what_it_reads(card: Card) -> str:
    scatter_channels = [channel for channel in card.channels if channel not in card.empty_detectors]
    text = f"light scatter ({', '.join(scatter_channels)})"
    if card.empty_detectors:
        text += f" and the autofluorescence in detectors that carried no stain ({', '.join(card.empty_detectors)})"
    return text


def _how_it_was_fitted(card: Card) -> str:
    forest = "Following Eslami et al. (Sci Rep 14:23581, 2024), a random forest was trained on live and killed controls"
    following_li = "Following Li et al. (npj Syst Biol Appl 7:23, 2021),"
    on_labels = f"was trained on events labelled by {card.validation.labels}."
    match card.provenance.known_method:
        case Method.STAGE_1:
            return f"{forest}."
        case Method.TWO_STAGE if card.validation.cfu_weight:
            return (
                f"{forest}, and a neural network on the forest's labels with a term that pulls each sample towards "
                "its plate count."
            )
        case Method.TWO_STAGE:
            return f"{forest}, and a neural network on the forest's labels."
        case Method.PROPOSAL:
            return (
                "Events in the main peak of forward and side scatter were taken to be live, and those at lower forward "
                f"scatter dead. A random forest and a neural network were trained on these weak labels. {PROPOSAL}"
            )
        case Method.LABELS:
            return f"{following_li} a neural network {on_labels}"
        case Method.SCREEN:
            return f"{following_li} the best model of a cross-validated screen, {card.provenance.winner}, {on_labels}"
    return ""


def _what_it_was_fitted_on(card: Card) -> str:
    validation = card.validation
    if not validation.samples or not validation.batches:
        return ""
    noun = "simulated sample" if card.provenance.simulated else "sample"
    samples = counted(validation.samples, noun, f"{noun}s")
    batches = counted(validation.batches, "batch", "batches")
    return f"Training used {samples} in {batches}, with seed {card.provenance.seed}."


def _how_viability_is_estimated(estimator: Landmarks | Profiles | Curve) -> str:
    limit = " (same run only)" if estimator.scope is Scope.SAME_RUN else ""
    if isinstance(estimator, Landmarks):
        return (
            "Viability was estimated by comparing the distribution of each sample's scatter with those of cultures "
            "with known plate counts, allowing for variation between days, cultures and tubes, and given the run's "
            f"controls where it had any. It is the median of the predicted count, with a 90% interval{limit}."
        )
    if isinstance(estimator, Profiles):
        return (
            "Viability was estimated by reading the distribution of each sample's live probabilities as a mixture of "
            "those of labelled live and dead cells, allowing for their variation between samples, with a prior that "
            f"favours the training samples' live shares. It is the posterior median, with a 90% interval{limit}."
        )
    fitted_to = "plate counts" if estimator.target is Target.PLATE_COUNT else "the labels"
    return (
        "Viability was estimated from each sample's mean live probability through a monotone curve fitted to "
        f"{fitted_to}, with 90% intervals from held-out errors{limit}."
    )
