# SPDX-License-Identifier: GPL-2.0
"""Run a guest command on this process's stdin, stdout and stderr."""

import fcntl
import functools
import os
import select
import signal
import termios
import tty
from collections.abc import Sequence
from threading import Thread

from .errors import GuestDied
from .guest import frames
from .jobs import Agent, Job

STDIN, STDOUT, STDERR = 0, 1, 2
WINDOW_SIZE_BYTES = 8


def _copy_out(fd: int, data: bytes) -> None:
    while data:
        try:
            data = data[os.write(fd, data):]
        except BlockingIOError:
            select.select([], [fd], [])


def _read_stdin() -> bytes:
    try:
        select.select([STDIN], [], [])
        return os.read(STDIN, frames.CHUNK_SIZE)
    except OSError:
        return b""  # nohup, for one, leaves an unreadable stdin.


def _copy_in(job: Job) -> None:
    try:
        while job.status is None and (data := _read_stdin()):
            job.write(data)
        job.close_stdin()
    except GuestDied:
        pass  # The thread that waits for the job reports it.


def _start(agent: Agent, argv: Sequence[str], on_terminal: bool) -> Job:
    job = agent.start(argv, functools.partial(_copy_out, STDOUT),
                      functools.partial(_copy_out, STDERR), on_terminal)
    Thread(target=_copy_in, args=(job,), daemon=True).start()
    return job


def run_command(agent: Agent, argv: Sequence[str]) -> int:
    return _start(agent, argv, on_terminal=False).wait()


def run_shell(agent: Agent) -> int:
    """Give a terminal an interactive shell; otherwise stdin is a script."""
    if not os.isatty(STDIN):
        return run_command(agent, ["bash"])
    saved_modes = termios.tcgetattr(STDIN)
    try:
        tty.setraw(STDIN, termios.TCSANOW)
        job = _start(agent, ["bash"], on_terminal=True)

        def resize(*_: object) -> None:
            job.resize(fcntl.ioctl(STDIN, termios.TIOCGWINSZ,
                                   bytes(WINDOW_SIZE_BYTES)))

        resize()
        signal.signal(signal.SIGWINCH, resize)
        return job.wait()
    finally:
        signal.signal(signal.SIGWINCH, signal.SIG_DFL)
        termios.tcsetattr(STDIN, termios.TCSADRAIN, saved_modes)
