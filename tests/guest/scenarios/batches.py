# SPDX-License-Identifier: GPL-2.0
"""Inside the guest: an ordinary file's batch mode, and its queue's depth."""

import ctypes
import os
import signal
import struct
import time
from contextlib import contextmanager
from errno import EAGAIN, EBADF, EFAULT, EINVAL, EMSGSIZE

from channel_files import (MAX_PACKET, bytes_ready, counters, fails, fill, get,
                           in_child, pci_folder, polled, put, read, reader,
                           set_both, set_options, sh, until, write_file,
                           writer)
from mapped_rings import PAGE, address_of, private_memory
from records import GAP, numbered, pack, unpack

BATCH = 2
GET_DEPTH, SET_DEPTH = 0x47, 0x48
MAX_DEPTH = 64 << 20


def _batched(fd):
    set_options(fd, BATCH)
    return fd


def _depth(fd):
    return struct.unpack("II", get(fd, GET_DEPTH, 8))


def _set_depth(fd, rx=0, tx=0):
    put(fd, SET_DEPTH, struct.pack("II", rx, tx))


def _write_all(fd, records):
    while records:
        records = records[os.write(fd, records):]


def _read_records(fd, count):
    records = []
    while len(records) < count:
        records += unpack(os.read(fd, 2 * MAX_PACKET))
    return records


def _data(records):
    return [record.data for record in records]


def one_call_moves_many_packets_with_their_arrivals():
    set_both("multi-use user")
    tx, rx = _batched(writer(1)), _batched(reader(1))
    packets = [os.urandom(length) for length in (
        *range(1, 18), 600, PAGE - 32, PAGE - 31, 9000, MAX_PACKET, 3)]
    records = b"".join(pack([packet], user=place)
                       for place, packet in enumerate(packets))
    before = time.time_ns()
    # The last may lack its padding.
    assert os.write(tx, records[:-5]) == len(records) - 5
    os.fsync(tx)
    assert counters(tx)["tx_packets"] == len(packets)

    got = _read_records(rx, len(packets))
    assert _data(got) == packets
    assert [(record.user, record.flags, record.number - got[0].number)
            for record in got] == [(n, 0, n) for n in range(len(packets))]
    assert all(before - 10**9 < record.time < time.time_ns() + 10**9
               for record in got)
    times = [record.card_time for record in got]
    assert times[0] and times == sorted(times)
    assert counters(rx)["rx_bytes"] == sum(map(len, packets))

    os.write(tx, pack(numbered(20)))
    os.fsync(tx)
    time.sleep(0.3)
    assert _data(unpack(read(rx))) == numbered(20)


def a_read_takes_only_whole_records():
    tx, rx = writer(1), reader(1)
    for packet in b"x" * 100, b"second", b"third":
        os.write(tx, packet)
    assert os.read(rx, 10) == b"x" * 10
    _batched(rx)
    assert bytes_ready(rx) == 32 + 96
    fails(EMSGSIZE, os.read, rx, 127)
    assert _data(unpack(os.read(rx, 128 + 39))) == [b"x" * 90]

    memory, libc = private_memory(2 * PAGE), ctypes.CDLL(None, use_errno=True)
    end = address_of(memory) + PAGE
    assert not libc.mprotect(ctypes.c_void_p(end), PAGE, 0)
    assert libc.read(rx, ctypes.c_void_p(end - 36), 1000) == -1
    assert ctypes.get_errno() == EFAULT
    assert libc.read(rx, ctypes.c_void_p(end - 48), 1000) == 40
    assert _data(unpack(memory[PAGE - 48:PAGE - 8])) == [b"second"]
    set_options(rx)
    assert read(rx) == b"third"


def a_write_stops_before_a_bad_record():
    sh("ilknctl channel set ilkn0 1 max-packet 1000")
    tx, rx = _batched(writer(1)), reader(1)
    good = pack([b"good"])
    for code, bad in ((EINVAL, good[:31]), (EINVAL, good[:35]),
                      (EINVAL, pack([b""])), (EINVAL, pack([b"x"], flags=1)),
                      (EINVAL, good[:7] + b"\1" + good[8:]),
                      (EINVAL, b"\xff" * 4 + good[4:]),
                      (EMSGSIZE, pack([bytes(1001)]))):
        assert os.write(tx, good + bad) == len(good)
        fails(code, os.write, tx, bad)
        assert read(rx) == b"good"
    assert not polled(rx, 0.2)
    fails(EINVAL, _batched, writer(2, os.O_DIRECT))


