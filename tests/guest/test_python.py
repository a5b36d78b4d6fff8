# SPDX-License-Identifier: GPL-2.0
"""The Python module, as a guest finds it."""

import pytest

from cards import SCENARIOS, bind, unbind, wait_for_link
from harness.contract import hw

pytestmark = [pytest.mark.any_kernel, pytest.mark.all_channels]


def run(guest, scenario, prefix=""):
    """Unlike run_scenario(), this lets Python search its usual folders."""
    guest.run(f"cd '{SCENARIOS}'; {prefix} /usr/bin/python3 -c "
              f"'import python_module; python_module.{scenario}()'",
              timeout=300)


def test_one_channel(guest):
    run(guest, "one_channel")


def test_batches(guest):
    run(guest, "batches")


def test_merge_with_a_stalled_consumer_and_the_usual_memlock(guest):
    guest.run("ilknctl set ilkn1 xon-level 4096 xoff-level 8192")
    wait_for_link(guest)
    run(guest, "thirty_two_channels",
        "ulimit -l 8192; setpriv --bounding-set=-ipc_lock")


def test_merge_without_numbers_until_the_card_goes(guest):
    guest.run(unbind("b"))
    guest.fault("b", f"stuck={hw.REG_CAP_FEATURES}:{hw.FEATURE_CLOCK}")
    guest.run(bind("b"))
    wait_for_link(guest)
    run(guest, "no_numbers_and_then_no_card")
