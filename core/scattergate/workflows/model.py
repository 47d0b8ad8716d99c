"""The model as users hold it: a predictor, with the workflows that start from it."""

from typing import Any, Self

from scattergate.files.output import PathLike
from scattergate.model.carried import parent_for
from scattergate.model.parent import MaskFunction
from scattergate.model.predictor import Predictor
from scattergate.workflows.apply import ApplyResult, apply
from scattergate.workflows.run import aligned_by_tube


class Model(Predictor):
    """A trained gate. It can be pickled and copied, and never changes."""

    def apply(self, inputs: Any, **options: Any) -> ApplyResult:
        """Checks and gates each sample, and returns the rows of summary.csv.

        Args:
            inputs: FCS files, folders, sheets, event tables, DataFrames or `flowkit.Sample`s.
            options: Those of `scattergate.apply`, such as `parent`, `allow_unfamiliar`, `out` and `executor`.
        """
        return apply(self, inputs, **options)

    def aligned_to(self, reference: Any, *, parent: MaskFunction | str | None = None) -> Self:
        """This model for a new run.

        Args:
            reference: That run's untreated tube.
            parent: The population to align by. The default is the model's own.
        """
        return aligned_by_tube(self, reference, parent_for(self, parent))


def load(path: PathLike) -> Model:
    """Opens a model, and checks that this computer runs it correctly.

    Args:
        path: A gate.onnx or a stage1.onnx.
    """
    return Model.load(path)
