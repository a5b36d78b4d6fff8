# SPDX-License-Identifier: GPL-2.0
"""A program reaches only the channel that it was given, and its bytes."""

import pytest

from cards import run_scenario, scenarios_in, small_cards

pytestmark = [pytest.mark.iommu, small_cards]


@pytest.mark.parametrize("module, name", [
    (module, name) for module in ("privileges", "stale_bytes")
    for name in scenarios_in(module)])
def test_privileges(guest, module, name):
    run_scenario(guest, module, name)
