import pytest
from hypothesis import given
from hypothesis import strategies as st

from scattergate.files.tables.table import Table


@given(st.integers(0, 10**9), st.integers(1, 4), st.booleans(), st.booleans())
def test_a_number_is_read_in_either_convention(digits, decimals, european, grouped):
    value = digits / 10**decimals
    cells = [f"{value:{',' * grouped}.{decimals}f}", "0.5"]
    cells = [cell.translate(str.maketrans(",.", ".,")) for cell in cells] if european else cells
    assert Table("t", ["a;b", ";".join(cells)], ";").number(cells[0]) == value


@pytest.mark.parametrize("cell", ["24 438,463", "24\N{NO-BREAK SPACE}438,463", "24'438.463", "24 438.463"])
def test_three_decimals_after_a_space_for_thousands_are_decimals(cell):
    assert Table("t", ["a;b", f"{cell};1"], ";").number(cell) == 24_438.463
