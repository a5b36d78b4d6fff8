# SPDX-License-Identifier: GPL-2.0
"""Play words to a card's receiver, as the far end of its cable."""

import struct

from card_driver import one_entry_each
from harness.contract import hw
from served_card import connect

HELLO, BLOCK, BUSY = 1, 2, 1
HEADER = struct.Struct(">BBxxI")
WORD_BITS, BLOCK_WORDS = 67, 32
LINK_ERRORS = ["ALIGNMENT_LOSSES", "CRC24_ERRORS", "BURST_MAX_ERRORS",
               "BURST_SHORT_ERRORS", "CONTROL_ERRORS", "SOP_ERRORS",
               "EOP_ERRORS", "CALENDAR_ERRORS", "OVERFLOWS"]
LANE_ERRORS = ["WORD_LOCK_LOSSES", "SCRAMBLER_LOCK_LOSSES", "FRAMING_ERRORS",
               "SYNC_ERRORS", "SCRAMBLER_ERRORS", "CRC32_ERRORS"]


def errors(card):
    """Return the counters of errors that are not 0."""
    counts = {name: card.counter(name) for name in LINK_ERRORS}
    counts |= {name: sum(card.lane_counters(name)) for name in LANE_ERRORS}
    return {name: count for name, count in counts.items() if count}


def delayed(rows, bits):
    """Return the rows with each lane that much later, by up to a word."""
    return [[(before << WORD_BITS | word) >> bits & (1 << WORD_BITS) - 1
             for before, word in zip(earlier, row)]
            for earlier, row in zip([[0] * len(rows[0]), *rows], rows)]


class Player:
    """The card's wire stands still once all has been played."""

    def __init__(self, server, lanes, **settings):
        self.card, self._blocks = server.card(), 0
        self._socket = connect(server.folder / "cable")
        self._file = self._socket.makefile("rb")
        self._send(HELLO, 0, struct.pack(">8sHBBHxx", b"ILKNWIRE", 1, lanes, 1,
                                         BLOCK_WORDS))
        self._receive()
        self.card.reset()
        self.card.start(**{"calendar": one_entry_each(256), **settings})
        self.card.read(hw.REG_ZERO)

    def close(self):
        self._file.close()
        self._socket.close()

    def _send(self, kind, flags, body):
        self._socket.sendall(HEADER.pack(kind, flags, HEADER.size + len(body))
                             + body)

    def _receive(self):
        _, _, size = HEADER.unpack(self._file.read(HEADER.size))
        self._file.read(size - HEADER.size)

    def play(self, rows):
        """Return once the card has taken them."""
        for first in range(0, len(rows), BLOCK_WORDS):
            self._receive()
            block = rows[first:first + BLOCK_WORDS]
            body = struct.pack(">IHH", self._blocks, len(block), len(block))
            for lane in zip(*block):
                bits = "".join(f"{word:0{WORD_BITS}b}" for word in lane)
                bits += "0" * (-len(bits) % 64)
                body += int(bits, 2).to_bytes(len(bits) // 8, "big")
            self._send(BLOCK, BUSY, body)
            self._blocks += 1
        # Each read runs the clock for some cycles.
        self.card.read_many([hw.REG_ZERO] * BLOCK_WORDS)
