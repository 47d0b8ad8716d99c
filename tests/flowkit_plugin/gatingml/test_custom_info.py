import json
from pathlib import Path

import pytest
from lxml import etree

from scattergate import InputError
from scattergate_flowkit import load_gatingml

STORED = Path(__file__).parents[2] / "stored" / "format-1" / "simulated-gates.xml"
SETTINGS = {"cytometer": "C", "serial": "", "trigger": "", "area_scaling": "", "voltages": {"FSC-A": 300}, "gains": {}}
ALIGNMENT = {"reference": "Δhog1.fcs", "factors": [1, 1, 1, 2, 2, 0.5], "settings": SETTINGS, "distance": 0.01}


def stored_with(folder, tag, **attributes):
    """The stored gates, with these attributes on each `tag` element."""
    document = etree.parse(STORED)
    for element in document.iter(tag):
        element.attrib.update(attributes)
    document.write(folder / "gates.xml")
    return folder / "gates.xml"


def test_a_format_1_alignment_comes_back_and_unknown_keys_are_passed_over(tmp_path):
    path = stored_with(tmp_path, "model", alignment=json.dumps(ALIGNMENT | {"from a later release": 1}))
    alignment = load_gatingml(path).get_gate("Live cells").model.alignment
    assert alignment.reference == "Δhog1.fcs"
    assert alignment.factors == [1, 1, 1, 2, 2, 0.5]
    assert alignment.settings.voltages == {"FSC-A": 300}


@pytest.mark.parametrize(
    "attributes",
    [
        {"alignment": "{"},
        {"alignment": json.dumps(ALIGNMENT | {"factors": "high"})},
        {"alignment": json.dumps(ALIGNMENT | {"factors": [1]})},
        {"channels": "[1, 2, 3, 4, 5, 6]"},
        {"channels": '["FSC-A"]'},
    ],
)
def test_a_damaged_model_element_is_refused(tmp_path, attributes):
    with pytest.raises(InputError, match="has gates that cannot be read"):
        load_gatingml(stored_with(tmp_path, "model", **attributes))


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    with pytest.raises(InputError, match=r"gate format 2.*Upgrade"):
        load_gatingml(stored_with(tmp_path, "scattergate", format_version="2"))
