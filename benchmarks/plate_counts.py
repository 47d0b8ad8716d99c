"""Viability against plate counts. Scored tubes are treated ones, and controls that the product is not told about."""

import tempfile
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import scattergate
from benchmarks.baselines import Predict, published_recipe
from benchmarks.data import SCATTER, events, sheet
from scattergate.simulate import simulate_experiment

Figures = dict[str, Any]
PI_LEVEL = 158
PUBLISHED_WEIGHTS = (0.5, 3)
CONFIDENTLY_WRONG = 10
NOVEMBER = "2023-11-20"
# November has no plates. Its untreated tubes exclude PI, and on other days 100 mM gave 3 to 13% and 1,000 mM nothing.
# 10 mM gave 50 to 107%, which is too wide to score.
NOVEMBER_TRUTH = {0: 100, 100: 8, 1000: 0}
MIXTURE_PERCENTS = (10, 25, 50, 75, 90)
FIGURE_COLUMNS = ["live_percent", "viability_percent", "viability_low", "viability_high"]


def scored(model: scattergate.Model, rows: pd.DataFrame, told: Sequence[Any] = ()) -> pd.DataFrame:
    """The figures of the other rows that have a truth, when the controls at `told` are marked and no count is."""
    is_told = rows.index.isin(told)
    given = rows[["file", "batch"]].assign(control=rows.control.where(is_told))
    found = pd.DataFrame(model.apply(given), index=rows.index)[FIGURE_COLUMNS].astype(float)
    found["truth"] = rows.cfu_percent.clip(upper=100)
    found["treated"] = rows.control.isna()
    return found[~is_told].dropna(subset="truth")


def summary(found: pd.DataFrame) -> Figures:
    answered = found.dropna(subset="viability_percent")
    outside = np.maximum(answered.viability_low - answered.truth, answered.truth - answered.viability_high)
    return {
        "tubes": len(found),
        "answered": len(answered) / len(found),
        "error": (answered.viability_percent - answered.truth).abs().mean(),
        "covered": (outside <= 0).mean(),
        "width": (answered.viability_high - answered.viability_low).mean(),
        "confidently_wrong": int((outside > CONFIDENTLY_WRONG).sum()),
    }


def named(prefix: str, figures: Figures) -> Figures:
    return {f"{prefix}_{key}": value for key, value in figures.items()}


def over_seeds(figures_of: Callable[[int], Figures], seeds: int = 10) -> Figures:
    found = pd.DataFrame([figures_of(seed) for seed in range(seeds)])
    return {key: f"{values.median():.3f} ({values.min():.3f} to {values.max():.3f})" for key, values in found.items()}


def other_month_rows() -> pd.DataFrame:
    rows = sheet("yeast-glabrata-other-months")
    assumed = rows.h2o2_mM.map(NOVEMBER_TRUTH)
    return rows.assign(cfu_percent=rows.cfu_percent.where(rows.batch != NOVEMBER, assumed))


def with_one_pair_of_controls(model: scattergate.Model, rows: pd.DataFrame) -> pd.DataFrame:
    """Once for each way to mark one live and one dead control on every day."""
    choices = [controls.index for _, controls in rows.groupby(["batch", "control"])]
    return pd.concat([scored(model, rows, told) for told in product(*choices)])


def other_months(seed: int = 0) -> Figures:
    rows = other_month_rows()
    february = sheet("yeast-glabrata")
    model = scattergate.train(february, seed=seed).model
    with_controls = with_one_pair_of_controls(model, rows)
    november = rows[rows.batch == NOVEMBER]
    with_april = scattergate.train(pd.concat([february, rows[rows.batch != NOVEMBER]]), seed=seed).model
    return {
        **named("with_controls", summary(with_controls)),
        **named("treated_with_controls", summary(with_controls[with_controls.treated])),
        **named("without_controls", summary(scored(model, rows))),
        **named("november_with_controls", summary(with_one_pair_of_controls(with_april, november))),
        **named("november_without_controls", summary(scored(with_april, november))),
        "untreated_kept": kept(model, rows, "live"),
        "killed_kept": kept(model, rows, "dead"),
    }


def other_months_seeds() -> Figures:
    return over_seeds(other_months)


