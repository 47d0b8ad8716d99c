"""A sample's row of summary.csv: its checks, and the figures that they allow."""

from typing import TYPE_CHECKING

from scattergate.errors import InputError
from scattergate.files.output import Row, percent
from scattergate.files.sample import Parent, Sample
from scattergate.model.alignment import FEWEST_EVENTS
from scattergate.model.measure import Measurement, measure
from scattergate.model.settings import Settings, compare
from scattergate.model.viability import ANY_DAY, SAME_RUN, WITH_REFERENCE, Curve, Estimate, summarise

if TYPE_CHECKING:
    from scattergate.model.predictor import Model

NO_PARENT = "No parent gate: debris and doublets are counted."
_FIGURES = ("events", "parent_events", "live_percent", "viability_percent", "viability_low", "viability_high")
_MOST_UNLIKE = 0.7


def empty_row(name: str, status: str, note: str) -> Row:
    return {"file": name, "status": status, **dict.fromkeys(_FIGURES), "note": note}


def viability_cells(estimate: Estimate | None) -> Row:
    return dict(zip(_FIGURES[3:], map(percent, estimate[:3] if estimate else [None] * 3), strict=True))


def assess(model: "Model", sample: Sample, parent: Parent | None, allow_unfamiliar: bool) -> Row:
    card, alignment = model.card, model.alignment
    settings = Settings.of(sample, model.channels)
    if not sample.event_count:
        raise InputError(f"{sample.name} has no events. Acquire the sample again.")
    row = empty_row(sample.name, "ok", "") | {"events": sample.event_count}
    grave, slight = compare(
        settings, *(([alignment.settings], "in the reference") if alignment else (card.settings, "in training"))
    )
    if grave:
        advice = "Use the same settings, or give this run's untreated tube as --reference."
        return row | {"status": "refused", "note": f"Other settings: {'; '.join(grave + slight)}. {advice}"}

    found = measure(model, sample, parent)
    row["parent_events"] = found.parent_events
    notes = [f"Settings differ: {'; '.join(slight)}."] if slight else []
    if found.not_finite:
        notes.append(f"{found.not_finite:,} events with NaN or infinite scatter are left out.")
    if not found.parent_events:
        notes.append("No usable event lies in the parent. Check the sample and its gates.")
        return row | {"status": "unfamiliar", "note": " ".join(notes)}

    difference, doubt = _against_training(model, found)
    if difference:
        row["status"] = "unfamiliar"
        notes.insert(0, f"Unlike any training sample or mixture of them: {difference}.")
        if not allow_unfamiliar:
            notes.append("Train on such samples, align with --reference, or gate it anyway with --allow-unfamiliar.")
            return row | {"note": " ".join(notes)}
    shares = found.class_counts / found.parent_events
    row["live_percent"] = percent(shares[0])
    if len(shares) > 2:
        row |= {f"{name}_percent": percent(share) for name, share in zip(card.classes[1:], shares[1:], strict=True)}

    doubts = [doubt, *_doubts(model, sample, found)]
    if card.viability is None:
        doubts.insert(0, card.withheld or "this model has no viability curve.")
    elif not any(doubts):
        notes += _add_viability(row, card.viability, found, aligned=bool(alignment))
    if any(doubts):
        notes.append("No viability: " + " Also, ".join(filter(None, doubts)))
    return row | {"note": " ".join(notes + _context(model, parent))}


def _against_training(model: "Model", found: Measurement) -> tuple[str, str]:
    """What makes the sample unfamiliar, and why its viability cannot be trusted. Either may be empty."""
    known = model.card.distribution
    if known is None:
        return "", ""
    events = model.aligned(found.events)
    distance = known.distance(events)
    # Factors correct a run's position, not its shape. Where even its untreated tube keeps another shape, its other
    # tubes are allowed more for the gate, and the curve does not carry over.
    reshaped = model.alignment.distance if model.alignment else 0
    if distance > min(known.limit + 3 * reshaped, _MOST_UNLIKE):
        return known.difference(events, model.channels), "the sample is unfamiliar."
    if distance > known.limit or reshaped > known.limit / 2:
        return "", "even when aligned, this run's scatter has another shape than in training. Train at its settings."
    return "", ""


def _doubts(model: "Model", sample: Sample, found: Measurement) -> list[str]:
    card, doubts = model.card, []
    if found.parent_events < FEWEST_EVENTS:
        doubts.append(f"{found.parent_events} events are too few, and live_percent is rough. Acquire more.")
    kept = found.parent_events / sample.event_count
    if card.parent and card.distribution and kept < card.distribution.parent_share / 2:
        doubts.append(
            f"the parent keeps {kept:.0%} of events, against at least {card.distribution.parent_share:.0%} in "
            "training. Lysed cells leave the denominator, so live_percent may be too high."
        )
    if card.viability and not model.alignment:
        dates = card.provenance.dates
        if card.viability.scope == WITH_REFERENCE:
            doubts.append("this model was validated on aligned runs. Give this run's untreated tube as --reference.")
        elif card.viability.scope == SAME_RUN and dates and sample.date and sample.date not in dates:
            doubts.append(
                f"the curve holds for the same run only ({', '.join(dates)}), and this sample is from {sample.date}. "
                "Give that day's untreated tube as --reference, or train on several days."
            )
    return doubts


def _add_viability(row: Row, curve: Curve, found: Measurement, aligned: bool) -> list[str]:
    _, error, shares = summarise(found.p_live)
    estimate = curve.estimate(found.mean_p, error * (len(found.p_live) / found.parent_events) ** 0.5, shares)
    row |= viability_cells(estimate)
    notes = ["Looks like a mixture of healthy and killed cultures, and is read as one."] if estimate.blended else []
    if curve.scope not in (ANY_DAY, WITH_REFERENCE):
        notes.append(f"Interval: same run only{', even with a reference' * aligned}; it does not cover day effects.")
    return notes


def _context(model: "Model", parent: Parent | None) -> list[str]:
    notes = [NO_PARENT] if parent is None else []
    own = getattr(parent, "path", None)
    if own is not None and list(own) != (model.card.parent.path if model.card.parent else []):
        notes.append(f"Counted in {'/'.join(own) or 'all events'}, but trained in {model.card.parent or 'all events'}.")
    if model.alignment:
        notes.append(f"Aligned to {model.alignment.reference}.")
    if model.card.distribution is None:
        notes.append("The model records no training scatter to check the sample against.")
    if model.card.provenance.simulated:
        notes.append("The model was trained on simulated data.")
    return notes
