# SPDX-License-Identifier: GPL-2.0
"""Inside the guest: packed rings, through libilkn."""

import ctypes
import mmap
import os
import time
from ctypes import (c_bool, c_char_p, c_int, c_size_t, c_uint, c_uint8,
                    c_uint32, c_uint64, c_void_p)
from errno import E2BIG, EBADMSG, EFAULT, EINVAL, EOPNOTSUPP

from channel_files import (MAX_PACKET, counters, fails, pci_folder, polled,
                           read, reader, set_both, sh, until, write_file,
                           writer)
from mapped_rings import PAGE, RX, STAMPS, address_of, create, private_memory
from records import numbered, pack
from taps import RECEIVED, SENT, _Monitor
from zero_copy import _udmabuf

SEND, RECEIVE = 0, 1
PACKED = 8
HUGE_PAGE, MAP_HUGETLB = 2 << 20, 0x40000
LIBRARY = os.path.join(os.path.dirname(__file__),
                       "../../../build/lib/libilkn.so.1")


class _Outcome(ctypes.Structure):
    _fields_ = [("offset", c_uint64), ("time", c_uint64), ("length", c_uint32),
                ("error", c_int), ("more", c_bool), ("user", c_uint8),
                ("card_time", c_uint64), ("number", c_uint64)]


_library = ctypes.CDLL(LIBRARY, use_errno=True)
for _name, _result, _arguments in (
        ("open_packed", c_void_p,
         [c_char_p, c_int, c_void_p, c_size_t, c_uint, c_uint]),
        ("open_packed_dmabuf", c_void_p,
         [c_char_p, c_int, c_int, c_uint64, c_size_t, c_uint, c_uint]),
        ("open_error", c_char_p, []), ("close", None, [c_void_p]),
        ("submit", c_int, [c_void_p, c_uint64, c_uint32, c_uint8]),
        ("sync", c_int, [c_void_p, c_int]),
        ("next", ctypes.POINTER(_Outcome), [c_void_p]),
        ("next_record", ctypes.POINTER(_Outcome), [c_void_p, c_void_p])):
    _function = getattr(_library, f"ilkn_{_name}")
    _function.restype, _function.argtypes = _result, _arguments


class _Queue:
    def __init__(self, number, role, memory=None, delay=0, dmabuf=None):
        self.memory = memory or private_memory(64 * PAGE)
        self.address = address_of(self.memory)
        node = f"/dev/ilkn{role}/ch{number}".encode()
        self.handle = (
            _library.ilkn_open_packed_dmabuf(node, role, dmabuf, 0,
                                             len(self.memory), 64, delay)
            if dmabuf else
            _library.ilkn_open_packed(node, role, self.address,
                                      len(self.memory), 64, delay))
        if not self.handle:
            raise OSError(ctypes.get_errno(),
                          _library.ilkn_open_error().decode())

    def submit(self, offset, length):
        assert not _library.ilkn_submit(self.handle, offset, length, 0)
        assert _library.ilkn_sync(self.handle, 0) >= 0

    def post_pages(self, count):
        for page in range(count):
            self.submit(page * PAGE, PAGE)

    def send(self, records, offset=0):
        self.memory[offset:offset + len(records)] = records
        self.submit(offset, len(records))

    def outcome(self):
        while not (done := _library.ilkn_next(self.handle)):
            assert _library.ilkn_sync(self.handle, 20000) > 0, "no result"
        return _Outcome.from_buffer_copy(done.contents)

    def records(self):
        """Return those of the next buffer, each with its data."""
        buffer, records = self.address + self.outcome().offset, []
        while done := _library.ilkn_next_record(self.handle, buffer):
            record = _Outcome.from_buffer_copy(done.contents)
            record.data = self.memory[record.offset:
                                      record.offset + record.length]
            records.append(record)
        return records

    def packets(self, count):
        """Return the last record of each packet, with all of its data."""
        packets, start = [], b""
        while len(packets) < count:
            for record in self.records():
                start = b"" if record.error else start + record.data
                if not record.more:
                    record.data, start = start, b""
                    packets.append(record)
        return packets


