import pytest

from scattergate import InputError
from scattergate.files.channels import find_channel, plot_pair, scatter_channels, without_log_copies

SCATTER = [
    "FS Lin",
    "FSC-Height",
    "FSC.HLin",
    "SSC1-Area",
    "fsc_a",
    "SS INT LIN",
    "VSSC-A",
    "YSSC-H",
    "FSC 488/10-H",
    "SS Log",
    "BSC-A",
    "LightLoss (Violet)-A",
    "405-SALS(Peak)",
]
OTHERS = ["FL1-A", "CFSE-A", "SSEA4", "FSP1", "Time", "FITC-A", "BSCL2", "RSS-A", "Size (LightLoss (Imaging))", "FSC-T"]


def test_scatter_is_found_under_each_vendors_names():
    assert scatter_channels(SCATTER + OTHERS) == SCATTER


def test_a_log_copy_of_a_linear_channel_is_left_out():
    assert without_log_copies(["SS Lin", "SS Log", "FS Log"]) == ["SS Lin", "FS Log"]


def test_a_channel_is_found_by_what_it_measures():
    assert find_channel("FSC-A", ["SSC-Area", "FSC-Height", "FSC-Area"], [], "x") == 2


def test_two_channels_that_fit_get_a_question():
    with pytest.raises(InputError, match="Which is meant"):
        find_channel("FSC-A", ["FSC-Area", "FS INT"], [], "x")


def test_other_optics_do_not_stand_in_for_a_models_channels():
    assert find_channel("SSC-A", ["FSC-A", "BSC-A"], [], "x") is None
    assert find_channel("FSC-A", ["LightLoss-A", "SSC-A"], [], "x") is None


@pytest.mark.parametrize(
    ("names", "pair"),
    [
        (["BSC-H", "BSC-A", "FSC-H", "FSC-A"], (3, 1)),
        (["LightLoss (Violet)-A", "SSC (Violet)-A", "FSC-A"], (2, 1)),
        (["SSC (Imaging)-A", "LightLoss (Imaging)-H", "LightLoss (Imaging)-A"], (2, 0)),
        (["405-LALS(Area)", "405-SALS(Area)"], (1, 0)),
    ],
)
def test_forward_is_plotted_against_side_scatter(names, pair):
    assert plot_pair(names) == pair
