"""A workspace's relative links to its files, which must still lead there from the folder of its copy."""

import os
from collections.abc import Mapping
from pathlib import Path, PurePath, PureWindowsPath
from urllib.parse import quote, unquote

from scattergate_flowkit.flowjo.elements import attribute, sample_elements
from scattergate_flowkit.gatingml.markup import Element, parse, serialised


def link_to(path: PurePath) -> str:
    """The address of a file, as a workspace holds it."""
    return "file:" + quote(os.fsencode(path.as_posix()))


def relative_links(root: Element, folder: Path) -> dict[int, Path]:
    """The file of each sample that names it from the workspace's folder, by the sample's position.

    Args:
        root: The `Workspace` element.
        folder: The one that the workspace is in.
    """
    targets = {}
    for position, sample in enumerate(sample_elements(root)):
        address = attribute(sample.find("DataSet"), "uri") or ""
        written = unquote(address).removeprefix("file:")
        if address.startswith("file:") and written and not PureWindowsPath(written).anchor:
            targets[position] = folder.resolve() / written
    return targets


def relinked(workspace: bytes, targets: Mapping[int, Path], folder: Path) -> bytes:
    """The workspace as it is saved in another folder, with these samples still on their own files.

    Args:
        workspace: Its content.
        targets: From `relative_links`.
        folder: Where it is saved.
    """
    root = parse(workspace, "The edited workspace")
    samples = sample_elements(root)
    for position, target in targets.items():
        try:
            address = link_to(Path(os.path.relpath(target, folder.resolve())))
        except ValueError:  # No relative path leads to another drive.
            address = target.as_uri()
        samples[position].find("DataSet").set("uri", address)
    return serialised(root)
