# SPDX-License-Identifier: GPL-2.0
"""What the guest tests do to the two cards, and read from them."""

import json
import re
import shlex
import signal
import time
from pathlib import Path

import pytest

from harness.contract import hw

SCENARIOS = Path(__file__).with_name("scenarios")
FOR_EVER = 0
DRIVER = "/sys/bus/pci/drivers/ilkn"

# Each other set of cards costs a boot, so tests share these.
large_cards = pytest.mark.cards(
    "channels=65536,queues=4,lanes=1,msix=off,coalesce=off,clock=off,"
    "checksum=off,capture=off")
wide_cards = pytest.mark.cards("channels=3,lanes=24,msix=off,msi=off")
# Few nodes make a quick probe.
small_cards = pytest.mark.cards("channels=8,vectors=2")


def eventually(check, seconds=60):
    """Return check()'s result once it is true."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


def pci_address(card):
    return f"0000:{'abcd'.index(card) + 1:02}:00.0"


def pci_folder(card):
    return f"/sys/bus/pci/devices/{pci_address(card)}"


def unbind(card):
    return f"echo {pci_address(card)} > {DRIVER}/unbind"


def bind(card):
    return f"echo {pci_address(card)} > {DRIVER}/bind"


def card_property(guest, card, name):
    return guest.qmp("qom-get", path=card, property=name)


def ask(guest, command):
    return json.loads(guest.run(command).stdout)


def refusal(guest, command):
    """Return the message of a command that must fail."""
    result = guest.run(command, check=False)
    assert result.returncode, f"'{command}' was not refused"
    return result.stderr


def link(guest, port=0):
    return ask(guest, f"ilknctl -j -s show ilkn{port}")[0]


def channel(guest, port, number):
    return ask(guest, f"ilknctl -j -s channels ilkn{port} {number}")[0]


def wait_for_link(guest):
    eventually(lambda: [port["up"] for port in ask(guest, "ilknctl -j show")]
               == [True] * len(guest.machine.settings.cards))


def set_both(guest, settings):
    guest.run(f"ilknctl set ilkn0 {settings}; ilknctl set ilkn1 {settings}")
    wait_for_link(guest)


def take_packing_away(guest):
    guest.run(unbind("b"))
    guest.fault("b", f"stuck={hw.REG_CAP_FEATURES}:"
                     f"{hw.FEATURE_CLOCK | hw.FEATURE_RX_STAMP}")
    guest.run(bind("b"))
    wait_for_link(guest)


def ethtool_stats(guest, netdev):
    text = guest.run(f"ethtool -S {netdev}").stdout
    return {name: int(value) for name, value
            in re.findall(r"(\w+): (\d+)", text)}


def stats64(guest, netdev, namespace=None):
    where = f"-n {namespace}" if namespace else ""
    return ask(guest, f"ip {where} -j -s -s link show {netdev}")[0]["stats64"]


def add_netdevs(guest, number, options=""):
    """Make a channel's netdev on each card, up, and silent."""
    guest.run(f"""for n in 0 1; do
        ip link add link ilkn$n name ilkn$n.{number} type ilkn {options}
        echo 1 > /proc/sys/net/ipv6/conf/ilkn$n.{number}/disable_ipv6
        ip link set ilkn$n.{number} up
        done""")


def add_hosts(guest, number, options="", mtu=1500):
    """Join namespaces ns0 and ns1, as 10.0.NUMBER.1 and .2, by a channel."""
    guest.run(f"""for n in 0 1; do
        [ -e /run/netns/ns$n ] || ip netns add ns$n
        ip link add link ilkn$n name ilkn$n.{number} mtu {mtu} \
            type ilkn {options}
        ip link set ilkn$n.{number} netns ns$n up
        ip -n ns$n address add 10.0.{number}.$((n + 1))/24 dev ilkn$n.{number}
        done""")


def ping(guest, number, options=""):
    guest.run(f"ip netns exec ns0 ping -c 3 -i 0.01 -w 15 {options} "
              f"10.0.{number}.2")


def start_iperf3(guest, number, seconds):
    guest.spawn(f"ip netns exec ns1 iperf3 -s -1 --forceflush "
                f"-B 10.0.{number}.2").wait_for_output("listening")
    return guest.spawn(f"ip netns exec ns0 iperf3 -J -t {seconds} "
                       f"-c 10.0.{number}.2")


def nodes(port, numbers):
    return [f"/dev/ilkn{port}/ch{number}" for number in numbers]


class Traffic:
    """The "traffic" program, once it has opened its endpoints."""

    def __init__(self, guest, verb, count, endpoints, lengths=(24, 1500),
                 prefix=""):
        self._agent = guest.machine.agent
        self.command = guest.spawn(
            f"exec {prefix} traffic {verb} {count} {lengths[0]} {lengths[1]} "
            + " ".join(endpoints))
        self.command.wait_for_output("ready")

    def progress(self):
        """Return each endpoint's next number and unannounced holes."""
        answers = self.command.stderr.count("}\n")
        self.command.signal(signal.SIGUSR1)
        self._agent.wait_until(
            lambda: self.command.stderr.count("}\n") > answers
            or not self.command.running, timeout=60)
        assert self.command.running, self.command.stderr[-200:]
        return json.loads(self.command.stderr.splitlines()[-1])

    def finish(self, timeout=300):
        return json.loads(self.command.wait(timeout=timeout).stdout)

    def stop(self):
        self.command.signal(signal.SIGTERM)
        return self.finish()


def flawless(packets):
    return {"packets": packets, "gaps": 0, "missing": 0, "unannounced": 0,
            "damaged": 0, "reordered": 0}


def exchange(guest, numbers=(1, 2), count=100, lengths=(24, 1500), source=0):
    """Send on each channel, and require that all of it arrives."""
    receiver = Traffic(guest, "receive", count, nodes(1 - source, numbers),
                       lengths)
    Traffic(guest, "send", count, nodes(source, numbers), lengths).finish()
    assert receiver.finish() == flawless(count * len(numbers))


def scenarios_in(module):
    text = (SCENARIOS / f"{module}.py").read_text()
    return re.findall(r"^def ([a-z]\w*)\(\):", text, re.MULTILINE)


def start_scenario(guest, module, name, *arguments):
    """Start a function of scenarios/MODULE.py inside the guest."""
    call = shlex.quote(f"import {module}; {module}.{name}{arguments!r}")
    return guest.spawn(f"cd '{SCENARIOS}'; exec /usr/bin/python3 -S -c {call}")


def run_scenario(guest, module, name, *arguments, timeout=300):
    command = start_scenario(guest, module, name, *arguments)
    return command.wait(timeout=timeout).stdout
