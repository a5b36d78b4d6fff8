# SPDX-License-Identifier: GPL-2.0
"""The user's own x86-64 kernel: a built tree, or one that is installed."""

import shutil
from collections.abc import Callable
from pathlib import Path

from .errors import BuildError
from .files import digest, has_stamp, locked, make_empty_folder
from .kernel import Kernel
from .paths import cache_folder
from .steps import announce, run_quietly

IMAGE_IN_TREE = "arch/x86/boot/bzImage"
INSTALLED_PREFIX = "vmlinuz-"


def is_kernel(path: Path) -> bool:
    return (path / IMAGE_IN_TREE).is_file() or path.is_file() and (
        path.match(IMAGE_IN_TREE) or path.name.startswith(INSTALLED_PREFIX))


def _copy_modules(name: str, release: str, inputs: list[Path],
                  copy: Callable[[Path], object]) -> Path:
    """To the cache, as kbuild would split a path with a space in an rm -r."""
    root = cache_folder() / f"linux-{name}"
    stamp = root / "inputs"
    key = digest([(path, path.stat().st_mtime_ns) for path in inputs])
    with locked(root):
        if not has_stamp(stamp, key):
            announce(f"Copying the modules of Linux {release}")
            make_empty_folder(root)
            copy(root)
            stamp.write_text(key)
    return root / "lib/modules" / release


def _from_tree(name: str, tree: Path) -> Kernel:
    image = tree / IMAGE_IN_TREE
    if not (tree / "Module.symvers").exists():
        raise BuildError(f"{tree} cannot take modules: set CONFIG_MODULES, "
                         "and run make there")
    release = (tree / "include/config/kernel.release").read_text().strip()
    modules = _copy_modules(
        name, release, [image, *sorted(tree.rglob("*.ko"))],
        lambda root: run_quietly(["make", f"INSTALL_MOD_PATH={root}",
                                  "INSTALL_MOD_STRIP=1", "modules_install"],
                                 tree))
    return Kernel(name, release, image, modules, tree, image)


def _installed(name: str, image: Path) -> Kernel:
    release = image.name.removeprefix(INSTALLED_PREFIX)
    installed = image.parent.parent / "lib/modules" / release
    headers = image.parent.parent / f"usr/src/linux-headers-{release}"
    if not headers.is_dir():
        headers = installed / "build"
    if not (installed.is_dir() and headers.is_dir()):
        raise BuildError(f"{image} needs its modules in {installed}, and its "
                         f"headers in {headers}")
    # The guest has its own /lib/modules, and must not find an older ilkn.
    modules = _copy_modules(
        name, release, [image, installed],
        lambda root: shutil.copytree(
            installed, root / "lib/modules" / release,
            ignore=shutil.ignore_patterns("build", "source", "ilkn.ko*")))
    return Kernel(name, release, image, modules, headers, image)


def find(path: Path) -> Kernel:
    name = f"own-{digest(path)}"
    if path.is_dir():
        return _from_tree(name, path)
    if path.match(IMAGE_IN_TREE):
        return _from_tree(name, path.parents[3])
    return _installed(name, path)
