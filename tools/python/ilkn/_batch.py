# SPDX-License-Identifier: GPL-2.0
"""Ordinary files in batch mode, which copy small packets by the thousand."""

from __future__ import annotations

import bisect
import errno
import os
import select
import struct
from collections.abc import Iterable

from ._events import Data, Event, Gap, Packet, with_user_bytes
from ._library import (MAX_PACKET, RECEIVE, SEND, Path, encode_path, explain,
                       library, open_error)
from ._reader import ChannelReader
from ._timeout import deadline_after, poll_until

# struct ilkn_record: length, user_byte, time_ns, card_time_ns and number. Only
# a gap has flags, and only a gap has no length.
RECORD = struct.Struct("<I2xBxQQQ")
BATCH_BYTES = 2 * MAX_PACKET
MAX_DEPTH = 64 << 20
CHANNELS_PER_PORT = 65536


class BatchFile:
    """One direction of one channel. It closes when it is collected."""

    def __init__(self, node: Path, role: int, depth: int | None) -> None:
        if depth is not None and not 1 <= depth <= MAX_DEPTH:
            raise ValueError(f"depth {depth} is not from 1 to {MAX_DEPTH} "
                             "bytes")
        path = encode_path(node)
        fd = library().ilkn_open_batch(path, role, depth or 0)
        if fd < 0:
            raise open_error(node)
        self.node = os.fspath(node)
        self.file = open(fd, "rb" if role == RECEIVE else "wb", buffering=0)
        self.port, self.channel = divmod(os.minor(os.fstat(fd).st_rdev),
                                         CHANNELS_PER_PORT)
        self._poll = select.poll()
        self._poll.register(
            fd, select.POLLIN if role == RECEIVE else select.POLLOUT)

    def fileno(self) -> int:
        if self.file.closed:
            raise ValueError(f"{self.node} has been closed")
        return self.file.fileno()

    def wait(self, deadline: float) -> bool:
        return bool(poll_until(self._poll, deadline))

    def explain(self, error: OSError) -> OSError:
        return explain(error.errno or 0, self.node)


class BatchReceiver(ChannelReader):
    """The reader of the channel whose device node is given.

    It pins no memory. The driver queues depth bytes for it.

    port, channel: the N and M of /dev/ilknN/chM
    """

    def __init__(self, node: Path, *, depth: int | None = None) -> None:
        super().__init__()
        self._file = BatchFile(node, RECEIVE, depth)
        self.port, self.channel = self._file.port, self._file.channel

    def fileno(self) -> int:
        """Return a descriptor to poll once read(0) has returned nothing."""
        return self._file.fileno()

    def close(self) -> None:
        """Discard what is unread. Packets already read stay valid."""
        self._unread.clear()
        self._file.file.close()

    def _error(self, code: int) -> OSError:
        return explain(code, self._file.node)

    def _read_batch(self, deadline: float) -> list[Event]:
        while not (batch := self._read()) and self._file.wait(deadline):
            pass
        return batch

    def _take(self) -> list[Event]:
        try:
            return self._read()
        except OSError as error:
            # The merge learns of it by poll(), and first gives what it holds.
            if error.errno != errno.ENODEV:
                raise
            return []

    def _read(self) -> list[Event]:
        try:
            records = memoryview(os.read(self.fileno(), BATCH_BYTES))
        except BlockingIOError:
            return []
        except OSError as error:
            raise self._file.explain(error) from None

        batch: list[Event] = []
        at, end, channel = 0, len(records), self.channel
        while at < end:
            length, user_byte, time_ns, card_time_ns, number = \
                RECORD.unpack_from(records, at)
            at += RECORD.size
            batch.append(
                Packet(records[at:at + length], channel, time_ns,
                       card_time_ns, number, user_byte)
                if length else Gap(channel, time_ns, card_time_ns, number))
            at += (length + 7) & ~7
        return batch


class BatchSender:
    """The writer of the channel whose device node is given.

    It pins no memory. The driver queues depth bytes for it, and goes on
    sending them after close().

    port, channel: the N and M of /dev/ilknN/chM
    """

    def __init__(self, node: Path, *, depth: int | None = None) -> None:
        self._file = BatchFile(node, SEND, depth)
        self.port, self.channel = self._file.port, self._file.channel

    def write(self, packets: Iterable[Data | Packet], *, user_byte: int = 0,
              timeout: float | None = None) -> int:
        """Queue packets, waiting for room, and return how many were queued.

        That is all of them, unless timeout seconds pass. A Packet keeps its
        own user byte. If a packet is refused, those before it are queued.
        """
        batch = with_user_bytes(packets, user_byte)
        deadline = deadline_after(timeout)
        self._file.fileno()
        count = 0
        while True:
            records, ends = bytearray(), []
            try:
                for data, byte in batch:
                    records += RECORD.pack(len(data), byte, 0, 0, 0)
                    records += data
                    records += bytes(-len(data) % 8)
                    ends.append(len(records))
                    if len(records) >= MAX_PACKET:
                        break
            finally:
                queued = bisect.bisect(ends, self._write(records, deadline))
            count += queued
            if not ends or queued < len(ends):
                return count

    def flush(self) -> None:
        """Wait for the queue to empty; raise OSError if any was not sent."""
        try:
            os.fsync(self._file.fileno())
        except OSError as error:
            raise self._file.explain(error) from None

    def close(self) -> None:
        """Close without waiting. What is queued is still sent."""
        self._file.file.close()

    def __enter__(self) -> BatchSender:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _write(self, records: bytearray, deadline: float) -> int:
        """Return how many bytes were queued by the deadline."""
        view, done = memoryview(records), 0
        while done < len(view):
            try:
                done += os.write(self._file.fileno(), view[done:])
            except BlockingIOError:
                if not self._file.wait(deadline):
                    break
            except OSError as error:
                raise self._file.explain(error) from None
        return done
