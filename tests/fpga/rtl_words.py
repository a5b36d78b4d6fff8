# SPDX-License-Identifier: GPL-2.0
"""A transmitter that sends whatever words it is given, however wrong."""

from collections import namedtuple

DATA, CONTROL, ILLEGAL = 1, 2, 3
SYNC, SKIP = 0x78f678f678f678f6, 0x1e1e1e1e1e1e1e1e
STATE, HEALTHY_DIAGNOSTIC = 0b001010 << 58, 0b011001 << 58 | 3 << 32
METAFRAME, LOCKING_METAFRAMES = 32, 16
END, ERROR = 8, 1

# @damage is XORed in after the CRC24 has been taken.
Word = namedtuple("Word", "framing bits damage", defaults=[0])


def idle(eop=0):
    """Each is a whole calendar of 16 entries."""
    return Word(CONTROL, 1 << 63 | eop << 57 | 0x1ffff << 40)


def burst(channel, sop=True, eop=0):
    return Word(CONTROL, idle(eop).bits | 1 << 62 | sop << 61 | channel << 32)


def data(text):
    return [Word(DATA, int.from_bytes(text[at:at + 8].ljust(8, b"\0"), "big"))
            for at in range(0, len(text), 8)]


def _crc(state, word, width, polynomial):
    for bit in reversed(range(64)):
        feedback = (state >> width - 1 ^ word >> bit) & 1
        state = (state << 1 ^ polynomial * feedback) & (1 << width) - 1
    return state


def _with_crc24(words):
    state = 0xffffff
    for framing, bits, damage in words:
        state = _crc(state, bits, 24, 0x328b63)
        if framing == CONTROL and bits >> 63:
            bits, state = bits | state ^ 0xffffff, 0xffffff
        yield framing, bits ^ damage


def _lane(words):
    scrambler = 1
    for first in range(0, len(words), METAFRAME - 4):
        frame = [(CONTROL, SYNC), (CONTROL, STATE), (CONTROL, SKIP),
                 *words[first:first + METAFRAME - 4],
                 (CONTROL, HEALTHY_DIAGNOSTIC)]
        crc = 0xffffffff
        for _, bits in frame:
            crc = _crc(crc, bits, 32, 0x1edc6f41)
        frame[-1] = CONTROL, HEALTHY_DIAGNOSTIC | crc ^ 0xffffffff

        yield CONTROL << 64 | SYNC
        yield CONTROL << 64 | STATE | scrambler
        for framing, bits in frame[2:]:
            for bit in reversed(range(64)):
                bits ^= (scrambler >> 57) << bit
                scrambler = (scrambler << 1 & (1 << 58) - 1 |
                             (scrambler >> 57 ^ scrambler >> 38) & 1)
            yield framing << 64 | bits


def encode(words, lanes):
    """Return rows: time for the receiver to lock, the words, and a pause."""
    payload = (METAFRAME - 4) * lanes
    words = [idle()] * LOCKING_METAFRAMES * payload + words
    words += [idle()] * (2 * payload - len(words) % payload)
    words = list(_with_crc24(words))
    return list(zip(*(_lane(words[lane::lanes]) for lane in range(lanes))))
