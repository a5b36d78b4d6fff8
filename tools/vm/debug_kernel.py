# SPDX-License-Identifier: GPL-2.0
"""Linux 6.12 with its run-time checkers on, built in the cache."""

import re
from pathlib import Path

from . import debian
from .errors import BuildError
from .files import digest, locked, make_empty_folder, publish
from .kernel import DEBIAN_RELEASE, DEBUG_KERNEL, Kernel
from .paths import CHECKOUT, cache_folder
from .steps import PARALLEL, announce, run_quietly, run_with_progress

SOURCE_PACKAGE = "linux-source-6.12"
CONFIG = Path(__file__).with_name("debug-kernel.config")
SETTING = re.compile(r"^CONFIG_\w+=.*", re.MULTILINE)
# Each file's text goes into a source file of the kernel, before a given line.
INSERTIONS = {
    Path(__file__).with_name("kernel-quick-walk.inc"): (
        "arch/x86/kernel/stacktrace.c",
        "\tif (regs && !consume_entry(cookie, regs->ip))"),
    Path(__file__).with_name("kernel-slot-lock.inc"): (
        "drivers/pci/hotplug/pciehp_hpc.c",
        "\tinit_waitqueue_head(&ctrl->requester);"),
}
# KASAN and UBSAN check the driver, and these, which handle its objects. The
# rest of the kernel would double the time of the build and of each test.
CHECKED = """drivers/base/% drivers/iommu/% drivers/pci/% fs/char_dev
    fs/eventpoll fs/splice kernel/dma/% kernel/irq/% kernel/locking/mutex
    kernel/locking/spinlock_debug kernel/time/timer kernel/workqueue
    lib/dynamic_queue_limits lib/iov_iter lib/kobject lib/list_debug lib/nlattr
    lib/usercopy lib/vsprintf lib/xarray net/core/% net/devlink/%
    net/ethernet/% net/ethtool/% net/netlink/% net/packet/% net/sched/%
    net/xdp/%"""
MAKE = ["make", *(
    f"{checker}_SANITIZE=$(if $(filter {' '.join(CHECKED.split())},"
    "$(obj)/$(target-stem)),,n)" for checker in ("KASAN", "UBSAN"))]


def _insert(insertion: Path, source: Path, line: str) -> None:
    head, anchor, tail = source.read_text().partition(line)
    if not anchor:
        raise BuildError(f"{source}: no place for {insertion.name}")
    source.write_text(head + insertion.read_text() + anchor + tail)


def _unpack(root: Path, tree: Path) -> None:
    stamp = root / "unpacked"
    if not stamp.exists():
        make_empty_folder(root)
        debian.release(DEBIAN_RELEASE).unpack([SOURCE_PACKAGE], root)
        archive = root / f"usr/src/{SOURCE_PACKAGE}.tar.xz"
        run_quietly(["tar", "--extract", "--file", archive], tree.parent)
        archive.unlink()
        for insertion, (source, line) in INSERTIONS.items():
            _insert(insertion, tree / source, line)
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
    """Return the kernel, which is built once for each configuration."""
    key = digest(MAKE, *(path.read_text() for path in (CONFIG, *INSERTIONS)))
    root = cache_folder() / f"linux-{DEBUG_KERNEL}-{key}"
    tree = root / SOURCE_PACKAGE
    image = root / "bzImage"
    with locked(root):
        if not image.exists():
            run_with_progress([CHECKOUT / "tools/scripts/install-packages",
                               "debug-kernel"])
            _unpack(root, tree)
            _configure(tree)
            announce("Building the debug kernel, which takes a while")
            run_with_progress([*MAKE, PARALLEL, "bzImage", "modules"], tree)
            run_quietly(["make", f"INSTALL_MOD_PATH={root}",
                         "modules_install"], tree)
            publish(tree / "arch/x86/boot/bzImage", image)
    [modules] = root.glob("lib/modules/*")
    return Kernel(DEBUG_KERNEL, modules.name, image, modules, tree, image)
