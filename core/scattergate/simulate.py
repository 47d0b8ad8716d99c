"""A simulated experiment: yeast under ethanol, over doses, times and days."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
from msgspec import Struct

from scattergate.errors import InputError
from scattergate.files.fcs.write import write_fcs
from scattergate.files.output import csv_bytes, whole_file

CHANNELS = ("FSC-A", "FSC-H", "FSC-W", "SSC-A", "SSC-H", "SSC-W", "FL1-A", "Time")
DYE_LEVEL = 2_000
# BD instruments store 18 bits, and give a width as this many times area over height.
_TOP = 262_143
_WIDTH_SCALE = 65_536
_VOLTAGES = ("300", "300", "300", "250", "250", "250", "250")


class _Culture(Struct, frozen=True):
    """Chosen to look like yeast, with live and dead cells that overlap. Shifts and spreads are in natural logs."""

    # The shares of single cells, debris and doublets.
    kinds: tuple[float, float, float] = (0.86, 0.08, 0.06)
    # Size moves both scatters together, so only their ratio parts the classes well.
    size_spread: float = 0.22
    # A dead cell is this much lower in forward scatter, and higher in side scatter.
    death_shift: float = 0.3
    doublet_stretch: float = 1.8
    # Some cells that cannot divide still keep the dye out.
    leaky_share: float = 0.95
    # Even an untreated culture has some dead cells.
    untreated_live_share: float = 0.98
    # An untreated culture grows, so each time has its own control.
    growth_per_hour: float = 1.15
    colonies_at_start: int = 150
    # Diluting and spreading move a count by this much, on top of chance.
    plating_spread: float = 0.1
    # Cells under stress stop dividing and swell by up to this much before they die, by half of it at this exposure.
    swelling: float = 0.15
    half_swollen_at: float = 10.0


_YEAST = _Culture()


class Strain(Struct, frozen=True):
    """`tolerance` multiplies the dose that kills half. `size` is that of its live cells, in natural logs."""

    name: str
    tolerance: float = 1.0
    size: float = 0.0


class _Grown(Struct, frozen=True):
    """One strain's culture on one day. `potency` multiplies each dose, and the others are in natural logs."""

    strain: str
    potency: float
    size: float
    spread: float


def survival(ethanol: float, hours: float) -> float:
    """The share of cells that survive. An hour in 16% kills half.

    Args:
        ethanol: In percent.
        hours: The time in it.
    """
    return 1 / (1 + (_exposure(ethanol, hours) / 16) ** 6)


def _exposure(ethanol: float, hours: float) -> float:
    return ethanol * hours**0.35


def _swelling(ethanol: float, hours: float) -> float:
    stress = (_exposure(ethanol, hours) / _YEAST.half_swollen_at) ** 2
    return _YEAST.swelling * stress / (1 + stress)


def simulated_events(
    rng: np.random.Generator,
    count: int,
    live_share: float,
    gains: Sequence[float] | np.ndarray = (1, 1),
    *,
    live_size: float = 0.0,
    live_spread: float = 1.0,
) -> np.ndarray:
    """One tube's events, with debris and doublets, in the order of CHANNELS.

    Args:
        rng: The source of chance.
        count: The number of events.
        live_share: From 0 to 1.
        gains: Factors on forward and on side scatter.
        live_size: How much larger than usual the live cells are, in natural logs.
        live_spread: A factor on the spread of their sizes.
    """
    is_dead = rng.random(count) >= live_share
    kind = rng.choice(3, count, p=_YEAST.kinds)
    is_debris = kind == 1
    is_doublet = kind == 2
    usual_size = rng.normal(0, _YEAST.size_spread, count)
    size = np.where(is_dead, usual_size, live_size + live_spread * usual_size)
    death_shift = np.where(is_dead, _YEAST.death_shift, 0)

    log_forward = 11.0 + size - death_shift + rng.normal(0, 0.08, count)
    log_forward -= np.where(is_debris, rng.uniform(1.5, 3, count), 0)
    log_side = 10.2 + size + death_shift + rng.normal(0, 0.2, count)
    log_side -= np.where(is_debris, rng.uniform(1, 3, count), 0)

    columns = []
    for log_height, gain in zip((log_forward, log_side), gains, strict=True):
        height = np.exp(log_height) * gain
        log_stretch = 0.1 + 0.15 * size - np.where(is_dead, 0.02, 0) + rng.normal(0, 0.04, count)
        stretch = np.exp(log_stretch) * np.where(is_doublet, _YEAST.doublet_stretch, 1)
        columns += [height * stretch, height, _WIDTH_SCALE * stretch]
    columns.append(_dye(rng, is_dead & ~is_debris))
    columns.append(np.linspace(0, 3000, count))
    return np.column_stack(columns).clip(max=_TOP).astype(np.float32)


