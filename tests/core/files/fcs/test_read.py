import flowkit
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.files import instruments
from helpers import fcs_bytes, tube
from scattergate import InputError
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


def test_a_file_cut_at_any_byte_gives_a_clear_error(folder):
    whole = fcs_bytes(TEN.tobytes(), [16, 16])
    for length in range(len(whole)):
        with pytest.raises(InputError, match=r"a\.fcs is (empty|cut short)"):
            open_sample(folder.write(f"{length}a.fcs", whole[:length]))


@settings(max_examples=300)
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


BEHIND = b"vendor's own data"


@pytest.mark.parametrize(
    ("start_shift", "end", "tail"),
    [
        (0, 0, b""),
        (0, 0, BEHIND),
        (0, 99_999_999, BEHIND),
        (0, 40, b""),
        (0, 2063, b""),
        (0, 2063, b"00000000"),
        (0, 2090, BEHIND),
        (0, 2187, b" " * 100 + BEHIND),
        (6, 2087, b""),
        (-1, 2087, b""),
        (-6, 2087, b"00000000"),
        (-2048, 0, b""),
        (50_000, 90_000, b""),
    ],
)
def test_offsets_that_are_plainly_wrong_yield_to_the_count(opened, start_shift, end, tail):
    values = np.arange(20, dtype="<u2") + 0x4141
    text = {"$BEGINDATA": 2048 + start_shift, "$ENDDATA": end}
    content = fcs_bytes(values.tobytes(), [16, 16], header=(start_shift, end - 2087), text=text)
    # Here TEXT ends on its delimiter, with no padding.
    content = content[:2047] + b"/" + content[2048:]
    assert everything(opened(content + tail)).ravel().tolist() == values.tolist()


@pytest.mark.parametrize("tail", [bytes(8), b" " * 400, b"00000000", BEHIND * 2])
def test_a_count_that_is_too_high_does_not_turn_what_follows_into_events(opened, tail):
    with pytest.raises(InputError, match="disagree"):
        opened(fcs_bytes(TEN.tobytes(), [16, 16], count=12) + tail)


@given(st.integers(-60, 60), st.integers(-60, 60), st.sampled_from([b"", b"00000000", b" " * 30]))
def test_one_wrong_offset_never_shifts_the_events(opened, shift, gap, tail):
    values = np.arange(20, dtype="<u2") + 0x4141
    gap = max(gap, 0)
    for start, end in ((shift, 0), (0, shift)):
        text = {"$BEGINDATA": 2048 + gap + start, "$ENDDATA": 2087 + gap + end}
        try:
            sample = opened(fcs_bytes(values.tobytes(), [16, 16], header=(start, end), text=text, gap=gap) + tail)
        except InputError:
            continue
        assert everything(sample).ravel().tolist() == values.tolist()


@pytest.mark.parametrize(("bits", "size"), [(10, 2), (12, 2), (18, 3), (20, 4)])
def test_odd_widths_that_are_stored_in_whole_bytes_are_read(opened, bits, size):
    values = [0, 1, 513, 2**bits - 1]
    flag = 1 << bits
    stored = b"".join((value | flag).to_bytes(size, "little") for value in values)
    widths = {"$P1B": bits, "$P2B": bits, "$P1R": 2**bits}
    assert everything(opened(fcs_bytes(stored, [8 * size] * 2, text=widths))).ravel().tolist() == values


def test_packed_bits_are_refused_and_not_read_as_whole_bytes(opened):
    packed = fcs_bytes(bytes(range(25)), [16, 16], count=10, text={"$P1B": 10, "$P2B": 10})
    with pytest.raises(InputError, match="parts of bytes"):
        opened(packed + bytes(range(15)))


@pytest.mark.parametrize("keywords", [{"$P1E": "4.5,1"}, {"$P1E": "log"}, {"$P1R": "NA", "$P2R": ""}, {"$P1G": "NA"}])
def test_floats_are_linear_whatever_their_amplification_and_range(opened, keywords):
    stored = np.array([1500.5, -3], "<f4").tobytes()
    assert everything(opened(fcs_bytes(stored, [32, 32], kind="F", text=keywords))).tolist() == [[1500.5, -3]]


def test_flowkits_log_reading_of_floats_is_not_passed_on(tmp_path):
    path = tube(tmp_path / "a.fcs", events=10, keywords={"$P1E": "4.5,1"})
    with pytest.raises(InputError, match="FlowKit has read FSC-A as log-amplified"):
        open_sample(flowkit.Sample(path)).events(["FSC-A"])


@pytest.mark.parametrize("limit", ["NA", "0", "-1", ""])
def test_linear_integers_without_a_range_keep_all_bits(opened, limit):
    stored = np.array([65_000, 7], "<u2").tobytes()
    assert everything(opened(fcs_bytes(stored, [16, 16], text={"$P1R": limit}))).tolist() == [[65_000, 7]]


@pytest.mark.parametrize("keywords", [{"$P2E": "4,0", "$P2R": "NA"}, {"$P2E": "4,0,1,0"}, {"$P2G": "2,5"}])
def test_a_channel_of_unknown_scale_is_refused_and_the_others_are_read(opened, keywords):
    sample = opened(fcs_bytes(TEN.tobytes(), [16, 16], text=keywords))
    assert sample.events(["FSC-A"])[1] == 2
    with pytest.raises(InputError, match="scale of SSC-A is unknown"):
        sample.events(["SSC-A"])


@pytest.mark.parametrize("between", [b"", b"00000000", BEHIND * 500])
def test_files_that_were_joined_are_a_sample_each(tmp_path, between):
    first = fcs_bytes(TEN.tobytes(), [16, 16], base="2.0")
    (tmp_path / "a.fcs").write_bytes(first + between + fcs_bytes((TEN + 100).tobytes(), [16, 16]))
    samples = read_inputs(tmp_path).entries[0].open()
    assert {sample.name: everything(sample)[0, 0] for sample in samples} == {"a.fcs#1": 0, "a.fcs#2": 100}


def test_an_lmds_second_copy_is_not_another_sample(tmp_path):
    size = len(fcs_bytes(TEN.tobytes(), [16, 16]))
    first = fcs_bytes(TEN.tobytes(), [16, 16], base="2.0", text={"$NEXTDATA": size, "$P1V": 300})
    (tmp_path / "a.lmd").write_bytes(first + fcs_bytes(TEN.tobytes(), [16, 16]))
    assert open_sample(tmp_path / "a.lmd").keywords["p1v"] == "300"


def test_masked_bits_logs_and_gains_give_raw_units(opened):
    stored = np.array([0x8000 + 512, 100, 7], "<u2").tobytes()
    scales = {"$P1R": 1024, "$P1E": "4,0", "$P2G": 4, "$P3G": 0}
    assert everything(opened(fcs_bytes(stored, [16] * 3, text=scales))).tolist() == [[100, 25, 7]]


def test_a_large_file_is_read_the_same_in_blocks(tmp_path):
    path = tube(tmp_path / "a.fcs", events=40_000)
    sample, rows = open_sample(path), np.array([0, 16_383, 16_384, 39_999])
    assert np.array_equal(sample.take([3, 0], rows), flowkit.Sample(path).get_events("raw")[rows][:, [3, 0]])


def test_every_instruments_scatter_matches_an_independent_decoder(data):
    expected = pd.read_csv(data / "instruments" / "expected-scatter.csv")
    assert set(expected.file) == {path.name for path in data.glob("instruments/*") if path.suffix != ".csv"}
    assert instruments()["agreeing"] == len(expected)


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
