# SPDX-License-Identifier: GPL-2.0
"""Inside the guest: XDP programs and AF_XDP sockets, with no library."""

import ctypes
import mmap
import os
import socket
import struct

from mapped_rings import address_of, private_memory

ABORTED, DROP, PASS, TX, REDIRECT = range(5)
SYS_BPF = {"x86_64": 321, "aarch64": 280}[os.uname().machine]
MAP_CREATE, MAP_UPDATE, PROG_LOAD, LINK_CREATE = 0, 2, 5, 28
TYPE_XDP, ATTACH_XDP, TYPE_XSKMAP, DRIVER_MODE = 6, 37, 17, 4
ADJUST_HEAD, REDIRECT_TO_DEVICE, REDIRECT_TO_MAP = 44, 23, 51
AF_XDP, SOL_XDP = 44, 283
MMAP_OFFSETS, UMEM_REG, XDP_OPTIONS = 1, 4, 8
HAS_FRAGS, RX_QUEUE_INDEX = 32, 16
ZEROCOPY, NEED_WAKEUP, UNALIGNED = 4, 8, 1
FRAME, FRAMES, RING = 2048, 1024, 512

_libc = ctypes.CDLL(None, use_errno=True)


def _checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _bpf(command, layout, *values):
    """A bytearray among the values stands for its address."""
    request = struct.pack(layout, *(
        address_of(value) if isinstance(value, bytearray) else value
        for value in values))
    return _checked(_libc.syscall(SYS_BPF, command, request, len(request)))


def _op(code, to=0, source=0, value=0, offset=0):
    return struct.pack("BBhi", code, source << 4 | to, offset, value)


def _load(register, value):
    return _op(0xb7, register, value=value)


def _call(helper):
    return _op(0x85, value=helper)


def verdict(code):
    return _load(0, code)


def strip(count):
    return _load(2, count) + _call(ADJUST_HEAD)


def to_device(name):
    return (_load(1, socket.if_nametoindex(name)) + _load(2, 0)
            + _call(REDIRECT_TO_DEVICE))


def to_socket(*of_each_queue):
    table = _bpf(MAP_CREATE, "4I", TYPE_XSKMAP, 4, 4, len(of_each_queue))
    for queue, xsk in enumerate(of_each_queue):
        _bpf(MAP_UPDATE, "I3Q", table, bytearray(struct.pack("I", queue)),
             bytearray(struct.pack("I", xsk.socket.fileno())), 0)
    return (_op(0x61, 2, 1, offset=RX_QUEUE_INDEX) + _op(0x18, 1, 1, table)
            + _op(0) + _load(3, PASS) + _call(REDIRECT_TO_MAP))


def attach(name, code, several_buffers=False):
    """Return a descriptor, whose closing detaches the program."""
    code += _op(0x95)
    program = _bpf(PROG_LOAD, "IIQQ20xI", TYPE_XDP, len(code) // 8,
                   bytearray(code), bytearray(b"GPL\0"),
                   several_buffers * HAS_FRAGS)
    try:
        return _bpf(LINK_CREATE, "4I", program, socket.if_nametoindex(name),
                    ATTACH_XDP, DRIVER_MODE)
    finally:
        os.close(program)


class _Ring:
    def __init__(self, end, offsets, where, layout):
        self._producer, self._consumer, self._start, _ = offsets
        self._entry = struct.Struct(layout)
        self.memory = mmap.mmap(end.fileno(),
                                self._start + RING * self._entry.size,
                                offset=where)
        # struct would clear a word before it wrote it.
        self._words = memoryview(self.memory).cast("I")

    def _slot(self, index):
        return self._start + index % RING * self._entry.size

    def put(self, *fields):
        index = self._words[self._producer // 4]
        self._entry.pack_into(self.memory, self._slot(index), *fields)
        self._words[self._producer // 4] = index + 1

    def take(self):
        first, end = (self._words[at // 4]
                      for at in (self._consumer, self._producer))
        entries = [self._entry.unpack_from(self.memory, self._slot(index))
                   for index in range(first, end)]
        self._words[self._consumer // 4] = end
        return entries

    def close(self):
        self._words.release()
        self.memory.close()


class Xsk:
    def __init__(self, name, flags=NEED_WAKEUP, headroom=0, layout=0, queue=0):
        self.memory = private_memory(FRAME * FRAMES)
        self.socket = end = socket.socket(AF_XDP, socket.SOCK_RAW)
        end.setsockopt(SOL_XDP, UMEM_REG, struct.pack(
            "QQ4I", address_of(self.memory), len(self.memory), FRAME, headroom,
            layout, 0))
        for option in 2, 3, 5, 6:
            end.setsockopt(SOL_XDP, option, RING)
        offsets = struct.iter_unpack(
            "4Q", end.getsockopt(SOL_XDP, MMAP_OFFSETS, 128))
        self._rings = self.rx, self.tx, self.fill, self.done = [
            _Ring(end, *ring) for ring in zip(
                offsets, (0, 1 << 31, 1 << 32, 3 << 31),
                ("QII", "QII", "Q", "Q"))]
        where = struct.pack("HH3I", AF_XDP, flags | ZEROCOPY,
                            socket.if_nametoindex(name), queue, 0)
        _checked(_libc.bind(end.fileno(), where, len(where)))
        assert end.getsockopt(SOL_XDP, XDP_OPTIONS) == 1, "not zero copy"

    def kick(self):
        self.socket.send(b"", socket.MSG_DONTWAIT)

    def close(self):
        for ring in self._rings:
            ring.close()
        self.socket.close()
