# SPDX-License-Identifier: GPL-2.0
"""Inside the guest: a netdev with a queue for each of two CPUs."""

import os
import re
import socket
import struct
from collections import defaultdict
from errno import EINVAL
from select import select

from bpf import (FRAME, PASS, TX, Xsk, attach, strip, to_device, to_socket,
                 verdict)
from channel_files import (counters, fails, in_child, pci_folder, read, reader,
                           sh, until, write_file, writer)
from mapped_rings import address_of
from netdevs import (SO_RCVBUFFORCE, add_pair, ethtool_stats, frame,
                     packet_socket, set_mtu, set_rings, set_up, statistic)

NAME = "ilkn1.1"
ETH_P_IP, SO_ATTACH_FILTER = 0x800, 26
# What a socket's filter can load about a packet
QUEUE, HASH, CPU = (0xfffff000 + offset for offset in (24, 32, 36))
KEY = bytes(range(7, 247, 6))
ADDRESSES = bytes([10, 9, 0, 1, 10, 9, 0, 2])


def _toeplitz(data):
    key, value = int.from_bytes(KEY, "big"), 0
    for place in range(8 * len(data)):
        if data[place // 8] << place % 8 & 0x80:
            value ^= key >> (8 * len(KEY) - 32 - place) & 0xffffffff
    return value


def _ports(flow):
    return struct.pack(">HH", 1000 + flow, 9)


def _hash(flow):
    return _toeplitz(ADDRESSES + _ports(flow))


def _udp(flow, number=0, length=60):
    return (b"\2" * 12 + struct.pack(">HBxH4xBB2x", ETH_P_IP, 0x45,
                                     length - 14, 64, socket.IPPROTO_UDP)
            + ADDRESSES + _ports(flow)
            + struct.pack(">H2xHH", length - 34, flow, number)).ljust(length)


def _ethtool(arguments):
    return os.popen(f"ethtool {arguments}").read()


def _rss_command(arguments):
    # Unless told, a new ethtool fills a field that Linux 6.1 wants to be 0.
    transform = "xfrm none" if " xfrm " in _ethtool("--help") else ""
    return f"ethtool -X {NAME} {arguments} {transform}"


def _netdev():
    """Return the channel's writer at the far end."""
    add_pair(1)
    set_up(NAME)
    sh(_rss_command(f"hkey {KEY.hex(':')}"))
    return writer(1)


def _flow_of_each_queue():
    return [next(flow for flow in range(100) if _hash(flow) % 2 == queue)
            for queue in (0, 1)]


def _socket(field=None, value=0):
    """It gets the IP packets whose field has that value."""
    end = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
    end.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 64 << 20)
    if field:
        code = bytearray(struct.pack(
            "HBBI" * 4, 0x20, 0, 0, field, 0x15, 0, 1, value,
            0x06, 0, 0, 1 << 16, 0x06, 0, 0, 0))
        end.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER,
                       struct.pack("HP", 4, address_of(code)))
    end.bind((NAME, ETH_P_IP))
    end.settimeout(20)
    return end


def _which_gets(ends, far, packet):
    os.write(far, packet)
    [end] = select(ends, [], [], 20)[0]
    assert end.recv(2000) == packet
    return ends.index(end)


def _queue_of(far, packet):
    return _which_gets([_socket(QUEUE, 1), _socket(QUEUE, 2)], far, packet)


def two_flows_are_on_two_cpus_with_their_hashes():
    far, flows = _netdev(), _flow_of_each_queue()
    by_cpu = [_socket(CPU, cpu) for cpu in (0, 1)]
    cpus = [{_which_gets(by_cpu, far, _udp(flow)) for _ in range(20)}
            for flow in flows]
    assert cpus in ([{0}, {1}], [{1}, {0}])

    for queue, flow in enumerate(flows):
        assert _queue_of(far, _udp(flow)) == queue
        _which_gets([_socket(HASH, _hash(flow))], far, _udp(flow))
    sh(f"ethtool -N {NAME} rx-flow-hash udp4 sd")
    assert "L4" not in _ethtool(f"-n {NAME} rx-flow-hash udp4")
    _which_gets([_socket(HASH, _toeplitz(ADDRESSES))], far, _udp(0))
    assert "Invalid" in _ethtool(f"-N {NAME} rx-flow-hash tcp4 sd 2>&1")
    sh(f"ethtool -K {NAME} rxhash off")
    _which_gets([_socket(HASH, 0)], far, _udp(0))


def ethtool_sets_the_count_and_the_table():
    far, flows = _netdev(), _flow_of_each_queue()

    def counts():
        return re.findall(r"Combined:\s+(\d+)", _ethtool(f"-l {NAME}"))

    def queues():
        return [_queue_of(far, _udp(flow)) for flow in flows]

    assert counts() == ["2", "2"] and KEY.hex(":") in _ethtool(f"-x {NAME}")
    sh(_rss_command("weight 0 1"))
    assert queues() == [1, 1]
    write_file(f"{pci_folder(1)}/reset", "1")
    until(lambda: "state UP" in os.popen(f"ip link show {NAME}").read())
    assert queues() == [1, 1]
    for count in 1, 3:
        sh(f"! ethtool -L {NAME} combined {count} 2>/dev/null")
    sh(f"! {_rss_command('hfunc xor')} 2>/dev/null")

    sh(_rss_command("default"))
    sh(f"ethtool -L {NAME} combined 1")
    assert counts() == ["2", "1"] and queues() == [0, 0]
    set_up(NAME, False)
    sh(f"ethtool -L {NAME} combined 2")
    set_up(NAME)
    assert queues() == [0, 1]

    sh("ip link add link ilkn1 name ilkn1.2 numtxqueues 1 type ilkn && "
       "ip link add link ilkn1 name ilkn1.3 type ilkn mode raw")
    for name in "ilkn1.2", "ilkn1.3":
        assert os.listdir(f"/sys/class/net/{name}/queues").count("rx-1") == 0


