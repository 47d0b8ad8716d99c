import json

import flowkit
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import fcs_bytes, tube
from scattergate import InputError
from scattergate.files.channels import find_channel, scatter_channels, without_log_copies
from scattergate.files.fcs.read import read_data_sets
from scattergate.files.fcs.text import Text
from scattergate.files.inputs import open_sample, read_inputs

TEN = np.arange(20, dtype="<u2")


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    path = tmp_path_factory.mktemp("fcs") / "a.fcs"

    def write_and_open(content):
        path.write_bytes(content)
        return open_sample(path)

    return write_and_open


def everything(sample):
    return sample.read(range(len(sample.channels)), 0, sample.event_count, float)


@given(
    st.data(), st.lists(st.sampled_from([8, 16, 24, 32]), min_size=2, max_size=5), st.sampled_from(["big", "little"])
)
def test_integers_of_any_width_and_order_come_back(opened, data, bits, order):
    rows = data.draw(st.lists(st.tuples(*(st.integers(0, 2**width - 1) for width in bits)), max_size=8))
    stored = b"".join(value.to_bytes(width // 8, order) for row in rows for value, width in zip(row, bits, strict=True))
    sample = opened(fcs_bytes(stored, bits, order="4,3,2,1" if order == "big" else "1,2,3,4"))
    assert everything(sample).tolist() == [list(row) for row in rows]


@given(
    st.dictionaries(st.from_regex(r"[A-Z$]{1,6}", fullmatch=True), st.text(min_size=1), max_size=5),
    st.sampled_from("/|\\\f"),
)
def test_keywords_survive_any_delimiter_in_their_values(values, delimiter):
    values = {key.replace("$", "") + str(number): value for number, (key, value) in enumerate(values.items())}
    written = bytes(Text(delimiter.encode()).with_values(values))
    assert Text.parse(written).keywords() == {key.lower(): value for key, value in values.items()}


def test_a_file_cut_at_any_byte_gives_a_clear_error(opened):
    whole = fcs_bytes(TEN.tobytes(), [16, 16])
    for length in range(len(whole)):
        with pytest.raises(InputError, match=r"a\.fcs is (empty|cut short)"):
            opened(whole[:length])


@settings(max_examples=600)
@given(st.lists(st.tuples(st.integers(0, 270), st.sampled_from(b"0189-/ $,.e\0\xff")), min_size=1, max_size=3))
def test_a_damaged_header_is_read_or_refused_but_never_crashes(opened, damage):
    content = bytearray(fcs_bytes(TEN.tobytes(), [16, 16]))
    for position, byte in damage:
        content[position] = byte
    try:
        sample = opened(bytes(content))
        assert everything(sample).shape == (sample.event_count, len(sample.channels))
    except InputError as error:
        assert "a.fcs" in str(error)


@pytest.mark.parametrize(
    "fault",
    [
        {"header": (0, 1), "text": {"$ENDDATA": 2088}},
        {"header": (0, -1)},
        {"text": {"$BEGINDATA": 2054, "$ENDDATA": 2093}},
        {"header": (6, 6)},
        {"text": {"$P1S": "", "$P2N": "SSC-A"}},
        {"text": {"$TOT": ""}, "base": "2.0"},
    ],
)
def test_known_faults_in_offsets_and_keywords_do_not_shift_the_events(opened, fault):
    sample = opened(fcs_bytes(TEN.tobytes(), [16, 16], **fault) + b"trailing vendor data")
    assert (sample.channels, everything(sample).ravel().tolist()) == (["FSC-A", "SSC-A"], list(range(20)))


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"count": 10**12}, "promises 1,000,000,000,000 events"),
        ({"count": 4}, "disagree"),
        ({"gap": 10, "header": (2, 2)}, "disagree"),
        ({"text": {"$PAR": 10**9}}, "limit is 2,000"),
        ({"kind": "A"}, "not supported"),
        ({"order": "3,4,1,2"}, "byte order"),
    ],
)
def test_what_cannot_be_read_with_certainty_is_refused(opened, fault, message):
    with pytest.raises(InputError, match=message):
        opened(fcs_bytes(TEN.tobytes(), [16, 16], **fault) + b"trailing vendor data")


