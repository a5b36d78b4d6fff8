# SPDX-License-Identifier: GPL-2.0
"""Read a log while QEMU is writing it."""

from pathlib import Path


class Log:
    def __init__(self, path: Path) -> None:
        self.path = path
        path.write_bytes(b"")

    def end(self) -> int:
        """Return the position from which read() gives only what is new."""
        return self.path.stat().st_size

    def read(self, start: int = 0) -> str:
        with open(self.path, "rb") as log:
            log.seek(start)
            return log.read().decode(errors="replace").replace("\r", "")

    def last_lines(self, count: int) -> str:
        return "\n".join(self.read().splitlines()[-count:])
