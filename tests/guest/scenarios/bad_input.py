# SPDX-License-Identifier: GPL-2.0
"""Inside the guest: calls that are cut short, or make no sense."""

import ctypes
import mmap
import os
import signal
import socket
import struct
import time
from errno import E2BIG, EFAULT, EINVAL, ENOTTY, EOPNOTSUPP, ERANGE

import raw_requests as raw
from batches import GET_DEPTH, SET_DEPTH
from channel_files import (GET_COUNTERS, GET_INFO, GET_OPTIONS, GET_PACKET,
                           MAX_PACKET, SET_OPTIONS, STRICT, counters, fails,
                           get, in_child, polled, put, read, reader,
                           set_options, until, wait_until_asleep, writer)
from raw_requests import attribute, checked, libc, nest, u8, u32

PAGE = 4096
KERNEL_ADDRESS = 0xffffffff81000000


def _numbered(number):
    return struct.pack("I", number) * 12345


def _kill(child):
    wait_until_asleep(child)
    os.kill(child.pid, signal.SIGKILL)
    assert os.waitpid(child.pid, 0)[1] == signal.SIGKILL


def _splice_into(fd, packet):
    out, into = os.pipe()
    os.write(into, packet)
    assert os.splice(out, fd, MAX_PACKET) == len(packet)
    os.close(out)
    os.close(into)


def _kill_a_held_writer(number, send):
    rx, written = reader(number), mmap.mmap(-1, 1)
    xoffs = counters(rx)["rx_xoffs"]

    def flood():
        tx = writer(number)
        while True:
            send(tx, _numbered(written[0]))
            written[0] += 1

    def is_held():
        """There is also a short XOFF while the reader's queue grows."""
        before = written[0]
        time.sleep(0.5)
        return counters(rx)["rx_xoffs"] > xoffs and written[0] == before

    child = in_child(flood)
    until(is_held)
    _kill(child)

    # The channel is free at once, though its packets have not left.
    tx = writer(number)
    assert counters(tx)["tx_packets"] < written[0]
    successor = in_child(lambda: os.write(tx, b"next"))
    received = 0
    while (packet := read(rx)) != b"next":
        assert packet == _numbered(received)
        received += 1
    successor()
    # It may have died between a write and counting it.
    assert received - written[0] in (0, 1)
    assert counters(tx)["tx_dropped"] == counters(rx)["rx_gaps"] == 0


def killing_a_writer_in_xoff_loses_and_splits_nothing():
    _kill_a_held_writer(1, os.write)
    _kill_a_held_writer(2, _splice_into)


def _address(buffer):
    return ctypes.addressof(ctypes.c_char.from_buffer(buffer))


def _vectored(call, fd, *pieces):
    """Call readv or writev on (address, length) pairs."""
    vector = b"".join(struct.pack("PN", *piece) for piece in pieces)
    return checked(call(fd, vector, len(pieces)))


