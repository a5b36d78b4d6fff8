# SPDX-License-Identifier: GPL-2.0
"""A driver for the card, written from the datasheet."""

import random
import struct
from collections import namedtuple

from card_host import MS, Breach, require
from harness.contract import hw
from vm.faults import set_card_property

DESCRIPTOR = struct.Struct("<QIHBB")
STAMP = struct.Struct("<QQ")
Completion = namedtuple("Completion", "time data flags user arrival number",
                        defaults=(None, None))

PCI_COMMAND, MEMORY_SPACE, BUS_MASTER = 4, 2, 4
PCI_STATUS, INTERRUPT_STATUS, INTERRUPT_PIN = 6, 8, 0x3d
DEVICE_CONTROL, START_FLR = 8, 0x8000
POWER_CONTROL, D0, D3_HOT = 4, 0, 3
PAGE = 4096
# The kinds of interrupt are INTX, CAP_MSI and CAP_MSIX.
INTX = 0
CAP_PM, CAP_MSI, CAP_EXPRESS, CAP_MSIX = 0x01, 0x05, 0x10, 0x11
# The longest that a reset, a commit or a stop may take
LIMIT = 100 * MS

ALWAYS_XOFF = (hw.HW_ENTRY_XOFF, 0)
ALWAYS_XON = (hw.HW_ENTRY_XON, 0)
LINK_ENTRY = (hw.HW_ENTRY_LINK, 0)


def channels(first, last=None):
    last = first if last is None else last
    return hw.HW_ENTRY_CHANNELS, last << 16 | first


def one_entry_each(count):
    return [channels(channel) for channel in range(count)]


def setting_register(name, register=hw.SETTING_REG_STAGED):
    index = getattr(hw, "SET_" + name.upper())
    return hw.SETTING_BASE + index * hw.SETTING_STRIDE + register


def lane_register(lane, register):
    return hw.LANE_BASE + lane * hw.LANE_STRIDE + register


def find_capability(read_byte, identifier):
    offset = read_byte(0x34)
    while offset and read_byte(offset) != identifier:
        offset = read_byte(offset + 1)
    return offset


class Registers:
    """A subclass has read_many() and write_many()."""

    def read(self, offset):
        return self.read_many([offset])[0]

    def read64(self, offset):
        while True:
            high, low, again = self.read_many([offset + 4, offset, offset + 4])
            if high == again:
                return high << 32 | low

    def write(self, offset, value):
        self.write_many([(offset, value)])

    def write64(self, offset, value):
        self.write_many([(offset, value & 0xffff_ffff),
                         (offset + 4, value >> 32)])


class Block(Registers):
    """Some registers of a card."""

    def __init__(self, card, offset):
        self.card, self.machine, self.offset = card, card.machine, offset

    def read_many(self, offsets):
        return self.card.read_many([self.offset + offset
                                    for offset in offsets])

    def write_many(self, pairs):
        self.card.write_many([(self.offset + offset, value)
                              for offset, value in pairs])


