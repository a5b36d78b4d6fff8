# SPDX-License-Identifier: GPL-2.0
"""A channel with several queues, written from chapter 18 of the datasheet."""

import struct
from ipaddress import ip_address

from card_driver import RxRing, TxRing
from harness.contract import hw

KEY = bytes(range(3, 243, 6))
TCP, UDP, ICMP = 6, 17, 1
V4 = ("10.1.2.3", "192.168.77.5")
V6 = ("2001:db8::1:2", "fe80::abcd:3")


def toeplitz(key, data):
    key, result = int.from_bytes(key, "big"), 0
    for place, bit in enumerate("".join(f"{byte:08b}" for byte in data)):
        if bit == "1":
            result ^= key >> (8 * hw.RSS_KEY_BYTES - 32 - place) & 0xffff_ffff
    return result


def addresses(pair):
    return b"".join(ip_address(each).packed for each in pair)


def ports(port):
    return struct.pack(">HH", port, 80)


def ip(pair=V4, protocol=TCP, port=1, payload=b"", fragment=0, options=0):
    if pair == V6:
        header = struct.pack(">IHBB", 6 << 28, 0, protocol, 64)
    else:
        header = struct.pack(">BBHHHBBH", 0x45 + options, 0, 0, 0, fragment,
                             64, protocol, 0)
    return (header + addresses(pair) + bytes(4 * options) + ports(port) +
            payload)


def ether(packet, *tags, kind=None):
    kind = kind or {4: 0x0800, 6: 0x86dd}[packet[0] >> 4]
    return (bytes(12) + b"".join(struct.pack(">HH", tag, 5) for tag in tags) +
            struct.pack(">H", kind) + packet)


def entry_of(port):
    return toeplitz(KEY, addresses(V4) + ports(port)) % hw.RSS_TABLE_SIZE


def port_for(ring, rings=2):
    """A TCP port whose flow goes to that ring."""
    return next(port for port in range(1, 999)
                if entry_of(port) % rings == ring)


def secondary(card, nth=0, channel=0):
    return card.queue(channel, card.read(hw.REG_CAP_QUEUES) + nth)


def write_table(primary, queues):
    entries = [0 if queue is primary else queue.index for queue in queues]
    primary.card.write_many([
        (hw.REG_RSS_SELECT, primary.index),
        *[(hw.RSS_KEY_BASE + hw.RSS_STRIDE * index, word)
          for index, (word,) in enumerate(struct.iter_unpack("<I", KEY))],
        *[(hw.RSS_TABLE_BASE + hw.RSS_STRIDE * index,
           entries[index % len(entries)])
          for index in range(hw.RSS_TABLE_SIZE)]])


def spread(card, rings=2, buffers=64, rss=hw.RSS_IP, flags=0):
    """Return channel 0's first TX ring, and its RX rings."""
    queues = [card.queue(0, rss=rss),
              *[secondary(card, nth) for nth in range(rings - 1)]]
    write_table(queues[0], queues)
    receivers = [RxRing(queue).start(flags) for queue in queues]
    for receiver in receivers:
        receiver.post(buffers)
    return TxRing(queues[0]).start(), receivers
