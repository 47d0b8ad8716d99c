"""The found gates as Gating-ML. Training has no FlowKit to write it with."""

from collections.abc import Mapping
from xml.etree import ElementTree

from scattergate.model.shapes import PolygonShape

_STANDARD = "http://www.isac-net.org/std/Gating-ML/v2.0"
_NAMESPACES = {"xmlns:gating": f"{_STANDARD}/gating", "xmlns:data-type": f"{_STANDARD}/datatypes"}


def chain_as_gatingml(polygons: Mapping[str, PolygonShape]) -> str:
    """Each polygon lies inside the one before. Their names must be legal ids."""
    root = ElementTree.Element("gating:Gating-ML", _NAMESPACES)
    placement: dict[str, str] = {}
    for name, polygon in polygons.items():
        gate = ElementTree.SubElement(root, "gating:PolygonGate", {"gating:id": name, **placement})
        for channel in polygon.channels:
            dimension = ElementTree.SubElement(gate, "gating:dimension", {"gating:compensation-ref": "uncompensated"})
            ElementTree.SubElement(dimension, "data-type:fcs-dimension", {"data-type:name": channel})
        for vertex in polygon.vertices.tolist():
            corner = ElementTree.SubElement(gate, "gating:vertex")
            for value in vertex:
                ElementTree.SubElement(corner, "gating:coordinate", {"data-type:value": repr(value)})
        placement = {"gating:parent_id": name}
    ElementTree.indent(root)
    return ElementTree.tostring(root, "UTF-8", xml_declaration=True).decode()
