# SPDX-License-Identifier: GPL-2.0
"""Chapter 20: the capture buffer."""

import re

import pytest

from conform_sections import section
from conform_setup import (assert_passes, capability, configure, connect,
                           enable, has, loop, nearest, need, rings)
from harness.contract import hw

SYNC, ANTI_SYNC = f"{0x78f678f678f678f6:064b}", f"{0x8709870987098709:064b}"
# With either value of bit 66
SYNC_WORD = f"010{SYNC}|110{ANTI_SYNC}"
INVERTED_SYNC_WORD = f"101{ANTI_SYNC}|001{SYNC}"
ON_DATA = hw.CAPTURE_BUSY | hw.CAPTURE_ON_DATA
WINDOW = range(hw.CAPTURE_BASE, hw.CAPTURE_BASE + hw.CAPTURE_PAGE_BYTES, 4)


def control(card):
    return card.read(hw.REG_CAPTURE)


def finish(card):
    card.machine.expect(lambda: control(card), hw.CAPTURE_DONE)


def capture(card):
    card.write(hw.REG_CAPTURE, hw.CAPTURE_BUSY)
    finish(card)


def pages(card):
    return card.read(hw.REG_CAP_CAPTURE) // hw.CAPTURE_PAGE_BYTES


def read_lane(card, lane, most_pages=2):
    bits = ""
    for page in range(min(pages(card), most_pages)):
        card.write(hw.REG_CAPTURE_SELECT, lane << 16 | page)
        bits += "".join(f"{word:032b}" for word in card.read_many(WINDOW))
    assert control(card) == hw.CAPTURE_DONE
    return bits


def places(pattern, bits):
    return [match.start() for match in re.finditer(pattern, bits)]


def short_metaframe(card):
    """Return a length that two pages hold twice."""
    length = nearest(card, "metaframe", 64)
    if 3 * 67 * length > 8 * hw.CAPTURE_PAGE_BYTES * min(pages(card), 2):
        pytest.skip("the card's metaframes are too long for the test")
    return length


@section("20.1")
def test_the_size_goes_with_the_feature(card):
    size = card.read(hw.REG_CAP_CAPTURE)
    assert bool(size) == has(card, "CAPTURE")
    assert size % hw.CAPTURE_PAGE_BYTES == 0 and size <= hw.MAX_CAPTURE
    if not size:
        card.write(hw.REG_CAPTURE, hw.CAPTURE_BUSY)
        card.misused()
        assert control(card) == 0


@section("20.1")
def test_it_fills_only_while_the_receiver_is_on(card):
    need(card, "CAPTURE")
    card.write(hw.REG_CAPTURE, hw.CAPTURE_BUSY)
    card.settle()
    assert control(card) == hw.CAPTURE_BUSY
    card.write(hw.REG_CAPTURE, 0)
    assert control(card) == 0
    loop(card)
    capture(card)
    assert_passes(*rings(card))
    assert control(card) == hw.CAPTURE_DONE


@section("20.1")
def test_other_values_are_ignored(card):
    need(card, "CAPTURE")
    for value in hw.CAPTURE_ON_DATA, hw.CAPTURE_DONE | hw.CAPTURE_BUSY:
        card.write(hw.REG_CAPTURE, value)
        card.misused()
        assert control(card) == 0


@section("20.1")
def test_every_lane_is_kept_as_it_arrives(pair):
    a, b = pair
    need(b, "CAPTURE", lanes=3)
    metaframe = short_metaframe(b)
    enable(a, metaframe=metaframe, tx_lanes=2, tx_map=[2, 0], tx_polarity=4)
    enable(b, metaframe=metaframe, rx_lanes=1, rx_polarity=1)
    b.machine.wait_until(lambda: b.lanes_with(hw.LANE_INVERTED_SYNC_SEEN))
    capture(b)
    straight = places(SYNC_WORD, read_lane(b, 0))
    assert straight and not places(SYNC_WORD, read_lane(b, 1))
    inverted = places(INVERTED_SYNC_WORD, read_lane(b, 2))
    period, skew = 67 * metaframe, 67 * (capability(b, "deskew") + 1)
    assert inverted and (inverted[0] - straight[0] + skew) % period <= 2 * skew


@section("20.1")
def test_it_can_wait_for_data(card):
    need(card, "CAPTURE")
    loop(card, tx_lanes=1, rx_lanes=1, metaframe=short_metaframe(card))
    sender, _ = rings(card)
    card.write(hw.REG_CAPTURE, ON_DATA)
    for _ in range(3):
        card.commit()
        card.settle()
    assert control(card) == ON_DATA
    sender.send(bytes(40))
    finish(card)
    bits = read_lane(card, 0, pages(card))
    data = [at for at in range(places(SYNC_WORD, bits)[0] % 67, len(bits), 67)
            if bits[at + 1:at + 3] == "01"]
    assert len(data) == 5 and data[0] < len(bits) // 2


@section("20.1")
def test_retraining_discards_it_and_another_commit_does_not(pair):
    card, _ = connect(pair)
    need(card, "CAPTURE")
    capture(card)
    card.commit()
    assert control(card) == hw.CAPTURE_DONE
    configure(card, rx_polarity=card.active("rx_polarity") ^ 1)
    assert control(card) == 0
    card.write(hw.REG_CAPTURE, ON_DATA)
    card.write(hw.REG_LINK_CONTROL, 0)
    card.machine.expect(lambda: control(card), 0)


@section("20.2")
def test_the_pages_follow_each_other(card):
    need(card, "CAPTURE")
    metaframe = short_metaframe(card)
    loop(card, metaframe=metaframe)
    capture(card)
    bits = read_lane(card, card.active("rx_lanes") - 1, pages(card))
    found = places(SYNC_WORD, bits)
    assert found == list(range(found[0] % (67 * metaframe), len(bits) - 66,
                               67 * metaframe))


@section("20.2")
def test_a_page_that_does_not_exist_is_not_selected(card):
    need(card, "CAPTURE")
    last = capability(card, "lanes") - 1 << 16 | pages(card) - 1
    card.write(hw.REG_CAPTURE_SELECT, last)
    for wrong in last + 1, last + (1 << 16), last | 1 << 24:
        card.write(hw.REG_CAPTURE_SELECT, wrong)
        card.misused()
        assert card.read(hw.REG_CAPTURE_SELECT) == last
