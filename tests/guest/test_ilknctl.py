# SPDX-License-Identifier: GPL-2.0
"""ilknctl's commands, against the driver."""

import json
import re
import signal

import pytest

from cards import ask, large_cards, wait_for_link
from vm.paths import CHECKOUT

pytestmark = pytest.mark.any_kernel

NOBODY = "setpriv --reuid=65534 --regid=65534 --clear-groups"


def query(guest, command):
    return ask(guest, f"ilknctl -j {command}")


def settings(guest, port="ilkn0"):
    return query(guest, f"show {port}")[0]["settings"]


def refusal(guest, command, status=2):
    result = guest.run(command, check=False)
    assert result.returncode == status, result.stderr
    return result.stderr


@pytest.mark.all_channels
def test_list_and_show(guest):
    guest.run("""ip link set ilkn1 name 'a"b\\c'""")
    assert [(port["port"], port["ifname"], port["up"])
            for port in query(guest, "list")] == [
        ("ilkn0", "ilkn0", True), ("ilkn1", 'a"b\\c', True)]

    [port] = query(guest, """-p -s show 'a"b\\c'""")
    assert port["port"] == "ilkn1" and port["caps"]["channels"] == 256
    assert port["settings"]["tx_lane_map"] == [0, 1, 2, 3]
    assert port["counters"]["crc24_errors"] == 0
    assert [(lane["lane"], lane["word_lock"], lane["counters"]["crc32_errors"])
            for lane in port["lanes"]] == [(n, True, 0) for n in range(4)]

    text = guest.run("ilknctl -s show").stdout
    assert re.findall(r"^(\w+): up", text, re.M) == ["ilkn0", "ilkn1"]
    assert re.search(r"metaframe +2048 +\(16 to 8192\)", text)
    assert text.count("crc32_errors") == 8
    assert 'no port "ilkn7"' in refusal(guest, "ilknctl show ilkn7", 1)


def test_refusals_name_the_rule_and_change_nothing(guest):
    before = guest.run("ilknctl save ilkn0 | tee /tmp/good").stdout
    rule = "burst-min 96 is more than half of burst-max 128"
    assert rule in refusal(
        guest, "ilknctl set ilkn0 metaframe 64 burst-max 128 burst-min 96")

    start = r"ilkn-setup 1\ncalendar none\nburst-max 128\n"
    assert f"/tmp/bad:4: {rule}" in refusal(
        guest, f"printf '{start}burst-min 96' >/tmp/bad;"
        "ilknctl load ilkn0 /tmp/bad")
    assert "/tmp/bad:4: unknown setting" in refusal(
        guest, f"printf '{start}burst 96' >/tmp/bad;"
        "ilknctl load ilkn0 /tmp/bad", 1)
    assert "not a regular file" in refusal(guest, "ilknctl save ilkn0 /tmp", 1)
    assert guest.run("ilknctl save ilkn0").stdout == before


@pytest.mark.all_channels
def test_save_and_load(guest):
    example = CHECKOUT / "tests/ctl/example.setup"
    defaults = guest.run("ilknctl save ilkn0").stdout
    guest.run(f"ilknctl load ilkn0 {example}")
    assert guest.run("ilknctl save ilkn0").stdout == example.read_text(
        ).replace("255 priority", "255 max-packet 65536 weight 1 priority")

    guest.run("""
        ilknctl set ilkn0 rate 33.333% rx-polarity 1
        ilknctl calendar set ilkn0 rx $(seq -f %g-65535 2048)
        cd $(mktemp -d); echo old >real; chmod 600 real; ln -s real saved
        ilknctl save ilkn0 saved
        ilknctl load ilkn1 saved
        ilknctl save ilkn1 | cmp - real
        test -L saved -a $(stat -c %a real) = 600 -a $(ls | wc -l) = 2""")
    assert settings(guest, "ilkn1")["rate"] == 33.333
    guest.run("echo ilkn-setup 1 | ilknctl load ilkn0 -")
    assert guest.run("ilknctl save ilkn0").stdout == defaults


