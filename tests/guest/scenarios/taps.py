# SPDX-License-Identifier: GPL-2.0
"""Inside the guest: what a packet socket on a monitor sees of each owner."""

import itertools
import os
import socket
import struct
import time
from collections import namedtuple
from errno import EBADMSG
from select import select

from bpf import DROP, FRAME, TX, Xsk, attach, to_socket, verdict
from channel_files import (GET_PACKET, MAX_PACKET, fails, get, pci_folder,
                           polled, read, reader, set_both, set_options, sh,
                           until, write_file, writer)
from failures import aim
from mapped_rings import DMABUF, PAGE, RX, Rings, private_memory
from netdevs import (SO_RCVBUFFORCE, add_pair, frame, packet_socket, set_mtu,
                     set_up, statistic)
from offloads import NEEDS_CHECKSUM, PACKET_VNET_HDR, SOL_PACKET
from zero_copy import _udmabuf

ETH_P_ALL, TAP_PROTOCOL = 3, 0x88b6
RECEIVED, SENT = range(2)
RAW, ETHER, ETHER_FCS, IP = range(4)
GAP, NO_DATA = 1, 2
RESET = 0x100
GSO_TCPV4, GSO_TCPV6, GSO_ECN = 1, 4, 0x80
HEADER = struct.Struct(">BBHBBBxHHIQQQ")
Record = namedtuple("Record", """version header_len channel direction payload
    user flags causes length time card_time number data""")


class _Monitor:
    def __init__(self, port):
        self.name = f"monitor{port}"
        sh(f"ip link add link ilkn{port} name {self.name} up type ilknmon")
        self.socket = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
        self.socket.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 64 << 20)
        self.socket.bind((self.name, ETH_P_ALL))
        self.socket.settimeout(20)

    def take(self):
        packet, address = self.socket.recvfrom(2 * MAX_PACKET)
        record = Record(*HEADER.unpack_from(packet), packet[HEADER.size:])
        assert address[1] == TAP_PROTOCOL and record[:2] == (1, HEADER.size)
        return record

    def expect(self, channel, direction, data, **others):
        record = self.take()
        wanted = dict(channel=channel, direction=direction, data=data,
                      length=len(data), payload=RAW, user=0, flags=0) | others
        assert record == record._replace(**wanted), record[:-1]
        return record

    def is_idle(self):
        return not select([self.socket], [], [], 0)[0]


def _send_from_rings(rings, offset, data, user=0):
    rings.memory[offset:offset + len(data)] = data
    rings.submit(offset, len(data), user)
    rings.sync()


def files():
    set_both("multi-use user")
    near, far = _Monitor(0), _Monitor(1)
    packets = [os.urandom(length) for length in (1, 1500, 9001, MAX_PACKET)]

    tx, rx = writer(1), reader(1)
    set_options(tx, user_byte=7)
    for packet in packets:
        before = time.time_ns()
        os.write(tx, packet)
        sent = near.expect(1, SENT, packet, user=7, number=0)
        assert before <= sent.time <= time.time_ns()
        assert read(rx) == packet
        seen = far.expect(1, RECEIVED, packet, user=7)
        assert seen.number and (seen.time, seen.card_time, seen.number) == (
            struct.unpack("Q16xQQ", get(rx, GET_PACKET, 40)))

    # A poll makes the driver take the packet's start in a buffer of its own.
    tx, rx = writer(2, os.O_DIRECT), reader(2, os.O_DIRECT)
    source, sink = private_memory(2 * MAX_PACKET), private_memory(MAX_PACKET)
    for packet in packets[:3]:
        source[99:99 + len(packet)] = packet
        os.write(tx, memoryview(source)[99:99 + len(packet)])
        assert polled(rx, 20) and os.readv(rx, [sink]) == len(packet)
        near.expect(2, SENT, packet)
        far.expect(2, RECEIVED, packet)

    # The one buffer is written over before the packet has ended.
    tx, rx = Rings(3, 0), Rings(3, RX)
    for packet in packets:
        _send_from_rings(tx, PAGE + 99, packet, user=9)
        for _ in range(0, len(packet), 3000):
            rx.submit(PAGE + 512, 3000)
            assert not rx.result().error
        assert tx.errors(1) == [0]
        near.expect(3, SENT, packet, user=9)
        far.expect(3, RECEIVED, packet, user=9)

    set_mtu(near.name, 100)
    _send_from_rings(tx, 0, packets[2])
    near.expect(3, SENT, packets[2][:100], length=9001)
    assert near.is_idle() and far.is_idle()
    assert statistic(near.name, "rx_packets") == 12


def dmabufs(size):
    near, far = _Monitor(0), _Monitor(1)
    tx = Rings(1, DMABUF, *_udmabuf(size))
    rx = Rings(1, RX | DMABUF, *_udmabuf(size))
    rx.post_pages(2)
    _send_from_rings(tx, 0, b"x" * (PAGE + 1))
    assert rx.errors(2) == [0, 0] and rx.memory[PAGE] == ord("x")
    near.expect(1, SENT, b"", length=PAGE + 1, flags=NO_DATA)
    far.expect(1, RECEIVED, b"", length=PAGE + 1, flags=NO_DATA)


