from pathlib import Path

import pytest

from scattergate.files.conditions import aliquot_keys, amounts, plate
from scattergate.files.entry import Entry


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["0", "20mM", "1M"], [0, 20, 1000]),
        (["30 min", "2 h", "1 Day", "90s"], [1800, 7200, 86_400, 90]),
        (["5 \N{MICRO SIGN}M", "5\N{GREEK SMALL LETTER MU}M", "5 uM", "0.1 mmol/l"], [5, 5, 5, 100]),
        (["0,5 mM", "1,250 mM"], [0.5, 1.25]),
        (["500 ng/mL", "2 ug/ml", "1 mg/L"], [500, 2000, 1000]),
        (["1\N{NO-BREAK SPACE}250 mM", "2'000 mM"], [1250, 2000]),
        (["0", "7.5%", "15 %"], [0, 7.5, 15]),
        (["37°C", "42 °C"], [37, 42]),
        (["0", "2 MOI", "10 MOI"], [0, 2, 10]),
        (["-1", "1e-3", ".5"], [-1, 0.001, 0.5]),
    ],
)
def test_a_columns_amounts_are_on_one_scale(cells, values):
    assert amounts(cells) == values


@pytest.mark.parametrize(
    "cells",
    [
        ["5C", "5B"],
        ["5C", "6C"],
        ["5D", "6H"],
        ["3T3", "4T3"],
        ["20", "1M"],
        ["1 h", "1 mM"],
        ["20mM", "20MM"],
        ["1,000 mM", "10 mM"],
        ["2024-02-14"],
        ["none", "1"],
        ["", "1"],
    ],
)
def test_names_and_mixed_kinds_are_not_amounts(cells):
    assert amounts(cells) is None


@pytest.mark.parametrize(
    ("first", "second", "are_alike"),
    [
        ("1", "1.0", True),
        ("1M", "1000 mM", True),
        ("0.1 M", "100mM", True),
        ("60 min", "1 h", True),
        ("0", "0 mM", True),
        ("1M", "1mM", False),
        ("20mM", "20MM", False),
        ("1 h", "1 min", False),
    ],
)
def test_tubes_share_a_plate_and_a_culture_when_their_amounts_are_equal(first, second, are_alike):
    tubes = [Entry("a", Path(), cfu=0, condition={"treatment": cell}) for cell in (first, second)]
    cultures = aliquot_keys(tubes)
    assert (cultures[0] == cultures[1]) == are_alike
    assert (plate(tubes[0]) == plate(tubes[1])) == are_alike


def test_a_tubes_dye_and_number_do_not_part_it_from_its_aliquot():
    stained = Entry("a", Path(), condition={"strain": "WT", "dye": "PI", "tube": "1"})
    unstained = Entry("b", Path(), stained=False, condition={"strain": "wt", "dye": "", "tube": "2"})
    other = Entry("c", Path(), condition={"strain": "hog1", "dye": "PI", "tube": "3"})
    keys = aliquot_keys([stained, unstained, other])
    assert keys[0] == keys[1] != keys[2]
