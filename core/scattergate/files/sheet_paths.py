"""Finding the files that a sheet lists, also when it was written on another computer."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path, PureWindowsPath

from msgspec import Struct

from scattergate.files.names import without_dots

# Any day's files may lie in a folder of such a name, so it does not show whose they are.
_NAMES_OF_ANY_DAY = re.compile(
    r"((raw|fcs|facs|flow|data|files?|samples?|tubes?|exports?|(plate|specimen)[\W_]*+\d*+)[\W_]*+)+"
)


class SheetFiles(Struct, frozen=True):
    """The file for each cell, whether or not it exists.

    Attributes:
        presumed: The files that stand in for paths on another computer, as paths from the sheet's folder.
    """

    paths: dict[str, Path]
    presumed: list[str]


def plain_name(cell: str) -> str:
    """A cell that leads down from the sheet's folder, with `/`. Any other would show more of the disk, and gives ""."""
    path = PureWindowsPath(cell)
    if path.anchor or ".." in path.parts:
        return ""
    return cell.replace("\\", "/")


def find_files(cells: Iterable[str], folder: Path) -> SheetFiles:
    """Each cell's file, which it may name with backslashes, a drive, or in another letter case.

    A Windows path that leads nowhere was written before its files were moved, along with the sheet. Every day has
    an A1.fcs, so a file's name alone never shows that it is the same file: its folders must agree too.

    Args:
        cells: Those of the `file` column.
        folder: The sheet's own.
    """
    tree = _Tree(folder)
    paths = {}
    moved = {}
    for cell in cells:
        written = PureWindowsPath(cell)
        paths[cell] = (folder / cell.replace("\\", "/")).absolute()
        if is_file(paths[cell]):
            continue
        if written.drive:
            moved[cell] = written
        else:
            paths[cell] = tree.find(written.parts) or paths[cell]

    presumed = _below_the_folders_name(moved, tree) or _below_one_other_folder(moved, tree)
    # A file that another row names outright belongs to that row.
    if not set(presumed.values()).isdisjoint(paths.values()):
        return SheetFiles(paths, [])
    return SheetFiles(paths | presumed, [path.relative_to(tree.root).as_posix() for path in presumed.values()])


def is_file(path: Path) -> bool:
    """Whether it exists. A cell may hold what no path can, such as a name that is too long."""
    try:
        return path.is_file()
    except OSError:
        return False


def comparable(name: str) -> str:
    """Windows ignores letter case, and macOS stores an accent apart from its letter."""
    return unicodedata.normalize("NFC", name).casefold()


class _Tree:
    """The files below a folder. Each folder is listed once."""

    def __init__(self, root: Path) -> None:
        self.root = root.absolute()
        self.name = comparable(without_dots(root).name)
        self._listings: dict[Path, dict[str, list[Path]]] = {}

    def find(self, parts: Sequence[str]) -> Path | None:
        here = self.root
        for part in parts:
            matches = self._listing(here).get(comparable(part), [])
            if len(matches) != 1:
                return None
            here = matches[0]
        return here

    def _listing(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._listings:
            listing = {"..": [folder / ".."]}
            for child in children(folder):
                listing.setdefault(comparable(child.name), []).append(child)
            self._listings[folder] = listing
        return self._listings[folder]


def children(folder: Path) -> list[Path]:
    """What a folder holds, which is nothing if it cannot be listed."""
    try:
        return list(folder.iterdir())
    except (OSError, ValueError):
        return []


def _below_the_folders_name(moved: dict[str, PureWindowsPath], tree: _Tree) -> dict[str, Path]:
    r"""D:\Data\day1\A1.fcs is the A1.fcs beside a sheet in day1."""
    by_origin: dict[PureWindowsPath, dict[str, Path]] = {}
    for cell, written in moved.items():
        for origin in written.parents:
            if comparable(origin.name) != tree.name:
                continue
            path = tree.find(written.relative_to(origin).parts)
            if path:
                by_origin.setdefault(origin, {})[cell] = path
                break
    # The sheet's folder was one folder, and day1\fcs and day2\fcs cannot both be it.
    if len(by_origin) != 1:
        return {}
    origin, paths = by_origin.popitem()
    folders_in_common = _shared_end(origin.parts, without_dots(tree.root).parts)
    for path in paths.values():
        folders_in_common += path.relative_to(tree.root).parts[:-1]
    if _is_another_day(origin, tree) or not _is_telling(folders_in_common):
        return {}
    return paths


def _shared_end(written: Sequence[str], local: Sequence[str]) -> list[str]:
    shared = []
    for written_name, local_name in zip(reversed(written), reversed(local), strict=False):
        if comparable(written_name) != comparable(local_name):
            break
        shared.append(local_name)
    return shared


def _is_telling(folders: Iterable[str]) -> bool:
    return any(not _NAMES_OF_ANY_DAY.fullmatch(comparable(name)) for name in folders)


def _below_one_other_folder(moved: dict[str, PureWindowsPath], tree: _Tree) -> dict[str, Path]:
    r"""D:\Data\day1\A1.fcs is day1/A1.fcs beside the sheet, if all the moved files were in D:\Data."""
    if not moved:
        return {}
    first = next(iter(moved.values()))
    for origin in reversed(first.parents):
        if not all(written.parent.is_relative_to(origin) for written in moved.values()):
            break
        paths = {}
        for cell, written in moved.items():
            path = tree.find(written.relative_to(origin).parts)
            if path:
                paths[cell] = path
        has_folder_in_common = any(_is_telling(path.relative_to(tree.root).parts[:-1]) for path in paths.values())
        if has_folder_in_common and not _is_another_day(origin, tree):
            return paths
    return {}


def _is_another_day(origin: PureWindowsPath, tree: _Tree) -> bool:
    """Whether the folder that the files were in is plainly not the sheet's, going by the last name that differs."""
    own_names = without_dots(tree.root).parts
    pairs = zip(reversed(origin.parts), reversed(own_names), strict=False)
    for depth, (written, own_name) in enumerate(pairs, 1):
        if comparable(written) == comparable(own_name):
            continue
        differs_in_numbers = _without_numbers(written) == _without_numbers(own_name)
        way_there = [".."] * depth + list(origin.parts[-depth:])
        return differs_in_numbers or tree.find(way_there) is not None
    return False


def _without_numbers(name: str) -> str:
    return re.sub(r"\d+", "0", comparable(name))
