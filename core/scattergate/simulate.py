"""A simulated experiment: yeast under ethanol, over doses, times and days."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np

from scattergate.files.fcs.write import write_fcs
from scattergate.files.output import csv_bytes, write_files

CHANNELS = ("FSC-A", "FSC-H", "FSC-W", "SSC-A", "SSC-H", "SSC-W", "FL1-A", "Time")
DYE_LEVEL = 2_000
_TOP = 262_143


def survival(ethanol: float, hours: float) -> float:
    return 1 / (1 + (ethanol * hours**0.35 / 16) ** 6)


def simulated_events(
    rng: np.random.Generator, count: int, live_share: float, gains: Sequence[float] | np.ndarray = (1, 1)
) -> np.ndarray:
    """Live and dead cells that overlap, with 8% debris and 6% doublets, in the order of CHANNELS."""
    dead = rng.random(count) >= live_share
    kind = rng.choice(3, count, p=[0.86, 0.08, 0.06])
    debris, doublet = kind == 1, kind == 2
    size = rng.normal(0, 0.22, count)
    forward = np.exp(11.0 + size - 0.3 * dead + rng.normal(0, 0.08, count) - debris * rng.uniform(1.5, 3, count))
    side = np.exp(10.2 + size + 0.3 * dead + rng.normal(0, 0.2, count) - debris * rng.uniform(1, 3, count))
    columns = []
    for height in forward * gains[0], side * gains[1]:
        stretch = np.exp(0.1 + 0.15 * size - 0.02 * dead + rng.normal(0, 0.04, count)) * np.where(doublet, 1.8, 1)
        columns += [height * stretch, height, 65_536 * stretch]
    # Some cells that cannot divide still keep the dye out.
    leaky = dead & ~debris & (rng.random(count) < 0.95)
    dye = np.where(leaky, rng.lognormal(10, 0.5, count), rng.lognormal(5, 0.5, count)) + rng.normal(0, 60, count)
    return np.column_stack([*columns, dye, np.linspace(0, 3000, count)]).clip(max=_TOP).astype(np.float32)


def write_simulated(path: Path, events: np.ndarray, day: int = 1, well: str = "A1") -> None:
    keywords = {"$CYT": "Simulated cytometer", "$DATE": f"{day:02d}-JAN-2000", "$FIL": path.name, "$WELLID": well}
    voltages = {f"$P{number}V": "300" if number < 4 else "250" for number in range(1, 8)}
    write_fcs(path, events, CHANNELS, keywords | voltages | {"$P7S": "Dye", "$TIMESTEP": "0.01"})


def simulate_experiment(
    folder: Path,
    *,
    seed: int = 0,
    days: Sequence[int] = (1, 2, 3),
    doses: Sequence[float] = (0, 10, 14, 18, 70),
    hours: Sequence[float] = (0.5, 1, 3),
    events: int = 6_000,
    day_effect: float = 0.03,
) -> Path:
    """Writes FCS files and their sheet, and returns the sheet's path. The first and last doses are the controls."""
    rng = np.random.default_rng(seed)
    rows = []
    for day in days:
        gains, potency = np.exp(rng.normal(0, day_effect, 2)), np.exp(rng.normal(0, day_effect))
        for (row, time), (column, dose) in product(enumerate(hours), enumerate(doses)):
            share = 0.98 * survival(dose * potency, time)
            name, well = f"simulated_day{day}_{dose:g}pct_{time:g}h.fcs", f"{chr(ord('A') + row)}{column + 1}"
            write_simulated(folder / name, simulated_events(rng, events, share, gains), day, well)
            control = "live" if dose == doses[0] else "dead" if dose == doses[-1] else ""
            # An untreated culture grows, so each time has its own control.
            colonies = int(rng.poisson(150 * 1.15**time * share))
            rows.append(
                {"file": name, "batch": f"day {day}", "ethanol_percent": dose, "hours": time, "control": control}
                | {"colonies": colonies, "dilution": 1000}
            )
    write_files({folder / "samples.csv": csv_bytes(rows)})
    return folder / "samples.csv"
