# SPDX-License-Identifier: GPL-2.0
"""ilknctl snapshot and discover, between two cards."""

import re
import signal
import subprocess

import pytest

from cards import (FOR_EVER, Traffic, ask, eventually, exchange, large_cards,
                   link, nodes, set_both, wait_for_link)

pytestmark = pytest.mark.any_kernel


def discover(guest, words=""):
    found = ask(guest, f"ilknctl -j discover ilkn0 {words}")
    return found["settings"], {each["setting"] for each in found["ask"]}


def decode(path, command="decode"):
    return subprocess.run(["ilkn-wire", command, path], check=True, text=True,
                          capture_output=True)


def saved(guest):
    return guest.run("ilknctl save ilkn0").stdout


def test_a_snapshot_shows_the_lanes_of_a_link_that_is_down(guest):
    guest.run("ilknctl set ilkn1 metaframe 8192")
    guest.fault("a", "invert=2")
    guest.fault("a", "skew=1:300")
    for _ in range(3):
        guest.run(f"ilknctl snapshot ilkn0 {guest.shared}/lanes")
        result = decode(guest.shared / "lanes", "summary")
        assert "--invert 2 --skew 0,300,0,0" in result.stderr
        assert "Reset Calendar every 16 control words" in result.stdout


def test_a_snapshot_can_wait_for_a_packet(guest):
    result = guest.run("ilknctl snapshot ilkn0 - on-data time 0.2",
                       check=False)
    assert result.returncode == 3 and "no data arrived" in result.stderr
    guest.spawn("exec cat /dev/ilkn0/ch5 > /dev/null")
    guest.spawn("while sleep 0.1; do printf Hello > /dev/ilkn1/ch5; done")
    guest.run(f"ilknctl snapshot ilkn0 {guest.shared}/lanes on-data time 60")
    assert "5 48656c6c6f\n" in decode(guest.shared / "lanes").stdout


def test_what_stands_in_the_way_is_named(guest):
    def refusal(command, status):
        result = guest.run(command, check=False)
        assert result.returncode == status and not result.stdout
        return result.stderr

    assert "needs CAP_NET_RAW" in refusal(
        "setpriv --bounding-set -net_raw ilknctl snapshot ilkn0 -", 2)
    guest.run("ilknctl set ilkn1 prbs 31")
    assert "but no sync word" in refusal("ilknctl discover ilkn0", 3)
    assert "in a test mode" in refusal("ilknctl discover ilkn1", 2)
    guest.run("ilknctl link ilkn1 down")
    assert "no lane of ilkn0 has a signal" in refusal(
        "ilknctl discover ilkn0 apply", 3)
    assert "the receiver is off" in refusal("ilknctl snapshot ilkn1 -", 2)


@large_cards
@pytest.mark.parametrize("command", ["snapshot ilkn0 -", "discover ilkn0"])
def test_a_card_need_not_have_a_capture_buffer(guest, command):
    result = guest.run(f"ilknctl {command}", check=False)
    assert result.returncode and not result.stdout
    assert "the card has no capture buffer" in result.stderr


def test_a_working_link_is_left_as_it_is(guest):
    set_both(guest, "burst-max 128 tx-mode packet")
    guest.run("for n in 0 1; do ilknctl calendar set ilkn$n link-first 0-15; "
              "done; ilknctl channel set ilkn0 3 weight 9")
    before, losses = saved(guest), link(guest)["counters"]["link_losses"]
    text = guest.run("ilknctl discover ilkn0 apply").stdout
    assert text.startswith(before) and saved(guest) == before
    assert re.fullmatch(r"(\n|#.{0,90}\n)+", text.removeprefix(before))
    assert "# ask burst-max: its BurstMax. No burst was seen." in text
    assert link(guest)["counters"]["link_losses"] == losses


