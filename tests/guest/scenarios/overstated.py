# SPDX-License-Identifier: GPL-2.0
"""Inside the guest: a length that is false, but that could be true."""

import mmap
import os

from channel_files import read, reader, sh, writer
from netdevs import add_pair, frame, packet_socket, set_up

PAGE = 4096


def _leave_marks_in_free_pages():
    with mmap.mmap(-1, 32 << 20, mmap.MAP_PRIVATE) as memory:
        memory.write(b"S" * len(memory))


def shows_only_zeros():
    # Another channel's bytes go back to the page allocator too.
    tx, rx = writer(3), reader(3)
    for _ in range(4):
        os.write(tx, b"O" * 65536)
        assert len(read(rx)) == 65536
    near, far = add_pair(1)
    _leave_marks_in_free_pages()
    os.close(tx)
    os.close(rx)

    rx, tx = reader(2), writer(2)
    set_up(far)
    set_up(near)
    sender, receiver = packet_socket(near), packet_socket(far)
    sh(f"ilkn-fault b lie=length:{PAGE}")
    for number in range(64):
        padded = frame(number).ljust(PAGE, b"\0")
        os.write(tx, frame(number))
        assert read(rx) == padded
        sender.send(frame(number))
        assert receiver.recv(2 * PAGE) == padded
