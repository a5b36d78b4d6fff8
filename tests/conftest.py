# SPDX-License-Identifier: GPL-2.0
"""Options and plugins; see Documentation/development/testing.rst."""

import os

from vm.paths import BUILD, CHECKOUT

pytest_plugins = ["vm.testing", "harness.builds", "harness.cmocka",
                  "harness.summary"]


def pytest_addoption(parser):
    parser.addoption("--whole-releases", action="store_true",
                     help="run all of each release's guest tests")
    parser.addoption("--whole-rtl", action="store_true",
                     help="run the slow tests of tests/fpga too")
    parser.addoption("--peers", type=int, default=4, metavar="N",
                     help="try ilknctl discover against N random peers")
    parser.addoption("--build-only", action="store_true",
                     help="build what the tests need, and run none")


def pytest_configure():
    # Tests run ilkn-vm from other folders.
    if os.environ.get("QEMU_SRC"):
        os.environ["QEMU_SRC"] = os.path.abspath(os.environ["QEMU_SRC"])
    os.environ.setdefault("ILKN_VECTORS",
                          str(CHECKOUT.parent / "shared/vectors"))
    os.environ.setdefault("ILKN_CAPTURES",
                          str(CHECKOUT.parent / "shared/captures"))
    os.environ["PATH"] = f"{BUILD / 'bin'}:{os.environ['PATH']}"


def pytest_collection_modifyitems(config, items):
    if not config.option.whole_rtl:
        slow = [item for item in items if item.get_closest_marker("slow_rtl")]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if item not in slow]
