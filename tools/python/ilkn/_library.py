# SPDX-License-Identifier: GPL-2.0
"""libilkn, through ctypes."""

import ctypes
import errno
import functools
import os
import select
import struct
import weakref
from collections.abc import Iterator
from ctypes import (c_char_p, c_int, c_size_t, c_uint, c_uint8, c_uint32,
                    c_uint64, c_void_p)

from ._pool import Pool
from ._timeout import poll_until

SONAME = "libilkn.so.1"
SEND, RECEIVE = 0, 1
MAX_ENTRIES = 16384
MAX_PACKET = 65536

# struct ilkn_outcome: offset, time_ns, length, error, more, user_byte,
# card_time_ns and number
OUTCOME = struct.Struct("@QQIi?BQQ")
Path = str | os.PathLike[str]

# Each function's result, and then its arguments
PROTOTYPES = {
    "ilkn_open": (c_void_p, [c_char_p, c_int, c_void_p, c_size_t, c_uint]),
    "ilkn_open_batch": (c_int, [c_char_p, c_int, c_uint32]),
    "ilkn_open_error": (c_char_p, []),
    "ilkn_strerror": (c_char_p, [c_int]),
    "ilkn_close": (None, [c_void_p]),
    "ilkn_submit": (c_int, [c_void_p, c_uint64, c_uint32, c_uint8]),
    "ilkn_sync": (c_int, [c_void_p, c_int]),
    "ilkn_next_batch": (c_uint, [c_void_p, c_void_p, c_size_t, c_uint]),
    "ilkn_fd": (c_int, [c_void_p]),
    "ilkn_port": (c_uint, [c_void_p]),
    "ilkn_channel": (c_uint, [c_void_p]),
}


@functools.cache
def library() -> ctypes.CDLL:
    # A build tree has a link to its own library here.
    own = os.path.join(os.path.dirname(__file__), SONAME)
    loaded = ctypes.CDLL(own if os.path.exists(own) else SONAME,
                         use_errno=True)
    for name, prototype in PROTOTYPES.items():
        if not hasattr(loaded, name):
            raise OSError(errno.ELIBBAD, f"{SONAME} is older than version "
                          f"1.1: it has no {name}()")
        function = getattr(loaded, name)
        function.restype, function.argtypes = prototype
    return loaded


def encode_path(node: Path) -> bytes:
    path = os.fsencode(node)
    if b"\0" in path:
        raise ValueError("the node's path has a null character")
    return path


def open_error(node: Path) -> OSError:
    return OSError(ctypes.get_errno(), library().ilkn_open_error().decode(),
                   os.fspath(node))


def explain(code: int, node: Path, detail: str = "") -> OSError:
    text = library().ilkn_strerror(code).decode()
    return OSError(code, text + detail, os.fspath(node))


class Queue:
    """One direction of one channel. It closes when it is collected."""

    def __init__(self, node: Path, role: int, pool: Pool,
                 entries: int) -> None:
        self.node = os.fspath(node)
        path = encode_path(node)
        self._library = library()
        self._handle = self._library.ilkn_open(
            path, role, pool.address, pool.size,
            1 << (entries - 1).bit_length())
        if not self._handle:
            raise open_error(node)
        self._close = weakref.finalize(self, self._library.ilkn_close,
                                       self._handle)
        # A program's own exit handler or thread may still be using it.
        self._close.atexit = False
        self.port: int = self._library.ilkn_port(self._handle)
        self.channel: int = self._library.ilkn_channel(self._handle)
        self._outcomes = ctypes.create_string_buffer(entries * OUTCOME.size)
        self._poll = select.poll()
        self._poll.register(self.fileno(), select.POLLIN)

    @property
    def closed(self) -> bool:
        return not self._handle

    def close(self) -> None:
        self._handle = None
        self._close()

    def check_open(self) -> None:
        if not self._handle:
            raise ValueError(f"{self.node} has been closed")

    def fileno(self) -> int:
        self.check_open()
        return int(self._library.ilkn_fd(self._handle))

    def error(self, code: int, detail: str = "") -> OSError:
        return explain(code, self.node, detail)

    def submit(self, offset: int, length: int, user_byte: int = 0) -> None:
        self.check_open()
        if self._library.ilkn_submit(self._handle, offset, length, user_byte):
            raise self.error(ctypes.get_errno())

    def sync(self) -> bool:
        """Hand over the submissions; return whether an outcome is ready."""
        self.check_open()
        ready: int = self._library.ilkn_sync(self._handle, 0)
        if ready < 0:
            raise self.error(ctypes.get_errno())
        return ready > 0

    def wait(self, deadline: float) -> bool:
        """The same, but wait for one: in Python, so that signals are seen."""
        return self.sync() or (bool(poll_until(self._poll, deadline))
                               and self.sync())

    def take(self, most: int) -> Iterator[tuple[int, ...]]:
        """Return outcomes that are ready, with no system call."""
        self.check_open()
        count = self._library.ilkn_next_batch(self._handle, self._outcomes,
                                              OUTCOME.size, most)
        return OUTCOME.iter_unpack(
            ctypes.string_at(self._outcomes, count * OUTCOME.size))
