# SPDX-License-Identifier: GPL-2.0
"""The datasheet's headroom is enough for the RTL.

In "make conform", the allowance for a cable hides the card's own delay.
"""

import pytest

from card_driver import RxRing, TxRing, one_entry_each
from card_traffic import headroom, packets
from harness.contract import hw
from rtl_streams import errors
from wire_tool import encode, rows_of

# As tools/fpga/fpga.mk builds the card
CABLE_DELAY = 384
# A Burst word, and the least BurstShort
LEAST_LINE_BYTES = 40


def without_the_cable(card):
    return headroom(card) - 8 * len(card.lanes()) * CABLE_DELAY


def test_a_fifo_is_xoff_before_its_records_run_out(serve):
    """A full FIFO of 8-byte packets would need four times as many."""
    card = serve("--lane-pauses").card()
    fifo = card.read(hw.REG_CAP_FIFO)
    card.start(loopback=hw.HW_LOOPBACK_NEAR)
    level = fifo - headroom(card)
    card.commit(xoff_level=level)
    queue, sent = card.queue(0), packets(*[8] * (fifo // 16))
    receiver = RxRing(queue, 1024).start()
    TxRing(queue, hw.MAX_RING).start().send(*sent)
    card.machine.wait_until(lambda: receiver.status() & hw.RING_XOFF)
    assert level // 4 <= receiver.fifo_level() <= fifo // 4
    assert receiver.receive(len(sent)) == sent


@pytest.mark.parametrize("length", [1, 33])
def test_the_headroom_holds_short_packets_at_the_full_rate(player, length):
    """The RTL's own transmitter is too slow for that."""
    peer = player(4, metaframe=256, burst_max=64, calendar=one_entry_each(16))
    card, least = peer.card, without_the_cable(peer.card)
    level = card.read(hw.REG_CAP_FIFO) - least
    card.commit(xoff_level=level)
    receiver = card.receiver(0, size=1024, buffers=0)
    counted = max(32, length + -length % 8)
    on_the_line = max(LEAST_LINE_BYTES, 8 + counted)
    sent = packets(*[length] * (level // counted + 1 + least // on_the_line))
    peer.play(rows_of(encode("".join(f"0 {each.hex()}\n" for each in sent),
                             "--lanes=4", "--metaframe=256")))
    assert receiver.status() & hw.RING_XOFF
    assert "OVERFLOWS" not in errors(card)
    assert receiver.receive(len(sent)) == sent


@pytest.mark.parametrize("entries", [16, 256])
@pytest.mark.parametrize("burst_max, burst_short, length", [
    (64, 32, 4096), (256, 256, 257), (2048, 32, 4096)])
def test_xoff_acts_within_the_cards_own_delay(serve, entries, burst_max,
                                              burst_short, length):
    card, level = serve().card(), 4096
    card.start(loopback=hw.HW_LOOPBACK_NEAR, calendar=one_entry_each(entries),
               burst_max=burst_max, burst_short=burst_short, xon_level=0,
               xoff_level=level)
    card.machine.wait_until(card.is_up)
    allowed, queue = level + without_the_cable(card), card.queue(0)
    receiver, sender = RxRing(queue).start(), TxRing(queue, 256).start()
    card.machine.expect(lambda: card.may_send(0), True)
    sender.send(*packets(*[length] * (2 * allowed // length)))
    card.machine.wait_until(lambda: sender.status() & hw.RING_XOFF)
    # Each read runs the clock for some cycles.
    card.read_many([hw.REG_ZERO] * 64)
    assert level <= receiver.fifo_level() <= allowed
