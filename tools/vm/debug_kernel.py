# SPDX-License-Identifier: GPL-2.0
"""Linux 6.12 with its run-time checkers on, built in the cache."""

import re
from pathlib import Path

from . import debian
from .errors import BuildError
from .files import digest, locked, make_empty_folder
from .kernel import DEBIAN_RELEASE, DEBUG_KERNEL, Kernel
from .paths import CHECKOUT, cache_folder
from .steps import PARALLEL, announce, run_quietly, run_with_progress

SOURCE_PACKAGE = "linux-source-6.12"
CONFIG = Path(__file__).with_name("debug-kernel.config")
SETTING = re.compile(r"^CONFIG_\w+=.*", re.MULTILINE)


def _unpack(root: Path, tree: Path) -> None:
    stamp = root / "unpacked"
    if not stamp.exists():
        make_empty_folder(root)
        debian.release(DEBIAN_RELEASE).unpack([SOURCE_PACKAGE], root)
        archive = root / f"usr/src/{SOURCE_PACKAGE}.tar.xz"
        run_quietly(["tar", "--extract", "--file", archive], tree.parent)
        archive.unlink()
        stamp.touch()


def _configure(tree: Path) -> None:
    run_quietly(["make", "tinyconfig"], tree)
    run_quietly(["scripts/kconfig/merge_config.sh", "-m", ".config", CONFIG],
                tree)
    run_quietly(["make", "olddefconfig"], tree)
    # A checker that quietly stayed off would make every test of it pass.
    lost = set(SETTING.findall(CONFIG.read_text())) \
        - set(SETTING.findall((tree / ".config").read_text()))
    if lost:
        raise BuildError(f"{CONFIG}: no effect: {' '.join(sorted(lost))}")


def build() -> Kernel:
    """Return the kernel, rebuilt if its configuration changed."""
    root = cache_folder() / f"linux-{DEBUG_KERNEL}"
    tree = root / SOURCE_PACKAGE
    key = digest(CONFIG.read_text())
    # Its name makes the modules that were built for another one stale.
    image = root / f"bzImage-{key}"
    with locked(root):
        if not image.exists():
            run_with_progress([CHECKOUT / "tools/scripts/install-packages",
                               "debug-kernel"])
            _unpack(root, tree)
            _configure(tree)
            announce("Building the debug kernel, which takes a while")
            run_with_progress(["make", PARALLEL, "bzImage", "modules"], tree)
            run_quietly(["make", f"INSTALL_MOD_PATH={root}",
                         "modules_install"], tree)
            for old in root.glob("bzImage-*"):
                old.unlink()
            (tree / "arch/x86/boot/bzImage").rename(image)
    [modules] = root.glob("lib/modules/*")
    return Kernel(DEBUG_KERNEL, modules.name, image, modules, tree)
