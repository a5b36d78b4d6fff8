# SPDX-License-Identifier: GPL-2.0
"""ilkn-card's side of the vfio-user protocol, and its clients' lifetimes."""

import errno
import os
import socket
import struct

import pytest

from card_traffic import assert_traffic_passes
from harness import vfio_user as vfio
from harness.contract import hw
from served_card import bring_up, new_memory, until

IDS = hw.PCI_DEVICE << 16 | hw.PCI_VENDOR
READ_IDS = vfio.ACCESS.pack(0, vfio.CONFIG, 4)


def refusal(action, *arguments):
    with pytest.raises(OSError) as caught:
        action(*arguments)
    return caught.value.errno


@pytest.mark.parametrize("properties, sizes, counts", [
    ("", [256 << 10, 0, 4096], [1, 16, 16]),
    (",queues=4096,vectors=33", [2 << 20, 0, 4096], [1, 32, 33]),
    (",msix=off,vectors=3", [256 << 10, 0, 0], [1, 4, 0]),
    (",msi=off", [256 << 10, 0, 4096], [1, 0, 16]),
])
def test_regions_and_interrupts(serve, properties, sizes, counts):
    client = serve("a" + properties).client()
    assert client.device_info() == (3, 9, 3)
    assert [client.region_size(region) for region in range(9)] == [
        *sizes, 0, 0, 0, 0, 4096, 0]
    assert [client.irq_count(index) for index in range(3)] == counts


def test_the_version_comes_first_and_once(server):
    client = server.client(negotiate=False)
    assert refusal(client.config_read, 0) == errno.EINVAL
    assert refusal(client.request, vfio.VERSION, b"\1\1\0\0") == errno.ENOTSUP
    reply = client.request(vfio.VERSION, struct.pack("=HH", 0, 9))
    assert reply[:4] == bytes(4) and reply.endswith(b"}\0")
    assert refusal(client.request, vfio.VERSION, bytes(4)) == errno.EINVAL
    assert client.config_read(0) == IDS


def test_bad_commands_are_refused_and_the_stream_goes_on(server):
    client = server.client()
    for command in 0, 6, 11, 14, 65535:
        assert refusal(client.request, command) == errno.ENOTSUP
    for command, body in [
            (vfio.REGION_READ, READ_IDS[:-1]),
            (vfio.REGION_READ, vfio.ACCESS.pack(0, 0, 0)),
            (vfio.REGION_READ, vfio.ACCESS.pack(0, 0, 16)),
            (vfio.REGION_READ, vfio.ACCESS.pack(0, 1, 4)),
            (vfio.REGION_READ, vfio.ACCESS.pack(4094, vfio.CONFIG, 4)),
            (vfio.REGION_READ, vfio.ACCESS.pack(2**64 - 2, vfio.CONFIG, 4)),
            (vfio.REGION_READ, vfio.ACCESS.pack(0, vfio.CONFIG, 2**32 - 1)),
            (vfio.REGION_WRITE, vfio.ACCESS.pack(0, 0, 4) + b"ab"),
            (vfio.DEVICE_GET_INFO, bytes(16)),
            (vfio.DEVICE_GET_REGION_INFO, struct.pack("=I4xI20x", 32, 9)),
            (vfio.DEVICE_GET_IRQ_INFO, struct.pack("=I4xI4x", 16, 3))]:
        assert refusal(client.request, command, body) == errno.EINVAL, body
    assert client.config_read(0) == IDS


def test_a_posted_write_gets_no_reply_even_if_it_fails(server):
    card = server.card()
    for _ in range(2):
        card.client.write(1 << 40, 1, posted=True)
    card.write(hw.REG_SCRATCH, 7)
    assert card.read(hw.REG_SCRATCH) == 7
    server.expect_message("command 10, which wants no reply, fails")


@pytest.mark.parametrize("size, flags, fds, cause", [
    (15, 0, 0, "shorter than its header"),
    (2**32 - 1, 0, 0, "more than 4096 bytes"),
    (16, vfio.REPLY, 0, "not a command"),
    (16, 0, 17, "too many descriptors"),
])
def test_a_broken_stream_is_dropped(server, size, flags, fds, cause):
    client = server.client()
    header = vfio.HEADER.pack(1, vfio.DEVICE_RESET, size, flags, 0)
    with open(os.devnull) as file:
        socket.send_fds(client.socket, [header], [file.fileno()] * fds)
    assert client.socket.recv(1) == b""
    server.expect_message(cause)
    assert server.client().config_read(0) == IDS


def test_descriptors_stay_with_their_message(server):
    """The kernel joins a message that has some to earlier ones with none."""
    card = server.card(mapped=False)
    client = card.client
    first, second = (client.pack(vfio.DMA_MAP, struct.pack(
        "=IIQQQ", 32, 3, 0, address, 4096)) for address in (0, 4096))
    for byte in first[:-1]:
        client.socket.send(bytes([byte]))
    socket.send_fds(client.socket, [first[-1:] + second[:20]],
                    [card.file.fileno()])
    client.socket.send(second[20:])
    client.reply_to(first)
    client.reply_to(second)
    assert card.inverts(4096) and not card.inverts(0)
    assert "not shared" in server.messages()[0]


def test_a_client_that_reads_nothing_holds_up_no_other(serve):
    server = serve("a", "b")
    client = server.client("a")
    request = client.pack(vfio.REGION_READ,
                          vfio.ACCESS.pack(0, vfio.CONFIG, 4096))
    client.socket.sendall(request * 1000)
    assert server.client("b").config_read(0) == IDS
    assert len({client.reply_to(request) for _ in range(1000)}) == 1


def test_a_second_client_is_refused(server):
    card = server.card()
    card.write(hw.REG_SCRATCH, 7)
    with pytest.raises(ConnectionError):
        server.client()
    server.expect_message("refusing a second")
    assert card.read(hw.REG_SCRATCH) == 7


@pytest.mark.parametrize("timing", ["instant", "hardware"])
def test_the_next_client_finds_a_reset_card(serve, timing):
    server = serve(f"a,skew=1:40,timing={timing}", f"b,timing={timing}")
    b = server.card("b")
    for _ in range(3):
        a = server.card("a")
        assert a.read_many([hw.REG_SCRATCH, hw.REG_LINK_CONTROL]) == [0, 0]
        a.write(hw.REG_SCRATCH, 7)
        bring_up(a, b)
        assert_traffic_passes(a, b)
        a.receiver(2)
        b.sender(2).send(*[bytes(60000)] * 10)
        a.client.close()
        until(lambda: not b.is_up())
        b.reset()
    assert server.get_property("a", "skew") == "1:40"


def test_a_client_leaves_nothing_behind(server):
    process = f"/proc/{server.process.pid}"

    def holdings():
        with open(f"{process}/maps") as maps:
            return len(os.listdir(f"{process}/fd")), maps.read().count("memfd")

    server.get_property("a", "lanes")
    fds, _ = holdings()
    client = server.client()
    file, _ = new_memory(1 << 20)
    for page in range(200):
        client.dma_map(file.fileno(), page << 13, 4096, page << 12)
    with open(os.eventfd(0)) as event:
        client.set_irqs(vfio.MSIX, [event.fileno()] * 16)
    assert holdings() == (fds + 17, 1)
    client.close()
    until(lambda: holdings() == (fds, 0))
