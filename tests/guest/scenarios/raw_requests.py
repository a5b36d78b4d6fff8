# SPDX-License-Identifier: GPL-2.0
"""Inside the guest: netlink and ethtool requests, byte by byte.

Tools would not send most of these, and take seconds to start.
"""

import ctypes
import fcntl
import os
import socket
import struct

# uapi/ilkn_netlink.h
(LINK_GET, LINK_SET, LINK_CHANGE_NTF, LINK_DEL_NTF, SETUP_GET, STATS_GET,
 DIAGNOSE, CHANNEL_GET, CHANNEL_CHANGE_NTF, CHANNEL_DISCARD, NODE_ADD,
 NODE_DEL, SNAPSHOT_START, SNAPSHOT_GET) = range(1, 15)
A_PORT, A_SETTINGS, A_DEFAULTS, A_TX_CALENDAR = 1, 7, 10, 11
A_CHANNEL_SETTINGS, A_COUNTER, A_CHANNEL = 15, 17, 19
SETTING_METAFRAME, SETTING_TX_MODE, SETTING_TX_LANE_MAP = 2, 6, 23
# uapi/ilkn.h
ILKN_CHANNEL, ILKN_MODE, ILKN_FCS, ILKN_PAD = range(1, 5)

NETLINK_GENERIC, NESTED, DUMP, CREATE = 16, 0x8000, 0x300, 0x600
ERROR, DONE, REQUEST_AND_ACK = 2, 3, 5
NEWLINK, DELLINK, GETLINK = 16, 17, 18
IFNAME, LINK, LINKINFO, NET_NS_PID = 3, 5, 18, 19
EXPERIMENTAL = 0x88b5
HEADER = bytes.fromhex("020000000000 060000000000 88b5")

libc = ctypes.CDLL(None, use_errno=True)


def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def attribute(kind, payload=b""):
    return (struct.pack("HH", 4 + len(payload), kind) + payload
            + bytes(-len(payload) % 4))


def u8(kind, value):
    return attribute(kind, bytes([value]))


def u32(kind, value):
    return attribute(kind, struct.pack("I", value))


def string(kind, text):
    return attribute(kind, text.encode() + b"\0")


def nest(kind, *members):
    return attribute(kind | NESTED, b"".join(members))


def attributes(data):
    """Yield the type, with its flags, payload and padding of each."""
    while data:
        length, kind = struct.unpack_from("HH", data)
        end = length + -length % 4
        yield kind, data[4:length], data[length:end]
        data = data[end:]


def members(data):
    return {kind & ~NESTED: payload for kind, payload, _ in attributes(data)}


def request(bus, kind, payload, flags=0):
    """Return the payload of each reply, or raise the refusal."""
    replies = []
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, bus) as end:
        end.send(struct.pack("IHH8x", 16 + len(payload), kind,
                             REQUEST_AND_ACK | flags) + payload)
        while data := end.recv(65536):
            while data:
                length, kind = struct.unpack_from("IH", data)
                if kind == ERROR or kind == DONE and flags & DUMP == DUMP:
                    if code := -struct.unpack_from("i", data, 16)[0]:
                        raise OSError(code, os.strerror(code))
                    return replies
                replies.append(data[16:length])
                data = data[length + -length % 4:]


class Family:
    def __init__(self, name):
        self.number = 16
        reply, = self(3, string(2, name))
        self.number, = struct.unpack("H", members(reply)[1])

    def __call__(self, command, *parts, flags=0, reserved=0):
        header = struct.pack("BBH", command, 1, reserved)
        return [reply[4:] for reply in request(
            NETLINK_GENERIC, self.number, header + b"".join(parts), flags)]


def link_request(kind, name, *parts, up=None, flags=0):
    header = struct.pack("8xII", bool(up), up is not None)
    return request(socket.NETLINK_ROUTE, kind,
                   header + string(IFNAME, name) + b"".join(parts), flags)


def own_options(*parts):
    return nest(LINKINFO, string(1, "ilkn"), nest(2, *parts))


def add_link(name, *parts, parent="ilkn0", up=None):
    link_request(NEWLINK, name, u32(LINK, socket.if_nametoindex(parent)),
                 *(parts or [own_options()]), up=up, flags=CREATE)


def set_link(name, *parts, up=None):
    link_request(NEWLINK, name, *parts, up=up)


def link_info(name):
    reply, = link_request(GETLINK, name)
    return members(reply[16:]).get(LINKINFO)


def packet_socket(name):
    end = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
    end.bind((name, EXPERIMENTAL))
    end.settimeout(30)
    return end


def ethtool(name, *words, size=256):
    """Make the ioctl whose structure starts with words; return it after."""
    data = ctypes.create_string_buffer(struct.pack(f"{len(words)}I", *words),
                                       size)
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as end:
        fcntl.ioctl(end, 0x8946, struct.pack("16sP16x", name.encode(),
                                             ctypes.addressof(data)))
    return data.raw
