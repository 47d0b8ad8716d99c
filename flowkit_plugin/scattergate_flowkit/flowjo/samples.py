"""A workspace's samples, and which of them a file is."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from scattergate.errors import InputError
from scattergate.files.dates import acquisition_date
from scattergate.files.sample import Sample
from scattergate.files.sheet_paths import comparable
from scattergate_flowkit.flowjo.counts import Hierarchy
from scattergate_flowkit.flowjo.elements import attribute, recorded_count, sample_elements
from scattergate_flowkit.flowjo.gates import read_hierarchy
from scattergate_flowkit.flowjo.shared import is_interchangeable
from scattergate_flowkit.gatingml.markup import Element
from scattergate_flowkit.hierarchy.tree import Tree
from scattergate_flowkit.reasons import OtherAcquisition

_OLDEST_VERSION = 10


@dataclass(frozen=True)
class WorkspaceSample:
    """One sample as the workspace records it.

    `position` is its place in the workspace's list. `location` is its file's path, in lower case. `original_name` is
    its $FIL, and `acquisition` holds the keywords that tell it from other files of that name.
    """

    position: int
    name: str
    location: tuple[str, ...]
    original_name: str
    acquisition: Mapping[str, str]
    groups: frozenset[str]
    hierarchy: Hierarchy

    @property
    def file_name(self) -> str:
        """In lower case."""
        return self.location[-1] if self.location else ""


def read_samples(root: Element, name: str) -> list[WorkspaceSample]:
    """The samples of a workspace.

    Args:
        root: Its `Workspace` element.
        name: What an error calls it.
    """
    version = root.get("flowJoVersion", "").partition(".")[0]
    if version.isdecimal() and int(version) < _OLDEST_VERSION:
        raise InputError(f"{name} is from FlowJo {version}. Open it in FlowJo 10, and save it as a .wsp.")
    elements = sample_elements(root)
    if not elements:
        raise InputError(f"{name} is a workspace without samples. Add the FCS files in FlowJo, and save it.")
    groups = defaultdict(set)
    for group in root.iterfind("Groups/GroupNode"):
        for reference in group.iterfind("Group/SampleRefs/SampleRef"):
            groups[reference.get("sampleID")].add(group.get("name", ""))
    samples: list[WorkspaceSample] = []
    for position, element in enumerate(elements):
        sample = _read_sample(position, element, groups)
        if samples:
            sample = _sharing_tree(sample, samples[-1].hierarchy.tree)
        samples.append(sample)
    return samples


def _sharing_tree(sample: WorkspaceSample, tree: Tree) -> WorkspaceSample:
    """A plate's samples mostly have their neighbour's gates. A tree that they share is changed and exported once."""
    if not is_interchangeable(sample.hierarchy.tree, tree):
        return sample
    return replace(sample, hierarchy=replace(sample.hierarchy, tree=tree))


def read_keywords(sample: Element) -> dict[str, str]:
    """Those of a `Sample` element, in lower case and without `$`, as a file's are."""
    keywords = {}
    for keyword in sample.iterfind("Keywords/Keyword"):
        name = keyword.get("name", "").lower()
        # A user's own keyword "Date" must not hide the instrument's $DATE.
        if name.startswith("$") or name not in keywords:
            keywords[name.removeprefix("$")] = keyword.get("value", "").strip()
    return keywords


def _read_sample(position: int, element: Element, groups: Mapping[str, set[str]]) -> WorkspaceSample:
    node = element.find("SampleNode")
    data_set = element.find("DataSet")
    keywords = read_keywords(element)
    hierarchy = read_hierarchy(element, keywords)

    event_count = _event_count(node, keywords)
    # Where the sample's own count is a placeholder, or that of another file, so are its populations'.
    if node.get("count") is not None and recorded_count(node) != event_count:
        hierarchy = replace(hierarchy, flowjo_counts={})

    address = unquote(attribute(data_set, "uri") or "").removeprefix("file:").replace("\\", "/")
    sample_id = node.get("sampleID") or attribute(data_set, "sampleID") or ""
    return WorkspaceSample(
        position=position,
        name=node.get("name", ""),
        location=PurePosixPath(comparable(address)).parts,
        original_name=keywords.get("fil", ""),
        acquisition=_acquisition(keywords, event_count),
        groups=frozenset(groups.get(sample_id, ())),
        hierarchy=hierarchy,
    )


