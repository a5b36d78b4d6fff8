# SPDX-License-Identifier: GPL-2.0
"""Chapters 9 and 16: calendars, FIFO levels, draining and diagnostics."""

import pytest

from card_driver import (ALWAYS_XOFF, ALWAYS_XON, LINK_ENTRY, channels,
                         one_entry_each)
from card_traffic import headroom, packets, transfer
from conform_sections import section
from conform_setup import (FLOWS, IN_BAND, MODES, OUT_OF_BAND, assert_passes,
                           capability, configure, connect, enable, expect_only,
                           has, hold_inside_a_packet, loop,
                           loop_with_low_levels, need, rings, wait_for_xoff)
from harness.contract import hw

MEASUREMENTS = [hw.REG_PEER_BURST_CUT, hw.REG_PEER_BURST_LEAST,
                hw.REG_PEER_MULTI_USE]
PEER_WORDS = [hw.PEER_WORD_BASE + n * hw.PEER_WORD_STRIDE for n in range(3)]


def constant(bits):
    return [ALWAYS_XON if bit == "1" else ALWAYS_XOFF for bit in bits]


def expect_xon(card, bits):
    """Each of the first channels is XON or XOFF, and stays so."""
    def read():
        return "".join("01"[card.may_send(channel)]
                       for channel in range(len(bits)))

    card.machine.expect(read, bits)
    card.settle()
    assert read() == bits


@section("9.1")
@pytest.mark.parametrize("side", ["tx", "rx"])
def test_a_bad_entry_is_refused(card, side):
    for entry in (4, 0), channels(5, 4):
        assert not card.try_commit(**{f"{side}_calendar": [entry]}), entry
        card.misused()


@section("9.1")
def test_a_range_may_name_channels_that_do_not_exist(card):
    loop(card, calendar=[channels(0, 65535)])
    assert_passes(*rings(card))


@section("9.1")
@pytest.mark.parametrize("flow", FLOWS)
def test_the_last_entry_of_the_longest_calendar(card, flow):
    entries = capability(card, "calendar")
    loop(card, calendar=[ALWAYS_XOFF] * (entries - 1) + [channels(0)], **flow)
    expect_xon(card, "0")
    assert_passes(*rings(card))


@section("9.1")
def test_a_commit_sends_no_short_calendar(card):
    loop(card, calendar=one_entry_each(256))
    card.settle()
    before = card.counter("CALENDAR_ERRORS")
    for bit in "10101":
        configure(card, tx_calendar=constant(bit * 256))
        expect_xon(card, bit)
    assert card.counter("CALENDAR_ERRORS") == before


@section("9.2")
def test_xon_and_xoff_levels(card):
    loop(card, xon_level=2048, xoff_level=4096)
    sender, receiver = rings(card, buffers=0)

    def expect(level, xon):
        card.machine.expect(receiver.fifo_level, level)
        expect_xon(card, "01"[xon])
        assert bool(receiver.status() & hw.RING_XOFF) != xon

    sender.send(*[bytes(1017)] * 3, bytes(1016))
    expect(4088, True)
    sender.send(b"x")
    expect(4096, False)
    receiver.post(1)
    expect(3072, False)
    receiver.post(1)
    expect(2048, True)


@section("9.3")
def test_a_channel_that_nobody_receives_is_xoff(card):
    loop(card)
    expect_xon(card, "0")
    receiver = card.receiver(0)
    expect_xon(card, "1")
    receiver.stop()
    expect_xon(card, "0")


@section("9.3")
def test_each_kind_of_entry(card):
    """The receive calendar shows entry n as the state of channel n."""
    need(card, queues=4, channels=21)
    loop(card, xon_level=0, xoff_level=64, rx_calendar=one_entry_each(7),
         tx_calendar=[LINK_ENTRY, ALWAYS_XON, ALWAYS_XOFF, channels(11),
                      channels(12), channels(14, 17), channels(18, 19)])
    senders = {channel: rings(card, channel, buffers=0)[0]
               for channel in (11, 15, 16, 20)}
    expect_xon(card, "1101010")
    senders[15].send(bytes(64))
    expect_xon(card, "1101000")
    senders[20].send(bytes(64))
    expect_xon(card, "0101000")


@section("9.3")
def test_only_xoff_until_aligned(pair):
    a, b = pair
    enable(a, tx_calendar=constant("1"),
           rx_polarity=a.active("rx_polarity") ^ 1)
    enable(b, rx_calendar=one_entry_each(1), ignore_peer_status=1)
    b.machine.expect(b.is_up, True)
    expect_xon(b, "0")
    configure(a, rx_polarity=a.active("rx_polarity") ^ 1)
    expect_xon(b, "1")


