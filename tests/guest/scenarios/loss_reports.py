# SPDX-License-Identifier: GPL-2.0
"""Inside the guest: "ethtool -S" on each SIGUSR1, which starts no program."""

import json
import signal

from netdevs import ethtool_stats


def serve(*names):
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    print("ready", flush=True)
    while signal.sigwait([signal.SIGUSR1]):
        print(json.dumps([ethtool_stats(name) for name in names]), flush=True)
