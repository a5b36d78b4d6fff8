# SPDX-License-Identifier: GPL-2.0
"""Packed rings, written from chapter 19 of the datasheet."""

import struct
from collections import namedtuple

from card_driver import DESCRIPTOR, STAMP, RxRing, TxRing
from card_host import require
from harness.contract import hw

HEADER = struct.Struct("<IHBBQQQ")
Record = namedtuple("Record", "data flags user arrival number")


def record(data, length=None, flags=0, user=0, spare=0):
    return (HEADER.pack(len(data) if length is None else length, flags, user,
                        spare, 1, 2, 3) + data + b"\xff" * (-len(data) % 8))


def records(*packets):
    return b"".join(map(record, packets))


def parse(buffer):
    found, at = [], 0
    while at < len(buffer):
        require(at + HEADER.size <= len(buffer), "19.1", "a header is cut off")
        length, flags, user, spare, host_time, arrival, number = \
            HEADER.unpack_from(buffer, at)
        start = at + HEADER.size
        at = start + length + -length % 8
        require(at <= len(buffer) and not spare and not host_time and
                not any(buffer[start + length:at]), "19.1",
                f"a record of {length} bytes has a wrong header or padding")
        found.append(Record(buffer[start:start + length], flags, user, arrival,
                            number))
    return found


class PackedTxRing(TxRing):
    def start(self, flags=0):
        return super().start(flags | hw.RING_PACKED)

    def completion(self, index):
        """Return the packets, their bytes, the length and the flags."""
        self.wait_for_head(index + 1)
        totals, length, flags, _, _ = DESCRIPTOR.unpack_from(
            self.machine.memory, self.slot(index))
        return totals & 0xffff_ffff, totals >> 32, length, flags


class PackedRxRing(RxRing):
    def __init__(self, queue, buffer_size=2048, size=64):
        super().__init__(queue, size, buffer_size, True, hw.PACKED_RX_SLOT)

    def start(self, flags=0):
        return super().start(flags | hw.RING_PACKED)

    def _check(self, index, done):
        found = parse(done.data)
        require(found and not any(each.flags for each in found[:-1]), "19.2",
                "a buffer is empty, or goes on after a record with flags")
        first, last = found[0], found[-1]
        rest = self.machine.get(self.slot(index) + 32, 32)
        require((done.time & 0xffff_ffff, done.time >> 32) ==
                (sum(not each.flags for each in found),
                 sum(len(each.data) for each in found)), "19.1",
                "a completion's totals are not those of its buffer")
        require(done.flags == last.flags ^ hw.DESC_EOP and not done.user and
                (done.arrival, done.number) == last[3:] and
                rest == STAMP.pack(*first[3:]) + bytes(16), "19.2",
                "a completion's flags or stamps are not those of its buffer")
        return found

    def buffers(self):
        """Return the records of each buffer that has completed."""
        first = self.taken
        return [self._check(first + nth, done)
                for nth, done in enumerate(self.completions())]

    def wait_for_buffers(self, count):
        self.wait_for_head(self.taken + count)
        return self.buffers()

    def poll(self):
        packets = []
        for found in self.buffers():
            for each in found:
                self._partial += each.data
                if each.flags != hw.HW_RECORD_MORE:
                    packets.append(each.flags or self._partial)
                    self._partial = b""
        if free := self.size - (self.tail - self.taken):
            self.post(free)
        return packets
