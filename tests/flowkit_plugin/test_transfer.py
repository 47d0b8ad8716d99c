import copy
import pickle
import shutil

import flowkit
import numpy as np
import pandas as pd
import pytest
from lxml import etree

import scattergate
from helpers import events, read_csv, simulated_for, stock_members, tube, valid_gatingml
from scattergate import InputError
from scattergate.files.fcs.write import write_fcs
from scattergate.files.inputs import open_sample
from scattergate.simulate import CHANNELS
from scattergate_flowkit import add_gate, drawn_gate, export_gatingml, stored_parent

pytestmark = pytest.mark.filterwarnings("ignore")


def test_samples_that_fail_are_listed_and_the_rest_are_exported(cli, singlet_model, gates, tmp_path):
    tube(tmp_path / "in" / "good.fcs")
    tube(tmp_path / "in" / "other.fcs", keywords={"$CYT": "Other optics"})
    tube(tmp_path / "in" / "Compensation Controls_PE.fcs")
    out = tmp_path / "out"
    options = ["--parent", "Singlets", "--adopt-children", "--out", out]
    code, printed = cli("add-gate", singlet_model, gates, tmp_path / "in", *options)
    assert code == 0 and "added to 1 of 3" in printed and "still read the training dye" in printed
    assert [row["status"] for row in read_csv(out / "samples_checked.csv")] == ["skipped", "ok", "refused"]
    (annotated,) = (out / "fcs").iterdir()
    row = read_csv(out / "populations.csv")[-1]
    assert list(row) == ["file", "population", "population_before", "count_before", "count_after"]
    assert row["population"] == "Cells/Singlets/Live/Dye-positive"
    for column, gate_file in ("count_before", gates), ("count_after", out / "gates.xml"):
        stock = flowkit.parse_gating_xml(str(gate_file)).gate_sample(flowkit.Sample(annotated))
        assert int(row[column]) == stock.get_gate_count("Dye-positive")


def test_samples_that_no_longer_record_the_dye_take_the_gate(cli, singlet_model, gates, tmp_path):
    write_fcs(tmp_path / "a.fcs", events(0.5)[:, :6], CHANNELS[:6], {})
    command = ["add-gate", singlet_model, gates, tmp_path / "a.fcs", "--parent", "Singlets", "--out"]
    code, printed = cli(*command, tmp_path / "kept")
    assert code == 0 and "has no channel FL1-A" in printed
    code, printed = cli(*command, tmp_path / "replaced", "--replace", "Dye-positive")
    assert code == 0 and "has no channel" not in printed
    row = read_csv(tmp_path / "replaced" / "populations.csv")[-1]
    assert row["count_before"] == "" and int(row["count_after"]) > 0


def test_each_of_three_classes_becomes_a_gate(cli, three_classes, gates, stained, tmp_path):
    (tmp_path / "m.onnx").write_bytes(three_classes.onnx)
    out = tmp_path / "out"
    assert cli("add-gate", tmp_path / "m.onnx", gates, stained[0], "--parent", "Cells", "--out", out)[0] == 0
    stock = flowkit.parse_gating_xml(str(out / "gates.xml")).gate_sample(flowkit.Sample(out / "fcs" / "0.fcs"))
    calls = three_classes.calls(three_classes.predict_classes(open_sample(stained[0])))
    for position, name in enumerate(["Live", "Early", "Late"]):
        assert np.array_equal(stock.get_gate_membership(name), stock.get_gate_membership("Cells") & (calls == position))


@pytest.mark.slow
def test_a_workspace_with_boolean_gates_is_edited_as_flowkit_would_do_it(cli, data, tmp_path):
    # The events are simulated, so the workspace must not describe those that it was made from.
    document = etree.parse(data / "workspaces" / "8-colour" / "8_color_ICS_boolean_gate_testing.wsp")
    etree.strip_attributes(document, "count")
    etree.strip_elements(document, "Keyword")
    for scale in document.iterfind(".//{*}linear"):
        scale.set("gain", "1")
    workspace = tmp_path / "w.wsp"
    document.write(workspace)
    original = flowkit.Workspace(str(workspace), load_missing_file_data=True)
    name = original.get_sample_ids("DEN", loaded_only=False)[0]
    strategy = original.get_gating_strategy(name)
    sample = simulated_for(strategy)
    write_fcs(tmp_path / name, sample.get_events("raw"), sample.pnn_labels, {"$FIL": name})
    model = scattergate.train(tmp_path / name, dye="Aqua Amine FLR-A>3000").save(tmp_path / "model")[0]
    options = ["--parent", "Singlets", "--adopt-children", "--allow-unfamiliar", "--out", tmp_path / "out"]
    assert cli("add-gate", model, workspace, tmp_path / name, *options)[0] == 0
    add_gate(strategy, scattergate.load(model), "Singlets", adopt_children=True)
    edited = flowkit.Workspace(str(tmp_path / "out" / "w.wsp"), str(tmp_path / "out" / "fcs"))
    found, expected = (stock_members(s, edited.get_sample(name)) for s in (edited.get_gating_strategy(name), strategy))
    assert found.keys() == expected.keys() and all(np.array_equal(found[key], expected[key]) for key in found)


