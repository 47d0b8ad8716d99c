"""The parent: the population of a sample that a model is trained in and reports on."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from scattergate.errors import InputError
from scattergate.files.sample import Sample
from scattergate.interface import Option
from scattergate.model.card import StoredParent
from scattergate.model.census import Census, CensusOptions
from scattergate.model.predictor import Predictor

MaskFunction = Callable[[Sample], np.ndarray]
"""From a sample to one boolean an event. It must be picklable to run in other processes."""
Blocks = Iterable[tuple[slice, np.ndarray]]
"""As `Sample.blocks` gives them."""
ROOT_NAME = "root"
"""What users call all events."""
PopulationPath = tuple[str, ...]
"""The gates' names from the top down."""


class Parent(ABC):
    """A population. Core reads no gate file itself: the FlowKit plugin's `DrawnGate` is one of these."""

    @abstractmethod
    def __call__(self, sample: Sample) -> np.ndarray:
        """One boolean for each event of the sample."""

    @abstractmethod
    def stored(self, samples: Sequence[Sample]) -> StoredParent | None:
        """What a model that is trained on these samples records. None stands for all events."""

    @property
    def path(self) -> list[str] | None:
        """The gates' names from the top down. It is empty for all events, and None where there are no gates."""
        return None

    @property
    def name(self) -> str:
        """For an output folder's record."""
        return "/".join(self.path or [ROOT_NAME])

    @property
    def channels(self) -> list[str]:
        """Those that the last gate is drawn on, as far as they are known."""
        return []

    @property
    def identity(self) -> str | None:
        """Equal only for parents with the same members. Without it, a stopped run starts again."""
        return None

    @property
    def files(self) -> tuple[Path, ...]:
        """Those that the gates were read from, which no output may replace."""
        return ()

    def with_blocks(self, sample: Sample, channels: Sequence[str]) -> tuple[np.ndarray, Blocks]:
        """The members, and the sample's events in these channels."""
        return self(sample), sample.blocks(sample.model_columns(channels))

    def aligned(self, factors: Mapping[str, float]) -> "Parent":
        """For a run whose channels are multiplied by these. Gates that the user gave stay where they were drawn."""
        return self

    def borrows_gates(self, sample: Sample) -> bool:
        """Whether the gates were drawn for particular samples, and this is none of them."""
        return False

    def below(
        self, sample: Sample, dyes: Sequence[str], live_gate: "Parent | None", is_live: np.ndarray
    ) -> Mapping[PopulationPath, np.ndarray | None]:
        """The populations of live cells under this one, as if no gate took the dead cells out.

        The labels, `is_live`, are from `live_gate` or else from `dyes`. A population that cannot be reproduced is None.
        """
        return {}

    @property
    def has_census(self) -> bool:
        """Whether it is from a user's gate file, whose other populations can be counted."""
        return False

    def census_notes(self, model: Predictor, options: CensusOptions) -> list[str]:
        """What to know about where the model's gate will stand. Raises if the options do not fit the gates."""
        if options != CensusOptions():
            raise InputError(
                f"{Option.MEDIANS}, {Option.ADOPT_CHILDREN} and {Option.REPLACE} are about the populations of a gate "
                f"file. Give one with {Option.GATES}."
            )
        return []

    def census(self, sample: Sample, model: Predictor, options: CensusOptions) -> Census:
        """Every population of the gate file, with the model's gate under this one."""
        return Census()

    def scatter_gates(self, sample: Sample) -> Mapping[str, np.ndarray]:
        """The other populations that need no more than this one's gates and gates on scatter, by name."""
        return {}


class AllEvents(Parent):
    """What stands for the parent where none is given."""

    def __call__(self, sample: Sample) -> np.ndarray:
        return np.ones(sample.event_count, bool)

    def stored(self, samples: Sequence[Sample]) -> None:
        return None

    @property
    def path(self) -> list[str]:
        return []

    @property
    def identity(self) -> str:
        return "all events"


class FunctionParent(Parent):
    """A user's own function, whose answers are checked."""

    def __init__(self, function: MaskFunction) -> None:
        self._function = function

    def __call__(self, sample: Sample) -> np.ndarray:
        mask = np.asarray(self._function(sample))
        if mask.dtype != bool or mask.shape != (sample.event_count,):
            raise TypeError(f"A parent must give one boolean an event. It gave {mask.dtype} of shape {mask.shape}.")
        return mask

    def stored(self, samples: Sequence[Sample]) -> StoredParent:
        return StoredParent([self.name], "")

    @property
    def name(self) -> str:
        return getattr(self._function, "__name__", type(self._function).__name__)


def as_parent(given: Parent | MaskFunction | str | None, argument: str = "parent") -> Parent:
    """What a caller passed for a population, as a `Parent`. `argument` is the name under which it was passed."""
    if given is None or given == ROOT_NAME:
        return AllEvents()
    if isinstance(given, Parent):
        return given
    if callable(given):
        return FunctionParent(given)
    raise InputError(
        f"{argument}={given!r} is not a gate, and a name alone does not say which file holds the gate. Pass "
        f"{argument}=scattergate_flowkit.drawn_gate(file, name), or a function from a sample to one boolean an event."
    )
