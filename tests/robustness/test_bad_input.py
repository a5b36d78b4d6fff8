# SPDX-License-Identifier: GPL-2.0
"""Programs that die, or pass bad pointers, flags and attributes."""

import pytest

from cards import run_scenario, scenarios_in, small_cards

pytestmark = [pytest.mark.iommu, small_cards]


@pytest.mark.parametrize("name", scenarios_in("bad_input"))
def test_bad_input(guest, name):
    run_scenario(guest, "bad_input", name)
