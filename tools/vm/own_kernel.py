# SPDX-License-Identifier: GPL-2.0
"""The user's own x86-64 kernel: a built tree, or one that is installed."""

from pathlib import Path

from .errors import BuildError
from .files import digest, has_stamp, locked, make_empty_folder
from .kernel import Kernel
from .paths import BUILD
from .steps import announce, run_quietly

IMAGE_IN_TREE = "arch/x86/boot/bzImage"
INSTALLED_PREFIX = "vmlinuz-"


def is_kernel(path: Path) -> bool:
    return (path / IMAGE_IN_TREE).is_file() or path.is_file() and (
        path.match(IMAGE_IN_TREE) or path.name.startswith(INSTALLED_PREFIX))


def _from_tree(name: str, tree: Path) -> Kernel:
    image = tree / IMAGE_IN_TREE
    if not (tree / "Module.symvers").exists():
        raise BuildError(f"{tree} cannot take modules: set CONFIG_MODULES, "
                         "and run make there")
    release = (tree / "include/config/kernel.release").read_text().strip()
    root = BUILD / f"kernel-{name}-modules"
    stamp = root / "inputs"
    inputs = digest([(path, path.stat().st_mtime_ns)
                     for path in (image, *sorted(tree.rglob("*.ko")))])
    with locked(root):
        if not has_stamp(stamp, inputs):
            announce(f"Copying the modules of {tree}")
            make_empty_folder(root)
            run_quietly(["make", f"INSTALL_MOD_PATH={root}",
                         "INSTALL_MOD_STRIP=1", "modules_install"], tree)
            stamp.write_text(inputs)
    return Kernel(name, release, image, root / "lib/modules" / release, tree,
                  image)


def _installed(name: str, image: Path) -> Kernel:
    release = image.name.removeprefix(INSTALLED_PREFIX)
    root = image.parent.parent
    modules = root / "lib/modules" / release
    for headers in (root / f"usr/src/linux-headers-{release}",
                    modules / "build"):
        if modules.is_dir() and headers.is_dir():
            return Kernel(name, release, image, modules, headers, image)
    raise BuildError(f"{image} needs its modules in {modules}, and its "
                     f"headers in {modules / 'build'}")


def find(path: Path) -> Kernel:
    name = f"own-{digest(path)}"
    if path.is_dir():
        return _from_tree(name, path)
    if path.match(IMAGE_IN_TREE):
        return _from_tree(name, path.parents[3])
    return _installed(name, path)
