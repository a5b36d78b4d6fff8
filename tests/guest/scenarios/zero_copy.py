# SPDX-License-Identifier: GPL-2.0
"""Inside the guest: channels that were opened with O_DIRECT."""

import ctypes
import fcntl
import mmap
import os
import re
import resource
import select
import signal
import struct
import time
from errno import (E2BIG, EBADF, EBADMSG, EBUSY, EFAULT, EINVAL, EIO, EMSGSIZE,
                   ENOBUFS, ENODEV, EOPNOTSUPP)

from channel_files import (MAX_PACKET, bytes_ready, counters, fails, in_child,
                           last_packet, pci_folder, polled, read, reader,
                           set_both, sh, until, wait_until_asleep, write_file,
                           writer)
from mapped_rings import (DMABUF, MORE, PAGE, RX, STAMPS, SUBMITTED, Rings,
                          address_of, create, private_memory)
from uring import READ, WRITE, Uring

NOBODY = 65534
UDMABUF_CREATE = 0x40187542


def _pinned_pages():
    write_file("/proc/sys/vm/stat_refresh", "1")
    with open("/proc/vmstat") as file:
        counts = dict(map(str.split, file))
    return (int(counts["nr_foll_pin_acquired"])
            - int(counts["nr_foll_pin_released"]))


def _read_past_gaps(fd):
    while True:
        try:
            return read(fd)
        except OSError as error:
            assert error.errno == EBADMSG


def _check_crossing(tx, rx, tx_start=0):
    data = os.urandom(MAX_PACKET + 5)
    tx.memory[tx_start:tx_start + len(data)] = data
    pages = MAX_PACKET // PAGE
    rx.post_pages(pages + 2)
    before = time.time_ns()
    for offset, length in (5, MAX_PACKET), (0, 1), (PAGE - 1, 2):
        tx.submit(offset, length, user=length % 256)
    assert [tx.result()[1:3] for _ in range(3)] == [
        (MAX_PACKET, 0), (1, 0), (2, 0)]

    results = [rx.result() for _ in range(pages + 2)]
    assert [result[1:] for result in results] == [
        *[(PAGE, 0, MORE, 0)] * (pages - 1), (PAGE, 0, 0, 0), (1, 0, 0, 1),
        (2, 0, 0, 2)]
    assert before - 10 ** 8 < results[-1].time < time.time_ns() + 10 ** 8
    assert rx.memory[:MAX_PACKET + 2] == data[5:] + data[:1] + b"\0"
    assert rx.memory[MAX_PACKET + PAGE:][:2] == data[PAGE - 1:PAGE + 1]


def rings_carry_packets_and_refuse_bad_requests():
    set_both("multi-use user")
    tx, rx = Rings(1, 0), Rings(1, RX)
    _check_crossing(tx, rx)

    size = len(tx.memory)
    bad = [((size, 1), EFAULT), ((size - 1, 2), EFAULT),
           ((2 ** 64 - 1, 2), EFAULT), ((8, 2 ** 32 - 1), EFAULT),
           ((0, 0), EINVAL), ((0, 1024, 0, 1), EINVAL),
           ((0, 1024, 0, 0, 1), EINVAL)]
    for rings, more in ((rx, [((0, 1016), EINVAL), ((0, 1028), EINVAL),
                              ((8, PAGE), EINVAL), ((0, 1024, 1), EINVAL)]),
                        (tx, [((0, MAX_PACKET + 1), EMSGSIZE)])):
        for request in (size - 1024, 1024), *dict(bad + more), (0, 1024):
            rings.submit(*request)
        rings.expected = [0, *dict(bad + more).values(), 0]
    rx.sync()
    for rings in tx, rx:
        assert rings.errors(len(rings.expected)) == rings.expected
    assert rx.memory[-1024:] == tx.memory[-1024:]

    epoll = select.epoll()
    epoll.register(tx.fd)
    assert not epoll.poll(0)
    tx.submit(0, 0)
    tx.sync()
    assert epoll.poll(0) and tx.errors(1) == [EINVAL]

    for count in tx.submitted + 65, tx.submitted - 1:
        struct.pack_into("I", tx.shared, SUBMITTED, count)
        fails(EINVAL, tx.sync)
        assert polled(tx.fd) == select.POLLERR
    totals = counters(reader(1, port=0)), counters(writer(1, port=1))
    assert totals[0]["tx_packets"] == totals[1]["rx_packets"] == 5
    assert totals[0]["tx_bytes"] == totals[1]["rx_bytes"] == MAX_PACKET + 2051


