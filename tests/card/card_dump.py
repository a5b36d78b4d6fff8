# SPDX-License-Identifier: GPL-2.0
"""Reads a card's recorded words, without the card's own protocol code."""

from dataclasses import dataclass

from harness.contract import hw

DIGITS = 17
ONES = (1 << 64) - 1
STATE_MASK = (1 << 58) - 1
SYNC = 0x78f6_78f6_78f6_78f6
DATA, CONTROL = 1, 2
EOP_ERROR = 1


def decode(text):
    """Undo 64B/67B; returns the framing bits and bits 63:0."""
    word = int(text, 16)
    return word >> 64 & 3, word & ONES ^ (ONES if word >> 66 else 0)


def scramble_step(state):
    """Return the next 64 bits of x^58 + x^39 + 1, and the state after."""
    for _ in range(2):
        state = state << 32 | (state >> 26 ^ state >> 7) & 0xffff_ffff
    return state >> 58, state & STATE_MASK


@dataclass
class Control:
    """A Burst or Idle word, with the data that follows it."""

    position: int
    word: int
    data: bytes = b""
    eop: int = 0

    def field(self, low, width=1):
        return self.word >> low & (1 << width) - 1

    is_burst = property(lambda self: self.field(62))
    sop = property(lambda self: self.field(61))
    resets_calendar = property(lambda self: self.field(56))
    channel = property(lambda self: self.field(32, 8))
    multi_use = property(lambda self: self.field(24, 8))

    def entries(self, count):
        return f"{self.field(40, 16):016b}{self.multi_use:08b}"[:count]


class Recording:
    """What a card sends within a "with" block, and for a little longer."""

    def __init__(self, card):
        self._card = card
        self.path = card.machine.folder / f"{card.name}.dump"

    def __enter__(self):
        self._card.set("record", str(self.path))
        self._card.settle()
        lanes = self._card.read(hw.REG_CAP_LANES)
        # Begin early enough to meet a sync word before any traffic.
        lead = (self._card.active("metaframe") + 2) * lanes * (DIGITS + 1)
        self._start = self.path.stat().st_size - lead
        return self

    def __exit__(self, *_):
        self._card.settle()
        self._card.set("record", "")

    def rows(self, whole=False):
        text = self.path.read_text()[0 if whole else self._start:]
        return [line.split() for line in text.splitlines()]

    def sync_times(self, lane=0):
        return [time for time, row in enumerate(self.rows(whole=True))
                if decode(row[lane]) == (CONTROL, SYNC)]

    def _striped_words(self, lanes):
        states = None
        rows = iter([decode(row[lane]) for lane in lanes or range(len(row))]
                    for row in self.rows())
        for row in rows:
            if row[0] == (CONTROL, SYNC):
                states = [word & STATE_MASK for _, word in next(rows, [])]
            elif states:
                for lane, (framing, word) in enumerate(row):
                    mask, states[lane] = scramble_step(states[lane])
                    if framing == DATA or (word ^ mask) >> 63:
                        yield framing, word ^ mask

    def controls(self, lanes=None):
        """lanes gives the physical lanes in striping order."""
        controls = []
        for position, (framing, word) in enumerate(self._striped_words(lanes)):
            if framing == DATA:
                controls[-1].data += word.to_bytes(8, "big")
                continue
            if controls and (eop := word >> 57 & 15):
                last = controls[-1]
                last.eop = eop
                if eop != EOP_ERROR:
                    last.data = last.data[:len(last.data) - -eop % 8]
            controls.append(Control(position, word))
        return controls

    def bursts(self, lanes=None):
        return [word for word in self.controls(lanes) if word.is_burst]

    def last_calendar(self, entries_in_word=16):
        """Return the last whole calendar, with "1" for XON."""
        calendars = [""]
        for word in self.controls():
            if word.resets_calendar:
                calendars.append("")
            calendars[-1] += word.entries(entries_in_word)
        return calendars[-2]
