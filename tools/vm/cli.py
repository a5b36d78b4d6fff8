# SPDX-License-Identifier: GPL-2.0
"""Boot a guest with two cabled ilkn cards, and run a command or a shell."""

import argparse
import shlex
import signal
import sys
from contextlib import closing
from pathlib import Path
from types import FrameType

from . import own_kernel, products, relay
from .errors import BootError, BuildError, GuestDied
from .kernel import BOOTABLE_KERNELS, DEFAULT_KERNEL
from .machine import Machine
from .qemu_source import RELEASE_BY_VERSION
from .settings import CARDS, Settings, parse_properties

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


def _kernel(text: str) -> str:
    if text in BOOTABLE_KERNELS:
        return text
    if not own_kernel.is_kernel(Path(text).resolve()):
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
    parser.add_argument("--kernel", type=_kernel, default=DEFAULT_KERNEL,
                        help=f"{', '.join(BOOTABLE_KERNELS)}, or your own: a "
                        "built tree or /boot/vmlinuz-RELEASE "
                        "(default: %(default)s)")
    parser.add_argument("--append", action="append", default=[],
                        metavar="TEXT", help="more kernel arguments")
    parser.add_argument("--qemu", choices=tuple(RELEASE_BY_VERSION),
                        help="default: $QEMU_SRC, or this Debian release's")
    parser.add_argument("--qemu-args", type=_words, action="extend",
                        default=[], metavar="TEXT",
                        help="more QEMU arguments, quoted as for a shell")
    parser.add_argument("--iommu", action="store_true",
                        help="put the cards behind a strict IOMMU")
    scopes = {"--card": "both cards",
              **{f"--card-{card}": f"card {card} alone" for card in CARDS}}
    for flag, scope in scopes.items():
        parser.add_argument(flag, type=_properties, action="extend",
                            default=[], metavar="PROP=VALUE,...",
                            help=f"properties of {scope}")
    cable = parser.add_mutually_exclusive_group()
    cable.add_argument("--listen", metavar="SOCKET",
                       help="have one card, whose cable is this unix socket")
    cable.add_argument("--connect", metavar="SOCKET",
                       help="the same, for the other end of that cable")
    parser.add_argument("--out", type=Path, metavar="DIR",
                        help="a folder that the guest may write to, which "
                        "also gets the console and QEMU logs")
    parser.add_argument("--timeout", type=_seconds, metavar="SECONDS",
                        help="limit the boot and the command together")
    parser.add_argument("--no-load", action="store_true",
                        help="do not load ilkn.ko")
    parser.add_argument("--no-wait", action="store_true",
                        help="do not wait for the link to come up")
    return parser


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
    options.cable = options.listen or options.connect or ""
    if options.cable and options.card_b:
        parser.error("with --listen or --connect there is no card b")
    # QEMU would delete it to make the socket.
    if options.listen and Path(options.listen).exists() \
            and not Path(options.listen).is_socket():
        parser.error(f"--listen {options.listen}: exists, and is no socket")
    if options.out:
        options.out = options.out.resolve()
        try:
            options.out.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            parser.error(f"--out {options.out}: {error.strerror}")
    return options


def _run(options: argparse.Namespace) -> int:
    built = products.build(options.kernel, options.qemu)
    settings = Settings(options.kernel, options.iommu,
                        (*options.card, *options.card_a),
                        (*options.card, *options.card_b),
                        options.cable, bool(options.listen),
                        kernel_arguments=tuple(options.append),
                        qemu_arguments=tuple(options.qemu_args))
    with closing(Machine(built, settings, options.out)) as machine:
        signal.setitimer(signal.ITIMER_REAL, options.timeout or 0)
        try:
            machine.wait_for_boot()
            if not options.no_load:
                machine.load_module(wait_for_link=not options.no_wait)
            if options.command:
                return relay.run_command(machine.agent, options.command)
            return relay.run_shell(machine.agent)
        except GuestDied as error:
            raise GuestDied(f"{error}; the last output was:\n"
                            f"{machine.last_words()}") from None
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)


def _fail(status: int, message: object) -> int:
    print(f"ilkn-vm: {message}", file=sys.stderr)
    return status


def main() -> int:
    options = _parse(sys.argv[1:])
    for number in ENDING_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _raise_signalled)
    try:
        return _run(options)
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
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