def test_masked_bits_logs_and_gains_give_raw_units(opened):
    stored = np.array([0x8000 + 512, 100, 7], "<u2").tobytes()
    scales = {"$P1R": 1024, "$P1E": "4,0", "$P2G": 4, "$P3G": 0}
    assert everything(opened(fcs_bytes(stored, [16] * 3, text=scales))).tolist() == [[100, 25, 7]]


def test_a_plate_file_is_one_sample_a_well(tmp_path):
    size = len(fcs_bytes(TEN.tobytes(), [16, 16]))
    wells = [({"$WELLID": "A01", "$NEXTDATA": size}, TEN), ({"$WELLID": "B02"}, TEN + 100)]
    (tmp_path / "plate.FCS").write_bytes(b"".join(fcs_bytes(v.tobytes(), [16, 16], text=t) for t, v in wells))
    (tmp_path / "sheet.csv").write_text("file,well\nplate.fcs,b2\n")
    (entry,) = read_inputs(tmp_path).entries
    assert [sample.name[-13:] for sample in entry.open()] == ["plate.FCS#A01", "plate.FCS#B02"]
    assert everything(open_sample(tmp_path / "sheet.csv"))[0, 0] == 100


def test_scatter_is_found_under_each_vendors_names():
    scatter = [
        "FS Lin",
        "FSC-Height",
        "FSC.HLin",
        "SSC1-Area",
        "fsc_a",
        "SS INT LIN",
        "VSSC-A",
        "FSC 488/10-H",
        "SS Log",
    ]
    assert scatter_channels([*scatter, "FL1-A", "CFSE-A", "SSEA4", "FSP1", "Time", "FITC-A"]) == scatter
    assert without_log_copies(["SS Lin", "SS Log", "FS Log"]) == ["SS Lin", "FS Log"]
    assert find_channel("FSC-A", ["SSC-Area", "FSC-Height", "FSC-Area"], [], "x") == 2
    with pytest.raises(InputError, match="Which is meant"):
        find_channel("FSC-A", ["FSC-Area", "FS INT"], [], "x")


def test_a_large_file_is_read_the_same_in_blocks(tmp_path):
    path = tube(tmp_path / "a.fcs", events=40_000)
    sample, rows = open_sample(path), np.array([0, 16_383, 16_384, 39_999])
    assert np.array_equal(sample.take([3, 0], rows), flowkit.Sample(path).get_events("raw")[rows][:, [3, 0]])


def test_every_instruments_scatter_matches_an_independent_decoder(data):
    expected = pd.read_csv(data / "instruments" / "expected-scatter.csv")
    assert set(expected.file) == {path.name for path in data.glob("instruments/*") if path.suffix != ".csv"}
    for (name, position), channels in expected.groupby(["file", "dataset"]):
        sample = read_data_sets(data / "instruments" / name, name)[position]
        assert sample.scatter == channels.PnN.tolist()
        for row in channels.fillna({"PnG": 1}).itertuples():
            stored = sample.read([sample.column(row.PnN)], 0, sample.event_count, float) * (row.PnG or 1)
            decades, start = map(float, row.PnE.split(","))
            stored = np.log10(stored / (start or 1)) * row.PnR / decades if decades else stored
            assert np.percentile(stored, [0, 50, 100]) == pytest.approx([row.min, row.median, row.max], 1e-5, 1e-6)


@pytest.mark.filterwarnings("ignore")
def test_units_are_flowkits_on_every_file_that_it_reads(data):
    compared = 0
    for path in data.glob("instruments/*.fcs"):
        try:
            theirs = flowkit.Sample(path).get_events("raw")
        except Exception:
            continue
        compared += 1
        assert np.array_equal(everything(open_sample(path)), theirs, equal_nan=True), path.name
    assert compared >= 15


def test_an_lmd_file_is_one_sample(data, cli):
    facts = json.loads(cli("inspect", data / "instruments" / "beckman_gallios.lmd", "--json")[1])
    assert (facts["events"], facts["scatter_channels"]) == (26_383, ["FS INT LIN", "SS INT LIN"])
