# SPDX-License-Identifier: GPL-2.0
"""Find the project's files, and run checkers over them."""

import os
import subprocess
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from vm.paths import CHECKOUT
from vm.steps import Command, announce, run_quietly


def project_files(*pathspecs: str) -> list[str]:
    """Return the matching files, committed or not, except ignored ones."""
    names = run_quietly(["git", "ls-files", "-z", "--cached", "--others",
                         "--exclude-standard", "--", *pathspecs], CHECKOUT)
    return sorted({name for name in names.split("\0")
                   if (CHECKOUT / name).is_file()})


class Checks:
    """Runs every checker, so that one run shows all that is wrong."""

    def __init__(self) -> None:
        self.failed: list[str] = []

    def run(self, name: str, commands: Iterable[Command],
            cwd: Path = CHECKOUT, advice: str | None = None) -> None:
        """Run commands side by side, showing the output of those that fail.

        One passes all the same if each line that it prints has advice in it.
        """
        def run_one(command: Command) -> "subprocess.CompletedProcess[str]":
            return subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE,
                                  stderr=subprocess.STDOUT, text=True,
                                  errors="replace")

        announce(name)
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            results = list(pool.map(run_one, commands))
        if not results:
            self.fail(name, "found no files to check\n")
        for result in results:
            lines = result.stdout.splitlines() or [""]
            if result.returncode and not (
                    advice and all(advice in line for line in lines)):
                self.fail(name, result.stdout)

    def fail(self, name: str, findings: str) -> None:
        print(findings, end="", flush=True)
        if name not in self.failed:
            self.failed.append(name)
