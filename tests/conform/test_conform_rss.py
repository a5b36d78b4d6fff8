# SPDX-License-Identifier: GPL-2.0
"""Chapter 18: several queues for a channel."""

import pytest

from card_driver import ALWAYS_XOFF, LINK_ENTRY, RxRing, TxRing, Vector
from card_flows import (ICMP, KEY, TCP, UDP, V4, V6, addresses, entry_of,
                        ether, ip, port_for, ports, secondary, spread,
                        toeplitz, write_table)
from card_traffic import packets
from conform_sections import section
from conform_setup import (capability, configure, expect_only, has, loop,
                           loop_with_low_levels, nearest, need, rings,
                           wait_for_xoff)
from harness.contract import hw

ALL_UDP = hw.RSS_UDP4 | hw.RSS_UDP6


def need_secondaries(card, count=1):
    need(card, "RSS", secondaries=count)


def assert_does_not_start(ring, flags=0):
    ring.start(flags)
    ring.card.misused()
    assert ring.status() == 0


@section("18.1")
def test_the_feature_comes_with_secondaries(card):
    count = capability(card, "secondaries")
    assert count <= hw.MAX_SECONDARIES and bool(count) == has(card, "RSS")


@section("18.1")
def test_a_secondary_starts_only_beside_its_primary(card):
    need_secondaries(card)
    primary, queue = card.queue(0), secondary(card)
    sender, receiver = TxRing(queue), RxRing(queue)
    assert_does_not_start(sender)
    TxRing(primary).start()
    assert_does_not_start(receiver)
    RxRing(primary).start(hw.RING_HASH)
    assert_does_not_start(receiver)
    assert receiver.start(hw.RING_HASH).status() == hw.RING_ACTIVE
    assert sender.start().status() & hw.RING_ACTIVE


@section("18.1")
def test_a_secondary_keeps_its_primary_on_the_channel(card):
    need_secondaries(card)
    need(card, queues=2, channels=2)
    first = TxRing(card.queue(0)).start()
    second = TxRing(secondary(card)).start()
    first.stop()
    first.queue.write(hw.QUEUE_REG_CHANNEL, 1)
    card.misused()
    assert first.queue.read(hw.QUEUE_REG_CHANNEL) == 0
    other = TxRing(card.queue(0))
    assert_does_not_start(other)
    second.stop()
    assert other.start().status() & hw.RING_ACTIVE


@section("18.1")
def test_a_secondary_has_events_of_its_own(card):
    need_secondaries(card)
    loop(card)
    vector = Vector(card, 0)
    sender, receivers = spread(card)
    for receiver in receivers:
        receiver.arm(0)
    sender.send(ip(port=port_for(1)))
    assert vector.events(at_least=1) == [(hw.EVENT_TYPE_QUEUE,
                                          receivers[1].queue.index)]


@section("18.1")
def test_a_secondary_is_cut_off_until_it_starts_again(card):
    need_secondaries(card)
    loop(card)
    sender, (first, second) = spread(card)
    first.stop()
    first.start().post(64)
    packet = ip(port=port_for(1))
    sender.send(packet)
    card.machine.expect(first.fifo_level, len(packet))
    assert second.drain() == []
    second.stop()
    second.start().post(64)
    expect_only(second, [packet])


@section("18.2")
def test_rings_take_turns_and_never_mix_their_packets(card):
    need_secondaries(card)
    loop(card)
    queue = card.queue(0)
    senders = [TxRing(queue).start(), TxRing(secondary(card)).start()]
    sent = [packets(*[3000] * 10, seed=seed) for seed in (1, 2)]
    for sender, data in zip(senders, sent):
        sender.send(*data)
    card.settle()
    arrived = RxRing(queue).start().receive(20)
    assert sorted([arrived[::2], arrived[1::2]]) == sorted(sent)


