"""Every accuracy figure in the docs: python -m benchmarks.accuracy [NAME ...]"""

import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import flowkit
import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, f1_score, precision_score, recall_score, roc_auc_score

import scattergate
from benchmarks import dye_panels, files, first_folder, kill_curves, plain_polygon, plate_counts
from benchmarks.baselines import mlp_16_6
from benchmarks.data import HOECHST, HOECHST_LEVEL, SCATTER, data, events, sheet
from scattergate.files.fcs.spillover import compensated
from scattergate.files.inputs import open_sample
from scattergate.report.tables import simpler_gate_rows
from scattergate.stats.simpler_gates import clusterings
from scattergate_flowkit import ScatterGate, drawn_gate, export_gatingml, load_gatingml
from scattergate_flowkit.portable.form import Portable

Figures = dict[str, Any]


def hct116(seeds: int = 5) -> Figures:
    train = pd.read_csv(data("hct116", "train.csv"))
    test = pd.read_csv(data("hct116", "test.csv"))
    live = test.STATE == 0
    found = []
    for seed in range(seeds):
        model = scattergate.train(data("hct116", "train.csv"), label="STATE", live=0, seed=seed).model
        theirs = mlp_16_6(train[SCATTER], train.STATE == 0, seed).predict_proba(test[SCATTER])[:, 1]
        row = {}
        for prefix, p_live in ("", model.predict(test)), ("mlp_16_6_", theirs):
            row[f"{prefix}auc"] = roc_auc_score(live, p_live)
            for name, score in ("precision", precision_score), ("recall", recall_score), ("f1", f1_score):
                row[prefix + name] = score(live, p_live >= 0.5)
        shares = np.array([10, 20, 35, 50, 65, 80, 95])
        mixtures = [
            pd.concat([test[live].sample(8 * s, random_state=s), test[~live].sample(800 - 8 * s, random_state=s)])
            for s in shares
        ]
        rows = pd.DataFrame(model.apply(mixtures))
        row["mixtures_ok"] = (rows.status == "ok").mean()
        row["mixtures_viability_error"] = (rows.viability_percent - shares).abs().mean()
        row["mixtures_live_error"] = (rows.live_percent - shares).abs().mean()
        found.append(row)
    return pd.DataFrame(found).median().to_dict()


def hct116_three_classes(seeds: int = 5) -> Figures:
    test = pd.read_csv(data("hct116", "test-3class.csv"))
    found = []
    for seed in range(seeds):
        row = {}
        # The authors' events are gated already. A found parent takes another hundredth of them out of training.
        for prefix, parent in ("", "root"), ("found_parent_", None):
            model = scattergate.train(
                data("hct116", "train-3class.csv"), label="STATE", live=0, seed=seed, parent=parent
            ).model
            calls = model.calls(model.predict_classes(test))
            row[f"{prefix}accuracy"] = accuracy_score(test.STATE, calls)
            row[f"{prefix}early_f1"] = f1_score(test.STATE == 1, calls == 1)
        found.append(row)
    return pd.DataFrame(found).median().to_dict()


def t_cells() -> Figures:
    singlets = drawn_gate(data("t-cells", "gates.xml"), "Singlets")
    result = scattergate.train(data("t-cells", "samples.csv"), dye=HOECHST, parent=singlets)
    test = open_sample(data("t-cells", "Activation_20.fcs"))
    stain = compensated(test, HOECHST)[singlets(test)]
    level = result.findings.stains[0].level
    (row,) = result.model.apply(test, parent=singlets)
    return {
        "auc": roc_auc_score(stain <= HOECHST_LEVEL, result.model.predict(test)[singlets(test)]),
        "level_found": level,
        "labels_agree": np.mean((stain > level) == (stain > HOECHST_LEVEL)),
        "stain_percent": 100 * np.mean(stain <= level),
        **{key: row[key] for key in ("live_percent", "viability_percent", "viability_low", "viability_high")},
    }


def portable_form() -> Figures:
    singlets = drawn_gate(data("t-cells", "gates.xml"), "Singlets")
    jobs = {
        "glabrata": (scattergate.train(sheet("yeast-glabrata")), sheet("yeast-glabrata").file, None),
        "t_cells": (
            scattergate.train(sheet("t-cells"), dye=HOECHST, parent=singlets),
            sorted(data("t-cells").glob("*.fcs")),
            singlets,
        ),
        "hct116": (
            scattergate.train(data("hct116", "train.csv"), label="STATE", live=0),
            [data("hct116", "train.csv")],
            None,
        ),
    }
    found = {}
    for name, (result, paths, parent) in jobs.items():
        samples = [(s, parent(s) if parent else np.ones(s.event_count, bool)) for s in map(open_sample, paths)]
        start = time.perf_counter()
        gate = ScatterGate("Live", result.model)
        fitted = Portable.fit(gate, samples)
        if name == "hct116":
            fitted = fitted.scored(gate, [events(data("hct116", "test.csv"), result.model.channels)])
        found[f"{name}_agreement"] = fitted.agreement
        found[f"{name}_largest_shift"] = 100 * fitted.largest_shift
        found[f"{name}_polygons"] = fitted.polygons
        found[f"{name}_seconds"] = time.perf_counter() - start
    return found


