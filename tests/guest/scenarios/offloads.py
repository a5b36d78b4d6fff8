# SPDX-License-Identifier: GPL-2.0
"""Inside the guest: traffic that leaves its checksums to the card."""

import ctypes
import itertools
import os
import socket
import struct

from channel_files import in_child
from netdevs import add_pair, frame, packet_socket, set_up

SOL_PACKET, PACKET_VNET_HDR = 263, 15
NEEDS_CHECKSUM, GSO_TCPV4 = 1, 1


def _enter(namespace):
    fd = os.open(f"/run/netns/{namespace}", os.O_RDONLY)
    assert ctypes.CDLL(None).setns(fd, 0) == 0


def _ends(address, kind):
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    _enter("ns1")
    far = socket.socket(family, kind)
    far.bind((address, 0))
    far.settimeout(30)
    if kind == socket.SOCK_STREAM:
        far.listen()
    _enter("ns0")
    near = socket.socket(family, kind)
    near.connect(far.getsockname())
    return near, far


def exchange(addresses):
    data = os.urandom(500_001)
    for address in addresses:
        near, listener = _ends(address, socket.SOCK_STREAM)
        sender = in_child(lambda: near.sendall(data))
        assert listener.accept()[0].makefile("rb").read(len(data)) == data
        sender()

        near, far = _ends(address, socket.SOCK_DGRAM)
        for length in 0, 1, 333, 1400, 9001:
            near.send(data[:length])
            assert far.recv(10000) == data[:length]


def wrong_checksum(name):
    near, far = _ends("10.0.1.2", socket.SOCK_DGRAM)
    tap = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(3))
    near.send(b"first")
    assert far.recv(100) == b"first"
    # The tap sees it before the card has finished its checksum.
    while not (unfinished := tap.recv(2000)).endswith(b"first"):
        pass
    tap.sendto(unfinished, (name, 0))
    near.send(b"second")
    assert far.recv(100) == b"second"


def odd_requests(channel):
    """The kernel or the driver may drop them; the ring must go on."""
    names = add_pair(channel)
    for name in names:
        set_up(name)
    near, far = map(packet_socket, names)
    raw = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
    raw.setsockopt(SOL_PACKET, PACKET_VNET_HDR, 1)
    raw.bind((names[0], 0))

    accepted = 0
    for length, ip_words, tcp_words, mss, start in itertools.product(
            (54, 55, 400), (5, 15), (0, 5, 15), (0, 7, 60000), (34, 35, 74)):
        packet = (b"\2" * 12 + struct.pack(
            ">HBxH5xB", 0x800, 0x40 | ip_words, length - 14, 6)).ljust(
                14 + 4 * ip_words + 12, b"\0") + bytes([tcp_words << 4])
        header = struct.pack("BBHHHH", NEEDS_CHECKSUM, GSO_TCPV4 * bool(mss),
                             0, mss, start, 16)
        try:
            accepted += bool(raw.send(
                header + packet.ljust(length, b"\0")[:length]))
        except OSError:
            pass
    assert accepted > 50
    near.send(frame(1))
    assert far.recv(100) == frame(1)
