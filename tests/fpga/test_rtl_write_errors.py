# SPDX-License-Identifier: GPL-2.0
"""A bridge may refuse a write, which "make conform" cannot ask for."""

from card_driver import RxRing, TxRing
from card_host import NOWHERE
from harness.contract import hw


def test_a_refused_write_halts_only_its_ring(serve):
    card = serve("--write-errors").card()
    card.start(loopback=hw.HW_LOOPBACK_NEAR)
    first, second = card.queue(0), card.queue(1)
    halting, other = RxRing(first).start(), RxRing(second).start()
    other.post(1)
    halting.put(NOWHERE, 2048)
    halting.ring_doorbell()
    TxRing(first).start().send(b"lost")
    card.machine.wait_until(lambda: halting.status() & hw.RING_HALTED)
    card.machine.expect(halting.head_word, hw.HEAD_HALTED)

    TxRing(second).start().send(b"kept")
    assert other.receive(1) == [b"kept"]