@section("18.2")
def test_more_rings_win_no_more_of_the_link(card):
    need_secondaries(card)
    need(card, "RX_STAMP", queues=2, channels=2)
    # Held at first, and then slow, so that no ring has to wait for DMA
    loop(card, rate=nearest(card, "rate", 1024),
         tx_calendar=[ALWAYS_XOFF], rx_calendar=[LINK_ENTRY])
    queues = [card.queue(0), card.queue(1)]
    senders = [TxRing(queue).start() for queue in (*queues, secondary(card))]
    receivers = [RxRing(queue, stamped=True).start() for queue in queues]
    for sender, count in zip(senders, (20, 40, 20)):
        sender.send(*packets(*[256] * count))
    for receiver in receivers:
        receiver.post(64)
    card.settle()
    configure(card, tx_calendar=[LINK_ENTRY])
    for sender in senders:
        sender.wait_for_head(sender.tail)
    card.settle()
    last = [receiver.completions()[-1].number for receiver in receivers]
    assert max(last) == 80 and min(last) > 70


@section("18.2")
def test_a_stop_inside_a_packet_lets_the_other_rings_go_on(card):
    need_secondaries(card)
    loop_with_low_levels(card, tx_mode=min(
        nearest(card, "tx_mode", hw.HW_MODE_INTERLEAVED), hw.HW_MODE_PACKET))
    first, receiver = rings(card, buffers=0)
    second = TxRing(secondary(card)).start()
    second.send(bytes(hw.MAX_PACKET))
    wait_for_xoff(second, receiver)
    first.send(b"waiting")
    second.stop()
    expect_only(receiver, [hw.DESC_ABORTED, b"waiting"])


L3_V4, L3_V6 = addresses(V4), addresses(V6)
L4_V4, L4_V6 = L3_V4 + ports(1), L3_V6 + ports(1)
HASHED = {
    hw.RSS_IP | ALL_UDP: [
        (ip(), L4_V4), (ip(V6), L4_V6), (ip(V4, UDP), L4_V4),
        (ip(V6, UDP), L4_V6), (ip(V4, ICMP), L3_V4), (ip(V6, 44), L3_V6),
        (ip(options=10, payload=bytes(5000)), L4_V4),
        (ip(fragment=0x2000), L3_V4), (ip(fragment=1), L3_V4),
        (ip(fragment=0x4000), L4_V4), (ip()[:23], L3_V4), (ip()[:19], None),
        (ip(V6)[:39], None), (b"\x44" + ip()[1:], None), (b"x", None)],
    hw.RSS_IP | hw.RSS_UDP6: [(ip(V4, UDP), L3_V4), (ip(V6, UDP), L4_V6)],
    hw.RSS_ETHER: [
        (ether(ip()), L4_V4), (ether(ip(V6, UDP)), L3_V6),
        (ether(ip(V4, TCP, options=10), 0x88a8, 0x8100), L4_V4),
        (ether(ip(), 0x8100, 0x8100, 0x8100), None),
        (ether(ip(), kind=0x86dd), None), (ether(ip(), kind=0x0806), None)],
    0: [(ip(), None)],
}


