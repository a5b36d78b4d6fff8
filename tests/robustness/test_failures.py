# SPDX-License-Identifier: GPL-2.0
"""Running out of memory and of DMA mappings. kmemleak looks afterwards."""

import pytest

from cards import run_scenario, small_cards

pytestmark = pytest.mark.kernels("debug")


def code_of(guest, function):
    """Return the addresses of one of the kernel's functions."""
    symbols = (guest.machine.products.kernel.headers / "System.map"
               ).read_text().split()
    at = symbols.index(function)
    return int(symbols[at - 2], 16), int(symbols[at + 1], 16)


def failures_in(guest, scenario, *arguments):
    # DMA debugging turns itself off if an allocation of its own fails.
    output = run_scenario(guest, "failures", scenario,
                          code_of(guest, "add_dma_entry"), *arguments,
                          timeout=500)
    print(output)
    return [int(count) for count in output.split()]


@small_cards
@pytest.mark.iommu
class TestAllocations:
    def test_probe(self, guest):
        [failures] = failures_in(guest, "allocations_in_probe")
        # At least the port, set-up, queues, vectors, devlink, nodes, netdev
        assert failures >= 16

    def test_open(self, guest):
        [failures] = failures_in(guest, "allocations_in_open")
        assert failures > 2 * 64

    def test_up_and_ring_change(self, guest):
        up, change = failures_in(guest, "allocations_in_up_and_resize")
        assert up >= 5 and change >= 5

    def test_zero_copy(self, guest):
        opens, rings = failures_in(guest, "allocations_in_zero_copy")
        assert opens >= 5 and rings >= 2

    def test_xdp(self, guest):
        [failures] = failures_in(guest, "allocations_in_xdp")
        assert failures >= 5

    def test_commands(self, guest):
        saved = "ilknctl save ilkn1"
        assert all(failures_in(guest, "allocations_in_commands", [
            ("ilknctl set ilkn1 burst-min 64",
             "ilknctl set ilkn1 burst-min 0", saved),
            ("ethtool -K ilkn1 loopback on",
             "ethtool -K ilkn1 loopback off", saved),
            ("ip link add link ilkn1 name ilkn1.4 type ilkn",
             "ip link del ilkn1.4", "echo /sys/class/net/*")]))

    def test_rx_recovers_when_memory_returns(self, guest):
        run_scenario(guest, "failures", "rx_runs_out_of_memory",
                     code_of(guest, "__page_pool_alloc_pages_slow"))


@pytest.mark.cards("channels=65536,msix=off")
@pytest.mark.machine(cpus=1, kernel_arguments=("swiotlb=8192,force",))
@pytest.mark.no_iommu
def test_mappings(guest):
    output = run_scenario(guest, "failures", "mappings", timeout=500)
    opens, *others = map(int, output.split())
    # A file takes 129 pages, and one page's worth may be free only in pieces.
    assert opens in (128, 129) and others == [63, 63]