def _tcp_packet(version, length):
    """Return a frame with CWR, PSH and FIN, and where its TCP starts."""
    ip = (struct.pack(">HBxHH3xB2x", 0x800, 0x46, length + 52, 0xfffe, 6)
          + os.urandom(8) + b"\1" * 4 if version == 4 else
          struct.pack(">HB3xHBx", 0x86dd, 0x60, length + 28, 6)
          + os.urandom(32))
    tcp = os.urandom(4) + struct.pack(">I4xBB", 2 ** 32 - 2000, 7 << 4, 0x99)
    return b"\2" * 12 + ip + tcp + os.urandom(14 + length), 12 + len(ip)


def offloads():
    """The far end is a file, which gets just what the card made."""
    name, _ = add_pair(1)
    set_up(name)
    monitor, rx = _Monitor(0), reader(1)
    raw = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
    raw.setsockopt(SOL_PACKET, PACKET_VNET_HDR, 1)
    raw.bind((name, 0))

    for (version, kind), (length, mss) in itertools.product(
            ((4, GSO_TCPV4), (6, GSO_TCPV6)),
            ((333, 0), (2000, 1000), (20001, 1399))):
        packet, start = _tcp_packet(version, length)
        raw.send(struct.pack("BBHHHH", NEEDS_CHECKSUM, mss and kind | GSO_ECN,
                             start + 28, mss, start, 16) + packet)
        for _ in range(0, length, mss or length):
            monitor.expect(1, SENT, read(rx), payload=ETHER)
    assert monitor.is_idle()

    tx = writer(1, port=1)
    for options, payload in (("fcs on", ETHER_FCS), ("mode rawip", IP),
                             ("mode raw", RAW)):
        sh(f"ip link delete {name}; ip link add link ilkn0 name {name} "
           f"type ilkn {options}")
        write_file(f"/proc/sys/net/ipv6/conf/{name}/disable_ipv6", "1")
        set_up(name)
        packet = os.urandom(9001)
        os.write(tx, packet)
        monitor.expect(1, RECEIVED, packet, payload=payload)


def xdp():
    other, name = add_pair(1)
    set_mtu(other, 9000)
    set_up(other)
    set_up(name)
    near, monitor = packet_socket(other), _Monitor(1)
    packet, too_long = frame(1, 1000), frame(2)[:14] + os.urandom(9000)

    def arrives(data):
        near.send(data)
        monitor.expect(1, RECEIVED, data, payload=ETHER)

    link = attach(name, verdict(DROP))
    arrives(packet)
    arrives(too_long)
    os.close(link)
    link = attach(name, verdict(TX))
    arrives(packet)
    monitor.expect(1, SENT, packet, payload=ETHER)
    assert near.recv(2000) == packet
    os.close(link)

    xsk = Xsk(name)
    for index in range(100):
        xsk.fill.put(index * FRAME)
    attach(name, to_socket(xsk))
    arrives(too_long)
    arrives(packet)
    received = []
    until(lambda: received.extend(xsk.rx.take()) or received)
    xsk.tx.put(*received[0])
    xsk.kick()
    monitor.expect(1, SENT, packet, payload=ETHER)
    assert near.recv(2000) == packet and monitor.is_idle()


def resets_and_removal():
    near, far = _Monitor(0), _Monitor(1)
    # Nobody reads channel 2 yet, so the reset finds its packet queued.
    rings, rx = Rings(2, 0), reader(1, port=0)
    _send_from_rings(rings, 0, b"once")
    near.expect(2, SENT, b"once")
    write_file(f"{pci_folder(0)}/reset", "1")
    near.expect(1, RECEIVED, b"", flags=GAP, causes=RESET)
    fails(EBADMSG, read, rx)
    os.close(rx)

    _send_from_rings(rings, 8, b"after")
    near.expect(2, SENT, b"after")
    until(lambda: ": up" in os.popen("ilknctl show ilkn1").readline())
    rx = reader(2)
    for packet in b"once", b"after":
        assert read(rx) == packet
        far.expect(2, RECEIVED, packet)

    # The other monitor is left up, for the module's removal.
    sh(f"ip netns add away; ip link set {near.name} netns away up")
    folder = pci_folder(0)
    write_file(f"{folder}/driver/unbind", os.path.basename(folder))
    sh(f"! ip -n away link show {near.name}")


def no_memory(count):
    """Only allocations that cannot wait fail, and only this program's."""
    monitor, tx, rx = _Monitor(0), writer(1), reader(1)
    aim()
    for name, value in (("task-filter", "1"), ("ignore-gfp-wait", "1"),
                        ("probability", "100")):
        write_file(f"/sys/kernel/debug/failslab/{name}", value)
    write_file("/proc/self/make-it-fail", "1")
    for _ in range(count):
        os.write(tx, b"missed")
    write_file("/proc/self/make-it-fail", "0")
    os.write(tx, b"seen")

    monitor.expect(1, SENT, b"seen")
    assert statistic(monitor.name, "rx_dropped") == count
    assert [read(rx) for _ in range(count)] == [b"missed"] * count
