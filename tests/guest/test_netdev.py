# SPDX-License-Identifier: GPL-2.0
"""Channel netdevs under the network stack and its tools."""

import json

import pytest

from cards import (FOR_EVER, Traffic, add_hosts, add_netdevs, ask, bind,
                   ethtool_stats, eventually, exchange, large_cards, ping,
                   refusal, start_iperf3, stats64, unbind, wide_cards)


def test_tcp_on_two_channels_at_once(guest):
    for number in (5, 9):
        add_hosts(guest, number)
        ping(guest, number)
    clients = {number: start_iperf3(guest, number, 1) for number in (5, 9)}

    for number, client in clients.items():
        received = json.loads(client.wait().stdout)["end"]["sum_received"]
        tx = stats64(guest, f"ilkn0.{number}", "ns0")["tx"]
        rx = stats64(guest, f"ilkn1.{number}", "ns1")["rx"]
        assert rx["bytes"] >= tx["bytes"] > received["bytes"] > 0
        assert rx["packets"] >= tx["packets"] > 0
        assert rx["errors"] == tx["dropped"] == 0
    assert ethtool_stats(guest, "ilkn1")["rx_bursts"] > rx["packets"]
    assert int(guest.run(
        "ip netns exec ns0 cat /sys/class/net/ilkn0.5/queues/tx-0/"
        "byte_queue_limits/limit").stdout) > 0


def test_largest_mtu(guest):
    add_hosts(guest, 1, mtu=65522)
    refusal(guest, "ip -n ns0 link set ilkn0.1 mtu 65523")
    assert "scatter-gather: on" in guest.run(
        "ip netns exec ns0 ethtool -k ilkn0.1").stdout
    ping(guest, 1, "-M do -s 65494")
    # TCP sends page fragments, and checks what it receives.
    start_iperf3(guest, 1, 1).wait()
    assert guest.run("ip netns exec ns1 nstat -azs TcpInCsumErrors"
                     ).stdout.split()[-2] == "0"


def test_mtu_and_the_channels_limit_bind_each_other(guest):
    guest.run("ilknctl channel set ilkn0 0 max-packet 1000")
    message = "MTU 1500 needs 1514 bytes, but max-packet of channel 0 is 1000"
    assert message in refusal(guest, "ip link set ilkn0 up")
    guest.run("ip link set ilkn0 mtu 986; ip link set ilkn0 up")
    refusal(guest, "ip link set ilkn0 mtu 987")
    assert "MTU 986 needs 1000 bytes" in refusal(
        guest, "ilknctl channel set ilkn0 0 max-packet 999")


def test_carrier_follows_the_link(guest):
    def carriers():
        return guest.run("cat /sys/class/net/ilkn0{,.3}/carrier"
                         ).stdout.split()

    add_netdevs(guest, 3)
    guest.run("ip link set ilkn0 up")
    assert carriers() == ["1", "1"]
    guest.run("ilknctl link ilkn1 down")
    eventually(lambda: carriers() == ["0", "0"])
    assert "ilkn0: link is down" in guest.dmesg()
    guest.run("ilknctl link ilkn1 up")
    eventually(lambda: carriers() == ["1", "1"])


@pytest.mark.all_channels
def test_bad_channels_are_refused(guest):
    guest.run("ip link add link ilkn0 name ilkn0.5 type ilkn")
    before = guest.run("ip -br link").stdout
    for arguments, message in {
        "link ilkn0 name ilkn0.256": "channel 256 is out of range",
        "link ilkn0 name other.5": "already has netdev ilkn0.5",
        "link ilkn0 name ilkn0.0": "already has netdev ilkn0",
        "link ilkn0 name plain": "no channel",
        "link ilkn0 name ilkn0.x": "no channel",
        "link lo name lo.6": "the parent must be an Interlaken port",
        "name orphan.6": "the parent must be an Interlaken port",
        "link ilkn0.5 name ilkn0.5.6": "the parent must be its port",
        "link ilkn0 name ilkn0.6 mtu 65523": "needs 65537 bytes",
    }.items():
        said = refusal(guest, f"ip link add {arguments} type ilkn")
        assert message in said and len(said.splitlines()) == 1
    refusal(guest, "ip link del ilkn0")
    assert guest.run("ip -br link").stdout == before

    guest.run("ip link del ilkn0.5; "
              "ip link add link ilkn0 name other.5 type ilkn")


