# SPDX-License-Identifier: GPL-2.0
"""Inside the guest: the measurements that need more than one command."""

import json
import os
import re
import signal
import sys
import time

from channel_files import sh, write_file
from netdevs import set_up

CHANNELS = range(1, 65)
WARM_UP = 0.3


def _text(path):
    with open(path) as file:
        return file.read()


def _received():
    """Packets that drivers have handed to the stack, and when."""
    lines = _text("/proc/net/softnet_stat").splitlines()
    return sum(int(line.split()[0], 16) for line in lines), time.monotonic()


def small_packets(card, seconds):
    """They are for another host, so the stack drops them at once."""
    write_file("/proc/net/pktgen/kpktgend_0", f"add_device {card}\n")
    for setting in ("count 0", "pkt_size 60", "dst 10.9.9.9",
                    "flag NO_TIMESTAMP", "dst_mac 02:00:00:00:00:09"):
        write_file(f"/proc/net/pktgen/{card}", setting + "\n")
    sender = os.fork()
    if not sender:
        write_file("/proc/net/pktgen/pgctrl", "start\n")
        os._exit(0)

    time.sleep(WARM_UP)
    first, start = _received()
    time.sleep(float(seconds))
    last, end = _received()
    os.kill(sender, signal.SIGKILL)
    os.waitpid(sender, 0)
    write_file("/proc/net/pktgen/kpktgend_0", "rem_device_all\n")
    return (last - first) / (end - start)


def _free_kib():
    """Free pages also wait in lists for each CPU."""
    time.sleep(1)
    write_file("/proc/sys/vm/stat_refresh", "1")
    pages = re.findall(r"(?:pages free|count:) +(\d+)",
                       _text("/proc/zoneinfo"))
    return sum(map(int, pages)) * 4


def _cost(action, count=len(CHANNELS)):
    before = _free_kib()
    action()
    return (before - _free_kib()) / count


def _open_files(port, flags):
    return [os.open(f"/dev/ilkn{port}/ch{channel}", os.O_RDWR | flags)
            for channel in CHANNELS]


def _slab_kib():
    """Bytes in live objects, which a freed one lowers at once."""
    time.sleep(1)
    for cache in os.listdir("/sys/kernel/slab"):
        write_file(f"/sys/kernel/slab/{cache}/shrink", "1")
    rows = [line.split() for line in _text("/proc/slabinfo").splitlines()[2:]]
    return sum(int(row[1]) * int(row[3]) for row in rows) / 1024


def memory():
    sh("ilknctl node del ilkn1 65-255")
    before = _slab_kib()
    sh("ilknctl node add ilkn1 65-255")
    node = (_slab_kib() - before) / 191

    names = [f"ilkn0.{64 + channel}" for channel in CHANNELS]
    write_file("/tmp/batch", "".join(
        f"link add link ilkn0 name {name} type ilkn\n" for name in names))
    return {
        "unused, with its node": node,
        "file, both ways": _cost(lambda: _open_files(0, 0)),
        "O_DIRECT, both ways": _cost(lambda: _open_files(1, os.O_DIRECT)),
        "netdev, down": _cost(lambda: sh("ip -batch /tmp/batch")),
        "more when it is up": _cost(lambda: list(map(set_up, names)))}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
