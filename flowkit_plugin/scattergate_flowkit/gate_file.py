"""A file of gates, and the hierarchy in it for each sample."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from scattergate.errors import InputError, listed
from scattergate.files.output import PathLike
from scattergate.files.sample import Sample
from scattergate_flowkit.flowjo.counts import Hierarchy
from scattergate_flowkit.flowjo.samples import SampleIndex, WorkspaceSample, read_samples
from scattergate_flowkit.flowjo.shared import have_the_same_gates
from scattergate_flowkit.gatingml.markup import Element, parse_file, serialised
from scattergate_flowkit.gatingml.read import read_gatingml
from scattergate_flowkit.hierarchy.private import GatePath
from scattergate_flowkit.hierarchy.tree import Node, Tree


@dataclass(frozen=True)
class GateFile:
    """Gating-ML has one hierarchy, for every sample. A workspace has one for each of its `samples`.

    `name` is for messages, and holds no folder. `digest` stands for the content, where the gates came from a document.
    """

    name: str
    hierarchies: Sequence[Hierarchy]
    samples: Sequence[WorkspaceSample] = ()
    digest: str | None = None
    path: Path | None = None

    @property
    def is_workspace(self) -> bool:
        """Whether each sample has gates of its own."""
        return bool(self.samples)

    @cached_property
    def outline(self) -> Tree:
        """Every population that any sample has, to look names up in."""
        nodes: dict[GatePath, Node] = {}
        for hierarchy in self.hierarchies:
            nodes |= {node.path: node for node in hierarchy.tree.nodes}
        return Tree(tuple(nodes.values()))

    @cached_property
    def index(self) -> SampleIndex:
        """The workspace's samples, by what identifies their files."""
        return SampleIndex(self.samples)

    def listings(self, sample: Sample, group: str | None = None) -> list[WorkspaceSample]:
        """The workspace's samples that a file is: none, one, or several where it is listed again with the same gates.

        Args:
            sample: The file.
            group: Where the file could be several samples, those in this group are meant.
        """
        candidates = self.index.candidates(sample)
        candidates = [candidate for candidate in candidates if group in candidate.groups] or candidates
        if len(candidates) <= 1:
            return candidates
        if len({candidate.location for candidate in candidates}) > 1:
            places = listed("/".join(candidate.location[-2:]) or candidate.name for candidate in candidates)
            raise InputError(
                f"{sample.name} could be any of {len(candidates)} samples in {self.name}, so the match is ambiguous: "
                f"{places}. Name the file as it is named there."
            )
        # A copy that has no gates yet is no rival.
        gated = [candidate for candidate in candidates if candidate.hierarchy.tree.nodes] or candidates
        if not have_the_same_gates([candidate.hierarchy.tree for candidate in gated]):
            raise InputError(
                f"{self.name} lists {sample.name} {len(gated)} times, with different gates, so the match is ambiguous. "
                "Remove all but one of them in FlowJo."
            )
        return gated


def read_gate_file(path: PathLike) -> GateFile:
    """The gates of a Gating-ML file or a FlowJo workspace."""
    file = Path(path)
    return replace(gate_file_of(parse_file(file), file.name), path=file.absolute())


def gate_file_of(root: Element, name: str) -> GateFile:
    """The gates of a document.

    Args:
        root: Its root element.
        name: What messages call it.
    """
    digest = hashlib.sha256(serialised(root)).hexdigest()
    if root.tag != "Workspace":
        return GateFile(name, [Hierarchy(read_gatingml(root, name))], digest=digest)
    samples = read_samples(root, name)
    return GateFile(name, [sample.hierarchy for sample in samples], samples, digest)