def rings_are_refused_and_accounted():
    memory = private_memory(256 * PAGE)
    at, pinned = address_of(memory), _pinned_pages()
    tx = writer(1, os.O_DIRECT)
    for code, *setup in [
            (EBADF, RX, 8, at, PAGE), (EINVAL, STAMPS, 8, at, PAGE),
            (EINVAL, 16, 8, at, PAGE),
            (EINVAL, 0, 0, at, PAGE), (EINVAL, 0, 12, at, PAGE),
            (EINVAL, 0, 32768, at, PAGE), (EINVAL, 0, 8, at + 8, PAGE),
            (EINVAL, 0, 8, at, 0), (EINVAL, 0, 8, at, 100),
            (EINVAL, 0, 8, at, PAGE, 3), (EINVAL, 0, 8, at, PAGE, 0, 1),
            (E2BIG, 0, 8, at, 2 ** 30 + PAGE), (EFAULT, 0, 8, 0, PAGE),
            (EFAULT, 0, 8, 2 ** 64 - 2 ** 30, PAGE),
            (EINVAL, DMABUF, 8, 0, PAGE, tx), (EBADF, DMABUF, 8, 0, PAGE, -1)]:
        fails(code, create, tx, *setup)
    fails(EBADF, create, writer(2), 0, 8, at, PAGE)
    fails(EBUSY, writer, 1)
    others = [writer(number, os.O_DIRECT) for number in (3, 4)]

    def unprivileged():
        resource.setrlimit(resource.RLIMIT_MEMLOCK, (300 * PAGE,) * 2)
        os.setuid(NOBODY)
        first = create(others[0], 0, 8, at, len(memory))
        fails(ENOBUFS, create, others[1], 0, 8, at, len(memory))
        os.close(first)
        create(others[1], 0, 8, at, len(memory))

    in_child(unprivileged)()
    assert _pinned_pages() == pinned
    rings = create(tx, 0, 8, at, len(memory))
    assert _pinned_pages() == pinned + 256
    fails(EBUSY, create, tx, 0, 8, at, PAGE)
    fails(EBUSY, os.write, tx, b"x")
    fails(EINVAL, mmap.mmap, rings, 2 * PAGE)
    os.close(rings)
    assert _pinned_pages() == pinned


def rings_outlive_fork_munmap_and_exit():
    pinned = _pinned_pages()
    tx, rx = Rings(1, 0), Rings(1, RX)
    rx.post_pages(2)
    child = in_child(signal.pause)
    tx.memory[:5] = b"after"
    tx.submit(0, 5)
    assert tx.errors(1) == rx.errors(1) == [0]
    assert rx.memory[:5] == b"after"
    os.kill(child.pid, signal.SIGKILL)
    os.waitpid(child.pid, 0)

    # Channel 2 is XOFF, so the card reads these pages only later.
    held = Rings(2, 0)
    held.memory[:4] = b"gone"
    held.submit(0, 4)
    held.sync()
    held.memory.close()
    rx.memory.close()
    newcomers = [private_memory(64 * PAGE) for _ in range(2)]
    for memory in newcomers:
        memory.write(b"?" * len(memory))
    assert read(reader(2)) == b"gone"
    tx.submit(0, 5)
    assert tx.errors(1) == rx.errors(1) == [0]
    assert all(set(memory[:]) == set(b"?") for memory in newcomers)
    for rings in tx, rx, held:
        rings.close()

    def leave_in_flight():
        leaving = Rings(3, 0), Rings(4, RX)
        for rings in leaving:
            rings.post_pages(8)
        os._exit(0)

    in_child(leave_in_flight)()
    assert _pinned_pages() == pinned
    assert counters(writer(3))["tx_dropped"] == 8


