# SPDX-License-Identifier: GPL-2.0
"""The driver on the RTL, which is card a, cabled to the emulated card.

A mishap that the two must end alike befalls each in turn.
"""

import json
import signal

import pytest

from cards import (FOR_EVER, Traffic, add_hosts, channel, ethtool_stats,
                   eventually, exchange, flawless, link, nodes, pci_folder,
                   ping, start_iperf3, wait_for_link)
from workload import Streams

SET_UP = "ilkn-setup 1\ncalendar link-first 0-7\nchannel 1 weight 2\n"

slow = pytest.mark.slow_rtl
pytestmark = [pytest.mark.any_kernel, pytest.mark.machine(rtl=True),
              pytest.mark.cards(a="stalls=20", b="channels=16")]
each_card = pytest.mark.parametrize("port", [
    pytest.param(0, id="rtl"), pytest.param(1, id="emulated", marks=slow)])
each_way = pytest.mark.parametrize("source", [0, 1], ids=["from", "to"])


@pytest.fixture(autouse=True)
def bridge_finds_no_breach(guest):
    start = guest.machine.qemu_messages.end()
    yield
    assert guest.machine.qemu_messages.read(start) == ""


def expect_diagnosis(guest, port, cause):
    eventually(lambda: cause in " ".join(guest.run(
        f"ilknctl diagnose ilkn{port}", check=False).stdout.split()))


def perf(guest, source, options, sender_way="", receiver_way=""):
    """It uses mapped rings, unless the way is "copy"."""
    return json.loads(guest.run(f"""
        ilknctl perf send ilkn{source} {options} {sender_way} >/dev/null &
        ilknctl -j perf receive ilkn{1 - source} {options} {receiver_way}
        wait $!""").stdout)


def test_ping_iperf3_and_the_self_test(guest):
    assert link(guest, 0)["caps"]["queues"] == 8
    assert "PASS" in guest.run("ethtool -t ilkn0 offline").stdout
    wait_for_link(guest)
    add_hosts(guest, 1)
    ping(guest, 1, "-s 4000")
    report = json.loads(start_iperf3(guest, 1, 1).wait().stdout)
    assert report["end"]["sum_received"]["bytes"] > 0
    # With no offload, the kernel has checked every segment.
    assert [guest.run(f"ip netns exec ns{port} nstat -saz TcpInCsumErrors"
                      ).stdout.split()[-2] for port in (0, 1)] == ["0", "0"]


@each_way
def test_files_and_mapped_rings(guest, source):
    guest.run(f"""cd /tmp
        head -c 300000 /dev/urandom > sent
        cat sent > /dev/ilkn{source}/ch9 &
        head -c 300000 /dev/ilkn{1 - source}/ch9 | cmp - sent
        wait $!""")
    exchange(guest, range(8), 30, source=source)
    for options, packets in (("1 size 9 count 300", 300),
                             ("2-4 size 1500 count 100", 300),
                             ("5 size 65533 count 8", 8)):
        totals = perf(guest, source, options)
        assert [totals[name] for name in (
            "packets", "gaps", "missing", "damaged")] == [packets, 0, 0, 0]


@each_way
def test_a_stopped_reader_holds_the_far_writer(guest, source):
    sink, count, lengths = 1 - source, 150, (3000, 9000)
    stopped = Traffic(guest, "receive", count, nodes(sink, [1]), lengths)
    stopped.command.signal(signal.SIGSTOP)
    running = Traffic(guest, "receive", count, nodes(sink, [2]), lengths)
    sender = Traffic(guest, "send", count, nodes(source, [1, 2]), lengths)
    assert running.finish() == flawless(count)
    eventually(lambda: not channel(guest, source, 1)["tx_xon"])
    assert sender.command.running

    stopped.command.signal(signal.SIGCONT)
    assert stopped.finish() == flawless(count)
    sender.finish()
    assert link(guest, sink)["counters"]["overflows"] == 0


def assert_gaps_are_announced(streams):
    streams.wait_for_flow()
    _, received = streams.stop()
    assert any(totals["gaps"] for totals in received)