def other_months_published() -> Figures:
    """The published recipe takes no controls of the new day, and answers for every tube."""
    february = sheet("yeast-glabrata")
    rows = other_month_rows().dropna(subset="cfu_percent")
    gates = published_recipe(february, list(map(events, february.file)), PUBLISHED_WEIGHTS)
    figures = {}
    for weight, predict in zip(PUBLISHED_WEIGHTS, gates, strict=True):
        errors = live_percent_errors(predict, rows)
        figures[f"error, weight {weight:g}"] = errors.mean()
        figures[f"treated_error, weight {weight:g}"] = errors[rows.control.isna()].mean()
    return figures


def live_percent_errors(predict: Predict, rows: pd.DataFrame) -> pd.Series:
    shares = [100 * np.mean(predict(events(file)) >= 0.5) for file in rows.file]
    return (rows.cfu_percent.clip(upper=100) - shares).abs()


def kept(model: scattergate.Model, rows: pd.DataFrame, control: str) -> float:
    """The percent of one kind of control's events that are in the gate."""
    files = rows.file[rows.control == control]
    return 100 * np.mean([np.mean(model.predict(events(file, model.channels)) >= model.threshold) for file in files])


def auc_against_pi(predict: Predict, rows: pd.DataFrame, channels: list[str]) -> float:
    files = rows[rows.dye == "PI"].file
    live = np.concatenate([events(file, ["BL3-H"])[:, 0] < PI_LEVEL for file in files])
    return roc_auc_score(live, np.concatenate([predict(events(file, channels)) for file in files]))


def held_out_days(name: str, seed: int = 0) -> Figures:
    """Trains without a day, and reads that day's treated tubes with its controls."""
    rows = sheet(name)
    parts = []
    of_gates = []
    for day, unseen in rows.groupby("batch"):
        rest = rows[rows.batch != day]
        model = scattergate.train(rest, seed=seed).model
        found = scored(model, unseen, unseen.index[unseen.control.notna()])
        parts.append(found.assign(guess=rest.cfu_percent.clip(upper=100).mean()))
        of_gate = {
            "auc": auc_against_pi(model.predict, unseen, model.channels),
            "untreated_kept": kept(model, unseen, "live"),
            "killed_kept": kept(model, unseen, "dead"),
        }
        of_gates.append(of_gate)
    found = pd.concat(parts)
    return {
        **summary(found),
        "error_with_silence_as_guess": (found.viability_percent.fillna(found.guess) - found.truth).abs().mean(),
        "error_of_guess": (found.guess - found.truth).abs().mean(),
        **pd.DataFrame(of_gates).mean().to_dict(),
    }


def glabrata_seeds() -> Figures:
    return over_seeds(lambda seed: held_out_days("yeast-glabrata", seed))


def glabrata_published() -> Figures:
    rows = sheet("yeast-glabrata")
    found = []
    for day, unseen in rows.groupby("batch"):
        rest = rows[rows.batch != day]
        gates = published_recipe(rest, list(map(events, rest.file)), PUBLISHED_WEIGHTS)
        for weight, predict in zip(PUBLISHED_WEIGHTS, gates, strict=True):
            errors = live_percent_errors(predict, unseen)
            found.append(
                (weight, auc_against_pi(predict, unseen, SCATTER), errors.mean(), errors[unseen.control.isna()].mean())
            )
    means = pd.DataFrame(found, columns=["weight", "auc", "live_error", "treated_live_error"]).groupby("weight").mean()
    return {f"{key}, weight {weight:g}": value for weight, row in means.iterrows() for key, value in row.items()}


def shuffled_counts(models: int = 10) -> Figures:
    rows = sheet("yeast-glabrata")
    columns = ["cfu_percent", "colonies", "dilution"]
    treated = rows.index[rows.control.isna()]
    withheld = 0
    for seed in range(models):
        shuffled = rows.copy()
        shuffled.loc[treated, columns] = rows.loc[np.random.default_rng(seed).permutation(treated), columns].to_numpy()
        withheld += scattergate.train(shuffled, seed=seed).model.card.viability is None
    return {"models": models, "without_viability": withheld}


