# SPDX-License-Identifier: GPL-2.0
"""A card that breaks the datasheet."""

import time

import pytest

from cards import (add_hosts, bind, card_property, eventually, exchange, link,
                   pci_folder, ping, refusal, run_scenario, small_cards,
                   take_packing_away, unbind, wait_for_link)
from harness.contract import hw
from workload import Streams, Workload, inject_aer, wait_for_log

pytestmark = [pytest.mark.iommu, small_cards]

COMPLETION = "a completion has an impossible length or flags"
HEAD = "the card completed descriptors that it was not given"
FIRST_SETTING = hw.SETTING_BASE + hw.SETTING_REG_ACTIVE
# A ring's status, for each queue that the workload uses
RING_STATUSES = [hw.QUEUE_BASE + queue * hw.QUEUE_STRIDE + hw.RX_RING_BASE
                 + hw.RING_REG_STATUS for queue in range(4)]


def test_probe_refuses_and_says_why(guest):
    guest.run(unbind("b"))
    for stuck, cause in {
        f"{hw.REG_RESET}:1": "does not leave reset",
        "all:0xffffffff": "it reads all ones",
        "all:0": "not an Interlaken card",
        f"{hw.REG_VERSION}:0x20000": "major version 2",
        f"{hw.REG_CAP_LANES}:25": "impossible capability: lanes 25",
        f"{hw.REG_CAP_CHANNELS}:0": "impossible capability: channels 0",
        f"{hw.REG_CAP_QUEUES}:4096": "4160 queues do not fit in the BAR",
        f"{hw.REG_CAP_VECTORS}:65": "impossible capability: vectors 65",
        f"{FIRST_SETTING}:1": "the card's defaults are illegal",
        f"{hw.REG_COMMIT}:1": "the card did not take legal settings",
        f"{hw.REG_SCRATCH}:7": "register test failed",
        f"{hw.REG_TEST_DMA}:1": "DMA test failed",
    }.items():
        guest.fault("b", f"stuck={stuck}")
        refusal(guest, bind("b"))
        wait_for_log(guest, cause)

    guest.fault("b", "stuck=none")
    guest.fault("b", "lose-interrupts=100")
    refusal(guest, bind("b"))
    wait_for_log(guest, "interrupt test failed")
    guest.fault("b", "lose-interrupts=0")

    guest.fault("b", "wrap-4k=on")
    try:
        refusal(guest, bind("b"))
    finally:
        guest.fault("b", "wrap-4k=off")
    wait_for_log(guest, "DMA test failed across a 4 KiB boundary")

    # A later minor version only adds to the contract.
    guest.fault("b", f"stuck={hw.REG_VERSION}:0x10007")
    guest.run(bind("b"))
    wait_for_link(guest)
    exchange(guest, count=10)


def test_impossible_reports_cost_a_reset_and_no_packet_is_damaged(guest):
    streams = Streams(guest)
    lies = [("length:4097", COMPLETION), ("length:0", COMPLETION),
            ("length:0xffffffff", COMPLETION), ("flags:0x81", COMPLETION),
            ("record:0", COMPLETION), ("record:4065", COMPLETION),
            ("record:0xffffffff", COMPLETION),
            ("flags:0", COMPLETION), ("rx-head:20000", HEAD),
            ("rx-head:0x8000", HEAD), ("tx-head:20000", HEAD),
            ("tx-head:0xf000", HEAD),
            ("event:0x1ffff", "an event names a queue that does not exist")]
    for lie, cause in lies:
        message = f"resetting: {cause}"
        before = guest.console().count(message)
        guest.fault("b", f"lie={lie}")
        wait_for_log(guest, message, before + 1)
        streams.wait_for_flow()
        assert card_property(guest, "b", "lie") == "none"

    # Events of unknown types, and for idle queues, are only ignored.
    for event in ("0xf0000", "0x10020", "0x30000"):
        guest.fault("b", f"lie=event:{event}")
        streams.wait_for_flow()
    streams.stop()
    assert link(guest, 1)["counters"]["resets"] == len(lies)


