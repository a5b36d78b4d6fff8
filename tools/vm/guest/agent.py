# SPDX-License-Identifier: GPL-2.0
"""Run the host's commands in the guest, and relay their input and output."""

import fcntl
import os
import select
import signal
import termios
import time
from threading import Lock, Thread

from . import frames

PF_KTHREAD = 0x00200000
NOT_EXECUTABLE, NOT_FOUND = 126, 127
# A job's children may write for ever, so reading after its exit is bounded.
READS_AFTER_EXIT = 32


def write_all(fd: int, data: bytes) -> None:
    while data:
        try:
            data = data[os.write(fd, data):]
        except BlockingIOError:
            poller = select.poll()
            poller.register(fd, select.POLLOUT)
            if poller.poll()[0][1] & select.POLLHUP:
                raise BrokenPipeError from None


class Host:
    """The sending side of the port, which all threads share."""

    def __init__(self, fd: int) -> None:
        self._fd = fd
        self._lock = Lock()

    def send(self, kind: int, job: int, payload: bytes = b"") -> None:
        with self._lock:
            write_all(self._fd, frames.pack(kind, job, payload))

    def send_exit(self, job: int, status: int) -> None:
        self.send(frames.EXITED, job, frames.NUMBER.pack(status))


class Job:
    """A command in a session of its own."""

    def __init__(self, host: Host, number: int, on_terminal: bool) -> None:
        self._host = host
        self._number = number
        self._pid: int | None = None
        self._input_lock = Lock()
        self._input: int | None
        self._redirections: list[tuple[int | str, ...]]
        if on_terminal:
            master, slave = os.openpty()
            self._input, self._outputs = os.dup(master), {
                master: frames.STDOUT}
            self._child_ends = [slave]
            # Only opening a terminal makes it the controlling one.
            self._redirections = [
                (os.POSIX_SPAWN_OPEN, 0, os.ttyname(slave), os.O_RDWR, 0),
                (os.POSIX_SPAWN_DUP2, 0, 1), (os.POSIX_SPAWN_DUP2, 0, 2)]
        else:
            stdin, stdout, stderr = os.pipe(), os.pipe(), os.pipe()
            self._input, self._outputs = stdin[1], {
                stdout[0]: frames.STDOUT, stderr[0]: frames.STDERR}
            self._child_ends = [stdin[0], stdout[1], stderr[1]]
            self._redirections = [(os.POSIX_SPAWN_DUP2, fd, target) for
                                  target, fd in enumerate(self._child_ends)]

    def start(self, argv: list[bytes]) -> None:
        try:
            self._pid = os.posix_spawnp(
                argv[0], argv, os.environ, file_actions=self._redirections,
                setsid=True, setsigdef=(signal.SIGPIPE, signal.SIGXFSZ))
        except OSError as error:
            self._report_failed_start(argv[0], error)
        else:
            self._host.send(frames.STARTED, self._number,
                            frames.NUMBER.pack(self._pid))
            Thread(target=self._watch, args=(self._pid,)).start()
        for fd in self._child_ends:
            os.close(fd)

    def feed(self, data: bytes) -> None:
        with self._input_lock:
            if self._input is not None and data:
                try:
                    write_all(self._input, data)
                except OSError:
                    pass  # The job has closed its stdin, as it may.
            elif self._input is not None:
                os.close(self._input)
                self._input = None
        if data:
            self._host.send(frames.INPUT_TAKEN, self._number)

    def send_signal(self, number: int) -> None:
        if self._pid is not None:
            try:
                os.killpg(self._pid, number)
            except ProcessLookupError:
                pass

    def resize(self, window_size: bytes) -> None:
        if self._input is not None:
            fcntl.ioctl(self._input, termios.TIOCSWINSZ, window_size)

    def _report_failed_start(self, program: bytes, error: OSError) -> None:
        message = b"%s: %s\n" % (program, str(error.strerror).encode())
        self._host.send(frames.STDERR, self._number, message)
        missing = isinstance(error, FileNotFoundError)
        self._host.send_exit(self._number,
                             NOT_FOUND if missing else NOT_EXECUTABLE)
        self.feed(b"")
        for fd in self._outputs:
            os.close(fd)

    def _relay(self, fd: int) -> bool:
        """Pass on one read of an output; return whether there was data."""
        try:
            data = os.read(fd, frames.CHUNK_SIZE)
        except BlockingIOError:
            return False
        except OSError:
            data = b""  # A terminal's end of file is EIO.
        if data:
            self._host.send(self._outputs[fd], self._number, data)
        else:
            del self._outputs[fd]
            os.close(fd)
        return bool(data)

    def _relay_until_readable(self, *stop: int) -> None:
        """Return early if every output has ended."""
        while self._outputs:
            poller = select.poll()
            for fd in (*self._outputs, *stop):
                poller.register(fd, select.POLLIN)
            for fd, _ in poller.poll():
                if fd in stop:
                    return
                self._relay(fd)

    def _watch(self, pid: int) -> None:
        for fd in self._outputs:
            os.set_blocking(fd, False)
        exited = os.pidfd_open(pid)
        self._relay_until_readable(exited)
        os.close(exited)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        for fd in list(self._outputs):
            for _ in range(READS_AFTER_EXIT):
                if not self._relay(fd):
                    break
        self._host.send_exit(self._number,
                             status if status >= 0 else 128 - status)
        # Closing the outputs now would kill background children by SIGPIPE.
        self._relay_until_readable()
        self.feed(b"")


def is_other_program(pid: str) -> bool:
    if not pid.isdigit() or int(pid) in (1, os.getpid()):
        return False
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as stat:
            flags = int(stat.read().rpartition(b")")[2].split()[6])
    except (FileNotFoundError, ProcessLookupError):
        return False
    return not flags & PF_KTHREAD


def kill_all(host: Host, number: int) -> None:
    os.kill(-1, signal.SIGKILL)
    while any(map(is_other_program, os.listdir("/proc"))):
        time.sleep(0.01)
    host.send_exit(number, 0)


def find_port(name: str) -> str:
    """Wait for a port: the host names them after their driver has loaded."""
    folder = "/sys/class/virtio-ports"
    while True:
        for port in os.listdir(folder):
            try:
                with open(f"{folder}/{port}/name") as name_file:
                    if name_file.read().strip() == name:
                        return f"/dev/{port}"
            except FileNotFoundError:
                pass
        time.sleep(0.01)


def main() -> None:
    del os.environ["PYTHONPATH"]
    os.symlink(find_port(frames.FAULT_PORT), "/run/ilkn-fault.port")
    fd = os.open(find_port(frames.AGENT_PORT), os.O_RDWR)
    host, requests = Host(fd), open(fd, "rb")
    jobs: dict[int, Job] = {}
    host.send(frames.READY, 0)
    while True:
        kind, number, payload = frames.read(requests)
        if kind in (frames.START, frames.START_TERMINAL):
            jobs[number] = Job(host, number, kind == frames.START_TERMINAL)
            jobs[number].start(payload.split(b"\0"))
        elif kind == frames.INPUT:
            Thread(target=jobs[number].feed, args=(payload,)).start()
        elif kind == frames.SIGNAL:
            jobs[number].send_signal(*frames.NUMBER.unpack(payload))
        elif kind == frames.RESIZE:
            jobs[number].resize(payload)
        elif kind == frames.KILL_ALL:
            Thread(target=kill_all, args=(host, number)).start()


if __name__ == "__main__":
    main()
