"""add-gate on a workspace: the edited copy, and what is said of each sample and population."""

import json
import subprocess
import sys
from functools import partial

import flowkit
import numpy as np
import pytest
from lxml import etree

import scattergate
from benchmarks.workspaces import axis, biex, boolean, entry, fcs, population, rectangle, workspace
from helpers import events, read_csv, stock_members, valid_gatingml
from scattergate.simulate import CHANNELS
from scattergate_flowkit import drawn_gate, load_gatingml
from scattergate_flowkit.flowjo.axes import Axes
from scattergate_flowkit.flowjo.new_nodes import NodeWriter, Plot
from scattergate_flowkit.hierarchy import tree

COLUMNS = dict(zip(CHANNELS, events(0.5, 1500).astype(np.float32).astype(float).T, strict=True))
IN_CELLS = COLUMNS["FSC-A"] >= 22_000
IS_LARGE = COLUMNS["FSC-A"] >= 60_000
LARGE = rectangle(("FSC-A", 60_000))
CURLY = rectangle(("FL1-A", 2000), ("SSC-A", 30_000), kind="CurlyQuad")


def cells(*children, count=None):
    count = IN_CELLS.sum() if count is None else count
    return population("Cells", rectangle(("FSC-A", 22_000)), *children, count=count)


@pytest.fixture
def sample(tmp_path):
    return fcs(tmp_path / "in" / "a b.fcs", COLUMNS)


@pytest.fixture
def is_live(singlet_model, sample):
    model = scattergate.load(singlet_model)
    return IN_CELLS & (model.predict(sample) >= model.threshold)


@pytest.fixture
def add(cli, singlet_model, tmp_path):
    """Runs add-gate on the files in `in`, into `out`."""

    def run(*entries, options=(), groups=None):
        path = workspace(tmp_path / "w.wsp", *entries, groups=groups)
        fixed = ["--parent", "Cells", "--allow-unfamiliar", "--out", tmp_path / "out"]
        return cli("add-gate", singlet_model, path, tmp_path / "in", *fixed, *options)

    return run


def edited(tmp_path, name):
    return etree.parse(tmp_path / "out" / "w.wsp").find(f"SampleList//*[@name='{name}']")


def counts(tmp_path):
    rows = read_csv(tmp_path / "out" / "populations.csv")
    return {row["population"]: (row["count_before"], row["count_after"]) for row in rows}


def statuses(tmp_path):
    return [row["status"] for row in read_csv(tmp_path / "out" / "samples_checked.csv")]


def test_what_cannot_be_reproduced_is_named_left_empty_and_kept_in_the_copy(add, sample, is_live, tmp_path):
    wrong = population("Wrong", LARGE, population("Under", LARGE, count=5), count=5)
    large = population("Large", LARGE, count=IS_LARGE.sum())
    original = entry(sample, cells(population("Q2", CURLY, count=9), wrong, large))

    code, printed = add(original, options=["--adopt-children"])

    empty = ["Cells/Live/Q2", "Cells/Live/Wrong", "Cells/Live/Wrong/Under"]
    assert code == 0 and all(name in printed for name in empty) and "CurlyQuad" in printed
    assert [name for name, pair in counts(tmp_path).items() if pair == ("", "")] == empty
    assert counts(tmp_path)["Cells/Live/Large"] == (str(IS_LARGE.sum()), str((IS_LARGE & is_live).sum()))
    before = etree.parse(tmp_path / "w.wsp").find(".//{*}CurlyQuad")
    assert etree.tostring(edited(tmp_path, "Live").find(".//{*}CurlyQuad")) == etree.tostring(before)
    assert [edited(tmp_path, name).get("count") for name in ("Q2", "Live")] == ["-1", str(is_live.sum())]
    exported = tmp_path / "out" / "gates.xml"
    assert [element.get("population") for element in etree.parse(exported).iter("left_out")] == empty
    assert valid_gatingml(exported) and [name for name, _ in load_gatingml(exported).get_gate_ids()][-1] == "Large"


