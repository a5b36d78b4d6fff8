# SPDX-License-Identifier: GPL-2.0
"""Guards tools/vm/qemu-stale-int3.inc, without which guests oops at random.

The race is too rare to wait for. Writing to the guest's memory behind QEMU's
back leaves the same state: a translated int3 that memory no longer holds.
"""

import mmap
import struct
import subprocess
import time

import pytest

MEMORY_SIZE = 16 << 20
FIRMWARE = bytes(0xfff0) + bytes.fromhex("ea00100000").ljust(16)  # jmp 0:1000
INT3, TRAPS, LAPS = 0x1003, 0x3000, 0x3004
NOP = 0x90
REAL_MODE_PROGRAM = {
    0x000c: "00110000",     # the vector of int3 is 0:1100
    0x1000: "bc0080"        # mov sp, 8000
            "cc"            # again: int3
            "66ff060430"    # inc dword [LAPS]
            "ebf8",         # jmp again
    0x1100: "66ff060030"    # inc dword [TRAPS]
            "cf",           # iret
}


def counter(memory, address):
    return struct.unpack_from("<I", memory, address)[0]


def wait_for_more_laps(memory):
    start = counter(memory, LAPS)
    while (counter(memory, LAPS) - start) % 2 ** 32 < 1000:
        time.sleep(0.001)


def test_removed_int3_stops_trapping(qemu_binary, tmp_path):
    if qemu_binary.parent.name == "qemu-local":
        pytest.skip("a tree from QEMU_SRC is built without the fix")
    (tmp_path / "firmware").write_bytes(FIRMWARE)
    with open(tmp_path / "memory", "w+b") as file:
        file.truncate(MEMORY_SIZE)
        memory = mmap.mmap(file.fileno(), 0)
    for address, code in REAL_MODE_PROGRAM.items():
        memory.seek(address)
        memory.write(bytes.fromhex(code))

    qemu = subprocess.Popen([
        qemu_binary, "-nodefaults", "-display", "none", "-bios", "./firmware",
        "-machine", "q35,accel=tcg,memory-backend=ram", "-object",
        f"memory-backend-file,id=ram,size={MEMORY_SIZE},mem-path=memory,"
        "share=on"], cwd=tmp_path)
    try:
        wait_for_more_laps(memory)
        memory[INT3] = NOP
        wait_for_more_laps(memory)
        traps = counter(memory, TRAPS)
        wait_for_more_laps(memory)
        assert counter(memory, TRAPS) == traps > 0
    finally:
        qemu.kill()
        qemu.wait()