def a_gap_is_a_record():
    sh("ilknctl channel set ilkn1 1 max-packet 1000")
    tx, rx = _batched(writer(1)), _batched(reader(1))
    os.write(tx, pack([b"a", bytes(1001), bytes(1001), b"b"]))
    first, gap, last = _read_records(rx, 3)
    assert _data([first, gap, last]) == [b"a", b"", b"b"]
    assert gap.flags and not gap.flags & ~GAP
    assert first.number <= gap.number < last.number
    assert counters(rx)["rx_length_errors"] == 2

    write_file(f"{pci_folder(1)}/reset", "1")
    assert _read_records(rx, 1)[0].flags & GAP


def a_writers_depth_is_in_bytes():
    tx = writer(1, os.O_NONBLOCK)
    assert _depth(tx) == (0, 64 * PAGE)
    # Far more than the ring's descriptors, sent with no further call
    packets = numbered(64 * PAGE // (128 + 8), 128)
    for packet in packets:
        os.write(tx, packet)
    os.close(tx)
    rx = _batched(reader(1))
    assert _data(_read_records(rx, len(packets))) == packets

    tx = _batched(writer(2, os.O_NONBLOCK))
    _set_depth(tx, tx=1)
    assert _depth(tx) == (0, PAGE)
    fails(EMSGSIZE, os.write, tx, pack([bytes(PAGE + 1)]))
    packets = numbered(2000, 1000)
    records = pack(packets)
    done = os.write(tx, records)
    assert PAGE <= done < 3 * PAGE
    fails(EAGAIN, os.write, tx, records[done:])
    _set_depth(tx, tx=len(records))
    _write_all(tx, records[done:])
    # What is queued stays.
    _set_depth(tx, tx=PAGE)
    assert _data(_read_records(_batched(reader(2)), len(packets))) == packets

    fails(EBADF, _set_depth, tx, PAGE)
    fails(EINVAL, _set_depth, tx, 0, MAX_DEPTH + 1)
    fails(EBADF, _set_depth, writer(3, os.O_DIRECT), 0, PAGE)


def a_readers_depth_decides_what_it_holds():
    held = {}
    for number, pages in (1, 1), (2, 400):
        tx, rx = writer(number, os.O_NONBLOCK), reader(number)
        _set_depth(rx, rx=pages * PAGE)
        _set_depth(tx, tx=PAGE)
        assert _depth(rx) == (pages * PAGE, 0)
        packet = bytes(PAGE - 32)
        held[pages] = fill(tx, packet)
        for _ in range(held[pages]):
            assert read(rx) == packet
    assert abs(held[400] - held[1] - 399) <= 2

    # It grows for a packet that is longer.
    rx, packet = reader(3), os.urandom(MAX_PACKET)
    _set_depth(rx, rx=1)
    for _ in range(2):
        os.write(tx := writer(3), packet)
        os.close(tx)
        assert read(rx) == packet


@contextmanager
def _cgroup(mount):
    group = f"{mount}/depth"
    sh(f"mkdir -p {mount} && mount -t cgroup2 none {mount} && "
       f"echo +memory >{mount}/cgroup.subtree_control && mkdir {group}")
    try:
        yield group
    finally:
        sh(f"rmdir {group}; umount {mount}")


def _number_in(path, name=""):
    with open(path) as file:
        return int(next(line for line in file
                        if line.startswith(name)).split()[-1])


def a_shallow_file_takes_little_memory(mount):
    def open_and_lower():
        write_file(f"{group}/cgroup.procs", "0")
        files = [os.open(f"/dev/ilkn0/ch{number}", os.O_RDWR)
                 for number in range(8)]
        deep = _number_in(f"{group}/memory.current")
        for fd in files:
            _set_depth(fd, PAGE, PAGE)
        until(lambda: deep - _number_in(f"{group}/memory.current")
              > len(files) * 100 * PAGE)

    with _cgroup(mount) as group:
        in_child(open_and_lower)()


def a_throttled_cgroup_holds_up_nobody_else(mount):
    def deepen():
        write_file(f"{group}/cgroup.procs", "0")
        _set_depth(tx, tx=MAX_DEPTH)

    tx = writer(1)
    with _cgroup(mount) as group:
        write_file(f"{group}/memory.high", "4M")
        child = in_child(deepen)
        until(lambda: _number_in(f"{group}/memory.events", "high"))
        write_file(f"{pci_folder(0)}/reset", "1")
        assert _depth(tx) == (0, 64 * PAGE)
        os.kill(child.pid, signal.SIGKILL)
        os.waitpid(child.pid, 0)


def a_reset_neither_loses_nor_repeats_a_writers_queue():
    tx, packets = _batched(writer(1)), numbered(3000)
    _write_all(tx, pack(packets))
    write_file(f"{pci_folder(0)}/reset", "1")
    until(lambda: not os.system("ilknctl show ilkn1 | grep -q ' up'"))
    rx = _batched(reader(1))
    got = []
    while len(got) < len(packets):
        got += filter(None, _data(_read_records(rx, 1)))
    assert got == packets
