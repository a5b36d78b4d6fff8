# SPDX-License-Identifier: GPL-2.0
"""Inside the guest: what read, write and their relatives do to packets."""

import fcntl
import mmap
import os
import select
import signal
import struct
import time
from errno import (E2BIG, EAGAIN, EBADF, EBADMSG, EFAULT, EINVAL, EIO,
                   EMSGSIZE, ENOTTY, ESPIPE)

from channel_files import (GET_INFO, GET_OPTIONS, GET_PACKET, MAX_PACKET,
                           SET_OPTIONS, STRICT, bytes_ready, counters, fails,
                           fill, get, in_child, last_packet, polled, put, read,
                           reader, set_both, set_options, sh, writer)
from uring import READ_FIXED, WRITE_FIXED, Uring


def boundaries_and_strict_mode():
    tx, rx = writer(1), reader(1)
    data = os.urandom(MAX_PACKET + 10)
    assert os.write(tx, b"") == 0
    assert os.write(tx, data) == MAX_PACKET
    assert os.write(tx, b"next") == 4
    assert os.read(rx, 5000) == data[:5000]
    assert last_packet(rx)[1:3] == (MAX_PACKET, MAX_PACKET - 5000)
    assert read(rx) == data[5000:MAX_PACKET]

    set_options(tx, STRICT)
    set_options(rx, STRICT)
    fails(EMSGSIZE, os.write, tx, data)
    fails(EMSGSIZE, os.read, rx, 3)
    assert last_packet(rx)[1] == 4
    assert os.read(rx, 4) == b"next"
    fails(ESPIPE, os.lseek, rx, 1, os.SEEK_SET)

    os.fsync(tx)
    assert not polled(rx)
    sent, received = counters(tx), counters(rx)
    assert (sent["tx_packets"], sent["tx_bytes"]) == (2, MAX_PACKET + 4)
    assert received["rx_packets"] == 2
    assert received["rx_bytes"] == MAX_PACKET + 4


def every_length_arrives_exactly():
    """A file's rings are the smallest, so these wrap them many times."""
    edges = [*range(2048, MAX_PACKET + 1, 2048)]
    lengths = [*range(1, 601), *(edge + step for edge in edges
                                 for step in (-8, -1, 0, 1, 8)
                                 if edge + step <= MAX_PACKET)]
    data = os.urandom(2 * MAX_PACKET)
    packets = [data[i:i + length] for i, length in enumerate(lengths)]
    tx, rx = writer(1), reader(1)

    def send():
        for packet in packets:
            assert os.write(tx, packet) == len(packet)

    join = in_child(send)
    for packet in packets:
        assert read(rx) == packet, len(packet)
    join()


def vectors_and_splice():
    tx, rx = writer(1), reader(1)
    data = os.urandom(10000)
    assert os.writev(tx, [data[:1], b"", data[1:5000], data[5000:]]) == 10000
    os.write(tx, b"another")
    parts = [bytearray(3), bytearray(9000), bytearray(5000)]
    assert os.readv(rx, parts) == 10000
    assert b"".join(parts)[:10000] == data
    assert read(rx) == b"another"

    out, into = os.pipe()
    # Its default size is 16 pages, however large those are.
    fcntl.fcntl(into, fcntl.F_SETPIPE_SZ, MAX_PACKET)
    os.write(into, data)
    assert os.splice(out, tx, MAX_PACKET) == 10000
    assert os.splice(rx, into, MAX_PACKET) == 10000
    assert read(out) == data

    # With the pipe partly full, the rest must come with the next read.
    large = os.urandom(MAX_PACKET)
    os.write(tx, large)
    os.write(into, data)
    moved = os.splice(rx, into, MAX_PACKET)
    assert 0 < moved < MAX_PACKET
    assert read(out) + read(rx) == data + large

    os.write(tx, b"kept")
    fails(EINVAL, os.sendfile, os.memfd_create("sink"), rx, None, 100)
    assert read(rx) == b"kept"


def poll_and_epoll_follow_the_rings():
    tx, rx = writer(1, os.O_NONBLOCK), reader(1, os.O_NONBLOCK)
    assert (polled(tx), polled(rx)) == (select.POLLOUT, 0)
    fails(EAGAIN, read, rx)

    epoll = select.epoll()
    epoll.register(rx, select.EPOLLIN | select.EPOLLET)
    for _ in range(2):
        os.write(tx, b"x")
        assert epoll.poll(10) == [(rx, select.EPOLLIN)]
        # One more wake-up may be on its way, and then there are none.
        epoll.poll(0.2)
        assert epoll.poll(0.1) == []
    assert read(rx) + read(rx) == b"xx"

    packet = bytes(MAX_PACKET)
    count = fill(tx, packet)
    fails(EAGAIN, os.write, tx, packet)
    assert counters(tx)["tx_xoff_ns"] > 0 and counters(rx)["rx_xoffs"] > 0
    epoll.modify(rx, 0)
    epoll.register(tx, select.EPOLLOUT | select.EPOLLET)
    assert epoll.poll(0) == []
    for _ in range(count):
        assert polled(rx, 10) == select.POLLIN and read(rx) == packet
    assert epoll.poll(10) == [(tx, select.EPOLLOUT)]