def rings_outlive_a_reset_and_removal():
    pinned = _pinned_pages()
    tx, rx = Rings(1, 0), Rings(2, RX, port=0)
    tx.memory[:4] = b"kept"
    tx.submit(0, 4)
    tx.sync()
    rx.post_pages(8)
    folder = pci_folder(0)
    write_file(f"{folder}/reset", "1")
    assert _read_past_gaps(reader(1)) == b"kept"
    assert tx.errors(1) == [0] and rx.errors(1) == [EBADMSG]
    os.write(writer(2, port=1), b"later")
    assert rx.result()[1:3] == (5, 0)
    assert rx.memory[PAGE:PAGE + 5] == b"later"

    held = Rings(3, 0)
    held.post_pages(3)
    sh("ilknctl channel discard ilkn0 3")
    assert held.errors(3) == [EIO] * 3
    held.post_pages(3)
    calls = [in_child(lambda: fails(ENODEV, os.write, writer(4, os.O_DIRECT),
                                    b"x")),
             in_child(lambda: fails(ENODEV, os.readv,
                                    reader(4, os.O_DIRECT, port=0),
                                    [private_memory(MAX_PACKET)]))]
    for call in calls:
        wait_until_asleep(call)
    write_file(f"{folder}/driver/unbind", os.path.basename(folder))
    for call in calls:
        call()
    for rings in tx, rx, held:
        assert polled(rings.fd) & select.POLLHUP
        fails(ENODEV, rings.sync)
        rings.close()
    assert _pinned_pages() == pinned


def select_on_a_direct_reader():
    tx, rx = writer(1), reader(1, os.O_DIRECT)
    memory = private_memory(MAX_PACKET)
    epoll = select.epoll()
    epoll.register(rx, select.EPOLLIN | select.EPOLLET)
    # Waiting takes a packet's first 1,024 bytes from the card.
    for length in 1, 1024, 1025, PAGE + 1, MAX_PACKET:
        assert select.select([rx], [], [], 0.1)[0] == []
        assert bytes_ready(rx) == 0
        packet = os.urandom(length)
        os.write(tx, packet)
        os.write(tx, b"next")
        for expected in packet, b"next":
            assert epoll.poll(20) and polled(rx, 20) == select.POLLIN
            assert bytes_ready(rx) == min(len(expected), 1024)
            assert memory[:os.readv(rx, [memory])] == expected
    assert counters(rx)["rx_packets"] == 10

    # A packet that a reset takes from there is counted, and leaves a gap.
    os.write(tx, b"lost")
    assert polled(rx, 20)
    write_file(f"{pci_folder(1)}/reset", "1")
    assert polled(rx, 20) == select.POLLIN
    fails(EBADMSG, os.readv, rx, [memory])
    assert counters(rx)["rx_dropped"] == 1


def select_on_a_direct_writer():
    tx = writer(1, os.O_DIRECT)
    assert not polled(tx, 0.2)
    child = in_child(lambda: polled(tx, 20) and os.write(tx, b"XON"))
    time.sleep(0.2)
    rx = reader(1)
    assert polled(rx, 20) and read(rx) == b"XON"
    child()


def rings_after_a_select():
    tx, rx = writer(1), reader(1, os.O_DIRECT)
    assert not polled(rx)
    rings = Rings(1, RX, channel=os.dup(rx))
    assert polled(rx) == select.POLLERR
    rings.post_pages(2)
    os.write(tx, b"first")
    assert rings.errors(2) == [EBADMSG, 0]
    assert rings.memory[PAGE:PAGE + 5] == b"first"


