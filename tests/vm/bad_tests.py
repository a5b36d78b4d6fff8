# SPDX-License-Identifier: GPL-2.0
"""Run only by test_detection.py, which expects most of these to fail."""

import time

import pytest

pytestmark = pytest.mark.kernels("6.1")

# The card's registers take only whole words.
READ_ONE_BYTE = """
import mmap, os
bar = os.open("/sys/bus/pci/devices/0000:01:00.0/resource0", os.O_RDONLY)
mmap.mmap(bar, 4096, prot=mmap.PROT_READ)[1]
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
    guest.run("rmmod ilkn; python3 -S", input=READ_ONE_BYTE)
