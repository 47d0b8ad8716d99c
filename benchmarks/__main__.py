"""Speed beside the alternatives, in one run: python -m benchmarks [NAME ...]"""

import compileall
import platform
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.app import app
from benchmarks.commands import commands
from benchmarks.scaling import scaling
from benchmarks.speed import gating, screening, training
from scattergate.model.runtime import cores

RATIOS = "| Job | Ours | Baseline | Times faster: median (range) | Target |\n|---|---|---|---|---|"
SIZES = "| Job, on simulated data | Usual size | Ten times |\n|---|---|---|"
GROUPS = {group.__name__: group for group in (training, gating, commands, screening, scaling, app)}

unknown = set(sys.argv[1:]) - set(GROUPS)
if unknown:
    sys.exit(f"There is no {', '.join(unknown)}. Choose from {', '.join(GROUPS)}.")
# pip compiles what it installs, the baselines included. An editable checkout would be compiled again in every process.
for package in ("scattergate", "scattergate_app", "scattergate_cli", "scattergate_flowkit", "scattergate_onnx"):
    compileall.compile_dir(import_module(package).__path__[0], quiet=1)
print(f"{platform.machine()}, {cores()} cores, Python {platform.python_version()}")
shown = ""
for name in sys.argv[1:] or GROUPS:
    header = SIZES if name in ("scaling", "app") else RATIOS
    if header != shown:
        print("\n" + header)
        shown = header
    with tempfile.TemporaryDirectory() as folder:
        for line in GROUPS[name](Path(folder)):
            print(line, flush=True)
