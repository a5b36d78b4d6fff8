# SPDX-License-Identifier: GPL-2.0
"""ilkn-card's configuration space and interrupts."""

import errno
import os
import select

import pytest

from card_driver import CAP_EXPRESS, CAP_MSI, CAP_MSIX, CAP_PM, Vector
from harness import vfio_user as vfio
from harness.contract import hw
from served_card import until

ALL_ONES = 0xffff_ffff
COMMAND, STATUS, INTX_DISABLE, INTX_STATUS = 4, 6, 0x400, 8
DEVICE_CONTROL, DEVICE_STATUS, START_FLR, PENDING = 8, 10, 0x8000, 0x20
MSI_MASK, MSI_PENDING, PBA = 0x10, 0x14, 2048
EXTENDED_AER, EXTENDED_SERIAL = 1, 3
UNCORRECTABLE, CORRECTABLE, FIRST_ERROR = 0x04, 0x10, 0x18


@pytest.fixture
def events():
    fds = [os.eventfd(0) for _ in range(4)]
    yield fds
    for fd in fds:
        os.close(fd)


def fired(card, events):
    """A read's reply comes after any interrupt that was due."""
    card.read(hw.REG_ID)
    ready, _, _ = select.select(events, [], [], 0)
    return [events.index(fd) for fd in ready if os.eventfd_read(fd)]


def post_event(card, index):
    vector = Vector(card, index)
    card.write(hw.REG_TEST_EVENT, index)
    until(lambda: vector.poll(acknowledge=False))
    return vector


def serial(card):
    offset = card.extended_capabilities()[EXTENDED_SERIAL]
    return card.client.config_read(offset + 4, 8)


def test_only_some_bits_can_be_written(server):
    client = server.client()
    for offset in range(0, 0x40, 4):
        client.config_write(offset, ALL_ONES)
    assert [client.config_read(offset) for offset in range(0, 0x34, 4)] == [
        0x494c_1234, 0x0010_0546, 0x0280_0001, 0xff, 0xfffc_0004, ALL_ONES,
        0xffff_f004, ALL_ONES, 0, 0, 0, 0x494c_1234, 0]


def test_serial_numbers(serve):
    pair = serve("a", "b")
    cards = [pair.card("a"), pair.card("b"),
             serve("--connect", "nowhere", "a").card(),
             serve("a,serial=0xf122334455667788").card()]
    *automatic, given = map(serial, cards)
    assert len(set(automatic)) == 3 and given == 0xf122334455667788


@pytest.mark.parametrize("reset", [
    lambda card: card.client.reset(),
    lambda card: card.write_config(
        card.capability(CAP_EXPRESS) + DEVICE_CONTROL, START_FLR, "w"),
], ids=["bus", "flr"])
def test_resets(server, reset):
    card = server.card()
    aer = card.extended_capabilities()[EXTENDED_AER]
    card.write(hw.REG_SCRATCH, 7)
    server.set_property("a", "aer-error", "BAD_TLP")
    reset(card)
    assert card.read_config(COMMAND, "w") == 0
    assert card.read(hw.REG_ID) == ALL_ONES
    card.set_bus_master(True)
    assert card.read(hw.REG_SCRATCH) == 0 and card.inverts(0)
    assert card.read_config(aer + CORRECTABLE) == 1 << 6


def test_power_states(server):
    card = server.card()
    control = card.capability(CAP_PM) + 4
    card.write_config(control, 2, "w")
    assert card.read_config(control, "w") & 3 == 0
    server.qmp.execute("stop")
    card.start_dma_test(0, 4)
    card.write_config(control, 3, "w")
    server.qmp.execute("cont")
    for _ in range(3):
        assert card.read(hw.REG_ID) == ALL_ONES
    assert card.machine.word(0) == 0
    card.write_config(control, 0, "w")
    until(lambda: card.machine.word(0) == ALL_ONES)


def test_transactions_pending(serve):
    server = serve("a,timing=worst")
    card = server.card()
    status = card.capability(CAP_EXPRESS) + DEVICE_STATUS
    assert not card.read_config(status, "w") & PENDING

    def catch_a_read():
        """A slow test misses one, and so tries again."""
        card.reset()
        card.set_bus_master(True)
        card.sender(1).send(b"data")
        card.read(hw.REG_ID)
        card.set_bus_master(False)
        return card.read_config(status, "w") & PENDING

    until(catch_a_read)
    until(lambda: not card.read_config(status, "w") & PENDING)


def test_aer_logs_errors(server):
    card = server.card()
    aer = card.extended_capabilities()[EXTENDED_AER]
    status = card.capability(CAP_EXPRESS) + DEVICE_STATUS
    for name in "UNSUP", "POISON_TLP":
        server.set_property("a", "aer-error", name)
    assert card.read_config(aer + UNCORRECTABLE) == 1 << 20 | 1 << 12
    assert card.read_config(aer + FIRST_ERROR) == 20
    assert card.read_config(status, "w") == 0b1010
    card.write_config(aer + UNCORRECTABLE, 1 << 12)
    card.write_config(status, 0b0010, "w")
    assert card.read_config(aer + UNCORRECTABLE) == 1 << 20
    assert card.read_config(status, "w") == 0b1000


