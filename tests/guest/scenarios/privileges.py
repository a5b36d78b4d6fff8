# SPDX-License-Identifier: GPL-2.0
"""Inside the guest: what a user, or root of a user namespace, cannot do."""

import os
import socket
import stat
import struct
from errno import EACCES, ENODEV, EOPNOTSUPP, EPERM

import raw_requests as raw
from channel_files import (GET_INFO, fails, get, in_child, pci_folder, polled,
                           read, reader, write_file, writer)
from raw_requests import checked, ethtool, libc, nest, string, u8, u32

NOBODY = 65534
NEW_USER, NEW_NET = 0x10000000, 0x40000000
SET_DUMPABLE = 4
PORT = u32(raw.A_PORT, 0)
NEWNSID, NSID, NS_FD, LINK_NETNSID = 88, 1, 3, 37
HOST_NSID = 1

SELF_TEST, OFFLINE, FAILED = 0x1a, 1, 2
GET_FEATURES, SET_FEATURES = 0x3a, 0x3b
# ethtool's ioctls that change a netdev alone: rings, moderation, flags
OWN_SETTINGS = (0x11, 0, 0, 0, 0, 64, 0, 0, 64), (0x0f, 10), (0x28, 2)
# Those for a whole card: speed, EEPROM, renegotiation, pause, LED, reset
# and FEC
CARD_SETTINGS = ((0x02,), (0x0c,), (0x09,), (0x13,), (0x1c, 1),
                 (0x34, 2 ** 32 - 1), (0x51,))
DEVLINK_DIAGNOSE = 55
# Reload; set, recover and test a health reporter; flash
DEVLINK_CHANGES = 37, 53, 54, 73, 58


def _become(namespaces):
    """Real root would still own the files in /dev and /sys."""
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
    if namespaces:
        checked(libc.prctl(SET_DUMPABLE, 1, 0, 0, 0))
        checked(libc.unshare(namespaces))
        write_file("/proc/self/uid_map", f"0 {NOBODY} 1")
        assert os.getuid() == 0


class _Host:
    """A port with a packet that waits on channel 2, and no node 7."""

    def __init__(self):
        write_file("/proc/sys/net/ipv6/conf/default/disable_ipv6", "1")
        self.family = raw.Family("ilkn")
        self.devlink = raw.Family("devlink")
        self.ethtool = raw.Family("ethtool")
        self.card = pci_folder(0)
        self.namespace = os.open("/proc/self/ns/net", os.O_RDONLY)
        self.node = os.stat("/dev/ilkn0/ch4").st_rdev
        raw.add_link("ilkn0.1")
        self.family(raw.NODE_DEL, PORT, u32(raw.A_CHANNEL, 7))
        tx = writer(2)
        os.write(tx, b"waiting")
        os.close(tx)
        self.changes = (
            (raw.SNAPSHOT_START, b""),
            (raw.LINK_SET, nest(raw.A_SETTINGS,
                                u32(raw.SETTING_METAFRAME, 1024))),
            (raw.CHANNEL_DISCARD, u32(raw.A_CHANNEL, 2)),
            (raw.NODE_ADD, u32(raw.A_CHANNEL, 7)),
            (raw.NODE_DEL, u32(raw.A_CHANNEL, 6)))
        self.before = self.state()

    def state(self):
        stats, = self.family(raw.STATS_GET, PORT)
        upsets = [counter for _, counter, _ in raw.attributes(stats)
                  if b"resets" in counter or b"link_losses" in counter]
        assert len(upsets) == 2
        return (self.family(raw.SETUP_GET, PORT, flags=raw.DUMP), upsets,
                sorted(os.listdir("/dev/ilkn0")))

    def check_untouched(self):
        assert self.state() == self.before
        assert read(reader(2)) == b"waiting"

    def ask_devlink(self, command):
        self.devlink(command, string(1, "pci"),
                     string(2, os.path.basename(self.card)),
                     string(115, "link"))

    def loop_back(self, name):
        """By netlink; the reply names the features that were not set."""
        bit = nest(1, string(2, "loopback"), raw.attribute(3))
        reply, = self.ethtool(12, nest(1, string(2, name)),
                              nest(3, nest(3, bit)))
        return b"loopback" not in raw.members(reply)[3]

    def refuse_the_card(self):
        for command, part in self.changes:
            fails(EPERM, self.family, command, PORT, part)
        fails(EPERM, lambda: self.family(raw.SNAPSHOT_GET, PORT,
                                         flags=raw.DUMP))
        for command in (DEVLINK_DIAGNOSE, *DEVLINK_CHANGES):
            fails(EPERM, self.ask_devlink, command)
        for name in ("reset", "remove", "config", "resource0",
                     "driver/unbind"):
            fails(EACCES, os.open, f"{self.card}/{name}", os.O_WRONLY)
        for mode in (os.O_RDONLY, os.O_WRONLY, os.O_ACCMODE):
            fails(EACCES, os.open, "/dev/ilkn0/ch4", mode)
        fails(EPERM, os.mknod, "/tmp/ch4", stat.S_IFCHR | 0o600, self.node)


