# SPDX-License-Identifier: GPL-2.0
"""VCD and the analysers' CSV: their quirks, and the choice of signals."""

import gzip
import re
import struct
import subprocess

import pytest

from wire_captures import (as_buses, gearbox, ila_csv, link, raw_words,
                           signaltap_csv, vcd, with_reset)
from wire_tool import PROGRAM, dump_of, outside_file, packet_list, wire

PACKETS = packet_list(12, 200)
WRITERS = {
    "vcd": vcd,
    "vcd of bits": lambda capture: vcd(capture, bit_by_bit=True),
    "vcd of an ila": lambda capture: vcd(capture, ila=True),
    "ila": ila_csv,
    "old ila": lambda capture: ila_csv(capture, None),
    **{f"ila in {radix}": lambda capture, radix=radix: ila_csv(capture, radix)
       for radix in ("BINARY", "OCTAL", "UNSIGNED", "SIGNED")},
    "signaltap": signaltap_csv,
    "signaltap of buses": lambda capture: signaltap_csv(capture, False),
}
TEXT_FORMATS = ["vcd", "ila", "signaltap"]


@pytest.fixture(scope="module")
def rows():
    return link(PACKETS, "--lanes", 2)


@pytest.fixture
def lanes(rows):
    return raw_words(rows, 67)


@pytest.mark.parametrize("writer", WRITERS)
def test_each_format_gives_the_packets(rows, lanes, writer):
    for capture in lanes, as_buses(lanes), gearbox(rows):
        result = wire("decode", text=WRITERS[writer](capture))
        assert result.stdout == PACKETS
        assert "taking --data " in result.stderr


@pytest.mark.parametrize("writer", TEXT_FORMATS)
@pytest.mark.parametrize("change", [
    lambda text: text.replace("\n", "\r\n"),
    lambda text: text.replace("\n", "\r"),
    lambda text: "\ufeff" + text,
    lambda text: "\n\n" + text.replace("\n", " \n\n"),
    str.rstrip,
])
def test_untidy_files_read_alike(lanes, writer, change):
    text = WRITERS[writer](lanes)
    clean, untidy = (wire("summary", text=each)
                     for each in (text, change(text)))
    assert (untidy.stdout, untidy.stderr) == (clean.stdout, clean.stderr)


@pytest.mark.parametrize("writer", ["old ila", "signaltap"])
@pytest.mark.parametrize("change", [
    lambda text: text.replace(",", ";"),
    lambda text: text.replace(",", "\t"),
    lambda text: "Bring-up, second board\n\n" + text + ",,,\n",
    lambda text: re.sub(r'(?m)(^|(?<=,))([^,"\n]+)(?=,|$)', r'"\2"',
                        text.replace("UP, ", "")),
])
def test_a_spreadsheets_csv_reads_alike(lanes, writer, change):
    assert wire("decode", text=change(WRITERS[writer](lanes))
                ).stdout == PACKETS


def test_a_vcd_is_tokens_and_not_lines(lanes):
    for blank in " ", "\n":
        text = blank.join(vcd(lanes).split())
        assert wire("decode", text=text).stdout == PACKETS


def test_an_ila_leaves_out_the_samples_that_change_nothing(lanes):
    slow = {name: (width, [value for value in values for _ in range(3)])
            for name, (width, values) in lanes.items()}
    lines = wire("words", "--no-search", text=vcd(slow, ila=True),
                 status=1).stdout.splitlines()
    assert [line.split()[0] for line in lines[:14:2]] == list("0123456")


def test_a_vcd_with_no_clock_is_sampled_at_each_change(lanes):
    result = wire("decode", text=vcd(lanes).replace("clk", "other"))
    assert result.stdout == PACKETS and "no --clock" in result.stderr


@pytest.mark.parametrize("writer, place", [
    ("vcd", " time 810000ps"), ("vcd of an ila", " sample 80"),
    ("ila", " sample 80"), ("signaltap", " sample 81")])
def test_a_message_has_the_captures_own_time(lanes, writer, place):
    lanes["lane1"][1][80] ^= 1 << 64
    result = wire("decode", text=WRITERS[writer](lanes), status=1)
    assert f"stdin:{place}: lane 1: bits 65:64 are neither" in result.stderr