@section("9.4")
@pytest.mark.parametrize("sent, meaning, free", [
    ("0", [channels(0)], "0"),
    ("0", [LINK_ENTRY], "0"),
    ("0", [ALWAYS_XON], "1"),
    ("10", [channels(1), channels(2)], "1101"),
    ("01", [channels(0, 2), channels(3, 60000)], "0001"),
    ("00", [ALWAYS_XON, ALWAYS_XOFF], "1111"),
    ("11", [LINK_ENTRY, channels(1)], "1111"),
    ("01", [LINK_ENTRY, channels(1)], "0000"),
])
def test_what_the_card_obeys(card, sent, meaning, free):
    need(card, queues=len(free), channels=len(free))
    loop(card, tx_calendar=constant(sent), rx_calendar=meaning)
    expect_xon(card, free)
    senders = [card.sender(channel) for channel in range(len(free))]
    for sender in senders:
        sender.send(b"data")
    for sender, bit in zip(senders, free):
        sender.wait_for_head(int(bit))
    card.settle()
    assert "".join(str(sender.head_word()) for sender in senders) == free
    assert bool(card.status() & hw.LINK_XOFF) == (
        (meaning[0], sent[0]) == (LINK_ENTRY, "0"))


@section("9.4")
def test_nothing_starts_while_the_link_is_down(card):
    sender, receiver = rings(card)
    sender.send(b"early")
    card.settle()
    assert sender.head_word() == card.counter("TX_BURSTS") == 0
    loop(card)
    assert b"early" in card.machine.wait_until(
        lambda: [item for item in receiver.poll() if isinstance(item, bytes)])


@section("9.4")
def test_entries_that_no_longer_come_count_as_xoff(card):
    loop(card, tx_calendar=constant("1"), rx_calendar=one_entry_each(1))
    expect_xon(card, "1")
    configure(card, tx_calendar=[], rx_calendar=[channels(0, 1)], **IN_BAND)
    expect_xon(card, "0")


@section("9.4")
def test_cut_out_of_band_signals_mean_xoff(faulty):
    a, b = connect(faulty, **OUT_OF_BAND)
    receiver = b.receiver(0)
    expect_xon(a, "1")
    a.fault("oob-cut", "on")
    expect_xon(a, "0")
    a.sender(0).send(b"waits")
    assert receiver.drain() == []
    a.fault("oob-cut", "off")
    expect_only(receiver, [b"waits"])


