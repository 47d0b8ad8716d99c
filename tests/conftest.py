import gc
import os

import hypothesis
import numpy as np
import pandas as pd
import pytest

import scattergate
from benchmarks import data as public
from helpers import pseudo_controls, tube
from scattergate.files.inputs import open_sample
from scattergate.model.card import Card
from scattergate.simulate import DYE_LEVEL, simulate_experiment
from scattergate.training.network import new_network
from scattergate_cli.main import main
from scattergate_flowkit import drawn_gate, export_gatingml
from scattergate_flowkit.demo import drawn_gates
from scattergate_onnx import export, with_metadata

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
hypothesis.settings.load_profile("seeded")


# Each file runs on one worker. A long one that started last would leave the other core idle.
LONGEST_FILES = ("test_accuracy.py", "test_curve_coverage.py", "test_routes.py", "test_install.py", "test_docs.py")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    ranks = {name: rank for rank, name in enumerate(LONGEST_FILES)}
    items.sort(key=lambda item: ranks.get(item.path.name, len(ranks)))
    for item in items:
        if "data" in item.fixturenames:
            item.add_marker(pytest.mark.data)


def pytest_collection_finish():
    # The libraries' objects are never garbage, and each full collection would search them all again.
    gc.freeze()


@pytest.fixture(scope="session")
def data():
    folder = public.folder()
    if folder is None and os.environ.get("CI"):
        pytest.fail(f'{public.MISSING} To test without them, pass -m "not data".')
    if folder is None:
        pytest.skip(public.MISSING)
    return folder


@pytest.fixture(scope="session")
def sheet(tmp_path_factory):
    """A simulated experiment over three days."""
    return simulate_experiment(tmp_path_factory.mktemp("simulated"), hours=(1, 3), events=3000)


@pytest.fixture
def rows(sheet):
    table = pd.read_csv(sheet)
    return table.assign(file=[str(sheet.parent / name) for name in table.file])


@pytest.fixture(scope="session")
def result(sheet):
    return scattergate.train(sheet, parent="root")


@pytest.fixture(scope="session")
def model(result):
    return result.model


@pytest.fixture(scope="session")
def run(result, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    result.save(folder)
    return folder


@pytest.fixture(scope="session")
def gates(tmp_path_factory):
    """Cells, Singlets, and Dye-positive under them."""
    return export_gatingml(drawn_gates(), tmp_path_factory.mktemp("gates") / "drawn.xml")[0]


@pytest.fixture(scope="session")
def stained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stained")
    return [tube(folder / f"{seed}.fcs", share, seed=seed, events=4000) for seed, share in enumerate((0.3, 0.5, 0.8))]


@pytest.fixture(scope="session")
def singlet_result(stained, gates):
    """Trained on the dye, inside a parent."""
    return scattergate.train(stained, dye=f"FL1-A>{DYE_LEVEL}", parent=drawn_gate(gates, "Singlets"))


@pytest.fixture(scope="session")
def singlet_model(singlet_result, tmp_path_factory):
    return singlet_result.save(tmp_path_factory.mktemp("singlets"))[0]


@pytest.fixture(scope="session")
def three_classes(stained):
    return scattergate.train(stained, dye=[f"FL1-A>{DYE_LEVEL}", "Dye>15000"], parent="root").model


@pytest.fixture
def cli(capsys):
    def call(*arguments):
        code = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return code, printed.out + printed.err

    return call


@pytest.fixture(scope="session")
def annotated_instruments(data, tmp_path_factory):
    """Each instrument's file, its annotated copy, and an untrained model on its own scatter."""
    folder, found = tmp_path_factory.mktemp("instruments"), []
    for source in sorted(path for path in (data / "instruments").iterdir() if path.suffix != ".csv"):
        sample = open_sample(source)
        scatter = sample.events(sample.scatter)
        graph = export(new_network(scatter, (8, 1), np.random.default_rng(0)), scatter, "p_live", "p_class")
        model = scattergate.Model.from_bytes(with_metadata(graph, "scattergate", Card(sample.scatter, 0.5).to_json()))
        scattergate.annotate_fcs(model, source, folder / f"{source.stem}.fcs")
        found.append((source, folder / f"{source.stem}.fcs", model))
    return found


@pytest.fixture(scope="session", params=["t-cells", "flowsom"])
def real_hierarchy(request, data, tmp_path_factory):
    """A real file, its drawn gates, and a model from pseudo-controls trained within their Singlets."""
    if request.param == "t-cells":
        source, drawn, dye = data / "t-cells" / "Activation_1.fcs", data / "t-cells" / "gates.xml", public.HOECHST
    else:
        source, drawn, dye = data / "workspaces/flowsom/68983.fcs", data / "workspaces/flowsom/gating.wsp", "SSC-A"
    folder = tmp_path_factory.mktemp("pseudo")
    controls = pseudo_controls(source, folder, lambda sample: (v := sample.events([dye])[:, 0]) > np.median(v))
    return source, drawn, scattergate.train(controls, parent=drawn_gate(drawn, "Singlets")).save(folder)[0]
