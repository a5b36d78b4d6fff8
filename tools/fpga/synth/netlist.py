# SPDX-License-Identifier: GPL-2.0
"""Write the card as Yosys has understood it, so that this can be tested."""

from .yosys import Design


def write(design: Design) -> None:
    design.run("ilkn_card", [
        "opt -full", "wreduce", "memory -nomap", "opt_clean -purge",
        f"write_verilog -noattr {design.folder}/netlist.v"])
