# SPDX-License-Identifier: GPL-2.0
"""The driver and the vendors' set-up files, against the strict peer."""

import json
import re
import signal
import subprocess

import pytest

from cards import Traffic, channel, eventually, flawless, link, nodes
from lone_card import lone_card
from vm.paths import CHECKOUT

# They share one boot.
pytestmark = [pytest.mark.timeout(400), pytest.mark.xdist_group("strict-peer")]

LANES = 12
OUT_OF_BAND = "ilkn-setup 1\nflow-control out-of-band\noob-status on\n"


@pytest.fixture(scope="module")
def alone(pytestconfig, tmp_path_factory):
    with lone_card(pytestconfig.option, tmp_path_factory.mktemp("strict"),
                   f"lanes={LANES}", "channels=16") as guest:
        yield guest


@pytest.fixture
def plug(alone):
    """Start the strict peer, with a set-up file's text."""
    peers = []

    def start(setup, *options, wait=True):
        path = alone.shared / "peer.setup"
        path.write_text(setup)
        peers.append(subprocess.Popen(
            ["ilkn-wire", "peer", "--connect", alone.shared / "cable",
             "--strict", "--lanes", str(LANES), "--setup", path, *options],
            stderr=subprocess.PIPE, text=True))
        eventually(lambda: not wait or link(alone)["up"])
        return peers[-1]

    yield start
    alone.machine.agent.kill_all(100)
    for peer in peers:
        peer.kill()
        peer.wait()
    eventually(lambda: not link(alone)["up"])
    assert alone.complaints() == []


def load(guest, setup):
    assert not guest.run("ilknctl load ilkn0 -", input=setup).stderr


def counters_at_exit(peer):
    return {name: int(value) for name, value in re.findall(
        r"([\w-]+)=(\d+)", peer.communicate(timeout=120)[1])}


def errors_of(peer):
    peer.terminate()
    return {name for name, value in counters_at_exit(peer).items()
            if value} - {"sent", "received", "word-times"}


def diagnosis(guest, kind, code, before=":"):
    def found():
        guest.run(before)
        said = json.loads(guest.run("ilknctl -j diagnose ilkn0",
                                    check=False).stdout)
        return [each for each in said.get(kind, []) if each["code"] == code]

    return eventually(found)[0]


def follow(guest, finding):
    guest.run(finding["remedy"][finding["remedy"].rindex("ilknctl "):])


def queue_short_packets(guest):
    """They wait for the link, and so will go back to back."""
    guest.run("dd if=/dev/zero of=/dev/ilkn0/ch1 bs=8 count=40")


@pytest.mark.parametrize("flow_control", ["in-band", "out-of-band"])
@pytest.mark.parametrize("vendor", ["amd", "intel"])
def test_a_vendors_set_up_is_lossless(alone, plug, vendor, flow_control):
    setup = (CHECKOUT / f"tools/setups/{vendor}.setup").read_text()
    assert "UNTRIED ON SILICON" in setup
    setup = setup.replace("\nflow-control in-band\n",
                          f"\nflow-control {flow_control}\n")
    load(alone, setup)
    assert link(alone)["settings"]["flow_control"] == flow_control
    short = alone.spawn("exec < /dev/ilkn0/ch1; echo ready; dd count=40")
    short.wait_for_output("ready")
    queue_short_packets(alone)
    peer = plug(setup, "--echo")
    assert short.wait().stdout == "ready\n" + "\0" * 320

    lengths = (24, 9000)
    stopped = Traffic(alone, "receive", 300, nodes(0, [15]), lengths)
    stopped.command.signal(signal.SIGSTOP)
    running = Traffic(alone, "receive", 300, nodes(0, [2]), lengths)
    sender = Traffic(alone, "send", 300, nodes(0, [2, 15]), lengths)
    assert running.finish() == flawless(300)
    eventually(lambda: not channel(alone, 0, 15)["tx_xon"])
    stopped.command.signal(signal.SIGCONT)
    assert stopped.finish() == flawless(300)
    sender.finish()
    alone.run("ilknctl diagnose ilkn0")
    assert errors_of(peer) == set()


def test_burst_short_32_loses_packets_and_is_hinted_at(alone, plug):
    load(alone, "ilkn-setup 1")
    sent = channel(alone, 0, 1)["counters"]["tx_packets"]
    queue_short_packets(alone)
    # Two packets at a time show how far apart the peer keeps its bursts.
    for node in nodes(0, [3, 4]):
        alone.spawn(f"exec cat {node} > /dev/null")
    peer = plug("ilkn-setup 1", "--send", "3-4", "--size", "24",
                "--packet-rate", "200")
    # The hint needs a burst of ours since the driver saw the link come up.
    hint = diagnosis(alone, "hints", "burst-short",
                     before="echo > /dev/ilkn0/ch2")
    eventually(lambda: channel(alone, 0, 1)["counters"]["tx_packets"]
               == sent + 40)
    assert errors_of(peer) >= {"crc24", "burst-short", "losses"}

    follow(alone, hint)
    eventually(lambda: not link(alone)["up"])
    queue_short_packets(alone)
    peer = plug("ilkn-setup 1", "--expect", "40", wait=False)
    assert counters_at_exit(peer)["crc24"] == 0


def test_tx_only_comes_up_with_no_healthy_status(alone, plug):
    load(alone, OUT_OF_BAND + "direction tx-only\nburst-short 64")
    peer = plug(OUT_OF_BAND + "direction rx-only", "--expect", "200")

    alone.run("ilknctl set ilkn0 tx-polarity 2")
    assert diagnosis(alone, "findings", "peer-lane")["lane"] == 2
    assert not link(alone)["up"]
    alone.run("ilknctl set ilkn0 tx-polarity none")
    eventually(lambda: link(alone)["up"])

    Traffic(alone, "send", 200, nodes(0, [1])).finish()
    assert counters_at_exit(peer)["received"] == 200


def test_too_fast_a_clock_stops_the_peer_and_is_hinted_at(alone, plug):
    load(alone, OUT_OF_BAND + "burst-short 64\noob-clock 154")
    receiver = Traffic(alone, "receive", 50, nodes(0, [1]))
    peer = plug(OUT_OF_BAND, "--echo")
    Traffic(alone, "send", 50, nodes(0, [1]))
    hint = diagnosis(alone, "hints", "oob-clock")
    follow(alone, hint)
    assert receiver.finish() == flawless(50)
    assert errors_of(peer) == {"flow-control"}
