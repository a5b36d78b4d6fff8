# SPDX-License-Identifier: GPL-2.0
"""Back-pressure, from a reader on one card to a writer on the other."""

import re
import signal

import pytest

from cards import (Traffic, ask, channel, eventually, exchange, flawless,
                   link, nodes, refusal, set_both)

pytestmark = pytest.mark.any_kernel

COUNT = 170
LENGTHS = (24, 600)
# No two share a page, so that a reader's queue cannot take them all.
HELD_LENGTHS = (2100, 2600)


@pytest.mark.parametrize("tx_mode", ["interleaved", "packet-finish"])
@pytest.mark.parametrize("flow_control", ["in-band", "out-of-band"])
@pytest.mark.all_channels
def test_stopped_readers_hold_only_their_channels(guest, flow_control,
                                                  tx_mode):
    # XOFF can stop a packet halfway, so the levels are above the longest.
    set_both(guest, f"flow-control {flow_control} tx-mode {tx_mode} "
             "xon-level 3072 xoff-level 4096")
    held = range(3, 256, 16)
    free = [number for number in range(256) if number not in held]
    stopped = Traffic(guest, "receive", COUNT, nodes(1, held), HELD_LENGTHS)
    running = Traffic(guest, "receive", COUNT, nodes(1, free), LENGTHS)
    stopped.command.signal(signal.SIGSTOP)
    sender = Traffic(guest, "send", COUNT, nodes(0, held), HELD_LENGTHS)
    Traffic(guest, "send", COUNT, nodes(0, free), LENGTHS).finish()

    assert running.finish() == flawless(COUNT * len(free))
    assert sender.command.running
    for state in ask(guest, "ilknctl -j -s channels ilkn0 "
                     + ",".join(map(str, held))):
        assert not state["tx_xon"]
        assert 64 < state["counters"]["tx_packets"] < COUNT
    guest.run("ilknctl diagnose ilkn0; ilknctl diagnose ilkn1")

    stopped.command.signal(signal.SIGCONT)
    assert stopped.finish() == flawless(COUNT * len(held))
    sender.finish()
    counters = link(guest, 1)["counters"]
    assert counters["overflows"] == counters["unclaimed_bursts"] == 0


def test_unlike_calendars_overflow(guest):
    """Card a takes channel 2's XON for channel 1's."""
    guest.run("ilknctl calendar set ilkn0 rx 0 2 1; "
              "ilknctl calendar set ilkn1 tx 0 1 2")
    stopped = Traffic(guest, "receive", 1000, nodes(1, [1]))
    Traffic(guest, "receive", 1, nodes(1, [2]))
    stopped.command.signal(signal.SIGSTOP)
    Traffic(guest, "send", 1000, nodes(0, [1])).finish()
    assert "a receive FIFO overflowed" in guest.run(
        "ilknctl diagnose ilkn1", check=False).stdout
    stopped.command.signal(signal.SIGCONT)

    overflows = channel(guest, 1, 1)["counters"]["rx_overflows"]
    result = stopped.stop()
    assert result["missing"] == overflows > 0
    assert link(guest, 1)["counters"]["overflows"] == overflows
    assert result["gaps"] > 0
    assert result["unannounced"] == result["damaged"] == 0
    assert channel(guest, 1, 2)["counters"]["rx_gaps"] == 0


@pytest.mark.parametrize("calendar", [
    "link-first 0-255", "xon 1-2 xoff", "link", "2 1 2 1"])
def test_other_calendars_are_lossless(guest, calendar):
    guest.run(f"for n in 0 1; do ilknctl calendar set ilkn$n {calendar}; done")
    stopped = Traffic(guest, "receive", 600, nodes(1, [1, 2]))
    stopped.command.signal(signal.SIGSTOP)
    sender = Traffic(guest, "send", 600, nodes(0, [1, 2]))
    eventually(lambda: not channel(guest, 0, 1)["tx_xon"]
               and channel(guest, 0, 1)["counters"]["tx_packets"])
    stopped.command.signal(signal.SIGCONT)
    assert stopped.finish() == flawless(1200)
    sender.finish()


