# SPDX-License-Identifier: GPL-2.0
"""A seeded random mix of calls and faults; see programs/misuse/.

ILKN_MISUSE_SEED chooses another mix. ILKN_MISUSE_SECONDS runs it for that
long, instead of for one round; raise --timeout to match.
"""

import json
import os
import time

import pytest

from cards import exchange, small_cards, wait_for_link

pytestmark = [pytest.mark.iommu, small_cards]

# One round, which has every kind of call
STEPS = 260
# The driver puts off a reset that is due by up to a second and a tick.
LAST_RESET_SECONDS = 2


def test_random_calls(guest):
    seed = int(os.environ.get("ILKN_MISUSE_SEED", 1))
    seconds = int(os.environ.get("ILKN_MISUSE_SECONDS", 0))
    length = f"{seconds} seconds" if seconds else f"{STEPS} steps"
    report = guest.run(f"exec misuse {seed} {length}",
                       timeout=seconds + 300).stdout
    print(report)

    # Calls that are all turned away at the door would prove nothing.
    for kind, outcomes in json.loads(report).items():
        assert outcomes["ok"] > sum(outcomes.values()) / 10, kind

    time.sleep(LAST_RESET_SECONDS)
    wait_for_link(guest)
    for source in (0, 1):
        exchange(guest, range(8), count=10, source=source)
