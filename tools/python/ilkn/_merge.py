# SPDX-License-Identifier: GPL-2.0
"""Reading several channels of one port as one stream."""

import errno
import math
import select
import time
from collections.abc import Iterable

from ._events import Event
from ._order import Order
from ._reader import ChannelReader, Reader
from ._timeout import poll_until

# A channel with this much in hand is left to flow control.
MAX_BACKLOG_BYTES = 4 << 20
# One with this few events in hand is about to hold up the others.
FEW_EVENTS = 8


class Merge(Reader):
    """The packets and gaps of some receivers, in order of arrival.

    Packets come in order of their numbers, however slowly the program reads.
    The one exception is a packet that had begun to arrive, but whose channel
    then filled no buffer for window seconds. It comes as soon as it can, and
    is counted in "late". A card without numbers is ordered by time_ns.

    The merge takes the receivers over, and closes them.
    """

    def __init__(self, receivers: Iterable[ChannelReader], *,
                 window: float = 0.1) -> None:
        if not window >= 0:
            raise ValueError(f"window {window} is not 0 or more seconds")
        super().__init__()
        self._receivers = list(receivers)
        if not self._receivers:
            raise ValueError("a merge needs at least one receiver")
        if len({receiver.port for receiver in self._receivers}) > 1:
            raise ValueError("the receivers are on different ports, whose "
                             "numbers cannot be compared")
        self._fds = [receiver.fileno() for receiver in self._receivers]
        if len(set(self._fds)) < len(self._fds):
            raise ValueError("a receiver is given twice")
        self._order = Order(len(self._receivers), window)
        self._poll = select.poll()
        self._looked = -math.inf
        self._card_is_gone = False
        for index, receiver in enumerate(self._receivers):
            self._order.add(index, receiver._take_unread(), time.monotonic())

    @property
    def late(self) -> int:
        """How many packets came after one that they should have preceded."""
        return self._order.late

    def drain(self) -> list[Event]:
        """Return all that the merge holds back, without waiting."""
        return self._take_unread() + self._order.release_all()

    def close(self) -> None:
        """Close the receivers. Packets already read stay valid."""
        self.drain()
        for receiver in self._receivers:
            receiver.close()

    def _read_batch(self, deadline: float) -> list[Event]:
        expired = False
        while not self._card_is_gone:
            batch = self._order.release(self._looked)
            if batch or expired:
                return batch
            self._gather(min(deadline, self._order.due()))
            expired = time.monotonic() >= deadline
        if batch := self._order.release_all():
            return batch
        raise self._receivers[0]._error(errno.ENODEV)

    def _gather(self, deadline: float) -> None:
        """One poll() gives every channel its buffers, and looks at them."""
        backlogs = self._order.backlogs
        for receiver, fd, backlog in zip(self._receivers, self._fds, backlogs):
            receiver._refill()
            full = backlog.bytes >= MAX_BACKLOG_BYTES
            self._poll.register(fd, 0 if full else select.POLLIN)

        self._looked = time.monotonic()
        events = poll_until(self._poll, deadline)
        now = time.monotonic()
        if any(flags & select.POLLERR for flags in events.values()):
            self._take_last_events(now)
            return

        ready = []
        for index, backlog in enumerate(backlogs):
            if self._fds[index] in events:
                ready.append(index)
                backlog.quiet_since = None
            elif backlog.bytes < MAX_BACKLOG_BYTES:
                self._order.found_quiet(index, now)
        # Reading ahead costs copies, so it is only done instead of waiting.
        needed = [index for index in ready
                  if len(backlogs[index].events) < FEW_EVENTS]
        for index in needed or ready:
            self._order.add(index, self._receivers[index]._take(), now)

    def _take_last_events(self, now: float) -> None:
        self._card_is_gone = True
        for index, receiver in enumerate(self._receivers):
            try:
                while batch := receiver.read(0):
                    self._order.add(index, batch, now)
            except OSError as error:
                if error.errno != errno.ENODEV:
                    raise
