# SPDX-License-Identifier: GPL-2.0
"""A busy pair of cards, and what must be left of it after card b's mishap."""

import json

from cards import (FOR_EVER, Traffic, ask, eventually, exchange, nodes,
                   pci_folder, wait_for_link)
from vm.errors import QmpError
from vm.kernel import ARM64_16K_KERNEL

PORTS = (0, 1)
FILE, NETDEV, HELD, SILENT = 1, 3, 5, 6
QUEUE_PAGES, HELD_PACKET = 64, 65536
SET_UP = """ilkn-setup 1
burst-min 64
calendar link-first 0-7
channel 1 weight 2
"""
PATIENCE = 60
PROGRAMS = "bash cat dd head ilknctl ip nice sleep traffic"
MEMORY_ROOT = "/run/root"


def endpoints(port):
    return [*nodes(port, [FILE]), f"ilkn{port}.{NETDEV}"]


def monitor(guest, command):
    return guest.qmp("human-monitor-command", **{"command-line": command})


def inject_aer(guest, card, error):
    """vfio-user carries no error messages, so there the port finds it."""
    device = f"port-{card}" if guest.machine.servers else card
    assert "OK" in monitor(guest, f"pcie_aer_inject_error {device} {error}")


def reprogram(guest, card):
    """Return shell text that resets a card silently, as a bitstream does."""
    guest.may_miss_bars = True
    return f"""for control in '\\102' '\\2'; do
        printf $control | dd of={pci_folder(card)}/../config bs=1 seek=62
        done"""


def put_back(guest, card):
    def accepted():
        try:
            guest.fault(card, "pulled=off")
        except QmpError as error:
            assert "not yet turned" in str(error)
            return False
        return True

    eventually(accepted, PATIENCE)


def leave_the_hosts_files(guest):
    """Run later commands from memory, as a 9p mount does not survive sleep."""
    guest.run(f"""mkdir {MEMORY_ROOT}; cd {MEMORY_ROOT}
        mkdir -p usr/bin dev proc sys tmp
        cp $(type -P {PROGRAMS}) {guest.machine.products.busybox} usr/bin
        cp --parents $(ldd $(type -P {PROGRAMS}) | grep -o '[[:space:]]/[^ ]*'\
                       | sort -u) .
        for folder in dev proc sys; do mount --bind /$folder $folder; done""")
    guest.shell = (f"{MEMORY_ROOT}/usr/bin/busybox", "chroot", MEMORY_ROOT,
                   "/usr/bin/bash")
    guest.abandon()


def wait_for_log(guest, text, count=1):
    eventually(lambda: guest.console().count(text) >= count, PATIENCE)


class Streams:
    """Numbered packets each way, on a file and on a netdev."""

    def __init__(self, guest, lengths=(24, 1500), niceness=10, set_up=SET_UP):
        self.guest = guest
        guest.run(f"""for n in 0 1; do
            ilknctl load ilkn$n - <<<'{set_up}'
            name=ilkn$n.{NETDEV}
            [ -e /sys/class/net/$name ] ||
                ip link add link ilkn$n name $name type ilkn
            echo 1 > /proc/sys/net/ipv6/conf/$name/disable_ipv6
            ip link set $name mtu {lengths[1]} up
            done""")
        # They would take all of the guest's time from what is being tested.
        self.receivers, self.senders = (
            [Traffic(guest, verb, FOR_EVER, endpoints(port), lengths,
                     f"nice -n {niceness}") for port in PORTS]
            for verb in ("receive", "send"))
        self.wait_for_flow()

    def wait_for_flow(self):
        """Wait until each stream delivers a packet that is not yet sent."""
        for port in PORTS:
            sent = self.senders[port].progress().values()
            receiver = self.receivers[1 - port]
            eventually(lambda: all(
                here[0] > there[0] for here, there
                in zip(receiver.progress().values(), sent)), PATIENCE)

    def unannounced(self):
        """Return each endpoint's holes that no EBADMSG came before."""
        return {name: holes for receiver in self.receivers
                for name, (_, holes) in receiver.progress().items()}

    def stop(self):
        """Return the senders' totals and the receivers'."""
        holes = self.unannounced()
        assert not any(holes[endpoints(port)[0]] for port in PORTS), holes
        sent = [sender.stop() for sender in self.senders]
        received = [receiver.stop() for receiver in self.receivers]
        for totals in received:
            assert totals["damaged"] == totals["reordered"] == 0
        return sent, received

    def end_with_card_b(self):
        """Card b's programs fail by themselves. Returns the same totals."""
        ends = []
        for near, far in (self.senders, self.receivers):
            result = far.command.wait(check=False)
            assert "No such device" in result.stderr
            if near in self.receivers:
                assert near.progress()[endpoints(0)[0]][1] == 0
            ends.append([near.stop(), json.loads(result.stdout)])
        for totals in ends[1]:
            assert totals["damaged"] == totals["reordered"] == 0
        return ends


