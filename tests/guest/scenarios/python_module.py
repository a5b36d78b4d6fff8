# SPDX-License-Identifier: GPL-2.0
"""Inside the guest: the Python module, as a program uses it."""

import errno
import itertools
import json
import os
import select
import time

import ilkn
from channel_files import (pci_folder, reader, set_both, sh, until,
                           write_file)


def _receiver(channel, **options):
    return ilkn.Receiver(f"/dev/ilkn1/ch{channel}", **options)


def _sender(channel, **options):
    return ilkn.Sender(f"/dev/ilkn0/ch{channel}", **options)


def _take(source, count):
    return list(itertools.islice(source, count))


def _raises(kind, cause, function, *arguments):
    try:
        function(*arguments)
    except kind as error:
        assert cause in str(error), error
        return error
    raise AssertionError(f"{function} did not fail")


def _is_rising(values):
    return all(one < other for one, other in itertools.pairwise(values))


def _packets_have_their_data_and_arrival():
    sent = [os.urandom(length)
            for length in (1, 4096, 4097, 65536, 8192, 30000, 77)]
    for options in {}, {"buffers": 4, "buffer_size": 1024}:
        with _receiver(1, **options) as receiver, _sender(1) as sender:
            assert (receiver.port, receiver.channel) == (1, 1)
            assert receiver.read(0) == receiver.read(0.01) == []
            start = time.time_ns()
            assert sender.write(sent, user_byte=7) == len(sent)
            assert select.select([receiver], [], [], 20)[0]
            got = _take(receiver, len(sent))
            assert [packet.data for packet in got] == sent
            assert bool(receiver.copied) == bool(options)
            assert _is_rising(packet.number for packet in got)
            assert _is_rising(packet.card_time_ns for packet in got)
            for packet in got:
                assert (packet.channel, packet.user_byte) == (1, 7)
                assert start - 10**9 < packet.time_ns < time.time_ns() + 10**9

            sender.write(got[:1])
            assert next(receiver).user_byte == 7


def _a_view_that_is_kept_never_changes():
    sent = [b"%05d" % number for number in range(200)]
    with _receiver(2) as receiver, _sender(2) as sender:
        sender.write(sent)
        count = 0
        while count < len(sent):
            batch = receiver.read()
            count += len(batch)
        assert receiver.copied == 0
        del batch

        sender.write(sent)
        slices = [packet.data[1:] for packet in _take(receiver, len(sent))]
        assert receiver.copied == len(sent) - 42
    _raises(ValueError, "has been closed", receiver.read)
    del receiver
    assert slices == [data[1:] for data in sent]


def _long_packets_are_copied_only_at_the_end_of_the_memory():
    with _receiver(8) as receiver, _sender(8) as sender:
        for number in range(48):
            sender.write([bytes([number]) * 20000])
            packet = next(receiver)
            assert packet.data[0] == packet.data[-1] == number
        # Five buffers each make five laps of the 48.
        assert receiver.copied == 4


def _allocated_memory_is_sent_in_place():
    with _sender(3, size=65536) as sender:
        buffer = sender.allocate(65536)
        sender.write([buffer[5000:5003], buffer[:2]])
        # The channel is XOFF, so only the card's own read can see this.
        buffer[5000:5003] = b"new"
        error = _raises(TimeoutError, "queued: 2", sender.flush, 0.01)
        assert error.filename == "/dev/ilkn0/ch3"
        assert sender.write([b"no room"], timeout=0) == 0
        with _receiver(3) as receiver:
            assert [packet.data for packet in _take(receiver, 2)] == [
                b"new", b"\0\0"]
            _raises(OSError, "still has views", sender.write, [b"x"])
            del buffer, error
            assert len(sender.allocate(65536)) == 65536


def _all_that_is_queued_leaves_with_no_further_call():
    with _sender(4) as sender:
        count = sender.write([b"x"] * 1000, timeout=0)
        assert 400 < count < 1000
        with _receiver(4) as receiver:
            assert len(_take(receiver, count)) == count


def _a_gap_replaces_a_broken_packet():
    sh("ilknctl channel set ilkn1 5 max-packet 20000")
    with _receiver(5, buffers=4) as receiver, _sender(5) as sender:
        sender.write([b"before", bytes(30000), b"after"])
        before, gap, after = _take(receiver, 3)
    assert (before.data, after.data) == (b"before", b"after")
    assert isinstance(gap, ilkn.Gap) and not hasattr(gap, "data")
    assert gap.channel == 5 and before.number <= gap.number < after.number


def _errors_name_their_cause():
    _raises(FileNotFoundError, "/dev/ilkn1/ch999", _receiver, 999)
    _raises(OSError, "not a channel's node", ilkn.Receiver, "/dev/null")
    sh("ilknctl channel set ilkn0 6 max-packet 100")
    with _receiver(6) as receiver, _sender(6) as sender:
        error = _raises(OSError, "has a reader or a writer", _receiver, 6)
        assert error.errno == errno.EBUSY
        _raises(TypeError, "batch of packets", sender.write, b"one")
        _raises(ValueError, "at least one byte", sender.write, [b""])
        _raises(OSError, "65537 bytes", sender.write, [bytes(65537)])
        _raises(ValueError, "timeout -1", receiver.read, -1)
        sender.write([bytes(101), b"fits"])
        error = _raises(OSError, "max-packet", sender.flush)
        assert error.errno == errno.EMSGSIZE
        assert next(receiver).data == b"fits"
        _raises(ValueError, "twice", ilkn.Merge, [receiver, receiver])
        _raises(ValueError, "different ports", ilkn.Merge,
                [receiver, ilkn.Receiver("/dev/ilkn0/ch6")])

    sender = _sender(7)
    sender.write([b"one", b"two"])
    sh("ilknctl channel discard ilkn0 7")
    error = _raises(OSError, "not sent: 2", sender.close)
    assert error.errno == errno.EIO
    _raises(ValueError, "has been closed", sender.write, [b"x"])


