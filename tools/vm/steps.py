# SPDX-License-Identifier: GPL-2.0
"""Run build steps. They keep off stdin and stdout, which are the guest's."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from .errors import BuildError

Command = Sequence[str | Path]

PARALLEL = f"-j{len(os.sched_getaffinity(0))}"
NINJA_PROGRESS = re.compile(r"\[(\d+)/(\d+)\] ")
# A calling make exports these, and its settings are not for our sub-builds.
MAKE_VARIABLES = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKEOVERRIDES")


def announce(message: str) -> None:
    print(f"==> {message}", file=sys.stderr, flush=True)


def _start(command: Command, cwd: Path | None, env: Mapping[str, str] | None,
           stderr: int) -> "subprocess.Popen[str]":
    inherited = {name: value for name, value in os.environ.items()
                 if name not in MAKE_VARIABLES}
    try:
        return subprocess.Popen(
            command, cwd=cwd, env={**inherited, **(env or {})},
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=stderr,
            text=True, errors="replace")
    except OSError as error:
        raise BuildError(f"{command[0]}: {error.strerror}") from error


def _failure(command: Command, output: str = "") -> BuildError:
    return BuildError(
        f"failed: {shlex.join(map(str, command))}\n{output}".rstrip())


def run_quietly(command: Command, cwd: Path | None = None,
                env: Mapping[str, str] | None = None) -> str:
    """Return a command's stdout; show its output only if it fails."""
    with _start(command, cwd, env, subprocess.PIPE) as process:
        stdout, stderr = process.communicate()
    if process.returncode:
        raise _failure(command, stdout + stderr)
    return stdout


def run_with_progress(command: Command, cwd: Path | None = None,
                      env: Mapping[str, str] | None = None) -> None:
    """Show a command's output, with ninja's thinned to a line per 5%."""
    next_percent = 5
    with _start(command, cwd, env, subprocess.STDOUT) as process:
        assert process.stdout
        for line in process.stdout:
            if progress := NINJA_PROGRESS.match(line):
                done, total = map(int, progress.groups())
                percent = 100 * done // total
                if total < 100 or percent < next_percent:
                    continue
                next_percent = percent + 5
                line = f"    {percent:3}% ({done} of {total})\n"
            elif line.startswith("FAILED: "):
                next(process.stdout, None)  # ninja's copy of a huge command
            print(line, end="", file=sys.stderr, flush=True)
    if process.returncode:
        raise _failure(command)
