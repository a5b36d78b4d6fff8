# SPDX-License-Identifier: GPL-2.0
"""Inside the guest: records, as batch mode and packed rings have them."""

import struct
from collections import namedtuple

HEADER = struct.Struct("<IHBxQQQ")
MORE, GAP = 1, 0xff00
Record = namedtuple("Record", "flags user time card_time number data")


def pack(packets, user=0, flags=0):
    return b"".join(HEADER.pack(len(packet), flags, user, 0, 0, 0) + packet
                    + bytes(-len(packet) % 8) for packet in packets)


def unpack(buffer):
    records, at = [], 0
    while at < len(buffer):
        length, *fields = HEADER.unpack_from(buffer, at)
        at += HEADER.size
        records.append(Record(*fields, bytes(buffer[at:at + length])))
        assert not any(buffer[at + length:at + length + -length % 8])
        at += length + -length % 8
    assert at == len(buffer)
    return records


def numbered(count, length=64):
    return [b"%*d" % (length, number) for number in range(count)]
