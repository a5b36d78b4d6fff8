# SPDX-License-Identifier: GPL-2.0
"""Each public function in scenarios/ is a test that runs inside the guest."""

import pytest

from cards import run_scenario, scenarios_in


@pytest.mark.parametrize("module, name", [
    (module, name) for module in ("packets", "lifetimes", "frames")
    for name in scenarios_in(module)])
def test_scenario(guest, module, name):
    run_scenario(guest, module, name)
