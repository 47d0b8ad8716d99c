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
from benchmarks.baselines import Predict, mlp_16_6, published_recipe
from benchmarks.data import HOECHST, SCATTER, data, events, sheet
from scattergate.files.fcs.spillover import compensated
from scattergate.files.inputs import open_sample
from scattergate.report.tables import simpler_gate_rows
from scattergate.simulate import simulate_experiment
from scattergate.stats.simpler_gates import simpler_gates
from scattergate_flowkit import ScatterGate, drawn_gate, export_gatingml, load_gatingml
from scattergate_flowkit.portable.form import Portable

Figures = dict[str, Any]
PI_LEVEL = 158
HOECHST_LEVEL = 1500
USELESS_WIDTH = 60


def auc_against_pi(predict: Predict, rows: pd.DataFrame, channels: list[str]) -> float:
    files = rows[rows.dye == "PI"].file
    live = np.concatenate([events(file, ["BL3-H"])[:, 0] < PI_LEVEL for file in files])
    return roc_auc_score(live, np.concatenate([predict(events(file, channels)) for file in files]))


def applied(model: scattergate.Model, rows: pd.DataFrame, guess: float) -> pd.DataFrame:
    """Silence is not free: a withheld sample, or a very wide interval, has the error of guessing the mean."""
    found = pd.DataFrame(model.apply(rows)).iloc[:, 4:8].astype(float)
    found["cfu"], found["treated"] = rows.cfu_percent.clip(upper=100).to_numpy(), rows.control.isna().to_numpy()
    found["width"] = found.viability_high - found.viability_low
    found["answered"] = found.width <= USELESS_WIDTH
    found["error"] = (found.viability_percent.where(found.answered, guess) - found.cfu).abs()
    found["covered"] = found.cfu.between(found.viability_low, found.viability_high)
    return found


def summary(found: pd.DataFrame) -> Figures:
    answered = found[found.answered]
    return {
        "live_error": (found.live_percent - found.cfu).abs().mean(),
        "viability_error": found.error.mean(),
        "answered": found.answered.mean(),
        "covered": answered.covered.mean(),
        "width": answered.width.mean(),
    }


def held_out_days(name: str, seed: int = 0) -> Figures:
    """Trains without a day, and applies the model to that day."""
    rows, parts, aucs = sheet(name), [], []
    for day, unseen in rows.groupby("batch"):
        rest = rows[rows.batch != day]
        model = scattergate.train(rest, seed=seed).model
        parts.append(applied(model, unseen, rest.cfu_percent.clip(upper=100).mean()))
        aucs.append(auc_against_pi(model.predict, unseen, model.channels))
    found = pd.concat(parts)
    treated = {f"treated_{key}": value for key, value in summary(found[found.treated]).items()}
    return {"auc": np.mean(aucs), **summary(found), **treated}


def glabrata_seeds() -> Figures:
    found = pd.DataFrame([held_out_days("yeast-glabrata", seed) for seed in range(10)])
    return {key: f"{values.median():.3f} ({values.min():.3f} to {values.max():.3f})" for key, values in found.items()}


def glabrata_published() -> Figures:
    rows, weights = sheet("yeast-glabrata"), (0.5, 3)
    found = []
    for day, unseen in rows.groupby("batch"):
        rest = rows[rows.batch != day]
        for weight, predict in zip(weights, published_recipe(rest, list(map(events, rest.file)), weights), strict=True):
            shares = [100 * np.mean(predict(events(file)) >= 0.5) for file in unseen.file]
            errors = (unseen.cfu_percent.clip(upper=100) - shares).abs()
            found.append(
                (weight, auc_against_pi(predict, unseen, SCATTER), errors.mean(), errors[unseen.control.isna()].mean())
            )
    means = pd.DataFrame(found, columns=["weight", "auc", "live_error", "treated_live_error"]).groupby("weight").mean()
    return {f"{key}, weight {weight:g}": value for weight, row in means.iterrows() for key, value in row.items()}


def shuffled_counts(models: int = 10) -> Figures:
    rows, columns = sheet("yeast-glabrata"), ["cfu_percent", "colonies", "dilution"]
    treated = rows.index[rows.control.isna()]
    withheld = 0
    for seed in range(models):
        shuffled = rows.copy()
        shuffled.loc[treated, columns] = rows.loc[np.random.default_rng(seed).permutation(treated), columns].to_numpy()
        withheld += scattergate.train(shuffled, seed=seed).model.card.viability is None
    return {"models": models, "without_curve": withheld}


