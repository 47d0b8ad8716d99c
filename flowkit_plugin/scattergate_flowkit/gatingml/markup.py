"""XML from anyone, read safely, and the pieces that Gating-ML and FlowJo's workspaces share."""

import re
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
# Each as lxml puts it before a name.
GATING = "{" + NAMESPACES["gating"] + "}"
TRANSFORMS = "{" + NAMESPACES["transforms"] + "}"
DATA = "{" + NAMESPACES["data-type"] + "}"
MAX_XML_BYTES = 500_000_000
Element: TypeAlias = etree._Element


def parse(content: bytes, name: str) -> Element:
    """The root of a document, read without following anything in it. `name` is for messages."""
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
    """The root of the document in a file."""
    if not path.is_file():
        raise InputError(f"{path} is not a file. Give the path of a Gating-ML file or a FlowJo .wsp.")
    if path.stat().st_size > MAX_XML_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_XML_BYTES:,} bytes. Split the workspace.")
    if path.suffix.lower() in (".zip", ".acs"):
        raise InputError(f"{path} is a zip archive. Unpack it (an .acs as a .zip), and give the .wsp that is in it.")
    return parse(path.read_bytes(), str(path))


def serialised(root: Element, pretty: bool = False) -> bytes:
    """A whole document in UTF-8, and indented if `pretty`."""
    return etree.tostring(root.getroottree(), xml_declaration=True, encoding="UTF-8", pretty_print=pretty)


def without_namespaces(message: str) -> str:
    """A validator's message, without the address that it puts before each name."""
    return re.sub(r"\{.*?\}", "", message)


def child(parent: Element, tag: str, space: str | None = None, /, **attributes: Any) -> Element:
    """Adds an element, and returns it.

    Args:
        parent: The element that gets it as its last child.
        tag: Its name, after any namespace such as `GATING`.
        space: The namespace of its attributes, if that is not the tag's.
        attributes: Text or numbers. "__" in a name stands for "-", and None is left out.
    """
    if space is None:
        namespace_end = tag.find("}") + 1
        space = tag[:namespace_end]
    texts = {}
    for name, value in attributes.items():
        if value is None:
            continue
        text = value if isinstance(value, str) else repr(float(value))
        texts[space + name.replace("__", "-")] = text
    return etree.SubElement(parent, tag, texts)


def add_values(parent: Element, tag: str, values: Iterable[float], space: str = DATA) -> None:
    """Adds a `tag` element for each number, with its `value` attribute in the namespace `space`."""
    for value in values:
        child(parent, tag, space, value=value)


def add_vertices(polygon: Element, vertices: Iterable[Iterable[float]]) -> None:
    """Adds a polygon's corners to its element."""
    for vertex in vertices:
        add_values(child(polygon, f"{GATING}vertex"), f"{GATING}coordinate", vertex)


def add_channel(parent: Element, name: str) -> None:
    """Adds the element that names an FCS channel."""
    child(parent, f"{DATA}fcs-dimension", name=name)