class Card(Registers):
    """A subclass reaches the registers and configuration space."""

    has_plug = False
    survives_dma_errors = True
    # An emulated card has properties, which its monitor knows by its name.
    name = monitor = None

    def __init__(self, machine):
        self.machine = machine
        self.queues_used = 0

    def capability(self, identifier):
        return find_capability(lambda offset: self.read_config(offset, "b"),
                               identifier)

    def extended_capabilities(self):
        found, offset = {}, 0x100
        while offset and (header := self.read_config(offset)):
            require(header & 0xffff not in found, "3.1",
                    "the list of extended capabilities has a loop")
            found[header & 0xffff] = offset
            offset = header >> 20
        return found

    def set_bus_master(self, on):
        self.write_config(PCI_COMMAND, MEMORY_SPACE | BUS_MASTER * on, "w")

    def set_power(self, state):
        """PCIe allows a function 10 ms for the change."""
        self.write_config(self.capability(CAP_PM) + POWER_CONTROL, state, "w")
        self.machine.advance(10 * MS)

    def reset(self):
        self.write(hw.REG_RESET, hw.RESET_BUSY)
        self.machine.within(LIMIT, lambda: not self.read(hw.REG_RESET),
                            "4.5", "RESET_BUSY is still set")
        self.queues_used = 0

    def reset_function(self):
        control = self.capability(CAP_EXPRESS) + DEVICE_CONTROL
        self.write_config(control, self.read_config(control, "w") | START_FLR,
                          "w")
        self.machine.advance(LIMIT)
        self.queues_used = 0

    def asserts_intx(self):
        return bool(self.read_config(PCI_STATUS, "w") & INTERRUPT_STATUS)

    def start_dma_test(self, address, length):
        self.write64(hw.REG_TEST_DMA_ADDR, address)
        self.write_many([(hw.REG_TEST_DMA_LEN, length),
                         (hw.REG_TEST_DMA, hw.TEST_DMA_BUSY)])

    def test_dma(self, address, length):
        """Return REG_TEST_DMA once the test is over."""
        self.start_dma_test(address, length)
        self.machine.wait_until(
            lambda: not self.read(hw.REG_TEST_DMA) & hw.TEST_DMA_BUSY,
            "the DMA test never ends")
        return self.read(hw.REG_TEST_DMA)

    def assert_dma_test(self, offset, length):
        """It inverts these bytes of some fresh pages, and no others."""
        pages = self.machine.allocate(3 * PAGE, PAGE)
        data = bytearray(random.Random(offset).randbytes(3 * PAGE))
        self.machine.put(pages, data)
        assert self.test_dma(pages + offset, length) == 0
        for at in range(offset, offset + length):
            data[at] ^= 0xff
        wrong = sum(map(int.__ne__, self.machine.get(pages, len(data)), data))
        assert not wrong, (f"a DMA test of {length} bytes at {offset} in a "
                           f"page leaves {wrong} wrong")

    def misused(self):
        """Say that the test has just broken a rule on purpose."""
        self.read(hw.REG_ZERO)

    def get(self, name):
        return self.monitor.execute("qom-get", {"path": self.name,
                                                "property": name})

    def set(self, name, value):
        self.monitor.execute("qom-set", {"path": self.name, "property": name,
                                         "value": value})

    def give(self, setting):
        """Set PROPERTY=VALUE, whatever the type of the property."""
        set_card_property(self.monitor, self.name, setting)

    def fault(self, name, value):
        """The fault comes after the writes that are still on their way."""
        self.read(hw.REG_ZERO)
        self.set(name, value)
        self.settle()

    def stage(self, calendar=None, tx_calendar=None, rx_calendar=None,
              tx_map=(), rx_map=(), **settings):
        writes = []
        for name, base, table in (("tx", hw.TX_CALENDAR_BASE, tx_calendar),
                                  ("rx", hw.RX_CALENDAR_BASE, rx_calendar)):
            if (table := calendar if table is None else table) is not None:
                settings[f"{name}_calendar_len"] = len(table)
                for index, (kind, members) in enumerate(table):
                    entry = base + index * hw.ENTRY_STRIDE
                    writes += [(entry + hw.ENTRY_REG_TYPE, kind),
                               (entry + hw.ENTRY_REG_CHANNELS, members)]
        for register, lanes in ((hw.LANE_REG_TX_MAP, tx_map),
                                (hw.LANE_REG_RX_MAP, rx_map)):
            writes += [(lane_register(logical, register), physical)
                       for logical, physical in enumerate(lanes)]
        self.write_many(writes + [(setting_register(name), value)
                                  for name, value in settings.items()])

    def try_commit(self, **settings):
        """Return whether the card took the settings."""
        self.stage(**settings)
        self.write(hw.REG_COMMIT, hw.COMMIT_BUSY)
        self.machine.within(
            LIMIT, lambda: not self.read(hw.REG_COMMIT) & hw.COMMIT_BUSY,
            "7.1", "COMMIT_BUSY is still set")
        return self.read(hw.REG_COMMIT) != hw.COMMIT_REFUSED

    def commit(self, **settings):
        if not self.try_commit(**settings):
            raise Breach("7.1", f"it refuses the legal settings {settings} "
                         + "".join(self.machine.guest_errors()))

    def start(self, **settings):
        self.commit(**{"calendar": one_entry_each(16), **settings})
        self.write(hw.REG_LINK_CONTROL, hw.LINK_ENABLE)

    def active(self, name):
        return self.read(setting_register(name, hw.SETTING_REG_ACTIVE))

    def status(self):
        return self.read(hw.REG_LINK_STATUS) & ~hw.LINK_CHANGES

    def is_up(self):
        return bool(self.status() & hw.LINK_UP)

    def link_changes(self):
        return self.read(hw.REG_LINK_STATUS) >> 16

    def may_send(self, channel):
        self.write(hw.REG_FLOW_SELECT, channel)
        return bool(self.read(hw.REG_FLOW_STATE) & hw.FLOW_TX_XON)

    def counter(self, name):
        return self.read64(hw.LINK_COUNTER_BASE +
                           getattr(hw, "LINK_" + name) * hw.COUNTER_STRIDE)

    def lanes(self, register=hw.LANE_REG_STATUS):
        """Read a register of every lane."""
        return self.read_many([lane_register(lane, register) for lane
                               in range(self.read(hw.REG_CAP_LANES))])

    def lanes_with(self, flag):
        return [lane for lane, status in enumerate(self.lanes())
                if status & flag]

    def lane_counters(self, name):
        return self.lanes(hw.LANE_COUNTER_BASE +
                          getattr(hw, "LANE_" + name) * hw.COUNTER_STRIDE)

    def queue(self, channel, index=None, **registers):
        if index is None:
            index = self.queues_used
            self.queues_used += 1
        return Queue(self, index, channel, registers)

    def sender(self, channel, size=64, **registers):
        return TxRing(self.queue(channel, **registers), size).start()

    def receiver(self, channel, size=64, buffers=None, buffer_size=2048,
                 **registers):
        ring = RxRing(self.queue(channel, **registers), size, buffer_size)
        ring.start().post(size if buffers is None else buffers)
        return ring