def sample_checks() -> Figures:
    rows, other = sheet("yeast-glabrata"), sheet("yeast-glabrata-other-voltage")
    model = scattergate.train(rows).model
    tubes = [pd.DataFrame(events(file), columns=SCATTER) for file in rows.file]

    def passing(frames: list[pd.DataFrame]) -> int:
        return sum(row["status"] == "ok" for row in model.apply(frames))

    live, dead = (tubes[rows.control.tolist().index(control)] for control in ("live", "dead"))
    shares = np.array([10, 25, 50, 75, 90])
    mixtures = pd.DataFrame(model.apply([pd.concat([live[: 200 * s], dead[: 200 * (100 - s)]]) for s in shares]))
    aligned = pd.DataFrame(model.aligned_to(other.file[0]).apply(other))
    refused = sum(row["status"] == "refused" for row in model.apply(other))
    doubled = [tube * 2 for tube in tubes]
    width_factors = [1.12 if "-W" in name else 1 for name in SCATTER]
    wider = [tube * width_factors for tube in tubes]
    return {
        "other_voltage_refused": refused,
        "aligned_live_percent": aligned.live_percent.round().tolist(),
        "aligned_rank_correlation": aligned.live_percent.corr(other.h2o2_mM, method="spearman"),
        "aligned_viabilities": int(aligned.viability_percent.notna().sum()),
        "ok_when_doubled": passing(doubled),
        "ok_when_wider": passing(wider),
        "mixtures_ok": int((mixtures.status == "ok").sum()),
        "mixtures_viability": mixtures.viability_percent.round().tolist(),
        "mixtures_covered": int(((mixtures.viability_low <= shares) & (shares <= mixtures.viability_high)).sum()),
    }


def simulated_coverage(experiments: int = 50) -> Figures:
    """Simulated: three days to train, and three more to score."""
    parts = []
    for seed in range(experiments):
        with tempfile.TemporaryDirectory() as folder:
            rows = pd.read_csv(
                simulate_experiment(Path(folder), seed=seed, days=range(1, 7), hours=(1, 3), events=2000)
            )
            untreated = rows[rows.control == "live"].set_index(["batch", "hours"]).colonies
            rows["cfu_percent"] = (
                100 * rows.colonies / untreated[list(zip(rows.batch, rows.hours, strict=True))].to_numpy()
            )
            rows["file"] = folder + "/" + rows.file
            parts.append(applied(scattergate.train(rows[rows.batch <= "day 3"]).model, rows[rows.batch > "day 3"], 50))
    found = pd.concat(parts)
    return {**summary(found), "treated_covered": summary(found[found.treated])["covered"]}


def hct116(seeds: int = 5) -> Figures:
    train, test = (pd.read_csv(data("hct116", f"{part}.csv")) for part in ("train", "test"))
    live, found = test.STATE == 0, []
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
    test, found = pd.read_csv(data("hct116", "test-3class.csv")), []
    for seed in range(seeds):
        model = scattergate.train(data("hct116", "train-3class.csv"), label="STATE", live=0, seed=seed).model
        calls = model.calls(model.predict_classes(test))
        found.append({"accuracy": accuracy_score(test.STATE, calls), "early_f1": f1_score(test.STATE == 1, calls == 1)})
    return pd.DataFrame(found).median().to_dict()


def t_cells() -> Figures:
    singlets = drawn_gate(data("t-cells", "gates.xml"), "Singlets")
    result = scattergate.train(data("t-cells", "samples.csv"), dye=HOECHST, parent=singlets)
    test = open_sample(data("t-cells", "Activation_20.fcs"))
    stain, level = compensated(test, HOECHST)[singlets(test)], result.findings.stains[0].level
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
    for name, (result, files, parent) in jobs.items():
        samples = [(s, parent(s) if parent else np.ones(s.event_count, bool)) for s in map(open_sample, files)]
        start = time.perf_counter()
        gate = ScatterGate("Live", result.model)
        fitted = Portable.fit(gate, samples)
        if name == "hct116":
            fitted = fitted.scored(gate, [events(data("hct116", "test.csv"), result.model.channels)])
        found[f"{name}_agreement"], found[f"{name}_largest_shift"] = fitted.agreement, 100 * fitted.largest_shift
        found[f"{name}_polygons"], found[f"{name}_seconds"] = fitted.polygons, time.perf_counter() - start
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
    seconds, test = time.perf_counter() - start, pd.read_csv(data("hct116", "test.csv"))
    board, p_live = result.leaderboard, result.model.predict(test)
    found: Figures = {
        f"{row['family']} {row['model']}": [row[key] for key in ("accuracy", "precision", "recall", "auc")]
        for row in result.findings.family_leaders
    }
    assert result.findings.scored
    for row in simpler_gate_rows(simpler_gates(result.findings.scored, result.model.channels))[1:]:
        found[row["gate"]] = [row[key] for key in ("accuracy", "precision", "recall")]
    found |= {"candidates": len(board), "pass_both_filters": board[board.second_filter].family.value_counts().to_dict()}
    live = test.STATE == 0
    return found | {
        "test_auc": roc_auc_score(live, p_live),
        "test_f1": f1_score(live, p_live >= 0.5),
        "seconds": seconds,
    }


FIGURES: dict[str, Callable[[], Figures]] = {
    "glabrata": glabrata_seeds,
    "glabrata-published": glabrata_published,
    "cerevisiae": lambda: held_out_days("yeast-cerevisiae"),
    "shuffled": shuffled_counts,
    "checks": sample_checks,
    "simulated-coverage": simulated_coverage,
    "hct116": hct116,
    "hct116-three-classes": hct116_three_classes,
    "t-cells": t_cells,
    "portable": portable_form,
    "exports": exported_workspace,
    "screen": screen_ranking,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(FIGURES):
        sys.exit(f"There is no {', '.join(unknown)}. Choose from {', '.join(FIGURES)}.")
    for chosen in sys.argv[1:] or FIGURES:
        print(chosen)
        for key, value in FIGURES[chosen]().items():
            print(f"  {key}: {value:.4f}" if isinstance(value, float) else f"  {key}: {value}", flush=True)
