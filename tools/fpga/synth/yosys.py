# SPDX-License-Identifier: GPL-2.0
"""Run Yosys on the RTL."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from vm.steps import announce, run_with_progress

# Arrays that are read or written in parallel are meant to be flip-flops.
EXPECTED_WARNINGS = "Replacing memory|Resizing cell port"


@dataclass(frozen=True)
class Design:
    sources: Sequence[str]
    folder: Path
    parameters: Mapping[str, str]

    def __str__(self) -> str:
        return " ".join(map("=".join, self.parameters.items()))

    def run(self, top: str, commands: Sequence[str]) -> None:
        """Fail on a latch, a loop, or a wire with no driver or two."""
        log = self.folder / "yosys.log"
        announce(f"Running Yosys on {self}; the log is {log}")
        settings = "".join(f" -chparam {name} {value}"
                           for name, value in self.parameters.items())
        run_with_progress([
            "yosys", "-q", "-w", EXPECTED_WARNINGS, "-l", log, "-p",
            "; ".join([f"read_verilog -sv -defer {' '.join(self.sources)}",
                       f"hierarchy -check -top {top}{settings}",
                       f"rename -top {top}", "proc", "flatten", "opt_clean",
                       "select -assert-none t:$*latch*", "check -assert",
                       *commands])])
