# SPDX-License-Identifier: GPL-2.0
"""Chapter 19: many packets in one buffer."""

import pytest

from card_driver import RxRing, TxRing
from card_host import MS
from card_records import (HEADER, PackedRxRing, PackedTxRing, record,
                          records)
from card_traffic import packets, transfer
from conform_sections import section
from conform_setup import (expect_only, has, loop, loop_with_low_levels, need,
                           wait_for_halt, wait_for_xoff)
from harness.contract import hw

LENGTHS = [*range(1, 70), 991, 992, 993, 2015, 2016, 2017, 4032, 9000, 65536]
SENT = (hw.QUEUE_REG_SENT_PACKETS, hw.QUEUE_REG_SENT_BYTES,
        hw.QUEUE_REG_SENT_LEN)


def packed_receiver(card, buffers=64, buffer_size=2048, **registers):
    need(card, "PACKED")
    queue = card.queue(0, **registers)
    receiver = PackedRxRing(queue, buffer_size).start()
    receiver.post(buffers)
    return TxRing(queue).start(), receiver


def packed_sender(card, buffers=64, **registers):
    need(card, "PACKED")
    queue = card.queue(0, **registers)
    receiver = RxRing(queue).start()
    receiver.post(buffers)
    return PackedTxRing(queue).start(), receiver


def send_into_fifo(sender, receiver, data):
    sender.send(*data)
    sender.wait_for_head(sender.tail)
    sender.machine.expect(receiver.fifo_level,
                          sum(len(each) + -len(each) % 8 for each in data))


def lengths(buffers):
    return [[len(each.data) for each in found] for found in buffers]


@section("19.1")
@pytest.mark.parametrize("buffer_size", [1024, 2048, 0x18000])
def test_packets_of_every_length_arrive_as_records(card, buffer_size):
    loop(card)
    sender, receiver = packed_receiver(card, buffer_size=buffer_size)
    data = packets(*LENGTHS, *reversed(LENGTHS))
    assert transfer(sender, receiver, data) == data


@section("19.1")
def test_a_header_has_the_stamp_and_the_user_byte(card):
    loop(card, multi_use=hw.HW_USE_USER)
    need(card, "PACKED")
    queue = card.queue(0)
    receiver = PackedRxRing(queue).start()
    before = card.read64(hw.REG_CLOCK)
    PackedTxRing(queue).start().send(record(b"one", user=7) +
                                     record(b"two", user=9))
    card.machine.expect(receiver.fifo_level, 16)
    receiver.post(1)
    [[one, two]] = receiver.wait_for_buffers(1)
    assert [(each.data, each.user, each.number) for each in (one, two)] == [
        (b"one", 7, 1), (b"two", 9, 2)]
    if has(card, "CLOCK"):
        assert before <= one.arrival < two.arrival <= card.read64(hw.REG_CLOCK)


@section("19.1")
def test_an_unused_rx_ring_can_become_packed_and_keeps_its_fifo(card):
    loop(card)
    need(card, "PACKED")
    queue = card.queue(0)
    receiver = PackedRxRing(queue)
    receiver.write(hw.RING_REG_SIZE, 2 * receiver.size)
    RxRing.start(receiver)
    send_into_fifo(TxRing(queue).start(), receiver, [b"early"])
    receiver.write(hw.RING_REG_SIZE, receiver.size)
    expect_only(receiver.start(), [b"early"])
    assert receiver.read(hw.RING_REG_SIZE) == receiver.size


@section("19.1")
def test_only_a_card_with_the_feature_starts_a_packed_ring(card):
    if has(card, "PACKED"):
        pytest.skip("the card has FEATURE_PACKED")
    ring = PackedTxRing(card.queue(0)).start()
    card.misused()
    assert ring.status() == 0


@section("19.2")
@pytest.mark.parametrize("flags", [0, hw.RING_STAMP | hw.RING_CHECKSUM])
def test_a_packed_rx_ring_needs_stamps_and_nothing_else(card, flags):
    need(card, "PACKED")
    ring = RxRing(card.queue(0)).start(hw.RING_PACKED | flags)
    card.misused()
    assert ring.status() == 0


@section("19.2")
def test_only_a_packet_that_fits_no_buffer_is_split(card):
    loop(card)
    sender, receiver = packed_receiver(card, buffers=0, buffer_size=1024)
    send_into_fifo(sender, receiver, packets(448, 512, 8, 992, 8, 2000, 8))
    receiver.post(64)
    found = receiver.wait_for_buffers(7)
    assert lengths(found) == [[448, 512], [8], [992], [8], [992], [992],
                              [16, 8]]
    assert [(each[0].flags, each[0].number) for each in found[4:]] == [
        (hw.HW_RECORD_MORE, 6), (hw.HW_RECORD_MORE, 6), (0, 6)]