def test_no_name_keeps_a_port_from_binding(guest):
    guest.run("""cd /sys/bus/pci/drivers/ilkn
        echo 0000:02:00.0 > unbind
        ip link add link ilkn0 type ilkn channel 7
        ip link add link ilkn0 name ilkn1 type ilkn channel 8
        echo 0000:02:00.0 > bind""")
    assert {each["ifname"] for each in ask(guest, "ip -j link")} == {
        "lo", "ilkn0", "ilkn0.7", "ilkn1", "ilkn1-0"}
    exchange(guest)


def test_raw_ip(guest):
    add_hosts(guest, 1, "mode rawip")
    ping(guest, 1, "-s 1400")
    guest.run("for n in 0 1; do ip -n ns$n address add fd00::1$n/64 "
              "dev ilkn$n.1 nodad; done; "
              "ip netns exec ns0 ping -c 1 -w 15 fd00::11")


def test_bridge_vlan_and_tcpdump(guest):
    add_hosts(guest, 1)
    guest.run("""ip -n ns0 link add br0 up type bridge
        ip -n ns0 link set ilkn0.1 master br0
        ip -n ns0 link add link br0 name v up type vlan id 7
        ip -n ns1 link add link ilkn1.1 name v up type vlan id 7
        ip -n ns0 address add 10.0.7.1/24 dev v
        ip -n ns1 address add 10.0.7.2/24 dev v""")
    tcpdump = guest.spawn("ip netns exec ns1 tcpdump -Z root -lne -c 2 "
                          "-i ilkn1.1 vlan 7 and icmp")
    tcpdump.wait_for_output("listening")
    ping(guest, 7, "-M do -s 1472 -c 1 -i 10")
    seen = tcpdump.wait().stdout
    assert "vlan 7" in seen and "echo request" in seen and "echo reply" in seen


def test_namespaces_give_back_or_delete(guest):
    add_hosts(guest, 1)
    guest.run("ip link set ilkn0 netns ns0; ip netns del ns0")
    eventually(lambda: not guest.run(
        "ip link add link ilkn0 name ilkn0.1 up type ilkn", False).returncode)

    guest.run("cd /sys/class/net/ilkn1/device; cd -P .; "
              "basename $PWD > driver/unbind")
    left = ask(guest, "ip -n ns1 -j link")
    assert [each["ifname"] for each in left] == ["lo"]


def test_a_user_namespace_gets_only_its_netdev(guest):
    tenant = guest.spawn("exec unshare -Urn sh -c 'echo ready; exec sleep 60'")
    tenant.wait_for_output("ready")
    guest.run(f"ip link set ilkn0 netns {tenant.pid}")
    inside = f"nsenter -U -n -t {tenant.pid}"
    guest.run(f"{inside} ip link set ilkn0 up")
    assert "initial user namespace" in refusal(
        guest, f"{inside} ip link add link ilkn0 name ilkn0.1 type ilkn")
    refusal(guest, f"{inside} ethtool -K ilkn0 loopback on")
    refusal(guest, f"{inside} ethtool -t ilkn0")
    assert ethtool_stats(guest, "ilkn1")["link_losses"] == 0


def test_rmmod_under_traffic(guest):
    add_hosts(guest, 1)
    start_iperf3(guest, 1, 60)
    eventually(lambda: stats64(guest, "ilkn1.1", "ns1")["rx"]["packets"] > 500)
    guest.run("rmmod ilkn")
    assert "ilkn" not in guest.run("ip -n ns0 link; ip link; ls /dev").stdout

    guest.run("modprobe ilkn")
    exchange(guest)


