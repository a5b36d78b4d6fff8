# SPDX-License-Identifier: GPL-2.0
"""Build a release from git's history, with its own scripts."""

import subprocess
import sys
from pathlib import Path

import pytest

from vm import qemu_build
from vm.files import has_stamp, locked, make_empty_folder, read_sources
from vm.paths import BUILD, CHECKOUT
from vm.steps import PARALLEL, run_quietly

PRODUCT = ("Kbuild", "Makefile", "driver", "qemu-device", "tools", "uapi")
COPY_CARD = """
import pathlib, sys
from vm import files, qemu_source
files.mirror(pathlib.Path(sys.argv[1]), qemu_source.card_files())
"""


def git_succeeds(*words):
    return not subprocess.run(["git", *words], cwd=CHECKOUT,
                              capture_output=True).returncode


def check_out(release):
    """Return the release's tree, with its tools and library built."""
    if not git_succeeds("cat-file", "-e", release.commit):
        pytest.skip(f"git's history lacks release {release.name}: use a full "
                    "clone, or git fetch --unshallow")
    if git_succeeds("diff", "--quiet", release.commit, "--", *PRODUCT):
        pytest.skip(f"today's parts are those of release {release.name}")
    tree = BUILD / "releases" / release.name
    stamp = tree / ".commit"
    with locked(tree):
        if not has_stamp(stamp, release.commit):
            make_empty_folder(tree)
            run_quietly(["git", "archive", "--output", tree / "source.tar",
                         release.commit], CHECKOUT)
            run_quietly(["tar", "xf", "source.tar"], tree)
            run_quietly(["make", PARALLEL, "tools"], tree)
            stamp.write_text(release.commit)
    return tree


def build_qemu(tree: Path, version):
    """Put its card in today's QEMU, as a second one takes minutes to build."""
    card = tree / "build/card"
    with locked(card):
        run_quietly([sys.executable, "-c", COPY_CARD, card], tree / "tools")
        files = read_sources(card, "*")
    return qemu_build.build(version, card=files, build_folder=tree / "build")
