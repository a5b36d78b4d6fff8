# SPDX-License-Identifier: GPL-2.0
"""ilkn-wire encode and decode."""

import pytest

from wire_tool import (SHORT, dump_of, encode, listing, packet_list, rows_of,
                       vector, wire)

SYNC = 0x278F678F678F678F6
ALL_BITS = (1 << 67) - 1
PACKETS = packet_list(20)


@pytest.mark.parametrize("options", [
    "",
    "--lanes 1 --metaframe 16 --burst-max 64",
    "--lanes 7 --metaframe 101 --burst-max 256 --burst-min 64",
    "--lanes 24 --metaframe 33 --burst-max 2048 --burst-short 128",
    "--lanes 2 --metaframe 8192 --rate 10 --calendar 0",
])
def test_round_trip(options: str) -> None:
    packets = packet_list(60, 3000) + "255 " + "5a" * 65536 + "\n"
    result = wire("decode", text=encode(packets, *options.split()))
    assert (result.stdout, result.stderr) == (packets, "")


def test_dump_is_whole_metaframes_from_a_sync_word() -> None:
    rows = rows_of(encode(PACKETS))
    assert len(rows) % 2048 == 0
    for row in rows[::2048]:
        assert len(row) == 4
        assert set(row) <= {SYNC, SYNC ^ ALL_BITS ^ 3 << 64}


def test_no_packets_still_lock() -> None:
    assert wire("decode", text=encode("# none\n", *SHORT)).stdout == ""


def test_sixteen_bit_channels() -> None:
    packets = "65535 01\n256 02\n"
    option = ("--multi-use", "channel")
    dump = encode(packets, *SHORT, *option)
    assert wire("decode", *option, text=dump).stdout == packets


def test_other_peoples_lane() -> None:
    lines = vector("packets.txt").read_text().splitlines(keepends=True)
    expected = "".join(line for line in lines if not line.startswith("#"))
    for options in (), ("--metaframe", 32):
        result = wire("decode", *options, vector("lane1_mf32.txt"))
        assert (result.stdout, result.stderr) == (expected, "")


def test_other_peoples_faults() -> None:
    assert wire("decode", vector("cookbook_lane_bits.txt")).stderr == ""
    faults = wire("decode", vector("cookbook_lane_bits_err.txt"),
                  status=1).stderr
    assert faults.count("bad sync word") == 5
    assert faults.count("scrambler lock lost") == 1


@pytest.mark.parametrize("lines", [1, 37, 63, 100])
def test_dump_may_start_inside_a_metaframe(lines: int) -> None:
    dump = dump_of(rows_of(encode(PACKETS, *SHORT))[lines:])
    assert wire("decode", text=dump).stdout == PACKETS


def test_dump_may_have_any_bit_offset_and_skew() -> None:
    rows = rows_of(encode(PACKETS, *SHORT))
    delays = [1, 66, 67 * 4, 67 * 8]
    lanes = ["0" * delay + "".join(f"{row[lane]:067b}" for row in rows)
             for lane, delay in enumerate(delays)]
    dump = dump_of([[int(bits[at:at + 67], 2) for bits in lanes]
                    for at in range(0, 67 * len(rows), 67)])
    assert wire("decode", text=dump).stdout == PACKETS


def test_capture_of_a_busy_link_has_no_faults() -> None:
    packets = packet_list(40, 9000)
    rows = rows_of(encode(packets, *SHORT))
    result = wire("decode", text=dump_of(rows[900:-1000]))
    assert len(result.stdout) > 50000 and result.stdout in packets
    assert "packets that began before lock" in result.stderr
    assert "the dump ends inside a packet" in result.stderr


def test_flipped_bit_is_reported_and_costs_one_packet() -> None:
    packets = ["1 " + "11" * 64, "2 " + "22" * 64, "3 " + "33" * 64]
    dump = encode("\n".join(packets), *SHORT, "--burst-short", 128)
    line, lane = next(map(int, word[:2]) for word in listing(dump)
                      if word[2] == "22" * 8)
    rows = rows_of(dump)
    rows[line - 1][lane] ^= 1 << 20
    result = wire("decode", text=dump_of(rows), status=1)
    assert result.stdout.splitlines() == [packets[0], packets[2]]
    assert f"stdin:{line + 2}: CRC24 error" in result.stderr
    assert f"lane {lane}: CRC32 error" in result.stderr


@pytest.mark.parametrize("option, fault", [
    ("--burst-max=64", "a burst is longer than BurstMax, 64"),
    ("--burst-short=256", "Burst words are closer than BurstShort, 256"),
    ("--calendar=16", "does not fit a calendar of 16 entries"),
    ("--metaframe=128", "lane 0: the metaframe is 64 words, not 128"),
    ("--invert=2", "lane 2: polarity is inverted"),
    ("--lane-map=1,0,2,3", "CRC24 error"),
])
def test_mismatch_is_named(option: str, fault: str) -> None:
    dump = encode(PACKETS, *SHORT)
    assert fault in wire("decode", option, text=dump, status=1).stderr


def test_miswired_dump_can_be_put_right() -> None:
    rows = [[row[2], row[1] ^ ALL_BITS, 0, row[0]]
            for row in rows_of(encode(PACKETS, *SHORT, "--lanes", 3))]
    result = wire("decode", "--no-search", text=dump_of(rows), status=1)
    assert "lane 2: no signal" in result.stderr
    result = wire("decode", text=dump_of(rows))
    assert "--invert 1 --lane-map 3,1,0\n" in result.stderr
    assert result.stdout == PACKETS
    assert wire("decode", "--lane-map=3,1,0", "--invert=1",
                text=dump_of(rows)).stdout == PACKETS


def test_no_lock() -> None:
    rows = rows_of(encode(PACKETS, *SHORT))
    skewed = [[early[0], late[1]] for early, late in zip(rows[20:], rows)]
    for dump, cause in (("", "the dump has no words"),
                        (dump_of(rows[:20]), "no word lock"),
                        (dump_of(rows[:200]), "four evenly spaced sync"),
                        (dump_of(skewed), "a skew of 1340 bits")):
        assert cause in wire("decode", "--no-search", text=dump,
                             status=1).stderr
    assert "the dump has no words" in wire("decode", status=1).stderr
