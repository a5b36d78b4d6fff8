# SPDX-License-Identifier: GPL-2.0
"""The protocol page's table of errors, on the RTL and on the emulated card."""

import pytest

from harness.contract import hw
from rtl_streams import errors
from rtl_words import (CONTROL, END, ERROR, ILLEGAL, LOCKING_METAFRAMES,
                       METAFRAME, Word, burst, data, encode, idle)
from vm.paths import BUILD

SHORT, HALF = b"8 bytes.", bytes(range(64))
PAUSE = [idle()] * 64
DAMAGED, SEQUENCE = hw.DESC_DAMAGED, hw.DESC_SEQUENCE
OPEN = [burst(0), *data(HALF)]
UNKNOWN_KINDS = ILLEGAL_WORD, UNKNOWN_WORD = (Word(ILLEGAL, 0),
                                              Word(CONTROL, 0x3f << 56))

# The words, what channel 0 then receives, whether channel 1 hears of a loss,
# and the counters that rise
CASES = {
    "bad CRC24": ([*OPEN, idle(END)._replace(damage=1)],
                  [DAMAGED], True, {"CRC24_ERRORS": 1}),
    "illegal framing": ([*OPEN, ILLEGAL_WORD, idle(END)],
                        [DAMAGED], True, {"FRAMING_ERRORS": 1}),
    "unknown control word": ([*OPEN, UNKNOWN_WORD, idle(END)],
                             [DAMAGED], True, {"CONTROL_ERRORS": 1}),
    "EOP of 2": ([*OPEN, idle(2)], [DAMAGED], True, {"CONTROL_ERRORS": 1}),
    "data after Idle": (data(HALF), [DAMAGED], True, {"CONTROL_ERRORS": 1}),
    "EOP after Idle": ([idle(END)], [DAMAGED], True, {"CONTROL_ERRORS": 1}),
    "error EOP": ([*OPEN, idle(ERROR)], [hw.DESC_ABORTED], False, {}),
    "EOP with no data": ([*OPEN, burst(0, sop=False), idle(END)],
                         [hw.DESC_ABORTED], False, {}),
    "data without SOP": ([burst(0, sop=False), *data(HALF), idle(END)],
                         [SEQUENCE], False, {"SOP_ERRORS": 1}),
    "over BurstMax": ([*OPEN, *data(SHORT), idle(END)],
                      [DAMAGED], False, {"BURST_MAX_ERRORS": 1}),
    "SOP in a packet, of one burst": (
        [*OPEN, burst(0), *data(SHORT), idle(END)],
        [SEQUENCE, SHORT], False, {"EOP_ERRORS": 1}),
    "SOP in a packet, of two": (
        [*OPEN, *OPEN, burst(0, sop=False), *data(SHORT), idle(END)],
        [SEQUENCE, HALF + SHORT], False, {"EOP_ERRORS": 1}),
    "under BurstShort": (
        [burst(0), *data(HALF[:32]), burst(0, eop=END), *data(SHORT),
         idle(END)], [HALF[:32], SHORT], False, {"BURST_SHORT_ERRORS": 1}),
    "bursts of any length": (
        [word for at in range(7, 0, -1) for word in [
            burst(0, sop=at == 7), *data(HALF[:8 * at]), idle(END * (at == 1)),
            *[idle()] * 8]],
        [b"".join(HALF[:8 * at] for at in range(7, 0, -1))], False, {}),
}


def whole(channel, text):
    return [burst(channel), *data(text), idle(END | len(text) % 8), *PAUSE]


def check(peer, lanes, words, expected, is_loss, counters):
    """Try it with the words starting on each lane."""
    rings = [peer.card.receiver(channel) for channel in (0, 1)]
    peer.play(encode([word for shift in range(lanes) for word in [
        *whole(0, b"before"), *whole(1, b"before"),
        *[idle()] * ((1 - len(words)) % lanes), *words, *PAUSE,
        *whole(0, b"after"), *whole(1, b"after")]], lanes))
    for ring, middle in zip(rings, (expected, [DAMAGED] * is_loss)):
        wanted = [b"before", *middle, b"after"] * lanes
        assert ring.receive(len(wanted)) == wanted
    counted = errors(peer.card)
    # A card may also count the CRC24 that follows a word of no known kind.
    if any(word in UNKNOWN_KINDS for word in words):
        assert counted.pop("CRC24_ERRORS", 0) in (0, lanes)
    assert counted == {name: count * lanes for name, count in counters.items()}


SETTINGS = {"metaframe": METAFRAME, "burst_max": 64, "burst_short": 48,
            "calendar": [(hw.HW_ENTRY_XON, 0)] * 16}


@pytest.mark.parametrize("name", CASES)
def test_the_rtl(player, name):
    check(player(4, **SETTINGS), 4, *CASES[name])


@pytest.mark.slow_rtl
@pytest.mark.builds("lanes=1", "lanes=3,queues=2,fifo-size=32K")
@pytest.mark.parametrize("name", CASES)
def test_the_rtl_with_fewer_lanes(player, rtl, name):
    lanes = int(rtl.parent.name[0])
    check(player(lanes, **SETTINGS), lanes, *CASES[name])


@pytest.mark.parametrize("name", CASES)
def test_the_emulated_card(player, name):
    check(player(4, program=BUILD / "bin/ilkn-card", **SETTINGS), 4,
          *CASES[name])


@pytest.mark.parametrize("words", [0, 1, 3])
def test_bursts_closer_than_any_burst_short_are_a_loss(player, words):
    """The emulated card keeps them, as the protocol page also allows."""
    check(player(4, **SETTINGS), 4,
          [*OPEN, burst(0, sop=False), *data(SHORT * words), burst(2),
           *data(SHORT), idle(END)], [DAMAGED], True,
          {"BURST_SHORT_ERRORS": 1})


def test_raising_burst_max_inside_a_burst_leaves_no_hole(player):
    """The words that were over the old value have been left out."""
    peer = player(4, **SETTINGS)
    ring = peer.card.receiver(0)
    rows = encode([*whole(0, HALF * 32), *whole(0, b"after")], 4)
    inside = (LOCKING_METAFRAMES + 1) * METAFRAME
    peer.play(rows[:inside])
    peer.card.commit(burst_max=2048)
    peer.play(rows[inside:])
    assert ring.receive(2) == [DAMAGED, b"after"]
    assert errors(peer.card) == {"BURST_MAX_ERRORS": 1}