def direct_calls_through_io_uring():
    uring, rx = Uring(), reader(1, os.O_DIRECT)
    uring.buffer[:4] = b"ring"
    assert uring.run(WRITE, writer(1, os.O_DIRECT), 4) == 4
    uring.buffer[:4] = bytes(4)
    assert uring.buffer[:uring.run(READ, rx, MAX_PACKET)] == b"ring"


def direct_calls():
    data = os.urandom(MAX_PACKET + 9)
    tx, rx = writer(1, os.O_DIRECT), reader(1, os.O_DIRECT)
    memory = private_memory(MAX_PACKET + PAGE)
    lengths = 1, PAGE, PAGE + 1, 3 * PAGE, MAX_PACKET

    def send():
        for size in lengths:
            assert os.write(tx, memoryview(data)[3:3 + size]) == size
        assert os.write(tx, data) == MAX_PACKET

    sender = in_child(send)
    fails(EMSGSIZE, os.readv, rx, [memoryview(memory)[:MAX_PACKET - 1]])
    fails(EINVAL, os.readv, rx, [memoryview(memory)[8:]])
    fails(EINVAL, os.writev, tx, [b"a", b"b"])
    for length in lengths:
        assert os.readv(rx, [memory]) == last_packet(rx)[1] == length
        assert memory[:length] == data[3:3 + length]
    assert os.readv(rx, [memory]) == MAX_PACKET
    sender()

    def interrupt(*_):
        raise OSError(0, "a signal")

    # Such a write has sent nothing, and such a read leaves a gap.
    held = writer(2, os.O_DIRECT)
    signal.signal(signal.SIGALRM, interrupt)
    for call in (os.write, held, b"lost"), (os.readv, rx, [memory]):
        signal.setitimer(signal.ITIMER_REAL, 1)
        fails(0, *call)
    fails(EBADMSG, os.readv, rx, [memory])

    # This reset's gap merges with that one, and the read starts afresh.
    def read_on():
        while True:
            try:
                assert memory[:os.readv(rx, [memory])] == b"next"
                return
            except OSError as error:
                assert error.errno == EBADMSG

    child = in_child(read_on)
    wait_until_asleep(child)
    write_file(f"{pci_folder(1)}/reset", "1")
    os.write(tx, b"next")
    child()

    child = in_child(lambda: os.write(held, b"once"))
    wait_until_asleep(child)
    write_file(f"{pci_folder(0)}/reset", "1")
    far = reader(2)
    assert _read_past_gaps(far) == b"once"
    child()
    assert not polled(far, 0.3)

    draining = writer(3)
    os.write(draining, b"queued")
    os.close(draining)
    fails(EBUSY, writer, 3, os.O_DIRECT)
    assert read(reader(3)) == b"queued"
    until(lambda: counters(reader(3, port=0))["tx_packets"])
    writer(3, os.O_DIRECT)


def _udmabuf(size):
    memfd = os.memfd_create("buffer", os.MFD_ALLOW_SEALING)
    os.ftruncate(memfd, size)
    fcntl.fcntl(memfd, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK)
    dmabuf = fcntl.ioctl(os.open("/dev/udmabuf", os.O_RDWR), UDMABUF_CREATE,
                         bytearray(struct.pack("IIQQ", memfd, 0, 0, size)))
    return mmap.mmap(memfd, size), dmabuf


def bounced_dmabuf_is_refused(size):
    fails(EOPNOTSUPP, create, writer(1, os.O_DIRECT), DMABUF, 8, 0, size,
          _udmabuf(size)[1])


