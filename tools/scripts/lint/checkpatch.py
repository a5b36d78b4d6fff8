# SPDX-License-Identifier: GPL-2.0
"""The kernel's checkpatch, which Debian ships only in the kernel's source."""

import tempfile
from pathlib import Path

from vm import debian
from vm.files import locked, make_empty_folder
from vm.kernel import DEBIAN_RELEASE
from vm.paths import cache_folder
from vm.steps import Command, run_quietly

SOURCE_PACKAGE = "linux-source-6.12"
SCRIPT_FILES = ("checkpatch.pl", "spelling.txt", "const_structs.checkpatch")


def _fetch() -> Path:
    folder = cache_folder() / "checkpatch"
    stamp = folder / "unpacked"
    with locked(folder):
        if not stamp.exists():
            make_empty_folder(folder)
            with tempfile.TemporaryDirectory(dir=folder) as root:
                debian.release(DEBIAN_RELEASE).unpack([SOURCE_PACKAGE],
                                                      Path(root))
                run_quietly([
                    "tar", "--extract", "--strip-components=2", "--file",
                    f"{root}/usr/src/{SOURCE_PACKAGE}.tar.xz",
                    *(f"{SOURCE_PACKAGE}/scripts/{name}"
                      for name in SCRIPT_FILES)], folder)
            stamp.touch()
    return folder / "checkpatch.pl"


def commands(files: list[str], *options: str) -> list[Command]:
    script = _fetch()
    # The names stay relative: checkpatch skips any that has a space.
    return [[script, "--no-tree", "--terse", "--show-types", "--no-summary",
             *options, "--file", name] for name in files]
