# SPDX-License-Identifier: GPL-2.0
"""Run only by test_detection.py, which expects most of these to fail."""

import time

import pytest

pytestmark = pytest.mark.kernels("6.1")

# QEMU logs a read of the HPET's registers where there is none.
READ_MISSING_REGISTER = """
import mmap, os
hpet = mmap.mmap(os.open("/dev/hpet", os.O_RDONLY), 4096, prot=mmap.PROT_READ)
hpet[1]
"""


@pytest.mark.timeout(0.1)
def test_overruns_its_limit():
    time.sleep(60)


def test_skips():
    pytest.skip("the reason for skipping")


def test_does_no_harm(guest):
    guest.run("true")


def test_makes_the_kernel_print_a_trace(guest):
    guest.run("echo l >/proc/sysrq-trigger")


def test_misuses_a_device(guest):
    guest.run("python3 -S", input=READ_MISSING_REGISTER)
