"""Fresh environments: our smaller installs, and other people's readers without any of our code."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import flowkit
import pytest

import scattergate
from helpers import read_csv, stock_members
from scattergate_flowkit import add_gate, load_gatingml

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.slow
STORED = Path(__file__).parent / "stored"
PIP = [sys.executable, "-m", "pip", "--quiet"]


def call(*command, code=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == code, done.stderr
    return done.stdout if code == 0 else done.stderr


def python_in(folder):
    return folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    def make(*requirements):
        folder = tmp_path_factory.mktemp("environment")
        call(sys.executable, "-m", "venv", "--without-pip", folder)
        call(*PIP, "--python", python_in(folder), "install", "--no-compile", *requirements)
        return python_in(folder)

    return make


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    call(*PIP, "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def test_the_wheel_has_every_file_of_the_app(wheel):
    own = [path for path in (ROOT / "app").rglob("*.*") if path.suffix in (".py", ".js", ".css")]
    assert {path.relative_to(ROOT / "app").as_posix() for path in own} <= set(zipfile.ZipFile(wheel).namelist())


def test_the_base_install_applies_and_names_the_extra_for_the_rest(
    environment, wheel, run, singlet_model, sheet, stained, tmp_path
):
    python = environment(wheel)
    command = python.with_name("scattergate")
    absent = "import importlib.util as u; print(any(map(u.find_spec, ['torch', 'sklearn', 'pandas', 'flowkit'])))"
    assert call(python, "-c", absent) == "False\n"
    call(command, "apply", run / "gate.onnx", sheet, "--fcs", "--clr", "--out", tmp_path, cwd=tmp_path)
    assert {row["status"] for row in read_csv(tmp_path / "summary.csv")} == {"ok"}
    call(command, "apply", singlet_model, stained[0], "--out", tmp_path / "in-parent")
    (row,) = read_csv(tmp_path / "in-parent" / "summary.csv")
    assert row["status"] == "ok" and int(row["parent_events"]) < 0.9 * int(row["events"])
    assert "plate count" in call(command, "inspect", run / "gate.onnx")
    for extra, arguments in {
        "train": ["train", sheet],
        "flowkit": ["apply", STORED / "format-1" / "simulated-gate.onnx", sheet],
        "report": ["apply", run / "gate.onnx", sheet, "--report"],
        "dask": ["apply", run / "gate.onnx", sheet, "--scheduler", "127.0.0.1:1"],
        "all": ["demo"],
    }.items():
        (line,) = call(command, *arguments, "--out", tmp_path / "none", code=2).splitlines()
        assert f'pip install "scattergate[{extra}]"' in line

    assert 'pip install "scattergate[app]"' in call(command, "app", "--no-browser", code=2)
    call(command, "sheet", sheet.parent, "--out", tmp_path / "drafted.csv")

    call(*PIP, "--python", python, "install", "--no-compile", f"{wheel}[report]")
    call(command, "curves", sheet, "--dose", "ethanol_percent", "--out", tmp_path / "curves")
    call(command, "evaluate", run / "gate.onnx", sheet, "--dye", "FL1-A", "--out", tmp_path, "--force")
    assert "The gate against the labels" in (tmp_path / "report.html").read_text()


@pytest.fixture(scope="module")
def with_flowkit(environment, wheel):
    return environment(f"{wheel}[flowkit]")


def test_the_flowkit_extra_alone_adds_and_exports_the_gate(with_flowkit, singlet_model, gates, stained, tmp_path):
    code = (
        "import sys, flowkit, scattergate, scattergate_flowkit as plugin; session = flowkit.Session(*sys.argv[2:]);"
        "plugin.add_gate(session, scattergate.load(sys.argv[1])); session.analyze_samples();"
        "plugin.export_gatingml(session, 'gates.xml', portable=True); print(session.get_gate_hierarchy())"
    )
    assert "Live" in call(with_flowkit, "-c", code, singlet_model, gates, stained[0], cwd=tmp_path)
    assert "Live_part1" in (tmp_path / "gates.xml").read_text()


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_from_an_installed_copy(wheel, source, tmp_path):
    if source == "git" and not (shutil.which("git") and (ROOT / ".git").exists()):
        pytest.skip("This is not a git checkout.")
    call(
        *PIP,
        "install",
        "--no-deps",
        "--target",
        tmp_path / "site",
        wheel if source == "wheel" else f"git+{ROOT.as_uri()}",
    )
    code = "import scattergate, scattergate_cli.main as cli; print(scattergate.__file__); exit(cli.main(['demo']))"
    printed = call(sys.executable, "-c", code, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path / "site")})
    assert printed.startswith(str(tmp_path)) and "╰── Live" in printed and "simulated" in printed


OTHER_READERS = """
import importlib.util, json, sys
import flowkit
from openflo.gatingml import read_gatingml
from openflo.pipeline import cumulative_gate_mask

assert importlib.util.find_spec("scattergate") is None
sample = flowkit.Sample(sys.argv[2])
results = flowkit.parse_gating_xml(sys.argv[1]).gate_sample(sample)
found = {"flowkit": {name: results.get_gate_membership(name).tolist() for name in results.report.gate_name}}
sample.apply_compensation(sample.metadata["spill"])  # OpenFlo leaves compensation to its caller.
table = sample.as_dataframe(source="comp", col_multi_index=False)
gates = {gate["_import_id"]: gate for gate in read_gatingml(sys.argv[1])[0]}
found["openflo"] = {gate["label"]: cumulative_gate_mask(gates, key, table).tolist() for key, gate in gates.items()}
print(json.dumps(found))
"""


@pytest.fixture(scope="module")
def without_us(environment):
    python = environment("flowkit==1.3.*", "matplotlib")
    call(*PIP, "--python", python, "install", "--no-compile", "--no-deps", "openflo==2.8.*")
    return python


@pytest.mark.filterwarnings("ignore")
def test_stock_flowkit_and_openflo_give_the_exact_form_our_members(cli, real_hierarchy, without_us, tmp_path):
    source, drawn, model = real_hierarchy
    assert cli("add-gate", model, drawn, source, "--parent", "Singlets", "--adopt-children", "--out", tmp_path)[0] == 0
    sample = flowkit.Sample(source)
    ours = (
        flowkit.Workspace(str(drawn), [sample]).get_gating_strategy(sample.id)
        if drawn.suffix == ".wsp"
        else load_gatingml(drawn)
    )
    add_gate(ours, scattergate.load(model), "Singlets", adopt_children=True)
    expected = sorted(mask.tolist() for mask in stock_members(ours, sample).values())
    found = json.loads(
        call(without_us, "-c", OTHER_READERS, tmp_path / "gates.xml", tmp_path / "fcs" / source.name, cwd=tmp_path)
    )
    for reader, members in found.items():
        assert sorted(members.values()) == expected, reader
        assert members["Live"] == ours.gate_sample(sample).get_gate_membership("Live").tolist()
