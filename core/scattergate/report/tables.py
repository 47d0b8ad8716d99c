"""Scores as the rows of the tables that users get."""

from collections.abc import Mapping, Sequence

import numpy as np

from scattergate.files.output import Row, percent
from scattergate.model.validation import EventScores
from scattergate.stats.evaluated import Condition
from scattergate.stats.gated import Novelty
from scattergate.stats.metrics import CallScores, Scored, sweep
from scattergate.stats.simpler_gates import SimplerGates
from scattergate.training.ranking import Standing

_RECALLS = (0.99, 0.95, 0.9, 0.8, 0.7, 0.5)


def metrics_row(scores: EventScores, novelty: Novelty) -> Row:
    row: Row = {
        "samples": novelty.value,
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


def simpler_gate_rows(gates: SimplerGates, pair: Sequence[str], clusterings: Mapping[str, CallScores]) -> list[Row]:
    scores = {"This gate": gates.ours, "No live gate": gates.no_gate}
    scores[f"The best {'/'.join(pair)} polygon"] = gates.by_polygon
    scores |= {f"Your gate {name}": drawn for name, drawn in gates.drawn.items()}
    scores |= {f"{name}, two clusters": clustered for name, clustered in clusterings.items()}
    rows = []
    for name, figures in scores.items():
        row = {
            "gate": name,
            "misplaced_percent": figures.misplaced_percent,
            "live_lost_percent": figures.live_lost_percent,
            "dead_kept_percent": figures.dead_kept_percent,
            "precision": figures.precision,
            "recall": figures.recall,
        }
        rows.append(row)
    return rows


def trade_off_rows(scored: Scored) -> list[Row]:
    """What each of a few choices of recall would give."""
    swept = sweep(scored.labels == 0, scored.p_live)
    live = swept.kept_live[-1]
    dead = swept.kept_dead[-1]
    rows = []
    for recall in _RECALLS:
        step = int(np.argmax(swept.kept_live >= recall * live))
        kept_live = swept.kept_live[step]
        kept_dead = swept.kept_dead[step]
        row = {
            "yield (recall)": recall,
            "purity (precision)": float(kept_live / (kept_live + kept_dead)),
            "dead_kept_percent": percent(kept_dead / dead),
            "misplaced_percent": percent((live - kept_live + kept_dead) / (live + dead)),
            "threshold": float(swept.thresholds[step]),
        }
        rows.append(row)
    return rows