@section("19.2")
def test_a_packet_longer_than_the_xoff_level_is_still_one_record(card):
    loop_with_low_levels(card)
    sender, receiver = packed_receiver(card, buffer_size=0x18000,
                                       pack_delay=1000)
    data = packets(5, hw.MAX_PACKET)
    sender.send(*data)
    found = receiver.wait_for_buffers(2)
    assert [[each.data] for each, in found] == [[each] for each in data]


@section("19.2")
def test_a_buffer_completes_when_its_delay_is_over(card):
    need(card, "CLOCK")
    loop(card)
    sender, receiver = packed_receiver(card, pack_delay=60000)
    sender.send(b"one", b"two", b"three")
    [found] = receiver.wait_for_buffers(1)
    assert len(found) == 3
    assert card.read64(hw.REG_CLOCK) - found[0].arrival > 59 * MS


@section("19.2")
def test_an_error_ends_its_buffer_and_voids_a_split_packet(card):
    loop(card)
    sender, receiver = packed_receiver(card, max_packet=30000)
    sender.send(b"before", bytes(40000), b"after")
    expect_only(receiver, [b"before", hw.DESC_TOO_LONG, b"after"])


@section("19.2")
def test_a_stop_counts_the_packets_of_the_open_buffer(card):
    loop(card)
    sender, receiver = packed_receiver(card, pack_delay=65535)
    sender.send(b"one", b"two", b"three")
    card.machine.expect(lambda: card.counter("RX_BURSTS"), 3)
    receiver.stop()
    assert (sum(map(len, receiver.buffers())) +
            receiver.queue.read64(hw.QUEUE_REG_DISCARDS)) == 3


@section("19.3")
def test_records_may_cross_the_buffers_of_a_chain(card):
    loop(card)
    sender, receiver = packed_sender(card)
    data = packets(*LENGTHS, 3)
    chain = records(*data)[:-5]
    cuts = [0, 1, 35, 4096, 50001]
    for start, end in zip(cuts, cuts[1:]):
        sender.put_data(chain[start:end], flags=0)
    sender.send(chain[cuts[-1]:], record(b"next"))
    expect_only(receiver, [*data, b"next"])
    assert sender.completion(4) == (len(data), sum(map(len, data)), len(chain),
                                    hw.DESC_EOP)
    assert sender.completion(5) == (1, 4, HEADER.size + 8, hw.DESC_EOP)


@section("19.3")
@pytest.mark.parametrize("bad", [
    record(b"") + record(b"x"), record(bytes(101)), record(b"x", flags=1),
    record(b"x", spare=1), record(b"x", length=9), record(b"x")[:31],
    record(b"x", length=0xffff_ffff)],
    ids=["empty", "too long", "flags", "spare", "cut data", "cut header",
         "huge"])
def test_a_bad_record_ends_its_chain_and_not_the_ring(card, bad):
    loop(card)
    sender, receiver = packed_sender(card, max_packet=100)
    sender.send(record(b"good") + bad, bad, record(b"next"))
    expect_only(receiver, [b"good", b"next"])
    aborted = hw.DESC_EOP | hw.DESC_ABORTED
    assert [sender.completion(index) for index in range(3)] == [
        (1, 4, 40, aborted), (0, 0, 0, aborted), (1, 4, 40, hw.DESC_EOP)]


@section("19.3")
def test_a_stamp_on_a_packed_ring_halts_it(card):
    loop(card)
    sender, _ = packed_sender(card)
    sender.put_data(record(b"x"), hw.DESC_EOP | hw.DESC_STAMP)
    sender.ring_doorbell()
    wait_for_halt(sender, 0)


@section("19.3")
def test_after_a_stop_the_rest_can_be_sent_exactly_once(card):
    loop_with_low_levels(card)
    sender, receiver = packed_sender(card, buffers=0)
    data = packets(*[1001] * 150)
    chain = records(*data)
    sender.send(chain)
    wait_for_xoff(sender, receiver)
    sender.stop()
    count, size, length = sender.queue.read_many(SENT)
    assert 0 < count < len(data)
    assert (size, length) == (1001 * count, len(records(*data[:count])))

    sender.start()
    assert sender.queue.read_many(SENT) == [0, 0, 0]
    sender.send(chain[length:])
    arrived = []
    while data[-1] not in arrived:
        arrived += receiver.receive(1)
    assert [each for each in arrived if each != hw.DESC_ABORTED] == data
