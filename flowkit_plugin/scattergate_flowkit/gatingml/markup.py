"""XML from anyone, read safely, and the pieces that Gating-ML and FlowJo's workspaces share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

from lxml import etree

from scattergate.errors import InputError

NAMESPACES = {
    "gating": "http://www.isac-net.org/std/Gating-ML/v2.0/gating",
    "transforms": "http://www.isac-net.org/std/Gating-ML/v2.0/transformations",
    "data-type": "http://www.isac-net.org/std/Gating-ML/v2.0/datatypes",
}
GATING, TRANSFORMS, DATA = (f"{{{address}}}" for address in NAMESPACES.values())
MAX_XML_BYTES = 500_000_000
Element: TypeAlias = etree._Element


def parse(content: bytes, name: str) -> Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False)
    try:
        root = etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"{name} is not well-formed XML ({error.msg}). Give Gating-ML or a FlowJo .wsp.") from error
    if root.getroottree().docinfo.doctype:
        raise InputError(
            f"{name} declares a DOCTYPE, whose entities could read other files. Gates need none: remove it."
        )
    return root


def parse_file(path: Path) -> Element:
    if not path.is_file():
        raise InputError(f"{path} is not a file. Give the path of a Gating-ML file or a FlowJo .wsp.")
    if path.stat().st_size > MAX_XML_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_XML_BYTES:,} bytes. Split the workspace.")
    return parse(path.read_bytes(), str(path))


def serialised(root: Element, pretty: bool = False) -> bytes:
    return etree.tostring(root.getroottree(), xml_declaration=True, encoding="UTF-8", pretty_print=pretty)


def child(parent: Element, tag: str, space: str | None = None, /, **attributes: Any) -> Element:
    """Attributes are in `space`, or else the tag's namespace. "__" in a name is "-", and None is left out."""
    space = tag[: tag.find("}") + 1] if space is None else space
    values = {
        space + key.replace("__", "-"): value if isinstance(value, str) else repr(float(value))
        for key, value in attributes.items()
        if value is not None
    }
    return etree.SubElement(parent, tag, values)


def add_values(parent: Element, tag: str, values: Iterable[float], space: str = DATA) -> None:
    for value in values:
        child(parent, tag, space, value=value)


def add_vertices(polygon: Element, vertices: Iterable[Iterable[float]]) -> None:
    for vertex in vertices:
        add_values(child(polygon, f"{GATING}vertex"), f"{GATING}coordinate", vertex)


def add_channel(parent: Element, name: str) -> None:
    child(parent, f"{DATA}fcs-dimension", name=name)
