"""From a fitted model to the bytes of its ONNX file."""

from functools import partial
from typing import Any

import msgspec
import numpy as np

from scattergate.model.card import Card, Probes, Provenance
from scattergate.model.carried import CarriedParent
from scattergate.model.distribution import Distribution
from scattergate.model.outline import IN_PARENT, METADATA_KEY
from scattergate.training.distribution import training_distribution
from scattergate.training.experiment import Experiment
from scattergate.training.fitted import Fitted
from scattergate.training.landscape import landscape_of
from scattergate.training.notes import Withheld
from scattergate.training.parent_graph import emit_parent
from scattergate.version import VERSION
from scattergate_onnx import Mask, export, first_class, with_metadata

_VERIFIED_EVENTS = 4_000
_VERIFIED_OUTSIDE = 1_000
_PROBE_CANDIDATES = 500
_PROBES = 8


def card_of(experiment: Experiment, fitted: Fitted, withheld: str, seed: int) -> Card:
    """`withheld` says in words why there is no viability, if there is none."""
    samples = [tube.sample for tube in experiment.tubes]
    is_simulated = any("simulated" in sample.keywords.get("cyt", "").lower() for sample in samples)
    provenance = Provenance(
        method=Provenance.stored_method(fitted.method, fitted.winner),
        version=VERSION,
        seed=int(seed),
        simulated=is_simulated,
        dates=sorted({sample.date for sample in samples if sample.date}),
        fingerprints=[sample.fingerprint(experiment.channels) for sample in samples],
        dyes=experiment.labels.channels if experiment.labels else [],
    )
    return Card(
        channels=experiment.channels,
        threshold=fitted.threshold,
        classes=fitted.classes,
        settings=experiment.settings,
        parent=experiment.parent,
        distribution=training_distribution(experiment.tubes),
        viability=None if isinstance(fitted.viability, Withheld) else fitted.viability,
        withheld=withheld,
        validation=fitted.validation,
        provenance=provenance,
        landscape=landscape_of(experiment.tubes, experiment.channels),
        empty_detectors=experiment.ceilings,
    )


def model_file(estimator: Any, card: Card, experiment: Experiment) -> bytes:
    """Raises `ExportError` unless the graph gives what the estimator gives."""
    events_a_tube = _VERIFIED_EVENTS // len(experiment.tubes) + 1
    events = np.concatenate([tube.events[:events_a_tube] for tube in experiment.tubes])
    if card.parent and card.parent.shapes:
        events = np.concatenate([events, experiment.all_events[:: len(experiment.all_events) // _VERIFIED_OUTSIDE + 1]])
    if card.distribution:
        card = msgspec.structs.replace(card, probes=_probes(estimator, card.distribution))
    if card.probes:
        events = np.concatenate([events, card.probes.events])
    graph = export(estimator, events, "p_live", "p_class", _parent_mask(card, events))
    return with_metadata(graph, METADATA_KEY, card.to_json())


def _parent_mask(card: Card, events: np.ndarray) -> Mask | None:
    """None unless the parent is shapes on channels that the graph is given."""
    parent = card.parent
    if parent is None or not parent.shapes or not set(parent.channels) <= set(card.channels):
        return None
    emit = partial(emit_parent, parent.shapes, card.channels)
    return Mask(IN_PARENT, emit, CarriedParent(parent).holds(events, card.channels))


def _probes(estimator: Any, known: Distribution) -> Probes:
    """Made-up events in the range of training, chosen to run from the least live answer to the most."""
    lowest = known.levels[:, 0]
    highest = known.levels[:, -1]
    places = np.random.default_rng(0).random((_PROBE_CANDIDATES, len(lowest)))
    candidates = (lowest + places * (highest - lowest)).astype(np.float32)
    p_live = first_class(estimator, candidates)
    wanted_answers = np.linspace(p_live.min(), p_live.max(), _PROBES)
    chosen = np.unique(np.abs(p_live - wanted_answers[:, None]).argmin(axis=1))
    return Probes(candidates[chosen], p_live[chosen].round(6))
