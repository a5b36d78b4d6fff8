# SPDX-License-Identifier: GPL-2.0
"""Build what the chosen tests need, before their time limits start."""

import re
from collections.abc import Iterator
from pathlib import Path

import pytest

from vm import products, qemu_choice, qemu_sanitized, rtl
from vm.errors import VmError
from vm.paths import CHECKOUT
from vm.settings import Settings, parse_properties
from vm.testing.guest_fixture import settings_of

# ASan also logs warnings, about QEMU's coroutines.
SANITIZER_REPORT = re.compile(r"ERROR: |runtime error: |fatal error|CHECK ")
# QEMU's own code is not checked, so freed memory is poisoned instead.
ASAN_OPTIONS = "handle_abort=1:max_free_fill_size=8192:free_fill_byte=255"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--sanitize", action="store_true",
                     help="build the card of tests/card with ASan and UBSan")


def _build_qemu(config: pytest.Config) -> Path | None:
    """Return the QEMU under test, if it has the card."""
    if config.option.sanitize:
        return qemu_sanitized.build(config.option.qemu)
    qemu = qemu_choice.get(config.option.qemu)
    return qemu.program if qemu.has_card else None


def _build_for(items: list[pytest.Item], config: pytest.Config) -> None:
    products.make("tools")
    if any("qemu_binary" in getattr(item, "fixturenames", ())
           for item in items):
        _build_qemu(config)
    machines = {settings for item in items if (settings := settings_of(item))}
    for settings in sorted({
            Settings(each.kernel, card_a=each.card_a * each.rtl, kvm=each.kvm,
                     rtl=each.rtl) for each in machines}):
        products.build_for(settings, config.option.qemu)
    if builds := {item.callspec.params["rtl"] for item in items
                  if "rtl" in getattr(item, "fixturenames", ())}:
        programs = (rtl.program(parse_properties(each)) for each in builds)
        products.make("packages-rtl")
        products.make("build/fpga/loopback-icarus", *sorted(
            str(program.relative_to(CHECKOUT)) for program in programs))


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: pytest.Session) -> bool | None:
    # The process that hands tests to workers has collected none itself.
    if (session.config.option.collectonly or session.testsfailed
            or not hasattr(session, "items")):
        return None
    try:
        _build_for(session.items, session.config)
    except VmError as error:
        pytest.exit(str(error), pytest.ExitCode.TESTS_FAILED)
    return session.config.option.build_only or None


@pytest.fixture(scope="session")
def built_qemu(pytestconfig: pytest.Config) -> Path:
    return (_build_qemu(pytestconfig)
            or pytest.skip("it needs a QEMU that has the card built in"))


@pytest.fixture
def qemu_binary(built_qemu: Path, tmp_path: Path,
                monkeypatch: pytest.MonkeyPatch) -> Iterator[Path]:
    """QEMU with this checkout's card. A sanitizer's report fails the test."""
    log = f'log_path="{tmp_path}/sanitizer"'
    monkeypatch.setenv("ASAN_OPTIONS", f"{log}:{ASAN_OPTIONS}")
    monkeypatch.setenv("UBSAN_OPTIONS", f"{log}:print_stacktrace=1")
    yield built_qemu
    logs = "".join(path.read_text() for path in tmp_path.glob("sanitizer.*"))
    if SANITIZER_REPORT.search(logs):
        pytest.fail(logs, pytrace=False)
