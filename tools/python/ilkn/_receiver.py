# SPDX-License-Identifier: GPL-2.0
"""Receiving on one channel."""

import errno
import mmap

from ._events import Event, Gap, Packet
from ._library import MAX_ENTRIES, RECEIVE, Path, Queue
from ._pool import Pool
from ._reader import ChannelReader

MIN_BUFFERS, MIN_BUFFER_SIZE = 4, 1024


class Receiver(ChannelReader):
    """The reader of the channel whose device node is given.

    It pins buffers * buffer_size bytes. With the defaults, 32 receivers fit
    in the usual RLIMIT_MEMLOCK of 8 MiB.

    port, channel: the N and M of /dev/ilknN/chM
    copied:        how many packets could not be left in the card's buffers
    """

    def __init__(self, node: Path, *, buffers: int = 48,
                 buffer_size: int = 4096) -> None:
        if not MIN_BUFFERS <= buffers <= MAX_ENTRIES:
            raise ValueError(f"buffers {buffers} is not from {MIN_BUFFERS} "
                             f"to {MAX_ENTRIES}")
        if buffer_size < MIN_BUFFER_SIZE or mmap.PAGESIZE % buffer_size:
            raise ValueError(f"buffer_size {buffer_size} is not a power of "
                             f"two from {MIN_BUFFER_SIZE} to {mmap.PAGESIZE}")
        super().__init__()
        self._pool = Pool(buffers, buffer_size)
        self._queue = Queue(node, RECEIVE, self._pool, buffers)
        self.port = self._queue.port
        self.channel = self._queue.channel
        self.copied = 0
        # A loop holds its last batch while it reads the next, so two must fit.
        self._batch_buffers = buffers // 3
        # The card always keeps some, so no packet that is kept can stop it.
        self._most_held = buffers - max(buffers // 8, 1)
        self._exported = 0
        # The unfinished packet: the part that was copied, then full buffers
        self._start = bytearray()
        self._pieces: list[int] = []
        self._buffers = buffers
        self._free = set(range(buffers))
        self._next = 0
        self._refill()
        self._queue.sync()

    def fileno(self) -> int:
        """Return a descriptor to poll once read(0) has returned nothing."""
        return self._queue.fileno()

    def close(self) -> None:
        """Discard what is unread. Packets already read stay valid."""
        self._unread.clear()
        self._queue.close()

    def _read_batch(self, deadline: float) -> list[Event]:
        self._refill()
        while self._queue.wait(deadline):
            if batch := self._take():
                return batch
        return []

    def _error(self, code: int) -> OSError:
        return self._queue.error(code)

    def _refill(self) -> None:
        """Submit free buffers, for the next sync or poll."""
        self._queue.check_open()
        while self._pool.returned:
            buffers = self._pool.returned.popleft()
            self._exported -= len(buffers)
            self._free.update(buffers)
        # They go in turn, so that a long packet gets adjacent ones. One that
        # is held is passed over only when the card would run short.
        size = self._pool.buffer_size
        while self._free:
            if self._next in self._free:
                self._queue.submit(self._next * size, size)
                self._free.remove(self._next)
            elif self._count_submitted() >= self._batch_buffers:
                break
            self._next = (self._next + 1) % self._buffers

    def _count_submitted(self) -> int:
        held = self._exported + len(self._pieces)
        return self._buffers - len(self._free) - held

    def _take(self) -> list[Event]:
        """Return a batch of what is ready, with no system call."""
        batch: list[Event] = []
        size = self._pool.buffer_size
        for (offset, time_ns, length, error, more, user_byte, card_time_ns,
             number) in self._queue.take(self._batch_buffers):
            self._pieces.append(offset // size)
            if error == errno.EBADMSG:
                self._free_pieces()
                self._start.clear()
                batch.append(Gap(self.channel, time_ns, card_time_ns, number))
            elif error:
                self.close()
                raise self._queue.error(error)
            elif not more:
                batch.append(Packet(self._finish(length), self.channel,
                                    time_ns, card_time_ns, number, user_byte))
            elif self._holds_too_many():
                self._copy_pieces(size)
        self._refill()
        return batch

    def _holds_too_many(self) -> bool:
        return self._exported + len(self._pieces) > self._most_held

    def _free_pieces(self) -> None:
        self._free.update(self._pieces)
        self._pieces.clear()

    def _copy_pieces(self, last_length: int) -> None:
        for buffer in self._pieces[:-1]:
            self._start += self._pool.view(buffer, self._pool.buffer_size)
        self._start += self._pool.view(self._pieces[-1], last_length)
        self._free_pieces()

    def _finish(self, last_length: int) -> memoryview:
        """Return the data of the packet that has just ended."""
        count = len(self._pieces)
        run = range(self._pieces[0], self._pieces[0] + count)
        if self._start or self._holds_too_many() or self._pieces != list(run):
            self._copy_pieces(last_length)
            self.copied += 1
            data, self._start = self._start, bytearray()
            return memoryview(data)
        self._pieces.clear()
        self._exported += count
        return self._pool.export(
            run, (count - 1) * self._pool.buffer_size + last_length)
