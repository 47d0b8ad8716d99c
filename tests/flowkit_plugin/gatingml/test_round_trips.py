import warnings

import flowkit
import numpy as np
import pytest
from flowkit import Dimension, gates, transforms
from hypothesis import given, settings
from hypothesis import strategies as st

import scattergate
from helpers import by_original_name, simulated_for, stock_members, tube, valid_gatingml
from scattergate import InputError
from scattergate.files.inputs import open_sample
from scattergate_flowkit import add_gate, drawn_gate, export_gatingml, load_gatingml
from scattergate_flowkit.demo import drawn_gates

pytestmark = pytest.mark.filterwarnings("ignore")
ROOT = ("root",)


@pytest.fixture(scope="module")
def sample():
    rng = np.random.default_rng(0)
    values = np.sinh(rng.uniform(-7, 14, (20_000, 4))).round()
    return flowkit.Sample(values, sample_id="s", channel_labels=["A", "B", "C", "D"])


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """Exports one hierarchy into a fresh folder, and gives its file."""

    def export(source, **options):
        (path,) = export_gatingml(source, tmp_path_factory.mktemp("export") / "gates.xml", **options)
        return path

    return export


def assert_round_trip(strategy, sample, path, misplaced=0):
    """Stock FlowKit and load_gatingml both give every gate its members."""
    assert valid_gatingml(path)
    expected = stock_members(strategy, sample)
    stock = by_original_name(path, stock_members(flowkit.parse_gating_xml(str(path)), sample))
    ours = stock_members(load_gatingml(path), sample)
    assert ours.keys() == expected.keys()
    for key, mask in expected.items():
        assert max((found[key] != mask).sum() for found in (stock, ours)) <= misplaced, key


def ref(*path, complement=False):
    return {"ref": path[-1], "path": (*ROOT, *path[:-1]), "complement": complement}


NAMES = st.text(
    st.characters(codec="utf-8", categories=["L", "N", "P", "S"], exclude_characters="/") | st.just(" "),
    min_size=1,
    max_size=6,
)


@given(
    st.lists(
        NAMES.filter(lambda name: name not in (".", "..")) | st.sampled_from(["CD3+", "7AAD", "T", "FCS"]),
        min_size=1,
        max_size=4,
    )
)
@settings(max_examples=25)
def test_any_names_survive_even_when_reused(sample, exported, names):
    strategy = flowkit.GatingStrategy()
    strategy.add_transform("T", transforms.LinearTransform(1, 0))
    for depth, name in enumerate(names):
        gate = gates.RectangleGate(
            name, [Dimension("ABCD"[depth], None, "T", range_min=5)], use_complement=depth % 2 == 1
        )
        strategy.add_gate(gate, (*ROOT, *names[:depth]))
    assert_round_trip(strategy, sample, exported(strategy))


def test_what_flowkits_exporter_gets_wrong_comes_back_right(sample, exported):
    strategy = flowkit.GatingStrategy()
    strategy.add_transform("biex", transforms.WSPBiexTransform())
    strategy.add_transform("log", transforms.WSPLogTransform(10, 4))
    spectra = np.array([[1, 0.3, 0.1, 0.05], [0.2, 1, 0.5, 0.3]])
    strategy.add_comp_matrix("un mix", flowkit.SpectralMatrix(spectra, list("ABCD"), list("AB")))
    edge = float(strategy.get_transform("biex").apply(np.array([7.0]))[0])
    dividers = [
        flowkit.QuadrantDivider("x", "A", None, [-3, 0]),
        flowkit.QuadrantDivider("y", "B", None, [edge], "biex"),
    ]
    ranges = {"Q1: A-": [(None, -3), (None, edge)], "Q2": [(-3, 0), (edge, None)], "Q3": [(0, None), (edge, None)]}
    for gate, parent in [
        (
            gates.QuadrantGate("Q", dividers, [gates.Quadrant(name, ["x", "y"], own) for name, own in ranges.items()]),
            (),
        ),
        (
            gates.RectangleGate("R", [Dimension("C", None, "biex", 0, edge), Dimension("D", None, "log", 0, 0.5)]),
            ("Q", "Q3"),
        ),
        (
            gates.RectangleGate("unmixed", [Dimension("A", "un mix", None, 50.5), Dimension("B", "un mix", None, 9.5)]),
            (),
        ),
        (gates.BooleanGate("own parent", "or", [ref("unmixed"), ref("Q", "Q2")]), ("unmixed",)),
        (gates.BooleanGate("twice not", "not", [ref("unmixed", complement=True)]), ()),
        (gates.BooleanGate("alone", "and", [ref("Q", "Q3", "R", complement=True)]), ()),
    ]:
        strategy.add_gate(gate, (*ROOT, *parent))
    assert all(mask.any() for mask in stock_members(strategy, sample).values())
    assert_round_trip(strategy, sample, exported(strategy))