def test_populations_that_do_not_depend_on_the_gate_stay_as_they_were(add, sample, tmp_path):
    add(entry(sample, cells(population("Q2", CURLY, count=9)), boolean("Debris", "Not", ["../Cells"], count=-1)))
    for name in ("Q2", "Debris"):
        before = etree.parse(tmp_path / "w.wsp").find(f".//*[@name='{name}']")
        assert etree.tostring(edited(tmp_path, name)) == etree.tostring(before)


def test_a_sample_whose_parent_is_in_doubt_stops_and_the_others_go_on(add, sample, tmp_path):
    second = fcs(tmp_path / "in" / "b.fcs", COLUMNS)
    twice = fcs(tmp_path / "in" / "c.fcs", COLUMNS)
    entries = [entry(sample, cells(count=700)), entry(second, cells())]
    code, _ = add(*entries, entry(twice, cells()), entry(twice, cells(population("Large", LARGE))))
    assert code == 1 and [status == "error" for status in statuses(tmp_path)] == [True, False, True]
    assert [path.name for path in (tmp_path / "out" / "fcs").iterdir()] == ["b.fcs"]


def test_apply_gives_no_figure_for_a_sample_whose_parent_is_in_doubt(cli, singlet_model, sample, tmp_path):
    path = workspace(tmp_path / "w.wsp", entry(sample, cells(count=700)))
    code, _ = cli("apply", singlet_model, sample.path, "--gates", path, "--parent", "Cells", "--out", tmp_path / "out")
    (row,) = read_csv(tmp_path / "out" / "summary.csv")
    assert (code, row["status"], row["live_percent"]) == (1, "error", "") and "700 in the workspace" in row["note"]


@pytest.mark.slow
def test_evaluate_gives_no_figure_for_a_population_in_doubt(cli, singlet_model, sample, tmp_path):
    children = [population("Q2", CURLY), population("Wrong", LARGE, count=5), population("Large", LARGE)]
    path = workspace(tmp_path / "w.wsp", entry(sample, cells(*children)))
    options = ["--gates", path, "--parent", "Cells", "--dye", "FL1-A>2000", "--allow-unfamiliar"]
    assert cli("evaluate", singlet_model, sample.path, *options, "--out", tmp_path / "out")[0] == 0
    rows = read_csv(tmp_path / "out" / "populations.csv")
    assert [row["population"] for row in rows if row["events_under_our_gate"]] == ["Cells/Large"]


def test_both_listings_of_one_file_get_the_gate(add, sample, tmp_path):
    add(entry(sample, cells()), entry(sample, cells()))
    assert len(etree.parse(tmp_path / "out" / "w.wsp").findall(".//Population[@name='Live']")) == 2


@pytest.mark.parametrize("options", [[], ["--group", "Mine"]])
def test_unstained_tubes_get_the_gate_and_every_skipped_one_says_why(add, tmp_path, options):
    names = ["1 unstained", "2 PE comp", "3 no parent", "4 other day", "5 stranger", "6 other group"]
    samples = [fcs(tmp_path / "in" / f"{name}.fcs", COLUMNS, DATE="04-JAN-2000") for name in names]
    entries = [entry(samples[0], cells()), entry(samples[1], cells()), entry(samples[2])]
    entries += [entry(samples[3], cells()).replace("04-JAN", "05-JAN"), entry(samples[5], cells())]

    add(*entries, options=options, groups={"Compensation": [1, 2], "Mine": [1, 2, 3, 4]})

    rows = read_csv(tmp_path / "out" / "samples_checked.csv")
    reasons = ["compensation control", "no gate Cells", "$DATE is 04-JAN-2000", "not a sample of the workspace"]
    if options:
        reasons.append("not in the group Mine")
    skipped = [row["note"] for row in rows if row["status"] == "skipped"]
    assert rows[0]["live_percent"] and all(reason in note for reason, note in zip(reasons, skipped, strict=True))


