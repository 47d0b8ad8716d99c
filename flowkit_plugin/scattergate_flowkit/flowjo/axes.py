"""A sample's axes: FlowJo's units and scales, restated for events in FlowKit's raw units."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from flowkit import transforms

from scattergate.files.keywords import number_in
from scattergate_flowkit.flowjo.elements import UnreadableError, attribute, local_name, number
from scattergate_flowkit.gatingml.markup import Element

# FlowKit's biex scale runs to 4096, and its other scales to 1.
_BIEX_TOP = 4096.0
_SETTINGS = {
    "linear": ("minRange", "maxRange"),
    "log": ("offset", "decades"),
    "biex": ("neg", "width", "pos", "maxRange"),
    "logicle": ("T", "W", "M", "A"),
    "hyperlog": ("T", "W", "M", "A"),
    "fasinh": ("T", "M", "A"),
}


@dataclass(frozen=True)
class Scale:
    """How values lie along an axis, which runs from `bottom` to `top` in FlowKit's raw units.

    `transform` is FlowKit's, and None on a linear axis. Positions are what it gives, or else raw values.
    """

    transform: Any
    bottom: float
    top: float

    def positions(self, values: np.ndarray) -> np.ndarray:
        """Where raw values lie."""
        if self.transform is None:
            return values
        return self.transform.apply(values[:, None])[:, 0]

    @property
    def ends(self) -> np.ndarray:
        """The positions of the bottom and the top."""
        return self.positions(np.array([self.bottom, self.top]))


@dataclass(frozen=True)
class Axis:
    """`scale` is None where the workspace gives none, or one that we cannot compute.

    `flowjo_units` is what FlowJo's coordinates count for one of FlowKit's raw units.
    """

    kind: str
    flowjo_units: float
    scale: Scale | None


class Axes:
    """One sample's axes.

    Args:
        sample: Its `Sample` element.
        keywords: Its keywords in the workspace, in lower case and without `$`.
    """

    def __init__(self, sample: Element, keywords: Mapping[str, str]) -> None:
        self._keywords = keywords
        self._elements = {}
        for element in sample.iterfind("Transformations/*"):
            self._elements[attribute(element.find("{*}parameter"), "name")] = element
        self._gains = channel_gains(keywords)

    def gain(self, channel: str) -> float:
        """FlowKit divides a channel by its $PnG, and FlowJo does not."""
        return self._gains.get(channel.replace("/", "_"), 1.0)

    def axis(self, parameter: str, channel: str) -> Axis:
        """The axis of a parameter such as Comp-PE-A, whose values come from a channel such as PE-A."""
        element = self._elements.get(parameter, self._elements.get(channel))
        if element is None:
            return Axis("linear", self._flowjo_units(channel, 1.0), None)
        kind = local_name(element)
        axis_gain = _positive(attribute(element, "gain")) if kind == "linear" else 1.0
        flowjo_units = self._flowjo_units(channel, axis_gain)
        try:
            settings = tuple(number(element, name) for name in _SETTINGS[kind])
        except (KeyError, UnreadableError):
            return Axis(kind, flowjo_units, None)
        return Axis(kind, flowjo_units, _usable_scale(kind, settings, flowjo_units))

    def _flowjo_units(self, channel: str, axis_gain: float) -> float:
        if not is_time(channel):
            return axis_gain * self.gain(channel)
        if axis_gain == 1:
            return 1.0
        # The gain of a Time axis is FlowJo's own seconds a tick, which it uses in place of $TIMESTEP.
        return axis_gain / _positive(self._keywords.get("timestep"))


def is_time(channel: str) -> bool:
    """Whether FlowKit scales this channel by $TIMESTEP, and not by $PnG."""
    return channel.lower() == "time"


def channel_gains(keywords: Mapping[str, str]) -> dict[str, float]:
    """Each channel's $PnG, under its name as FlowJo writes it, with "_" for "/"."""
    gains = {}
    for key, name in keywords.items():
        if key.startswith("p") and key.endswith("n") and key[1:-1].isdecimal() and not is_time(name):
            gains[name.replace("/", "_")] = _positive(keywords.get(f"p{key[1:-1]}g"))
    return gains


def _positive(text: str | None) -> float:
    """A factor, which is 1 where none is given."""
    value = number_in(text, 1.0)
    return value if value > 0 else 1.0


# A biex scale is a table of 4,097 entries, and a workspace repeats a few scales for every channel of every sample.
@lru_cache(maxsize=256)
def _usable_scale(kind: str, settings: tuple[float, ...], flowjo_units: float) -> Scale | None:
    try:
        with np.errstate(all="ignore"):
            scale = _scale(kind, settings, flowjo_units)
            positions = scale.positions(np.linspace(scale.bottom, scale.top, 5))
    except (ValueError, ArithmeticError, IndexError):
        return None
    rises = scale.bottom < scale.top and np.isfinite(positions).all() and (np.diff(positions) > 0).all()
    return scale if rises else None


def _scale(kind: str, settings: tuple[float, ...], flowjo_units: float) -> Scale:
    if kind == "linear":
        bottom, top = settings
        return Scale(None, bottom / flowjo_units, top / flowjo_units)
    if kind == "log":
        offset, decades = settings
        bottom = offset / flowjo_units
        return Scale(transforms.WSPLogTransform(bottom, decades), bottom, bottom * math.pow(10, decades))
    if kind == "biex":
        negative, width, positive, top = settings
        return _invertible(transforms.WSPBiexTransform(negative, width, positive, top / flowjo_units), _BIEX_TOP)
    top, *shape = settings
    if kind == "fasinh":
        return _invertible(transforms.AsinhTransform(top / flowjo_units, *shape), 1.0)
    width, decades, extra_decades = shape
    # FlowUtils does not check these bounds of Gating-ML's, and its search for the scale need not end without them.
    if not (top > 0 and 0 <= width <= decades / 2 and -width <= extra_decades <= decades - 2 * width):
        raise ValueError("The settings give no scale.")
    kinds = {"logicle": transforms.LogicleTransform, "hyperlog": transforms.HyperlogTransform}
    return _invertible(kinds[kind](top / flowjo_units, *shape), 1.0)


def _invertible(transform: Any, top_position: float) -> Scale:
    bottom, top = transform.inverse(np.array([[0.0], [top_position]]))[:, 0]
    return Scale(transform, float(bottom), float(top))
