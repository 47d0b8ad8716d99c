"""The rules that a sample is held to by itself. Each gives its reason, or None if the sample passes."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from scattergate.files.dates import canonical_date
from scattergate.files.sample import Sample
from scattergate.model import reasons
from scattergate.model.carried import CarriedParent, carried_parent
from scattergate.model.curve import Curve
from scattergate.model.evidence import count_evidence, counts_plates, for_plate_counts
from scattergate.model.limits import LIMITS
from scattergate.model.measure import Measurement, measure
from scattergate.model.parent import AllEvents, Parent
from scattergate.model.predictor import Predictor
from scattergate.model.profiles import Profiles
from scattergate.model.reasons import SampleReason
from scattergate.model.settings import Difference, Settings, grave
from scattergate.model.viability import Estimate, Evidence, Scope


class Case:
    """One sample before one model. Its events are read when the first rule asks about them."""

    def __init__(self, model: Predictor, sample: Sample, parent: Parent, allow_unfamiliar: bool) -> None:
        self.model = model
        self.card = model.card
        self.sample = sample
        self.parent = parent
        self.allow_unfamiliar = allow_unfamiliar
        self.setting_differences = setting_differences(model, sample)

    @cached_property
    def measurement(self) -> Measurement:
        return measure(self.model, self.sample, self.parent)

    @cached_property
    def gap_to_training(self) -> float:
        if self.card.distribution is None:
            return 0.0
        return self.card.distribution.distance(self.model.aligned(self.measurement.events))

    @property
    def reference_gap(self) -> float:
        return self.model.alignment.distance if self.model.alignment else 0.0

    @property
    def has_reference(self) -> bool:
        return self.model.alignment is not None and not self.model.alignment.by_own_cells

    @property
    def scope(self) -> Scope | None:
        return self.card.viability.scope if self.card.viability else None

    @cached_property
    def evidence(self) -> Evidence | None:
        if self.measurement.parent_events < LIMITS.fewest_events:
            return None
        if isinstance(self.card.viability, Profiles):
            return self.card.viability.estimate(self.measurement.p_live)
        if isinstance(self.card.viability, Curve) and not counts_plates(self.model):
            return self.card.viability.estimate(self.measurement.mean_probability())
        return count_evidence(self.model, self.measurement.events)


def setting_differences(model: Predictor, sample: Sample) -> list[Difference]:
    """From the reference's settings if the model is aligned, and otherwise from those of training."""
    known = [model.alignment.settings] if model.alignment else model.card.settings
    return Settings.of(sample, model.channels).differences_from_nearest(known)


def proposal(case: Case) -> SampleReason | None:
    if case.card.provenance.is_proposal:
        return reasons.Proposal()
    return None


def no_events(case: Case) -> SampleReason | None:
    if case.sample.event_count == 0:
        return reasons.NoEvents(case.sample.name)
    return None


def other_settings(case: Case) -> SampleReason | None:
    differences = tuple(case.setting_differences)
    from_reference = case.has_reference
    if grave(differences):
        return reasons.OtherSettings(differences, from_reference)
    if differences:
        return reasons.SlightlyOtherSettings(differences, from_reference)
    return None


def events_not_finite(case: Case) -> SampleReason | None:
    if case.measurement.not_finite:
        return reasons.EventsNotFinite(case.measurement.not_finite)
    return None


def empty_parent(case: Case) -> SampleReason | None:
    if case.measurement.parent_events == 0:
        return reasons.EmptyParent()
    return None


def parent_left_behind(case: Case) -> SampleReason | None:
    """Gates from a file stay where they were drawn, and nobody has looked at a run that aligned itself."""
    own = carried_parent(case.model)
    if own is None or case.model.alignment is None or case.has_reference or isinstance(case.parent, CarriedParent):
        return None
    if case.parent.path != own.path:
        return None
    in_own = own(case.sample)
    missed = float(np.mean(~case.parent(case.sample)[in_own])) if in_own.any() else 0.0
    if missed > LIMITS.most_missed_by_drawn_parent:
        return reasons.ParentLeftBehind(missed)
    return None


def stain_in_empty_detector(case: Case) -> SampleReason | None:
    shares = {}
    for channel, ceiling in case.card.empty_detectors.items():
        values = case.model.aligned(case.measurement.events)[:, case.card.channels.index(channel)]
        share = float((values > ceiling).mean())
        if share > LIMITS.most_above_ceiling:
            shares[channel] = share
    if shares:
        return reasons.StainInEmptyDetector(tuple(shares), max(shares.values()))
    return None


