# SPDX-License-Identifier: GPL-2.0
"""The RTL's receiver, on other people's streams and on ilkn-wire's."""

import pytest

from card_traffic import packets
from harness.contract import hw
from rtl_streams import delayed, errors
from wire_tool import rows_of, vector, wire

COOKBOOK_METAFRAME = 100
LOCKED = (hw.LANE_SIGNAL | hw.LANE_WORD_LOCK | hw.LANE_SCRAMBLER_LOCK |
          hw.LANE_SYNC_SEEN)


def lines_of(name):
    return [line for line in vector(name).read_text().splitlines()
            if not line.startswith("#")]


@pytest.mark.builds("lanes=1")
@pytest.mark.parametrize("bits", [0, 1, 33, 66])
@pytest.mark.parametrize("half", [0, 1])
def test_core1990s_packets_in_the_cookbooks_lane(player, bits, half):
    """They are on more channels than there are queues."""
    rows = [[int(line, 16)] for line in lines_of("lane1_mf32.txt")]
    sent = [line.split() for line in lines_of("packets.txt")]
    channels = sorted({int(channel) for channel, _ in sent})[half::2]
    peer = player(1, metaframe=32, burst_max=64)
    rings = {channel: peer.card.receiver(channel) for channel in channels}
    peer.play(delayed(rows, bits))

    for channel, ring in rings.items():
        expected = [bytes.fromhex(data) for number, data in sent
                    if int(number) == channel]
        assert ring.receive(len(expected)) == expected
    # The calendar starts afresh where the packets follow the Idle words.
    assert errors(peer.card) == {"CALENDAR_ERRORS": 1}
    assert peer.card.is_up()
    assert peer.card.read_many([hw.REG_PEER_CALENDAR, hw.REG_PEER_BURST_MAX,
                                hw.REG_PEER_BURST_SHORT]) == [16, 64, 32]


def on_four_lanes(name):
    return [[int(line, 16)] * 4 for line in lines_of(name)]


def test_the_cookbooks_lane(player):
    """It has only data words, so the burst layer has nothing to decode."""
    peer = player(4, metaframe=COOKBOOK_METAFRAME)
    peer.play(on_four_lanes("cookbook_lane_bits.txt"))
    assert peer.card.lanes() == [LOCKED] * 4
    assert peer.card.lanes(hw.LANE_REG_SYNC_SPACING) == [100] * 4
    assert peer.card.status() == hw.LINK_ALIGNED
    assert errors(peer.card) == {}


def test_the_cookbooks_scripted_faults(player):
    """Its file says which metaframes have which, and when lock is lost."""
    rows = on_four_lanes("cookbook_lane_bits_err.txt")
    peer = player(4, metaframe=COOKBOOK_METAFRAME)
    seen = {name: [] for name in ("SYNC", "SCRAMBLER", "CRC32")}
    unaligned = []
    for number, first in enumerate(range(0, len(rows), COOKBOOK_METAFRAME)):
        peer.play(rows[first:first + COOKBOOK_METAFRAME])
        for name, metaframes in seen.items():
            [count] = set(peer.card.lane_counters(f"{name}_ERRORS"))
            metaframes += [number] * (count - len(metaframes))
        if number > 8 and not peer.card.status() & hw.LINK_ALIGNED:
            unaligned.append(number)
    assert seen == {"SYNC": [21, 22, 23, 26, 27],
                    "SCRAMBLER": [25, 27, 28, 29], "CRC32": [23, 24, 27, 28]}
    assert unaligned == [29, 30, 31, 32]
    assert peer.card.lane_counters("SCRAMBLER_LOCK_LOSSES") == [1] * 4
    assert peer.card.lane_counters("WORD_LOCK_LOSSES") == [0] * 4


@pytest.mark.builds("lanes=4", "lanes=1")
@pytest.mark.parametrize("options", [[], ["--lane-pauses"]], ids=str)
def test_short_packets_with_no_pause_between_them(player, rtl, options):
    """The RTL's own transmitter leaves gaps between such packets."""
    lanes = int(rtl.parent.name[0])
    data = packets(*range(1, 100), *[33] * 300, *[1] * 300, *[257] * 40)
    channels = [index * index % 7 % 3 for index in range(len(data))]
    dump = wire("encode", f"--lanes={lanes}", "--metaframe=256", text="".join(
        f"{channel} {packet.hex()}\n"
        for channel, packet in zip(channels, data))).stdout
    peer = player(lanes, *options, metaframe=256)
    rings = [peer.card.receiver(channel) for channel in range(3)]
    peer.play(rows_of(dump))

    for number, ring in enumerate(rings):
        expected = [packet for channel, packet in zip(channels, data)
                    if channel == number]
        assert ring.receive(len(expected)) == expected
    assert errors(peer.card) == {}
    assert peer.card.read(hw.REG_PEER_BURST_SHORT) == 32
