"""A model in plain words: the same for train, inspect and the report."""

from scattergate.errors import InputError
from scattergate.files.output import Row
from scattergate.model.assess import NO_PARENT
from scattergate.model.predictor import Model
from scattergate.model.viability import SAME_RUN, WITH_REFERENCE

_HELD_OUT = {
    "batch": "each batch held out in turn",
    "sample": "whole samples held out",
    "events": "stratified event folds, which show nothing of other samples or days",
}
_TARGETS = {"cfu": "a plate count", "stain": "the stain"}


def describe(model: Model) -> list[str]:
    """The verdict first, then the evidence and the limits."""
    card = model.card
    lines = [
        "This model was trained on simulated data. Its figures say nothing of real cells."
    ] * card.provenance.simulated
    if card.viability:
        lines.append(
            f"This model gates live cells, and estimates what {_TARGETS.get(card.viability.target)} would give."
        )
    else:
        lines.append(f"This model gates live cells, but gives no viability: {card.withheld or 'it has no curve.'}")
    try:
        lines += _evidence(card.validation)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"The model's validation results are damaged ({error}). Train it again.") from error
    if card.viability and card.viability.scope == SAME_RUN:
        lines.append("The interval holds for the same run only. Another day gets a viability only with a reference.")
    if card.viability and card.viability.scope == WITH_REFERENCE:
        lines.append("It was validated on aligned batches, so every run needs a reference to get a viability.")
    lines.append(f"It reads {', '.join(card.channels)}, and calls an event live from P_live {card.threshold:.3g}.")
    return [*lines, f"It reports on the parent {card.parent}." if card.parent else NO_PARENT]


def _interval(found: Row, truth: str) -> str:
    return (
        f"viability was {found['error']:g} points from {truth} on average. Its 90% intervals were {found['width']:.0f} "
        f"points wide, and held {found['covered']} of {found['samples']}"
    )


def _evidence(validation: Row) -> list[str]:
    if "held_out" not in validation:
        return []
    how, lines = _HELD_OUT[validation["held_out"]], []
    if scores := validation.get("scores"):
        lines.append(
            f"Against {validation['labels']}, with {how}: AUC {scores['auc']:.3f}, live precision "
            f"{scores['precision'] or 0:.3f}, recall {scores['recall']:.3f}, accuracy {scores['accuracy']:.3f}."
        )
        if scores["auc"] < 0.8:
            lines.append("That is a weak gate: scatter is not enough to pick out single live cells here.")
        if validation["viability"]["samples"] and validation["held_out"] != "events":
            lines.append(f"On the held-out samples, {_interval(validation['viability'], 'the stain')}.")
    for kind, name in ("treated", "treated samples"), ("controls", "controls, which are easy"):
        found = validation.get(kind)
        if found and found["live"]["samples"]:
            parts = [_interval(found["viability"], "the plate count")] if found["viability"]["samples"] else []
            parts.append(f"{'L' if parts else 'l'}ive percent was {found['live']['error']:g} points from the count")
            lines.append(f"On {name}, with {how}, {'. '.join(parts)}.")
            if kind == "treated" and found["viability"].get("width", 0) > 50:
                lines.append("Intervals that wide tell high from low viability, and little more.")
    return lines


def _some(count: object, noun: str, ending: str) -> str:
    return f"{count} {noun}{ending * (count != 1)}"


def methods(model: Model) -> str:
    """A paragraph for a paper."""
    card, made = model.card, model.card.provenance
    size = card.validation.get("samples")
    text = (
        f"Live cells were gated from light scatter ({', '.join(card.channels)}) with scattergate {made.version}, "
        f"{f'within the population {card.parent}' if card.parent else 'among all recorded events'}. "
    )
    if made.method in ("two-stage", "stage 1"):
        text += (
            "Following Eslami et al. (Sci Rep 14:23581, 2024), a random forest was trained on live and killed controls"
        )
        if made.method == "two-stage":
            pulled = " with a term that pulls each sample towards its plate count" * bool(
                card.validation.get("cfu_weight")
            )
            text += f", and a neural network on the forest's labels{pulled}"
        text += ". "
    elif made.method:
        kind = (
            f"the best model of a cross-validated screen, {made.method[8:]},"
            if ":" in made.method
            else "a neural network"
        )
        text += f"Following Li et al. (npj Syst Biol Appl 7:23, 2021), {kind} was trained on events labelled by "
        text += f"{card.validation.get('labels')}. "
    if size:
        text += f"Training used {_some(size, 'simulated ' * made.simulated + 'sample', 's')} "
        text += f"in {_some(card.validation.get('batches'), 'batch', 'es')}, "
        text += f"with seed {made.seed}. "
    text += f"Events with a live probability of at least {card.threshold:.3g} were counted as live. "
    if card.viability:
        text += "Viability was estimated from each sample's mean live probability through a monotone curve fitted to "
        text += (
            f"{'plate counts' if card.viability.target == 'cfu' else 'the labels'}, with 90% intervals from held-out "
        )
        text += f"errors{' (same run only)' * (card.viability.scope == SAME_RUN)}. "
    if model.alignment:
        text += "Each scatter channel was scaled so that the run's untreated tube matched the training samples. "
    return text + " ".join(_evidence(card.validation))
