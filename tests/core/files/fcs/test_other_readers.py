"""Annotated copies in two FCS readers that share no code with ours or with FlowKit's."""

import json
import subprocess
import sys

import numpy as np
import pytest

from scattergate.files.inputs import open_sample

pytestmark = pytest.mark.slow

# Each reader gives the values of a file as its users would take them, and P_live as it is stored.
SCRIPT = """
import json, sys, warnings
import FlowCal, fcsparser, numpy
warnings.simplefilter("ignore")

def with_fcsparser(path):
    keywords, table = fcsparser.parse(path, channel_naming="$PnN", dtype="float64")
    values = table.values.copy()
    for index in range(values.shape[1]):
        decades, lowest = map(float, keywords[f"$P{index + 1}E"].split(","))
        if decades:
            values[:, index] = (lowest or 1) * 10 ** (decades * values[:, index] / float(keywords[f"$P{index + 1}R"]))
    return values, table.values[:, -1]

def with_flowcal(path):
    data = FlowCal.io.FCSData(path)
    return numpy.asarray(FlowCal.transform.to_rfi(data)), numpy.asarray(data)[:, -1]

results = {}
for read in (with_fcsparser, with_flowcal):
    results[read.__name__] = {}
    for source, copy in zip(sys.argv[1::2], sys.argv[2::2]):
        try:
            before, _ = read(source)
        except Exception:
            continue
        after, p_live = read(copy)
        is_same = numpy.allclose(before, after[:, :-1], rtol=1e-12, atol=0, equal_nan=True)
        results[read.__name__][source] = {"is_same": is_same, "live": numpy.flatnonzero(p_live >= 0.5).tolist()}
print(json.dumps(results))
"""


def run(*command):
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def readings(annotated_instruments, tmp_path_factory):
    """Both readers need numpy 1, and so an environment of their own."""
    environment = tmp_path_factory.mktemp("readers")
    run(sys.executable, "-m", "venv", "--without-pip", environment)
    python = environment / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    packages = ["fcsparser", "FlowCal", "numpy<2"]
    run(sys.executable, "-m", "pip", "--quiet", "--python", python, "install", "--no-compile", *packages)
    paths = []
    for source, copy, _ in annotated_instruments:
        paths += [source, copy]
    return json.loads(run(python, "-c", SCRIPT, *paths))


@pytest.mark.parametrize(("reader", "fewest_files"), [("with_fcsparser", 20), ("with_flowcal", 18)])
def test_a_copy_has_its_originals_values_and_our_members(readings, annotated_instruments, reader, fewest_files):
    assert len(readings[reader]) >= fewest_files
    for source, _, model in annotated_instruments:
        reading = readings[reader].get(str(source))
        if reading is not None:
            assert reading["is_same"], source.name
            assert reading["live"] == np.flatnonzero(model.predict(open_sample(source)) >= 0.5).tolist(), source.name