def test_calendars(guest):
    assert guest.run("ilknctl calendar get ilkn0").stdout == (
        "tx per-channel 0-255\nrx per-channel 0-255\n")
    assert guest.run("""
        ilknctl set ilkn0 multi-use calendar
        ilknctl calendar set ilkn0 link-first 0-29
        ilknctl calendar set ilkn0 rx 5 8-15 xon xoff
        ilknctl calendar get ilkn0""").stdout == (
        "tx link per-channel 0-22 link per-channel 23-29\n"
        "rx 5 8-15 xon xoff\n")
    warning = guest.run("exec 3</dev/ilkn0/ch9;"
                        "ilknctl calendar set ilkn0 tx none").stderr
    assert re.search(r"warning: .*channel 9", warning)
    assert query(guest, "calendar get ilkn0 tx") == {"tx": []}


def test_channels_and_top(guest):
    guest.run("ilknctl channel set ilkn0 5,6 max-packet 100 weight 3;"
              "echo held >/dev/ilkn0/ch5")
    guest.spawn("exec 3</dev/ilkn0/ch6 4</dev/ilkn1/ch6; echo open; exec yes "
                ">/dev/ilkn0/ch6 <&3").wait_for_output("open")
    held, _, unused = query(guest, "channels ilkn0 5-7")
    assert {"channel": 5, "owner": "draining", "tx_xon": False, "weight": 3,
            "max_packet": 100, "tx_queued": 1}.items() <= held.items()
    assert (unused["owner"], unused["weight"]) == ("none", 1)
    assert re.search(r"^ +6 reader,writer +- +\w+ +XON .* 100 +3 +0$",
                     guest.run("ilknctl channels ilkn0").stdout, re.M)

    guest.spawn("cat /dev/ilkn1/ch8 >/dev/null & yes >/dev/ilkn0/ch8")
    guest.run("until ilknctl -s channels ilkn0 8 | grep 'tx_packets *[1-9]';"
              "do :; done")
    frame = query(guest, "top ilkn0 interval 0.5 count 1")
    flows = {each["channel"]: each["tx"] for each in frame["channels"]}
    assert flows[8]["bits_per_second"] > 0 == flows[5]["bits_per_second"]
    assert flows[5]["xoff_percent"] > 0 and not flows[5]["xon"]
    text = guest.run("ilknctl top ilkn0 interval 0.1 count 2").stdout
    assert len(re.findall(r"^ +5 draining +XOFF", text, re.M)) == 2
    assert len(re.findall(r"^ +\d locked", text, re.M)) == 8

    guest.run("ilknctl channel discard ilkn0 5")
    [held] = query(guest, "channels ilkn0 5")
    assert (held["owner"], held["counters"]["tx_dropped"]) == ("none", 1)


@large_cards
def test_nodes_and_the_largest_set_up(guest):
    guest.run("""
        ilknctl node add ilkn0 300-301,65535
        ilknctl node del ilkn0 301
        cd /dev/ilkn0; test -c ch300 -a -c ch65535 -a ! -e ch301""")

    rules = "".join(f"channel {n} max-packet {n + 1} weight 2 priority 0\n"
                    for n in range(65536))
    path = guest.shared / "large"
    path.write_text("ilkn-setup 1\n" + rules)
    guest.run(f"ilknctl load ilkn0 {path}; ilknctl save ilkn0 >/tmp/saved;"
              f"cp /tmp/saved {path}")
    saved = path.read_text()
    assert "burst-max" in saved and saved.endswith(rules)


