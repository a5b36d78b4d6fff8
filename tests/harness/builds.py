# SPDX-License-Identifier: GPL-2.0
"""Build what the chosen tests need, before their time limits start."""

from pathlib import Path

import pytest

from vm import products, qemu_build
from vm.errors import BuildError

from .guest_fixture import settings_of


def _build_for(items: list[pytest.Item], qemu: str | None) -> None:
    products.make("tools")
    if any("qemu_binary" in getattr(item, "fixturenames", ())
           for item in items):
        qemu_build.build(qemu)
    for kernel in sorted({settings.kernel for item in items
                          if (settings := settings_of(item))}):
        products.build(kernel, qemu)


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: pytest.Session) -> bool | None:
    # The process that hands tests to workers has collected none itself.
    if (session.config.option.collectonly or session.testsfailed
            or not hasattr(session, "items")):
        return None
    try:
        _build_for(session.items, session.config.option.qemu)
    except BuildError as error:
        pytest.exit(str(error), pytest.ExitCode.TESTS_FAILED)
    return session.config.option.build_only or None


@pytest.fixture(scope="session")
def qemu_binary(pytestconfig: pytest.Config) -> Path:
    """qemu-system-x86_64, with this checkout's card."""
    return qemu_build.build(pytestconfig.option.qemu)
