"""Scores as the rows of the tables that users get."""

from collections.abc import Sequence
from dataclasses import asdict

from scattergate.files.output import Row
from scattergate.model.validation import EventScores
from scattergate.stats.evaluated import Condition
from scattergate.stats.populations import PopulationTally
from scattergate.stats.simpler_gates import SimplerGates
from scattergate.training.ranking import Standing

# By whether the samples were in training.
_SAMPLES = {False: "new", True: "in training"}


def metrics_row(scores: EventScores, in_training: bool) -> Row:
    row: Row = {
        "samples": _SAMPLES[in_training],
        "events": scores.events,
        "auc": scores.auc,
        "accuracy": scores.accuracy,
        "precision": scores.precision,
        "recall": scores.recall,
        "f1": scores.f1,
    }
    for name, f1 in scores.class_f1.items():
        row[f"f1_{name}"] = f1
    return row


def condition_row(condition: Condition) -> Row:
    return {
        "batch": condition.batch,
        **condition.levels,
        "live_percent": condition.live_percent,
        "viability_percent": condition.viability_percent,
        "stain_percent": condition.stain_percent,
        "cfu_percent": condition.cfu_percent,
        "in_training": condition.in_training,
        "files": "; ".join(condition.samples),
    }


def population_row(tally: PopulationTally) -> Row:
    figures: Row = {
        "events_under_dye_gate": tally.under_dye_gate,
        "events_under_our_gate": tally.under_our_gate,
        "percent_under_dye_gate": tally.percent_under_dye_gate,
        "percent_under_our_gate": tally.percent_under_our_gate,
        "live_lost_percent": tally.live_lost_percent,
    }
    if not tally.is_reproduced:
        figures = dict.fromkeys(figures)
    return {"samples": _SAMPLES[tally.in_training], "population": tally.name, **figures}


def leaderboard_rows(standings: Sequence[Standing]) -> list[Row]:
    rows = []
    for rank, standing in enumerate(standings, 1):
        row = {
            "rank": rank,
            "family": standing.family.value,
            "model": standing.setting,
            "accuracy": standing.accuracy,
            "precision": standing.pooled.precision,
            "recall": standing.pooled.recall,
            "f1": standing.pooled.f1,
            "auc": standing.auc,
            "accuracy_sd": standing.accuracy_sd,
            "first_filter": standing.first_filter,
            "second_filter": standing.second_filter,
        }
        rows.append(row)
    return rows


def family_leader_rows(standings: Sequence[Standing]) -> list[Row]:
    """The best of each family, best first."""
    leaders: dict[str, Row] = {}
    for standing, row in zip(standings, leaderboard_rows(standings), strict=True):
        leaders.setdefault(standing.family, row)
    return list(leaders.values())


def simpler_gate_rows(gates: SimplerGates) -> list[Row]:
    scores = {"This gate": gates.ours}
    channels = "/".join(gates.ellipse_channels)
    for size, (share, ellipse) in zip(("large", "medium", "small"), gates.ellipses.items(), strict=True):
        scores[f"{channels} ellipse, {size} (around {share:.0%} of live events)"] = ellipse
    if gates.k_means and gates.gaussian_mixture:
        scores["K-means, two clusters"] = gates.k_means
        scores["Gaussian mixture, two clusters"] = gates.gaussian_mixture
    return [{"gate": name, **asdict(figures)} for name, figures in scores.items()]
