# SPDX-License-Identifier: GPL-2.0
"""Errors, hangs and removal, each under traffic on a file and a netdev."""

import pytest

from cards import (FOR_EVER, Traffic, add_netdevs, channel, eventually,
                   exchange, link, nodes)

pytestmark = pytest.mark.any_kernel

CARD_A = "/sys/bus/pci/devices/0000:01:00.0"


def start_traffic(guest):
    add_netdevs(guest, 2)
    receiver = Traffic(guest, "receive", FOR_EVER, nodes(1, [1]))
    Traffic(guest, "send", FOR_EVER, ["ilkn0.2"])
    sender = Traffic(guest, "send", FOR_EVER, nodes(0, [1]))
    return sender, receiver


def check_receiver(receiver):
    result = receiver.stop()
    assert result["packets"] > 0 and result["gaps"] > 0
    assert result["damaged"] == result["reordered"] == 0
    # Only what was never sent, after the last packet, may lack a warning.
    assert result["unannounced"] <= 1


def wait_for_more(guest, number):
    so_far = channel(guest, 1, number)["counters"]["rx_packets"]
    eventually(lambda: channel(guest, 1, number)["counters"]["rx_packets"]
               > so_far)


def test_aer_recovery(guest):
    guest.run("ilknctl set ilkn0 burst-min 64")
    sender, receiver = start_traffic(guest)
    guest.qmp("human-monitor-command",
              **{"command-line": "pcie_aer_inject_error a MALF_TLP"})
    eventually(lambda: "recovery successful" in guest.dmesg())
    wait_for_more(guest, 1)
    wait_for_more(guest, 2)
    assert sender.stop()["packets"] > 0
    check_receiver(receiver)
    assert link(guest)["settings"]["burst_min"] == 64


def test_watchdog_resets_a_hung_card(guest):
    """Without bus mastering, the card has leave to send and does not."""
    sender, receiver = start_traffic(guest)
    guest.run(f"printf '\\2' | dd of={CARD_A}/config bs=1 seek=4")
    eventually(lambda: "resetting: the transmitter is hung" in guest.dmesg())
    assert "Input/output error" in sender.command.wait(check=False).stderr
    wait_for_more(guest, 2)
    check_receiver(receiver)
    assert link(guest)["counters"]["resets"] == 1


def test_remove_and_rescan(guest):
    # Card a will be probed last from now on, and so would become ilkn1.
    guest.reboot_afterwards()
    sender, receiver = start_traffic(guest)
    wait_for_more(guest, 1)
    guest.run(f"echo 1 > {CARD_A}/remove; echo 1 > /sys/bus/pci/rescan")
    assert "No such device" in sender.command.wait(check=False).stderr
    check_receiver(receiver)
    exchange(guest, (1,))
