"""The public data sets, found through SCATTERGATE_DATA."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from scattergate.files.inputs import open_sample

SCATTER = ["FSC-A", "FSC-H", "FSC-W", "SSC-A", "SSC-H", "SSC-W"]
HOECHST = "Alexa Fluor 405-A"
HOECHST_LEVEL = 1500
MISSING = "Set SCATTERGATE_DATA to the folder of public data sets (docs/benchmarks.md lists them)."


def folder() -> Path | None:
    path = Path(os.environ.get("SCATTERGATE_DATA", ""))
    return path.resolve() if (path / "yeast-glabrata").is_dir() else None


def data(*parts: str) -> Path:
    root = folder()
    if root is None:
        raise SystemExit(MISSING)
    return root.joinpath(*parts)


def sheet(name: str) -> pd.DataFrame:
    rows = pd.read_csv(data(name, "samples.csv"))
    return rows.assign(file=[str(data(name, file)) for file in rows.file])


def events(path: str | Path, channels: list[str] = SCATTER) -> np.ndarray:
    return open_sample(path).events(channels)
