# SPDX-License-Identifier: GPL-2.0
"""A guest with two of each card, back to back, and what is measured in it."""

import json
import re
import signal
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from cards import ask, card_property, stats64
from vm.settings import Settings

OURS = "ilkn"
# QEMU's device, and Linux's module
PEERS = {"virtio-net": ("virtio-net-pci", "virtio_net"),
         "e1000e": ("e1000e", "e1000e"), "igb": ("igb", "igb")}
CARDS = [OURS, *PEERS]
PROBES = {"register_reads": "register-reads", "doorbells": "register-writes",
          "interrupts": "interrupts", "dma_accesses": "dma-accesses"}
IN_GUEST = (f"cd '{Path(__file__).parent}'; PYTHONPATH=../guest/scenarios "
            "/usr/bin/python3 -S bench_inside.py")
PINGS = 300
# For this long after a drop, the driver reads a counter of each queue.
WATCH_SECONDS = 10


def _address(card, end):
    return f"52:54:00:00:{CARDS.index(card):02}:{end:02}"


def settings(kernel):
    arguments = []
    for hub, (card, (device, _)) in enumerate(PEERS.items()):
        for end in (0, 1):
            name, slot = f"{card}{end}", 8 + 2 * hub + end
            arguments += [
                "-netdev", f"hubport,id={name},hubid={hub}",
                "-device", f"pcie-root-port,id=port-{name},chassis={slot},"
                           f"addr={0x10 + slot:#x}",
                "-device", f"{device},bus=port-{name},netdev={name},"
                           f"mac={_address(card, end)},romfile="]
    return Settings(kernel, qemu_arguments=tuple(arguments))


class Bench:
    """Each card's netdevs are named for it, in namespaces ns0 and ns1."""

    def __init__(self, guest, seconds):
        self.guest, self.seconds = guest, seconds
        self.per_packet = defaultdict(list)
        modules = " ".join(module for _, module in PEERS.values())
        guest.run(f"""modprobe -a pktgen {modules}
            for n in 0 1; do
                ip netns add ns$n
                ip netns exec ns$n sysctl net.ipv6.conf.default.disable_ipv6=1
            done
            ip link set ilkn0 address {_address(OURS, 0)}
            ip link set ilkn1 address {_address(OURS, 1)}""")
        links = {link["address"]: link
                 for link in ask(guest, "ip -d -j link show")}
        self.max_mtu = {}
        for number, card in enumerate(CARDS):
            for end in (0, 1):
                link = links[_address(card, end)]
                self.max_mtu[card] = link["max_mtu"]
                guest.run(f"""
                    ip link set {link['ifname']} netns ns{end} name {card}
                    ip -n ns{end} address add 10.0.{number}.{end + 1}/24 \
                        dev {card}""")
        guest.spawn("ip netns exec ns1 iperf3 -s --forceflush"
                    ).wait_for_output("listening")
        self._mtu = {}

    def use(self, card, mtu=1500):
        """Return the far end's address, once it answers."""
        far = f"10.0.{CARDS.index(card)}.2"
        if self._mtu.get(card) != mtu:
            self._mtu[card] = mtu
            self.guest.run(f"""
                for n in 0 1; do ip -n ns$n link set {card} mtu {mtu} up; done
                until ip netns exec ns0 ping -c 1 -W 0.3 {far}; do
                    sleep 0.1
                done""")
        return far

    def _probes(self):
        return {name: sum(card_property(self.guest, card, probe)
                          for card in "ab") for name, probe in PROBES.items()}

    def _note_costs(self, load, before, after, packets):
        self.per_packet[load].append({
            name: (after[name] - before[name]) / packets for name in PROBES})

    def _packets(self):
        counts = stats64(self.guest, OURS, "ns1")
        return counts["rx"]["packets"] + counts["tx"]["packets"]

    def _under_load(self, load, card, command):
        if card != OURS:
            return ask(self.guest, command)
        packets, before = self._packets(), self._probes()
        result = ask(self.guest, command)
        self._note_costs(load, before, self._probes(),
                         self._packets() - packets)
        return result

    def _iperf3(self, card, mtu):
        return (f"ip netns exec ns0 iperf3 -J -t {self.seconds} "
                f"-c {self.use(card, mtu)}")

    def _tcp(self, load, card, mtu):
        result = self._under_load(load, card, self._iperf3(card, mtu))
        return result["end"]["sum_received"]["bits_per_second"] / 1e6

    def tcp_1500(self, card):
        return self._tcp("tcp_1500", card, 1500)

    def tcp_max_mtu(self, card):
        return self._tcp("tcp_max_mtu", card, self.max_mtu[card])

    def small_packets(self, card):
        self.use(card)
        self.guest.run(f"ip -n ns1 link set {card} promisc on")
        rate = self._under_load(
            "small_packets", card, f'ip netns exec ns0 sh -c "{IN_GUEST} '
                                   f'small_packets {card} {self.seconds}"')
        self.guest.run(f"ip -n ns1 link set {card} promisc off")
        return rate

    def ping(self, card):
        output = self.guest.run(
            f"ip netns exec ns0 ping -c {PINGS} -i 0.003 {self.use(card)} "
            "> /tmp/ping; cat /tmp/ping")
        return 1000 * median(map(float, re.findall(r"time=([\d.]+) ms",
                                                   output.stdout)))

    def files(self, load, options, receiver_options=None):
        # The port's netdev owns channel 0 while it is up.
        if self._mtu.pop(OURS, None):
            self.guest.run(
                f"for n in 0 1; do ip -n ns$n link set {OURS} down; done")
        sender = self.guest.spawn(f"exec ilknctl perf send ilkn0 {options}")
        before = self._probes()
        result = ask(self.guest,
                     f"ilknctl -j perf receive ilkn1 "
                     f"{receiver_options or options} time {self.seconds}")
        after = self._probes()
        sender.signal(signal.SIGTERM)
        sender.wait()
        self.guest.run("ilknctl channel discard ilkn0 1")
        # With many channels, opening and closing would be most of it.
        if "-" not in options:
            self._note_costs(load, before, after, result["packets"])
        return result["packets_per_second"]

    def _idle_reads(self):
        time.sleep(WATCH_SECONDS)
        before = self._probes()["register_reads"]
        time.sleep(self.seconds)
        return (self._probes()["register_reads"] - before) / self.seconds

    def _new_pages(self):
        """The page pool traces each page that it takes from the allocator."""
        load = self._iperf3(OURS, 1500)
        self.guest.run(load)
        packets = self._packets()
        pages = int(self.guest.run(f"""cd /sys/kernel/debug/tracing
            echo 1 > events/page_pool/page_pool_state_hold/enable
            {load} > /dev/null
            echo 0 > events/page_pool/page_pool_state_hold/enable
            sed -n 's,.*entries-written: [0-9]*/\\([0-9]*\\).*,\\1,p' trace
            """).stdout)
        return {"packets": self._packets() - packets, "new pages": pages}

    def costs(self):
        pages = self._new_pages()
        idle = self._idle_reads()
        memory = self.guest.run(f"""
            for n in 0 1; do
                ip -n ns$n link set {OURS} netns 1 name ilkn$n
            done
            {IN_GUEST} memory""", timeout=300)
        return {"costs": {
            "register reads per second": {"with no traffic": idle},
            "steady TCP at MTU 1500": pages,
            "KiB for each channel": json.loads(memory.stdout)}}