def test_a_fatal_error_freezes_hardware_until_a_reset(serve):
    server = serve("a,timing=hardware")
    card = server.card()
    server.set_property("a", "aer-error", "MALF_TLP")
    assert card.read(hw.REG_ID) == card.read_config(0) == ALL_ONES
    card.client.reset()
    card.set_bus_master(True)
    assert card.read(hw.REG_ID) == hw.ID_MAGIC


def test_a_pulled_card(server):
    card = server.card()
    card.write(hw.REG_SCRATCH, 7)
    card.read(hw.REG_ID)
    server.set_property("a", "pulled", True)
    card.set_bus_master(True)
    assert card.read(hw.REG_ID) == card.read_config(0) == ALL_ONES
    server.set_property("a", "pulled", False)
    assert card.read_config(COMMAND, "w") == 0
    card.set_bus_master(True)
    assert card.read(hw.REG_SCRATCH) == 0
    server.set_property("a", "pulled", True)
    card.client.close()
    assert server.card().read(hw.REG_ID) == hw.ID_MAGIC


@pytest.mark.parametrize("index", [vfio.MSIX, vfio.MSI])
def test_messages(server, events, index):
    card = server.card()
    card.client.set_irqs(vfio.INTX, events[3:])
    card.client.set_irqs(index, events[:3])
    post_event(card, 2)
    assert fired(card, events) == [2]
    card.client.disable_irqs(index)
    assert fired(card, events) == [3]


def test_msix_waits_for_its_eventfd(server, events):
    """QEMU gives one only when the guest unmasks the vector."""
    card = server.card()
    card.write_config(card.capability(CAP_MSIX) + 2, 0x8000, "w")
    post_event(card, 9)
    assert card.client.read(PBA, 8, hw.BAR_MSIX) == 1 << 9
    card.client.set_irqs(vfio.MSIX, events, start=8)
    assert fired(card, events) == [1]
    assert card.client.read(PBA, 8, hw.BAR_MSIX) == 0


def test_msi_masks_and_limits(server, events):
    card = server.card()
    msi = card.capability(CAP_MSI)
    card.client.set_irqs(vfio.MSI, events[:2])
    card.write_config(msi + MSI_MASK, 2)
    post_event(card, 1)
    assert not fired(card, events) and card.read_config(msi + MSI_PENDING) == 2
    card.write_config(msi + MSI_MASK, 0)
    assert fired(card, events) == [1]
    post_event(card, 2)
    server.expect_message("vector 2 has no MSI message: only 2 are enabled")


def test_intx_is_a_level(server, events):
    card = server.card()
    client, intx = card.client, events[:1]
    client.set_irqs(vfio.INTX, intx)
    card.write_config(COMMAND, 6 | INTX_DISABLE, "w")
    vector = post_event(card, 0)
    assert card.read_config(STATUS, "w") & INTX_STATUS
    assert not fired(card, intx)
    card.set_bus_master(True)
    assert fired(card, intx) and not fired(card, intx)
    client.unmask_intx()
    assert fired(card, intx)
    # As KVM unmasks it
    client.irq_request(vfio.DATA_EVENTFD | vfio.UNMASK, vfio.INTX, 0, 1,
                       events[1:2])
    os.eventfd_write(events[1], 1)
    until(lambda: fired(card, intx))
    vector.poll()
    client.unmask_intx()
    assert not fired(card, intx)
    assert not card.read_config(STATUS, "w") & INTX_STATUS


def test_a_full_eventfd_does_not_block_the_card(server, events):
    card = server.card()
    os.eventfd_write(events[0], 2**64 - 2)
    card.client.set_irqs(vfio.MSIX, events)
    post_event(card, 0)
    assert card.read(hw.REG_ID) == hw.ID_MAGIC


def test_impossible_interrupt_requests(server, events):
    client, eventfds = server.client(), vfio.DATA_EVENTFD | vfio.TRIGGER
    for request in [(eventfds, vfio.MSIX, 15, 2, events[:2]),
                    (eventfds, vfio.MSIX, 2**32 - 1, 2, events[:2]),
                    (eventfds, vfio.MSIX, 0, 3, events[:2]),
                    (eventfds, 3, 0, 1, events[:1]),
                    (vfio.DATA_NONE | vfio.MASK, vfio.MSIX, 0, 1),
                    (vfio.DATA_BOOL | vfio.TRIGGER, vfio.MSI, 0, 1),
                    (vfio.TRIGGER, vfio.INTX, 0, 1)]:
        with pytest.raises(OSError) as caught:
            client.irq_request(*request)
        assert caught.value.errno == errno.EINVAL, request
