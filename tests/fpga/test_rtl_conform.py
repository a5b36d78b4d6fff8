# SPDX-License-Identifier: GPL-2.0
"""The RTL passes "make conform", with random stalls on its AXI buses."""

import re

import pytest

from vm.paths import CHECKOUT
from vm.steps import run_quietly

# Chapters 18 and later are optional too.
LEFT_OUT = r"(7\.11|12\.|16\.|1[89]\.|[2-9]\d)"


def conform(lanes):
    """Return the sections that it must have, and that were skipped."""
    report = run_quietly(["make", "conform", "RTL=yes", f"LANES={lanes}",
                          "TESTS=--tb=short"], CHECKOUT)
    assert "Broken sections: none" in report
    return [number for number in re.findall(r"^skipped +(\S+)", report, re.M)
            if not re.match(LEFT_OUT, number)]


@pytest.mark.timeout(400)
def test_four_lanes(rtl):
    assert conform(4) == []


@pytest.mark.timeout(400)
@pytest.mark.slow_rtl
@pytest.mark.builds("lanes=1")
def test_one_lane(rtl):
    assert conform(1) == ["8.3"]
