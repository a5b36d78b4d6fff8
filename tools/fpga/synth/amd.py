# SPDX-License-Identifier: GPL-2.0
"""Synthesise the card for AMD's UltraScale+, and count what it takes."""

import json
import re
from collections import Counter

from vm.errors import BuildError

from .yosys import Design

# For each resource, its cells and how much of it each one takes
RESOURCES: dict[str, dict[str, float]] = {
    "LUTs as logic": {r"LUT[1-6]|INV": 1},
    "LUTs as memory": {r"RAM(32M16|64M8|32X16DR8|64X8SW|256X1D|512X1S)": 8,
                       r"RAM(32M|64M|128X1D|256X1S)": 4,
                       r"RAM(32X1D|64X1D|128X1S)": 2,
                       r"RAM(32|64)X1S|SRL\w+": 1},
    "Flip-flops": {r"FD[RSCP]E": 1},
    "Block RAMs of 36 Kibit": {"RAMB36E2": 1, "RAMB18E2": 0.5},
    "DSP slices": {"DSP48E2": 1},
    "": {r"CARRY[48]|MUXF[789]|\$scopeinfo": 0},
}
# The receive FIFOs' words, records and stamps, and the transmit buffers
IN_BLOCK_RAM = ("rx_path.memory.bank", "rx_path.fifos.records",
                "rx_path.fifos.stamps", "tx_path.buffer.rows")


def _count(cells: dict[str, int]) -> dict[str, float]:
    totals = dict.fromkeys(RESOURCES, 0.0)
    for cell, count in cells.items():
        shares = [(resource, share) for resource, kinds in RESOURCES.items()
                  for pattern, share in kinds.items()
                  if re.fullmatch(pattern, cell)]
        if not shares:
            raise BuildError(f"the netlist has {count} of the cell {cell}, "
                             "which is a latch or is not counted")
        totals[shares[0][0]] += count * shares[0][1]
    del totals[""]
    return totals


def _check_memories(log: str) -> None:
    kinds: Counter[tuple[str, bool]] = Counter(
        (name, "BLOCKRAM" in kind) for memory, kind in re.findall(
            r"^(?:mapping memory|using FF mapping for memory) (\S+)(.*)",
            log, re.M)
        for name in IN_BLOCK_RAM if re.search(rf"\.{name}\b", memory))
    for name in IN_BLOCK_RAM:
        if kinds[name, False] or not kinds[name, True]:
            raise BuildError(f"{name} is not in block RAM")


def report(design: Design) -> None:
    statistics = design.folder / "cells.json"
    design.run("ilkn_card", [
        "synth_xilinx -family xcup -top ilkn_card -noiopad -noclkbuf "
        "-nowidelut",
        f"tee -q -o {statistics} stat -json"])
    _check_memories((design.folder / "yosys.log").read_text())
    cells = json.loads(statistics.read_text())["design"]["num_cells_by_type"]
    print(f"ilkn_card for UltraScale+, with {design}")
    for resource, total in _count(cells).items():
        print(f"{resource:24}{total:8g}")
    print("There is no latch, and the FIFOs are in block RAM.")
