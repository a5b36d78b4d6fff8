# SPDX-License-Identifier: GPL-2.0
"""Place and route the card on Lattice's ECP5, for a clock rate."""

import json
from dataclasses import replace
from pathlib import Path

from vm import debian
from vm.files import locked
from vm.paths import cache_folder
from vm.steps import announce, run_quietly

from .yosys import Design

# Debian 12 has no nextpnr for the ECP5.
SUITE = "trixie"
PART = "LFE5UM5G-85F-8"
PART_OPTIONS = ("--um5g-85k", "--speed", "8", "--package", "CABGA381")
# For lanes of 10.3125 Gbit/s
NEEDED_MHZ = 10312.5 / 67
HARNESS = Path(__file__).with_name("ilkn_harness.sv")
RESOURCES = {"TRELLIS_COMB": "LUT4s", "TRELLIS_FF": "Flip-flops",
             "DP16KD": "Block RAMs of 18 Kibit"}


def _nextpnr() -> list[str | Path]:
    """Return its command. It looks for its parts' data only in /usr."""
    root = cache_folder() / "nextpnr-ecp5"
    stamp = root / "unpacked"
    with locked(root):
        if not stamp.exists():
            debian.release(SUITE).unpack_system(["nextpnr-ecp5"], root)
            stamp.touch()
    return ["bwrap", "--die-with-parent", "--dev-bind", "/", "/",
            "--ro-bind", root / "usr", "/usr", "/usr/bin/nextpnr-ecp5"]


def report(design: Design) -> None:
    nextpnr = _nextpnr()
    netlist, log, results = (design.folder / name for name in (
        "netlist.json", "nextpnr.log", "results.json"))
    replace(design, sources=[*design.sources, str(HARNESS)]).run(
        # The last stage only names the cells, which takes minutes.
        "ilkn_harness", ["synth_ecp5 -abc9 -nowidelut -run :check",
                         "blackbox =A:whitebox", f"write_json {netlist}"])
    announce(f"Running nextpnr; the log is {log}")
    run_quietly([*nextpnr, *PART_OPTIONS, "--json", netlist, "--log", log,
                 "--freq", f"{NEEDED_MHZ:.1f}", "--timing-allow-fail",
                 "--report", results, "--quiet"])

    found = json.loads(results.read_text())
    print(f"ilkn_card on the {PART}, with {design}")
    for cell, resource in RESOURCES.items():
        use = found["utilization"][cell]
        print(f"{resource:24}{use['used']:8} of {use['available']}")
    [mhz] = (clock["achieved"] for clock in found["fmax"].values())
    print(f"The clock can run at {mhz:.1f} MHz, which is "
          f"{mhz / NEEDED_MHZ:.0%} of the {NEEDED_MHZ:.0f} MHz that "
          "10.3125 Gbit/s lanes need.")
