"""The Gating-ML of the new hierarchies, each file naming the populations that it leaves out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scattergate_flowkit.exchange import documents
from scattergate_flowkit.gatingml.custom_info import add_info
from scattergate_flowkit.gatingml.markup import child, parse, serialised
from scattergate_flowkit.hierarchy.private import GatePath
from scattergate_flowkit.hierarchy.tree import Tree, path_text
from scattergate_flowkit.reasons import NotReproduced
from scattergate_flowkit.transfer.choose import Recipient

_FILE_NAME = Path("gates.xml")


@dataclass(frozen=True)
class Export:
    """One sample's part in the Gating-ML: the `tree` that can be exported, and what is `left_out` of it."""

    recipient: Recipient
    tree: Tree
    left_out: list[NotReproduced]


@dataclass(frozen=True)
class GatingMlFiles:
    """`contents` goes by file name. `remarks` names each gate that is not exact."""

    contents: dict[Path, bytes]
    remarks: list[str]


def gatingml_files(exports: Sequence[Export]) -> GatingMlFiles:
    """One file if all samples' gates come out the same, or else one for each."""
    trees: dict[str | None, Tree] = {}
    channels: dict[str, None] = {}
    for export in exports:
        name = export.recipient.copy_path.relative_to("fcs").with_suffix("").as_posix()
        trees[name] = export.tree
        channels |= dict.fromkeys(export.recipient.sample.channels)
    contents, remarks = documents(trees, _FILE_NAME, list(channels))

    is_one_file = len(contents) == 1
    for position, file in enumerate(contents):
        served = exports if is_one_file else [exports[position]]
        contents[file] = _naming_what_is_left_out(contents[file], served)
    return GatingMlFiles(contents, remarks)


def _naming_what_is_left_out(content: bytes, exports: Sequence[Export]) -> bytes:
    codes: dict[GatePath, str] = {}
    for export in exports:
        for reason in export.left_out:
            for path in (reason.population, *reason.dependents):
                codes.setdefault(path, reason.cause.code)
    if not codes:
        return content
    root = parse(content, str(_FILE_NAME))
    info = add_info(root)
    for path, code in codes.items():
        child(info, "left_out", population=path_text(path), reason=code)
    root.insert(0, info.getparent())
    return serialised(root)
