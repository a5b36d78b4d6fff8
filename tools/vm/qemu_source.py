# SPDX-License-Identifier: GPL-2.0
"""Get a QEMU source tree, and add the card to it."""

import os
import platform
import shutil
from dataclasses import dataclass
from pathlib import Path

from . import debian
from .errors import BuildError
from .files import Contents, digest, read_sources
from .paths import CHECKOUT
from .steps import announce

RELEASE_BY_VERSION = {"7.2": "bookworm", "10.0": "trixie"}
CARD_FOLDER = "hw/net/ilkn"
INT3_FIX = Path(__file__).with_name("qemu-stale-int3.inc")
SECTION_FIX = Path(__file__).with_name("qemu-stale-section.inc")


def _insert_before(path: Path, anchor: str, text: str) -> None:
    before, found, after = path.read_text().partition(anchor)
    if not found:
        raise BuildError(f"{path} does not have the text {anchor!r}")
    path.write_text(before + text + anchor + after)


def _fix_stale_int3(tree: Path) -> None:
    helpers = tree / "target/i386/tcg/excp_helper.c"
    _insert_before(helpers, "    raise_interrupt(env, intno, ",
                   "    restart_if_stale_int3(env, intno, next_eip_addend);\n")
    _insert_before(helpers, "G_NORETURN void helper_raise_interrupt(",
                   INT3_FIX.read_text())


def _fix_stale_section(tree: Path) -> None:
    tlb = tree / "accel/tcg/cputlb.c"
    if version_of(tree) < (8, 0):
        first_user = "static uint64_t io_readx("
        changes = {"iotlb_to_section(cpu, full->xlat_section, full->attrs)":
                   "section_of(cpu, full)"}
    else:
        first_user = "static MemoryRegionSection *\nio_prepare("
        changes = {"iotlb_to_section(cpu, xlat, attrs)":
                   "section_of(cpu, full)",
                   "io_prepare(&": "io_prepare(full, &",
                   "io_prepare(hwaddr ":
                   "io_prepare(CPUTLBEntryFull *full, hwaddr "}
    _insert_before(tlb, first_user, SECTION_FIX.read_text())
    for old, new in changes.items():
        tlb.write_text(tlb.read_text().replace(old, new))


def _fix_plugin_cpu_index(tree: Path) -> None:
    """QEMU 10 takes vCPUs that share a thread for one, and then crashes."""
    if version_of(tree) >= (10, 0):
        _insert_before(tree / "accel/tcg/plugin-gen.c",
                       "!tcg_cflags_has(current_cpu, CF_PARALLEL)",
                       "!CPU_NEXT(first_cpu) && ")


@dataclass(frozen=True)
class DebianSource:
    """The source package of one of Debian's releases."""

    name: str
    meson_release: str

    def identity(self) -> str:
        return digest(self.meson_release, INT3_FIX.read_text(),
                      SECTION_FIX.read_text())

    def unpack(self, tree: Path) -> None:
        debian.release(self.meson_release).unpack_source("qemu", tree)
        _fix_stale_int3(tree)
        _fix_stale_section(tree)
        _fix_plugin_cpu_index(tree)


@dataclass(frozen=True)
class LocalSource:
    """The user's own tree, which is copied and never changed."""

    folder: Path
    name: str = "local"
    meson_release: str = "trixie"

    def identity(self) -> str:
        files = sorted(path for path in self.folder.rglob("*")
                       if ".git" not in path.parts and path.is_file())
        return digest([(path, path.stat().st_mtime_ns) for path in files])

    def unpack(self, tree: Path) -> None:
        announce(f"Copying {self.folder}")
        shutil.copytree(self.folder, tree, symlinks=True,
                        ignore=shutil.ignore_patterns(".git"))


Source = DebianSource | LocalSource


def choose(version: str | None) -> Source:
    """Return the version named, else $QEMU_SRC, else the host release's."""
    if not version and (folder := os.environ.get("QEMU_SRC")):
        if not Path(folder, "hw/net/Kconfig").exists():
            raise BuildError(f"QEMU_SRC={folder} is not a QEMU source tree")
        return LocalSource(Path(folder).resolve())
    if not version:
        host = platform.freedesktop_os_release().get("VERSION_CODENAME")
        version = "7.2" if host == "bookworm" else "10.0"
    if version not in RELEASE_BY_VERSION:
        raise BuildError(f"unknown QEMU version '{version}': choose "
                         + " or ".join(RELEASE_BY_VERSION))
    return DebianSource(version, RELEASE_BY_VERSION[version])


def version_of(tree: Path) -> tuple[int, int]:
    major, minor, *_ = (tree / "VERSION").read_text().split(".")
    return int(major), int(minor)


def card_files() -> Contents:
    """Return what belongs in CARD_FOLDER."""
    files = read_sources(CHECKOUT / "qemu-device", "*.[ch]", "*.inc",
                         "meson.build", "Kconfig", "trace-events")
    for name, content in read_sources(CHECKOUT / "uapi", "*.h").items():
        # Here core/card.h finds it, with no change to QEMU's include path.
        files["core/uapi" / name] = content
    return files


def add_card(tree: Path) -> None:
    """Make QEMU's build system descend into CARD_FOLDER, if it does not."""
    if not (tree / "hw/net/Kconfig").exists():
        raise BuildError(f"{tree} is not a QEMU source tree")
    # This is in the list trace_events_subdirs. It alone can fail, so is first.
    if f"'{CARD_FOLDER}'" not in (tree / "meson.build").read_text():
        _insert_before(tree / "meson.build", "    'hw/net',\n",
                       f"    '{CARD_FOLDER}',\n")
    for name, line in (("meson.build", "subdir('ilkn')\n"),
                       ("Kconfig", "\nsource ilkn/Kconfig\n")):
        path = tree / "hw/net" / name
        if line not in path.read_text():
            path.write_text(path.read_text() + line)