@pytest.mark.slow
@given(
    st.lists(
        st.tuples(*[st.sampled_from([-0.1, 0, 1, 1.1]) | st.floats(0.01, 0.99)] * 2),
        min_size=3,
        max_size=4,
        unique=True,
    )
)
@settings(max_examples=25)
def test_polygons_on_flowjos_scales_keep_their_events_even_past_the_scales_ends(sample, exported, corners):
    strategy = flowkit.GatingStrategy()
    strategy.add_transform("biex", transforms.WSPBiexTransform(width=-100))
    strategy.add_transform("log", transforms.WSPLogTransform(10.5, 4.5))
    axes = [Dimension("A", None, "biex"), Dimension("B", None, "log")]
    strategy.add_gate(gates.PolygonGate("P", axes, np.array(corners) * [4096, 1]), ROOT)
    assert_round_trip(strategy, sample, exported(strategy), misplaced=2)


def test_what_cannot_be_expressed_stops_the_export_with_the_gates_name(tmp_path):
    strategy = flowkit.GatingStrategy()
    strategy.add_transform("biex", transforms.WSPBiexTransform())
    strategy.add_gate(
        gates.EllipsoidGate("Blob", [Dimension(n, None, "biex") for n in "AB"], [1, 1], np.eye(2), 1), ROOT
    )
    line = flowkit.GatingStrategy()
    line.add_gate(gates.PolygonGate("Line", [Dimension("A"), Dimension("B")], [(0, 0), (1, 1)]), ROOT)
    for source, name in (strategy, "Blob"), (line, "Line"):
        with pytest.raises(InputError, match=f"The gate {name} cannot be written"):
            export_gatingml(source, tmp_path / "gates.xml")
    assert not list(tmp_path.iterdir())


def test_a_sample_with_gates_of_its_own_gets_its_own_file(sample, tmp_path):
    session = flowkit.Session(fcs_samples=sample)
    for level, sample_id in (5, None), (500, "s"):
        session.add_gate(gates.RectangleGate("R", [Dimension("A", range_min=level)]), ROOT, sample_id)
    template, own = export_gatingml(session, tmp_path / "gates.xml")
    assert own.name == "gates.s.xml" and load_gatingml(template).get_gate("R").dimensions[0].min == 5
    assert_round_trip(session.gating_strategy, sample, own)