def flows_stay_in_order_and_gaps_are_counted():
    sh("ilknctl channel set ilkn1 1 max-packet 2000")
    far, flows, rounds = _netdev(), 16, 100
    set_rings(NAME, 64)
    end = _socket()
    for number in range(rounds):
        for flow in range(flows):
            os.write(far, _udp(flow, number, 60 + 90 * flow))
        if number % 10 == 5:
            os.write(far, _udp(number, 0, 2001))

    numbers = defaultdict(list)
    for _ in range(flows * rounds):
        flow, number = struct.unpack_from(">HH", end.recv(2000), 42)
        numbers[flow].append(number)
    assert numbers == {flow: list(range(rounds)) for flow in range(flows)}
    until(lambda: statistic(NAME, "rx_packets") == flows * rounds)
    set_up(NAME, False)
    totals = counters(reader(1))
    assert (totals["rx_gaps"], totals["rx_overflows"]) == (rounds // 10, 0)


def each_cpu_sends_tcp_on_its_own_queue(knocks):
    def sent():
        return [int(count) for count in re.findall(r"Sent (\d+)", os.popen(
            "tc -s class show dev ilkn0.1").read())[:2]]

    sh("""ip netns add far && ip link add link ilkn0 name ilkn0.1 type ilkn &&
        echo 1 > /proc/sys/net/ipv6/conf/ilkn0.1/disable_ipv6 &&
        ip link add link ilkn1 name ilkn1.1 netns far type ilkn &&
        ip address add 10.9.0.1/24 dev ilkn0.1 && ip link set ilkn0.1 up &&
        ip -n far address add 10.9.0.2/24 dev ilkn1.1 &&
        ip -n far link set ilkn1.1 up && ping -c 1 -w 15 10.9.0.2""")
    used = []
    for cpu in 0, 1:
        def knock():
            os.sched_setaffinity(0, [cpu])
            for _ in range(knocks):
                socket.socket().connect_ex(("10.9.0.2", 9))

        before = sent()
        in_child(knock)()
        used.append([after - earlier > knocks * 54
                     for earlier, after in zip(before, sent())])
    assert sorted(used) == [[False, True], [True, False]]


def a_sender_that_changes_cpu_stays_in_order():
    name = add_pair(1)[0]
    set_up(name)
    end, frames = packet_socket(name), [frame(number) for number in range(99)]
    # The far end is XOFF, so they all wait.
    for number, packet in enumerate(frames):
        os.sched_setaffinity(0, [number // 3 % 2])
        end.send(packet)
    far = reader(1)
    assert [read(far) for _ in frames] == frames


def xdp_and_sockets_work_on_each_queue():
    far, flows = _netdev(), _flow_of_each_queue()
    echoes = reader(1, port=0)
    link = attach(NAME, verdict(TX))
    for flow in flows:
        os.write(far, _udp(flow))
        assert read(echoes) == _udp(flow)
    os.close(link)

    # A program that binds only to the first queue gets every flow.
    sockets = [Xsk(NAME)]
    assert [_queue_of(far, _udp(flow)) for flow in flows] == [0, 0]
    sockets.append(Xsk(NAME, queue=1))
    attach(NAME, to_socket(*sockets))
    for xsk, flow in zip(sockets, flows):
        for index in range(100):
            xsk.fill.put(index * FRAME)
        got = []
        os.write(far, _udp(flow))
        until(lambda: xsk.kick() or got.extend(xsk.rx.take()) or got)
        [(at, length, _)] = got
        assert xsk.memory[at:at + length] == _udp(flow)
        xsk.tx.put(at, length, 0)
        xsk.kick()
        assert read(echoes) == _udp(flow)
    sh(f"! ethtool -L {NAME} combined 1 2>/dev/null")


def xdp_takes_several_buffers():
    names, others = add_pair(1), add_pair(2)
    for name in names + others:
        set_mtu(name, 9000)
        set_up(name)
    near, far, other = map(packet_socket, (*names, others[0]))
    fails(EINVAL, attach, NAME, verdict(PASS))
    # More than a ring, with lengths either side of each buffer's end
    frames = [frame(number, 14) + os.urandom(length) for number, length
              in enumerate([*range(3400, 3560), *range(6900, 7100), 8990])]
    # Linux 6.1 redirects no such frame to a device.
    redirects = not os.uname().release.startswith("6.1.")
    for code, sink in [(verdict(PASS), far), (verdict(TX), near),
                       *redirects * [(to_device(others[1]), other)]]:
        link = attach(NAME, strip(6) + code, several_buffers=True)
        for start in range(0, len(frames), 20):
            for packet in frames[start:start + 20]:
                near.send(b"prefix" + packet)
            for packet in frames[start:start + 20]:
                assert sink.recv(10000) == packet
        fails(EINVAL, set_mtu, NAME, 65000)
        os.close(link)
    counts = ethtool_stats(NAME)
    assert counts["rx_xdp_tx"] == len(frames)
    assert counts["rx_xdp_redirect"] == redirects * len(frames)