def test_a_lane_goes_out_of_service_and_back(guest):
    guest.run("ilknctl set ilkn0 tx-lane-map 3,2,1,0;"
              "ilknctl set ilkn1 rx-lane-map 3,2,1,0;"
              "ilknctl lane disable ilkn0 tx 2;"
              "ilknctl lane disable ilkn1 rx 2")
    wait_for_link(guest)
    assert settings(guest)["tx_lane_map"] == [3, 1, 0]

    guest.run("ilknctl lane enable ilkn0 tx 2; for verb in disable enable;"
              "do ilknctl lane $verb ilkn0 rx 1; done")
    now = settings(guest)
    assert (now["tx_lane_map"], now["rx_lane_map"], now["tx_lanes"]) == (
        [3, 2, 1, 0], [0, 1, 2, 3], 4)
    assert "no lane 4" in refusal(guest, "ilknctl lane enable ilkn0 tx 4")
    assert "the only one left" in refusal(
        guest, "ilknctl set ilkn0 tx-lanes 1; ilknctl lane dis ilkn0 tx 3")
    assert "set the whole map" in refusal(
        guest, "ilknctl set ilkn0 tx-lane-map 1,3,0;"
        "ilknctl lane enable ilkn0 tx 2", 1)


def test_prbs(guest):
    alone = guest.run("ilknctl prbs ilkn0 7 time 0.2", check=False)
    assert alone.returncode == 3 and "No lane locked" in alone.stdout

    guest.run("ilknctl set ilkn1 prbs 31")
    result = query(guest, "prbs ilkn0 31 time 1")
    assert [(lane["locked"], lane["bits"] > 0, lane["ber"])
            for lane in result["lanes"]] == [(True, True, 0)] * 4

    test = guest.spawn("exec ilknctl prbs ilkn0 31 time 1000")
    guest.run("until ilknctl save ilkn0 | grep 'prbs 31'; do :; done")
    test.signal(signal.SIGINT)
    assert "PRBS31" in test.wait(check=False).stdout
    assert settings(guest)["prbs"] == "off"


def test_link_diagnose_and_monitor(guest):
    assert query(guest, "diagnose ilkn0") == {
        "port": "ilkn0", "up": True, "healthy": True, "findings": []}
    text = guest.spawn("exec ilknctl monitor ilkn0")
    events = guest.spawn("exec ilknctl -j monitor")
    text.wait_for_output("ilkn0: link up netdev ilkn0")
    events.wait_for_output("ilkn1")

    guest.run("ilknctl set ilkn0 rate 50%; : </dev/ilkn0/ch3;"
              "ilknctl link ilkn0 down")
    for line in ("link up rate 50%", "channel 3 owner reader",
                 "channel 3 owner none", "enabled off"):
        text.wait_for_output(line)
    down = guest.run("ilknctl diagnose ilkn0", check=False)
    assert down.returncode == 3
    assert re.match(r"cause: +\w.*\nremedy: \w", down.stdout)

    guest.run("ilknctl link ilkn0 up")
    wait_for_link(guest)
    guest.run("rmmod ilkn")
    assert "unloaded" in events.wait(check=False).stderr
    assert "ilkn1" not in text.wait(check=False).stdout
    seen = [json.loads(line) for line in events.stdout.splitlines()]
    # The cause is told again only if a check falls while the link is down.
    assert {"link", "channel", "removed"} == {
        each["event"] for each in seen} - {"cause"}
    assert next(each["finding"]["code"] for each in seen
                if each["event"] == "link" and each["port"] == "ilkn0"
                and not each["up"]) == "disabled"


def test_anyone_may_read_but_not_change(guest):
    # The checkout may be in a folder that only its owner can enter.
    before = guest.run("cp $(type -p ilknctl) /tmp; ilknctl save ilkn0").stdout
    user = f"{NOBODY} /tmp/ilknctl"
    assert guest.run(f"{user} save ilkn0").stdout == before
    assert "healthy" in guest.run(f"{user} -s show; {user} channels ilkn0 0;"
                                  f"{user} diagnose ilkn0").stdout
    for command in ("set ilkn0 rate 1%", "node del ilkn0 1-9",
                    "channel discard ilkn0 1",
                    "calendar set ilkn0 per-channel 0-2047"):
        assert "need CAP_NET_ADMIN" in refusal(guest, f"{user} {command}")
    assert guest.run("ilknctl save ilkn0").stdout == before