def exported_workspace() -> Figures:
    """A compensated workspace with polygons on biex scales, exported and read back."""
    source = data("workspaces", "flowsom")
    sample = flowkit.Sample(source / "68983.fcs")
    strategy = flowkit.Workspace(str(source / "gating.wsp"), [sample]).get_gating_strategy(sample.id)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        again = load_gatingml(*export_gatingml(strategy, Path(folder, "gates.xml")))
    before, after = (found.gate_sample(sample) for found in (strategy, again))
    moved = [(before.get_gate_membership(n) != after.get_gate_membership(n)).sum() for n in before.report.gate_name]
    return {"gates": len(moved), "events": sample.event_count, "most_misplaced": max(moved)}


def screen_ranking() -> Figures:
    start = time.perf_counter()
    result = scattergate.screen(data("hct116", "train.csv"), label="STATE", live=0)
    seconds = time.perf_counter() - start
    test = pd.read_csv(data("hct116", "test.csv"))
    board = result.leaderboard
    p_live = result.model.predict(test)
    found: Figures = {
        f"{row['family']} {row['model']}": [row[key] for key in ("accuracy", "precision", "recall", "auc")]
        for row in result.findings.family_leaders
    }
    scored = result.findings.scored
    compared = result.findings.against_dye
    assert scored and compared and compared.simpler
    for row in simpler_gate_rows(compared.simpler, compared.pair, clusterings(scored))[2:]:
        found[row["gate"]] = [1 - row["misplaced_percent"] / 100, row["precision"], row["recall"]]
    found |= {"candidates": len(board), "pass_both_filters": board[board.second_filter].family.value_counts().to_dict()}
    live = test.STATE == 0
    return found | {
        "test_auc": roc_auc_score(live, p_live),
        "test_f1": f1_score(live, p_live >= 0.5),
        "seconds": seconds,
    }


FIGURES: dict[str, Callable[[], Figures]] = {
    "other-months": plate_counts.other_months_seeds,
    "other-months-published": plate_counts.other_months_published,
    "glabrata": plate_counts.glabrata_seeds,
    "glabrata-published": plate_counts.glabrata_published,
    "cerevisiae": lambda: plate_counts.held_out_days("yeast-cerevisiae"),
    "shuffled": plate_counts.shuffled_counts,
    "checks": plate_counts.sample_checks,
    "simulated-coverage": plate_counts.simulated_coverage,
    "ld50-coverage": kill_curves.simulated_coverage,
    "ld50-coverage-rough-days": lambda: kill_curves.simulated_coverage(each_model=10, day_effect=0.06),
    "ld50-plates": kill_curves.glabrata_plates,
    "ld50-estimates": kill_curves.glabrata_estimates,
    "hct116": hct116,
    "hct116-three-classes": hct116_three_classes,
    "t-cells": t_cells,
    "dye-panels": dye_panels.held_out_batches,
    "dye-levels": dye_panels.found_levels,
    "populations": dye_panels.downstream_populations,
    "sorter": dye_panels.sorter_chains,
    "empty-detectors": dye_panels.empty_detectors,
    "found-parent": first_folder.found_parents,
    "aurora-days": first_folder.aurora_days,
    "other-gains": first_folder.other_gains,
    "proposals": first_folder.proposals,
    "portable": portable_form,
    "exports": exported_workspace,
    "screen": screen_ranking,
    "polygon-plates": plain_polygon.against_plates,
    "polygon-labels": plain_polygon.against_labels,
    "instruments": files.instruments,
    "workspaces": files.workspaces,
    "compliance": files.compliance,
    "odd-files": files.odd_fcs_files,
}

if __name__ == "__main__":
    unknown = set(sys.argv[1:]) - set(FIGURES)
    if unknown:
        sys.exit(f"There is no {', '.join(unknown)}. Choose from {', '.join(FIGURES)}.")
    for chosen in sys.argv[1:] or FIGURES:
        print(chosen)
        for key, value in FIGURES[chosen]().items():
            print(f"  {key}: {value:.4f}" if isinstance(value, float) else f"  {key}: {value}", flush=True)
