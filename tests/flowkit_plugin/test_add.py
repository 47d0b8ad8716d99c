import copy
import pickle
import warnings

import flowkit
import numpy as np
import pytest
from flowkit import Dimension, gates

import scattergate
from benchmarks.workspaces import entry, population, rectangle, workspace
from helpers import stock_members, tube
from scattergate import InputError, ScattergateWarning
from scattergate.files.inputs import open_sample
from scattergate_flowkit import add_gate, check_samples, drawn_gate, plot_gate
from scattergate_flowkit.demo import drawn_gates

SINGLETS = ("root", "Cells", "Singlets")


def above(name, level, channel="FSC-A"):
    return gates.RectangleGate(name, [Dimension(channel, range_min=level)])


def refer(name, operator, *paths):
    return gates.BooleanGate(name, operator, [{"ref": p[-1], "path": p[:-1], "complement": False} for p in paths])


@pytest.fixture
def session(stained):
    return flowkit.Session(drawn_gates(), [flowkit.Sample(path) for path in stained])


@pytest.fixture
def gate_model(singlet_result):
    return singlet_result.model


@pytest.mark.filterwarnings("ignore:These gates still read")
def test_children_of_the_gate_lose_exactly_the_dead_events(session, gate_model):
    session.add_gate(above("Large", 6e4), SINGLETS)
    session.add_gate(above("Large", 8e4), SINGLETS, sample_id="1.fcs")
    session.add_gate(refer("Both", "and", (*SINGLETS, "Large"), (*SINGLETS, "Dye-positive")), SINGLETS)
    halves = [gates.Quadrant("low", ["d"], [(None, 3e4)]), gates.Quadrant("high", ["d"], [(3e4, None)])]
    session.add_gate(
        gates.QuadrantGate("Q", [flowkit.QuadrantDivider("d", "SSC-A", "uncompensated", [3e4])], halves), SINGLETS
    )
    session.add_gate(above("Deep", 5e4), (*SINGLETS, "Q", "low"))
    before = copy.deepcopy(session.gating_strategy)
    session.analyze_samples(use_mp=False)
    add_gate(session, gate_model, parent="Singlets", adopt_children=True)
    with pytest.raises(KeyError):
        session.get_gating_results("0.fcs")
    session.analyze_samples(use_mp=False)
    for name in session.get_sample_ids():
        sample = session.get_sample(name)
        live, old = gate_model.predict(sample) >= gate_model.threshold, stock_members(before, sample)
        assert np.array_equal(session.get_gate_membership(name, "Live"), old[SINGLETS] & live)
        assert len(session.get_gate_events(name, "Live")) == (old[SINGLETS] & live).sum()
        for path in (path for path in old if len(path) > 3):
            assert np.array_equal(session.get_gate_membership(name, path[-1]), old[path] & live), path


@pytest.mark.filterwarnings("ignore:These gates still read")
@pytest.mark.slow
def test_stock_flowkit_runs_it_in_other_processes_and_under_boolean_gates(session, gate_model, monkeypatch):
    add_gate(session, gate_model)
    session.add_gate(refer("Dead", "not", (*SINGLETS, "Live")), SINGLETS)
    session = pickle.loads(pickle.dumps(session))
    session.analyze_samples(use_mp=False)
    alone = session.get_analysis_report()
    monkeypatch.setattr("flowkit._utils.gating_utils._estimate_cpu_count_for_workload", lambda *_: 2)
    monkeypatch.setattr("flowkit._utils.gating_utils.debug", False, raising=False)
    session.analyze_samples(use_mp=True)
    counts = session.get_analysis_report().groupby("gate_name")["count"].sum()
    assert session.get_analysis_report().equals(alone) and counts["Live"] + counts["Dead"] == counts["Singlets"]


def test_it_says_what_a_user_would_miss(session, gate_model):
    session.add_gate(refer("Outside", "not", SINGLETS), ("root",))
    with pytest.warns(ScattergateWarning) as caught:
        add_gate(session, gate_model, parent="Cells", adopt_children=True)
    said = " ".join(str(warning.message) for warning in caught)
    assert all(part in said for part in ("trained in Cells/Singlets", "Outside", "Live/Singlets/Dye-positive"))


@pytest.mark.filterwarnings("error")
def test_replace_hands_over_the_old_gates_children(stained, gate_model):
    strategy = drawn_gates()
    strategy.add_gate(above("Large", 6e4), (*SINGLETS, "Dye-positive"))
    add_gate(strategy, gate_model, parent="root/Cells/Singlets", replace="Dye-positive")
    assert strategy.get_gate_ids()[2:] == [("Live", SINGLETS), ("Large", (*SINGLETS, "Live"))]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"parent": "Single"}, "Use one of its gates: Cells, Cells/Singlets"),
        ({"parent": "Dye-positive"}, "ambiguous"),
        ({"name": "Live/Dead"}, "as a path"),
        ({"name": "Dye-positive"}, "two gates at"),
        ({"replace": "Cells"}, "holds the parent"),
        ({"group": "All"}, "Only a Workspace"),
        ({"cell_class": "early"}, "no gate for the class"),
    ],
)
def test_a_mistake_changes_nothing(session, gate_model, options, message):
    session.add_gate(above("Dye-positive", 1), ("root",))
    before = session.get_gate_hierarchy()
    with pytest.raises(InputError, match=message):
        add_gate(session, gate_model, **options)
    assert session.get_gate_hierarchy() == before


