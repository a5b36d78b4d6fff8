# SPDX-License-Identifier: GPL-2.0
"""One running guest, from its boot to its end."""

import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from threading import Thread

from . import faults, initramfs, qemu_command
from .errors import BootError, GuestDied, GuestTimeout
from .jobs import Agent
from .logs import Log
from .products import Products
from .qmp import Qmp
from .settings import Settings

BOOT_TIMEOUT = 120
LINK_TIMEOUT = 30
LINK_UP_MESSAGE = "link is up"
CONSOLE_LINES_IN_REPORT = 60


class Machine:
    """Starts QEMU at once; close() ends it.

    out is a host folder that the guest may write to, and receives the logs.
    """

    def __init__(self, products: Products, settings: Settings,
                 out: Path | None = None) -> None:
        self.products = products
        self.settings = settings
        with ExitStack() as cleanup:
            scratch = Path(cleanup.enter_context(
                tempfile.TemporaryDirectory(prefix="ilkn-vm-")))
            logs = out or scratch
            self.console = Log(logs / qemu_command.CONSOLE_LOG)
            self.guest_errors = Log(logs / qemu_command.GUEST_ERROR_LOG)
            self.qemu_messages = Log(logs / "qemu.log")
            self.initramfs = scratch / "initramfs"
            initramfs.write(self.initramfs, products, out)

            pairs = {name: socket.socketpair()
                     for name in ("qmp", "agent", "fault")}
            qemu_ends = {name: pair[1].fileno()
                         for name, pair in pairs.items()}
            self._start_qemu(qemu_command.compose(
                products, settings, self.initramfs, logs, out,
                qemu_ends), list(qemu_ends.values()))
            for _, qemu_end in pairs.values():
                qemu_end.close()

            self.agent = Agent(pairs["agent"][0])
            self.qmp = Qmp(pairs["qmp"][0])
            Thread(target=faults.serve, args=(pairs["fault"][0], self.qmp),
                   daemon=True).start()
            self._cleanup = cleanup.pop_all()

    def _start_qemu(self, command: list[str], descriptors: list[int]) -> None:
        with open(self.qemu_messages.path, "wb") as messages:
            # setpriv keeps QEMU from outliving us, however we end.
            self.qemu = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", *command],
                stdin=subprocess.DEVNULL, stdout=messages, stderr=messages,
                pass_fds=descriptors, start_new_session=True)

    def close(self) -> None:
        self.qemu.kill()
        self.qemu.wait()
        self.qmp.close()
        self._cleanup.close()

    def last_words(self) -> str:
        """Return what the console and QEMU said last."""
        return (self.console.last_lines(CONSOLE_LINES_IN_REPORT) + "\n"
                + self.qemu_messages.read()).strip()

    def wait_for_boot(self, timeout: float = BOOT_TIMEOUT) -> None:
        try:
            self.qmp.execute("qmp_capabilities")
            self.agent.wait_ready(timeout)
        except (GuestDied, GuestTimeout) as error:
            if isinstance(error, GuestDied):
                self.qemu.wait()
            if not self.console.end() and self.qemu_messages.end():
                # QEMU refused its arguments, and its message says it all.
                raise BootError(self.last_words()) from None
            raise self._boot_error(f"no boot: {error}") from None

    def load_module(self, wait_for_link: bool = True) -> None:
        start = self.console.end()
        complaint = bytearray()
        job = self.agent.start(["modprobe", "ilkn"], stderr=complaint.extend)
        try:
            if job.wait(BOOT_TIMEOUT):
                raise self._boot_error(complaint.decode().strip())
            if wait_for_link:
                self.wait_for_console(LINK_UP_MESSAGE, start, LINK_TIMEOUT,
                                      count=len(self.settings.cards))
        except (GuestDied, GuestTimeout) as error:
            raise self._boot_error(f"loading ilkn.ko: {error}") from None

    def wait_for_console(self, text: str, start: int, timeout: float,
                         count: int = 1) -> None:
        deadline = time.monotonic() + timeout
        while (seen := self.console.read(start).count(text)) < count:
            if not self.agent.connected:
                raise GuestDied("the guest has stopped")
            if time.monotonic() > deadline:
                raise GuestTimeout(f"the kernel logged '{text}' {seen} times "
                                   f"in {timeout:g} s, not {count}")
            time.sleep(0.01)

    def _boot_error(self, cause: str) -> BootError:
        return BootError(f"{cause}; the last output was:\n{self.last_words()}")