def test_the_exact_form_serves_stock_flowkit_and_comes_back_live(three_classes, tmp_path):
    model = three_classes.aligned_to(tube(tmp_path / "u.fcs", 0.8, seed=2, gains=(0.8, 1.2)))
    source, strategy = tube(tmp_path / "a.fcs", gains=(0.8, 1.2)), drawn_gates()
    add_gate(strategy, model, "Singlets", "Live cells", adopt_children=True)
    add_gate(strategy, model, "Singlets", "Late", cell_class="late")
    (path,) = export_gatingml(strategy, tmp_path / "gates.xml")
    scattergate.annotate_fcs(model, source, tmp_path / "b.fcs")
    assert_round_trip(strategy, flowkit.Sample(tmp_path / "b.fcs"), path)
    loaded = load_gatingml(path)
    assert loaded.get_gate("Live cells").model.alignment == model.alignment
    assert loaded.gate_sample(flowkit.Sample(source)).get_gate_count("Late") > 100

    path.write_text(path.read_text().replace('gating:min="0.5"', 'gating:min="0.9"'))
    with pytest.raises(InputError, match="was edited"):
        load_gatingml(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<!DOCTYPE a [<!ENTITY x SYSTEM "secret.txt">]><a>&x;</a>', "DOCTYPE"),
        ("<a>", "not well-formed"),
        ("<a/>", "neither Gating-ML"),
        ('<Workspace flowJoVersion="10.1"/>', "workspace"),
    ],
)
def test_other_xml_is_refused_without_following_it(tmp_path, content, message):
    (tmp_path / "gates.xml").write_text(content)
    with pytest.raises(InputError, match=message):
        drawn_gate(tmp_path / "gates.xml", "Cells")


@pytest.mark.slow
def test_the_compliance_cases_keep_the_standards_own_members(data, exported):
    folder = data / "workspaces" / "gatingml-compliance"
    sample, compared = flowkit.Sample(folder / "data1.fcs"), set()
    for case in sorted(folder.glob("gml/*.xml")):
        if not valid_gatingml(case):
            continue
        strategy = flowkit.parse_gating_xml(str(case))
        path = exported(strategy)
        assert_round_trip(strategy, sample, path)
        for key, mask in stock_members(flowkit.parse_gating_xml(str(path)), sample).items():
            if case.stem == "gml_all_gates" and (truth := folder / "truth" / f"Results_{key[-1]}.txt").exists():
                compared.add(truth)
                assert np.array_equal(mask, np.loadtxt(truth, dtype=int)), key
                assert np.array_equal(drawn_gate(case, key)(open_sample(folder / "data1.fcs")), mask), key
    assert len(compared) > 45


@pytest.mark.slow
def test_every_workspace_exports_with_the_same_members(data, exported):
    folder, compared = data / "workspaces", 0
    for file in sorted(folder.glob("*/*.wsp")):
        if "dot_gate_name" in file.name:  # FlowKit does not load it.
            continue
        workspace = flowkit.Workspace(str(file), load_missing_file_data=True)
        real = next(file.parent.glob("*.fcs"), None)
        for sample_id in workspace.get_sample_ids(loaded_only=False):
            strategy = workspace.get_gating_strategy(sample_id)
            if strategy.get_gate_ids():
                sample = flowkit.Sample(real) if real else simulated_for(strategy)
                with warnings.catch_warnings(record=True, action="always") as caught:
                    path = exported(workspace, sample_id=sample_id)
                assert_round_trip(strategy, sample, path, sample.event_count // 10_000 if caught else 0)
                compared += 1
    strategy = flowkit.parse_gating_xml(str(folder / "8-colour" / "8_color_ICS.xml"))
    like = flowkit.Workspace(str(folder / "8-colour" / "8_color_ICS.wsp"), load_missing_file_data=True)
    sample = simulated_for(like.get_gating_strategy(like.get_sample_ids(loaded_only=False)[0]))
    assert_round_trip(strategy, sample, exported(strategy))
    assert compared >= 20


def test_flowjos_own_gatingml_is_read_compensated(data):
    folder = data / "workspaces" / "flowsom"
    sample = flowkit.Sample(folder / "68983.fcs")
    found = load_gatingml(folder / "manualGating.xml").gate_sample(sample)
    sample.apply_compensation(sample.metadata["spill"])
    dump, size = (sample.get_channel_events(name, "comp") for name in ("PE-Cy5-A", "FSC-A"))
    inside = (dump >= -1426.76374) & (dump < 1172.78081) & (size >= 43690.667) & (size < 152917.33)
    assert np.array_equal(found.get_gate_membership("ID2057965263"), found.get_gate_membership("ID325928510") & inside)
