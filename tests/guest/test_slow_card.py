# SPDX-License-Identifier: GPL-2.0
"""A card that takes all the time that the datasheet allows.

Each stop takes 100 ms, so 256 queues stopped one by one would take 51 s. These
tests add up the time that the guest's one CPU is idle, which is the time spent
waiting for the card. Unlike the time in all, it is no longer on a slow host.
"""

import re

import pytest

from cards import exchange, pci_folder, run_scenario, unbind, wait_for_link
from workload import leave_the_hosts_files

pytestmark = [pytest.mark.any_kernel, pytest.mark.iommu,
              pytest.mark.cards("timing=worst,timing-seed=0,vectors=2"),
              pytest.mark.machine(cpus=1), pytest.mark.timeout(600)]

LIMIT = 2
CHANNELS = "{1..48}"
ADD_NETDEVS = f"""for n in {CHANNELS}; do
    echo link add link ilkn1 name ilkn1.$n group 7 up type ilkn
    done | ip -batch -"""


def fill_queues(first):
    """Nobody reads at the peer, so the packets stay queued."""
    return f"""for n in {{{first}..255}}; do
        exec {{fd}}<>/dev/ilkn1/ch$n; echo queued >&$fd
        done"""


def timed(before, action):
    return f"""{before}
        read -r began </proc/uptime
        {action}
        read -r ended </proc/uptime
        echo uptimes: $began $ended counted"""


def idle_seconds(output):
    times = re.search(r"uptimes: (.*) counted", output)[1].split()
    began, idle_before, ended, idle_after = map(float, times)
    print(f"{ended - began:.2f} s, {idle_after - idle_before:.2f} s idle")
    return idle_after - idle_before


def seconds_waited(guest, before, action):
    return idle_seconds(guest.run(timed(before, action), timeout=500).stdout)


def hold_busy_queues(guest):
    holder = guest.spawn(f"{fill_queues(0)}; echo full; exec sleep infinity")
    holder.wait_for_output("full", timeout=300)


def test_reset(guest):
    hold_busy_queues(guest)
    assert seconds_waited(
        guest, "", f"echo 1 > {pci_folder('b')}/reset") < LIMIT
    wait_for_link(guest)
    assert guest.run("head -n 1 /dev/ilkn0/ch255").stdout == "queued\n"
    # One program's files close one by one, which would take a while.
    guest.run(unbind("b"))


def test_removal(guest):
    hold_busy_queues(guest)
    assert seconds_waited(guest, "", unbind("b")) < LIMIT


def test_programs_that_end_together(guest):
    assert seconds_waited(guest, f"""for n in {CHANNELS}; do
        exec 3<>/dev/ilkn1/ch$n; sleep infinity & exec 3>&-
        done""", "kill $(jobs -p); wait") < LIMIT
    exchange(guest, count=10)


def test_closed_writers_that_drain_together(guest):
    assert seconds_waited(guest, f"""for n in {CHANNELS}; do
        echo queued > /dev/ilkn1/ch$n
        done
        ilknctl link ilkn1 down
        for n in {CHANNELS}; do exec {{fd}}</dev/ilkn0/ch$n; done""", """
        ilknctl link ilkn1 up
        while [[ $(ilknctl channels ilkn1) = *draining* ]]; do :; done
        """) < LIMIT


def test_netdevs_that_close_together(guest):
    assert seconds_waited(guest, ADD_NETDEVS,
                          "ip link delete group 7") < LIMIT


def test_netdevs_that_stall_together(guest):
    """Each sends a router solicitation, which nobody reads."""
    assert seconds_waited(guest, ADD_NETDEVS, f"""
        ilknctl set ilkn1 stall-timeout 1000
        for n in {CHANNELS}; do
            until [ $(</sys/class/net/ilkn1.$n/statistics/tx_dropped) != 0 ]
            do ilknctl list >/dev/null; done
        done""") < LIMIT


def test_buffers_outlast_the_reads_of_a_faulty_card(guest):
    """The IOMMU would report a read of what had been unmapped."""
    run_scenario(guest, "slow_card", "close_after_a_fault")


def test_a_fast_clock_does_not_reorder_time_stamps(guest):
    run_scenario(guest, "slow_card", "times_stay_in_order")


def test_suspend(guest):
    """It reports on the console, as Linux 7.3 wakes with the agent cut off."""
    leave_the_hosts_files(guest)
    hold_busy_queues(guest)
    guest.spawn(timed("""cd /sys/power; echo devices > pm_test
        echo 0 > /sys/module/suspend/parameters/pm_test_delay""",
                      "echo mem > state") + " >/dev/kmsg")
    guest.machine.wait_for_console(" counted", 0, 500)
    assert "PM: suspend exit" in guest.console()
    assert idle_seconds(guest.console()) < LIMIT