def one_channel():
    set_both("multi-use user")
    until(lambda: _ask("list")[0]["up"] and _ask("list")[1]["up"])
    _packets_have_their_data_and_arrival()
    _a_view_that_is_kept_never_changes()
    _long_packets_are_copied_only_at_the_end_of_the_memory()
    _allocated_memory_is_sent_in_place()
    _all_that_is_queued_leaves_with_no_further_call()
    _a_gap_replaces_a_broken_packet()
    _errors_name_their_cause()


def _ask(command):
    with os.popen(f"ilknctl -j {command}") as output:
        return json.load(output)


def _label(packet):
    """Return the channel and the count that "ilknctl perf" put in it."""
    return divmod(int.from_bytes(packet.data[:8], "little"), 1 << 48)


def thirty_two_channels():
    """Channel 31 is idle, and channel 40 takes numbers from the rest."""
    counts = [160] * 28 + [30] * 3
    send = "ilknctl >/dev/null perf send ilkn0"
    outsider = reader(40)
    receivers = [_receiver(channel) for channel in range(32)]
    _raises(OSError, "RLIMIT_MEMLOCK", lambda: _receiver(32, buffers=512))
    seen, arrivals = [0] * len(counts), []

    def check(packet):
        assert _label(packet) == (packet.channel, seen[packet.channel])
        seen[packet.channel] += 1
        arrivals.append((packet.number, packet.card_time_ns))

    with ilkn.Merge(receivers, window=0.5) as merge:
        sh(f"{send} 0-27 size 200 count 160 copy &")
        for packet in itertools.islice(merge, 20):
            check(packet)
        sh(f"{send} 28-30 size 20000 count 30 copy & {send} 40 count 50 copy")
        # The consumer stalls until old packets wait in the card.
        until(lambda: sum(not channel["rx_xon"] for channel
                          in _ask("channels ilkn1 0-30")) > 20)
        for packet in itertools.islice(merge, sum(counts) - 20):
            check(packet)
        assert merge.read(0) == merge.drain() == [] and merge.late == 0
    os.close(outsider)

    numbers, times = zip(*arrivals)
    assert seen == counts and _is_rising(numbers) and _is_rising(times)
    assert numbers[-1] - numbers[0] + 1 == sum(counts) + 50


def batches():
    set_both("multi-use user")
    sh("ilknctl channel set ilkn1 2 max-packet 100")
    sent = [os.urandom(1 + number % 70) for number in range(5000)]
    sent += [os.urandom(65536), b"last"]
    node = "/dev/ilkn1/ch1"
    with ilkn.BatchSender("/dev/ilkn0/ch1", depth=1 << 20) as sender:
        assert sender.write(sent, user_byte=7) == len(sent)
    with ilkn.BatchReceiver(node) as receiver:
        assert (receiver.port, receiver.channel) == (1, 1)
        _raises(OSError, "has a reader", ilkn.BatchReceiver, node)
        batches = []
        while sum(map(len, batches)) < len(sent):
            batches.append(receiver.read())
        assert receiver.read(0) == receiver.read(0.01) == []
    _raises(ValueError, "has been closed", receiver.read)
    got = sum(batches, [])
    assert [packet.data for packet in got] == sent
    assert len(batches) < len(sent) / 10
    assert _is_rising(packet.number for packet in got)
    assert {(packet.channel, packet.user_byte) for packet in got} == {(1, 7)}

    sender = ilkn.BatchSender("/dev/ilkn0/ch2", depth=4096)
    _raises(OSError, "longer than", sender.write, [b"first", bytes(20000)])
    queued = sender.write([b"x"] * 9000, timeout=0.1)
    assert 0 < queued < 9000
    with ilkn.Merge([ilkn.BatchReceiver("/dev/ilkn1/ch2"), _receiver(3)],
                    window=0.05) as merge, _sender(3) as other:
        assert [packet.data for packet in _take(merge, 1 + queued)] == [
            b"first", *[b"x"] * queued]
        sender.write([bytes(101), got[0]])
        sender.flush()
        other.write([b"other"])
        gap, kept, last = _take(merge, 3)
        assert isinstance(gap, ilkn.Gap) and gap.channel == 2
        assert (kept.data, kept.user_byte) == (sent[0], 7)
        assert last.data == b"other"


def no_numbers_and_then_no_card():
    receivers = [_receiver(channel) for channel in range(1, 4)]
    senders = {channel: _sender(channel) for channel in (1, 2)}

    def send(channels):
        for channel in channels:
            senders[channel].write([b"x"])
            senders[channel].flush()
            time.sleep(0.002)  # The times must differ.

    merge = ilkn.Merge(receivers, window=0.2)
    send([2, 1, 1, 2, 2, 1])
    assert [(packet.channel, packet.number) for packet in _take(merge, 6)] == [
        (2, 0), (1, 0), (1, 0), (2, 0), (2, 0), (1, 0)]

    send([2, 1])
    until(lambda: len(select.select(receivers, [], [], 0)[0]) == 2)
    folder = pci_folder(1)
    write_file(f"{folder}/driver/unbind", os.path.basename(folder))
    assert [packet.channel for packet in _take(merge, 2)] == [2, 1]
    rest = []
    error = _raises(OSError, "the card is gone", rest.extend, merge)
    assert error.errno == errno.ENODEV
    # The link goes down first.
    assert all(isinstance(event, ilkn.Gap) for event in rest)
