# SPDX-License-Identifier: GPL-2.0
"""Packets and gaps. These are not tuples, so that they can gain fields."""

from collections.abc import Iterable, Iterator


class Packet:
    """A packet that arrived whole and undamaged.

    data:         its bytes, which last for as long as any view of them
    channel:      the channel that it came on
    time_ns:      CLOCK_REALTIME at its arrival
    card_time_ns: the port's PTP hardware clock then, or 0 if that is not known
    number:       rises with each packet of the link, or is 0 on a card that
                  does not number them
    user_byte:    bits 31:24 of its control words, with "multi-use user"
    """

    __slots__ = ("data", "channel", "time_ns", "card_time_ns", "number",
                 "user_byte")

    def __init__(self, data: memoryview, channel: int, time_ns: int,
                 card_time_ns: int, number: int, user_byte: int) -> None:
        self.data = data
        self.channel = channel
        self.time_ns = time_ns
        self.card_time_ns = card_time_ns
        self.number = number
        self.user_byte = user_byte

    def __repr__(self) -> str:
        return (f"<ilkn.Packet channel={self.channel} number={self.number} "
                f"time_ns={self.time_ns}>")


class Gap:
    """A place in a channel where packets were damaged or may have been lost.

    It has no data, so that a reader cannot take it for a packet.
    """

    __slots__ = ("channel", "time_ns", "card_time_ns", "number")

    def __init__(self, channel: int, time_ns: int, card_time_ns: int,
                 number: int) -> None:
        self.channel = channel
        self.time_ns = time_ns
        self.card_time_ns = card_time_ns
        self.number = number

    def __repr__(self) -> str:
        return (f"<ilkn.Gap channel={self.channel} number={self.number} "
                f"time_ns={self.time_ns}>")


Event = Packet | Gap
Data = bytes | bytearray | memoryview


def with_user_bytes(packets: Iterable[Data | Packet],
                    user_byte: int) -> Iterator[tuple[memoryview, int]]:
    """Check the arguments of a write(), and give each packet as bytes."""
    if isinstance(packets, (bytes, bytearray, memoryview, Packet)):
        raise TypeError("write() takes a batch of packets, such as a list")
    if not 0 <= user_byte <= 255:
        raise ValueError(f"user_byte {user_byte} is not from 0 to 255")
    return ((_as_bytes(packet.data), packet.user_byte)
            if isinstance(packet, Packet) else (_as_bytes(packet), user_byte)
            for packet in packets)


def _as_bytes(data: Data) -> memoryview:
    view = memoryview(data)
    if not view.nbytes:
        raise ValueError("a packet must have at least one byte")
    return view.cast("B") if view.c_contiguous else memoryview(bytes(view))