def test_the_folder_names_no_local_path_and_still_opens_when_moved(add, sample, is_live, tmp_path):
    add(entry(sample, cells(), axes=[biex("SSC-A", maxRange=30_000)]))
    moved = (tmp_path / "out").rename(tmp_path / "moved")
    assert tmp_path.name not in (moved / "w.wsp").read_text() + (moved / "gates.xml").read_text()
    stock = flowkit.Workspace(str(moved / "w.wsp"), find_fcs_files_from_wsp=True)
    stock.analyze_samples(use_mp=False)
    assert np.array_equal(stock.get_gate_membership("a b.fcs", "Live"), is_live)


def test_the_gate_is_a_whole_node_with_a_rectangle_that_loses_no_event(add, tmp_path):
    extreme = {name: np.append(values, [5e9, -5e9]) for name, values in COLUMNS.items()}
    add(entry(fcs(tmp_path / "in" / "a.fcs", extreme, P4G=4), cells(count=-1)))
    live = edited(tmp_path, "Live")
    assert [part.tag for part in live] == ["Graph", "Gate"]
    assert [part.tag for part in live[0]] == ["Axis", "Axis", "GraphSettings", "GraphEnvironment"]
    probability, scatter = ([float(edge) for edge in side.attrib.values()] for side in live.iter("{*}dimension"))
    assert probability[0] < 1 < probability[1] and scatter[0] < -5e9 and scatter[1] > 5e9


def test_boolean_gates_follow_a_replaced_gate_whose_name_has_a_slash(add, sample, is_live, tmp_path):
    dye = rectangle(("FL1-A", None, 2000))
    dead = boolean("Dead", "Not", ["Cells/Live/Dead-"]).replace("<Dependents>", f"<Gate>{dye}</Gate><Dependents>")
    add(entry(sample, cells(population("Live/Dead-", dye), dead)), options=["--replace", "Live/Dead-"])
    node = edited(tmp_path, "Dead")
    assert node.find("Dependents/Dependent").get("name") == "Cells/Live"
    assert node.get("count") == str((IN_CELLS & ~is_live).sum()) and b"FL1-A" not in etree.tostring(node)


@pytest.mark.parametrize("operand", [("P",), ("N",), ("P", "Q")])
def test_the_or_of_one_population_is_written_in_another_form_with_its_members(sample, tmp_path, operand):
    def triangle(name, size):
        dimensions = [flowkit.Dimension("FSC-A"), flowkit.Dimension("SSC-A")]
        return flowkit.gates.PolygonGate(name, dimensions, [(1, 1), (size, 1), (1, size)])

    gates = {
        ("root", "P"): triangle("P", 120_000),
        ("root", "N"): tree.boolean("N", "not", [("root", "P")]),
        ("root", "P", "Q"): triangle("Q", 90_000),
        ("root", "Live"): tree.boolean("Live", "or", [("root", *operand)]),
    }
    hierarchy = tree.Tree(tuple(tree.Node(path, gate) for path, gate in gates.items()))
    document = etree.parse(workspace(tmp_path / "w.wsp", entry(sample)))
    axes = Axes(document.find(".//Sample"), {})
    plot = Plot(("FSC-A", "SSC-A"), flowkit.Dimension("SSC-A"))
    holders = {("root",): document.find(".//SampleNode/Subpopulations")}
    for path in gates:
        node = NodeWriter(document.getroot()).population(holders[path[:-1]], path, hierarchy, axes, plot)
        holders[path] = etree.SubElement(node, "Subpopulations")
    document.write(tmp_path / "new.wsp")

    for node in document.iter("OrNode", "AndNode"):
        assert len({dependent.get("name") for dependent in node.iter("Dependent")}) > 1
    written = drawn_gate(tmp_path / "new.wsp", "Live")(sample)
    assert np.array_equal(written, stock_members(hierarchy.strategy(), flowkit.Sample(sample.path))["root", *operand])


@pytest.mark.slow
def test_portable_polygons_are_written_in_flowjos_units(add, tmp_path):
    doubled = COLUMNS | {name: 2 * COLUMNS[name] for name in ("FSC-A", "SSC-A")}
    sample = fcs(tmp_path / "in" / "a.fcs", doubled, P1G=2, P4G=2)
    axes = [axis(name, maxRange=4e6) for name in CHANNELS]
    add(entry(sample, cells(count=-1), axes=axes), options=["--portable"])
    assert drawn_gate(tmp_path / "out" / "w.wsp", "Live")(sample).sum() == int(counts(tmp_path)["Cells/Live"][1]) > 500


