# SPDX-License-Identifier: GPL-2.0
"""Checksums and TCP segmentation, against packets built from the RFCs."""

import struct

import pytest

from card_driver import RxRing
from card_traffic import packets, start_link
from harness.contract import hw

FIN, PSH, ACK, CWR = 0x01, 0x08, 0x10, 0x80
TCP_SUM = 16
LINK_HEADER = bytes(range(15))


def ones_sum(data):
    total = sum(word for [word] in struct.iter_unpack(
        ">H", data + bytes(len(data) % 2)))
    return total % 0xffff or (0xffff if total else 0)


def with_sum(data, at, value):
    return data[:at] + value.to_bytes(2, "big") + data[at + 2:]


def tcp_packet(version, data, number, sequence, flags, finished):
    """Both headers have options, and start at odd offsets."""
    tcp = struct.pack(">HHIIBBH4x", 1, 2, sequence % 2 ** 32, 7, 6 << 4, flags,
                      500) + b"\1" * 4 + data
    addresses = bytes(range(200, 208 if version == 4 else 232))
    if version == 4:
        ip = struct.pack(">BxHH2xBB2x", 0x46, 24 + len(tcp), number % 65536,
                         64, 6) + addresses + b"\1" * 4
        ip = with_sum(ip, 10, 0xffff - ones_sum(ip))
    else:
        ip = struct.pack(">B3xHBB", 0x60, len(tcp), 6, 64) + addresses
    pseudo = ones_sum(addresses + struct.pack(">HH", 6, len(tcp)))
    tcp = with_sum(tcp, TCP_SUM, pseudo)
    if finished:
        tcp = with_sum(tcp, TCP_SUM, 0xffff - ones_sum(tcp) or 0xffff)
    return LINK_HEADER + ip + tcp


def send_with_offload(sender, packet, *fields):
    [request] = struct.unpack("<Q", struct.pack("<HHHBB", *fields))
    sender.put(request, 0, hw.DESC_OFFLOAD)
    sender.put_data(packet[:1], flags=0)
    sender.send(packet[1:])


def test_checksum(link):
    a, b = link
    sender, receiver = a.sender(1), b.receiver(1)
    # The last one sums to all ones, whose complement is sent as 0xffff.
    for packet in [*packets(9, 60, 1501, 65536), bytes(7) + b"\xff\xff"]:
        send_with_offload(sender, packet, 3, 4, 0, 0, 0)
        assert receiver.receive(1) == [
            with_sum(packet, 7, 0xffff - ones_sum(packet[3:]) or 0xffff)]


@pytest.mark.parametrize("version", [4, 6])
def test_segmentation(link, version):
    a, b = link
    sender, receiver = a.sender(1), b.receiver(1)
    tcp_start = len(LINK_HEADER) + {4: 24, 6: 40}[version]
    for length, mss in (1, 1448), (2896, 1448), (65400, 1447), (100, 3):
        [data] = packets(length)
        starts = range(0, length, mss)
        whole = tcp_packet(version, data, 65534, -50, FIN | PSH | ACK | CWR,
                           False)
        send_with_offload(sender, whole, tcp_start, TCP_SUM, mss,
                          len(LINK_HEADER), tcp_start + 24)
        sender.send(b"after")
        assert receiver.receive(len(starts) + 1) == [*(
            tcp_packet(version, data[start:start + mss], 65534 + index,
                       start - 50, ACK | CWR * (not index)
                       | (FIN | PSH) * (start == starts[-1]), True)
            for index, start in enumerate(starts)), b"after"]
        assert sender.outstanding() == 0


def test_a_chain_completes_after_its_last_segment(cabled):
    a, b = cabled("fifo-size=32768")
    start_link(a, b)
    sender, receiver = a.sender(1), b.receiver(1, buffers=1)
    send_with_offload(sender, tcp_packet(4, bytes(60000), 0, 0, ACK, False),
                      39, TCP_SUM, 1000, 15, 63)
    a.settle()
    assert receiver.head_word() == 1 and sender.outstanding() == 3
    assert len(receiver.receive(60)) == 60
    assert sender.outstanding() == 0


def test_received_sums(link):
    a, b = link
    receiver = RxRing(b.queue(1), buffer_size=1024)
    receiver.tail = receiver.taken = 0
    receiver.write(hw.RING_REG_CONTROL, hw.RING_ENABLE | hw.RING_CHECKSUM)
    receiver.post(64)
    data = packets(1, 64, 1024, 1025, 20001)
    a.sender(1).send(*data)
    a.settle()
    assert [completion.time.to_bytes(2, "little")
            for completion in receiver.completions() if completion.flags
            ] == [ones_sum(packet).to_bytes(2, "big") for packet in data]


@pytest.mark.parametrize("properties, fields, cause", [
    ("", (90, 9, 0, 0, 0), "checksum is out of bounds"),
    ("", (0, 0, 0, 0, 54), "no segment size"),
    ("", (34, 19, 10, 14, 54), "checksum is out of bounds"),
    ("", (33, 16, 10, 14, 54), "headers do not fit"),
    ("", (35, 16, 10, 14, 54), "headers do not fit"),
    ("", (34, 16, 10, 14, 100), "headers do not fit"),
    ("segment=off", (34, 16, 10, 14, 54), "does not segment"),
    ("checksum=off", (0, 0, 0, 0, 0), "has length 0"),
])
def test_a_bad_request_halts_the_ring(cabled, properties, fields, cause):
    a, b = cabled(properties)
    start_link(a, b)
    sender, receiver = a.sender(1), b.receiver(1)
    send_with_offload(sender, bytes(100), *fields)
    assert receiver.drain() == []
    assert sender.head_word() == hw.HEAD_HALTED
    [error] = a.machine.guest_errors()
    assert cause in error
