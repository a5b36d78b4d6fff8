# SPDX-License-Identifier: GPL-2.0
"""Lanes as transceivers give them, and as simulators and analysers save them.

A capture is a dictionary from a signal's name to its width and its values.
A value of None is x.
"""

import random
import re

from wire_tool import encode, listing, rows_of

ALL_BITS = (1 << 67) - 1
LOW_BITS = (1 << 64) - 1
FRAMING_BITS = {"sync": 4, "state": 5, "skip": 6, "diagnostic": 7}


def link(packets, *options):
    """Return the rows of a dump, from one metaframe before its packets."""
    options = ("--metaframe", 64, *options)
    metaframe = int(options[-1 - options[::-1].index("--metaframe") + 1])
    lead = (-(-512 // metaframe) + 3) * metaframe
    return rows_of(encode(packets, *options))[lead:]


def reverse(value, width):
    return int(f"{value:0{width}b}"[::-1], 2)


def cut_up(words, width, delay=0, lsb_first=False):
    bits = "0" * delay + "".join(f"{word:067b}" for word in words)
    return [int(bits[at:at + width][::-1 if lsb_first else 1], 2)
            for at in range(0, len(bits) - width + 1, width)]


def through_cable(rows, order=None, invert=(), skew=None):
    """The column order[n] gets the nth lane, as with --lane-map."""
    columns = list(zip(*rows))
    order = order or range(len(columns))
    return [list(row) for row in zip(*(
        cut_up([word ^ ALL_BITS * (column in invert)
                for word in columns[order.index(column)]],
               67, skew[column] if skew else 0)
        for column in range(len(columns))))]


def raw_words(rows, width, lsb_first=False, name="lane"):
    return {f"{name}{lane}": (width, cut_up(words, width, 0, lsb_first))
            for lane, words in enumerate(zip(*rows))}


def gearbox(rows, width=64, data_reversed=False, header_reversed=False,
            pause=None):
    """As AMD's gives them. Each lane pauses at times of its own."""
    capture = {}
    for lane, words in enumerate(zip(*rows)):
        samples = []
        for index, word in enumerate(words):
            header = reverse(word >> 64, 3) if header_reversed else word >> 64
            for part in range(64 // width):
                data = word >> 64 - width * (part + 1) & (1 << width) - 1
                samples.append((
                    reverse(data, width) if data_reversed else data,
                    0 if part else header, 1, int(not part)))
                if (index + 5 * lane) % 22 == 7 and not part:
                    held = samples[-1][:2] if pause is None else (pause, 0)
                    samples += [(*held, 0, 0)] * (64 // width)
        for (name, bits), values in zip(
                [("rxdata", width), ("rxheader", 3), ("rxdatavalid", 1),
                 ("rxheadervalid", 1)][:3 if width == 64 else 4],
                zip(*samples)):
            capture[f"gt{lane}_{name}"] = bits, list(values)
    return capture


def descrambled(dump, deleted=()):
    """As Intel's hard PCS gives them, with rx_control."""
    capture = {}
    for _, lane, digits, kind, *_ in listing(dump):
        control = (1 << 9 | (1 if kind == "data" else 2) |
                   1 << FRAMING_BITS.get(kind, 3))
        for name, width, value in (("parallel_data", 64, int(digits, 16)),
                                   ("control", 10, control)):
            if kind not in deleted:
                capture.setdefault(f"rx_{name}{lane}",
                                   (width, []))[1].append(value)
    return capture


def as_buses(capture, padding=None):
    """Join each kind of signal into one bus, with lane 0 at the bottom."""
    buses = {}
    for name, (width, values) in capture.items():
        kind = re.sub(r"gt\d+_|\d+$", "", name)
        total, joined = buses.get(kind, (0, [0] * len(values)))
        buses[kind] = (total + (padding or {}).get(width, width),
                       [old | new << total
                        for old, new in zip(joined, values)])
    return buses


def with_reset(capture, samples=10):
    return {name: (width, [None] * samples + [0] * samples + values)
            for name, (width, values) in capture.items()}


def samples_of(capture):
    return zip(*(values for _, values in capture.values()))


def binary(value, width=1):
    return "x" * width if value is None else f"{value:0{width}b}"


def hexadecimal(value, width):
    digits = -(-width // 4)
    return "X" * digits if value is None else f"{value:0{digits}x}"


def ranged(name, width, form="[{}:0]"):
    return name + form.format(width - 1) * (width > 1)


def vcd(capture, bit_by_bit=False, ila=False):
    """Values change with the clock's rising edge, every 10 ns."""
    ids = iter(["#", "$", "b", *(f"v{number}" for number in range(9999))])
    variables = [
        (index, next(ids), *part)
        for index, (name, (width, _)) in enumerate(capture.items())
        for part in ([(f"{name} [{bit}]", bit, 1) for bit in range(width)]
                     if bit_by_bit else [(ranged(name, width, " [{}:0]"),
                                          0, width)])]
    lines = ["$version\n  $dumpfile(\"x.vcd\")\n$end $timescale 100 ps $end",
             "$scope module tb $end",
             *(f"$var wire {width} {id} {name} $end"
               for _, id, name, _, width in variables),
             "$var reg 1 ! _TRIGGER $end" if ila else "$var reg 1 ! clk $end",
             "$var real 64 % level $end",
             "$upscope $end $enddefinitions $end"]
    last = {}
    for time, sample in enumerate(samples_of(capture)):
        changes = []
        for index, id, _, first, width in variables:
            value = sample[index]
            digits = binary(value and value >> first & (1 << width) - 1)
            if last.get(id) != digits:
                changes.append(f"b{digits} {id}" if width > 1 else digits + id)
            last[id] = digits
        if not ila:
            lines += [f"#{100 * time}", *changes, "1!", "r0.5 %",
                      f"#{100 * time + 50}", "0!"]
        elif changes:
            lines += [f"#{time}", *changes]
    return "\n".join(lines + [f"#{100 * time + 100}", "1!"] * (not ila)) + "\n"


RADIXES = {
    "HEX": hexadecimal, "BINARY": binary,
    "OCTAL": lambda value, _: f"{value:o}",
    "UNSIGNED": lambda value, _: str(value),
    "SIGNED": lambda value, width: str(value - (value >> width - 1 << width)),
}


def ila_csv(capture, radix="HEX", window=1 << 30):
    """A radix of None leaves out that row, as older versions do."""
    widths = [width for width, _ in capture.values()]
    rows = [["Sample in Buffer", "Sample in Window", "TRIGGER", "GAP",
             "top/state[1:0]", *(ranged(f"top/phy/{name}", width)
                                 for name, (width, _) in capture.items())]]
    if radix:
        rows.append(["Radix - UNSIGNED", *["UNSIGNED"] * 3, "HEX",
                     *[radix] * len(widths)])
    rows += [[index, index % window, int(not index), 0, '"UP, RUNNING"',
              *map(RADIXES[radix or "HEX"], sample, widths)]
             for index, sample in enumerate(samples_of(capture))]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def signaltap_csv(capture, with_bits=True):
    groups, heading, widths = [], ["time unit: s"], []
    for name, (width, _) in capture.items():
        name = f"phy:inst|{name}"
        bits = [f"{name}[{bit}]" for bit in reversed(range(width))]
        heading.append(ranged(name, width, "[{}..0]"))
        widths.append(width)
        if width > 1:
            groups.append(", ".join([f"{heading[-1]} =", *bits, " hex"]))
            heading += bits * with_bits
    rows = [heading]
    for index, sample in enumerate([[None] * len(widths),
                                    *samples_of(capture)]):
        rows.append([str(index)])
        for value, width in zip(sample, widths):
            rows[-1] += [hexadecimal(value, width).upper(),
                         *binary(value, width).upper() * (width > 1) *
                         with_bits]
    return "\n".join(["Groups:", *groups, "", "Data:",
                      *(", ".join(row) + ", " for row in rows)]) + "\n"


def found_options(stderr):
    match = re.search(r"found the wiring: (.*)", stderr)
    return match[1].split() if match else []


def shuffled(lanes, seed):
    return random.Random(seed).sample(range(lanes), lanes)


def commas(numbers):
    return ",".join(map(str, numbers))
