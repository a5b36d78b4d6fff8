# SPDX-License-Identifier: GPL-2.0
"""Short captures, and the search for the wiring."""

import random
import re

import pytest

from wire_captures import (ALL_BITS, commas, found_options, link, reverse,
                           shuffled, through_cable)
from wire_tool import (SHORT, dump_of, encode, listing, packet_list, rows_of,
                       wire)


def decode(rows, *options, status=0):
    return wire("decode", *options, text=dump_of(rows), status=status)


def fixed_packets(count, length):
    chance = random.Random(length)
    return "".join(f"1 {chance.randbytes(length).hex()}\n"
                   for _ in range(count))


def lane_map(result):
    options = found_options(result.stderr)
    return options[-1] if "--lane-map" in options else None


@pytest.fixture(scope="module")
def busy():
    """Rows with a sync word at 2048, their packets, and each one's rows."""
    packets = packet_list(2200, 120)
    rows = link(packets, "--metaframe", 2048)[2048:]
    words = listing(dump_of(rows))
    return rows, list(zip(
        packets.splitlines(keepends=True),
        [int(word[0]) - 1 for word in words if "sop" in word],
        [int(word[0]) - 1 for word in words
         if any(field.startswith("eop=") for field in word)]))


@pytest.mark.parametrize("first, end", [
    (1536, 2560), (1026, 2050), (2048, 3072), (2047, 2060), (1, 2100),
    (2, 2100), (2000, 4096), (2000, 4097), (2000, 4098), (700, 4500)])
def test_a_short_capture_is_read_both_ways_from_its_sync_word(busy, first,
                                                              end):
    rows, packets = busy
    result = decode(rows[first:end])
    # The CRC24 of a packet's Burst word may cover up to 15 words before it.
    surely, perhaps = ("".join(packet for packet, start, last in packets
                               if start >= first + margin and last < end)
                       for margin in (7, 0))
    assert surely and surely in result.stdout and result.stdout in perhaps
    assert "not checked: " in result.stderr


@pytest.mark.parametrize("first, end, unchecked", [
    (1536, 2560, "any CRC32, the metaframe's length"),
    (1, 2100, "the CRC32 of 52 words on each lane"),
    (2000, 4096, "the CRC32 of 48 words on each lane")])
def test_it_says_what_it_could_not_check(busy, first, end, unchecked):
    dump = dump_of(busy[0][first:end])
    assert f"not checked: {unchecked}\n" in wire("decode", text=dump).stderr
    report = wire("summary", text=dump).stdout
    assert report.endswith(f"Not checked: {unchecked}\n")
    assert (" --  " in report) == unchecked.startswith("any")


@pytest.mark.parametrize("bit, fault", [(20, "CRC24 error"),
                                        (64, "lane 2: bits 65:64")])
def test_a_fault_before_the_first_sync_word_is_found(busy, bit, fault):
    rows = [list(row) for row in busy[0][1536:2560]]
    good = decode(rows).stdout.splitlines()
    rows[100][2] ^= 1 << bit
    result = decode(rows, status=1)
    assert fault in result.stderr and not lane_map(result)
    assert 1 <= len(set(good) - set(result.stdout.splitlines())) <= 2


@pytest.mark.parametrize("first, end", [(1536, 2560), (1, 4500)])
def test_a_run_of_errors_is_not_the_start_of_the_link(busy, first, end):
    rows = [list(row) for row in busy[0][first:end]]
    good = decode(rows).stdout.splitlines()
    for row in rows[1950 - first:1956 - first]:
        row[1] ^= 1 << 64
    result = decode(rows, status=1)
    assert f":{1951 - first}: lane 1: bits 65:64" in result.stderr
    assert 1 <= len(set(good) - set(result.stdout.splitlines())) <= 6


def test_a_damaged_diagnostic_word_is_not_the_start_of_the_link(busy):
    rows = [list(row) for row in busy[0][1536:2560]]
    good = decode(rows).stdout
    rows[511][1] ^= 0xff << 40
    assert decode(rows).stdout == good