def unlike_training(case: Case) -> SampleReason | None:
    known = case.card.distribution
    if known is None:
        return reasons.ScatterNotChecked()
    allowed_gap = min(known.limit + LIMITS.allowance_for_reference_gap * case.reference_gap, LIMITS.largest_gap)
    if case.gap_to_training > allowed_gap:
        departures = known.departures(case.model.aligned(case.measurement.events), case.model.channels)
        return reasons.UnlikeTraining(departures, gated_anyway=case.allow_unfamiliar)
    return None


def model_has_no_viability(case: Case) -> SampleReason | None:
    if case.card.viability is None:
        return reasons.ModelHasNoViability(case.card.withheld)
    return None


def other_shape_when_aligned(case: Case) -> SampleReason | None:
    known = case.card.distribution
    if known is None or case.model.alignment is None:
        return None
    if case.gap_to_training > known.limit or case.reference_gap > LIMITS.ordinary_part_of_limit * known.limit:
        return reasons.OtherShapeWhenAligned()
    return None


def too_few_events(case: Case) -> SampleReason | None:
    if case.measurement.parent_events < LIMITS.fewest_events:
        return reasons.TooFewEvents(case.measurement.parent_events)
    return None


def parent_lost_cells(case: Case) -> SampleReason | None:
    known = case.card.distribution
    if known is None or case.card.parent is None:
        return None
    share = case.measurement.parent_events / case.sample.event_count
    if share < LIMITS.least_of_parent_share * known.parent_share:
        return reasons.ParentLostCells(share, known.parent_share)
    return None


def needs_reference(case: Case) -> SampleReason | None:
    if case.scope is Scope.WITH_REFERENCE and case.model.alignment is None:
        return reasons.NeedsReference()
    return None


def another_day(case: Case) -> SampleReason | None:
    date = case.sample.date
    if case.scope is not Scope.SAME_RUN or case.has_reference or not date:
        return None
    training_dates = tuple(map(canonical_date, case.card.provenance.dates))
    if training_dates and date not in training_dates:
        return reasons.AnotherDay(date, training_dates)
    if not training_dates and not case.model.was_trained_on(case.sample):
        return reasons.TrainingDayUnknown(date)
    return None


def reference_from_another_day(case: Case) -> SampleReason | None:
    alignment = case.model.alignment
    date = case.sample.date
    if alignment and alignment.date and date and date != alignment.date:
        return reasons.ReferenceFromAnotherDay(date, alignment.date)
    return None


def mixture_beyond_curve(case: Case) -> SampleReason | None:
    """Half live and half killed cells have the mean probability of one sick culture, but not its viability."""
    curve = case.card.viability
    if not isinstance(curve, Curve) or not len(curve.anchors) or not isinstance(case.evidence, Estimate):
        return None
    as_mixture = curve.as_mixture(for_plate_counts(case.model).predict(case.measurement.events))
    if case.evidence.in_percent().points_outside(100 * as_mixture) > 0:
        return reasons.MixtureBeyondCurve()
    return None


def same_run_interval(case: Case) -> SampleReason | None:
    if case.scope is Scope.SAME_RUN:
        return reasons.SameRunInterval(case.has_reference, assumes_day_effect=counts_plates(case.model))
    return None


def no_parent(case: Case) -> SampleReason | None:
    if isinstance(case.parent, AllEvents):
        return reasons.NoParent()
    return None


def other_parent(case: Case) -> SampleReason | None:
    counted_in = case.parent.path
    trained_in = case.card.parent.path if case.card.parent else []
    if counted_in is not None and counted_in != trained_in:
        return reasons.OtherParent(tuple(counted_in), tuple(trained_in))
    return None


def borrowed_gates(case: Case) -> SampleReason | None:
    if case.parent.borrows_gates(case.sample):
        return reasons.BorrowedGates()
    return None


def aligned(case: Case) -> SampleReason | None:
    alignment = case.model.alignment
    if alignment is None:
        return None
    if alignment.by_own_cells:
        return reasons.AlignedByOwnCells({name: factor for name, factor in case.model.factors.items() if factor != 1})
    return reasons.Aligned(alignment.reference)


def simulated_model(case: Case) -> SampleReason | None:
    if case.card.provenance.simulated:
        return reasons.SimulatedModel()
    return None


# They run in this order, and none runs after one that leaves the sample without figures.
RULES: list[Callable[[Case], SampleReason | None]] = [
    proposal,
    no_events,
    other_settings,
    events_not_finite,
    empty_parent,
    parent_left_behind,
    stain_in_empty_detector,
    unlike_training,
    model_has_no_viability,
    other_shape_when_aligned,
    too_few_events,
    parent_lost_cells,
    needs_reference,
    another_day,
    reference_from_another_day,
    mixture_beyond_curve,
    same_run_interval,
    no_parent,
    other_parent,
    borrowed_gates,
    aligned,
    simulated_model,
]
