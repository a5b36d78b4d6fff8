# SPDX-License-Identifier: GPL-2.0
"""Inside the guest: an earlier driver that never stopped card b."""

import ctypes
import mmap
import os
import struct
from types import SimpleNamespace

from channel_files import (pci_folder, read, reader, until, write_file, writer)

PAGE, RING = 4096, 64
MEMORY_AND_BUS_MASTER = b"\6"


def _physical_address(page):
    address = ctypes.addressof(ctypes.c_char.from_buffer(page))
    with open("/proc/self/pagemap", "rb", buffering=0) as pagemap:
        [entry] = struct.unpack("Q", os.pread(pagemap.fileno(), 8,
                                              address // PAGE * 8))
    return (entry & (1 << 55) - 1) * PAGE


def _start_ring(folder, hw, page):
    """The page holds the descriptors, the head word and the one buffer."""
    base = _physical_address(page)
    head, buffer = base + 16 * RING, base + PAGE // 2
    page[:16 * RING] = struct.pack("<QI4x", buffer, PAGE // 2) * RING
    with open(f"{folder}/config", "r+b", buffering=0) as config:
        os.pwrite(config.fileno(), MEMORY_AND_BUS_MASTER, 4)
    with open(f"{folder}/resource0", "r+b") as bar:
        registers = memoryview(mmap.mmap(bar.fileno(), 0)).cast("I")

    ring = hw.QUEUE_BASE + hw.RX_RING_BASE
    for offset, value in [
            (hw.QUEUE_BASE + hw.QUEUE_REG_CHANNEL, 1),
            (ring + hw.RING_REG_ADDR, base & 0xffffffff),
            (ring + hw.RING_REG_ADDR + 4, base >> 32),
            (ring + hw.RING_REG_HEAD_ADDR, head & 0xffffffff),
            (ring + hw.RING_REG_HEAD_ADDR + 4, head >> 32),
            (ring + hw.RING_REG_SIZE, RING),
            (ring + hw.RING_REG_CONTROL, hw.RING_ENABLE),
            (ring + hw.RING_REG_TAIL, RING),
            (hw.REG_LINK_CONTROL, hw.LINK_ENABLE)]:
        registers[offset // 4] = value


def probe_stops_it(constants):
    folder = pci_folder(1)
    address = os.path.basename(folder)
    write_file("/sys/bus/pci/drivers/ilkn/unbind", address)
    page = mmap.mmap(-1, PAGE)
    page[:] = bytes(PAGE)
    _start_ring(folder, SimpleNamespace(**constants), page)
    tx = writer(1)
    os.write(tx, b"for the old driver")
    until(lambda: b"for the old driver" in page[:])

    write_file("/sys/bus/pci/drivers/ilkn/bind", address)
    before = page[:]
    os.write(tx, b"for the new driver")
    rx = reader(1)
    assert read(rx) == b"for the new driver"
    assert page[:] == before
