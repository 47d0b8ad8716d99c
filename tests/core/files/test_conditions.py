import pytest

from scattergate.files.conditions import amounts


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["0", "20mM", "1M"], [0, 20, 1000]),
        (["30 min", "2 h", "1 Day", "90s"], [1800, 7200, 86_400, 90]),
        (["5 \N{MICRO SIGN}M", "5\N{GREEK SMALL LETTER MU}M", "5 uM", "0.1 mmol/l"], [5, 5, 5, 100]),
        (["0,5 mM", "1,250 mM"], [0.5, 1.25]),
        (["500 ng/mL", "2 ug/ml", "1 mg/L"], [500, 2000, 1000]),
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
