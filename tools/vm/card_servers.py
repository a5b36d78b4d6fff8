# SPDX-License-Identifier: GPL-2.0
"""The cards of a QEMU that has none built in: an ilkn-card for each pair.

If card a is the RTL, it has an ilkn-rtl instead, and a socket for its cable.
"""

import os
import select
import socket
import subprocess
from collections.abc import Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from . import out_folder, processes, rtl
from .errors import BootError, GuestDied, QmpError
from .logs import Log
from .qemu_arguments import join_items
from .qmp import Qmp
from .settings import CARDS, Settings

START_TIMEOUT = 120
# Each process counts from 1, where one QEMU would go on to the second pair.
SERIALS = {"c": "0x494c4b4e00000003", "d": "0x494c4b4e00000004"}


class CardServers:
    """Starts them at once; close() ends them."""

    def __init__(self, program: Path, rtl_program: Path | None,
                 settings: Settings, scratch: Path, guest_errors: Path | None,
                 messages: Log) -> None:
        self._settings = settings
        self._messages = messages
        self._killed = False
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.monitors: dict[str, Qmp] = {}
        with ExitStack() as self._cleanup:
            # A socket's path has 107 bytes, and $TMPDIR may take them all.
            folder = os.open(scratch, os.O_PATH | os.O_DIRECTORY)
            self._cleanup.callback(os.close, folder)
            self._folder = out_folder.path_of_descriptor(folder)
            self._cleanup.callback(self.kill)
            log = ["--log", str(guest_errors)] if guest_errors else []
            if rtl_program:
                self._start_rtl(rtl_program, [str(program), *log])
            else:
                for first in range(0, len(settings.cards), len(CARDS)):
                    self._start_pair([str(program), *log],
                                     settings.cards[first:first + len(CARDS)])
            self._cleanup = self._cleanup.pop_all()

    def device(self, card: str) -> dict[str, object]:
        """Return the card as -device and device_add take it."""
        return {"driver": "vfio-user-pci", "id": card, "bus": f"port-{card}",
                "socket": {"type": "unix", "path": str(self._folder / card)}}

    def deaths(self) -> list[str]:
        """Return a line for each card whose process has ended by itself."""
        return [f"the {self._program_of(card)} of card {card} has ended, with "
                f"status {status}"
                for card, process in self.processes.items()
                if not self._killed and (status := process.poll()) is not None]

    def kill(self) -> None:
        self._killed = True
        for process in self.processes.values():
            process.kill()
            process.wait()

    def close(self) -> None:
        self._cleanup.close()

    def _argument(self, card: str, properties: tuple[str, ...]) -> str:
        values = {"id": card}
        if card in SERIALS:
            values["serial"] = SERIALS[card]
        values.update(item.partition("=")[::2] for item in properties)
        return join_items(str(self._folder / card), *(
            f"{name}={value}" for name, value in values.items()))

    def _program_of(self, card: str) -> str:
        is_rtl = self._settings.rtl and card == CARDS[0]
        return "ilkn-rtl" if is_rtl else "ilkn-card"

    def _users_cable(self) -> list[str]:
        role = "--listen" if self._settings.listens else "--connect"
        return [role, self._settings.cable] if self._settings.cable else []

    def _start_pair(self, command: list[str], cards: tuple[str, ...]) -> None:
        settings = self._settings
        self._start([*command, *self._users_cable(), *map(
            self._argument, cards, (settings.card_a, settings.card_b))], cards)

    def _start_rtl(self, program: Path, peer_command: list[str]) -> None:
        settings, cable = self._settings, str(self._folder / "cable")
        near, far = CARDS
        self._start([str(program), *rtl.options(settings.card_a),
                     *(self._users_cable() or ["--listen", cable]),
                     str(self._folder / near)], (near,))
        if not settings.cable:
            self._start([*peer_command, "--connect", cable,
                         self._argument(far, settings.card_b)], (far,))

    def _start(self, command: list[str], cards: tuple[str, ...]) -> None:
        name = self._program_of(cards[0])
        control = self._folder / f"{cards[0]}.qmp"
        process = processes.start([*command, "--control", str(control)],
                                  self._messages.path, stdout=subprocess.PIPE)
        self.processes.update(dict.fromkeys(cards, process))
        assert process.stdout
        self._cleanup.enter_context(process.stdout)
        if not select.select([process.stdout], [], [], START_TIMEOUT)[0]:
            raise BootError(f"{name} was not ready in {START_TIMEOUT} s")
        if not process.stdout.readline():
            status = process.wait()
            raise BootError(self._messages.read().strip()
                            or f"{name} has ended, with status {status}")
        connection = socket.socket(socket.AF_UNIX)
        monitor = self._cleanup.enter_context(closing(Qmp(connection, name)))
        connection.connect(str(control))
        monitor.execute("qmp_capabilities")
        self.monitors.update(dict.fromkeys(cards, monitor))


class JointQmp(Qmp):
    """QEMU's monitor, as it would be if the cards were inside QEMU."""

    def __init__(self, connection: socket.socket,
                 servers: CardServers) -> None:
        super().__init__(connection)
        self._monitors = servers.monitors

    def execute(self, command: str,
                arguments: Mapping[str, object] | None = None) -> Any:
        path = str((arguments or {}).get("path"))
        card = path.removeprefix("/machine/peripheral/")
        try:
            if command.startswith("qom-") and card in self._monitors:
                return self._monitors[card].execute(command, arguments)
            # vfio-user does not tell a device that its guest is paused.
            if command in ("stop", "cont"):
                for monitor in set(self._monitors.values()):
                    monitor.execute(command)
        except GuestDied as error:
            raise QmpError(str(error)) from None
        return super().execute(command, arguments)
