# SPDX-License-Identifier: GPL-2.0
"""Several queues for a netdev, and XDP with several buffers for a packet."""

import pytest

from cards import run_scenario, scenarios_in, small_cards

pytestmark = [pytest.mark.iommu, small_cards, pytest.mark.machine(cpus=2)]


@pytest.mark.parametrize("name", scenarios_in("queues"))
def test_scenario(guest, name):
    run_scenario(guest, "queues", name)


@pytest.mark.debian_only
def test_each_cpu_sends_tcp_on_its_own_queue(guest):
    """The debug kernel has no qdiscs to count with."""
    run_scenario(guest, "queues", "each_cpu_sends_tcp_on_its_own_queue", 20)
