# SPDX-License-Identifier: GPL-2.0
"""Inside a guest of 256 MiB: asking the driver for more than there is."""

import os
from errno import ENOBUFS, ENOMEM

from channel_files import (fails, in_child, read, reader, sh, until,
                           write_file, writer)
from mapped_rings import PAGE, address_of, create, private_memory
from netdevs import rx_ring_size, set_rings, set_up
from raw_requests import checked, libc

CHANNELS = 1024
NOBODY = 65534
QUEUE = 64 * PAGE
KIB = 1024
MCL_CURRENT = 1


def _field(path, name):
    with open(path) as file:
        return next(int(line.split()[1]) for line in file
                    if line.split()[0] == name)


def _available():
    write_file("/proc/sys/vm/stat_refresh", "1")
    return _field("/proc/meminfo", "MemAvailable:") * KIB


def _until_refused(code, attempt, numbers):
    """Return the first number for which the attempt failed."""
    for number in numbers:
        try:
            attempt(number)
        except OSError as error:
            assert error.errno == code, error
            return number
    raise AssertionError("nothing was refused")


def _write_and_close(number, packets):
    fd = writer(number)
    for packet in packets:
        os.write(fd, packet)
    os.close(fd)


def closed_writers_keep_only_their_data():
    sh("ilknctl set ilkn0 multi-use channel && "
       f"ilknctl calendar set ilkn0 per-channel 0-{CHANNELS - 1} && "
       f"ilknctl node add ilkn0 256-{CHANNELS - 1} && chmod 666 /dev/ilkn0/*")
    before = _available()

    def echo_on_each():
        os.setuid(NOBODY)
        for number in range(CHANNELS):
            _write_and_close(number, [b"x\n"])

    in_child(echo_on_each)()
    # A page of data, a page of descriptors, and the structures around them
    assert before - _available() < CHANNELS * 5 * PAGE


def closed_writers_have_a_limit_and_lose_nothing():
    packets = [bytes([number]) * (QUEUE // 4) for number in range(4)]
    limit = _field("/proc/meminfo", "MemTotal:") * KIB // 8
    refused = _until_refused(
        ENOBUFS, lambda number: _write_and_close(number, packets), range(256))
    # Each has a page more, for the packets' lengths.
    assert refused == limit // (QUEUE + PAGE)
    os.close(writer(refused, port=1))
    sh(f"ilknctl perf send ilkn0 {refused} copy 2>&1 | grep -q 'writers hold'")

    for number in 0, refused - 1:
        rx = reader(number)
        assert [read(rx) for _ in packets] == packets
    until(lambda: not os.system(f": 2>/dev/null >/dev/ilkn0/ch{refused}"))


def open_files_leave_the_host_room():
    places = [(number, port) for port in (0, 1) for number in range(256)]
    sh("ip link set ilkn0 up && ethtool -G ilkn0 rx 8192")
    files = []
    _until_refused(ENOMEM, lambda place: files.append(
        reader(place[0], port=place[1])), places[1:])
    assert len(files) > 32
    sh("ilknctl show >/dev/null && head -c 8M /dev/zero | sort >/dev/null")


def large_rings_leave_the_host_room():
    def bring_up(number):
        sh(f"ip link add link ilkn0 name ilkn0.{number} type ilkn")
        set_rings(f"ilkn0.{number}", 8192)
        set_up(f"ilkn0.{number}")

    refused = _until_refused(ENOMEM, bring_up, range(1, 16))
    assert refused > 1
    name = f"ilkn0.{refused}"
    set_rings(name, 64)
    set_up(name)
    fails(ENOMEM, set_rings, name, 8192)
    assert rx_ring_size(name) == 64
    sh("head -c 8M /dev/zero | sort >/dev/null")


def a_files_memory_is_charged_to_its_cgroup():
    group = "/tmp/cgroup/files"
    sh("mkdir /tmp/cgroup && mount -t cgroup2 none /tmp/cgroup && "
       f"echo +memory >/tmp/cgroup/cgroup.subtree_control && mkdir {group}")

    def charged():
        with open(f"{group}/memory.current") as file:
            return int(file.read())

    def in_the_cgroup():
        # Or Python's own page fault in the full cgroup would be an OOM kill.
        checked(libc.mlockall(MCL_CURRENT))
        write_file(f"{group}/cgroup.procs", "0")
        memory = private_memory(PAGE)
        before = charged()
        for number in range(16):
            create(writer(number, os.O_DIRECT), 0, 16384, address_of(memory),
                   PAGE)
        assert charged() - before > 16 * 16384 * 32

        write_file(f"{group}/memory.max", str(charged() + 16 * QUEUE))
        assert _until_refused(ENOMEM, reader, range(64)) <= 16
        os.closerange(3, 100)

    try:
        in_child(in_the_cgroup)()
        assert _field(f"{group}/memory.events", "oom_kill") == 0
    finally:
        sh(f"rmdir {group}; umount /tmp/cgroup")