def bad_pointers_amid_an_iovec_move_nothing():
    memory = mmap.mmap(-1, MAX_PACKET + 3 * PAGE)
    good = _address(memory)
    hole, read_only = good + MAX_PACKET, good + MAX_PACKET + 2 * PAGE
    checked(libc.mprotect(ctypes.c_void_p(hole), 2 * PAGE, 0))
    checked(libc.mprotect(ctypes.c_void_p(read_only), PAGE, mmap.PROT_READ))
    unreadable = [(0, 1), (hole, PAGE), (hole - 1, 2), (hole - 5000, 5001),
                  (KERNEL_ADDRESS, 8)]
    tx, rx = writer(1), reader(1)
    sent = []

    # These lengths take the failures past the end of both rings.
    for strict, before in ((0, 1), (0, 3 * PAGE + 1), (STRICT, 2 * PAGE)):
        set_options(tx, strict)
        set_options(rx, strict)
        for bad in (*unreadable, (read_only, 1)):
            pieces = (good, before), bad, (good, 40000)
            if bad in unreadable:
                fails(EFAULT, _vectored, libc.writev, tx, *pieces)
            sent.append(os.urandom(30000))
            os.write(tx, sent[-1])
            start = b"" if strict else os.read(rx, 100)
            fails(EFAULT, _vectored, libc.readv, rx, *pieces)
            assert start + read(rx) == sent[-1]

    # What lies beyond the packet is never touched.
    set_options(tx)
    sent.append(os.urandom(MAX_PACKET))
    memory[:MAX_PACKET] = sent[-1]
    pieces = (good, MAX_PACKET), (hole, 1)
    assert _vectored(libc.writev, tx, *pieces) == MAX_PACKET
    memory[:MAX_PACKET] = bytes(MAX_PACKET)
    assert _vectored(libc.readv, rx, *pieces) == MAX_PACKET
    assert memory[:MAX_PACKET] == sent[-1]

    os.fsync(tx)
    assert not polled(rx)
    total = sum(map(len, sent))
    assert counters(tx)["tx_bytes"] == counters(rx)["rx_bytes"] == total

    def ioctl(direction, number, address):
        checked(libc.ioctl(rx, ctypes.c_ulong(
            direction << 30 | 8 << 16 | 0xbb00 | number),
            ctypes.c_void_p(address)))

    for address in (0, hole - 4, KERNEL_ADDRESS):
        fails(EFAULT, ioctl, 1, SET_OPTIONS, address)
        for number in (GET_INFO, GET_OPTIONS, GET_PACKET, GET_COUNTERS):
            fails(EFAULT, ioctl, 2, number, address)


def _refuse_ioctls():
    tx = writer(1)
    set_options(tx, STRICT, 9)
    before = get(tx, GET_OPTIONS, 8)
    for bit in (*range(2, 32), *range(40, 128)):
        fails(EINVAL if bit < 64 else E2BIG, put, tx, SET_OPTIONS,
              (1 << bit).to_bytes(16, "little"))
    known = GET_INFO, GET_OPTIONS, GET_PACKET, GET_COUNTERS, GET_DEPTH
    for number in range(256):
        if number not in known:
            fails(ENOTTY, get, tx, number, 8)
        # The second is CREATE_RINGS.
        if number not in (SET_OPTIONS, GET_COUNTERS + 1, SET_DEPTH):
            fails(ENOTTY, put, tx, number, bytes(8))
    assert get(tx, GET_OPTIONS, 8) == before
    fails(EINVAL, raw.ethtool, "ilkn0", 0x28, 1 << 2)  # ETHTOOL_SPFLAGS


def _refuse_commands(family):
    port, channel = u32(raw.A_PORT, 0), u32(raw.A_CHANNEL, 1)
    for command, parts, flags in (
            (raw.LINK_GET, [port], 0), (raw.LINK_GET, [], raw.DUMP),
            (raw.LINK_SET, [port], 0), (raw.SETUP_GET, [port], raw.DUMP),
            (raw.STATS_GET, [port], 0), (raw.DIAGNOSE, [port], 0),
            (raw.CHANNEL_GET, [port, channel], 0),
            (raw.CHANNEL_GET, [port], raw.DUMP),
            (raw.CHANNEL_DISCARD, [port, channel], 0),
            (raw.NODE_DEL, [port, channel], 0),
            (raw.NODE_ADD, [port, channel], 0)):
        def send(*extra, flag=0, reserved=0):
            family(command, *parts, *extra, flags=flags | flag,
                   reserved=reserved)

        # Unknown, only for replies, too short, and stray bytes
        for extra in (u32(0, 0), u32(99, 0), u32(raw.A_COUNTER, 0),
                      u8(raw.A_PORT, 0), b"\xff" * 4):
            fails(EINVAL, send, extra)
        fails(EINVAL, lambda: send(reserved=1))
        fails(EINVAL, lambda: send(flag=0x4000))
        send()

    for command in (0, raw.LINK_CHANGE_NTF, raw.SNAPSHOT_GET + 1, 255):
        fails(EOPNOTSUPP, family, command, port)
    fails(EINVAL, lambda: family(raw.LINK_GET, port, flags=raw.DUMP))
    fails(EINVAL,
          lambda: family(raw.CHANNEL_GET, port, channel, flags=raw.DUMP))