@section("9.5")
@pytest.mark.parametrize("flow", FLOWS)
@pytest.mark.parametrize("mode", MODES)
def test_the_least_headroom_loses_nothing(card, mode, flow):
    entries = min(256, capability(card, "calendar"))
    loop(card, tx_mode=mode, calendar=one_entry_each(entries), **flow)
    fifo = capability(card, "fifo")
    configure(card, xoff_level=(fifo - headroom(card)) & ~7)
    data = packets(*[hw.MAX_PACKET] * (fifo // hw.MAX_PACKET + 2))
    sender, receiver = rings(card, size=512, buffers=0)
    sender.send(*data)
    wait_for_xoff(sender, receiver)
    assert receiver.receive(len(data)) == data
    assert card.counter("OVERFLOWS") == 0


@section("9.5")
def test_the_least_headroom_holds_the_shortest_packets(card):
    """A card may run out of room for their lengths before their bytes."""
    loop(card)
    fifo = capability(card, "fifo")
    configure(card, xoff_level=(fifo - headroom(card)) & ~7)
    sender, receiver = rings(card, size=1024, buffers=0)
    byte = card.machine.bus(card.machine.allocate(1))

    def fills():
        is_full = receiver.status() & hw.RING_XOFF or card.counter("OVERFLOWS")
        for _ in range(sender.size - sender.outstanding()):
            sender.put(byte, 1, hw.DESC_EOP)
        sender.ring_doorbell()
        return is_full

    card.machine.wait_until(fills, "RING_XOFF is never set")
    card.settle()
    assert card.counter("OVERFLOWS") == 0


def strand_a_packet(card, control, **settings):
    """Stop channel 0's RX ring while XOFF holds a packet for it."""
    need(card, queues=2, channels=2, calendar=2)
    loop_with_low_levels(card, tx_mode=hw.HW_MODE_PACKET, **settings)
    card.write(hw.REG_LINK_CONTROL, control)
    sender, receiver = rings(card, buffers=0)
    data = packets(*[hw.MAX_PACKET] * 3)
    sender.send(*data)
    wait_for_xoff(sender, receiver)
    return receiver, data


@section("9.6")
@pytest.mark.parametrize("flow", FLOWS)
def test_draining_drops_only_the_rest_of_the_packet(card, flow):
    need(card, "DRAIN")
    receiver, data = strand_a_packet(card, hw.LINK_ENABLE | hw.LINK_DRAIN,
                                     **flow)
    receiver.stop()
    assert_passes(*rings(card, 1))
    assert card.counter("UNCLAIMED_BURSTS") > 0
    expect_only(receiver.start(), data[1:])


@section("9.6")
def test_draining_takes_nothing_from_a_slow_reader(card):
    need(card, "DRAIN")
    receiver, data = strand_a_packet(card, hw.LINK_ENABLE | hw.LINK_DRAIN)
    expect_only(receiver, data)


@section("9.6")
def test_draining_is_off_until_the_host_asks(card):
    receiver, _ = strand_a_packet(card, hw.LINK_ENABLE)
    receiver.stop()
    sender, other = rings(card, 1)
    sender.send(b"stuck")
    assert other.drain() == []
    assert card.counter("UNCLAIMED_BURSTS") == 0


@section("16.1")
def test_bursts_are_measured(card):
    need(card, "DIAGNOSTICS")
    loop(card, multi_use=hw.HW_USE_USER, burst_min=0)
    most = card.active("burst_max")
    sender, receiver = rings(card)
    sender.send(bytes(50), user=0x11)
    receiver.receive(1)
    assert card.read_many(MEASUREMENTS) == [0, 56, 0x11]
    sender.send(bytes(most + 4), user=0x80)
    receiver.receive(1)
    assert card.read_many(MEASUREMENTS) == [most, 8, 0x91]
    card.commit()
    assert card.read_many(MEASUREMENTS) == [0, 0, 0]


@section("16.1")
def test_without_the_feature_the_registers_read_0(card):
    if has(card, "DIAGNOSTICS"):
        pytest.skip("it is for a card without FEATURE_DIAGNOSTICS")
    loop(card)
    assert_passes(*rings(card))
    assert not any(card.read_many(MEASUREMENTS + PEER_WORDS))


@section("16.2")
def test_an_unclaimed_burst_names_its_channel(card):
    need(card, "DIAGNOSTICS")
    channel = min(capability(card, "channels") - 1, 200)
    loop(card, tx_calendar=constant("1"), rx_calendar=[channels(channel)])
    assert card.read(hw.REG_UNCLAIMED_CHANNEL) == 0
    card.sender(channel).send(b"data")
    card.machine.expect(lambda: card.read(hw.REG_UNCLAIMED_CHANNEL),
                        hw.WHICH_VALID | channel)


@section("16.2")
def test_a_held_packet_names_its_channel(card):
    need(card, "DIAGNOSTICS")
    which = [hw.REG_TX_HELD_PACKET, hw.REG_RX_OPEN_PACKET]
    _, receiver = hold_inside_a_packet(card, tx_mode=hw.HW_MODE_PACKET)
    assert card.read_many(which) == [hw.WHICH_VALID] * 2
    receiver.receive(2)
    assert card.read_many(which) == [0, 0]


@section("16.3")
@pytest.mark.parametrize("settings, ours, words", [
    ({"multi_use": hw.HW_USE_NONE, **IN_BAND}, 17, [0x0001, 0x0012, 0]),
    ({"multi_use": hw.HW_USE_CALENDAR, **IN_BAND}, 17, [0x120001, 0, 0]),
    (OUT_OF_BAND, 21, [0x0001, 0x0012, 0])])
def test_the_peers_calendar_as_received(card, settings, ours, words):
    need(card, "DIAGNOSTICS", calendar=33)
    loop(card, tx_calendar=constant("1" + "0" * 16 + "1001"),
         rx_calendar=one_entry_each(ours), **settings)
    card.machine.expect(lambda: card.read_many(PEER_WORDS), words)


@section("16.4")
def test_signal_on_lanes_that_are_not_in_use(card):
    need(card, "DIAGNOSTICS", lanes=3)

    def unused():
        return card.lanes_with(hw.LANE_UNUSED_SIGNAL)

    loop(card, tx_lanes=1, rx_lanes=1)
    data = packets(100)
    assert transfer(*rings(card), data) == data and unused() == []
    configure(card, tx_lanes=2, tx_map=[0, 2])
    card.machine.expect(unused, [2])
    card.write(hw.REG_LINK_CONTROL, 0)
    card.machine.expect(unused, [])
