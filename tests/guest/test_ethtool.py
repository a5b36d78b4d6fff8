# SPDX-License-Identifier: GPL-2.0
"""ethtool and devlink, on the port and on a channel."""

import re
import struct

import pytest

from cards import (FOR_EVER, Traffic, add_hosts, add_netdevs, ask, channel,
                   ethtool_stats, eventually, exchange, flawless, large_cards,
                   link, nodes, refusal, start_iperf3, wait_for_link)


def test_link_and_driver(guest):
    add_netdevs(guest, 1)
    guest.run("ip link set ilkn0 up")
    rate = link(guest)["caps"]["lane_rate"]
    for netdev in ("ilkn0", "ilkn0.1"):
        text = guest.run(f"ethtool {netdev}; ethtool -i {netdev}").stdout
        for line in (f"Speed: {4 * rate * 64 // 67000}Mb/s", "Lanes: 4",
                     "Duplex: Full", "Link detected: yes", "driver: ilkn",
                     "firmware-version: 1.2", "bus-info: 0000:01:00.0"):
            assert line in text

    guest.fault("a", "invert=0")
    eventually(lambda: "Link detected: no (Logical mismatch, PCS did not "
               "acquire AM lock)" in guest.run("ethtool ilkn0.1").stdout)


def test_devlink_info(guest):
    cards = ask(guest, "devlink -j dev info")["info"].values()
    assert [card["driver"] for card in cards] == ["ilkn", "ilkn"]
    assert len({card["serial_number"] for card in cards}) == 2
    for card in cards:
        assert card["versions"]["running"] == {"fw.mgmt.api": "1.2"}


def test_rings_and_mtu_change_under_traffic(guest):
    add_hosts(guest, 1)
    client = start_iperf3(guest, 1, 3)
    guest.run("""for size in 64 1024 128 64; do for n in 0 1; do
            ip netns exec ns$n ethtool -G ilkn$n.1 rx $size tx $size
            ip -n ns$n link set ilkn$n.1 mtu $((1500 + size))
        done; done""")
    client.wait()
    assert "rx 100 is not a power of two" in refusal(
        guest, "ip netns exec ns0 ethtool -G ilkn0.1 rx 100")
    assert re.findall(r"^[RT]X:\s+(\d+)", guest.run(
        "ip netns exec ns0 ethtool -g ilkn0.1").stdout, re.MULTILINE) == [
            "8192", "8192", "64", "64"]


def test_bursts_round_the_budget_and_the_ring(guest):
    """Packets queued behind XOFF all arrive at once when the netdev opens."""
    add_netdevs(guest, 1)
    guest.run("""ethtool -G ilkn1.1 rx 128; ethtool -G ilkn0.1 tx 128
        ilknctl set ilkn0 stall-timeout 100000
        cd /sys/class/net/ilkn0.1/queues/tx-0/byte_queue_limits
        echo 100000 | tee limit_min > limit
        cd /sys/class/net
        total=0
        for count in 63 64 65 127 128 129; do
            ip link set ilkn1.1 down
            traffic send $count 24 60 ilkn0.1
            ip link set ilkn1.1 up
            total=$((total + count))
            until read got < ilkn1.1/statistics/rx_packets; ((got == total))
            do
                echo "$got of $total" >&2; sleep 0.1
            done
        done""")
    # The watchdog would hide a missed wake-up.
    assert ethtool_stats(guest, "ilkn1")["lost_events"] == 0


def test_moderation(guest):
    def fastest_ping():
        return float(re.search(r"= ([\d.]+)/", guest.run(
            "ip netns exec ns0 ping -c 3 -i 0.5 10.0.1.2").stdout)[1])

    # With no ARP or IPv6, no other packet can start or end a delay.
    add_hosts(guest, 1, "mode rawip")
    ethtool = "ip netns exec ns1 ethtool"
    text = guest.run(f"""echo 1 | ip netns exec ns1 \
            tee /proc/sys/net/ipv6/conf/ilkn1.1/disable_ipv6
        echo 1 | ip netns exec ns0 \
            tee /proc/sys/net/ipv6/conf/ilkn0.1/disable_ipv6
        {ethtool} -C ilkn1.1 rx-usecs 60000 rx-frames 90
        {ethtool} -c ilkn1.1""").stdout
    assert re.search(r"rx-usecs:\s+60000\s+rx-frames:\s+90", text)
    assert "up to 65535" in refusal(guest,
                                    f"{ethtool} -C ilkn1.1 rx-usecs 65536")
    # No answer can beat the delay, until one packet is enough to end it.
    assert fastest_ping() >= 59
    guest.run(f"{ethtool} -C ilkn1.1 rx-frames 1")
    assert fastest_ping() < 59


@large_cards
def test_a_card_without_moderation(guest):
    assert "no interrupt moderation" in refusal(guest, "ethtool -c ilkn0")