class Workload(Streams):
    """The streams, and on card b a blocked writer and a blocked reader."""

    def __init__(self, guest):
        super().__init__(guest)
        page = 16384 if guest.kernel == ARM64_16K_KERNEL else 4096
        # The writer has twice what its queue takes.
        self.queued = QUEUE_PAGES * page // HELD_PACKET
        self.writer = guest.spawn(
            f"exec dd if=/dev/zero of=/dev/ilkn1/ch{HELD} bs={HELD_PACKET} "
            f"count={2 * self.queued} conv=fsync")
        self.reader = guest.spawn(f"exec cat /dev/ilkn1/ch{SILENT}")
        guest.run(f"""for pid in {self.writer.pid} {self.reader.pid}; do
            until [ "$(</proc/$pid/wchan)" = wait_woken ]; do sleep 0.1; done
            done""")
        self.set_up = guest.run("ilknctl save ilkn1").stdout

    def check_after_reset(self, card_was_sound=True):
        guest = self.guest
        assert "Bad message" in self.reader.wait(check=False).stderr
        self.wait_for_flow()
        _, received = self.stop()
        assert all(totals["gaps"] for totals in received)

        if card_was_sound:
            assert self.writer.running
            size = 2 * self.queued * HELD_PACKET
            held = guest.run(f"head -c {size} /dev/ilkn0/ch{HELD}")
            assert held.stdout_bytes == bytes(size)
            self.writer.wait()
        else:
            assert "Input/output error" in self.writer.wait(check=False).stderr

        netdev, held = (entry["counters"] for entry in ask(
            guest, f"ilknctl -j channels ilkn1 {NETDEV},{HELD}"))
        assert netdev["rx_gaps"]
        assert held["tx_dropped"] == (0 if card_was_sound else self.queued)
        assert guest.run("ilknctl save ilkn1").stdout == self.set_up

    def check_after_removal(self):
        errors = [blocked.wait(check=False).stderr
                  for blocked in (self.writer, self.reader)]
        # The driver may miss a pulled card before its slot says so. It then
        # reports the loss, as for any card that may yet come back.
        missed = "resetting: the card reads all ones" in self.guest.dmesg()
        for error, loss in zip(errors, ("Input/output error", "Bad message")):
            assert "No such device" in error or missed and loss in error
        self.end_with_card_b()
        eventually(lambda: not self.guest.run(
            "shopt -s nullglob; echo -n /sys/class/net/ilkn1* /dev/ilkn1*"
            ).stdout)

    def check_new_card_b(self):
        eventually(lambda: not self.guest.run(
            "test -e /sys/class/net/ilkn1", check=False).returncode, PATIENCE)
        self.guest.run("ilknctl load ilkn1 -", input=SET_UP)
        wait_for_link(self.guest)
        exchange(self.guest, (2,), count=20)
