# SPDX-License-Identifier: GPL-2.0
"""How much of the line the RTL fills, by a clock that counts its own cycles.

So the host's speed does not matter. With -s, the tests print their results.
"""

import pytest

from card_driver import RxRing, TxRing
from card_traffic import packets
from harness.contract import hw
from served_card import until

PACKETS = 2048
WORD_NS = 67 / 10.3125


def share_of_the_line(serve, size, queues):
    """Loop packets back, so that both directions carry them at once.

    The time runs between two completions, so the FIFOs hide no slow DMA.
    Every buffer is at an odd address.
    """
    card = serve("--simulated-time", "--set=dma-latency=1000").card()
    card.start(loopback=hw.HW_LOOPBACK_NEAR, xon_level=4096, xoff_level=8192)
    until(card.is_up)
    count = PACKETS // queues
    data = packets(*[size] * count)
    rings = []
    for channel in range(queues):
        queue = card.queue(channel)
        sender = TxRing(queue, count).start()
        receiver = RxRing(queue, count).start()
        receiver.post(count)
        for packet in data:
            sender.put_data(packet)
        rings.append((sender, receiver))
    card.machine.expect(lambda: card.may_send(queues - 1), True)

    # However slow the host is, no ring then gets a start on the others.
    card.write(hw.REG_LINK_CONTROL, 0)
    for sender, receiver in rings:
        receiver.wait_for_head(1)
        receiver.completions()
        receiver.post(1)
        sender.ring_doorbell()
    card.write(hw.REG_LINK_CONTROL, hw.LINK_ENABLE)

    times = []
    for _, receiver in rings:
        receiver.wait_for_head(count + 1)
        done = receiver.completions()
        assert [each.data for each in done] == data
        times += [each.time for each in done]
    # The first ones had been read before the link came up.
    times = sorted(times)[PACKETS // 8:]
    word_times = (times[-1] - times[0]) / WORD_NS
    share = (len(times) - 1) * size / (8 * len(card.lanes()) * word_times)
    print(f"\n{size} bytes on {queues} of the queues: {share:.1%}")
    return share


@pytest.mark.parametrize("queues", [1, 8])
def test_1500_byte_packets_fill_nine_tenths_of_four_lanes(serve, queues):
    # Six control words for each packet leave at most 96.6%.
    assert 0.9 <= share_of_the_line(serve, 1500, queues) <= 0.967


@pytest.mark.slow_rtl
@pytest.mark.parametrize("size, least", [(64, 0.1), (256, 0.5), (2048, 0.9)])
def test_other_sizes(serve, size, least):
    assert share_of_the_line(serve, size, 8) >= least