@section("18.3")
@pytest.mark.parametrize("rss", HASHED, ids=hex)
def test_the_hash_covers_what_the_packet_has(card, rss):
    need_secondaries(card)
    loop(card)
    sender, [receiver] = spread(card, 1, rss=rss, flags=hw.RING_HASH)
    for packet, hashed in HASHED[rss]:
        sender.send(packet)
        receiver.wait_for_head(receiver.taken - (-len(packet) // 2048))
        start = receiver.completions()[-1].time
        assert (start >> 16 & 0xffff, start >> 32) == (
            (hw.HASH_NONE, 0) if not hashed else
            (hw.HASH_L4 if hashed in (L4_V4, L4_V6) else hw.HASH_L3,
             toeplitz(KEY, hashed))), packet[:64].hex()


@section("18.3")
def test_each_queue_has_its_own_key_and_table(card):
    need_secondaries(card)
    need(card, queues=2)
    first = capability(card, "queues")
    last = hw.RSS_TABLE_BASE + hw.RSS_STRIDE * (hw.RSS_TABLE_SIZE - 1)
    card.write_many([(hw.REG_RSS_SELECT, 1), (hw.RSS_KEY_BASE, 0x12345678),
                     (last, first), (last, 1), (hw.REG_RSS_SELECT, first)])
    card.misused()
    assert card.read_many([hw.RSS_KEY_BASE, last]) == [0x12345678, first]
    card.write(hw.REG_RSS_SELECT, 0)
    assert card.read_many([hw.RSS_KEY_BASE, last]) == [0, 0]


@section("18.4")
def test_each_flow_goes_to_its_ring_in_order(card):
    need_secondaries(card, 2)
    loop(card)
    sender, receivers = spread(card, 3)
    sent = [(port % 17, ip(port=port % 17, payload=payload)) for port, payload
            in enumerate(packets(*range(0, 3000, 60)))]
    sender.send(*[packet for _, packet in sent], b"no hash")
    for nth, receiver in enumerate(receivers):
        mine = [packet for port, packet in sent if entry_of(port) % 3 == nth]
        assert mine
        expect_only(receiver, mine + [b"no hash"] * (nth == 0))


@section("18.4")
def test_a_ring_with_no_buffers_holds_the_channel_and_loses_nothing(card):
    need_secondaries(card)
    loop_with_low_levels(card)
    sender, (first, second) = spread(card, buffers=0)
    first.post(64)
    slow = [ip(port=port_for(1), payload=payload)
            for payload in packets(*[2000] * 40)]
    sender.send(*slow, b"behind")
    wait_for_xoff(sender, first)
    assert first.poll() == []
    expect_only(second, slow)
    expect_only(first, [b"behind"])
    assert card.counter("OVERFLOWS") == 0


@section("18.4")
def test_a_waiting_packet_follows_a_change_of_the_table(card):
    need_secondaries(card)
    loop(card)
    sender, (first, second) = spread(card)
    second.stop()
    packet = ip(port=port_for(1))
    sender.send(packet)
    card.machine.expect(first.fifo_level, len(packet))
    write_table(first.queue, [first.queue])
    expect_only(first, [packet])


@section("18.4")
def test_the_lowest_levels_do_not_strand_a_header(card):
    need_secondaries(card)
    loop(card, xon_level=nearest(card, "xon_level", 0),
         xoff_level=nearest(card, "xoff_level", 8),
         burst_max=nearest(card, "burst_max", 64))
    sender, (_, second) = spread(card)
    sent = [ip(port=port_for(1), payload=payload)
            for payload in packets(*range(41, 4000, 67))]
    sender.send(*sent)
    expect_only(second, sent)


@section("18.4")
def test_an_error_goes_to_one_ring(card):
    need_secondaries(card)
    loop_with_low_levels(card)
    sender, (first, second) = spread(card)
    first.queue.write(hw.QUEUE_REG_MAX_PACKET, 60000)
    good = ip(port=port_for(1))
    sender.send(ip(port=port_for(1), payload=bytes(65000)), good)
    expect_only(second, [hw.DESC_TOO_LONG, good])
    assert first.drain() == []
    card.write(hw.REG_LINK_CONTROL, 0)
    expect_only(first, [hw.DESC_LINK_LOST])
    assert second.drain() == []


@section("18.4")
def test_a_stop_inside_a_packet_drops_the_rest_and_counts_it(card):
    need_secondaries(card)
    loop(card)
    sender, (first, second) = spread(card, buffers=1)
    sender.send(ip(port=port_for(1), payload=bytes(9000)), b"next")
    second.wait_for_head(1)
    second.stop()
    expect_only(first, [b"next"])
    assert first.queue.read64(hw.QUEUE_REG_DISCARDS) == 1