def _data(records):
    return [record.data for record in records]


def _huge_pages(count):
    write_file("/proc/sys/vm/nr_hugepages", str(count))
    return mmap.mmap(-1, count * HUGE_PAGE,
                     mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | MAP_HUGETLB)


def packets_keep_their_bytes_and_arrivals():
    set_both("multi-use user")
    tx, rx = _Queue(1, SEND), _Queue(1, RECEIVE, delay=20000)
    rx.post_pages(64)
    packets = [os.urandom(length) for length in (
        *range(1, 100), PAGE - 32, PAGE - 31, MAX_PACKET, 5)]
    records = b"".join(pack([packet], user=place)
                       for place, packet in enumerate(packets))
    before = time.time_ns()
    tx.send(records, offset=13)
    done = tx.outcome()
    assert (done.offset, done.length, done.error) == (13, len(records), 0)

    got = rx.packets(len(packets))
    assert _data(got) == packets
    assert [(record.user, record.number - got[0].number)
            for record in got] == [(n, n) for n in range(len(packets))]
    assert all(before - 10**9 < record.time < time.time_ns() + 10**9
               for record in got)
    times = [record.card_time for record in got]
    assert times[0] and times == sorted(set(times))
    for port, way in (0, "tx"), (1, "rx"):
        totals = counters((reader, writer)[port](1, port=port))
        assert (totals[f"{way}_packets"], totals[f"{way}_bytes"]) == (
            len(packets), sum(map(len, packets)))


def a_records_time_is_its_own():
    tx, rx = writer(1), _Queue(1, RECEIVE, delay=65535)
    rx.post_pages(64)
    windows = []
    for _ in range(12):
        before = time.time_ns()
        os.write(tx, b"x")
        os.fsync(tx)
        time.sleep(0.005)
        windows.append((before, time.time_ns()))
    for (before, after), record in zip(windows, rx.packets(len(windows))):
        assert before - 10**6 < record.time < after + 10**6


def a_bad_record_ends_its_request_and_no_other():
    tx, rx = _Queue(1, SEND), reader(1)
    good = pack([b"one", b"two"])
    tx.send(good + pack([b"x"], flags=1) + pack([b"never"]))
    tx.send(pack([b"three"]), offset=PAGE)
    tx.submit(64 * PAGE - 8, 16)
    assert [(done.length, done.error) for done in (
        tx.outcome(), tx.outcome(), tx.outcome())] == [
            (len(good), EINVAL), (40, 0), (0, EFAULT)]
    assert [read(rx) for _ in range(3)] == [b"one", b"two", b"three"]
    assert not polled(rx, 0.2)


def a_gap_is_a_record():
    sh("ilknctl channel set ilkn1 1 max-packet 6000")
    tx, rx = writer(1), _Queue(1, RECEIVE, delay=1000)
    rx.post_pages(16)
    for packet in b"a", bytes(6001), b"b":
        os.write(tx, packet)
    assert [(record.data, record.error) for record in rx.packets(3)] == [
        (b"a", 0), (b"", EBADMSG), (b"b", 0)]
    write_file(f"{pci_folder(1)}/reset", "1")
    assert [record.error for record in rx.records()] == [EBADMSG]


def the_library_does_not_trust_a_record():
    tx, rx = writer(1), _Queue(1, RECEIVE)
    rx.post_pages(3)
    for page, length in enumerate((9, 0, 0xffffffff)):
        os.write(tx, b"x")
        assert _library.ilkn_sync(rx.handle, 20000) == 1
        rx.memory[page * PAGE:page * PAGE + 4] = length.to_bytes(4, "little")
        assert [(record.error, record.length)
                for record in rx.records()] == [(EBADMSG, 0)]


