"""Each population's count before and after the change, and the populations that have none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from scattergate_flowkit.hierarchy.private import GatePath
from scattergate_flowkit.hierarchy.tree import ROOT, Tree, path_text
from scattergate_flowkit.reasons import NotReproduced
from scattergate_flowkit.transfer.choose import Recipient


@dataclass(frozen=True)
class PopulationRow:
    """A row of populations.csv. A count is None where the population cannot be reproduced, or did not exist."""

    file: str
    population: str
    population_before: str | None
    count_before: int | None
    count_after: int | None


def population_rows(recipient: Recipient, tree: Tree, counts: Mapping[GatePath, int]) -> list[PopulationRow]:
    """One sample's rows. A replaced gate stands beside the one that took its place.

    Args:
        recipient: The sample, with its counts from before.
        tree: Its whole new hierarchy.
        counts: Those that we can give for that hierarchy.
    """
    origins = {recipient.plan.move(path): path for path in [ROOT, *recipient.tree.populations()]}
    rows = []
    for path in [ROOT, *tree.populations()]:
        origin = origins.get(path)
        rows.append(
            PopulationRow(
                file=recipient.sample.name,
                population=path_text(path),
                population_before=path_text(origin) if origin else None,
                count_before=recipient.counts.get(origin) if origin else None,
                count_after=counts.get(path),
            )
        )
    return rows


def not_reproduced(recipient: Recipient, tree: Tree) -> list[NotReproduced]:
    """Why populations of one sample's new hierarchy, `tree`, are left empty."""
    reasons = []
    for old_path, cause in recipient.failures.items():
        path = recipient.plan.move(old_path)
        spoiled = tree.depending_on([path])
        dependents = tuple(other for other in tree.populations() if other in spoiled and other != path)
        reasons.append(NotReproduced(path, (recipient.sample.name,), cause, dependents))
    return reasons


def across_samples(reasons: Sequence[NotReproduced]) -> list[NotReproduced]:
    """One reason for each population and kind of cause, so that a plate does not repeat it for every well."""
    alike: dict[tuple[GatePath, str], list[NotReproduced]] = {}
    for reason in reasons:
        alike.setdefault((reason.population, reason.cause.code), []).append(reason)
    merged = []
    for group in alike.values():
        samples: list[str] = []
        dependents: list[GatePath] = []
        for reason in group:
            samples += reason.samples
            dependents += reason.dependents
        first = group[0]
        merged.append(NotReproduced(first.population, tuple(samples), first.cause, tuple(dict.fromkeys(dependents))))
    return merged
