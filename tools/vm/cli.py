# SPDX-License-Identifier: GPL-2.0
"""Boot a guest with two cabled ilkn cards, and run a command or a shell."""

import argparse
import os
import shlex
import signal
import sys
from contextlib import closing
from pathlib import Path
from types import FrameType

from . import out_folder, own_kernel, products, qemu_choice, relay
from .errors import BootError, BuildError, GuestDied, UsageError
from .kernel import BOOTABLE_KERNELS, DEFAULT_KERNEL
from .machine import LINES_IN_REPORT, Machine
from .qemu_arguments import QemuArguments
from .settings import CARDS, Settings, parse_properties, record_path

BAD_USAGE = 2
HOST_FAILED, GUEST_DIED, TIMED_OUT, BOOT_FAILED = 122, 123, 124, 125
MAX_TIMEOUT = 10 ** 8
ENDING_SIGNALS = (signal.SIGALRM, signal.SIGHUP, signal.SIGINT, signal.SIGTERM)


class Signalled(BaseException):
    """Unwinds the stack, so that QEMU and the terminal are cleaned up."""

    def __init__(self, number: int) -> None:
        self.number = number


def _raise_signalled(number: int, _: FrameType | None) -> None:
    for ending in ENDING_SIGNALS:
        signal.signal(ending, lambda *_: None)
    raise Signalled(number)


def _properties(text: str) -> tuple[str, ...]:
    try:
        return parse_properties(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _path(text: str) -> str:
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return text


def _kernel(text: str) -> str:
    if text in BOOTABLE_KERNELS:
        return text
    if not own_kernel.is_kernel(Path(_path(text)).resolve()):
        raise argparse.ArgumentTypeError(
            f"invalid choice: '{text}' (choose {', '.join(BOOTABLE_KERNELS)}, "
            f"a tree with {own_kernel.IMAGE_IN_TREE}, or a vmlinuz-RELEASE)")
    return str(Path(text).resolve())


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{text}: {error}") from None


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) <= MAX_TIMEOUT:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(
        f"'{text}' is not a number of seconds from above 0 to {MAX_TIMEOUT}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ilkn-vm", usage="%(prog)s [OPTION...] [-- COMMAND...]",
        description=__doc__, allow_abbrev=False,
        epilog=f"The exit status is the command's, or {HOST_FAILED} for a "
        f"failed build or host I/O, {GUEST_DIED} if the guest dies, "
        f"{TIMED_OUT} for a time-out, {BOOT_FAILED} for a failed boot.")
    parser.add_argument("--kernel", type=_kernel,
                        help=f"{', '.join(BOOTABLE_KERNELS)}, or your own: a "
                        "built tree or /boot/vmlinuz-RELEASE "
                        f"(default: {DEFAULT_KERNEL})")
    parser.add_argument("--append", action="append", default=[],
                        metavar="TEXT", help="more kernel arguments")
    parser.add_argument("--qemu", type=qemu_choice.parse_name,
                        help=qemu_choice.HELP)
    parser.add_argument("--accel", choices=("tcg", "kvm"),
                        help="emulate the CPUs (default), or use the host's")
    parser.add_argument("--qemu-args", type=_words, action="extend",
                        default=[], metavar="TEXT",
                        help="more QEMU arguments, quoted as for a shell")
    parser.add_argument("--iommu", action="store_true",
                        help="put the cards behind a strict IOMMU")
    parser.add_argument("--rtl", action="store_true",
                        help="make card a the RTL, under Verilator")
    scopes = {"--card": "both cards",
              **{f"--card-{card}": f"card {card} alone" for card in CARDS}}
    for flag, scope in scopes.items():
        parser.add_argument(flag, type=_properties, action="extend",
                            default=[], metavar="PROP=VALUE,...",
                            help=f"properties of {scope}")
    cable = parser.add_mutually_exclusive_group()
    cable.add_argument("--listen", type=_path, action="append",
                       metavar="SOCKET",
                       help="have one card, whose cable is this unix socket")
    cable.add_argument("--connect", type=_path, action="append",
                       metavar="SOCKET",
                       help="the same, for the other end of that cable")
    parser.add_argument("--out", type=_path, action="append", metavar="DIR",
                        help="a folder that the guest may write to, which "
                        "also gets the console and QEMU logs")
    parser.add_argument("--timeout", type=_seconds, metavar="SECONDS",
                        help="limit the boot and the command together")
    parser.add_argument("--no-load", action="store_true",
                        help="do not load ilkn.ko")
    parser.add_argument("--no-wait", action="store_true",
                        help="do not wait for the link to come up")
    return parser


