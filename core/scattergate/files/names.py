"""Names for samples and their outputs. They hold as little of a path as they can, since folders can name patients."""

import copy
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PurePath, PureWindowsPath

from scattergate.files.entry import Entry
from scattergate.files.sample import MemorySample


def _parts(path: PurePath) -> tuple[str, ...]:
    """A path's folders and name. A drive or server counts as a folder, in characters that a folder's name may hold."""
    drive = re.sub(r"[^\w.$-]+", "_", path.drive).strip("_")
    below_root = path.parts[1:] if path.anchor else path.parts
    return (drive, *below_root) if drive else below_root


def _tails(path: PurePath) -> list[str]:
    """From the name alone to the whole path."""
    parts = _parts(path)
    return ["/".join(parts[-length:]) for length in range(1, len(parts) + 1)]


def without_dots(path: Path) -> Path:
    """The absolute path with each `..` taken out. Links stay, since their names are those that the user knows."""
    parts = path.absolute().parts
    if ".." not in parts:
        return Path(*parts)
    # The folder above a link is that above its target.
    after_last = len(parts) - parts[::-1].index("..")
    return Path(*parts[:after_last]).resolve().joinpath(*parts[after_last:])


def shortest_names(paths: Iterable[PurePath], taken: Iterable[str] = ()) -> dict[PurePath, str]:
    """The shortest end of each path that no other path has, such as `A1.fcs` or `day1/A1.fcs`.

    Args:
        paths: Absolute, and without `..`.
        taken: Names that are not to be given.
    """
    tails = {path: _tails(path) for path in paths}
    holders = Counter(taken)
    for candidates in tails.values():
        holders.update(candidates)
    names = {}
    for path, candidates in tails.items():
        unique = [tail for tail in candidates if holders[tail] == 1]
        names[path] = unique[0] if unique else "/".join(_parts(path))
    return names


def shortest_ids(sample_ids: Iterable[str]) -> dict[str, str]:
    """FlowKit's ids are often paths, and are then cut as paths are. One such as "diluted 1/2" stays whole."""
    names = {}
    paths = {}
    for sample_id in sample_ids:
        # A Windows path is split at either kind of slash.
        path = PureWindowsPath(sample_id)
        has_extension = path.suffix[1:].isalpha()
        if path.root or has_extension:
            paths[sample_id] = path
        else:
            names[sample_id] = sample_id
    tails = shortest_names(paths.values(), taken=names)
    holders = Counter(paths.values())
    for sample_id, path in paths.items():
        # Windows takes A1.fcs and a1.fcs for one path, and they are two samples.
        names[sample_id] = tails[path] if holders[path] == 1 else sample_id
    return names


def with_names(entries: Sequence[Entry]) -> list[Entry]:
    """Gives each entry that lacks a name its shortest one.

    Args:
        entries: A name that a sheet wrote is kept, as users join tables on it, unless two files have it.
    """
    paths = {entry.source: without_dots(entry.source) for entry in entries if isinstance(entry.source, Path)}
    files_by_name = defaultdict(set)
    for entry in entries:
        if entry.name and isinstance(entry.source, Path):
            files_by_name[entry.name].add(paths[entry.source])
    kept = {name for name, files in files_by_name.items() if len(files) == 1}
    shortest = shortest_names(paths.values(), kept)
    ids = shortest_ids(entry.name for entry in entries if isinstance(entry.source, MemorySample))
    named = []
    for entry in entries:
        if isinstance(entry.source, MemorySample) and PureWindowsPath(entry.name).root:
            sample = copy.copy(entry.source)
            sample.name = ids[entry.name]
            entry = replace(entry, name=sample.name, source=sample)
        if isinstance(entry.source, Path) and entry.name not in kept:
            entry = replace(entry, name=shortest[paths[entry.source]])
        named.append(entry)
    return named


def distinct_stems(paths: Iterable[PurePath]) -> dict[PurePath, Path]:
    """A relative name without a suffix for each file. No two are alike, even where letter case is ignored.

    Args:
        paths: Absolute, and without `..`. If any share a name, all keep as many folders as it takes to part them.
    """
    folders = {path: _parts(path)[:-1] for path in sorted(set(paths))}
    shared_depth = _shared_depth(list(folders.values()))
    own_folders = {path: folder[shared_depth:] for path, folder in folders.items()}

    def stems_with(depth: int) -> dict[PurePath, Path]:
        stems = {}
        for path, folder in own_folders.items():
            first_kept = max(0, len(folder) - depth)
            stems[path] = Path(*folder[first_kept:], path.stem)
        return stems

    deepest = max(map(len, own_folders.values()), default=0)
    most_distinct = _count_distinct(stems_with(deepest))
    depth = 0
    while _count_distinct(stems_with(depth)) < most_distinct:
        depth += 1
    return _parted_by_suffix(stems_with(depth))


def _shared_depth(folders: list[tuple[str, ...]]) -> int:
    """How many folders all paths start with. Files on two drives have none."""
    depth = 0
    for names in zip(*folders, strict=False):
        if len(set(names)) > 1:
            break
        depth += 1
    return depth


def _count_distinct(stems: dict[PurePath, Path]) -> int:
    return len({str(stem).casefold() for stem in stems.values()})


def _parted_by_suffix(stems: dict[PurePath, Path]) -> dict[PurePath, Path]:
    """For A1.fcs beside A1.lmd."""
    taken = set()
    parted = {}
    for path, stem in stems.items():
        while str(stem).casefold() in taken:
            stem = stem.with_name(f"{stem.name}_{path.suffix[1:]}")
        taken.add(str(stem).casefold())
        parted[path] = stem
    return parted