def _dye(rng: np.random.Generator, is_dead_cell: np.ndarray) -> np.ndarray:
    count = len(is_dead_cell)
    is_leaky = is_dead_cell & (rng.random(count) < _YEAST.leaky_share)
    bright = rng.lognormal(10, 0.5, count)
    dim = rng.lognormal(5, 0.5, count)
    return np.where(is_leaky, bright, dim) + rng.normal(0, 60, count)


def write_simulated(path: Path, events: np.ndarray, day: int = 1, well: str = "A1") -> None:
    """Writes an FCS file of the simulated cytometer.

    Args:
        path: The file.
        events: From `simulated_events`.
        day: The day of January 2000 on which it was recorded.
        well: Its $WELLID.
    """
    keywords = {"$CYT": "Simulated cytometer", "$DATE": f"{day:02d}-JAN-2000", "$FIL": path.name, "$WELLID": well}
    for number, voltage in enumerate(_VOLTAGES, 1):
        keywords[f"$P{number}V"] = voltage
    keywords |= {"$P7S": "Dye", "$TIMESTEP": "0.01"}
    write_fcs(path, events, CHANNELS, keywords)


def simulate_experiment(
    folder: Path,
    *,
    seed: int = 0,
    days: Sequence[int] = (1, 2, 3),
    doses: Sequence[float] = (0, 10, 14, 18, 70),
    hours: Sequence[float] = (0.5, 1, 3),
    events: int = 6_000,
    day_effect: float = 0.03,
    tube_noise: float = 0.02,
    strains: Sequence[Strain] = (),
) -> Path:
    """Writes FCS files and their sheet, and returns the sheet's path. It replaces no file.

    Args:
        folder: Where they go.
        seed: The same seed gives the same files.
        days: Each is a batch.
        doses: Ethanol in percent. The first is the live control, and the last the dead one.
        hours: The times in ethanol.
        events: The number in each tube.
        day_effect: The spread between days, in natural logs, of the gains, of the ethanol's potency, and of the phase
            of growth, which sets the live cells' size and its spread.
        tube_noise: The spread of the gains between the tubes of a day.
        strains: Each gets all doses and times on each day. Their cultures differ by half of the day effect.
    """
    sheet = folder / "samples.csv"
    strain_names = [strain.name for strain in strains] or [""]
    tubes = [folder / _tube_name(*tube) for tube in product(days, strain_names, doses, hours)]
    for path in sheet, *tubes:
        if path.exists():
            raise InputError(f"{path} already exists, and simulated data would replace it. Choose another folder.")
    rng = np.random.default_rng(seed)
    controls = {doses[-1]: "dead", doses[0]: "live"}
    rows = []
    for day in days:
        gains = np.exp(rng.normal(0, day_effect, 2))
        cultures = _grow(rng, strains, day_effect)
        for plate_row, (culture, time) in enumerate(product(cultures, hours)):
            for plate_column, dose in enumerate(doses, 1):
                name = _tube_name(day, culture.strain, dose, time)
                well = f"{chr(ord('A') + plate_row)}{plate_column}"
                live_share = _YEAST.untreated_live_share * survival(dose * culture.potency, time)
                tube_gains = gains * np.exp(rng.normal(0, tube_noise, 2))
                size = culture.size + _swelling(dose * culture.potency, time)
                tube = simulated_events(
                    rng, events, live_share, tube_gains, live_size=size, live_spread=np.exp(culture.spread)
                )
                write_simulated(folder / name, tube, day, well)
                expected_colonies = _YEAST.colonies_at_start * _YEAST.growth_per_hour**time * live_share
                expected_colonies *= rng.lognormal(0, _YEAST.plating_spread)
                row = {
                    "file": name,
                    "batch": f"day {day}",
                    "ethanol_percent": dose,
                    "hours": time,
                    "control": controls.get(dose, ""),
                    "colonies": int(rng.poisson(expected_colonies)),
                    "dilution": 1000,
                }
                if strains:
                    row["strain"] = culture.strain
                rows.append(row)
    with whole_file(sheet) as file:
        file.write(csv_bytes(rows))
    return sheet


def _grow(rng: np.random.Generator, strains: Sequence[Strain], day_effect: float) -> list[_Grown]:
    """One day's cultures."""
    potency = np.exp(rng.normal(0, day_effect))
    size, spread = rng.normal(0, day_effect, 2)
    if not strains:
        return [_Grown("", potency, size, spread)]
    cultures = []
    for strain in strains:
        own_potency, own_size = rng.normal(0, day_effect / 2, 2)
        strain_potency = potency * np.exp(own_potency) / strain.tolerance
        cultures.append(_Grown(strain.name, strain_potency, size + own_size + strain.size, spread))
    return cultures


def _tube_name(day: int, strain: str, dose: float, hours: float) -> str:
    parts = ["simulated", f"day{day}", strain, f"{dose:g}pct", f"{hours:g}h"]
    return "_".join(filter(None, parts)) + ".fcs"
