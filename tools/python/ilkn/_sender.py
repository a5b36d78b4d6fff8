# SPDX-License-Identifier: GPL-2.0
"""Sending on one channel."""

from __future__ import annotations

import errno
import mmap
from collections import deque
from collections.abc import Iterable

from ._events import Data, Packet, with_user_bytes
from ._library import MAX_PACKET, SEND, Path, Queue
from ._pool import MAX_SIZE, Pool, address_of
from ._timeout import deadline_after

BUFFER_SIZE = 256
# The driver takes a little more than this at once. Packets beyond that would
# wait for the program's next call.
MAX_PAGES_QUEUED = 480
FREE, USED = b"\0", b"\1"


class Sender:
    """The writer of the channel whose device node is given.

    It pins size bytes, in which packets wait for the card.

    port, channel: the N and M of /dev/ilknN/chM
    """

    def __init__(self, node: Path, *, size: int = 192 << 10) -> None:
        if not MAX_PACKET <= size <= MAX_SIZE:
            raise ValueError(f"size {size} is not from {MAX_PACKET} to "
                             f"{MAX_SIZE} bytes")
        self._pool = Pool(size // BUFFER_SIZE, BUFFER_SIZE)
        self._queue = Queue(node, SEND, self._pool, MAX_PAGES_QUEUED)
        self.port = self._queue.port
        self.channel = self._queue.channel
        self._buffers = bytearray(FREE * (size // BUFFER_SIZE))
        # For each packet, its pages, and its buffers or the view that has them
        self._queued: deque[tuple[int, range | memoryview]] = deque()
        self._pages_queued = 0
        self._errors: list[int] = []

    def allocate(self, length: int,
                 timeout: float | None = None) -> memoryview:
        """Return memory that write() sends from without a copy.

        It is the program's for as long as any view of it lasts. Leave it
        unchanged from write() until flush().
        """
        self._queue.check_open()
        buffers = self._find_room(length, deadline_after(timeout))
        if buffers is None:
            raise self._timed_out()
        self._mark(buffers, USED)
        return self._pool.export(buffers, length)

    def write(self, packets: Iterable[Data | Packet], *, user_byte: int = 0,
              timeout: float | None = None) -> int:
        """Queue packets, waiting for room, and return how many were queued.

        That is all of them, unless timeout seconds pass. A Packet keeps its
        own user byte. If earlier packets were not sent, this queues nothing
        and raises OSError, once.
        """
        batch = with_user_bytes(packets, user_byte)
        deadline = deadline_after(timeout)
        self._reap()
        self._raise_errors()
        count = 0
        try:
            for data, byte in batch:
                if not self._submit(data, byte, deadline):
                    break
                count += 1
        finally:
            self._queue.sync()
        return count

    def flush(self, timeout: float | None = None) -> None:
        """Wait for the queue to empty; raise OSError if any was not sent."""
        self._queue.check_open()
        deadline = deadline_after(timeout)
        while self._queued:
            if not self._wait(deadline):
                raise self._timed_out()
        self._raise_errors()

    def close(self, timeout: float | None = None) -> None:
        """Flush, and close even if that fails, which drops what is unsent."""
        try:
            if not self._queue.closed:
                self.flush(timeout)
        finally:
            self._queue.close()

    def __enter__(self) -> Sender:
        return self

    def __exit__(self, exception: type[BaseException] | None,
                 *details: object) -> None:
        # After Ctrl-C, say, nobody wants to wait for the peer.
        if exception:
            self._queue.close()
        self.close()

    def _submit(self, data: memoryview, user_byte: int,
                deadline: float) -> bool:
        length = data.nbytes
        memory: range | memoryview | None
        if not data.readonly and self._pool.has_exported(data):
            memory, offset = data, address_of(data) - self._pool.address
        elif memory := self._find_room(length, deadline):
            offset = memory.start * BUFFER_SIZE
            self._pool.view(memory.start, length)[:] = data
        else:
            return False

        pages = (offset % mmap.PAGESIZE + length - 1) // mmap.PAGESIZE + 1
        while self._pages_queued + pages > MAX_PAGES_QUEUED:
            if not self._wait(deadline):
                return False
        if isinstance(memory, range):
            self._mark(memory, USED)
        self._queue.submit(offset, length, user_byte)
        self._queued.append((pages, memory))
        self._pages_queued += pages
        return True

    def _mark(self, buffers: range, state: bytes) -> None:
        self._buffers[buffers.start:buffers.stop] = state * len(buffers)

    def _find_room(self, length: int, deadline: float) -> range | None:
        """Return adjacent free buffers, or None at the deadline."""
        if length < 1:
            raise ValueError("a packet must have at least one byte")
        if length > MAX_PACKET:
            raise self._queue.error(errno.EMSGSIZE, f" ({length} bytes)")
        count = -(-length // BUFFER_SIZE)
        while True:
            while self._pool.returned:
                self._mark(self._pool.returned.popleft(), FREE)
            first = self._buffers.find(FREE * count)
            if first >= 0:
                return range(first, first + count)
            if not self._queued:
                raise self._queue.error(
                    errno.ENOBUFS, ": the program still has views of the "
                    "sender's memory; drop some, or give it a larger size")
            if not self._wait(deadline):
                return None

    def _wait(self, deadline: float) -> bool:
        """Return whether a packet has left the queue by the deadline."""
        if not self._queue.wait(deadline):
            return False
        self._reap()
        return True

    def _reap(self) -> None:
        for _, _, _, error, *_ in self._queue.take(MAX_PAGES_QUEUED):
            pages, memory = self._queued.popleft()
            self._pages_queued -= pages
            if isinstance(memory, range):
                self._mark(memory, FREE)
            if error:
                self._errors.append(error)

    def _raise_errors(self) -> None:
        errors, self._errors = self._errors, []
        if errors:
            raise self._queue.error(errors[0],
                                    f" (packets not sent: {len(errors)})")

    def _timed_out(self) -> OSError:
        return self._queue.error(
            errno.ETIMEDOUT, f" (packets still queued: {len(self._queued)})")
