# SPDX-License-Identifier: GPL-2.0
"""Suspend, kexec and power-off, under traffic and with programs blocked."""

import re
import shutil

import pytest

from cards import (eventually, exchange, run_scenario, small_cards,
                   start_scenario)
from harness.contract import hw
from vm.kernel import BACKPORTS_KERNEL
from vm.machine import BOOT_TIMEOUT
from workload import (PATIENCE, Workload, leave_the_hosts_files, monitor,
                      wait_for_log)

pytestmark = [pytest.mark.iommu, small_cards]

DEVICE_CONTROL_OF_CARD_B, FUNCTION_LEVEL_RESET = 0x80020088, 0x8000


def bar_address(guest, card):
    [bus] = guest.qmp("query-pci")
    [device] = next(port["pci_bridge"]["devices"] for port in bus["devices"]
                    if port["qdev_id"] == f"port-{card}")
    return device["regions"][0]["address"]


def register(guest, card, offset):
    """Read a register from outside the guest."""
    text = monitor(guest, f"xp /1wx {bar_address(guest, card) + offset}")
    return int(re.search(r": (0x\w+)", text)[1], 16)


def is_running(guest, card):
    """Is its link, its first vector or one of its first rings enabled?"""
    assert register(guest, card, hw.REG_ID) == hw.ID_MAGIC
    return any(register(guest, card, offset) for offset in [
        hw.REG_LINK_CONTROL, hw.VECTOR_BASE + hw.VECTOR_REG_CONTROL,
        *(hw.QUEUE_BASE + queue * hw.QUEUE_STRIDE + ring + hw.RING_REG_CONTROL
          for queue in range(8)
          for ring in (hw.TX_RING_BASE, hw.RX_RING_BASE))])


def cut_power_of_card_b(guest):
    """A reset that the guest knows nothing of, through the I/O ports."""
    monitor(guest, f"o /w 0xcf8 {DEVICE_CONTROL_OF_CARD_B}")
    monitor(guest, f"o /h 0xcfc {FUNCTION_LEVEL_RESET}")
    assert bar_address(guest, "b") == -1


def test_suspend_to_memory(guest):
    """All but the firmware's part: SeaBIOS wakes q35 with no ECAM."""
    if guest.kernel == BACKPORTS_KERNEL:
        pytest.skip("Linux 7.3 wakes with the agent cut off")
    leave_the_hosts_files(guest)
    workload = Workload(guest)
    sleeper = guest.spawn("""
        echo N > /sys/module/printk/parameters/console_suspend
        cd /sys/power; echo core > pm_test; echo deep > mem_sleep
        echo mem > state""")
    wait_for_log(guest, "suspend debug: Waiting")
    guest.qmp("stop")
    assert not is_running(guest, "a") and not is_running(guest, "b")
    cut_power_of_card_b(guest)
    guest.qmp("cont")
    sleeper.wait()
    workload.check_after_reset()
    guest.run("busybox rmmod ilkn")
    assert "PM: suspend exit" in guest.dmesg()


def test_kexec_then_power_off(guest):
    guest.abandon()
    machine = guest.machine
    initramfs = shutil.copy(machine.initramfs, guest.shared)
    run_scenario(guest, "next_kernel", "load",
                 str(machine.products.kernel.packed_image), initramfs)
    Workload(guest)
    assert is_running(guest, "a") and is_running(guest, "b")
    start_scenario(guest, "next_kernel", "start")
    machine.agent.wait_ready(BOOT_TIMEOUT, boots=2)
    assert not is_running(guest, "a") and not is_running(guest, "b")

    machine.load_module()
    exchange(guest, (2,), count=20)
    Workload(guest)
    guest.qmp("set-action", shutdown="pause")
    guest.spawn(f"exec {machine.products.busybox} poweroff -nf")
    eventually(lambda: guest.qmp("query-status")["status"] == "shutdown",
               PATIENCE)
    wait_for_log(guest, "Power down")
    assert not is_running(guest, "a") and not is_running(guest, "b")