def library_sends_from_a_dmabuf(path):
    library = ctypes.CDLL(path)
    library.ilkn_open_dmabuf.restype = ctypes.c_void_p
    memory, dmabuf = _udmabuf(2 * PAGE)
    memory[PAGE + 3:PAGE + 8] = b"hello"
    queue = ctypes.c_void_p(library.ilkn_open_dmabuf(
        b"/dev/ilkn0/ch1", 0, dmabuf, ctypes.c_uint64(PAGE),
        ctypes.c_size_t(PAGE), 8))
    assert queue and library.ilkn_submit(queue, ctypes.c_uint64(3), 5, 0) == 0
    far = reader(1)
    assert library.ilkn_sync(queue, 20000) == 1
    assert read(far) == b"hello"


def discard_while_out_of_service(port):
    held = Rings(0, 0, port=port)
    held.post_pages(3)
    print("ready", flush=True)
    # If the card froze, the requests have failed already.
    while not polled(held.fd, 60) & select.POLLHUP:
        time.sleep(0.1)
    sh(f"ilknctl channel discard ilkn{port} 0")
    assert held.errors(3) == [EIO] * 3


def dmabufs(size):
    def attachments():
        with open("/sys/kernel/debug/dma_buf/bufinfo") as file:
            return file.read().count("\t0000:")

    set_both("multi-use user")
    (source, source_fd), (sink, sink_fd) = _udmabuf(size), _udmabuf(size)
    for offset, length in (0, size + PAGE), (size, PAGE), (2 ** 63, PAGE):
        channel = writer(2, os.O_DIRECT)
        fails(EFAULT, create, channel, DMABUF, 8, offset, length, source_fd)
        os.close(channel)
    tx = Rings(1, DMABUF, source, source_fd, offset=3 * PAGE)
    rx = Rings(1, RX | DMABUF, sink, sink_fd)
    os.close(source_fd)
    assert attachments() == 2
    _check_crossing(tx, rx, 3 * PAGE)

    rx.post_pages(8)
    folder = pci_folder(1)
    write_file(f"{folder}/driver/unbind", os.path.basename(folder))
    assert attachments() == 1
    tx.close()
    assert attachments() == 0


def _mutexes_and_unmappings(action):
    """Return (process, event, mutex) for each such event during action."""
    trace = "/sys/kernel/tracing"
    sh(f"mount -t tracefs none {trace}")
    write_file(f"{trace}/kprobe_events",
               "p:mutex/lock mutex_lock mutex=$arg1\n"
               "p:mutex/unlock mutex_unlock mutex=$arg1\n")
    for events in "mutex", "iommu/unmap":
        write_file(f"{trace}/events/{events}/enable", "1")
    try:
        action()
    finally:
        write_file(f"{trace}/events/enable", "0")
        with open(f"{trace}/trace") as file:
            text = file.read()
        sh(f": >{trace}/trace; : >{trace}/kprobe_events; umount {trace}")
    return [(int(pid), event, mutex) for pid, event, mutex in re.findall(
        r"-(\d+) +\[.*: (lock|unlock|unmap): (?:.*mutex=(\w+))?", text)]


def unmapping_holds_up_nothing_else(pages):
    other = reader(1, port=0)
    rings = Rings(1, 0, private_memory(pages * PAGE))
    rings.shared.close()
    go, gone = os.pipe()
    child = in_child(lambda: os.read(go, 1) and os.close(rings.fd))
    os.close(rings.fd)

    # The port's lock is among those that reading counters takes.
    needed = {
        mutex for pid, event, mutex
        in _mutexes_and_unmappings(lambda: counters(other))
        if pid == os.getpid() and event == "lock"}
    held, taken, unmapped = set(), 0, 0
    for pid, event, mutex in _mutexes_and_unmappings(
            lambda: os.write(gone, b".") and child()):
        if pid != child.pid:
            continue
        if event == "unmap":
            unmapped += not held
        elif event == "unlock":
            held.discard(mutex)
        elif mutex in needed:
            held.add(mutex)
            taken += 1
    assert taken and unmapped >= pages, (taken, unmapped)