def _refuse_the_hosts_netdevs(host):
    fails(EPERM, raw.add_link, "ilkn0.4")
    fails(EPERM, raw.link_request, raw.DELLINK, "ilkn0.1")
    fails(EPERM, raw.set_link, "ilkn0.1",
          raw.own_options(u8(raw.ILKN_FCS, 1)))
    for name in ("ilkn0", "ilkn0.1"):
        fails(EPERM, lambda: raw.set_link(name, up=True))
        fails(EPERM, raw.set_link, name, u32(raw.NET_NS_PID, os.getpid()))
        fails(EPERM, raw.packet_socket, name)
        fails(EPERM, host.loop_back, name)
        for words in (*OWN_SETTINGS, *CARD_SETTINGS, (SELF_TEST, OFFLINE)):
            fails(EPERM, ethtool, name, *words)


def _use_the_given_node():
    tx = writer(3)
    assert struct.unpack("4I", get(tx, GET_INFO, 16))[1:3] == (0, 3)
    os.write(tx, b"given")


def users_change_nothing_and_reach_only_their_nodes():
    host = _Host()
    os.chown("/dev/ilkn0/ch3", NOBODY, NOBODY)
    rx = reader(3)

    for namespaces in (0, NEW_USER):
        def attempt():
            _become(namespaces)
            host.refuse_the_card()
            _refuse_the_hosts_netdevs(host)
            _use_the_given_node()

        in_child(attempt)()
        assert read(rx) == b"given"
    host.check_untouched()

    # A copy of a node dies with it, and no minor leads past the card.
    for channel in (7, 8, 65535, 2 << 16):
        os.mknod(f"/tmp/{channel}", stat.S_IFCHR | 0o600,
                 os.makedev(os.major(host.node), channel))
        fails(ENODEV, os.open, f"/tmp/{channel}", os.O_RDWR)

    # Only privilege was lacking.
    for command, part in host.changes:
        host.family(command, PORT, part)
    host.ask_devlink(DEVLINK_DIAGNOSE)
    assert host.loop_back("ilkn0") and host.state() != host.before


def _refuse_other_channels(host, name):
    fails(EPERM, lambda: raw.add_link("ilkn0.4", parent=name))
    fails(EPERM, lambda: raw.link_request(
        raw.NEWLINK, "ilkn1.4", u32(raw.LINK, host.other_port),
        u32(LINK_NETNSID, HOST_NSID), raw.own_options(), flags=raw.CREATE))
    fails(EOPNOTSUPP, raw.set_link, name,
          raw.own_options(u32(raw.ILKN_CHANNEL, 4)))


def _refuse_the_link(host, name):
    for words in CARD_SETTINGS:
        fails(EOPNOTSUPP, ethtool, name, *words)
    for flags, refused in ((0, 3), (OFFLINE, 4)):
        result = struct.unpack_from("4xI8x4Q", ethtool(name, SELF_TEST, flags))
        assert result[0] & FAILED and result[1:].count(EPERM) == refused
    assert not host.loop_back(name)
    # Every feature that can change, by the ioctl
    can_change = struct.unpack_from("8xI12xI", ethtool(name, GET_FEATURES, 2))
    ethtool(name, SET_FEATURES, 2, *(can_change[i] for i in (0, 0, 1, 1)))


def _be_tenant(host, name, line):
    _become(NEW_USER | NEW_NET)
    raw.request(socket.NETLINK_ROUTE, NEWNSID,
                bytes(4) + u32(NSID, HOST_NSID) + u32(NS_FD, host.namespace))
    line.send(b"ready")
    line.recv(1)

    host.refuse_the_card()
    _refuse_other_channels(host, name)
    _refuse_the_link(host, name)

    # The netdev is its own, but a new name is not a new channel.
    for words in OWN_SETTINGS[:2]:
        ethtool(name, *words)
    raw.request(socket.NETLINK_ROUTE, raw.NEWLINK,
                struct.pack("4xI8x", socket.if_nametoindex(name))
                + string(raw.IFNAME, "ilkn0.4"))
    write_file("/proc/sys/net/ipv6/conf/ilkn0.4/disable_ipv6", "1")
    raw.set_link("ilkn0.4", up=True)
    end = raw.packet_socket("ilkn0.4")
    end.send(raw.HEADER + b"tenant")
    assert end.recv(100) == raw.HEADER + b"host"

    # A refused wish for loopback must not come true with root's next change.
    line.send(b"done")
    line.recv(1)


def _update_features_in(pid):
    checked(libc.setns(os.open(f"/proc/{pid}/ns/net", os.O_RDONLY), NEW_NET))
    ethtool("ilkn0.4", 0x19, 0)  # ETHTOOL_SSG


def tenants_get_one_channel_and_not_the_link():
    host = _Host()
    host.other_port = socket.if_nametoindex("ilkn1")
    bystander, other = reader(4), writer(4, port=1)
    os.write(other, raw.HEADER + b"for channel 4")

    for name, channel in (("ilkn0.1", 1), ("ilkn0", 0)):
        rx, tx = reader(channel), writer(channel, port=1)
        line, far_end = socket.socketpair()
        tenant = in_child(lambda: _be_tenant(host, name, far_end))
        far_end.close()
        assert line.recv(10) == b"ready"
        raw.set_link(name, u32(raw.NET_NS_PID, tenant.pid))
        line.send(b"x")

        def answer():
            assert read(rx) == raw.HEADER + b"tenant"
            os.write(tx, raw.HEADER + b"host")

        peer = in_child(answer)
        assert line.recv(10) == b"done"
        peer()
        in_child(lambda: _update_features_in(tenant.pid))()
        line.send(b"x")
        tenant()

    assert not polled(bystander)
    assert read(reader(4, port=0)) == raw.HEADER + b"for channel 4"
    host.check_untouched()
