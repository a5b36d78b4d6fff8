# SPDX-License-Identifier: GPL-2.0
"""The forms in which transceivers give their words."""

import pytest

from wire_captures import (as_buses, cut_up, descrambled, found_options,
                           gearbox, ila_csv, link, raw_words, through_cable,
                           vcd, with_reset)
from wire_tool import dump_of, packet_list, rows_of, vector, wire

PACKETS = packet_list(30, 300)
FRAMING = ("sync", "state", "skip", "diagnostic")


@pytest.fixture(scope="module")
def rows():
    return link(PACKETS)


@pytest.fixture(scope="module")
def miswired(rows):
    return through_cable(rows, [2, 0, 3, 1], {1}, [5, 200, 33, 91])


def assert_found(text, packets=PACKETS):
    """The options that it prints are all that it needs."""
    first = wire("decode", text=text)
    second = wire("decode", *found_options(first.stderr), text=text)
    assert first.stdout == second.stdout == packets
    assert found_options(second.stderr) == []
    return " ".join(found_options(first.stderr))


@pytest.mark.parametrize("lsb_first", [False, True])
@pytest.mark.parametrize("width", [20, 32, 40, 64, 67])
def test_raw_words(miswired, width, lsb_first):
    capture = raw_words(miswired, width, lsb_first)
    for each in capture, as_buses(capture):
        found = assert_found(ila_csv(each))
        assert found.endswith("--bit-order lsb " * lsb_first + "--invert 1 "
                              "--skew 0,195,28,86 --lane-map 2,0,3,1")
    assert width == 67 or found.startswith(f"--lanes 4 --width {width}")


@pytest.mark.parametrize("width, port", [(16, 16), (80, 80), (67, 72)])
def test_any_other_width_can_be_given(miswired, width, port):
    capture = as_buses(raw_words(miswired, width, True), {width: port})
    assert wire("decode", "--width", width,
                text=vcd(capture)).stdout == PACKETS


def test_another_cores_lane_in_words_of_20_bits():
    path = vector("cookbook_lane_bits.txt")
    words = [row[0] for row in rows_of("".join(
        line for line in path.open() if not line.startswith("#")))]
    report = wire("summary", text=vcd({"data": (20, cut_up(words, 20, 13))}))
    assert "scrambler       100    0     00" in report.stdout


@pytest.mark.parametrize("header_reversed", [False, True])
@pytest.mark.parametrize("data_reversed", [False, True])
@pytest.mark.parametrize("width", [32, 64])
def test_a_gearbox_with_its_pauses(rows, width, data_reversed,
                                   header_reversed):
    capture = gearbox(through_cable(rows, [3, 1, 0, 2], {2}), width,
                      data_reversed, header_reversed, pause=0x1234)
    for each in with_reset(capture), as_buses(capture, {64: 128, 3: 6, 1: 2}):
        found = assert_found(vcd(each))
        assert ("--bit-order lsb" in found) == data_reversed
        assert ("--header-order lsb" in found) == header_reversed


def test_a_gearbox_that_has_not_slipped_to_the_words(miswired):
    assert_found(ila_csv(gearbox(miswired)))


def test_a_pause_that_holds_the_data_needs_no_valid_signal(rows):
    assert_found(ila_csv({name: signal for name, signal
                          in gearbox(rows).items() if "valid" not in name}))


def test_lanes_may_leave_reset_at_different_times(rows):
    capture = gearbox(rows, pause=0)
    capture["gt2_rxdatavalid"][1][:50] = [0] * 50
    assert_found(vcd(capture))


def test_a_lane_that_stops_is_a_fault(rows):
    capture = gearbox(rows)
    capture["gt2_rxdatavalid"][1][90:] = [0] * len(rows)
    assert "lane 2: word lock lost" in wire("decode", text=vcd(capture),
                                            status=1).stderr


@pytest.mark.parametrize("deleted", [(), ("skip",), FRAMING[1:], FRAMING])
def test_descrambled_words(rows, deleted):
    capture = descrambled(dump_of(rows), deleted)
    capture["rx_parallel_data1"], capture["rx_parallel_data3"] = (
        capture["rx_parallel_data3"], capture["rx_parallel_data1"])
    capture["rx_control1"], capture["rx_control3"] = (
        capture["rx_control3"], capture["rx_control1"])
    for each in with_reset(capture), as_buses(capture, {64: 128, 10: 20}):
        assert assert_found(vcd(each)).endswith(
            "--descrambled --lane-map 0,3,2,1")
    report = wire("summary", text=vcd(capture)).stdout
    assert "the scrambling" in report
    assert ("any CRC32" in report) == bool(deleted)
    assert ("the skew" in report) == ("sync" in deleted)


def test_descrambled_words_are_deskewed_and_listed(rows):
    capture = descrambled(dump_of(rows))
    listed = wire("words", text=ila_csv(capture)).stdout.splitlines()
    assert [line.split()[1:] for line in listed] == [
        line.split()[1:] for line
        in wire("words", text=dump_of(rows)).stdout.splitlines()]
    for name in "rx_parallel_data2", "rx_control2":
        capture[name][1][:0] = [0] * 3
    assert "--skew 0,0,201,0" in assert_found(vcd(capture))


@pytest.mark.parametrize("width, mask", [(2, 3), (3, 7), (10, 0xff)])
def test_descrambled_words_need_no_status_bits(rows, width, mask):
    assert_found(vcd({
        name: (width, [value & mask for value in values])
        if "control" in name else (bits, values)
        for name, (bits, values) in descrambled(dump_of(rows)).items()}))


@pytest.mark.parametrize("signal, flipped, faults", [
    ("parallel_data", 1 << 30, ["CRC24 error", "lane 1: CRC32 error"]),
    ("control", 1 << 8, ["sample 90: lane 1: the transceiver reports an err"]),
    ("control", 1 << 9, ["sample 90: lane 1: the transceiver has lost lock"]),
    ("control", 1, ["sample 90: lane 1: bits 65:64 are neither"]),
])
def test_faults_in_descrambled_words(rows, signal, flipped, faults):
    capture = descrambled(dump_of(rows))
    capture[f"rx_{signal}1"][1][90] ^= flipped
    result = wire("decode", text=ila_csv(capture), status=1)
    assert all(fault in result.stderr for fault in faults)
    assert set(result.stdout.splitlines()) <= set(PACKETS.splitlines())
