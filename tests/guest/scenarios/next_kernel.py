# SPDX-License-Identifier: GPL-2.0
"""Inside the guest: kexec, without a package that would alter the host."""

import ctypes
import os

SYS_KEXEC_FILE_LOAD = 320
LINUX_REBOOT_CMD_KEXEC = 0x45584543

libc = ctypes.CDLL(None, use_errno=True)


def _check(result):
    assert result == 0, os.strerror(ctypes.get_errno())


def load(image, initramfs):
    with open("/proc/cmdline", "rb") as file:
        arguments = file.read().strip() + b"\0"
    _check(libc.syscall(SYS_KEXEC_FILE_LOAD, os.open(image, os.O_RDONLY),
                        os.open(initramfs, os.O_RDONLY),
                        ctypes.c_ulong(len(arguments)), arguments,
                        ctypes.c_ulong(0)))


def start():
    _check(libc.reboot(LINUX_REBOOT_CMD_KEXEC))
