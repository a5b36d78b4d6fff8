# SPDX-License-Identifier: GPL-2.0
"""The kernel's tests against channel netdevs. selftests.rst lists the results,
and a case that fails or is skipped otherwise than it says there is a failure.
"""

import re
from fnmatch import fnmatch

import pytest

import kernel_tests
from cards import small_cards
from harness.contract import rows_with
from vm.paths import CHECKOUT

pytestmark = [
    pytest.mark.kernels("6.12"), small_cards,
    pytest.mark.timeout(1200),
    # xskxceiver takes 500 MiB, and skips unaligned buffers without these.
    pytest.mark.machine(kernel_arguments=("hugepages=64",))]

PAGE = (CHECKOUT / "Documentation/selftests.rst").read_text()
TWO_HOSTS = """
    ip netns add far
    for n in 0 1; do ip link add link ilkn$n name ilkn$n.5 type ilkn; done
    ip link set ilkn1.5 netns far up; ip link set ilkn0.5 up
    export NETIF=ilkn0.5 REMOTE_TYPE=netns REMOTE_ARGS=far
    export LOCAL_V4=192.0.2.1 REMOTE_V4=192.0.2.2
    export LOCAL_V6=2001:db8::1 REMOTE_V6=2001:db8::2
    sysctl -q net.ipv6.conf.ilkn0/5.keep_addr_on_down=1
    ip address add $LOCAL_V4/24 dev $NETIF
    ip address add $LOCAL_V6/64 dev $NETIF nodad
    ip -n far address add $REMOTE_V4/24 dev ilkn1.5
    ip -n far address add $REMOTE_V6/64 dev ilkn1.5 nodad
    ping -c 1 -w 10 $REMOTE_V4; ping -c 1 -w 10 $REMOTE_V6"""
TWO_NETDEVS = """
    for n in 0 1; do
        ip link add link ilkn$n name channel$n type ilkn channel 5
        sysctl -q net.ipv6.conf.channel$n.disable_ipv6=1
        ip link set channel$n up
    done"""


@pytest.fixture(scope="session")
def folder():
    return kernel_tests.fetch()


def outcomes(output):
    """Return {case: "pass", "skip" or "fail"}, from TAP or from "TEST:"."""
    found = {}
    for verdict, text in re.findall(r"^(ok|not ok) \d+ (.*)", output, re.M):
        name = re.sub(r"^(# SKIP|PASS:|FAIL:) | #.*", "", text).strip()
        found[name] = ("fail" if verdict != "ok" else
                       "skip" if "# SKIP" in text or "# XFAIL" in text
                       else "pass")
    for name, verdict in re.findall(r"^TEST: (.*?) *\[ *(\w+) *\]$", output,
                                    re.M):
        found[name] = {"OK": "pass", "SKIP": "skip"}.get(verdict, "fail")
    return found


def check(program, result):
    print(result.stdout, result.stderr)