def _refuse_settings(family):
    def settings(*parts):
        return nest(raw.A_SETTINGS, *parts)

    def entry(*parts):
        return nest(raw.A_TX_CALENDAR, nest(1, *parts))

    def channels(*parts):
        return nest(raw.A_CHANNEL_SETTINGS, *parts)

    def setup():
        return family(raw.SETUP_GET, port, flags=raw.DUMP)

    port = u32(raw.A_PORT, 0)
    before, valid = setup(), settings(u32(raw.SETTING_METAFRAME, 1024))
    for code, part in (
            (EINVAL, settings(u32(99, 0))),
            (EINVAL, settings(u32(raw.SETTING_TX_MODE, 3))),
            (ERANGE, settings(attribute(raw.SETTING_TX_LANE_MAP))),
            (ERANGE, settings(attribute(raw.SETTING_TX_LANE_MAP, bytes(25)))),
            (ERANGE, u32(raw.A_DEFAULTS, 1)),
            (EINVAL, nest(raw.A_TX_CALENDAR, nest(2))),
            (EINVAL, entry()),
            (ERANGE, entry(u32(1, 4))),
            (EINVAL, entry(u32(1, 0), u32(2, 0))),
            (EINVAL, entry(u32(1, 3), u32(2, 0), u32(4, 0))),
            (ERANGE, entry(u32(1, 3), u32(2, 65536))),
            (E2BIG, entry(u32(1, 0)) * 2049),
            (EINVAL, channels(u32(1, 0), u32(6, 0))),
            (EINVAL, channels(u32(1, 2), u32(2, 1))),
            (ERANGE, channels(u32(1, 0), u32(2, 2 ** 32 - 1))),
            (EINVAL, channels(u32(1, 0), u32(3, MAX_PACKET + 1)))):
        fails(code, family, raw.LINK_SET, port, valid, part)
    # Every plain number is bounded.
    for setting in range(1, raw.SETTING_TX_LANE_MAP):
        fails(EINVAL, family, raw.LINK_SET, port,
              settings(u32(setting, 2 ** 32 - 1)))
    assert setup() == before
    family(raw.LINK_SET, port, valid)
    assert setup() != before


def _refuse_link_options():
    raw.add_link("ilkn0.2")
    before = socket.if_nameindex(), raw.link_info("ilkn0.2")
    for code, part in ((ERANGE, u32(raw.ILKN_MODE, 3)),
                       (ERANGE, u8(raw.ILKN_FCS, 2)),
                       (EINVAL, u8(raw.ILKN_CHANNEL, 2)),
                       (EINVAL, u32(raw.ILKN_FCS, 1)),
                       (EINVAL, u32(0, 0)),
                       (EINVAL, u32(raw.ILKN_PAD + 1, 0)),
                       (EINVAL, b"\xff" * 4)):
        options = raw.own_options(u8(raw.ILKN_PAD, 1), part)
        fails(code, raw.add_link, "ilkn0.3", options)
        fails(code, raw.set_link, "ilkn0.2", options)
    assert (socket.if_nameindex(), raw.link_info("ilkn0.2")) == before
    raw.set_link("ilkn0.2", raw.own_options(u8(raw.ILKN_PAD, 1)))
    assert raw.link_info("ilkn0.2") != before[1]


def what_is_unknown_is_refused_and_changes_nothing():
    family = raw.Family("ilkn")
    _refuse_ioctls()
    _refuse_commands(family)
    _refuse_settings(family)
    _refuse_link_options()