def test_the_gate_file_is_never_its_own_output(cli, singlet_model, gates, stained, tmp_path):
    shutil.copy(gates, tmp_path / "gates.xml")
    code, printed = cli(
        "add-gate", singlet_model, tmp_path / "gates.xml", *stained, "--parent", "Singlets", "--out", tmp_path
    )
    assert code == 2 and "is an input" in printed and [path.name for path in tmp_path.iterdir()] == ["gates.xml"]


@pytest.mark.slow
def test_tubes_whose_fil_repeats_are_all_kept(cli, data, tmp_path, tmp_path_factory):
    folder, gates = data / "yeast-glabrata", data / "t-cells" / "gates.xml"
    model = scattergate.train(
        pd.read_csv(folder / "samples.csv")[:8].assign(file=lambda t: f"{folder}/" + t.file)
    ).save(tmp_path_factory.mktemp("model"))[0]
    assert cli("add-gate", model, gates, folder, "--parent", "root", "--out", tmp_path)[0] == 0
    assert (
        len(list((tmp_path / "fcs").iterdir()))
        == len({row["file"] for row in read_csv(tmp_path / "populations.csv")})
        == 24
    )


@pytest.mark.slow
def test_files_that_flowkit_refuses_take_the_gate_too(cli, annotated_instruments, tmp_path):
    for source, _, model in annotated_instruments:
        sample, strategy = open_sample(source), flowkit.GatingStrategy()
        size = sample.read([sample.column(model.channels[0])], 0, sample.event_count, float)[:, 0]
        cells = flowkit.gates.RectangleGate("Cells", [flowkit.Dimension(model.channels[0], range_min=np.median(size))])
        strategy.add_gate(cells, ("root",))
        (tmp_path / "m.onnx").write_bytes(model.onnx)
        drawn = export_gatingml(strategy, tmp_path / f"{source.name}.xml")[0]
        out = tmp_path / source.name
        assert cli("add-gate", tmp_path / "m.onnx", drawn, source, "--parent", "Cells", "--out", out)[0] == 0
        expected = (size >= np.median(size)) & (model.predict(sample) >= 0.5)
        assert int(read_csv(out / "populations.csv")[-1]["count_after"]) == expected.sum(), source.name


@pytest.fixture(scope="module")
def flowsom(data, tmp_path_factory):
    """The workspace, its file, and a model labelled by one of its own compensated gates."""
    folder = data / "workspaces" / "flowsom"
    live = drawn_gate(folder / "gating.wsp", "NK1_1-")
    result = scattergate.train(folder / "68983.fcs", live_gate=live, parent=live.parent)
    return (
        folder / "gating.wsp",
        folder / "68983.fcs",
        result.save(tmp_path_factory.mktemp("flowsom"))[0],
        live.population,
    )


@pytest.mark.slow
@pytest.mark.parametrize("form", [[], ["--portable"]])
def test_the_edited_workspace_loads_with_other_counts_unchanged(cli, flowsom, tmp_path, form):
    workspace, source, path, old = flowsom
    options = ["--parent", old[-2], "--replace", old[-1], "--out", tmp_path, *form]
    assert cli("add-gate", path, workspace, source, *options)[0] == 0
    files = {"fcs_samples": str(source)} if form else {"find_fcs_files_from_wsp": True}
    edited = flowkit.Workspace(str(tmp_path / "gating.wsp"), **files)
    after = stock_members(edited.get_gating_strategy(source.name), edited.get_sample(source.name))
    original = flowkit.Workspace(str(workspace), str(source))
    before = stock_members(original.get_gating_strategy(source.name), original.get_sample(source.name))
    assert old not in after and valid_gatingml(tmp_path / "gates.xml")
    assert all(np.array_equal(after[key], mask) for key, mask in before.items() if key[: len(old)] != old)
    counted = {row["population"]: int(row["count_after"]) for row in read_csv(tmp_path / "populations.csv")}
    assert {"/".join(key[1:]): mask.sum() for key, mask in after.items()} | {"root": 19_225} == counted
    model = scattergate.load(path)
    ours = before[old[:-1]] & (model.predict(flowkit.Sample(source)) >= model.threshold)
    assert np.mean(after[*old[:-1], "Live"] == ours) >= (0.9 if form else 1)