def test_words_that_cannot_be_read_backwards_are_counted(busy):
    slipped = through_cable(busy[0][1536:2560], skew=[0, 0, 1, 0])
    restarted = rows_of(encode(""))[:300] + [[0] * 4] * 50 + busy[0]
    for rows, least in ((busy[0][1536:1936] + slipped[400:], 400),
                        (restarted, 350)):
        found = re.search(r"not checked: the first (\d+) words",
                          decode(rows).stderr)
        assert found and least <= int(found[1]) < least + 32
    assert "the first" not in decode([[0] * 4] * 300 + busy[0]).stderr


def test_a_capture_with_no_sync_word_says_so(busy):
    result = decode(busy[0][100:1124], status=1)
    assert "trigger on a sync word" in result.stderr and not result.stdout


@pytest.mark.parametrize("seed", range(8))
def test_noise_before_the_link_starts_is_no_fault(busy, seed):
    chance = random.Random(seed)
    noise = [[chance.getrandbits(67) for _ in range(4)] for _ in range(300)]
    for first in 1900, 2048:
        assert decode(noise + busy[0][first:2200]).stdout


def test_a_link_may_start_late_and_its_traffic_later():
    packets = packet_list(20)
    rows = through_cable(rows_of(encode(packets, "--metaframe", 8192,
                                        "--lanes", 3, "--calendar", 0)),
                         [2, 0, 1])
    silence = dump_of([[0, 0, 0]]) * 70000
    result = wire("decode", text=silence + dump_of(
        [[reverse(word, 67) for word in row] for row in rows]))
    assert result.stdout == packets
    assert found_options(result.stderr) == ["--bit-order", "lsb",
                                            "--lane-map", "2,0,1"]


@pytest.mark.parametrize("lanes", range(1, 25))
def test_any_wiring_of_any_number_of_lanes(lanes):
    chance = random.Random(lanes)
    packets = packet_list(12 * lanes, chance.choice([60, 600, 1500]))
    order = shuffled(lanes, lanes)
    invert = [lane for lane in range(lanes) if chance.random() < 0.4]
    skew = [chance.randrange(8 * 67) for _ in range(lanes)]
    rows = link(packets, "--lanes", lanes, "--calendar",
                chance.choice([0, 16, 100, 256]))
    result = decode(through_cable(rows, order, invert, skew))
    assert result.stdout == packets and "cannot tell" not in result.stderr
    assert found_options(result.stderr) == (
        ["--invert", commas(invert)] * bool(invert) +
        ["--skew", commas(each - min(skew) for each in skew)] * (lanes > 1) +
        ["--lane-map", commas(order)] * (order != sorted(order)))


@pytest.mark.parametrize("lanes, burst_max, length, rows", [
    (24, 256, 256, 1024), (24, 256, 9000, 1024), (11, 256, 256, 1024),
    (24, 512, 8192, 1024), (24, 2048, 8192, 4096), (12, 2048, 2048, 1024)])
