# SPDX-License-Identifier: GPL-2.0
"""Inside the guest: things that happen at the worst moment."""

import itertools
import mmap
import os
import random
from errno import EAGAIN, EBADMSG, EBUSY, ENODEV, ENOENT, ENXIO

from channel_files import (in_child, pci_folder, polled, read, reader,
                           until, write_file, writer)
from netdevs import add_pair, frame, packet_socket, set_mtu, set_rings, set_up

FILE_RING = 64


def _use_node():
    fd = os.open("/dev/ilkn1/ch1", os.O_RDWR | os.O_NONBLOCK)
    try:
        os.write(fd, b"packet")
        polled(fd)
    finally:
        os.close(fd)


def _add_channel():
    if os.system("exec ip link add link ilkn1 name ilkn1.2 up type ilkn 2>&-"):
        raise OSError(ENODEV, "no parent, or a channel already")


def use_against_binding(rounds):
    """Every user gets in once in each round, and is still at it at the end."""
    users = (_use_node, lambda: set_up("ilkn1"), _add_channel)
    # A byte for each user's success, and one that ends them all.
    shared = mmap.mmap(-1, len(users) + 1)

    def keep_trying(index):
        while not shared[-1]:
            try:
                users[index]()
                shared[index] = 1
            except OSError as error:
                assert error.errno in (ENOENT, ENODEV, ENXIO, EBUSY, EAGAIN,
                                       EBADMSG), error

    address = os.path.basename(pci_folder(1))
    children = [in_child(lambda: keep_trying(index))
                for index in range(len(users))]
    for _ in range(rounds):
        write_file("/sys/bus/pci/drivers/ilkn/unbind", address)
        shared[:-1] = bytes(len(users))
        write_file("/sys/bus/pci/drivers/ilkn/bind", address)
        until(lambda: all(shared[:-1]))
    shared[-1] = 1
    for child in children:
        child()


def four_cards_in_every_order():
    """Ports are numbered as they are bound; cables stay where they are."""
    addresses = [os.path.basename(pci_folder(port)) for port in range(4)]
    order = range(4)
    for next_order in itertools.permutations(range(4)):
        for card in order:
            write_file("/sys/bus/pci/drivers/ilkn/unbind", addresses[card])
        order = next_order
        for card in order:
            write_file("/sys/bus/pci/drivers/ilkn/bind", addresses[card])
        for near, far in ((0, 1), (3, 2)):
            tx = writer(2, port=order.index(near))
            rx = reader(2, port=order.index(far))
            os.write(tx, frame(near))
            assert read(rx) == frame(near)
            os.close(tx)
            os.close(rx)


def bursts_on_files():
    tx, rx = writer(2), reader(2)
    for count in (FILE_RING - 1, FILE_RING, FILE_RING + 1):
        for number in range(count):
            os.write(tx, frame(number))
        os.fsync(tx)
        for number in range(count):
            assert read(rx) == frame(number)
        assert not polled(rx)


def _volleys(send, receive, rounds):
    """Nothing follows a volley's last packet, so only its own event helps."""
    for _ in range(rounds):
        count = random.randint(2, 4)
        pause = range(random.randrange(300))
        for number in range(count):
            send(frame(number))
            for _ in pause:
                pass
        for number in range(count):
            assert receive() == frame(number)


def volleys_on_a_netdev(rounds):
    if not os.path.exists("/sys/class/net/ilkn0.1"):
        for name in add_pair(1):
            set_up(name)
    sender, receiver = packet_socket("ilkn0.1"), packet_socket("ilkn1.1")
    _volleys(sender.send, lambda: receiver.recv(100), rounds)


def volleys_on_a_file(rounds):
    tx, rx = writer(2), reader(2)

    def receive():
        assert polled(rx, 20)
        return read(rx)

    _volleys(lambda packet: os.write(tx, packet), receive, rounds)


def change_mtus_and_rings(channel, rounds):
    def keep_changing(name):
        for turn in range(rounds):
            set_mtu(name, (1500, 9000, 65000)[turn % 3])
            set_rings(name, (64, 256, 128, 512)[turn % 4])

    for child in [in_child(lambda: keep_changing(f"ilkn{port}.{channel}"))
                  for port in (0, 1)]:
        child()
