# SPDX-License-Identifier: GPL-2.0
"""What a receiver and a merge have in common."""

from abc import ABC, abstractmethod
from collections import deque
from typing import TypeVar

from ._events import Event
from ._timeout import deadline_after

Self = TypeVar("Self", bound="Reader")


class Reader(ABC):
    """Gives events in batches through read(), or singly as an iterator."""

    def __init__(self) -> None:
        # Kept here, so that leaving a loop loses none of its batch
        self._unread: deque[Event] = deque()

    @abstractmethod
    def _read_batch(self, deadline: float) -> list[Event]:
        """Return some events, or none once the deadline has passed."""

    @abstractmethod
    def close(self) -> None:
        """Discard what is unread. Packets already read stay valid."""

    def _take_unread(self) -> list[Event]:
        batch = list(self._unread)
        self._unread.clear()
        return batch

    def read(self, timeout: float | None = None) -> list[Event]:
        """Return the next packets and gaps, or [] after timeout seconds."""
        deadline = deadline_after(timeout)
        return self._take_unread() or self._read_batch(deadline)

    def __iter__(self: Self) -> Self:
        return self

    def __next__(self) -> Event:
        if not self._unread:
            self._unread.extend(self.read())
        return self._unread.popleft()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class ChannelReader(Reader):
    """A reader of one channel, which a merge can take over."""

    port: int
    channel: int

    @abstractmethod
    def fileno(self) -> int:
        """Return a descriptor to poll once read(0) has returned nothing."""

    @abstractmethod
    def _take(self) -> list[Event]:
        """Return a batch of what a poll has found, without waiting."""

    @abstractmethod
    def _error(self, code: int) -> OSError:
        """Return an error that names the channel's node."""

    def _refill(self) -> None:
        """Submit any free buffers, for the next poll."""
