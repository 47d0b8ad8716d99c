"""The ids of a Gating-ML document, which must be distinct and legal in XML, as gates' names need not be."""

import re
from collections.abc import Hashable

from lxml import etree

# The standard or FlowKit gives each of these a meaning.
_RESERVED = ("root", "FCS", "fcs", "uncompensated")
_ID_SCHEMA = etree.XMLSchema(
    etree.XML('<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="id" type="NCName"/></schema>')
)


class Ids:
    """The id of each thing in one document. A gate's key is its path, and any other key starts with its kind."""

    def __init__(self) -> None:
        self._by_key: dict[Hashable, str] = {}
        self._taken = set(_RESERVED)

    def __contains__(self, key: Hashable) -> bool:
        return key in self._by_key

    def __getitem__(self, key: Hashable) -> str:
        return self._by_key[key]

    def claim(self, key: Hashable, name: str) -> str:
        """The id that `key` has, or else a new one that is as close to `name` as it can be."""
        if key in self._by_key:
            return self._by_key[key]
        stem = _made_legal(name)
        candidate = stem
        number = 1
        while candidate in self._taken:
            number += 1
            candidate = f"{stem}_{number}"
        self._taken.add(candidate)
        self._by_key[key] = candidate
        return candidate


def is_legal_id(name: str) -> bool:
    """Whether the validator takes this name as it stands."""
    # lxml cannot hold control characters, and the validator would pass over spaces at the ends.
    if not name.isprintable() or name != name.strip():
        return False
    probe = etree.Element("id")
    probe.text = name
    return bool(_ID_SCHEMA.validate(probe))


def _made_legal(name: str) -> str:
    if is_legal_id(name):
        return name
    plain = re.sub(r"[^A-Za-z0-9_.-]", "_", name.replace("+", "pos"))
    if is_legal_id(plain):
        return plain
    return f"_{plain}"