def test_samples_that_fail_are_named_then_and_later(model, tmp_path):
    odd = flowkit.Sample(tube(tmp_path / "odd.fcs", gains=(2, 1)))
    refused = flowkit.Sample(tube(tmp_path / "far.fcs", gains=(0.001, 1), keywords={"$P1V": "90"}))
    with pytest.raises(InputError, match=r"far\.fcs: refused"):
        add_gate(flowkit.Session(fcs_samples=[refused]), model)
    session = flowkit.Session(fcs_samples=[odd])
    with pytest.warns(ScattergateWarning, match=r"odd\.fcs: unfamiliar"):
        add_gate(session, model)
    session.add_samples(refused)
    assert [row["status"] for row in check_samples(session)] == ["unfamiliar", "refused"]
    with pytest.warns(ScattergateWarning, match="FSC-A, FSC-H lies outside"):
        session.analyze_samples("far.fcs")


@pytest.mark.filterwarnings("ignore:These gates still read")
def test_the_models_own_parent_is_found_beside_a_namesake(session, gate_model):
    session.add_gate(above("Singlets", 9e4), ("root",))
    in_singlets = stock_members(session.gating_strategy, session.get_sample("0.fcs"))[SINGLETS]
    assert check_samples(session, gate_model)[0]["parent_events"] == in_singlets.sum()
    add_gate(session, gate_model)
    assert session.find_matching_gate_paths("Live") == [SINGLETS]


def test_the_models_own_parent_is_found_at_another_path(gate_model):
    strategy = flowkit.GatingStrategy()
    strategy.add_gate(above("Singlets", 1e4), ("root",))
    with pytest.warns(ScattergateWarning, match="trained in Cells/Singlets, but its parent here is Singlets"):
        add_gate(strategy, gate_model)
    assert strategy.find_matching_gate_paths("Live") == [("root", "Singlets")]


def test_a_path_serves_as_the_model(session, singlet_model):
    with warnings.catch_warnings(action="ignore"):
        rows = add_gate(session, singlet_model)
    assert rows == check_samples(session, str(singlet_model)) == check_samples(session, scattergate.load(singlet_model))


def test_three_classes_share_out_the_parent(session, three_classes):
    with warnings.catch_warnings(action="ignore"):
        for name in three_classes.classes:
            add_gate(session, three_classes, "Singlets", name, cell_class=name)
    found = stock_members(session.gating_strategy, session.get_sample("0.fcs"))
    assert np.array_equal(sum(found[*SINGLETS, name].astype(int) for name in three_classes.classes), found[SINGLETS])


@pytest.mark.filterwarnings("ignore:These gates still read")
def test_the_plot_shows_the_gates_events_beside_the_drawn_gates(session, gate_model):
    add_gate(session, gate_model)
    plot = plot_gate(session, "0.fcs", x="FSC-H", y="FSC-A")
    layers = {item.label.value: item.renderers[0].data_source.data for item in plot.legend.items}
    assert (
        len(layers["Live"]["x"])
        == stock_members(session.gating_strategy, session.get_sample("0.fcs"))[*SINGLETS, "Live"].sum()
    )
    assert (layers["Singlets"]["x"][0], layers["Singlets"]["y"][0]) == (10e3, 15e3) and "Cells" not in layers


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_on_real_hierarchies_members_are_the_parents_events_above_the_threshold(real_hierarchy):
    source, drawn, path = real_hierarchy
    model, sample = scattergate.load(path), flowkit.Sample(source)
    if drawn.suffix == ".wsp":
        target = flowkit.Workspace(str(drawn), [sample])
    else:
        target = flowkit.Session(str(drawn), sample)
        target.add_gate(above("CD4", 1000, "Alexa Fluor 700-A"), SINGLETS)

    def members():
        strategy = target.get_gating_strategy(sample.id) if drawn.suffix == ".wsp" else target.gating_strategy
        return stock_members(strategy, sample)

    old, parent, live = members(), ("root", *model.card.parent.path), model.predict(sample) >= model.threshold
    add_gate(target, model, parent="Singlets", adopt_children=True)
    new = members()
    assert 0.1 < live.mean() < 0.9 and np.array_equal(new[*parent, "Live"], old[parent] & live)
    assert np.array_equal(
        drawn_gate(drawn, "Singlets")(scattergate.read_inputs(source).entries[0].open_one()), old[parent]
    )
    for key in (key for key in old if len(key) > len(parent)):
        assert np.array_equal(new[*parent, "Live", *key[len(parent) :]], old[key] & live)
    if drawn.suffix == ".wsp":
        target.analyze_samples()
        assert len(plot_gate(target, sample.id).legend.items) == 4
        with pytest.raises(InputError, match='source="raw"'):
            model.predict(target.get_gate_events(sample.id, "Singlets"))
        assert model.predict(target.get_gate_events(sample.id, "Live", source="raw")).min() >= model.threshold


def test_a_file_that_only_shares_a_samples_name_is_named(model, tmp_path):
    drawn_for = open_sample(tube(tmp_path / "monday" / "a.fcs"))
    drawn = workspace(tmp_path / "w.wsp", entry(drawn_for, population("Cells", rectangle(("FSC-A", 0)))))
    for path, is_named in (drawn_for.path, False), (tube(tmp_path / "a.fcs", day=2), True):
        with warnings.catch_warnings(record=True, action="always") as caught:
            add_gate(flowkit.Workspace(str(drawn), [flowkit.Sample(path)]), model, "Cells")
        assert any("a.fcs: the date, time or event count" in str(item.message) for item in caught) == is_named


def test_a_drawn_gate_serves_as_the_name_of_a_parent(session, singlet_model, gates):
    add_gate(session, singlet_model, parent=drawn_gate(gates, "Singlets"), replace=drawn_gate(gates, "Dye-positive"))
    assert session.get_gate_ids()[-1] == ("Live", SINGLETS)
