# SPDX-License-Identifier: GPL-2.0
"""The VCD and FST files that Icarus, Verilator and GHDL really write."""

import re
import subprocess
from pathlib import Path

import pytest

from wire_captures import link, through_cable
from wire_tool import PROGRAM, dump_of, packet_list, wire

BENCHES = Path(__file__).with_name("benches")
PACKETS = packet_list(30)
WAVE = Path("replay.wave")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*command):
    subprocess.run(command, check=True)


def write_four_lanes():
    rows = through_cable(link(PACKETS), [1, 3, 0, 2], {2})
    Path("link.dump").write_text(dump_of(rows))
    return len(rows)


def run_icarus(kind):
    run("iverilog", f"-Preplay.ROWS={write_four_lanes()}",
        BENCHES / "replay.v")
    run("vvp", "a.out", f"-{kind}")


def assert_four_lanes():
    result = wire("decode", WAVE)
    assert result.stdout == PACKETS
    # Verilator 5.032 calls the scope $rootio, which is quoted for the shell.
    assert re.search(r"rx_lanes'? --clock ", result.stderr)
    assert "--invert 2 --lane-map 1,3,0,2" in result.stderr


@pytest.mark.parametrize("kind", ["vcd", "fst"])
def test_icarus(kind):
    run_icarus(kind)
    assert_four_lanes()


def test_verilator():
    run("verilator", "-Wall", "--binary", "--trace", "-MAKEFLAGS",
        "OPT_FAST=-O0 OPT_GLOBAL=-O0", f"-GROWS={write_four_lanes()}",
        BENCHES / "replay.v")
    run("obj_dir/Vreplay")
    assert_four_lanes()


@pytest.mark.parametrize("kind", ["vcd", "fst"])
def test_ghdl(kind):
    Path("link.dump").write_text(dump_of(link(PACKETS, "--lanes", 1)))
    run("ghdl", "-c", "--std=08", BENCHES / "replay.vhd", "-r", "replay",
        f"--{kind}={WAVE}")
    result = wire("decode", WAVE)
    assert result.stdout == PACKETS
    assert "rx_header --valid " in result.stderr


def test_an_fst_through_a_pipe_or_cut_or_without_the_converter(monkeypatch):
    run_icarus("fst")
    whole = WAVE.read_bytes()
    assert subprocess.check_output([PROGRAM, "decode"],
                                   input=whole).decode() == PACKETS
    assert wire("signals", WAVE).stdout.count(" 268 replay.rx_lanes\n") == 1

    for length in 20, 400, len(whole) // 2, len(whole) - 20:
        WAVE.write_bytes(whole[:length])
        assert wire("decode", WAVE, status=2).stderr == (
            f"ilkn-wire: {WAVE}: the FST is cut off or damaged: "
            "fst2vcd cannot read it\n")

    monkeypatch.setenv("PATH", str(Path.cwd()))
    assert "comes with GTKWave" in wire("decode", WAVE, status=2).stderr