def signals_neither_lose_nor_split():
    tx, rx = writer(1), reader(1)
    data = os.urandom(2 * MAX_PACKET)
    packets = [data[i:i + 1 + i * 977 % MAX_PACKET] for i in range(300)]
    caught = []

    def with_signals(step):
        # Python repeats a call that failed with EINTR.
        signal.signal(signal.SIGALRM, lambda *_: caught.append(1))
        signal.setitimer(signal.ITIMER_REAL, 0.002, 0.002)
        for i, packet in enumerate(packets):
            step(i, packet)
        signal.setitimer(signal.ITIMER_REAL, 0)
        assert len(caught) > 20

    def send(i, packet):
        time.sleep(0.3 * (i == 200))
        assert os.write(tx, packet) == len(packet)

    def receive(i, packet):
        time.sleep(0.3 * (i == 50))
        assert read(rx) == packet

    join = in_child(lambda: with_signals(send))
    with_signals(receive)
    join()
    assert not polled(rx)


def bad_pointers_move_nothing():
    # Memory past the end of a mapped file faults.
    file = os.memfd_create("short")
    os.ftruncate(file, 4096)
    bad = mmap.mmap(file, 4096)
    os.ftruncate(file, 0)

    tx, rx = writer(1), reader(1)
    fails(EFAULT, os.writev, tx, [b"start", bad, b"end"])
    os.write(tx, b"whole packet")
    fails(EFAULT, os.readv, rx, [bytearray(3), bad])
    untouched = mmap.mmap(-1, 4096)
    assert os.readv(rx, [untouched]) == 12
    assert untouched[:12] == b"whole packet"


def ioctls_can_grow():
    tx = writer(7)
    info = struct.pack("4I", 3, 0, 7, MAX_PACKET)
    assert get(tx, GET_INFO, 16) == info
    assert get(tx, GET_INFO, 8) == info[:8]
    assert get(tx, GET_INFO, 600) == info + bytes(584)

    options = struct.pack("IB3x", STRICT, 9)
    put(tx, SET_OPTIONS, options + bytes(24))
    fails(E2BIG, put, tx, SET_OPTIONS, bytes(31) + b"\1")
    fails(EINVAL, put, tx, SET_OPTIONS, bytes(4))
    fails(EINVAL, put, tx, SET_OPTIONS, struct.pack("I4x", 4))
    fails(EINVAL, put, tx, SET_OPTIONS, bytes(7) + b"\1")
    assert get(tx, GET_OPTIONS, 8) == options
    fails(EBADF, get, tx, GET_PACKET, 24)
    fails(ENOTTY, get, tx, 0x7f, 8)


def user_byte_and_arrival_time():
    set_both("multi-use user")
    tx, rx = writer(1), reader(1)
    before = time.time_ns()
    for user_byte in (0xa5, 0, 0xff):
        set_options(tx, user_byte=user_byte)
        os.write(tx, bytes(1000))
    os.fsync(tx)
    time.sleep(1)
    for user_byte in (0xa5, 0, 0xff):
        read(rx)
        arrival, _, _, received = last_packet(rx)
        assert received == user_byte
        assert before - 10 ** 8 < arrival < time.time_ns() - 5 * 10 ** 8


def largest_packet_of_a_channel():
    sh("ilknctl channel set ilkn0 1 max-packet 300")
    sh("ilknctl channel set ilkn1 1 max-packet 200")
    tx, rx = writer(1), reader(1)
    assert os.write(tx, bytes(1000)) == 300
    os.write(tx, bytes(201))
    os.write(tx, bytes(200))
    fails(EBADMSG, read, rx)
    assert read(rx) == bytes(200)
    assert counters(rx)["rx_length_errors"] >= 1


def fionread_gives_what_the_next_read_can_get():
    tx, rx = writer(1), reader(1)
    assert bytes_ready(rx) == 0
    fails(EBADF, bytes_ready, tx)
    os.write(tx, bytes(5000))
    os.write(tx, b"next")
    assert polled(rx, 20) and bytes_ready(rx) == 5000
    os.read(rx, 100)
    assert bytes_ready(rx) == 4900 == len(read(rx))
    assert polled(rx, 20) and bytes_ready(rx) == 4


def fixed_buffers_hear_of_a_loss_once():
    uring, tx = Uring(), writer(1)
    os.write(tx, b"dropped")
    sh("ilknctl channel discard ilkn0 1")
    uring.buffer[:4] = b"kept"
    fails(EIO, uring.run, WRITE_FIXED, tx, 4)
    assert uring.run(WRITE_FIXED, tx, 4) == 4
    uring.buffer[:4] = bytes(4)
    assert uring.buffer[:uring.run(READ_FIXED, reader(1), 100)] == b"kept"
