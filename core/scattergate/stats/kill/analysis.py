"""All the curves of one table, and the comparisons between them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from scattergate.errors import InputError, listed
from scattergate.files.design import Design
from scattergate.files.factors import Factor
from scattergate.files.survival import SurvivalTable
from scattergate.interface import Option
from scattergate.progress import Progress
from scattergate.stats.kill.cultures import Culture, Group, Grouped, Source, group_cultures
from scattergate.stats.kill.ld50 import Curve, curve_of
from scattergate.stats.kill.ratios import Ratio, ratio_of
from scattergate.stats.kill.tuning import MOST_BATCHES, MOST_CURVES, MOST_GROUPS_IN_PAIRS

_BASELINE = re.compile(r"\b(wt|wild[\W_]*type|parental|control|vehicle)\b", re.IGNORECASE)


@dataclass(frozen=True)
class GroupCurves:
    """`by_source` has a curve for each source that the table has figures from."""

    group: Group
    by_source: dict[Source, Curve]


@dataclass(frozen=True)
class Comparison:
    group: Group
    against: Group
    ratio: Ratio


@dataclass(frozen=True)
class Analysis:
    """The LD50s and `comparisons` are from `source`. `sources` starts with it, and has any other that has figures."""

    table: SurvivalTable
    along: Factor
    sources: list[Source]
    groups: list[GroupCurves]
    comparisons: list[Comparison]
    unplaced: list[str]
    uncompared: list[str]

    @property
    def design(self) -> Design:
        return self.table.design

    @property
    def source(self) -> Source:
        return self.sources[0]


def analyse(table: SurvivalTable, wanted: Source | None, progress: Progress) -> Analysis:
    along = table.design.along
    assert along is not None
    grouped = group_cultures(table)
    _check_size(table, grouped.groups)
    sources = _sources(table, grouped, wanted)
    groups = []
    for group in progress(grouped.groups, len(grouped.groups), "Fitting"):
        groups.append(GroupCurves(group, {source: curve_of(group.cultures[source]) for source in sources}))
    comparisons = []
    for against, curves in _pairs(groups):
        ratio = ratio_of(curves.by_source[sources[0]], against.by_source[sources[0]])
        comparisons.append(Comparison(curves.group, against.group, ratio))
    return Analysis(table, along, sources, groups, comparisons, grouped.unplaced, grouped.uncompared)


def _check_size(table: SurvivalTable, groups: Sequence[Group]) -> None:
    design = table.design
    if len(groups) > MOST_CURVES:
        raise InputError(
            f"{table.name} has {len(groups):,} groups by {listed(groups[0].cells)}, and the limit is {MOST_CURVES}. "
            f"Split the table, or pool a column that names no group with {Option.IGNORE}."
        )
    if design.along and not any(len({culture.amount for culture in _treated(group)}) > 1 for group in groups):
        raise InputError(
            f"A curve needs two levels of {design.along.column} above 0, and no group of {table.name} has them. "
            f"Check {Option.DOSE} and {Option.BY}."
        )
    for group in groups:
        if len({culture.batch for culture in _treated(group)}) > MOST_BATCHES:
            raise InputError(
                f"{table.name} has a group in more than {MOST_BATCHES} batches. A batch is one day's whole series, "
                "not one tube. Check that column."
            )


def _treated(group: Group) -> list[Culture]:
    return [culture for culture in group.cultures[Source.PLATES] if culture.amount]


def _sources(table: SurvivalTable, grouped: Grouped, wanted: Source | None) -> list[Source]:
    """The one with more figures first. Plates win a tie, since they are what the estimates stand for."""
    figures = dict.fromkeys(Source, 0)
    for group in grouped.groups:
        for source, cultures in group.cultures.items():
            figures[source] += sum(culture.percent is not None for culture in cultures if culture.amount)
    sources = sorted((source for source in Source if figures[source]), key=lambda source: -figures[source])
    if not sources:
        raise InputError(_why_no_figures(table, grouped))
    if wanted and wanted not in sources:
        raise InputError(f"{table.name} has no {wanted} for treated samples. Leave {Option.SOURCE} out.")
    return sorted(sources, key=lambda source: source is not wanted) if wanted else sources


def _why_no_figures(table: SurvivalTable, grouped: Grouped) -> str:
    if grouped.uncompared:
        return (
            f"The colonies in {table.name} have no untreated plate of the same batch and group to be compared with. "
            "Add rows with a dose of 0, give the dilution for all plates or for none, or give cfu_percent."
        )
    if table.has_estimates:
        return (
            f"No treated sample in {table.name} has a viability or a plate count. Its notes say why each was withheld. "
            "live_percent is not survival, so no curve is fitted to it."
        )
    return f"No treated sample in {table.name} has a plate count. Fill in cfu_percent or colonies."


def _pairs(groups: Sequence[GroupCurves]) -> list[tuple[GroupCurves, GroupCurves]]:
    """Groups of one time, each after the one that it is set against. A wild type stands first."""
    by_held: dict[float | None, list[GroupCurves]] = defaultdict(list)
    for curves in groups:
        by_held[curves.group.held].append(curves)
    pairs: list[tuple[GroupCurves, GroupCurves]] = []
    for alike in by_held.values():
        alike.sort(key=lambda curves: not _BASELINE.search(curves.group.name))
        if len(alike) <= MOST_GROUPS_IN_PAIRS:
            pairs += combinations(alike, 2)
        else:
            pairs += [(alike[0], curves) for curves in alike[1:]]
    return pairs
