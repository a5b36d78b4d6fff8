# SPDX-License-Identifier: GPL-2.0
"""Today's card loads what earlier releases saved, and carries on from there.

A stored file has only the two cards' sections of a migration stream, so the
addresses and the packets below must never change.
"""

import re
import struct

import pytest

from card_driver import DESCRIPTOR
from card_machine import device
from card_migration import SIZE, load, save, take_over
from card_traffic import start_link
from harness.contract import hw
from vm.paths import BUILD, CHECKOUT

STORED = CHECKOUT / "tests/releases"
FOLDERS = ["saved-state-1", "1.1"]
PROPERTIES = ("lanes=2,channels=16,queues=2,vectors=2,fifo-size=16384,"
              "timing=instant,timing-seed=0")
MACHINE = ["-machine", "pc-q35-7.2", *device("a", PROPERTIES),
           *device("b", "peer=a", PROPERTIES)]

TX_RING, RX_RING, TX_HEAD, RX_HEAD, EVENTS, TX_DATA, RX_DATA = (
    number << 20 for number in range(2, 9))
SLOTS, BUFFER, CHANNEL, USER = 64, 32768, 5, 90
PACKETS = [b"first", bytes(range(256)), b"half sent " * 3000, b"last"]
QUEUE = hw.QUEUE_BASE + hw.QUEUE_STRIDE

# After its name come the instance's number, and then the section's version.
SECTION = re.compile(rb"\x04(.{4}).[0-9:.]+/ilkn\0{4}", re.DOTALL)
CONFIG_SPACE_SIZE = 4096


def fill_memory(machine):
    for index, packet in enumerate(PACKETS):
        machine.put(TX_DATA + index * BUFFER, packet)
        machine.put(TX_RING + index * DESCRIPTOR.size, DESCRIPTOR.pack(
            TX_DATA + index * BUFFER, len(packet), hw.DESC_EOP, USER, 0))
    for index in range(8):
        machine.put(RX_RING + index * DESCRIPTOR.size, DESCRIPTOR.pack(
            RX_DATA + index * BUFFER, BUFFER, 0, 0, 0))


def start_ring(card, ring, address, head):
    card.write_many([(QUEUE + hw.QUEUE_REG_CHANNEL, CHANNEL),
                     (QUEUE + hw.QUEUE_REG_VECTOR, 1),
                     (QUEUE + ring + hw.RING_REG_ADDR, address),
                     (QUEUE + ring + hw.RING_REG_HEAD_ADDR, head),
                     (QUEUE + ring + hw.RING_REG_SIZE, SLOTS),
                     (QUEUE + ring + hw.RING_REG_CONTROL, hw.RING_ENABLE)])


def make_busy(a, b):
    """Two packets are in b's FIFO, and XOFF holds a in the third."""
    start_link(a, b, metaframe=512, burst_max=128, multi_use=hw.HW_USE_USER,
               tx_map=(1, 0), rx_map=(1, 0))
    a.machine.wait_until(lambda: a.is_up() and b.is_up())
    b.fault("flip-bit", "1")
    a.machine.expect(lambda: b.counter("CRC24_ERRORS"), 1)
    vector = hw.VECTOR_BASE + hw.VECTOR_STRIDE
    b.write_many([(hw.REG_SCRATCH, 0x1234),
                  (vector + hw.VECTOR_REG_ADDR, EVENTS),
                  (vector + hw.VECTOR_REG_SIZE, SLOTS),
                  (vector + hw.VECTOR_REG_CONTROL, hw.VECTOR_ENABLE)])
    start_ring(b, hw.RX_RING_BASE, RX_RING, RX_HEAD)
    b.write(QUEUE + hw.QUEUE_REG_ARM, hw.ARM_RX)
    start_ring(a, hw.TX_RING_BASE, TX_RING, TX_HEAD)
    a.write(QUEUE + hw.TX_RING_BASE + hw.RING_REG_TAIL, len(PACKETS))
    a.machine.wait_until(lambda: a.machine.word(TX_HEAD) == 2 and
                         not a.may_send(CHANNEL))


def check_carries_on(a, b):
    machine = a.machine
    assert b.read(hw.REG_SCRATCH) == 0x1234 and b.active("metaframe") == 512
    assert b.lane_counters("CRC32_ERRORS") == [0, 1]
    machine.qmp("cont")
    b.write(QUEUE + hw.RX_RING_BASE + hw.RING_REG_TAIL, 8)
    machine.expect(lambda: (machine.word(TX_HEAD), machine.word(RX_HEAD)),
                   (4, 5))
    arrived = [
        flags & hw.DESC_ERRORS or
        (machine.get(RX_DATA + index * BUFFER, length), user)
        for index, (_, length, flags, user, _) in enumerate(
            DESCRIPTOR.iter_unpack(machine.get(RX_RING, 5 * DESCRIPTOR.size)))]
    packets = [(packet, USER) for packet in PACKETS]
    assert arrived == [*packets[:2], hw.DESC_LINK_LOST, *packets[2:]]
    machine.expect(lambda: machine.word(EVENTS),
                   hw.EVENT_PHASE | hw.EVENT_TYPE_QUEUE << 16 | 1)


def sections(stream):
    """Return where each card's section is, from its version to its footer."""
    spans = []
    for header in SECTION.finditer(stream):
        [size] = SIZE.unpack_from(stream, header.end() + SIZE.size)
        spans.append(slice(header.end(), stream.index(
            b"\x7e" + header[1], header.end() + size + CONFIG_SPACE_SIZE)))
    assert len(spans) == 2
    return spans


def pack(stream):
    return b"".join(SIZE.pack(span.stop - span.start) + stream[span]
                    for span in sections(stream))


def splice(stream, stored):
    [size] = SIZE.unpack_from(stored)
    first, second = struct.unpack(
        f"4x{size}s4x{len(stored) - size - 8}s", stored)
    one, other = sections(stream)
    return (stream[:one.start] + first + stream[one.stop:other.start] +
            second + stream[other.stop:])


@pytest.fixture
def cards(boot):
    def make():
        machine = boot(*MACHINE)
        fill_memory(machine)
        return machine.card("a"), machine.card("b")

    return make


def load_stored(boot, cards, stored, path):
    a, b = cards()
    path.write_bytes(splice(save(a.machine, path).read_bytes(), stored))
    take_over(a.machine, load(boot, MACHINE, path))
    a.enable()
    b.enable()
    check_carries_on(a, b)


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_stored_state_loads(boot, cards, tmp_path, folder):
    load_stored(boot, cards, (STORED / folder / "cards.vmstate").read_bytes(),
                tmp_path / "stream")


def test_todays_state_is_fit_to_store(boot, cards, tmp_path):
    """It leaves the file in build/, for a release to keep."""
    a, b = cards()
    make_busy(a, b)
    stored = pack(save(a.machine, tmp_path / "stream").read_bytes())
    load_stored(boot, cards, stored, tmp_path / "stream")
    (BUILD / "cards.vmstate").write_bytes(stored)
