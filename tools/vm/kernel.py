# SPDX-License-Identifier: GPL-2.0
"""Debian's kernels and busybox, unpacked in the cache for guests to boot."""

from dataclasses import dataclass
from pathlib import Path

from . import debian
from .files import locked, make_empty_folder
from .paths import cache_folder

DEBIAN_RELEASE = "bookworm"
# What follows linux-image- and linux-headers- in the meta-packages' names.
META_PACKAGE_BY_KERNEL = {"6.1": "amd64", "6.12": "6.12-amd64"}
KERNELS = tuple(META_PACKAGE_BY_KERNEL)
DEFAULT_KERNEL = "6.1"


@dataclass(frozen=True)
class Kernel:
    name: str
    release: str
    image: Path
    modules: Path
    headers: Path


def _packages(archive: debian.Release, name: str) -> list[str]:
    meta = META_PACKAGE_BY_KERNEL[name]
    [image] = archive.dependencies(f"linux-image-{meta}", "linux-image-")
    headers = image.replace("linux-image-", "linux-headers-")
    return [image, headers,
            *archive.dependencies(headers, "linux-headers-"),
            *archive.dependencies(headers, "linux-kbuild-")]


def _relocate_headers(root: Path) -> None:
    """Debian's header Makefiles name each other by absolute path."""
    [makefile] = root.glob("usr/src/linux-headers-*-amd64/Makefile")
    makefile.write_text(
        makefile.read_text().replace("/usr/src/", f"{root}/usr/src/"))


def fetch(name: str) -> Kernel:
    """Return a kernel, downloading the current one on first use."""
    root = cache_folder() / f"linux-{name}"
    stamp = root / "unpacked"
    with locked(root):
        if not stamp.exists():
            make_empty_folder(root)
            archive = debian.release(DEBIAN_RELEASE)
            archive.unpack(_packages(archive, name), root)
            _relocate_headers(root)
            stamp.touch()
    [image] = root.glob("boot/vmlinuz-*")
    release = image.name.removeprefix("vmlinuz-")
    return Kernel(name, release, image, root / "lib/modules" / release,
                  root / f"usr/src/linux-headers-{release}")


def fetch_busybox() -> Path:
    """Installing busybox-static would remove the machine's own busybox."""
    root = cache_folder() / "busybox"
    stamp = root / "unpacked"
    with locked(root):
        if not stamp.exists():
            debian.release(DEBIAN_RELEASE).unpack(["busybox-static"], root)
            stamp.touch()
    return root / "bin/busybox"
