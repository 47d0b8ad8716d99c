import numpy as np
import pytest

import scattergate
from helpers import frame, labelled
from scattergate import InputError


def large(sample):
    return sample.events(["FSC-A"])[:, 0] > 30_000


def test_a_plain_function_is_a_parent_and_the_model_records_its_name():
    table = labelled()
    model = scattergate.train(table, label="state", live="alive", parent=large).model
    assert model.card.parent.path == ["large"]
    assert model.apply(table, parent=large)[0]["parent_events"] == np.count_nonzero(table["FSC-A"] > 30_000)


def test_a_function_must_give_one_boolean_an_event(model):
    with pytest.raises(TypeError, match="one boolean an event"):
        model.apply(frame(0.5), parent=lambda sample: np.ones(sample.event_count))


@pytest.mark.parametrize(
    ("call", "argument"),
    [
        (lambda model, table: model.apply(table, parent="Singlets"), "parent"),
        (lambda model, table: model.aligned_to(table, parent="Singlets"), "parent"),
        (lambda model, table: scattergate.write_clr(model, table, "unwritten.csv", parent="Singlets"), "parent"),
        (lambda model, table: scattergate.train(table, dye="FL1-A", parent="Singlets"), "parent"),
        (lambda model, table: scattergate.evaluate(model, table, live_gate="Singlets"), "live_gate"),
    ],
)
def test_a_gates_name_alone_is_told_how_to_become_a_gate(model, call, argument):
    with pytest.raises(InputError, match=rf"Pass {argument}=scattergate_flowkit.drawn_gate\(file, name\)"):
        call(model, frame(0.5))
