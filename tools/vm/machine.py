# SPDX-License-Identifier: GPL-2.0
"""One running guest, from its boot to its end."""

import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from threading import Thread

from . import faults, initramfs, out_folder, processes, qemu_command
from .card_servers import CardServers, JointQmp
from .errors import BootError, GuestDied, GuestTimeout, UsageError
from .jobs import Agent
from .logs import Log
from .products import Products
from .qemu_arguments import QemuArguments
from .qmp import Qmp
from .settings import Settings, record_path

BOOT_TIMEOUT = 120
LINK_TIMEOUT = 30
EXIT_TIMEOUT = 10
LINK_UP_MESSAGE = "link is up"
LINES_IN_REPORT = 60


def _confine_recording(properties: tuple[str, ...], out: Path | None,
                       opened: ExitStack) -> tuple[str, ...]:
    """An earlier guest may have left a link where the recording goes."""
    path = record_path(properties)
    if not (out and path and (name := out_folder.name_under(out, Path(path)))):
        return properties
    file = opened.enter_context(out_folder.regular_file(out, name))
    return (*properties, f"record={file}")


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
            self.console, self.guest_errors, self.qemu_messages = (
                cleanup.enter_context(closing(Log(out or scratch, name)))
                for name in ("console.log", "guest-errors.log", "qemu.log"))
            confined = replace(
                settings,
                card_a=_confine_recording(settings.card_a, out, cleanup),
                card_b=_confine_recording(settings.card_b, out, cleanup))
            self.initramfs = scratch / "initramfs"
            initramfs.write(self.initramfs, products, out)

            self.servers: CardServers | None = None
            error_log = self.guest_errors.path
            if products.card_server:
                self.servers = cleanup.enter_context(closing(
                    self._serve(products.card_server, confined, scratch)))
                error_log = cleanup.enter_context(self.guest_errors.pipe())

            pairs = {name: socket.socketpair()
                     for name in ("qmp", "agent", "fault")}
            qemu_ends = {name: pair[1].fileno()
                         for name, pair in pairs.items()}
            self.qemu = processes.start(
                qemu_command.compose(
                    products, confined, self.initramfs, self.console.path,
                    error_log, out, qemu_ends, self.servers),
                self.qemu_messages.path, descriptors=list(qemu_ends.values()))
            for _, qemu_end in pairs.values():
                qemu_end.close()

            self.agent = Agent(pairs["agent"][0])
            self.qmp = (JointQmp(pairs["qmp"][0], self.servers) if self.servers
                        else Qmp(pairs["qmp"][0]))
            Thread(target=faults.serve, daemon=True,
                   args=(pairs["fault"][0], self.qmp, out)).start()
            self._cleanup = cleanup.pop_all()

    def _serve(self, program: Path, settings: Settings,
               scratch: Path) -> CardServers:
        user = QemuArguments(settings.qemu_arguments)
        try:
            user.check_for_vfio_user()
        except ValueError as error:
            raise UsageError(f"--qemu-args: {error}") from None
        # Nobody reads ours then, so the guest's misuse goes with the warnings.
        guest_errors = None if user.has_own_log else self.guest_errors.path
        return CardServers(program, self.products.rtl_server, settings,
                           scratch, guest_errors, self.qemu_messages)

    def kill(self) -> None:
        """Cut the power, to the cards too. The logs stay open."""
        self.qemu.kill()
        self.qemu.wait()
        if self.servers:
            self.servers.kill()

    def dead_cards(self) -> list[str]:
        return self.servers.deaths() if self.servers else []

    def close(self) -> None:
        self.kill()
        self.qmp.close()
        self._cleanup.close()

    def last_output(self) -> str:
        """Return what the console and QEMU said last."""
        logs = (log.last_lines(LINES_IN_REPORT)
                for log in (self.console, self.qemu_messages))
        return "\n".join([*logs, *self.dead_cards()]).strip()

    def wait_for_boot(self, timeout: float = BOOT_TIMEOUT) -> None:
        try:
            self.qmp.execute("qmp_capabilities")
            self.agent.wait_ready(timeout)
        except (GuestDied, GuestTimeout) as error:
            if isinstance(error, GuestDied):
                # Let it finish its message, unless only the agent has failed.
                with suppress(subprocess.TimeoutExpired):
                    self.qemu.wait(EXIT_TIMEOUT)
            if not self.console.end() and self.qemu_messages.end():
                # QEMU refused its arguments, and its message says it all.
                raise BootError(self.last_output()) from None
            raise self._boot_error(f"no boot: {error}") from None

    def check_iommu(self) -> None:
        """The user's kernel, or an argument for it, may leave it unused."""
        job = self.agent.start(["test", "-e", "/sys/kernel/iommu_groups/0"])
        if job.wait():
            raise BootError("--iommu: the kernel does not use the IOMMU")

    def load_module(self, wait_for_link: bool = True) -> None:
        start = self.console.end()
        stderr = bytearray()
        job = self.agent.start(["modprobe", "ilkn"], stderr=stderr.extend)
        try:
            if job.wait(BOOT_TIMEOUT):
                raise self._boot_error(stderr.decode(errors="replace").strip())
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
        return BootError(f"{cause}; the last output was:\n"
                         f"{self.last_output()}")
