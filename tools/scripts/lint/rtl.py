# SPDX-License-Identifier: GPL-2.0
"""Check the RTL, and the cable's module, with Verilator."""

from vm.paths import CHECKOUT
from vm.steps import run_quietly

from .checks import Checks, project_files

LINT = ["verilator", "--lint-only", "-Wall"]
# Besides the defaults, each parameter's least and greatest values
EXTREMES = ("LANES=1 QUEUES=2 VECTORS=1 CALENDAR=64",
            "LANES=3 QUEUES=32 FIFO_BYTES=1048576 CALENDAR=1024")


def check(checks: Checks, _: str | None) -> None:
    output = run_quietly(["make", "--silent", "print-rtl-sources"], CHECKOUT)
    sources = output.splitlines()[-1].split()
    checks.run("Verilator", [
        [*LINT, *sources, *project_files("tools/fpga/synth/*.sv")],
        *([*LINT, *sources, *(f"-G{item}" for item in extremes.split())]
          for extremes in EXTREMES),
        [*LINT, "--timing", *project_files("tools/fpga/cable/*.sv")]])
