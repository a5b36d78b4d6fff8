# SPDX-License-Identifier: GPL-2.0
"""make bench: the card beside QEMU's others. See performance.rst."""

import argparse
import json
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

import bench_insns
import bench_stock
from bench_guest import OURS, PEERS, Bench, settings
from vm import products
from vm.machine import Machine
from vm.paths import BUILD
from vm.qemu_source import RELEASE_BY_VERSION
from vm.testing.guest import Guest

STOCK = "tcp_stock"
NETWORK = {"tcp_1500": "Mbit/s", "tcp_max_mtu": "Mbit/s",
           "small_packets": "packets/s", "ping": "us"}
UNITS = {**NETWORK, STOCK: "Mbit/s", "insns_rx": "for each packet",
         "insns_tx": "for each packet", "insns_tcp": "for 1,000 bytes"}
LOWER_IS_BETTER = {"ping", *bench_insns.KEYS}
# The first way, over the second. A pair is for the sender and the receiver.
FILES = {
    "zero_copy": {"rings": ["1 size 64"], "read/write": ["1 size 64 copy"]},
    "packed_rings": {"packed": ["1 size 64 packed"], "rings": ["1 size 64"]},
    "batch_read": {"batches": ["1 size 64 packed", "1 size 64 batch"],
                   "singly": ["1 size 64 packed", "1 size 64 copy"]},
    "channels_256": {"256": ["0-255"], "1": ["1"]}}
AIMS = {"insns_rx": 1.1, "insns_tx": 1.1, "insns_tcp": 1.1, "tcp_1500": 1.25,
        "tcp_max_mtu": 1.1, "small_packets": 2.0, "ping": 1.0,
        "zero_copy": 3.0, "packed_rings": 2.0, "batch_read": 5.0,
        "channels_256": 0.9, STOCK: 0.8, "encode_simd": 7.0,
        "decode_simd": 7.0}
COSTS = "costs"
IN_ONE_GUEST = {*NETWORK, *FILES, COSTS}


def parse_arguments():
    parser = argparse.ArgumentParser(prog="make bench BENCH=")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--insns-rounds", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=2)
    parser.add_argument("--kernel", default="6.12")
    parser.add_argument("--qemu", default="10.0", choices=RELEASE_BY_VERSION,
                        help="7.2 has no igb, so only for tcp_stock")
    parser.add_argument("--only", nargs="+", default=[*AIMS, COSTS],
                        choices=[*AIMS, COSTS], metavar="KEY")
    parser.add_argument("--peers", nargs="*", default=list(PEERS),
                        choices=PEERS)
    arguments = parser.parse_args()
    if arguments.qemu == "7.2" and \
            {*IN_ONE_GUEST, *bench_insns.KEYS} & set(arguments.only):
        parser.error(f"QEMU 7.2 has no igb: add --only {STOCK}")
    return arguments


def run_rounds(bench, arguments):
    """Each round tries everything once, and starts with another card."""
    samples = defaultdict(lambda: defaultdict(list))
    cards = [OURS, *arguments.peers]
    for number in range(arguments.rounds):
        print(f"==> Round {number + 1} of {arguments.rounds}", flush=True)
        for key in arguments.only:
            names = cards if key in NETWORK else list(FILES.get(key, ()))
            for turn in range(len(names)):
                name = names[(number + turn) % len(names)]
                samples[key][name].append(
                    getattr(bench, key)(name) if key in NETWORK
                    else bench.files(f"{key} {name}", *FILES[key][name]))
    return samples


def ratio(key, samples):
    first, *others = map(median, samples.values())
    if not others:
        return None
    if key in LOWER_IS_BETTER:
        return min(others) / first
    return first / max(others)


def measure_guest(arguments):
    built = products.build(arguments.kernel, arguments.qemu)
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(built, settings(arguments.kernel), Path(folder))
        try:
            machine.wait_for_boot()
            guest = Guest(machine, arguments.kernel, Path(folder))
            machine.load_module()
            bench = Bench(guest, arguments.seconds)
            samples = run_rounds(bench, arguments)
            result = {
                "kernel": built.kernel.release,
                "ratios": {key: ratio(key, samples[key]) for key in samples},
                "samples": samples,
                "per_packet": {
                    load: {name: median(run[name] for run in runs)
                           for name in runs[0]}
                    for load, runs in bench.per_packet.items()},
                **(bench.costs() if COSTS in arguments.only else {})}
            assert not guest.complaints(), guest.complaints()
            return result
        finally:
            machine.close()


def measure_codec():
    products.make("build/tests/bench/codec")
    output = BUILD / "bench-codec.json"
    subprocess.run([BUILD / "tests/bench/codec", "--json", output], check=True)
    return json.loads(output.read_text())["ratios"]


def report(result):
    print(f"\n{'':26}{'median':>10}{'least':>10}{'most':>10}")
    for key, samples in result["samples"].items():
        for name, values in samples.items():
            print(f"{key:14}{name:12}{median(values):10.0f}{min(values):10.0f}"
                  f"{max(values):10.0f} {UNITS.get(key, 'packets/s')}")
    if result["per_packet"]:
        print(f"\n{'per packet, both cards':26}{'reads':>10}{'doorbells':>10}"
              f"{'interrupts':>11}{'DMA':>9}")
    for load, counts in result["per_packet"].items():
        print(f"{load:26}" + "".join(f"{count:10.4f}"
                                     for count in counts.values()))
    for title, figures in result.get(COSTS, {}).items():
        print(f"\n{title}")
        for name, value in figures.items():
            print(f"  {name:24}{value:10.1f}")
    print(f"\n{'':26}{'ratio':>10}{'aim':>10}")
    for key, value in result["ratios"].items():
        if value:
            print(f"{key:26}{value:10.2f}{AIMS[key]:10.2f}"
                  + ("" if value >= AIMS[key] else "  short"))


def main():
    arguments = parse_arguments()
    result = {"qemu": arguments.qemu, "ratios": {}, "samples": {},
              "per_packet": {}}
    if IN_ONE_GUEST & set(arguments.only):
        result |= measure_guest(arguments)
    if set(bench_insns.KEYS) & set(arguments.only):
        for key, samples in bench_insns.measure(arguments).items():
            result["samples"][key] = samples
            result["ratios"][key] = ratio(key, samples)
    if STOCK in arguments.only:
        result["samples"][STOCK] = samples = bench_stock.measure(arguments)
        result["ratios"][STOCK] = ratio(STOCK, samples)
    if {"encode_simd", "decode_simd"} & set(arguments.only):
        result["ratios"] |= measure_codec()
    report(result)
    (BUILD / "bench.json").write_text(json.dumps(result, indent=1) + "\n")


if __name__ == "__main__":
    main()