@pytest.mark.slow
def test_evaluate_shows_what_each_downstream_population_loses(cli, flowsom, tmp_path):
    workspace, source, path, old = flowsom
    assert cli("evaluate", path, source, "--gates", workspace, "--live-gate", old[-1], "--out", tmp_path)[0] == 0
    original, model = flowkit.Workspace(str(workspace), str(source)), scattergate.load(path)
    masks = stock_members(original.get_gating_strategy(source.name), flowkit.Sample(source))
    child = next(key for key in masks if key[:-1] == old)
    row = next(row for row in read_csv(tmp_path / "populations.csv") if row["population"] == "/".join(child[1:]))
    lost = np.mean(model.predict(flowkit.Sample(source))[masks[child]] < model.threshold)
    assert float(row["live_lost_percent"]) == pytest.approx(100 * lost, abs=0.01)
    assert float(row["percent_under_dye_gate"]) == pytest.approx(100 * masks[child].sum() / masks[old].sum(), abs=0.01)


@pytest.fixture
def twins(flowsom, tmp_path):
    """A workspace of two samples with one $FIL. The second has its own Singlets, and a group to itself."""
    workspace, source, _, _ = flowsom
    document = etree.parse(str(workspace))
    first = document.find("SampleList/Sample")
    first.addnext(second := copy.deepcopy(first))
    for name, sample in ("one", first), ("two", second):
        (tmp_path / name).mkdir()
        shutil.copy(source, tmp_path / name / "tube.fcs")
        sample.find("DataSet").set("uri", f"file:/D:/lab/{name}/tube.fcs")
    second.find("SampleNode").attrib.update({"sampleID": "2", "name": "second.fcs"})
    edge = second.find(".//Population[@name='Singlets']/Gate/*/*")
    edge.set(next(key for key in edge.attrib if key.endswith("min")), "70000")
    for population in second.iter("Population"):
        population.set("count", "-1")
    document.find("Groups").append(
        etree.XML(
            '<GroupNode name="Late"><Group><SampleRefs><SampleRef sampleID="2"/></SampleRefs></Group></GroupNode>'
        )
    )
    document.write(str(tmp_path / "twins.wsp"))
    return tmp_path / "twins.wsp", [tmp_path / name / "tube.fcs" for name in ("one", "two")]


@pytest.mark.slow
def test_each_sample_gets_its_own_gates_and_an_ambiguous_match_is_an_error(cli, twins, flowsom, tmp_path):
    workspace, files = twins
    command = ["add-gate", flowsom[2], workspace, *files, "--parent", "Singlets", "--allow-unfamiliar", "--out"]
    assert cli(*command, tmp_path / "all")[0] == cli(*command, tmp_path / "late", "--group", "Late")[0] == 0
    assert sorted(path.name for path in (tmp_path / "all").glob("*.xml")) == [
        "gates.one_tube.xml",
        "gates.two_tube.xml",
    ]
    assert [row["status"] == "skipped" for row in read_csv(tmp_path / "late" / "samples_checked.csv")] == [True, False]
    sent = pickle.loads(pickle.dumps(singlets := drawn_gate(workspace, "Singlets")))
    assert (
        sent(open_sample(files[1])).sum()
        == singlets(open_sample(files[1])).sum()
        < singlets(open_sample(files[0])).sum()
    )
    with pytest.raises(InputError, match="ambiguous"):
        drawn_gate(workspace, "Singlets")(open_sample(shutil.copy(files[0], tmp_path / "renamed.fcs")))


@pytest.mark.slow
def test_a_parent_that_differs_by_sample_must_be_given_again(twins):
    workspace, files = twins
    sample = open_sample(files[1])
    write_fcs(files[1], sample.events(sample.channels)[::-1], sample.channels, {})
    model = scattergate.train(files, dye="PE-A>500", parent=drawn_gate(workspace, "Singlets")).model
    with pytest.raises(InputError, match="Give them again"):
        stored_parent(model)


@pytest.mark.slow
def test_a_workspace_group_limits_the_gate(twins, flowsom):
    workspace, files = twins
    samples = [
        flowkit.Sample(file, sample_id=name) for file, name in zip(files, ("68983.fcs", "second.fcs"), strict=True)
    ]
    target = flowkit.Workspace(str(workspace), samples)
    add_gate(target, scattergate.load(flowsom[2]), "Singlets", group="Late")
    assert [len(target.find_matching_gate_paths(sample.id, "Live")) for sample in samples] == [0, 1]