def test_it_changes_nothing_unless_it_is_told_to(guest):
    guest.run("ilknctl set ilkn1 metaframe 500 tx-lane-map 3,1 tx-polarity 1; "
              "ilknctl calendar set ilkn1 per-channel 0-39")
    before = saved(guest)
    text = guest.run("ilknctl discover ilkn0").stdout
    assert saved(guest) == before
    for line in ("metaframe 500", "rx-lane-map 3,1", "rx-polarity 1",
                 "calendar rx per-channel 0-47"):
        assert f"\n{line}\n" in text
    guest.run("ilknctl load ilkn0 -", input=text)
    eventually(lambda: link(guest)["aligned"])


def test_traffic_tells_the_order_with_no_invitation(guest):
    guest.fault("a", "lane-order=2:0:3:1")
    guest.spawn("exec 3< /dev/ilkn0/ch1; sleep 600")
    sender = Traffic(guest, "send", FOR_EVER, nodes(1, [1]))
    settings, questions = eventually(
        lambda: (found := discover(guest, "apply"))[0]["rx_lane_map"]
        == [1, 3, 0, 2] and found)
    sender.command.signal(signal.SIGKILL)
    assert settings["tx_lane_map"] == [0, 1, 2, 3]
    assert not questions & {"rx-lanes", "rx-lane-map", "burst-max"}
    exchange(guest, [2], source=1)


@pytest.mark.parametrize("peer", [
    "multi-use channel burst-max 512",
    "flow-control out-of-band metaframe 64 burst-short 128"])
def test_both_directions_of_a_crossed_cable(guest, peer):
    guest.run(f"ilknctl set ilkn1 {peer}")
    for card, fault in [("a", "lane-order=2:0:3:1"), ("a", "invert=0+1"),
                        ("b", "lane-order=1:2:0:3"), ("b", "invert=2")]:
        guest.fault(card, fault)
    sender = Traffic(guest, "send", FOR_EVER, nodes(1, [1]), (24, 2000))
    assert {"rx-lane-map", "tx-polarity"} < discover(guest)[1]

    before = saved(guest)
    invited = guest.run("ilknctl discover ilkn0 invite")
    assert "are lost" in invited.stderr and saved(guest) == before
    for line in "rx-lane-map 1,3,0,2", "tx-lane-map 1,2,0,3", "tx-polarity 0":
        assert f"\n{line}\n" in invited.stdout

    settings, _ = discover(guest, "invite apply")
    sender.command.signal(signal.SIGKILL)
    theirs = link(guest, 1)["settings"]
    for name in "multi_use", "burst_max", "flow_control", "metaframe":
        assert settings[name] == theirs[name]
    wait_for_link(guest)
    for source in 0, 1:
        exchange(guest, [2, 15], source=source)


def test_a_signal_puts_the_set_up_back(guest):
    guest.run("ilknctl set ilkn1 metaframe 512")
    before = saved(guest)
    command = guest.spawn("exec ilknctl discover ilkn0 invite apply")
    eventually(lambda: saved(guest) != before)
    command.signal(signal.SIGTERM)
    assert "interrupted" in command.wait(check=False).stderr
    assert saved(guest) == before


def test_a_signal_ends_an_invitation(guest):
    before = saved(guest)
    result = guest.run("""ilknctl discover ilkn0 invite &
        until ilknctl save ilkn0 | grep -q '^calendar tx .*xon'; do :; done
        kill $!; wait $!""", check=False)
    assert "interrupted" in result.stderr and not result.stdout
    assert saved(guest) == before


@pytest.mark.parametrize("words", ["invite | true", "apply > /dev/full"])
def test_output_that_is_lost_leaves_the_set_up_as_it_was(guest, words):
    guest.run("ilknctl set ilkn1 metaframe 512")
    before = saved(guest)
    result = guest.run(f"ilknctl -j discover ilkn0 {words}", check=False)
    assert saved(guest) == before
    assert "cannot write the output" in result.stderr