class Vector(Block):
    def __init__(self, card, index, size=64):
        super().__init__(card, hw.VECTOR_BASE + index * hw.VECTOR_STRIDE)
        self.size, self.seen = size, 0
        self.address = self.machine.allocate(4 * size)
        self.write64(hw.VECTOR_REG_ADDR, self.machine.bus(self.address))
        self.write(hw.VECTOR_REG_SIZE, size)
        self.write(hw.VECTOR_REG_CONTROL, hw.VECTOR_ENABLE)

    def disable(self):
        self.write(hw.VECTOR_REG_CONTROL, 0)
        self.machine.wait_until(lambda: not self.read(hw.VECTOR_REG_CONTROL),
                                "VECTOR_ENABLE never clears")

    def poll(self, acknowledge=True):
        """Return the new events, as (type, queue)."""
        events = []
        while True:
            event = self.machine.word(self.address + self.seen % self.size * 4)
            if bool(event & hw.EVENT_PHASE) == bool(self.seen & self.size):
                break
            require(not event & ~(hw.EVENT_PHASE | hw.EVENT_TYPE |
                                  hw.EVENT_QUEUE),
                    "5.2", f"event {event:#x} has bits with no name")
            events.append(((event & hw.EVENT_TYPE) >> 16,
                           event & hw.EVENT_QUEUE))
            self.seen += 1
        if acknowledge:
            self.write(hw.VECTOR_REG_ACK, self.seen % 65536)
        return events

    def events(self, acknowledge=True, at_least=0):
        """Return the events that come before the card goes quiet."""
        events = []
        self.machine.wait_until(
            lambda: len(events) >= at_least or
            events.extend(self.poll(acknowledge)),
            lambda: f"only {len(events)} of {at_least} events came")
        self.card.settle()
        return events + self.poll(acknowledge)


class Queue(Block):
    def __init__(self, card, index, channel, registers):
        super().__init__(card, hw.QUEUE_BASE + index * hw.QUEUE_STRIDE)
        self.index = index
        self.write_many([(getattr(hw, "QUEUE_REG_" + name.upper()), value)
                         for name, value
                         in {"channel": channel, **registers}.items()])


class Ring(Block):
    def __init__(self, queue, offset, size, stamped=False, slot_size=None):
        super().__init__(queue.card, queue.offset + offset)
        self.queue, self.size, self.stamped = queue, size, stamped
        self.slot_size = slot_size or DESCRIPTOR.size + STAMP.size * stamped
        self.address = self.machine.allocate(size * self.slot_size)
        self.head_address = self.machine.allocate(4)
        self.write64(hw.RING_REG_ADDR, self.machine.bus(self.address))
        self.write64(hw.RING_REG_HEAD_ADDR,
                     self.machine.bus(self.head_address))
        self.write(hw.RING_REG_SIZE, size)

    def start(self, flags=0):
        self.tail = self.taken = 0
        self.machine.put(self.head_address, bytes(4))
        self.write(hw.RING_REG_CONTROL, hw.RING_ENABLE | flags |
                   hw.RING_STAMP * self.stamped)
        return self

    def stop(self):
        self.write(hw.RING_REG_CONTROL, 0)
        self.machine.within(LIMIT, lambda: not self.status() & hw.RING_ACTIVE,
                            "10.5", "RING_ACTIVE is still set")
        require(self.status() == 0, "10.5", "a stopped ring has a status flag")

    def status(self):
        return self.read(hw.RING_REG_STATUS)

    def head_word(self):
        return self.machine.word(self.head_address)

    def outstanding(self):
        outstanding = (self.tail - self.head_word()) % 65536
        require(outstanding <= self.size, "10.3",
                "the head is not within a ring's size behind the tail")
        return outstanding

    def wait_for_head(self, head):
        self.machine.wait_until(lambda: self.outstanding() <= self.tail - head,
                                f"the head never reaches {head}")

    def slot(self, index):
        return self.address + index % self.size * self.slot_size

    def put(self, address, length, flags=0, user=0, reserved=0):
        DESCRIPTOR.pack_into(self.machine.memory, self.slot(self.tail),
                             address, length, flags, user, reserved)
        self.tail += 1

    def ring_doorbell(self):
        self.write(hw.RING_REG_TAIL, self.tail % 65536)


