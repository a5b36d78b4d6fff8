# SPDX-License-Identifier: GPL-2.0
"""The checks of "make synth" fail on a design that deserves it."""

import subprocess
import sys

import pytest

from vm import products
from vm.paths import CHECKOUT

pytestmark = pytest.mark.slow_rtl


@pytest.mark.parametrize("body, cause", [
    ("always_latch if (a) y = b;", "selection is not empty: t:$*latch*"),
    ("assign y = a & y | b;", "found logic loop"),
    ("always_ff @(posedge a) y <= b;",
     "rx_path.memory.bank is not in block RAM")],
    ids=["latch", "loop", "no block RAM"])
def test_synthesis_refuses(tmp_path, body, cause):
    products.make("packages-synth")
    source = tmp_path / "card.sv"
    source.write_text("module ilkn_card (input logic a, b, output logic y); "
                      f"{body} endmodule")
    result = subprocess.run(
        [sys.executable, "-m", "fpga.synth", "amd", tmp_path, source],
        cwd=CHECKOUT / "tools", capture_output=True, text=True)
    assert result.returncode == 1
    assert cause in result.stderr
