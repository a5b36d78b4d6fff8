# SPDX-License-Identifier: GPL-2.0
"""Inside the guest: driving a netdev without starting a program."""

import fcntl
import socket
import struct
from array import array

from channel_files import sh, write_file

PROTOCOL = 0x88b5
SIOCSIFFLAGS, SIOCSIFMTU, SIOCETHTOOL = 0x8914, 0x8922, 0x8946
ETHTOOL_GRINGPARAM, ETHTOOL_SRINGPARAM = 0x10, 0x11
ETHTOOL_GSTRINGS, ETHTOOL_GSTATS, ETH_SS_STATS = 0x1b, 0x1d, 1
SO_SNDBUFFORCE, SO_RCVBUFFORCE = 32, 33

_control = socket.socket()


def _request(name, code, layout, value):
    fcntl.ioctl(_control, code,
                struct.pack(f"16s{layout}", name.encode(), value).ljust(40))


def set_up(name, up=True):
    _request(name, SIOCSIFFLAGS, "H", up)


def set_mtu(name, mtu):
    _request(name, SIOCSIFMTU, "i", mtu)


def set_rings(name, size):
    rings = array("I", [ETHTOOL_SRINGPARAM, 0, 0, 0, 0, size, 0, 0, size])
    _request(name, SIOCETHTOOL, "P", rings.buffer_info()[0])


def rx_ring_size(name):
    rings = array("I", [ETHTOOL_GRINGPARAM] + [0] * 8)
    _request(name, SIOCETHTOOL, "P", rings.buffer_info()[0])
    return rings[5]


def ethtool_stats(name):
    names = array("I", [ETHTOOL_GSTRINGS, ETH_SS_STATS, 0] + [0] * 8 * 500)
    _request(name, SIOCETHTOOL, "P", names.buffer_info()[0])
    values = array("Q", [ETHTOOL_GSTATS] + [0] * names[2])
    _request(name, SIOCETHTOOL, "P", values.buffer_info()[0])
    return {text.rstrip(b"\0").decode(): value for [text], value
            in zip(struct.iter_unpack("32s", names[3:]), values[1:])
            } | {counter: statistic(name, counter)
                 for counter in ("tx_dropped", "rx_dropped")}


def statistic(name, counter):
    with open(f"/sys/class/net/{name}/statistics/{counter}") as file:
        return int(file.read())


def add_pair(channel):
    """Make a channel's netdev on each card: down, silent, and free of BQL."""
    names = [f"ilkn{port}.{channel}" for port in (0, 1)]
    for port, name in enumerate(names):
        sh(f"ip link add link ilkn{port} name {name} type ilkn")
        write_file(f"/proc/sys/net/ipv6/conf/{name}/disable_ipv6", "1")
        write_file(f"/sys/class/net/{name}/queues/tx-0/byte_queue_limits/"
                   "limit_min", "100000000")
    return names


def packet_socket(name):
    end = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
    for option in (SO_SNDBUFFORCE, SO_RCVBUFFORCE):
        end.setsockopt(socket.SOL_SOCKET, option, 64 << 20)
    end.bind((name, PROTOCOL))
    end.settimeout(20)
    return end


def clear_error(end):
    """A socket hears once that its netdev has been down."""
    end.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)


def frame(number, length=60):
    return struct.pack(">12sHI", b"\2" * 12, PROTOCOL, number).ljust(length)
