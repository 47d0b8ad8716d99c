"""Values and populations in a workspace's XML, whatever namespaces its version of FlowJo uses."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from lxml import etree

from scattergate.reason import Reason
from scattergate_flowkit.gatingml.markup import Element
from scattergate_flowkit.hierarchy.private import GatePath
from scattergate_flowkit.hierarchy.tree import ROOT, path_text
from scattergate_flowkit.reasons import IncompleteGate

BOOLEAN_OPERATORS = {"AndNode": "and", "OrNode": "or", "NotNode": "not"}


class UnreadableError(Exception):
    """One part of a workspace cannot be used. Only the gates that need that part suffer."""

    def __init__(self, cause: Reason) -> None:
        super().__init__(cause)
        self.cause = cause


def local_name(element: Element) -> str:
    """The tag without its namespace."""
    return etree.QName(element).localname


def attribute(element: Element | None, name: str) -> str | None:
    """An attribute in any namespace. An element that is absent has none."""
    if element is None:
        return None
    for key, value in element.attrib.items():
        if key.rpartition("}")[2] == name:
            return value
    return None


def number(element: Element, name: str) -> float:
    """An attribute that must be a number."""
    try:
        value = float(attribute(element, name) or "")
    except ValueError:
        raise UnreadableError(IncompleteGate()) from None
    if math.isnan(value):
        raise UnreadableError(IncompleteGate())
    return value


def recorded_count(node: Element) -> int | None:
    """FlowJo's count for a sample or a population. It writes -1 for one that it has not calculated."""
    text = node.get("count", "").strip()
    return int(text) if text.isdecimal() else None


def sample_elements(root: Element) -> list[Element]:
    """Each `Sample`. Its position here identifies it, since ids can be missing or repeated."""
    return root.findall("SampleList/Sample[SampleNode]")


@dataclass(frozen=True)
class PopulationElement:
    """A population's XML, and its place in the hierarchy."""

    path: GatePath
    element: Element


def population_elements(parent: Element, parent_path: GatePath = ROOT) -> Iterator[PopulationElement]:
    """The populations under a `SampleNode`, each after its parent. Statistics and the like are passed over."""
    for element in parent.iterfind("Subpopulations/*"):
        if element.tag == "Population" or element.tag.endswith("Node"):
            path = (*parent_path, element.get("name", ""))
            yield PopulationElement(path, element)
            yield from population_elements(element, path)


class OperandFinder:
    """FlowJo names a Boolean gate's operands by paths joined with "/", which a gate's own name may hold too.

    Args:
        paths: Every population of the sample.
    """

    def __init__(self, paths: Iterable[GatePath]) -> None:
        self._by_text: dict[str, set[GatePath]] = {}
        for path in paths:
            self._by_text.setdefault(path_text(path), set()).add(path)

    def find(self, text: str, boolean_path: GatePath) -> GatePath | None:
        """The one population that a `Dependent` of the gate at `boolean_path` names, if there is one."""
        candidates = self._candidates(text, boolean_path)
        return next(iter(candidates)) if len(candidates) == 1 else None

    def _candidates(self, text: str, boolean_path: GatePath) -> Collection[GatePath]:
        if not text.startswith("../"):
            return self._by_text.get(text) or self._by_text.get(text.removeprefix("/"), ())
        start = boolean_path
        while text.startswith("../"):
            text = text.removeprefix("../")
            start = start[:-1]
        return self._by_text.get(path_text((*start, text)), ())
