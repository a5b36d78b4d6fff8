# SPDX-License-Identifier: GPL-2.0
"""Inside the debug guest: each allocation of an operation fails in turn."""

import ctypes
import fcntl
import itertools
import os
import socket
import struct
import time

from channel_files import pci_folder, sh, write_file

DEBUG = "/sys/kernel/debug"
DRIVER = "/sys/bus/pci/drivers/ilkn"
SIOCSIFFLAGS, SIOCETHTOOL, ETHTOOL_SRINGPARAM = 0x8914, 0x8946, 0x11


def _fail_each(operation, undo):
    """Return how often operation failed. It ends having succeeded."""
    control = os.open("/proc/thread-self/fail-nth", os.O_RDWR)
    failures = 0
    for nth in itertools.count(1):
        os.pwrite(control, b"%d" % nth, 0)
        try:
            operation()
            worked = True
        except OSError:
            worked = False
        left = int(os.pread(control, 20, 0))
        os.pwrite(control, b"0", 0)
        if left:
            assert worked
            return failures
        if worked:
            undo()
        failures += not worked


def probe_open_and_changes_unwind():
    for kind in ("failslab", "fail_page_alloc"):
        write_file(f"{DEBUG}/{kind}/verbose", "0")
        write_file(f"{DEBUG}/{kind}/ignore-gfp-wait", "N")
    write_file(f"{DEBUG}/fail_page_alloc/min-order", "0")
    write_file(f"{DEBUG}/fail_page_alloc/ignore-gfp-highmem", "N")

    # Two rings of 64 pages. The checkers' own allocations shift the count.
    files = []
    assert _fail_each(
        lambda: files.append(os.open("/dev/ilkn0/ch1", os.O_RDWR)),
        lambda: os.close(files.pop())) > 64
    os.close(files.pop())

    any_socket = socket.socket()

    def set_flags(flags):
        fcntl.ioctl(any_socket, SIOCSIFFLAGS,
                    struct.pack("16sH22x", b"ilkn0", flags))

    def set_rings(size):
        request = ctypes.create_string_buffer(
            struct.pack("I16xI8xI", ETHTOOL_SRINGPARAM, size, size))
        fcntl.ioctl(any_socket, SIOCETHTOOL, struct.pack(
            "16sP16x", b"ilkn0", ctypes.addressof(request)))

    sh("echo 1 > /proc/sys/net/ipv6/conf/ilkn0/disable_ipv6")
    set_rings(64)
    assert _fail_each(lambda: set_flags(1), lambda: set_flags(0)) > 3
    assert _fail_each(lambda: set_rings(128), lambda: set_rings(64)) > 3
    set_flags(0)

    address = os.path.basename(pci_folder(0)).encode()
    bind, unbind = (os.open(f"{DRIVER}/{name}", os.O_WRONLY)
                    for name in ("bind", "unbind"))
    os.write(unbind, address)
    assert _fail_each(lambda: os.write(bind, address),
                      lambda: os.write(unbind, address)) > 20

    # It reports only what is 5 s old, and unreferenced in two scans.
    time.sleep(5)
    for _ in range(2):
        write_file(f"{DEBUG}/kmemleak", "scan")
    with open(f"{DEBUG}/kmemleak") as report:
        leaks = report.read()
    assert not leaks, leaks