def mixtures(model: scattergate.Model, rows: pd.DataFrame, mark_controls: bool) -> pd.DataFrame:
    """Each day's first live and dead controls, mixed event by event."""
    parts = []
    for _, day in rows.groupby("batch"):
        controls = day.dropna(subset="control").drop_duplicates("control").set_index("control").file
        live = events(controls["live"], model.channels)
        dead = events(controls["dead"], model.channels)
        hundredth = min(len(live), len(dead)) // 100
        with tempfile.TemporaryDirectory() as folder:
            tubes = [{"file": file, "control": control} for control, file in controls.items()]
            for share in MIXTURE_PERCENTS:
                mixed = np.concatenate([live[: share * hundredth], dead[: (100 - share) * hundredth]])
                path = Path(folder, f"{share}.csv")
                pd.DataFrame(mixed, columns=model.channels).to_csv(path, index=False)
                tubes.append({"file": str(path), "cfu_percent": share})
            parts.append(scored(model, pd.DataFrame(tubes).assign(batch="mixed"), [0, 1] if mark_controls else []))
    return pd.concat(parts)


def mixture_summary(found: pd.DataFrame) -> Figures:
    errors = (found.viability_percent - found.truth).abs()
    return {
        "tubes": len(found),
        "answered": errors.notna().mean(),
        "over_10_points_off": int((errors > 10).sum()),
        "largest_error": errors.max(),
        "covered": summary(found)["covered"],
    }


def sample_checks() -> Figures:
    rows = sheet("yeast-glabrata")
    other = sheet("yeast-glabrata-other-voltage")
    model = scattergate.train(rows).model
    tubes = [pd.DataFrame(events(file), columns=SCATTER) for file in rows.file]

    def passing(frames: list[pd.DataFrame]) -> int:
        return sum(row["status"] == "ok" for row in model.apply(frames))

    aligned = pd.DataFrame(model.aligned_to(other.file[0]).apply(list(other.file)))
    width_factors = [1.12 if "-W" in name else 1 for name in SCATTER]
    doubled = [tube * 2 for tube in tubes]
    wider = [tube * width_factors for tube in tubes]
    refused = [row for row in model.apply(other) if row["status"] == "refused"]
    cerevisiae = sheet("yeast-cerevisiae")
    with_controls = model.apply(cerevisiae[["file", "batch", "control"]])
    answered = [row for row in with_controls if row.viability]
    return {
        "other_voltage_refused": len(refused),
        "aligned_live_percent": aligned.live_percent.round().tolist(),
        "aligned_rank_correlation": aligned.live_percent.corr(other.h2o2_mM, method="spearman"),
        "aligned_viabilities": int(aligned.viability_percent.notna().sum()),
        "ok_when_doubled": passing(doubled),
        "ok_when_wider": passing(wider),
        "cerevisiae_viabilities_with_controls": len(answered),
        **named("cerevisiae_without_controls", summary(scored(model, cerevisiae))),
        **named("mixtures_with_controls", mixture_summary(mixtures(model, other_month_rows(), mark_controls=True))),
        **named("mixtures_of_training", mixture_summary(mixtures(model, rows, mark_controls=False))),
        **named("mixtures_alone", mixture_summary(mixtures(model, other_month_rows(), mark_controls=False))),
    }


def simulated_coverage(experiments: int = 50) -> Figures:
    """Simulated: three days to train, and three more to score."""
    with_controls = []
    without_controls = []
    mixed = []
    for seed in range(experiments):
        with tempfile.TemporaryDirectory() as folder:
            rows = _simulated_rows(Path(folder), seed)
            model = scattergate.train(rows[rows.batch <= "day 3"]).model
            unseen = rows[rows.batch > "day 3"]
            first_controls = unseen.dropna(subset="control").drop_duplicates(["batch", "control"])
            with_controls.append(scored(model, unseen, first_controls.index))
            without_controls.append(scored(model, unseen))
            mixed.append(mixtures(model, unseen[unseen.batch == "day 4"], mark_controls=True))
    found = pd.concat(with_controls)
    return {
        **named("with_controls", summary(found)),
        **named("treated_with_controls", summary(found[found.treated])),
        **named("without_controls", summary(pd.concat(without_controls))),
        **named("mixtures", mixture_summary(pd.concat(mixed))),
    }


def _simulated_rows(folder: Path, seed: int) -> pd.DataFrame:
    rows = pd.read_csv(simulate_experiment(folder, seed=seed, days=range(1, 7), hours=(1, 3), events=2000))
    untreated = rows.colonies.where(rows.control == "live").groupby([rows.batch, rows.hours]).transform("max")
    return rows.assign(file=[str(folder / name) for name in rows.file], cfu_percent=100 * rows.colonies / untreated)
