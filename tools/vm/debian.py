# SPDX-License-Identifier: GPL-2.0
"""Fetch from Debian's archive with a private apt state, installing nothing."""

import functools
import tempfile
from pathlib import Path

from .errors import BuildError
from .files import locked
from .paths import cache_folder
from .steps import announce, run_quietly

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
SUITE_SUFFIX_BY_LABEL = {"Debian": "", "Debian-Security": "-security"}
APT_CONFIG = Path(__file__).with_name("apt.conf")


def _state_options(state: Path) -> list[str]:
    (state / "lists/partial").mkdir(parents=True, exist_ok=True)
    return ["-c", str(APT_CONFIG), "-o", f"Dir::State::lists={state}/lists",
            "-o", f"Dir::Cache={state}"]


@functools.cache
def _mirrors() -> dict[str, str]:
    """Return the addresses of this machine's Debian archives, by label."""
    state = cache_folder() / "apt/host"
    with locked(state):
        options = _state_options(state)
        run_quietly(["apt-get", *options, "update"])
        targets = run_quietly(["apt-get", *options, "indextargets", "--format",
                               "$(REPO_URI) $(LABEL)", "Origin: Debian"])
    mirrors = {label: uri for uri, label in
               (line.split(" ", 1) for line in targets.splitlines())
               if label in SUITE_SUFFIX_BY_LABEL}
    if "Debian" not in mirrors:
        raise BuildError("none of apt's sources is a reachable Debian archive")
    return mirrors


class Release:
    """The packages of one Debian release, which need not be the host's."""

    def __init__(self, codename: str) -> None:
        announce(f"Reading the package lists of Debian {codename}")
        state = cache_folder() / "apt" / codename
        sources = state / "sources.list"
        self._options = [*_state_options(state),
                         "-o", f"Dir::Etc::sourcelist={sources}",
                         "-o", "Dir::Etc::sourceparts=-"]
        lines = [f"{kind} [arch=amd64 signed-by={KEYRING}] {uri} "
                 f"{codename}{SUITE_SUFFIX_BY_LABEL[label]} main\n"
                 for label, uri in _mirrors().items()
                 for kind in ("deb", "deb-src")]
        with locked(state):
            sources.write_text("".join(lines))
            run_quietly(["apt-get", *self._options, "update"])

    def dependencies(self, package: str, prefix: str) -> list[str]:
        """Return the direct dependencies whose names start with prefix."""
        listing = run_quietly(
            ["apt-cache", *self._options, "depends", "--important", package])
        return [word for word in listing.split()[1:]
                if word.startswith(prefix)]

    def unpack(self, packages: list[str], folder: Path) -> None:
        announce(f"Downloading {' '.join(packages)}")
        with tempfile.TemporaryDirectory(dir=cache_folder()) as downloads:
            run_quietly(["apt-get", *self._options, "download", *packages],
                        cwd=Path(downloads))
            for archive in Path(downloads).glob("*.deb"):
                run_quietly(["dpkg-deb", "--extract", archive, folder])

    def unpack_source(self, package: str, folder: Path) -> None:
        announce(f"Downloading the source of {package}")
        with tempfile.TemporaryDirectory(dir=cache_folder()) as downloads:
            run_quietly(["apt-get", *self._options, "source", "--only-source",
                         "--download-only", package], cwd=Path(downloads))
            [control_file] = Path(downloads).glob("*.dsc")
            run_quietly(["dpkg-source", "--no-copy", "--extract",
                         control_file, folder])


@functools.cache
def release(codename: str) -> Release:
    """Return a release, updating its lists once per process."""
    return Release(codename)