def a_reset_in_mid_buffer_neither_loses_nor_repeats():
    sh("ilknctl set ilkn1 xon-level 4096 xoff-level 8192")
    until(lambda: not os.system("ilknctl diagnose ilkn1 >/dev/null"))
    tx, rx = _Queue(1, SEND), _Queue(1, RECEIVE)
    packets = numbered(60 * PAGE // 1032, 1000)
    tx.send(pack(packets))
    until(lambda: not os.system(
        "ilknctl -j -s show ilkn1 | grep -q '\"rx_bursts\": *[1-9]'"))
    time.sleep(0.3)
    write_file(f"{pci_folder(0)}/reset", "1")

    got = []
    while packets[-1] not in got:
        rx.submit(0, PAGE)
        got += _data(rx.records())
    done = tx.outcome()
    assert (done.length, done.error) == (len(pack(packets)), 0)
    assert b"" in got and got.index(b"") and [
        data for data in got if data] == packets


def a_monitor_sees_each_packet():
    near, far = _Monitor(0), _Monitor(1)
    tx, rx = _Queue(1, SEND), _Queue(1, RECEIVE, delay=1000)
    rx.post_pages(8)
    packets = [os.urandom(length) for length in (1, 64, 9000, 77)]
    tx.send(pack(packets), offset=PAGE - 20)
    for packet, record in zip(packets, rx.packets(len(packets))):
        near.expect(1, SENT, packet)
        far.expect(1, RECEIVED, packet, number=record.number)
    assert near.is_idle() and far.is_idle()


def wrong_setups_are_refused():
    memory = private_memory(PAGE)
    address = address_of(memory)
    tx, rx = writer(1, os.O_DIRECT), reader(1, os.O_DIRECT)
    for channel, flags, delay in ((rx, PACKED | RX, 0), (tx, PACKED, 1),
                                  (rx, PACKED | RX | STAMPS, 65536),
                                  (rx, RX | STAMPS, 1)):
        fails(EINVAL, create, channel, flags, 8, address, PAGE, 0, delay)
    fails(E2BIG, create, tx, PACKED, 8, address, (256 << 30) + PAGE)
    queue = _Queue(2, RECEIVE)
    for offset, length in (4, 2048), (0, 1016), (0, 2044):
        queue.submit(offset, length)
        assert [record.error for record in queue.records()] == [EINVAL]


def a_huge_page_is_one_buffer(count):
    """The last of count huge pages gets all the records."""
    memory = _huge_pages(count + 1)
    view = memoryview(memory)
    tx = _Queue(1, SEND, view[:HUGE_PAGE])
    rx = _Queue(1, RECEIVE, view[HUGE_PAGE:], delay=65535)
    packets = numbered(HUGE_PAGE // 1032, 1000)
    last = (count - 1) * HUGE_PAGE
    tx.send(pack(packets))
    got, largest = [], 0
    while len(got) < len(packets):
        rx.submit(last, HUGE_PAGE)
        records = rx.records()
        got += map(bytes, _data(records))
        largest = max(largest, records[-1].offset - last)
    assert got == packets and not tx.outcome().error
    assert largest > 2 * MAX_PACKET
    _library.ilkn_close(tx.handle)
    _library.ilkn_close(rx.handle)
    write_file("/proc/sys/vm/nr_hugepages", "0")


def through_dmabufs(size):
    (source, source_fd), (sink, sink_fd) = _udmabuf(size), _udmabuf(size)
    tx = _Queue(1, SEND, source, dmabuf=source_fd)
    rx = _Queue(1, RECEIVE, sink, delay=1000, dmabuf=sink_fd)
    rx.post_pages(64)
    tx.send(pack(numbered(200)))
    assert _data(rx.packets(200)) == numbered(200)


def a_card_that_does_not_pack_says_so(role):
    try:
        _Queue(1, role)
    except OSError as error:
        assert error.errno == EOPNOTSUPP and "does not pack" in str(error)
    else:
        raise AssertionError("it was not refused")