def test_a_pcap_has_the_times_of_a_vcd(lanes):
    text = vcd(lanes)
    end = next(line for line in wire("words", text=text).stdout.splitlines()
               if " eop=" in line).split()[0]
    pcap = subprocess.run([PROGRAM, "decode", "--pcap"], input=text.encode(),
                          capture_output=True, check=True).stdout
    assert struct.unpack_from("=2I", pcap, 24) == (0, int(end[:-2]) // 1000)


def as_dump(capture):
    return "".join(" ".join("x" * 17 if word is None else f"{word:017x}"
                            for word in row) + "\n"
                   for row in zip(*(words for _, words in capture.values())))


@pytest.mark.parametrize("writer", [vcd, signaltap_csv, as_dump])
def test_x_is_skipped_in_reset_and_a_fault_after_it(lanes, writer):
    capture = with_reset(with_reset(lanes))
    assert wire("decode", text=writer(capture)).stdout == PACKETS
    capture["lane1"][1][50:53] = [None] * 3
    result = wire("decode", text=writer(capture), status=1)
    assert result.stderr.count("lane 1: x or z after the end of reset") == 1


@pytest.mark.parametrize("word", ["0" + "x" * 16, "Z" * 17, "1234X" + "0" * 12,
                                  "0x" + "x" * 17])
def test_a_dump_may_have_x_in_any_digit(rows, word):
    text = f"{word} {word}\n" + dump_of(rows)
    assert wire("decode", text=text).stdout == PACKETS
    lines = text.splitlines()
    lines[9] = f"{word} {lines[9].split()[1]}"
    assert "stdin:10: lane 0: x or z" in wire(
        "decode", text="\n".join(lines), status=1).stderr


def test_each_window_of_an_ila_is_read_by_itself():
    rows = link(packet_list(60, 700), "--lanes", 2)
    parts = [rows[330:430], rows[70:170], rows[200:300]]
    alone = [wire("decode", text=dump_of(part)).stdout for part in parts]
    text = ila_csv(raw_words(sum(parts, []), 67), window=100)
    result = wire("decode", text=text)
    assert all(alone) and result.stdout == "".join(alone)
    assert "a window ends inside a packet" in result.stderr

    text = ila_csv(raw_words(rows[66:106] + rows[110:150], 67), window=40)
    assert "sample 39: left out the window" in wire("decode", text=text).stderr


def test_windows_that_are_left_out_do_not_flood(lanes):
    result = wire("decode", text=ila_csv(lanes, window=1), status=1)
    assert result.stderr.count("left out") == 2
    assert f"left out {len(lanes['lane0'][1])} windows" in result.stderr


def test_a_choice_that_leaves_no_words_is_named(rows, lanes):
    text = vcd({**lanes, "m_axis_tvalid": (1, [0] * len(rows))})
    assert "--valid is never high" in wire("decode", text=text,
                                           status=1).stderr
    text = vcd(lanes).replace("1!", "0!")
    assert "--clock never rises" in wire("decode", text=text, status=1).stderr


def test_a_packed_array_is_named_without_its_ranges(lanes):
    text = vcd(as_buses(lanes)).replace("[133:0]", "[1:0][66:0]")
    assert wire("decode", "--data", "lane", text=text).stdout == PACKETS


def test_dumpoff_is_a_break_in_time():
    packets = packet_list(60, 300)
    head, _, body = vcd(raw_words(link(packets, "--lanes", 2), 67)
                        ).partition("#20000\n")
    text = (head + "#19990\n$dumpoff\nbx #\nbx $\nx!\n$end\n#30000\n$dumpon\n"
            + body.partition("#30000\n")[2].replace("1!", "1!\n$end", 1))
    decoded = wire("decode", text=text).stdout.splitlines()
    assert 30 < len(decoded) < 60 and set(decoded) < set(packets.splitlines())


@pytest.mark.parametrize("options", [
    "--data lane0,lane1", "--data tb.lane0,ne1", "--data LANE0,lane1[66:0]",
    "--data both", "--data both[66:0],both[133:67]", "--data array",
    "--data array(0),array(1)", "--data both --clock tb.clk --valid none",
    "--data lane0[63:0],lane1[63:0] --header lane0[66:64],lane1[66:64]"])
def test_ways_to_name_the_signals(rows, lanes, options):
    capture = {**lanes, "both": as_buses(lanes)["lane"],
               "array(0)": lanes["lane0"], "array(1)": lanes["lane1"],
               "other_lane0": lanes["lane1"], "valid": (1, [0] * len(rows))}
    assert wire("decode", *options.split(),
                text=vcd(capture)).stdout == PACKETS


@pytest.mark.parametrize("options, cause", [
    ("", "give --data; the candidates are tb.rx0, tb.rx1, tb.tx0, tb.tx1"),
    ("--data x0", '"x0" could be tb.rx0 or tb.tx0'),
    ("--data rx2", 'no signal\'s name ends in "rx2"'),
    ("--data rx0,clk", "tb.rx0 has 67 bits, but tb.clk has 1"),
    ("--data rx0[67:0]", "tb.rx0 has only bits 0 to 66"),
    ("--data rx0[30:0]", "31 bits of data"),
    ("--data rx0 --clock tx0", "--clock takes one bit"),
    ("--data rx0[31:0] --header tx0[2:0]", "need --header-valid"),
    ("--data rx0,rx1 --skew 1,2,3", "--skew is for 3 lanes"),
    ("--data rx0,rx1 --lane-map 0,2", "lane map names lane 2"),
])
def test_a_wrong_choice_of_signals(rows, options, cause):
    capture = {**raw_words(rows, 67, name="rx"),
               **raw_words(rows, 67, name="tx")}
    result = wire("decode", *options.split(), text=vcd(capture), status=2)
    assert cause in result.stderr.splitlines()[-1] and not result.stdout


def test_what_was_taken_can_be_given_to_a_shell(rows):
    text = signaltap_csv(gearbox(rows))
    taken = re.search("taking (.*)", wire("decode", text=text).stderr)[1]
    result = subprocess.run(f"{PROGRAM} decode {taken}", shell=True, text=True,
                            input=text, capture_output=True, check=True)
    assert result.stdout == PACKETS and "taking" not in result.stderr


@pytest.mark.parametrize("name, count, some", [
    ("ila-2016-core1990.csv", 4, {"RX_Data": 64, "TX_Info_Pipelined": 5}),
    ("signaltap-groups.csv", 7, {"cpu_addr": 16, "t80_rom_32k:inst6|q": 8,
                                 "T80se:inst|RESET_n": 1}),
    ("vcd-ghdl.vcd", 25, {"op1": 32, "instance.cmd": 2}),
    ("vcd-icarus.vcd", 8, {"counter_tb.top.out": 2}),
    ("vcd-ila.vcd", 10, {"dut.Uart_ETH_i/Uart_Blocks/Uart_0/Uart_Rec_0/"
                         "UART_RX_1_o_Data": 8}),
    ("vcd-modelsim.vcd", 11, {"clkdiv2n_tb.t1.r_nxt": 3}),
    ("vcd-verilator.vcd", None,
     {"TOP.makerchip.top.CPU_Dmem_value_a4(10)": 32}),
    ("vcd-xsim.vcd", None, {"Board.cpu_inst.IR": 32}),
])
def test_the_signals_of_real_files(name, count, some):
    lines = wire("signals", outside_file("ILKN_CAPTURES", name)).stdout
    widths = {signal: int(width)
              for width, signal in map(str.split, lines.splitlines())}
    assert some.items() <= widths.items() and count in (None, len(widths))


@pytest.mark.parametrize("name, options, samples, first_words", [
    ("ila-2016-core1990.csv", "--data RX_Data --header TX_Info_Pipelined[1:0]",
     199, ["00000003e4aa6710"] * 16 + ["00000003e4aa6721"]),
    ("vcd-ghdl.vcd", "--clock none --data instance.op1,instance.op2", 0, []),
    ("signaltap-groups.csv", "--data cpu_addr --width 16", 0, []),
    ("vcd-ila.vcd", "--data o_Data --width 8", 0, []),
    ("vcd-verilator.vcd", "--data Dmem_value_a4", 0, []),
    ("vcd-xsim.vcd", "--data cpu_inst.IR", 0, []),
])
def test_real_files_are_read_to_their_ends(name, options, samples,
                                           first_words):
    """None of them has Interlaken's lanes."""
    path = outside_file("ILKN_CAPTURES", name)
    assert "no lock" in wire("decode", *options.split(), path, status=1).stderr
    if samples:
        words = wire("words", *options.split(), "--descrambled", "--no-search",
                     path, status=1).stdout.splitlines()
        assert len(words) == samples
        assert [line.split()[2] for line in words[:17]] == first_words


@pytest.mark.parametrize("content, cause", [
    (gzip.compress(b"$date", mtime=0), "zcat"),
    (b"PK\3\4" + bytes(40), "export CSV or VCD"),
    (b"GHDLwave\n\x10", "--vcd or --fst"),
    (b'<?xml version="1.0"?>', ".stp"),
    ("$date".encode("utf-16"), "UTF-16"),
    (b"\x7fELF\2\1\1\0\0", "NUL"),
    (b"5 48656c6c6f\n", 'it starts with "5 48656c6c6f"'),
    (b"time,a,b\n0,1,2\n", "it is not a word dump, VCD, FST, or CSV"),
    (b"$date $end hello\n", "before the VCD's $enddefinitions"),
    (b"$var wire many ! a $end\n", "is not the width"),
    (b"Sample in Buffer,b\n", "Sample in Window"),
])
def test_a_foreign_file_gets_one_message(tmp_path, content, cause):
    (tmp_path / "file").write_bytes(content)
    for command in "decode", "summary", "signals":
        result = wire(command, tmp_path / "file", status=2)
        assert cause in result.stderr and result.stderr.count("\n") == 1
        assert not result.stdout


@pytest.mark.parametrize("writer, last", [
    ("vcd", "$enddefinitions"), ("ila", "\nRadix"), ("signaltap", "\n0, X")])
def test_a_file_cut_in_its_header_gets_one_message(lanes, writer, last):
    text = WRITERS[writer](lanes)
    end = text.index(last)
    for length in range(40, end, end // 23):
        result = wire("decode", text=text[:length], status=2)
        assert "is cut off" in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize("writer", TEXT_FORMATS)
def test_a_file_cut_in_its_data_is_read_up_to_there(lanes, writer):
    text = WRITERS[writer](lanes)
    results = [wire("decode", text=text[:-lost]) for lost in range(1, 200, 7)]
    assert {result.stdout for result in results} == {PACKETS}
    assert sum("truncated" in result.stderr for result in results) > 15


@pytest.mark.parametrize("writer, old, new, cause", [
    ("vcd", "#10000\n", "#10\n", "is not a time from #9950 on"),
    ("vcd", "#10000\n", "#10000\nwhat?\nnext\n", "is not a time or a value"),
    ("vcd", "#10000\n", "#10000\nb12 #\n", 'tb.lane0: "12" is not a number'),
    ("vcd", "#10000\n", f"#10000\nb1{67 * '0'} #\n", "has more bits"),
    ("ila", "\n100,100,0,0,", "\n100,100,0,", "6 values in this row, but 7"),
    ("ila", "\n100,100,", "\n100,one,", "a sample's numbers"),
    ("ila", "HEX\n", "ASCII\n", "export it as hex"),
    ("signaltap", "\n100, ", "\nend, ", "does not start with a time"),
])
def test_a_bad_line_is_named_and_loses_nothing_before_it(lanes, writer, old,
                                                         new, cause):
    text = WRITERS[writer](lanes)
    result = wire("decode", text=text.replace(old, new), status=2)
    line = text[:text.index(old)].count("\n") + 1
    found = re.fullmatch(rf"ilkn-wire: stdin:(\d+): .*{re.escape(cause)}.*",
                         result.stderr.splitlines()[-1])
    assert found and 0 <= int(found[1]) - line <= 2
    assert PACKETS.startswith(result.stdout)
    assert result.stdout or "ASCII" in new


def test_memory_does_not_grow_with_a_vcd():
    script = r"""ulimit -d 20000; yes "1 $1" | head -n 10000 |
        "$0" encode --lanes 1 | perl -ne '
        BEGIN { print q($var wire 67 a lane $end $var wire 1 c clk $end
                        $enddefinitions $end), "\n" }
        chomp; print "#", 2 * $., "\n0c\nb", unpack("B72", pack("H*", "0$_")),
                     " a\n#", 2 * $. + 1, "\n1c\n"' | "$0" summary"""
    report = subprocess.check_output(
        ["sh", "-c", script, PROGRAM, "ab" * 500], text=True, timeout=100)
    assert "10000 packets, 5000000 bytes" in report
