# SPDX-License-Identifier: GPL-2.0
"""Send and receive on Interlaken channels, many packets at a time.

One thread at a time may use each object. See Documentation/using/python.rst.
"""

from ._batch import BatchReceiver, BatchSender
from ._events import Event, Gap, Packet
from ._merge import Merge
from ._receiver import Receiver
from ._sender import Sender

__all__ = ["BatchReceiver", "BatchSender", "Event", "Gap", "Merge", "Packet",
           "Receiver", "Sender"]
__version__ = "1.1"