def _only(options: argparse.Namespace, name: str) -> str:
    """Return the value of an option that cannot have two."""
    first, *others = set(getattr(options, name) or [""])
    if others:
        raise UsageError(f"--{name} can be given only once")
    return str(first)


def _settings(options: argparse.Namespace) -> Settings:
    listen, connect = _only(options, "listen"), _only(options, "connect")
    if (listen or connect) and options.card_b:
        raise UsageError("with --listen or --connect there is no card b")
    if options.rtl and options.qemu \
            and qemu_choice.is_built_here(options.qemu):
        raise UsageError(f"--rtl needs vfio-user, which --qemu {options.qemu} "
                         "lacks: leave that out")
    # QEMU would delete it to make the socket.
    if listen and Path(listen).exists() and not Path(listen).is_socket():
        raise UsageError(f"--listen {listen}: exists, and is no socket")
    try:
        QemuArguments(options.qemu_args).check(
            bool(options.out), bool(options.kernel), bool(options.accel))
    except ValueError as error:
        raise UsageError(f"--qemu-args: {error}") from None
    settings = Settings(options.kernel or DEFAULT_KERNEL, options.iommu,
                        (*options.card, *options.card_a),
                        (*options.card, *options.card_b),
                        listen or connect, bool(listen),
                        kernel_arguments=tuple(options.append),
                        qemu_arguments=tuple(options.qemu_args),
                        kvm=options.accel == "kvm", rtl=options.rtl)
    a, b = map(record_path, (settings.card_a, settings.card_b))
    if a and b and not settings.cable \
            and os.path.realpath(a) == os.path.realpath(b):
        raise UsageError(f"both cards would record to {a}: use --card-a and "
                         "--card-b")
    return settings


def _make_out_folder(options: argparse.Namespace, cable: str) -> Path | None:
    if not options.out:
        return None
    out = Path(os.path.realpath(_only(options, "out")))
    # The end that connects looks the name up again after each disconnection.
    if cable and out_folder.name_under(out, Path(cable)):
        raise UsageError(f"{cable}: the guest could replace a socket under "
                         "--out with a link to any other")
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"--out {out}: {error.strerror}") from None
    return out


def _parse(arguments: list[str]) -> argparse.Namespace:
    split = arguments.index("--") if "--" in arguments else len(arguments)
    parser = _parser()
    options, unknown = parser.parse_known_args(arguments[:split])
    if unknown:
        parser.error(f"unknown argument '{unknown[0]}' (a command goes "
                     "after --)")
    options.command = arguments[split + 1:]
    if options.command[:1] == [""]:
        parser.error("the command's name is empty")
    return options


def _boot_and_run(machine: Machine, options: argparse.Namespace) -> int:
    machine.wait_for_boot()
    if options.iommu:
        machine.check_iommu()
    if not options.no_load:
        machine.load_module(wait_for_link=not options.no_wait)
    status = (relay.run_command(machine.agent, options.command)
              if options.command else relay.run_shell(machine.agent))
    # Such as that it has ignored an argument, or stopped a recording
    if warnings := machine.qemu_messages.last_lines(LINES_IN_REPORT):
        print(warnings, file=sys.stderr)
    for death in machine.dead_cards():
        print(f"ilkn-vm: {death}", file=sys.stderr)
    return status


def _run(options: argparse.Namespace) -> int:
    settings = _settings(options)
    out = _make_out_folder(options, settings.cable)
    built = products.build_for(settings, options.qemu)
    with closing(Machine(built, settings, out)) as machine:
        signal.setitimer(signal.ITIMER_REAL, options.timeout or 0)
        try:
            return _boot_and_run(machine, options)
        except GuestDied as error:
            raise GuestDied(f"{error}; the last output was:\n"
                            f"{machine.last_output()}") from None
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)


def _fail(status: int, message: object) -> int:
    print(f"ilkn-vm: {message}", file=sys.stderr)
    return status


def main() -> int:
    options = _parse(sys.argv[1:])
    if options.timeout:
        # The caller may have left it ignored or blocked.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])
    for number in ENDING_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _raise_signalled)
    try:
        return _run(options)
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except UsageError as error:
        return _fail(BAD_USAGE, error)
    except (BuildError, OSError) as error:
        return _fail(HOST_FAILED, error)
    except BootError as error:
        return _fail(BOOT_FAILED, error)
    except GuestDied as error:
        return _fail(GUEST_DIED, error)
    except Signalled as signalled:
        if signalled.number == signal.SIGALRM:
            return _fail(TIMED_OUT, f"timed out after {options.timeout:g} s")
        return 128 + signalled.number
