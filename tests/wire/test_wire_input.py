# SPDX-License-Identifier: GPL-2.0
"""How ilkn-wire reads untidy files, and refuses unusable ones."""

import re
import struct
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

from wire_tool import PROGRAM, SHORT, encode, packet_list, wire

PACKETS = packet_list(10)
WORD = "278f678f678f678f6"
VARIANTS: dict[str, Callable[[str], str]] = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: "# title\r" + text.replace("\n", "\r"),
    "upper-case": str.upper,
    "tabs": lambda text: text.replace(" ", "\t"),
    "0x": lambda text: re.sub(r"\b(?=\w{4})", "0x", text),
    "blanks": lambda text: text.replace("\n", " \n\n\t\n  "),
    "comments": lambda text: text.replace("\n", "# é\n# 1 ff\n"),
    "byte-order-mark": lambda text: "\ufeff" + text,
    "no-last-newline": str.rstrip,
}


@pytest.mark.parametrize("name", VARIANTS)
def test_variants_read_alike(name: str) -> None:
    dump = encode(PACKETS, *SHORT)
    assert encode(VARIANTS[name](PACKETS), *SHORT) == dump
    assert wire("decode", text=VARIANTS[name](dump)).stdout == PACKETS


def assert_third_line_refused(command: str, path: Path, good: str, bad: str,
                              cause: str) -> None:
    path.write_text(f"# title\r\n{good}\n{bad}\n{good}\n")
    result = wire(command, path, status=2)
    assert result.stdout == ""
    assert result.stderr.startswith(f"ilkn-wire: {path}:3: ")
    assert cause in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize("line, cause", [
    ("1", "no payload"),
    ("1 0x", "no payload"),
    ("1 abc", "odd number"),
    ("1 zz", "'z' is not a hex digit"),
    ("1 aa bb", "more than a channel and a payload"),
    ("-1 aa", "not a decimal number"),
    ("0x1 aa", "not a decimal number"),
    ("65536 aa", "from 0 to 65535"),
    ("18446744073709551617 aa", "from 0 to 65535"),
    ("256 aa", "--multi-use channel"),
    ("1 aa\0", "NUL"),
    pytest.param("1 " + "00" * 65537, "65537 bytes", id="too-long"),
])
def test_bad_packet_line(tmp_path: Path, line: str, cause: str) -> None:
    assert_third_line_refused("encode", tmp_path / "list", "1 aa", line, cause)


@pytest.mark.parametrize("line, cause", [
    (WORD[1:], "16 hex digits, not 17"),
    (WORD + "0", "18 hex digits, not 17"),
    ("8" + WORD[1:], "more than 67 bits"),
    ("g" + WORD[1:], "'g' is not a hex digit"),
    ("é" + WORD[2:], "byte 0xc3 is not a hex digit"),
    (f"{WORD} {WORD}", "2 words on this line, but 1"),
    pytest.param(f"{WORD} " * 25, "more than 24 lanes", id="too-wide"),
])
def test_bad_dump_line(tmp_path: Path, line: str, cause: str) -> None:
    assert_third_line_refused("decode", tmp_path / "dump", WORD, line, cause)


@pytest.mark.parametrize("kept", [1, 17, 18, 30, 70])
def test_a_dump_cut_in_its_last_line_is_read_up_to_it(kept: int) -> None:
    dump = encode(PACKETS, *SHORT)
    cut = dump + dump.splitlines()[-1][:kept]
    for command in "decode", "summary":
        result = wire(command, text=cut)
        assert result.stdout == wire(command, text=dump).stdout
        assert "the last line is truncated" in result.stderr


def test_a_pcap_cut_in_its_last_packet_is_read_up_to_it(
        tmp_path: Path) -> None:
    record = struct.pack("<4I", 0, 0, 5, 5) + b"hello"
    header = struct.pack("<IHHiIII", 0xa1b2c3d4, 2, 4, 0, 0, 65536, 147)
    path = tmp_path / "cut"
    path.write_bytes(header + record + record[:-1])
    result = wire("encode", "--pcap", *SHORT, path)
    assert "truncated in packet 2" in result.stderr
    assert wire("decode", text=result.stdout).stdout == "0 68656c6c6f\n"

    path.write_bytes(header + record[:-1])
    assert "truncated" in wire("encode", "--pcap", path, status=2).stderr


@pytest.mark.parametrize("command", ["encode", "decode"])
def test_endless_line_is_refused_at_once(command: str) -> None:
    result = subprocess.run(
        ["sh", "-c", 'yes 1 | tr -d "\n" | "$0" "$1"', PROGRAM, command],
        text=True, capture_output=True, timeout=30)
    assert result.returncode == 2
    assert "stdin:1: the line is longer than" in result.stderr


@pytest.mark.parametrize("arguments, cause", [
    ("transmogrify", "unknown command"),
    ("encode --lanes 25", "25 is not from 1 to 24"),
    ("encode --lanes four", "not a decimal number"),
    ("encode --lanes", "needs a value"),
    ("encode --burst-max 128 --burst-min 96",
     "burst-min 96 is more than half of burst-max 128"),
    ("encode --lane-map 1,0", "names 2 lanes, but --lanes is 4"),
    ("encode --pcap", "reading a pcap"),
    ("encode a b", "unexpected argument"),
    ("decode --metaframe 15", "metaframe 15 is not from 16 to 8192"),
    ("decode --echo", "does not take"),
    ("decode --link-type NOVEL", "does not know"),
    ("decode absent-file", "absent-file: No such file"),
    ("decode .", "Is a directory"),
    ("peer", "one of --listen and --connect"),
    ("peer --connect absent-socket --count 1", "need --send"),
    ("peer --connect absent-socket --send 256", "--multi-use channel"),
    ("peer --connect absent-socket --hold-xoff 256", "has no entry"),
    ("peer --connect absent-socket", "absent-socket: No such file"),
])
def test_bad_command_line(arguments: str, cause: str, tmp_path: Path,
                          monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    result = wire(*arguments.split(), status=2)
    assert result.stdout == ""
    assert cause in result.stderr and result.stderr.count("\n") == 1


def test_full_disk_is_an_error() -> None:
    with open("/dev/full", "wb") as full:
        result = subprocess.run([PROGRAM, "encode"], input=b"1 aa\n",
                                stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 2 and b"No space left" in result.stderr


def test_manual_has_every_option() -> None:
    folder = PROGRAM.parents[2] / "Documentation/emulator"
    manual = "".join((folder / page).read_text()
                     for page in ("ilkn-wire.rst", "captures.rst"))
    commands = re.findall(r"^  (\w+) ", wire("--help").stdout, re.MULTILINE)
    assert len(commands) == 6
    for command in commands:
        for option in re.findall(r"--[\w-]+", wire(command, "--help").stdout):
            assert f"``{option}" in manual
