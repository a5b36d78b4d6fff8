# SPDX-License-Identifier: GPL-2.0
"""The card's checksums and segments, as the far end's kernel judges them."""

import re

import pytest

from cards import add_hosts, ask, link, run_scenario, stats64

ADAPTIVE = r"Adaptive RX: (\w+) +TX: (\w+)"


def counters(guest):
    return ask(guest, "ip netns exec ns1 nstat -j -a -s -z")["kernel"]


def bad_checksums(guest):
    return sum(count for name, count in counters(guest).items()
               if re.search("CsumErrors|InHdrErrors|TruncatedPkts", name))


def test_tcp_and_udp(guest):
    add_hosts(guest, 1)
    guest.run("""for n in 0 1; do
        ip -n ns$n address add fd00::$((n + 1))/64 dev ilkn$n.1 nodad
        done""")
    features = ask(guest, "ip netns exec ns0 ethtool --json -k ilkn0.1")[0]
    assert all(features[name]["active"] for name in (
        "rx-checksumming", "tx-checksumming", "tcp-segmentation-offload"))

    for receiver_offload in "off", "on":
        guest.run("ip netns exec ns1 ethtool -K ilkn1.1 "
                  f"rx {receiver_offload}")
        run_scenario(guest, "offloads", "exchange", ("10.0.1.2", "fd00::2"))
    assert bad_checksums(guest) == 0
    received = stats64(guest, "ilkn1.1", "ns1")["rx"]
    sent = stats64(guest, "ilkn0.1", "ns0")["tx"]
    assert sent["packets"] >= received["packets"] > 1000
    assert sent["bytes"] < 1514 * sent["packets"]
    # GRO merged some of them.
    assert sum(counters(guest)[name] for name in (
        "IpInReceives", "Ip6InReceives")) < 0.9 * received["packets"]

    run_scenario(guest, "offloads", "wrong_checksum", "ilkn0.1")
    assert bad_checksums(guest) == 1


def test_odd_requests_from_a_packet_socket(guest):
    run_scenario(guest, "offloads", "odd_requests", 1)
    assert link(guest)["counters"]["resets"] == 0


@pytest.mark.any_kernel
def test_adaptive_moderation_can_be_turned_off(guest):
    def adaptive():
        return re.findall(ADAPTIVE, guest.run("ethtool -c ilkn0").stdout)

    guest.run("ip link set ilkn0 up")
    assert adaptive() == [("on", "on")]
    guest.run("ethtool -C ilkn0 adaptive-rx off")
    assert adaptive() == [("off", "on")]
