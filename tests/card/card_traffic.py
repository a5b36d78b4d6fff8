# SPDX-License-Identifier: GPL-2.0
"""Packets, and ways to move them that many tests share."""

import random


def packets(*lengths, seed=1):
    source = random.Random(seed)
    return [source.randbytes(length) for length in lengths]


def start_link(a, b, **settings):
    a.start(**settings)
    b.start(**settings)
    a.settle()


def commit_both(a, b, **settings):
    a.commit(**settings)
    b.commit(**settings)
    a.settle()


def transfer(sender, receiver, data):
    """Send more than the rings hold, and return what arrives."""
    waiting, arrived = list(data), []

    def pump():
        room = sender.size - sender.outstanding()
        if waiting and room:
            sender.send(*waiting[:room])
            del waiting[:room]
        arrived.extend(receiver.poll())
        return len(arrived) >= len(data)

    receiver.machine.wait_until(pump)
    return arrived


def assert_traffic_passes(source, sink, channel=1):
    data = packets(1, 60, 1500, 9000)
    receiver, sender = sink.receiver(channel), source.sender(channel)
    assert transfer(sender, receiver, data) == data
    source.machine.wait_until(lambda: not sender.outstanding())
    sender.stop()
    receiver.stop()
