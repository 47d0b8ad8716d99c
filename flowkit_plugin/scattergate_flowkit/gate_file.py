"""A file of gates, and the hierarchy in it for each sample."""

import copy
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from scattergate.errors import InputError, listed
from scattergate.files.output import PathLike
from scattergate.files.sample import Sample
from scattergate_flowkit.gatingml.markup import Element, parse_file, serialised
from scattergate_flowkit.gatingml.read import PARSE_ERRORS, read_gatingml
from scattergate_flowkit.hierarchy.private import parse_wsp
from scattergate_flowkit.hierarchy.tree import Tree

_ACQUISITION = ("date", "btim")


@dataclass(frozen=True)
class Hierarchy:
    """The gates of one workspace sample, with what identifies it. Gating-ML has one hierarchy, for every sample."""

    tree: Tree
    key: str = ""
    name: str = ""
    location: tuple[str, ...] = ()
    keywords: Mapping[str, str] = field(default_factory=dict)
    groups: frozenset[str] = frozenset()


@dataclass(frozen=True)
class GateFile:
    name: str
    hierarchies: Sequence[Hierarchy]
    is_workspace: bool
    origin: tuple[Path, int] | None = None  # The file and the time of its last change.

    def match(self, sample: Sample) -> Hierarchy | None:
        """By file name, or else by $FIL. Both repeat across days, so the date, the time and the folders then decide."""
        if not self.is_workspace:
            return self.hierarchies[0]
        location = tuple(part.casefold() for part in Path(getattr(sample, "path", sample.name)).parts)

        def same(hierarchy: Hierarchy, key: str) -> bool:
            ours, theirs = sample.keywords.get(key, "").strip(), hierarchy.keywords.get(key, "")
            return not ours or not theirs or ours == theirs

        def shared_folders(hierarchy: Hierarchy) -> int:
            pairs = list(zip(location[::-1], hierarchy.location[::-1], strict=False))
            return next((depth for depth, (a, b) in enumerate(pairs) if a != b), len(pairs))

        named = [h for h in self.hierarchies if location[-1] in (*h.location[-1:], h.name.casefold())]
        own = sample.keywords.get("fil", "").strip()
        found = named or [h for h in self.hierarchies if own and own in (h.keywords.get("fil"), h.name)]
        if len(found) > 1 or not named:
            found = [h for h in found if all(same(h, key) for key in (*_ACQUISITION, "wellid"))]
        deepest = max(map(shared_folders, found), default=0)
        found = [hierarchy for hierarchy in found if shared_folders(hierarchy) == deepest]
        if len(found) > 1:
            raise InputError(
                f"{sample.name} could be any of {len(found)} samples in {self.name}, so the match is ambiguous: "
                f"{listed('/'.join(h.location[-2:]) or h.name for h in found)}. Name the file as it is named there."
            )
        return found[0] if found else None

    def hierarchy(self, sample: Sample) -> Hierarchy:
        if found := self.match(sample):
            return found
        names = listed((hierarchy.name for hierarchy in self.hierarchies), 6)
        raise InputError(f"{sample.name} is not a sample of {self.name}, which has {names}. Add it to the workspace.")


def read_gate_file(path: PathLike) -> GateFile:
    file = Path(path).absolute()
    return replace(gate_file_of(parse_file(Path(path)), str(path)), origin=(file, file.stat().st_mtime_ns))


def gate_file_of(root: Element, name: str) -> GateFile:
    if root.tag != "Workspace":
        return GateFile(name, [Hierarchy(read_gatingml(root, name))], False)
    try:
        return GateFile(name, _workspace_samples(root), True)
    except PARSE_ERRORS as error:
        raise InputError(
            f"{name} is a workspace that FlowKit cannot read ({error}). Export it as Gating-ML."
        ) from error


def _workspace_samples(root: Element) -> list[Hierarchy]:
    # FlowKit keeps one sample of each name, so it reads a copy in which they are named by their ids.
    root = copy.deepcopy(root)
    names = {}
    for node in root.iterfind("SampleList/Sample/SampleNode"):
        names[node.get("sampleID")] = node.get("name")
        node.set("name", node.get("sampleID"))
    parsed = parse_wsp(io.BytesIO(serialised(root)))
    if not names:
        raise ValueError("it has no samples")
    return [
        Hierarchy(
            Tree.of(data["gating_strategy"]).for_sample(key),
            key,
            names[key],
            PurePosixPath(re.sub(r"^file:|\\", "/", unquote(data["sample_uri"] or "")).casefold()).parts,
            {word: data["keywords"].get(f"${word.upper()}", "").strip() for word in ("fil", "wellid", *_ACQUISITION)},
            frozenset(group for group, content in parsed["groups"].items() if key in content["samples"]),
        )
        for key, data in parsed["samples"].items()
    ]
