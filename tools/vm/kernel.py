# SPDX-License-Identifier: GPL-2.0
"""Debian's kernels and busybox, unpacked in the cache for guests to boot."""

import struct
from dataclasses import dataclass
from pathlib import Path

from . import debian
from .files import locked, make_empty_folder
from .paths import cache_folder
from .steps import run_quietly

DEBIAN_RELEASE = "bookworm"
# What follows linux-image- and linux-headers- in the meta-packages' names.
META_PACKAGE_BY_KERNEL = {"6.1": "amd64", "6.12": "6.12-amd64"}
KERNELS = tuple(META_PACKAGE_BY_KERNEL)
DEFAULT_KERNEL = "6.1"
DEBUG_KERNEL = "debug"

# From the kernel's x86 boot protocol
SECTOR_SIZE = 512
SETUP_SECTORS_OFFSET = 0x1f1
PAYLOAD_FIELDS_OFFSET = 0x248
PAYLOAD_TRAILER_SIZE = 4


@dataclass(frozen=True)
class Kernel:
    name: str
    release: str
    image: Path
    modules: Path
    headers: Path
    # As a boot loader or kexec takes it; image may be the quicker vmlinux.
    packed_image: Path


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


def _decompress_image(root: Path, target: Path) -> None:
    """An emulated CPU would spend seconds on this at every boot."""
    [packed] = root.glob("boot/vmlinuz-*")
    image = packed.read_bytes()
    offset, size = struct.unpack_from("<II", image, PAYLOAD_FIELDS_OFFSET)
    start = (image[SETUP_SECTORS_OFFSET] + 1) * SECTOR_SIZE + offset
    payload, partial = root / "payload", root / "partial"
    payload.write_bytes(image[start:start + size - PAYLOAD_TRAILER_SIZE])
    # zstd reads xz too.
    run_quietly(["zstd", "--decompress", "--rm", payload, "-o", partial])
    partial.rename(target)


def fetch(name: str) -> Kernel:
    """Return a kernel, downloading the current one on first use."""
    root = cache_folder() / f"linux-{name}"
    image = root / "vmlinux"
    with locked(root):
        if not image.exists():
            make_empty_folder(root)
            archive = debian.release(DEBIAN_RELEASE)
            archive.unpack(_packages(archive, name), root)
            _relocate_headers(root)
            _decompress_image(root, image)
    [modules] = root.glob("lib/modules/*")
    return Kernel(name, modules.name, image, modules,
                  root / f"usr/src/linux-headers-{modules.name}",
                  root / f"boot/vmlinuz-{modules.name}")


def fetch_busybox() -> Path:
    """Installing busybox-static would remove the machine's own busybox."""
    root = cache_folder() / "busybox"
    stamp = root / "unpacked"
    with locked(root):
        if not stamp.exists():
            debian.release(DEBIAN_RELEASE).unpack(["busybox-static"], root)
            stamp.touch()
    return root / "bin/busybox"
