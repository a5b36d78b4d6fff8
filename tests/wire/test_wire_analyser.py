# SPDX-License-Identifier: GPL-2.0
"""ilkn-wire words and summary, and pcap in both directions."""

import struct
import subprocess
from pathlib import Path

from wire_tool import (PROGRAM, SHORT, dump_of, encode, listing, rows_of,
                       wire)

UDP_FRAME = ("020000000002" "020000000001" "0800"
             "4500001e0000000040110000" "c0000201" "c0000202"
             "04d2162e000a0000" "6869")


def test_words_show_their_fields() -> None:
    words = listing(encode("9 0102030405060708090a\n", *SHORT, "--lanes", 1))
    at = next(i for i, word in enumerate(words) if word[3] == "burst")
    assert [word[3] for word in words[at - 4:at + 4]] == [
        "diagnostic", "sync", "state", "skip", "burst", "data", "data", "idle"]
    assert {"lane-healthy=1", "link-healthy=1"} < set(words[at - 4])
    assert {"channel=9", "sop", "calendar=ffff"} < set(words[at])
    assert words[at + 2][:3] == [str(at + 3), "0", "090a000000000000"]
    assert "eop=2" in words[at + 3]


def test_words_are_decoded_in_a_dump_too_short_for_lock() -> None:
    rows = rows_of(encode("", *SHORT, "--lanes", 1))[63:68]
    assert [word[3] for word in listing(dump_of(rows))] == [
        "diagnostic", "sync", "state", "skip", "idle"]
    lines = wire("words", "--no-search", text=dump_of(rows),
                 status=1).stdout.splitlines()
    assert [line.split()[3] for line in lines] == [
        "scrambled", "sync", "state", "skip", "idle"]
    assert all(line.endswith("(no lock)") for line in lines)


def test_burst_min_shows_on_the_wire() -> None:
    dump = encode("0 " + "00" * 513, *SHORT, "--burst-min", 64)
    kinds = "".join(word[3][0] for word in listing(dump)
                    if word[3] in ("burst", "data"))
    assert [len(data) for data in kinds.split("b")[1:]] == [32, 24, 9]


def test_summary() -> None:
    packets = f"3 {'00' * 256}\n" * 5000 + "4 00\n"
    dump = encode(packets, "--metaframe", 100, "--calendar", 40)
    # Most of the Idles before the first packet are left out.
    report = wire("summary", text=dump_of(rows_of(dump)[900:])).stdout
    assert report.count("scrambler       100    0     11") == 4
    for fact in ("Bursts: 5001", "longest 256", "5001 good, 0 dropped",
                 "channel 3: 5000 packets, 1280000 bytes",
                 "every 3 control words, so 33 to 48 entries",
                 "always XON: 0-39\n", "always XOFF: 40-47\n",
                 "4.0% metaframe"):
        assert fact in report
    best = 100 * 64 / 67 * 96 / 100 * 32 / 33
    efficiency = float(report.split("good packets are ")[1].split("%")[0])
    assert best - 2 < efficiency <= best


def test_memory_does_not_grow_with_the_input() -> None:
    script = ('ulimit -d 20000; yes "1 $1" | head -n 25000 | '
              '"$0" encode | "$0" summary')
    report = subprocess.check_output(
        ["sh", "-c", script, PROGRAM, "ab" * 1000], text=True, timeout=100)
    assert "25000 packets, 25000000 bytes" in report


def write_pcap(path: Path, packets: str, *options: str) -> None:
    path.write_bytes(subprocess.check_output(
        [PROGRAM, "decode", "--pcap", *options],
        input=encode(packets, *SHORT).encode()))


def test_tshark_opens_the_packets(tmp_path: Path) -> None:
    capture = tmp_path / "capture.pcap"
    write_pcap(capture, f"1 {UDP_FRAME}\n2 ff\n1 {UDP_FRAME}\n", "--channel=1")
    fields = subprocess.check_output(
        ["tshark", "-n", "-r", capture, "-T", "fields", "-e", "ip.src",
         "-e", "udp.dstport"], text=True)
    assert fields.split() == ["192.0.2.1", "5678"] * 2


def test_a_packet_too_short_for_ethernet_gets_one_note() -> None:
    def notes(packets: str, *options: str) -> list[bytes]:
        return subprocess.run(
            [PROGRAM, "decode", "--pcap", *options], check=True,
            input=encode(packets, *SHORT).encode(),
            capture_output=True).stderr.splitlines()

    short = f"5 {'00' * 13}\n" * 2
    [note] = notes(short)
    assert b"channel 5" in note and b"--link-type USER0" in note
    assert notes(short, "--link-type=USER0") == []
    assert notes(short, "--channel=1") == []
    assert notes(f"5 {'00' * 14}\n") == []


def test_pcap_round_trip(tmp_path: Path) -> None:
    capture = tmp_path / "capture.pcap"
    largest = "7e" * 65536
    write_pcap(capture, f"0 01\n0 {largest}\n0 03\n", "--link-type=USER0")
    assert struct.unpack_from("=I", capture.read_bytes(), 20) == (147,)
    dump = encode("", *SHORT, "--pcap", "--channel=5-6", capture)
    assert wire("decode", text=dump).stdout == f"5 01\n6 {largest}\n5 03\n"


def test_incomplete_pcap_is_refused(tmp_path: Path) -> None:
    capture = tmp_path / "capture.pcap"
    write_pcap(capture, "0 0102\n")
    whole = capture.read_bytes()
    snapped = whole[:36] + struct.pack("=I", 60) + whole[40:]
    for content, cause in ((snapped, "packet 1 has 60 bytes, but 2 were"),
                           (whole[:-1], "truncated")):
        capture.write_bytes(content)
        result = wire("encode", "--pcap", capture, status=2)
        assert result.stdout == "" and cause in result.stderr
