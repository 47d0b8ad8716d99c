"""From a fitted forest, network or pipeline to ONNX that is checked against it. Knows no cytometry."""

from scattergate_onnx.estimators import Reweighted, first_class
from scattergate_onnx.export import ExportError, Mask, export, with_metadata
from scattergate_onnx.network import Network

__all__ = ["ExportError", "Mask", "Network", "Reweighted", "export", "first_class", "with_metadata"]