@pytest.mark.parametrize("length", [1, 3])
@pytest.mark.parametrize("scale", [axis, biex, partial(axis, kind="log", offset=10, decades=4.5)])
def test_a_chain_is_plain_polygons_with_the_children_under_the_last(add, sample, is_live, tmp_path, length, scale):
    dye_gate = population("Dye", rectangle(("FL1-A", None, 2000)), population("Large", LARGE))
    axes = [scale(name) for name in CHANNELS]
    _, printed = add(entry(sample, cells(dye_gate), axes=axes), options=["--polygons", length, "--replace", "Dye"])
    path = "/".join(["Cells", *(f"Live_part{number}" for number in range(1, length)), "Live"])
    document = etree.parse(tmp_path / "out" / "gates.xml")
    polygons = document.findall("{*}PolygonGate")
    assert (
        len(polygons) == length
        and not document.findall("{*}BooleanGate")
        and valid_gatingml(tmp_path / "out" / "gates.xml")
    )
    assert (
        all(len(polygon.findall("{*}vertex")) <= 12 for polygon in polygons) and not (tmp_path / "out" / "fcs").exists()
    )

    in_chain = drawn_gate(tmp_path / "out" / "gates.xml", path)(sample)
    assert (
        np.mean(in_chain == is_live) > 0.95 and int(counts(tmp_path)[f"{path}/Large"][1]) == (in_chain & IS_LARGE).sum()
    )
    assert np.mean(drawn_gate(tmp_path / "out" / "w.wsp", path)(sample) == in_chain) > 0.995
    assert f"Chain of {length} polygon" in printed and "in agreement with the network on 9" in printed


@pytest.mark.parametrize("length", [0, 5])
def test_a_chain_has_one_to_four_polygons(add, sample, length):
    code, printed = add(entry(sample, cells()), options=["--polygons", length])
    assert code == 2 and f"--polygons is {length}. Give a whole number from 1 to 4." in printed


OPENFLO = """
import json, sys
import flowio, pandas
from openflo.pipeline import WspReader, cumulative_gate_mask

data = flowio.FlowData(sys.argv[2])
table = pandas.DataFrame(data.as_array(preprocess=False), columns=data.pnn_labels)
gates = {gate["_import_id"]: gate for gate in WspReader(sys.argv[1]).extract_gates()}
print(json.dumps({gate["label"]: int(cumulative_gate_mask(gates, key, table).sum()) for key, gate in gates.items()}))
"""


@pytest.fixture(scope="module")
def openflo(tmp_path_factory):
    """Runs a script beside OpenFlo, whose reader of workspaces shares no code with FlowKit's or ours."""
    folder = tmp_path_factory.mktemp("openflo")
    install = [sys.executable, "-m", "pip", "--quiet", "install", "--no-deps", "--no-compile", "--target", folder]
    subprocess.run([*install, "openflo==2.8.*"], check=True)

    def run(*arguments):
        command = [sys.executable, "-c", OPENFLO, *arguments]
        return json.loads(subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout)

    return run


@pytest.mark.slow
@pytest.mark.parametrize("form", [[], ["--portable"], ["--polygons", 2]])
def test_openflo_finds_our_counts_in_the_edited_workspace(add, sample, openflo, tmp_path, form):
    children = [population("Large", LARGE), boolean("Small", "Not", ["Cells/Large"])]
    add(entry(sample, cells(*children)), options=["--adopt-children", *form])
    file = sample.path if form else tmp_path / "out" / "fcs" / sample.path.name
    ours = {path.rpartition("/")[2]: int(after) for path, (_, after) in counts(tmp_path).items() if path != "root"}
    assert openflo(tmp_path / "out" / "w.wsp", file) == ours and ours["Small"] > 0
