"""The best single polygon on forward and side scatter, on the sets for which no other benchmark has one."""

from typing import Any

import numpy as np
import pandas as pd

import scattergate
from benchmarks.data import HOECHST, HOECHST_LEVEL, data, events, sheet
from benchmarks.plate_counts import other_month_rows
from scattergate.stats.polygons.fit import best_polygon
from scattergate_flowkit import drawn_gate

Figures = dict[str, Any]
_PAIR = ["FSC-A", "SSC-A"]
_FITTED_EVENTS = 20_000


def against_plates() -> Figures:
    """Points between the count and the share inside a polygon that was fitted to other days' controls."""
    found = {}
    for name in "yeast-glabrata", "yeast-cerevisiae":
        rows = sheet(name)
        errors = []
        for batch, day in rows.groupby("batch"):
            errors += _errors(rows[rows.batch != batch], day[day.control.isna()])
        found[f"{name}_treated"] = float(np.mean(errors))
    later = other_month_rows().dropna(subset="cfu_percent")
    found["other_months_all"] = float(np.mean(_errors(sheet("yeast-glabrata"), later)))
    return found


def _errors(training: pd.DataFrame, scored: pd.DataFrame) -> list[float]:
    controls = training.dropna(subset="control")
    points = []
    gains = []
    for row in controls.itertuples():
        points.append(events(row.file, _PAIR))
        gains.append(np.full(len(points[-1]), 1.0 if row.control == "live" else -1.0))
    all_gains = np.concatenate(gains)
    chosen = np.random.default_rng(0).permutation(len(all_gains))[:_FITTED_EVENTS]
    polygon = best_polygon(np.concatenate(points)[chosen], (0, 1), all_gains[chosen])
    errors = []
    for row in scored.itertuples():
        inside = 100 * polygon.holds(events(row.file, _PAIR)).mean()
        errors.append(abs(inside - min(row.cfu_percent, 100)))
    return errors


def against_labels() -> Figures:
    """Percent of events misplaced in training's held-out folds, by no gate, by the polygon and by ours."""
    singlets = drawn_gate(data("t-cells", "gates.xml"), "Singlets")
    results = {
        "t-cells": scattergate.train(sheet("t-cells"), dye=f"{HOECHST}>{HOECHST_LEVEL}", parent=singlets),
        "hct116": scattergate.train(data("hct116", "train.csv"), label="STATE", live=0),
    }
    found = {}
    for name, result in results.items():
        gates = result.findings.against_dye.simpler
        misplaced = [scores.misplaced_percent for scores in (gates.no_gate, gates.by_polygon, gates.ours)]
        found[name] = {"held_out": str(result.model.card.validation.held_out), "misplaced": misplaced}
    return found
