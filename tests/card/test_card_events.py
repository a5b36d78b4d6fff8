# SPDX-License-Identifier: GPL-2.0
"""Event rings, arming, moderation and the three kinds of interrupt."""

import pytest

from card_driver import CAP_MSI, CAP_MSIX, RxRing, TxRing, Vector
from card_machine import NOWHERE, device
from harness.contract import hw

TEST_EVENT = (hw.EVENT_TYPE_TEST, 0)
LINK_EVENT = (hw.EVENT_TYPE_LINK, 0)
PCI_STATUS, INTERRUPT_STATUS = 6, 8
MSIX_ENABLE, MSI_ENABLE = 0x8000, 1


def queue_event(ring):
    return hw.EVENT_TYPE_QUEUE, ring.queue.index


def intx(card):
    card.settle()
    return bool(card.read_config(PCI_STATUS, "w") & INTERRUPT_STATUS)


def test_msix(card):
    """A message is a write, so one aimed at memory can be read there."""
    machine = card.machine
    mailbox, entry = machine.allocate(4), card.msix_table + 16 * 15
    vector = Vector(card, 15)
    machine.qtest_many([f"writel {entry} {mailbox}", f"writel {entry + 8} 77"])
    card.write_config(card.capability(CAP_MSIX) + 2, MSIX_ENABLE, "w")
    card.write(hw.REG_TEST_EVENT, 15)
    assert vector.events(acknowledge=False) == [TEST_EVENT]
    assert machine.word(mailbox) == 0 and not intx(card)
    machine.qtest(f"writel {entry + 12} 0")
    assert machine.word(mailbox) == 77


def test_msi(boot):
    card = boot(*device("a", "msix=off")).card("a")
    assert not card.capability(CAP_MSIX)
    msi, mailbox = card.capability(CAP_MSI), card.machine.allocate(4)
    card.write_config(msi + 4, mailbox)
    card.write_config(msi + 12, 0x40, "w")
    card.write_config(msi + 2, MSI_ENABLE | 2 << 4, "w")
    vector = Vector(card, 3)
    card.write(hw.REG_TEST_EVENT, 3)
    assert vector.events(acknowledge=False) == [TEST_EVENT]
    assert card.machine.word(mailbox) == 0x43 and not intx(card)

    Vector(card, 4)
    card.write(hw.REG_TEST_EVENT, 4)
    card.settle()
    card.machine.expect_guest_error("vector 4 has no MSI message")


def test_intx(boot):
    card = boot(*device("a", "msix=off,msi=off")).card("a")
    assert not card.capability(CAP_MSI)
    vectors = [Vector(card, index) for index in range(3)]
    assert not intx(card)
    for index in range(2):
        card.write(hw.REG_TEST_EVENT, index)
    assert intx(card)
    assert vectors[0].events() == [TEST_EVENT] and intx(card)
    vectors[1].write(hw.VECTOR_REG_CONTROL, 0)
    assert not intx(card)
    card.write(hw.REG_TEST_EVENT, 2)
    assert intx(card)
    card.write(hw.REG_RESET, hw.RESET_BUSY)
    assert not intx(card)


def test_events_wait_for_a_ring_and_for_bus_mastering(card):
    card.write_many([(hw.REG_TEST_EVENT, 0)] * 3)
    card.set_bus_master(False)
    vector = Vector(card, 0)
    assert vector.events() == []
    card.set_bus_master(True)
    assert vector.events() == [TEST_EVENT]


def test_a_full_event_ring_loses_nothing(card):
    vector = Vector(card, 0)
    rings = [card.sender(channel) for channel in range(150)]
    for ring in rings * 2:
        ring.arm(1)
    first = vector.events(acknowledge=False)
    assert first == [queue_event(ring) for ring in rings[:64]]
    assert vector.events() == []
    later = vector.events() + vector.events() + vector.events()
    assert later == [queue_event(ring) for ring in rings[64:] + rings[:64]]


def test_an_event_ring_outside_memory(card):
    vector = Vector(card, 0)
    vector.write(hw.VECTOR_REG_CONTROL, 0)
    vector.write64(hw.VECTOR_REG_ADDR, NOWHERE)
    vector.write(hw.VECTOR_REG_CONTROL, hw.VECTOR_ENABLE)
    card.write(hw.REG_TEST_EVENT, 0)
    assert not intx(card)
    card.machine.expect_guest_error("DMA error writing an event")


def test_link_events(link):
    a, _ = link
    vector = Vector(a, 0)
    status = a.read(hw.REG_LINK_STATUS)
    a.write(hw.REG_LINK_ARM, status)
    assert vector.events() == []
    a.fault("cut", "all")
    a.fault("cut", "none")
    assert vector.events() == [LINK_EVENT]
    a.write(hw.REG_LINK_ARM, status)
    assert vector.events() == [LINK_EVENT]


def test_arming_gives_one_event_and_misses_no_race(link):
    a, b = link
    vector = Vector(b, 5)
    b.queue(0)
    sender, receiver = a.sender(1), b.receiver(1, vector=5)
    sender.send(b"not armed")
    assert vector.events() == []
    receiver.arm(0)
    assert vector.events() == [queue_event(receiver)]
    receiver.arm(1)
    assert vector.events() == []
    sender.send(b"armed")
    assert vector.events() == [queue_event(receiver)]
    sender.send(b"disarmed")
    assert vector.events() == []


def test_one_event_disarms_both_rings(link):
    a, b = link
    vector, queue = Vector(a, 0), a.queue(1)
    sender, receiver = TxRing(queue).start(), RxRing(queue).start()
    receiver.post(8)
    far_queue = b.queue(1)
    RxRing(far_queue).start()
    sender.arm(0)
    receiver.arm(0)
    sender.send(b"out")
    assert vector.events() == [queue_event(sender)]
    TxRing(far_queue).start().send(b"in")
    assert vector.events() == [] and receiver.head_word() == 1


def test_a_halt_is_an_event_and_a_stop_disarms(link):
    a, b = link
    b.receiver(1)
    vector, sender = Vector(a, 0), a.sender(1)
    sender.arm(0)
    sender.stop()
    sender.start().send(b"data")
    assert vector.events() == []
    sender.write(hw.RING_REG_COALESCE, 1000)
    sender.arm(1)
    sender.send(b"")
    assert vector.events() == [queue_event(sender)]
    a.machine.expect_guest_error("length 0")


@pytest.mark.parametrize("count", [0, 3])
def test_moderation(link, count):
    a, b = link
    vector, sender, receiver = Vector(b, 0), a.sender(1), b.receiver(1)
    receiver.write(hw.RING_REG_COALESCE, count << 16 | 50)
    receiver.arm(0)
    a.machine.advance(1_000_000)
    sender.send(b"1")
    a.settle()
    a.machine.advance(49_999)
    sender.send(b"2")
    assert vector.events() == []
    a.machine.advance(1)
    assert vector.events() == [queue_event(receiver)]

    receiver.arm(2)
    sender.send(b"3", b"4", b"5")
    assert len(vector.events()) == bool(count)
    a.machine.advance(50_000)
    assert len(vector.events()) == (not count)