def test_head_that_is_one_behind_starts_no_storm(guest):
    guest.fault("b", "lie=rx-head:0xffff")
    result = guest.run("exec 3</dev/ilkn1/ch1; echo one >/dev/ilkn0/ch1; "
                       "cat <&3", check=False)
    assert "Bad message" in result.stderr
    assert "raises events and completes nothing" in guest.dmesg()
    exchange(guest, count=10)


def test_events_that_go_astray_only_slow_traffic(guest):
    add_hosts(guest, 1)
    guest.fault("b", "lie=queue-event:0xf0000")
    ping(guest, 1)
    exchange(guest, (2,), count=200)
    exchange(guest, (2,), count=200, source=1)
    assert card_property(guest, "b", "lie") != "none"
    assert link(guest, 1)["counters"]["lost_events"]


def test_stuck_link_status_is_not_written_back_or_chased(guest):
    """Reserved bits in LINK_ARM would be a misuse, which fails the test."""
    guest.fault("b", f"stuck={hw.REG_LINK_STATUS}:0xff00")
    eventually(lambda: not link(guest, 1)["up"])
    events, start = card_property(guest, "b", "dma-accesses"), time.monotonic()
    time.sleep(2)
    events = card_property(guest, "b", "dma-accesses") - events
    # The driver allows 32 in each of its four ticks a second.
    assert 0 < events <= 32 * (4 * (time.monotonic() - start) + 2)
    guest.fault("b", "stuck=none")
    wait_for_link(guest)


def test_ring_that_never_stops(guest):
    workload = Workload(guest)
    guest.fault("b", "stuck=" + "+".join(f"{offset}:{hw.RING_ACTIVE}"
                                         for offset in RING_STATUSES))
    guest.run("ethtool -G ilkn1.3 rx 64")
    wait_for_log(guest, "resetting: a ring does not stop")
    guest.fault("b", "stuck=none")
    workload.check_after_reset(card_was_sound=False)


@pytest.mark.parametrize("stuck, cause", [
    ("all:0xffffffff", "it reads all ones"),
    (f"{hw.REG_RESET}:1", "does not leave reset")], ids=["ones", "reset"])
def test_card_that_dies_in_use_fails_its_files(guest, stuck, cause):
    workload = Workload(guest)
    guest.fault("b", f"stuck={stuck}")
    guest.run(f"echo 1 > {pci_folder('b')}/reset")
    wait_for_log(guest, cause)
    wait_for_log(guest, "out of service")
    accesses = card_property(guest, "b", "dma-accesses")
    for blocked in (workload.writer, workload.reader):
        assert blocked.wait(check=False).returncode
    workload.end_with_card_b()
    guest.run("ilknctl -s show ilkn1; ethtool -S ilkn1; ip -s link; "
              "ip link set ilkn1.3 down")
    assert "out of service" in refusal(guest, "ip link set ilkn1.3 up")
    assert card_property(guest, "b", "dma-accesses") == accesses

    guest.fault("b", "stuck=none")
    guest.run(f"echo 1 > {pci_folder('b')}/reset")
    workload.check_new_card_b()


@pytest.mark.parametrize("event", ["queries", "aer", "reset", "unbind"])
def test_dead_card_is_hardly_read(guest, event):
    """On hardware, each read could wait out a completion time-out."""
    guest.spawn("""ip link set ilkn1 up
        for node in /dev/ilkn1/ch[1-7]; do exec {fd}<>$node; done
        echo open; exec sleep infinity""").wait_for_output("open")
    guest.qmp("stop")
    guest.fault("b", "stuck=all:0xffffffff")
    before = card_property(guest, "b", "register-reads")
    guest.qmp("cont")
    if event == "aer":
        inject_aer(guest, "b", "MALF_TLP")
        wait_for_log(guest, "device recovery")
    else:
        guest.run({"queries": "ilknctl -s show ilkn1; ilknctl diagnose ilkn1",
                   "reset": f"echo 1 > {pci_folder('b')}/reset",
                   "unbind": unbind("b")}[event], check=False)
    if event != "unbind":
        wait_for_log(guest, "out of service")
    assert card_property(guest, "b", "register-reads") - before <= 10


def test_overstated_length_shows_no_stale_bytes(guest):
    """In a packed buffer, the zeros would be an impossible record."""
    take_packing_away(guest)
    run_scenario(guest, "overstated", "shows_only_zeros")