def test_a_channel_with_no_entry_is_warned_of(guest):
    guest.run("ip link set ilkn0 up")
    assert "channel 0 is in use but has no calendar entry" in guest.run(
        "ilknctl calendar set ilkn0 per-channel 1-7").stderr
    guest.run(": < /dev/ilkn0/ch8")
    assert "channel 8 has no calendar entry" in guest.dmesg()


def test_the_longest_calendar(guest):
    guest.run("for n in 0 1; do ilknctl calendar set ilkn$n "
              "$(yes xoff | head -n 2047) 1; done")
    exchange(guest, (1,), 300)


@pytest.mark.parametrize("status", ["on", "off"])
def test_a_simplex_link(guest, status):
    shared = f"flow-control out-of-band oob-status {status}"
    guest.run(f"ilknctl set ilkn0 {shared} direction tx-only; "
              f"ilknctl set ilkn1 {shared} direction rx-only")
    eventually(lambda: link(guest, 0)["up"] and link(guest, 1)["up"])
    stopped = Traffic(guest, "receive", 600, nodes(1, [1]))
    stopped.command.signal(signal.SIGSTOP)
    Traffic(guest, "send", 600, nodes(0, [1]))
    eventually(lambda: channel(guest, 1, 1)["counters"]["rx_xoffs"])
    stopped.command.signal(signal.SIGCONT)
    assert stopped.finish() == flawless(600)
    assert link(guest, 1)["counters"]["tx_bursts"] == 0


def highest_xoff_level(guest):
    """The most that the driver allows, from its refusal of more."""
    fifo = link(guest, 1)["caps"]["fifo"]
    message = refusal(guest, f"ilknctl set ilkn1 xoff-level {fifo}")
    return (fifo - int(re.search(r"(\d+) are needed", message)[1])) & ~7


def test_a_slow_out_of_band_clock_gets_its_headroom(guest):
    guest.run("for n in 0 1; do ilknctl calendar set ilkn$n "
              "1 $(yes xoff | head -n 1023); done")
    set_both(guest, "flow-control out-of-band oob-clock 20")
    level = highest_xoff_level(guest)
    # XOFF falls at another place in the calendar each time.
    for step in range(3):
        guest.run(f"ilknctl set ilkn1 xoff-level {level - 8192 * step}")
        stopped = Traffic(guest, "receive", 24, nodes(1, [1]), (60000, 60000))
        stopped.command.signal(signal.SIGSTOP)
        xoffs = channel(guest, 1, 1)["counters"]["rx_xoffs"]
        sender = Traffic(guest, "send", 24, nodes(0, [1]), (60000, 60000))
        eventually(lambda: channel(guest, 1, 1)["counters"]["rx_xoffs"] > xoffs
                   and not channel(guest, 0, 1)["tx_xon"])
        assert link(guest, 1)["counters"]["overflows"] == 0
        stopped.command.signal(signal.SIGCONT)
        assert stopped.finish() == flawless(24)
        sender.finish()


def test_a_set_up_with_headroom_only_for_an_undivided_clock_loads(guest):
    set_both(guest, "flow-control out-of-band oob-clock 154")
    stored = ("ilkn-setup 1\nflow-control out-of-band\n"
              f"xoff-level {highest_xoff_level(guest)}\n")
    assert "154 MHz, over Interlaken's 100: lower xoff-level" in guest.run(
        "ilknctl load ilkn1 -", input=stored).stderr
    assert "oob-clock" not in guest.run("ilknctl save ilkn1").stdout
    exchange(guest)
    assert "bytes of headroom" in refusal(guest,
                                          "ilknctl set ilkn1 oob-clock 100")
    assert not guest.run("ilknctl set ilkn1 xoff-level 65536").stderr
    guest.run("ilknctl set ilkn1 oob-clock 50")
    assert "oob-clock 50" in guest.run("ilknctl save ilkn1").stdout
