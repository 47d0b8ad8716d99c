"""The found gates as Gating-ML. Training has no FlowKit to write it with."""

from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from scattergate.errors import InputError
from scattergate.model.shapes import PolygonShape

_STANDARD = "http://www.isac-net.org/std/Gating-ML/v2.0"
_NAMESPACES = {"xmlns:gating": f"{_STANDARD}/gating", "xmlns:data-type": f"{_STANDARD}/datatypes"}


def chain_as_gatingml(polygons: Mapping[str, PolygonShape]) -> str:
    """Each polygon lies inside the one before. Their names must be legal ids."""
    root = ElementTree.Element("gating:Gating-ML", _NAMESPACES)
    if not polygons:
        # The standard allows no empty document.
        ElementTree.SubElement(root, "data-type:custom_info")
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


def chain_of_gatingml(path: Path) -> dict[str, PolygonShape]:
    """Reads back what `chain_as_gatingml` wrote, and nothing else. FlowKit would take seconds to load."""
    gating, data_type = (f"{{{address}}}" for address in _NAMESPACES.values())
    content = path.read_bytes()
    polygons = {}
    try:
        for gate in ElementTree.fromstring(content):
            channels = [item.attrib[f"{data_type}name"] for item in gate.iter(f"{data_type}fcs-dimension")]
            values = [float(item.attrib[f"{data_type}value"]) for item in gate.iter(f"{gating}coordinate")]
            polygons[gate.attrib[f"{gating}id"]] = PolygonShape(channels, np.reshape(values, (-1, 2)))
    except (ElementTree.ParseError, KeyError, ValueError):
        polygons = {}
    if not polygons or chain_as_gatingml(polygons).encode() != content:
        raise InputError(
            f"{path} was changed by another program. Move it out of the project, and choose it as a workspace."
        )
    return polygons
