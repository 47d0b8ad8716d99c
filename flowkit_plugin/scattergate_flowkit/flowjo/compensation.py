"""A sample's compensation matrix in a workspace, and the parameters that it makes."""

from dataclasses import dataclass, field

import flowkit
import numpy as np

from scattergate_flowkit.flowjo.axes import Axes
from scattergate_flowkit.flowjo.elements import UnreadableError, attribute, number
from scattergate_flowkit.gatingml.markup import Element

# FlowKit gives these names a meaning of its own.
_RESERVED_NAMES = ("", "FCS", "fcs", "uncompensated")


@dataclass(frozen=True)
class Compensation:
    """`channels` leads from each compensated parameter, such as Comp-PE-A, to its channel.

    A parameter that is not among them is uncompensated, even if the matrix covers its channel. `matrix` is None where
    we cannot apply it.
    """

    name: str = ""
    channels: dict[str, str] = field(default_factory=dict)
    matrix: flowkit.Matrix | flowkit.SpectralMatrix | None = None

    def is_used_up(self, channel: str) -> bool:
        """Whether unmixing reads this detector without giving a parameter of its name."""
        if not isinstance(self.matrix, flowkit.SpectralMatrix):
            return False
        return channel in self.matrix.detectors and channel not in self.matrix.true_detectors


def read_compensation(sample: Element, axes: Axes) -> Compensation:
    """The compensation of a `Sample` element, for events in FlowKit's raw units."""
    elements = sample.findall("{*}spilloverMatrix")
    if not elements:
        return Compensation()
    channels: dict[str, str] = {}
    for element in elements:
        channels |= _compensated_parameters(element)
    name = elements[0].get("name", "")
    if name in _RESERVED_NAMES:
        name = "Compensation"
    if len(elements) > 1:
        return Compensation(name, channels)
    try:
        return Compensation(name, channels, _matrix(elements[0], axes))
    except (UnreadableError, KeyError):
        return Compensation(name, channels)


def _compensated_parameters(element: Element) -> dict[str, str]:
    prefix = element.get("prefix", "Comp-")
    suffix = element.get("suffix", "")
    channels = {}
    for parameter in element.iterfind("{*}parameters/{*}parameter"):
        channel = attribute(parameter, "name") or ""
        channels[f"{prefix}{channel}{suffix}"] = channel
        users_name = parameter.get("userProvidedCompInfix", channel)
        if users_name != channel:
            channels[users_name] = channel
            channels[f"{prefix}{users_name}{suffix}"] = channel
    return channels


def _matrix(element: Element, axes: Axes) -> flowkit.Matrix | flowkit.SpectralMatrix | None:
    is_spectral = element.get("spectral") == "1"
    if is_spectral and element.get("weightOptAlgorithmType", "OLS") != "OLS":
        return None
    # Rows and columns go by their names, since nothing promises that they come in one order.
    spills = {attribute(row, "parameter") or "": _coefficients(row) for row in element.iterfind("{*}spillover")}
    if not spills:
        return None
    sources = list(spills)
    further_detectors = [name for name in spills[sources[0]] if name not in spills]
    detectors = sources + further_detectors
    values = np.empty((len(sources), len(detectors)))
    for row, source in enumerate(sources):
        for column, detector in enumerate(detectors):
            # FlowJo compensates stored values, and ours are already divided by their gains.
            values[row, column] = spills[source][detector] * axes.gain(source) / axes.gain(detector)
    if not np.isfinite(values).all() or np.linalg.matrix_rank(values) < len(sources):
        return None
    if further_detectors:
        return flowkit.SpectralMatrix(values, detectors, sources)
    return flowkit.Matrix(values, detectors)


def _coefficients(row: Element) -> dict[str, float]:
    return {attribute(cell, "parameter") or "": number(cell, "value") for cell in row.iterfind("{*}coefficient")}