def test_a_full_link_whose_every_burst_covers_every_lane(lanes, burst_max,
                                                         length, rows):
    packets = fixed_packets(8 * lanes * (rows + 300) // length, length)
    order = shuffled(lanes, length)
    result = decode(through_cable(link(
        packets, "--lanes", lanes, "--burst-max", burst_max, "--calendar", 0,
        "--metaframe", 512)[600:600 + rows], order))
    assert lane_map(result) == commas(order)
    assert result.stdout and result.stdout in packets


@pytest.mark.parametrize("burst_max, rows", [(512, 1024), (2048, 4096)])
def test_a_full_link_of_long_and_unequal_packets(burst_max, rows):
    packets, order = packet_list(rows // 18, 9000), shuffled(24, rows)
    sent = link(packets, "--lanes", 24, "--burst-max", burst_max)
    result = decode(through_cable(sent[99:99 + rows], order))
    assert lane_map(result) == commas(order)
    assert result.stdout and result.stdout in packets


@pytest.mark.parametrize("packet", [bytes(range(256)),
                                    random.Random(1).randbytes(1000)],
                         ids=len)
def test_one_packet_over_and_over(packet):
    packets = f"1 {packet.hex()}\n" * (80000 // len(packet))
    result = decode(through_cable(link(packets, "--lanes", 24),
                                  shuffled(24, 5)))
    assert lane_map(result) == commas(shuffled(24, 5))
    assert result.stdout == packets


@pytest.mark.parametrize("lanes, errors", [(4, 30), (24, 5)])
def test_the_order_is_found_despite_bit_errors(lanes, errors):
    packets, order = packet_list(50 * lanes), shuffled(lanes, 1)
    rows = through_cable(link(packets, "--lanes", lanes), order)
    chance = random.Random(1)
    for _ in range(errors):
        rows[chance.randrange(70, len(rows))][0] ^= 1 << 9
    result = decode(rows, status=1)
    assert lane_map(result) == commas(order)
    assert len(result.stdout.splitlines()) >= 50 * lanes - 2 * errors


@pytest.mark.parametrize("lanes, entries", [(24, 25 * 16), (5, 256), (4, 80)])
def test_idles_tell_the_order_if_the_calendar_visits_each_lane(lanes, entries):
    order = shuffled(lanes, 3)
    result = decode(through_cable(link("", "--lanes", lanes, "--calendar",
                                       entries), order))
    assert lane_map(result) == commas(order)
    assert "cannot tell" not in result.stderr


@pytest.mark.parametrize("lanes, entries", [(4, 256), (4, 16), (24, 0)])
def test_it_says_when_it_cannot_tell(lanes, entries):
    result = decode(through_cable(link("", "--lanes", lanes, "--calendar",
                                       entries), shuffled(lanes, 3)))
    assert "the capture cannot tell --lane-map " in result.stderr


def test_an_order_that_may_fit_by_chance_is_not_taken():
    rows = link(fixed_packets(1, 80), "--lanes", 12, "--calendar", 0)
    result = decode(through_cable(rows, [0, 2, 1, *range(3, 12)]), status=1)
    assert "too few to rule out chance" in result.stderr and not result.stdout


def test_a_missing_lane_is_not_explained_away():
    rows = link(packet_list(50))
    result = decode([row[:3] for row in rows], status=1)
    assert "a lane may be missing" in result.stderr
    result = decode([[*row[:2], 0, row[3]] for row in rows], status=1)
    assert "lane 2: no signal" in result.stderr and not result.stdout


def test_idles_do_not_show_that_a_silent_lane_is_spare():
    result = decode([[*row, 0] for row in link("")], status=1)
    assert "lane 4: no signal" in result.stderr
    assert "give 0,1,2,3 as --lane-map" in result.stderr


def test_a_burst_that_misses_a_silent_lane_does_not_show_that_it_is_spare():
    result = decode([[*row[:3], 0] for row in link("1 0102\n")], status=1)
    assert "lane 3: no signal" in result.stderr
    result = decode([[*row, 0] for row in link(fixed_packets(2, 40))])
    assert lane_map(result) == "0,1,2,3"


@pytest.mark.parametrize("lanes", ["0,1,2,3,3", "0,1,1"])
def test_a_lane_map_may_not_repeat_a_lane(lanes):
    result = decode(link(packet_list(20)), "--lane-map", lanes, status=2)
    assert "twice" in result.stderr and not result.stdout


def test_skew_beyond_a_receivers_reach_is_taken_out():
    packets = packet_list(20)
    rows = through_cable(link(packets, "--metaframe", 512),
                         skew=[0, 9000, 3, 700])
    result = decode(rows)
    assert result.stdout == packets
    assert "a skew of 9000 bits is more than the 8 words" in result.stderr
    assert "skew" not in decode(rows, "--skew", "0,9000,3,700").stderr


def test_options_are_obeyed_even_if_they_are_wrong():
    rows = through_cable(rows_of(encode(packet_list(20), *SHORT)),
                         [1, 0, 2, 3])
    assert "--lane-map 1,0,2,3 fits better" in decode(
        rows, "--lane-map", "0,1,2,3", status=1).stderr
    assert "CRC24 error" in decode(rows, "--no-search", status=1).stderr
    assert "no sync word" in decode(rows, "--bit-order=lsb", status=1).stderr
    rows = [[row[0] ^ ALL_BITS, *row[1:]] for row in rows]
    assert "lane 0: polarity is inverted" in decode(rows, "--invert", "none",
                                                    status=1).stderr
