"""A run's controls and counts: they test the model, and the controls inform its reading of the other tubes."""

from collections.abc import Sequence

from msgspec import Struct

from scattergate.files.output import percent
from scattergate.model.curve import Curve
from scattergate.model.landmarks import Landmarks, Reader
from scattergate.model.limits import LIMITS
from scattergate.model.profiles import Profiles
from scattergate.model.variation import CONTROLS
from scattergate.model.viability import Estimate, Evidence, Shape, Target, Viability


class Member(Struct, frozen=True):
    """One sample of a run. It has no `evidence` if its own checks rule out a viability."""

    name: str
    control: str
    cfu: float | None
    evidence: Evidence | None
    is_unfamiliar: bool = False


class Trial(Struct, frozen=True):
    """A control, or a counted sample, against the model.

    `expected` is in percent. `reading` is None where the sample is unlike the samples of training that it should match.
    """

    sample: str
    control: str
    expected: float
    reading: Viability | None

    @property
    def failed(self) -> bool:
        return self.reading is None or self.reading.points_outside(self.expected) > LIMITS.points_outside_interval

    @property
    def is_unclear(self) -> bool:
        """Whether it passed only by an interval that would hold nearly anything."""
        return self.reading is not None and self.reading.width > LIMITS.widest_interval and not self.failed


class RunCheck(Struct, frozen=True):
    """All the trials of one run."""

    trials: tuple[Trial, ...] = ()

    def of(self, control: str) -> list[Trial]:
        """The trials of one kind of control, or with "" those of the other counted samples."""
        return [trial for trial in self.trials if trial.control == control]

    @property
    def contradictions(self) -> tuple[Trial, ...]:
        """The failed trials of each kind that has too many. Among dozens, one or two fail by chance."""
        contradictions: list[Trial] = []
        for control in *CONTROLS, "":
            trials = self.of(control)
            failed = [trial for trial in trials if trial.failed]
            if len(failed) >= LIMITS.share_of_failed_trials * len(trials):
                contradictions += failed
        return tuple(contradictions)


class RunReading(Struct, frozen=True):
    """An estimate for each member that has evidence, whether or not it may be given."""

    estimates: list[Estimate | None]
    check: RunCheck


def read_run(estimator: Curve | Landmarks | Profiles, members: Sequence[Member], unknown_gains: bool) -> RunReading:
    """A control is read as if it were unknown, so that its figure is a test. Counts only test."""
    if isinstance(estimator, Landmarks):
        estimates = _read_shapes(estimator, members, unknown_gains)
    else:
        estimates = [member.evidence if isinstance(member.evidence, Estimate) else None for member in members]
    if isinstance(estimator, Profiles) or estimator.target is Target.STAIN:
        # An untreated sample may hold any share of stained cells, and a stain does not measure what a plate does.
        return RunReading(estimates, RunCheck())
    trials = []
    for member, estimate in zip(members, estimates, strict=True):
        trial = _trial(member, estimate, estimator.untreated_share)
        if trial:
            trials.append(trial)
    return RunReading(estimates, RunCheck(tuple(trials)))


def _read_shapes(landmarks: Landmarks, members: Sequence[Member], unknown_gains: bool) -> list[Estimate | None]:
    alone = Reader(landmarks, {}, unknown_gains)
    shapes = {place: member.evidence for place, member in enumerate(members) if isinstance(member.evidence, Shape)}
    estimates: dict[int, Estimate] = {}
    ordinary_controls: dict[str, list[Shape]] = {control: [] for control in CONTROLS}
    for place, shape in shapes.items():
        control = members[place].control
        if not control:
            continue
        estimates[place] = alone.read(shape)
        if alone.misfit_as(control, shape) <= LIMITS.largest_misfit:
            ordinary_controls[control].append(shape)

    informed = Reader(landmarks, ordinary_controls, unknown_gains)
    for place, shape in shapes.items():
        if place not in estimates:
            estimates[place] = informed.read(shape)
    return [estimates.get(place) for place in range(len(members))]


def _trial(member: Member, estimate: Estimate | None, untreated_share: float) -> Trial | None:
    expected = expected_percent(member.control, member.cfu, untreated_share)
    if expected is None:
        return None
    unlike_training = Trial(member.name, member.control, expected, reading=None)
    if estimate is None or estimate.misfit > LIMITS.largest_misfit:
        # A treated sample that is unlike training gets no viability, and says nothing of the others.
        is_odd_control = member.control and (estimate or member.is_unfamiliar)
        return unlike_training if is_odd_control else None
    trial = Trial(member.name, member.control, expected, estimate.in_percent())
    # Cells can be killed more or less harshly, but an untreated tube that looks treated is of other cells.
    if member.control == "live" and not trial.failed and estimate.misfit_as_live > LIMITS.largest_misfit:
        return unlike_training
    return trial


def expected_percent(control: str, cfu: float | None, untreated_share: float) -> float | None:
    """What a sample's viability is known to be: its count, or else that of its kind of control."""
    if cfu is not None:
        return min(cfu, 100)
    if control == "live":
        return percent(untreated_share)
    if control == "dead":
        return 0.0
    return None