def test_a_flipped_bit_damages_no_packet(guest):
    add_netdevs(guest, 1)
    receiver = Traffic(guest, "receive", FOR_EVER, ["ilkn1.1"])
    sender = Traffic(guest, "send", FOR_EVER, ["ilkn0.1"])
    eventually(lambda: stats64(guest, "ilkn1.1")["rx"]["packets"] > 100)
    guest.fault("b", "flip-bit=2")
    eventually(lambda: ethtool_stats(guest, "ilkn1")["lane2_crc32_errors"])
    so_far = stats64(guest, "ilkn1.1")["rx"]["packets"]
    eventually(lambda: stats64(guest, "ilkn1.1")["rx"]["packets"] > so_far)
    sender.stop()

    result = receiver.stop()
    assert result["packets"] > so_far
    assert result["damaged"] == result["reordered"] == 0
    stats = ethtool_stats(guest, "ilkn1")
    assert [stats[f"lane{n}_crc32_errors"] for n in range(4)] == [0, 0, 1, 0]
    assert stats["crc24_errors"] == 1
    assert stats64(guest, "ilkn1.1")["rx"]["crc_errors"] == 1


def check_other_card(guest, interrupt):
    add_hosts(guest, 1)
    start_iperf3(guest, 1, 1).wait()
    exchange(guest, (2,), 40, (24, 65536))
    assert interrupt in guest.run("grep ilkn0-0 /proc/interrupts").stdout
    assert ethtool_stats(guest, "ilkn0")["lost_interrupts"] == 0


@pytest.mark.iommu
@wide_cards
@pytest.mark.no_swiotlb
def test_24_lanes_with_intx_behind_an_iommu(guest):
    assert guest.run("cat /sys/class/net/ilkn[01]/device/iommu_group/type"
                     ).stdout.split() == ["DMA", "DMA"]
    on_arm = guest.kernel.startswith("arm64")
    check_other_card(guest, "Level" if on_arm else "IO-APIC")


@large_cards
def test_one_lane_with_msi(guest):
    check_other_card(guest, "PCI-MSI")


def test_probe_refuses_another_device(guest):
    guest.run("cd /sys/bus/pci/devices/0000:00:00.0; "
              "echo ilkn > driver_override; "
              "echo 0000:00:00.0 > /sys/bus/pci/drivers/ilkn/bind || :; "
              "echo > driver_override; test ! -e driver")
    assert "the register BAR is missing or too small" in guest.dmesg()


@pytest.mark.debian_only
def test_netconsole_sends_more_than_a_ring(guest):
    # Silent, since a ring that is resized drops what IPv6 has just put in it
    add_netdevs(guest, 1)
    guest.run("""ethtool -G ilkn0.1 tx 64
        modprobe netconsole netconsole=@10.0.1.1/ilkn0.1,6666@10.0.1.2/""")
    before = stats64(guest, "ilkn0.1")["tx"]["packets"]
    guest.run("for n in 1 2 3; do echo q > /proc/sysrq-trigger; done")
    eventually(lambda: stats64(guest, "ilkn1.1")["rx"]["packets"]
               > before + 64)
    guest.run("rmmod netconsole")
    assert stats64(guest, "ilkn0.1")["tx"]["dropped"] == 0


@pytest.mark.kernels("6.12")
def test_interrupts_stay_on_their_cpus_through_a_reset(guest):
    assert guest.run("""cd /proc/irq/*/ilkn0-0/..
        before=$(cat smp_affinity); echo $((3 - before)) > smp_affinity
        echo 1 > /sys/class/net/ilkn0/device/reset
        echo $((before + $(cat smp_affinity)))""").stdout == "3\n"


def test_addresses_differ_and_outlive_a_binding(guest):
    def addresses():
        add_netdevs(guest, 1)
        found = guest.run("cat /sys/class/net/ilkn*/address").stdout.split()
        guest.run("ip link del ilkn0.1")
        return found

    before = addresses()
    assert len(set(before)) == 4
    # Locally administered and unicast, and ending in the channel's number
    assert all(int(address[:2], 16) & 3 == 2 for address in before)
    assert sorted(address[-5:] for address in before) == [
        "00:00", "00:00", "00:01", "00:01"]
    guest.run(f"{unbind('b')}; {bind('b')}")
    assert addresses() == before
