# SPDX-License-Identifier: GPL-2.0
"""What the soak does to the cards. Each action is over when it returns."""

import time

from cards import (bind, card_property, eventually, pci_address, pci_folder,
                   unbind)
from workload import (FILE, NETDEV, PATIENCE, inject_aer, put_back,
                      wait_for_log)

LONGEST_PACKET = 9000


class Action:
    """One action's view of the guest, with its own dice and its own card."""

    def __init__(self, guest, dice):
        self.guest, self.dice = guest, dice
        self.port = dice.randrange(2)
        self.card = "ab"[self.port]
        self.netdev = f"ilkn{self.port}.{NETDEV}"
        # Whoever takes a netdev down needs no report of what that loses.
        self.took_down = False

    def insist(self, command):
        """A card that another action is resetting refuses for a while."""
        eventually(lambda: not self.guest.run(
            command, check=False, timeout=2 * PATIENCE).returncode, PATIENCE)

    def on_both(self, command):
        for port in (0, 1):
            self.insist(command.format(f"ilkn{port}"))

    def for_a_moment(self, name, value, mended):
        self.guest.fault(self.card, f"{name}={value}")
        time.sleep(self.dice.uniform(0.02, 0.3))
        self.guest.fault(self.card, f"{name}={mended}")

    def count_in_log(self, text):
        return self.guest.console().count(text)

    # The cable

    def flip_bit(self):
        self.guest.fault(self.card, f"flip-bit={self.dice.randrange(4)}")

    def bit_errors(self):
        self.guest.fault(self.card, f"seed={self.dice.randrange(1 << 32)}")
        self.for_a_moment("ber", self.dice.choice(["1e-7", "1e-6", "1e-5"]), 0)

    def cut(self):
        self.for_a_moment("cut", self.dice.choice([0, 3, "all"]), "none")

    def skew(self):
        self.guest.fault(self.card, f"skew={self.dice.randrange(4)}:"
                                    f"{self.dice.randrange(200)}")

    def invert(self):
        self.for_a_moment("invert", self.dice.randrange(4), "none")

    # The card

    def lose_interrupts(self):
        self.for_a_moment("lose-interrupts", self.dice.randint(1, 20), 0)

    def lie(self):
        lie = self.dice.choice(["length:4097", "flags:0x81", "rx-head:20000",
                                "tx-head:20000"])
        self.guest.fault(self.card, f"lie={lie}")
        eventually(lambda: card_property(self.guest, self.card, "lie")
                   == "none", PATIENCE)

    def function_level_reset(self):
        self.insist(f"echo 1 > {pci_folder(self.card)}/reset")

    def aer(self):
        done = "AER: device recovery successful"
        before = self.count_in_log(done)
        inject_aer(self.guest, self.card,
                   self.dice.choice(["MALF_TLP", "POISON_TLP"]))
        wait_for_log(self.guest, done, before + 1)

    def hang(self):
        reset = f"{pci_address(self.card)}: resetting: the transmitter is hung"
        before = self.count_in_log(reset)
        self.guest.run(f"printf '\\2' | dd of={pci_folder(self.card)}/config "
                       "bs=1 seek=4")
        wait_for_log(self.guest, reset, before + 1)

    # Reconfiguration

    def mtu(self):
        mtu = self.dice.randint(LONGEST_PACKET, 65000)
        self.insist(f"ip link set {self.netdev} mtu {mtu}")

    def rings(self):
        rx, tx = self.dice.choices([64, 128, 256], k=2)
        self.insist(f"ethtool -G {self.netdev} rx {rx} tx {tx}")

    def moderation(self):
        self.insist(f"ethtool -C {self.netdev} "
                    f"rx-usecs {self.dice.randrange(2000)} "
                    f"tx-usecs {self.dice.randrange(2000)}")

    def down_and_up(self):
        self.took_down = True
        self.insist(f"ip link set {self.netdev} down")
        self.insist(f"ip link set {self.netdev} up")

    def burst_size(self):
        self.on_both("ilknctl set {} burst-max %d"
                     % self.dice.choice([128, 256, 512]))

    def metaframe(self):
        self.on_both("ilknctl set {} metaframe %d"
                     % self.dice.choice([256, 1024, 2048]))

    def calendar(self):
        self.on_both("ilknctl calendar set {} " + self.dice.choice(
            ["link-first 0-7", "per-channel 0-31", "per-channel 7,3,2,1,0"]))

    def weight(self):
        self.insist(f"ilknctl channel set ilkn{self.port} {FILE} "
                    f"weight {self.dice.randint(1, 4)}")

    def other_channel(self):
        name = f"ilkn{self.port}.2"
        self.insist(f"ip link add link ilkn{self.port} name {name} up "
                    f"type ilkn; ip link del {name}; "
                    f": <>/dev/ilkn{self.port}/ch7")

    def self_test(self):
        """Other actions may well fail it."""
        self.guest.run(f"ethtool -t ilkn{self.port} offline", check=False)


# Each of these ends the streams, which then start again.
def rebind(guest):
    guest.run(unbind("b"))
    return lambda: guest.run(bind("b"))


def remove_and_rescan(guest):
    guest.run(f"echo 1 > {pci_folder('b')}/remove")
    return lambda: guest.run("echo 1 > /sys/bus/pci/rescan")


def pull_out(guest):
    guest.fault("b", "pulled=on")
    return lambda: put_back(guest, "b")


# A round has at most one of each, and they run at the same time.
TOGETHER = [
    Action.flip_bit, Action.bit_errors, Action.cut, Action.skew, Action.invert,
    Action.lose_interrupts, Action.lie, Action.function_level_reset,
    Action.aer, Action.mtu, Action.rings, Action.moderation,
    Action.down_and_up, Action.burst_size, Action.metaframe, Action.calendar,
    Action.weight, Action.other_channel, Action.self_test]
# Any reset would end it before the watchdog could.
ALONE = [Action.hang]
REMOVALS = [rebind, remove_and_rescan, pull_out]
