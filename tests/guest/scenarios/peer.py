# SPDX-License-Identifier: GPL-2.0
"""Inside the guest: what its one card sees of ilkn-wire peer."""

import os
from errno import EBADMSG

from channel_files import counters, fails, read, reader, until, writer


def echoes_and_holds():
    tx, rx, held = writer(1), reader(1, port=0), writer(5)
    os.write(held, b"waits")
    for length in (1, 1000, 20000):
        packet = os.urandom(length)
        os.write(tx, packet)
        assert read(rx) == packet
    assert counters(held)["tx_packets"] == 0


def sends_errors():
    rx = reader(3, port=0)
    for number in range(20):
        if number % 5 == 4:
            fails(EBADMSG, read, rx)
        else:
            assert int.from_bytes(read(rx)[:4], "big") == number
    assert counters(rx)["rx_aborts"] == 4


def ignores_xoff():
    rx = reader(4, port=0)
    until(lambda: counters(rx)["rx_overflows"])