def _event_count(node: Element, keywords: Mapping[str, str]) -> int | None:
    stated = keywords.get("tot", "")
    if stated.isdecimal():
        return int(stated)
    # Some writers put 0 for a sample that they have not read.
    return recorded_count(node) or None


def _acquisition(keywords: Mapping[str, str], event_count: int | None) -> dict[str, str]:
    """What is known of a recording, spelled so that equal facts compare equal."""
    facts = {
        "$DATE": acquisition_date(keywords),
        "$BTIM": _start_time(keywords),
        "$WELLID": keywords.get("wellid", "").strip(),
        "$TOT": "" if event_count is None else str(event_count),
    }
    return {keyword: value for keyword, value in facts.items() if value}


def _start_time(keywords: Mapping[str, str]) -> str:
    """To the second, since writers differ in how they give fractions of one."""
    clock = re.search(r"(\d{1,2}):(\d\d):(\d\d)", keywords.get("btim") or keywords.get("begindatetime", ""))
    if clock is None:
        return ""
    return ":".join(part.zfill(2) for part in clock.groups())


class SampleIndex:
    """Finds the workspace's samples that a file could be, without a search through all of them."""

    def __init__(self, samples: Iterable[WorkspaceSample]) -> None:
        self._by_file_name = defaultdict(list)
        self._by_original_name = defaultdict(list)
        for sample in samples:
            for name in {sample.file_name, comparable(sample.name)}:
                self._by_file_name[name].append(sample)
            for name in {sample.original_name, sample.name} - {""}:
                self._by_original_name[name].append(sample)

    def candidates(self, sample: Sample) -> list[WorkspaceSample]:
        """By file name, or else by $FIL. Both repeat across days, so the acquisition must agree too."""
        location = _location(sample)
        acquisition = _acquisition(sample.keywords, sample.event_count)
        by_file_name = self._by_file_name.get(location[-1], [])
        by_original_name = self._by_original_name.get(sample.keywords.get("fil", "").strip(), [])
        for namesakes in (by_file_name, by_original_name):
            agreeing = [namesake for namesake in namesakes if _difference(acquisition, namesake) is None]
            if agreeing:
                return _nearest(agreeing, location)
        return []

    def difference_from_namesake(self, sample: Sample) -> OtherAcquisition | None:
        """Why a file without candidates is not the workspace's sample of its name, if there is such a sample."""
        namesakes = self._by_file_name.get(_location(sample)[-1])
        if not namesakes:
            return None
        return _difference(_acquisition(sample.keywords, sample.event_count), namesakes[0])


def _location(sample: Sample) -> tuple[str, ...]:
    # A sample in memory has only a name.
    path = Path(getattr(sample, "path", None) or sample.name)
    return tuple(comparable(part) for part in path.absolute().parts)


def _difference(acquisition: Mapping[str, str], recorded: WorkspaceSample) -> OtherAcquisition | None:
    for keyword, value in acquisition.items():
        if recorded.acquisition.get(keyword, value) != value:
            return OtherAcquisition(keyword, value, recorded.acquisition[keyword])
    return None


def is_another_recording(sample: Sample, recorded: Mapping[str, str]) -> bool:
    """Whether a file is plainly not the one for which a workspace recorded these keywords, spelled with `$`."""
    keywords = {name[1:].lower(): (value or "").strip() for name, value in recorded.items() if name.startswith("$")}
    total = keywords.get("tot", "")
    theirs = _acquisition(keywords, int(total) if total.isdecimal() else None)
    ours = _acquisition(sample.keywords, sample.event_count)
    return any(theirs.get(keyword, value) != value for keyword, value in ours.items())


def _nearest(samples: Sequence[WorkspaceSample], location: tuple[str, ...]) -> list[WorkspaceSample]:
    """Those whose paths end most like the file's."""
    depths = [_common_depth(sample.location, location) for sample in samples]
    deepest = max(depths)
    return [sample for sample, depth in zip(samples, depths, strict=True) if depth == deepest]


def _common_depth(first: tuple[str, ...], second: tuple[str, ...]) -> int:
    depth = 0
    for first_part, second_part in zip(reversed(first), reversed(second), strict=False):
        if first_part != second_part:
            break
        depth += 1
    return depth
