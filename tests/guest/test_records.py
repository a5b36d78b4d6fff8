# SPDX-License-Identifier: GPL-2.0
"""Batch mode, the depth of a file's queue, and packed rings."""

import pytest

from cards import (ask, card_property, run_scenario, scenarios_in,
                   small_cards, take_packing_away)

pytestmark = small_cards


@pytest.mark.any_kernel
@pytest.mark.parametrize("name", scenarios_in("batches"))
def test_file(guest, name):
    run_scenario(guest, "batches", name)


@pytest.mark.any_kernel
@pytest.mark.debian_only
@pytest.mark.parametrize("name", ["a_shallow_file_takes_little_memory",
                                  "a_throttled_cgroup_holds_up_nobody_else"])
def test_file_in_a_cgroup(guest, name):
    run_scenario(guest, "batches", name, "/tmp/cgroup")


@pytest.mark.any_kernel
def test_files_on_a_card_that_does_not_pack(guest):
    take_packing_away(guest)
    run_scenario(guest, "packed_rings", "a_card_that_does_not_pack_says_so", 1)
    for name in ("one_call_moves_many_packets_with_their_arrivals",
                 "a_read_takes_only_whole_records",
                 "a_readers_depth_decides_what_it_holds"):
        run_scenario(guest, "batches", name)


@pytest.mark.any_kernel
@pytest.mark.x86_only
@pytest.mark.parametrize("name", scenarios_in("packed_rings"))
def test_rings(guest, name):
    run_scenario(guest, "packed_rings", name)


@pytest.mark.kernels("6.12")
@pytest.mark.x86_only
@pytest.mark.no_swiotlb
@pytest.mark.iommu
def test_rings_in_dmabufs(guest):
    run_scenario(guest, "packed_rings", "through_dmabufs", 1 << 20)


@pytest.mark.any_kernel
@pytest.mark.debian_only
@pytest.mark.x86_only
@pytest.mark.no_swiotlb
def test_a_huge_page_beyond_the_first_gibibyte(guest):
    run_scenario(guest, "packed_rings", "a_huge_page_is_one_buffer", 520)


@pytest.mark.any_kernel
@pytest.mark.no_swiotlb
def test_a_small_record_costs_a_tenth_of_a_dma_access_at_most(guest):
    count = 50000
    options = f"1 size 64 count {count} packed"
    before = [card_property(guest, card, "dma-accesses") for card in "ab"]
    assert ask(guest, f"ilknctl perf send ilkn0 {options} >/dev/null & "
                      f"ilknctl -j perf receive ilkn1 {options}"
               )["packets"] == count
    for card, earlier in zip("ab", before):
        assert 0 < card_property(guest, card, "dma-accesses") - earlier \
            <= count / 10