class TxRing(Ring):
    def __init__(self, queue, size=64):
        super().__init__(queue, hw.TX_RING_BASE, size)

    def put_data(self, data, flags=hw.DESC_EOP, user=0):
        address = self.machine.allocate(len(data) + 3) + 3
        self.machine.put(address, data)
        self.put(self.machine.bus(address), len(data), flags, user)

    def send(self, *packets, user=0):
        for packet in packets:
            self.put_data(packet, user=user)
        self.ring_doorbell()

    def send_with_offload(self, packet, *fields):
        [request] = struct.unpack("<Q", struct.pack("<HHHBB", *fields))
        self.put(request, 0, hw.DESC_OFFLOAD)
        self.put_data(packet[:1], flags=0)
        self.send(packet[1:])

    def arm(self, head):
        self.queue.write(hw.QUEUE_REG_ARM, hw.ARM_TX | head)


class RxRing(Ring):
    def __init__(self, queue, size=64, buffer_size=2048, stamped=False,
                 slot_size=None):
        super().__init__(queue, hw.RX_RING_BASE, size, stamped, slot_size)
        self.buffer_size = buffer_size
        self._buffers = self.machine.allocate(size * buffer_size + 1) + 1

    def start(self, flags=0):
        self._partial = b""
        return super().start(flags)

    def _buffer(self, index):
        return self._buffers + index % self.size * self.buffer_size

    def post(self, count, flags=0):
        for _ in range(count):
            self.put(self.machine.bus(self._buffer(self.tail)),
                     self.buffer_size, flags)
        self.ring_doorbell()

    def arm(self, head):
        self.queue.write(hw.QUEUE_REG_ARM, hw.ARM_RX | head << 16)

    def fifo_level(self):
        return self.queue.read(hw.QUEUE_REG_FIFO_LEVEL)

    def completions(self):
        result = []
        while self.taken < self.tail - self.outstanding():
            stamp, length, flags, user, reserved = DESCRIPTOR.unpack_from(
                self.machine.memory, self.slot(self.taken))
            require(not reserved and length <= self.buffer_size and
                    not flags & ~(hw.DESC_EOP | hw.DESC_ERRORS), "11.1",
                    f"a completion has length {length}, flags {flags:#x} and "
                    f"reserved byte {reserved}")
            require(flags & hw.DESC_EOP or not flags, "11.5",
                    "an error's completion lacks DESC_EOP")
            require(flags or length == self.buffer_size, "11.4",
                    "a buffer is neither full nor the last of its packet")
            start = self._buffer(self.taken)
            second_half = STAMP.unpack_from(
                self.machine.memory, self.slot(self.taken) + DESCRIPTOR.size
            ) if self.stamped else ()
            result.append(Completion(
                stamp, self.machine.memory[start:start + length], flags, user,
                *second_half))
            self.taken += 1
        return result

    def poll(self):
        """Return new packets, or an error's flags in a packet's place."""
        packets = []
        for completion in self.completions():
            self._partial += completion.data
            if completion.flags & hw.DESC_EOP:
                packets.append(completion.flags & hw.DESC_ERRORS or
                               self._partial)
                self._partial = b""
        if free := self.size - (self.tail - self.taken):
            self.post(free)
        return packets

    def receive(self, count):
        packets = []
        while len(packets) < count:
            packets += self.machine.wait_until(
                self.poll, f"only {len(packets)} of {count} packets came")
        return packets

    def drain(self):
        """Return everything that comes before the card goes quiet."""
        packets = self.poll()
        while True:
            self.card.settle()
            if self.outstanding() == self.size:
                return packets
            packets += self.poll()
