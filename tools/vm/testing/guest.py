# SPDX-License-Identifier: GPL-2.0
"""One test's use of a running guest."""

import re
import shlex
import uuid
from pathlib import Path
from typing import Any

from .. import faults
from ..errors import VmError
from ..kernel import DEBUG_KERNEL
from ..machine import Machine
from .commands import DEFAULT_TIMEOUT, Command, CommandFailed, Result
from .splats import find_splats

CLEAN_UP_TIMEOUT, SCAN_TIMEOUT = 100, 300
NO_FAULTS = {"ber": "0", "seed": "1", "cut": "none", "skew": "none",
             "invert": "none", "lane-order": "straight", "repeater-ppm": "0",
             "oob-cut": "off", "oob-ber": "0", "flip-bit": "none",
             "record": "", "stuck": "none", "lie": "none",
             "lose-interrupts": 0}
UNASSIGNED_ACCESS = re.compile(
    r"Invalid (read|write) at addr .* region '\(null\)', reason: rejected\n")
RESET_SCRIPT = Path(__file__).with_name("reset-guest")
# kmemleak reports what two scans agree on, once it is five seconds old.
LIST_LEAKS = """cd /sys/kernel/debug
    echo scan > kmemleak; sleep 5; echo scan > kmemleak; cat kmemleak"""


class Guest:
    def __init__(self, machine: Machine, kernel: str, shared: Path) -> None:
        self.machine = machine
        self.kernel = kernel
        self.shared = shared
        self.qemu_pid = machine.qemu.pid
        self.reusable = True
        self.shell = ("bash",)
        self._abandoned = False
        # For a test that resets a card's BARs behind the driver's back
        self.may_miss_bars = False
        self._console_start = machine.console.end()
        self._guest_errors_start = machine.guest_errors.end()

    def run(self, text: str, check: bool = True,
            timeout: float = DEFAULT_TIMEOUT,
            input: str | bytes = b"") -> Result:
        return self.spawn(text, input).wait(check, timeout)

    def spawn(self, text: str, input: str | bytes = b"") -> Command:
        return Command(self.machine.agent, text, input, self.shell)

    def qmp(self, command: str, **arguments: object) -> Any:
        return self.machine.qmp.execute(command, arguments)

    def fault(self, card: str, setting: str) -> None:
        """Set PROPERTY=VALUE as ilkn-fault does, but with no limits."""
        faults.set_card_property(self.machine.qmp, card, setting)

    def dmesg(self) -> str:
        """Return the kernel's log since just before the module loaded."""
        self._flush_console()
        return self.console()

    def console(self) -> str:
        """The same from a guest that may be dead, so perhaps not all."""
        return self.machine.console.read(self._console_start)

    def reboot_afterwards(self) -> None:
        """Say that the test leaves a state which reloading does not undo."""
        self.reusable = False

    def abandon(self) -> None:
        """Say that the test leaves a guest that cannot even be tidied up."""
        self.reusable = False
        self._abandoned = True

    def leaks(self) -> str:
        """Return kmemleak's report. It needs the debug kernel, and time."""
        return self.run(LIST_LEAKS, timeout=SCAN_TIMEOUT).stdout

    def complaints(self) -> list[str]:
        """Return the kernel's splats and QEMU's guest errors so far."""
        errors = self.machine.guest_errors.read(self._guest_errors_start)
        if self.may_miss_bars:
            errors = UNASSIGNED_ACCESS.sub("", errors)
        splats = find_splats(self.console())
        return [*(f"kernel: {line}" for line in splats),
                *(f"QEMU: {line}" for line in errors.splitlines()),
                *self.machine.dead_cards()]

    def take_complaints(self) -> list[str]:
        """Return them, for a test that expects some, and forget them."""
        self._flush_console()
        complaints = self.complaints()
        self._console_start = self.machine.console.end()
        self._guest_errors_start = self.machine.guest_errors.end()
        return complaints

    def finish(self, ends_boot: bool) -> list[str]:
        """Unload the module, tidy up, and return all that went wrong."""
        if self._abandoned:
            return self.complaints()
        problems = []
        try:
            self.machine.agent.kill_all(CLEAN_UP_TIMEOUT)
            self.run(f"exec {shlex.quote(str(RESET_SCRIPT))}",
                     timeout=CLEAN_UP_TIMEOUT)
            self._clear_faults()
            if self.kernel == DEBUG_KERNEL and (ends_boot
                                                or not self.reusable):
                problems += self.leaks().splitlines()
            self._flush_console()
        except (VmError, CommandFailed) as error:
            problems.append(f"cleaning up: {error}")
        return problems + self.complaints()

    def _clear_faults(self) -> None:
        for card in self.machine.settings.cards:
            # The RTL has only the cable's.
            for entry in self.qmp("qom-list", path=card):
                if (name := entry["name"]) in NO_FAULTS:
                    self.qmp("qom-set", path=card, property=name,
                             value=NO_FAULTS[name])

    def _flush_console(self) -> None:
        """The console keeps order, so a marker arrives after all before it."""
        marker = f"harness: {uuid.uuid4().hex}"
        start = self.machine.console.end()
        self.spawn(f"echo {marker} >/dev/kmsg")
        self.machine.wait_for_console(marker, start, CLEAN_UP_TIMEOUT)