@slow
@each_card
def test_a_cut_lane(guest, port):
    streams = Streams(guest, set_up=SET_UP)
    guest.fault("ab"[port], "cut=1")
    expect_diagnosis(guest, port, "lane 1 has no signal")
    expect_diagnosis(guest, 1 - port,
                     "the peer reports a fault on its side of lane 1")
    near, far = (ethtool_stats(guest, f"ilkn{end}")
                 for end in (port, 1 - port))
    assert [near[name] for name in (
        "lane1_word_lock_losses", "lane1_scrambler_lock_losses",
        "alignment_losses", "lane0_word_lock_losses")] == [1, 1, 1, 0]
    assert far["lane1_peer_lane_faults"] == 1
    guest.fault("ab"[port], "cut=none")
    assert_gaps_are_announced(streams)


@slow
@each_card
def test_bit_errors(guest, port):
    guest.fault("ab"[port], "flip-bit=2")
    eventually(lambda: ethtool_stats(guest, f"ilkn{port}")
               ["lane2_crc32_errors"] == 1)
    assert link(guest, port)["counters"]["crc24_errors"] == 1

    guest.fault("ab"[port], "ber=3:1e-5")
    receiver = Traffic(guest, "receive", FOR_EVER, nodes(port, range(4)))
    Traffic(guest, "send", 500, nodes(1 - port, range(4))).finish()
    expect_diagnosis(guest, port, "lane 3 has CRC32 errors")
    result = receiver.stop()
    assert result["packets"] > 0 < result["missing"] and result["gaps"] > 0
    assert result["damaged"] == result["unannounced"] == 0
    assert result["reordered"] == 0


@slow
@each_card
def test_skew(guest, port):
    streams = Streams(guest, set_up=SET_UP)
    guest.fault("ab"[port], "skew=1:1340")
    expect_diagnosis(guest, port, "too much skew, lane 1 is 20 words late")
    guest.fault("ab"[port], "skew=1:530+2:290")
    assert_gaps_are_announced(streams)
    assert [lane["skew"] for lane in link(guest, port)["lanes"]] == [
        0, 8, 5, 0]


@slow
@each_card
@pytest.mark.parametrize("fault, cause, remedy", [
    ("invert=2", "polarity is inverted", "rx-polarity 2"),
    ("lane-order=reverse", "lanes are swapped", "rx-lane-map 3,2,1,0")])
def test_crossed_wires(guest, port, fault, cause, remedy):
    guest.run(f"ilknctl link ilkn{port} down")
    guest.fault("ab"[port], fault)
    guest.run(f"ilknctl link ilkn{port} up")
    Traffic(guest, "receive", FOR_EVER, nodes(port, [3]))
    sender = Traffic(guest, "send", FOR_EVER, nodes(1 - port, [3]))
    expect_diagnosis(guest, port, cause)
    sender.stop()
    guest.run(f"ilknctl channel discard ilkn{1 - port} 3; "
              f"ilknctl set ilkn{port} {remedy}")
    wait_for_link(guest)
    exchange(guest, source=1 - port)


@slow
@each_card
def test_a_reset_under_traffic(guest, port):
    streams = Streams(guest, set_up=SET_UP)
    guest.run(f"echo 1 > {pci_folder('ab'[port])}/reset")
    assert_gaps_are_announced(streams)
    assert link(guest, port)["counters"]["resets"] == 1


@slow
def test_rmmod_under_traffic(guest):
    add_hosts(guest, 1)
    flood = guest.spawn("exec ip netns exec ns0 ping -fl32 -s1400 10.0.1.2")
    eventually(lambda: link(guest, 1)["counters"]["rx_bursts"] > 1000)
    assert flood.running
    guest.run("rmmod ilkn")
    before = [guest.qmp("qom-get", path=card, property="dma-accesses")
              for card in "ab"]
    flood.kill()
    guest.run("sleep 0.3")
    assert [guest.qmp("qom-get", path=card, property="dma-accesses")
            for card in "ab"] == before
    guest.machine.load_module()
    exchange(guest)
    exchange(guest, source=1)