def test_pause(guest):
    def pause():
        text = guest.run("ethtool -I -a ilkn0.1").stdout
        return dict(re.findall(r"(\w+):[ \t]+(\w+)", text))

    add_netdevs(guest, 1)
    before = pause()
    assert [before[name] for name in ("Autonegotiate", "RX", "TX")] == [
        "off", "on", "on"]

    guest.run("ip link set ilkn1.1 down")
    eventually(lambda: int(pause()["rx_pause_frames"])
               > int(before["rx_pause_frames"]))
    guest.run("ilknctl calendar set ilkn0 tx 0")
    after = pause()
    assert (after["RX"], after["TX"]) == ("on", "off")


def test_register_dump(guest):
    guest.run("ilknctl set ilkn0 burst-max 512")
    dump = guest.run("ethtool -d ilkn0 raw on").stdout_bytes
    registers = dict(struct.iter_unpack("<II", dump))
    assert registers[0] == int.from_bytes(b"ILKN", "big")
    assert registers[0x414] == 512
    assert registers[0x130c] == 2048


def test_loopback_feature(guest):
    guest.run("""ilknctl set ilkn0 flow-control out-of-band direction rx-only
        ethtool -K ilkn0 loopback on && exit 1
        ilknctl set ilkn0 flow-control in-band direction duplex
        ethtool -K ilkn0 sg off""")
    assert link(guest)["settings"]["loopback"] == "off"

    guest.run("ethtool -K ilkn0 loopback on")
    assert link(guest)["settings"]["loopback"] == "near"
    eventually(lambda: link(guest, 0)["up"] and not link(guest, 1)["up"])
    receiver = Traffic(guest, "receive", 50, nodes(0, [1]))
    Traffic(guest, "send", 50, nodes(0, [1])).finish()
    assert receiver.finish() == flawless(50)

    guest.run("ilknctl set ilkn0 loopback off")
    assert "loopback: off" in guest.run("ethtool -k ilkn0").stdout
    exchange(guest)


def test_far_end_loopback(guest):
    guest.run("ilknctl set ilkn1 loopback far")
    eventually(lambda: link(guest, 0)["counters"]["link_losses"]
               and link(guest, 0)["up"])
    receiver = Traffic(guest, "receive", 50, nodes(0, [1]))
    Traffic(guest, "send", 50, nodes(0, [1])).finish()
    assert receiver.finish() == flawless(50)


@pytest.mark.parametrize("netdev", ["ilkn0", "ilkn0.1"])
@pytest.mark.all_channels
def test_self_test(guest, netdev):
    add_netdevs(guest, 1)
    guest.run("ilknctl set ilkn0 rx-polarity 1")
    guest.fault("a", "invert=1")
    wait_for_link(guest)
    # A packet that waits for the peer must not loop back to our own reader.
    own = Traffic(guest, "receive", FOR_EVER, nodes(0, [2]))
    sender = Traffic(guest, "send", 1, nodes(0, [2]))
    before = ethtool_stats(guest, "ilkn0")

    assert "PASS" in guest.run(f"ethtool -t {netdev} online").stdout
    after = ethtool_stats(guest, "ilkn0")
    assert after["link_losses"] == before["link_losses"]
    text = guest.run(f"ethtool -t {netdev} offline").stdout
    assert "PASS" in text and text.count("\t 0") == 4
    after = ethtool_stats(guest, "ilkn0")
    assert after["rx_bursts"] > before["rx_bursts"] + 256

    assert Traffic(guest, "receive", 1, nodes(1, [2])).finish() == flawless(1)
    sender.finish()
    assert own.stop()["packets"] == 0
    assert channel(guest, 0, 255)["counters"]["tx_packets"] == 0


def test_self_test_of_a_channel_with_no_entry_does_not_warn(guest):
    guest.run("ilknctl calendar set ilkn0 per-channel 0-3")
    assert "PASS" in guest.run("ethtool -t ilkn0 offline").stdout
    assert "can overflow" not in guest.dmesg()


def test_channels(guest):
    assert re.findall(r"Combined:\s+(\d+)",
                      guest.run("ethtool -l ilkn0").stdout) == [
        str(guest.machine.settings.cpus)] * 2


@large_cards
def test_self_test_can_fail(guest):
    """With every queue taken, the loopback test cannot run."""
    said = guest.run("exec 3</dev/ilkn0/ch1 4</dev/ilkn0/ch2 5</dev/ilkn0/ch3 "
                     "6</dev/ilkn0/ch4; ethtool -t ilkn0", check=False).stdout
    assert "FAIL" in said and said.count("\t 0") == 3
    exchange(guest)


@pytest.mark.kernels("6.12")
def test_queue_statistics(guest):
    add_netdevs(guest, 1)
    receiver = Traffic(guest, "receive", 20, ["ilkn1.1"], (100, 100))
    Traffic(guest, "send", 20, ["ilkn0.1"], (100, 100)).finish()
    receiver.finish()
    eventually(lambda: guest.run("queue-stats ilkn0.1; queue-stats ilkn1.1")
               .stdout == "rx 0 0 tx 20 2000\nrx 20 2000 tx 0 0\n")
