# SPDX-License-Identifier: GPL-2.0
"""Fetch from Debian's archive with a private apt state, installing nothing."""

import functools
import tempfile
from pathlib import Path

from .errors import BuildError
from .files import locked, make_empty_folder
from .paths import cache_folder
from .steps import announce, run_quietly

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
SUITE_SUFFIX_BY_LABEL = {"Debian": "", "Debian-Security": "-security"}
# It has no security archive to speak of.
TESTING = "testing"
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
    if "Debian-Security" not in mirrors:
        raise BuildError("none of apt's sources is Debian's security archive, "
                         "which has the guests' kernels")
    return mirrors


def sources(suite: str) -> list[str]:
    """Return "URI SUITE main" for all that a release or its backports need."""
    codename = suite.removesuffix("-backports")
    lines = [f"{uri} {codename}{SUITE_SUFFIX_BY_LABEL[label]} main"
             for label, uri in _mirrors().items()
             if label == "Debian" or codename != TESTING]
    if suite != codename:
        lines.append(f"{_mirrors()['Debian']} {suite} main")
    return lines


def _extract(downloads: Path, folder: Path) -> None:
    """Unlike dpkg-deb's own, this keeps links such as /bin to /usr/bin."""
    folder.mkdir(parents=True, exist_ok=True)
    for archive in downloads.glob("*.deb"):
        run_quietly(["bash", "-o", "pipefail", "-c", 'dpkg-deb --fsys-tarfile '
                     '"$0" | tar --extract --keep-directory-symlink', archive],
                    cwd=folder)


class Release:
    """The packages of one Debian release, which need not be the host's."""

    def __init__(self, suite: str, architecture: str) -> None:
        announce(f"Reading the package lists of Debian {suite}")
        state = cache_folder() / "apt" / f"{suite}-{architecture}"
        source_list = state / "sources.list"
        self._options = [*_state_options(state),
                         "-o", f"Dir::Etc::sourcelist={source_list}",
                         "-o", "Dir::Etc::sourceparts=-",
                         "-o", f"APT::Architecture={architecture}",
                         "-o", f"APT::Architectures={architecture}"]
        with locked(state):
            source_list.write_text("".join(
                f"{kind} [signed-by={KEYRING}] {source}\n"
                for source in sources(suite) for kind in ("deb", "deb-src")))
            run_quietly(["apt-get", *self._options, "update"])
        if suite.endswith("-backports"):
            self._options += ["--target-release", suite]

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
            _extract(Path(downloads), folder)

    def unpack_system(self, packages: list[str], root: Path) -> None:
        """Unpack packages and all that they need, but run no script."""
        announce(f"Downloading {' '.join(packages)}, and what they need")
        make_empty_folder(root)
        for name in ("bin", "lib", "lib64", "sbin"):
            (root / "usr" / name).mkdir(parents=True)
            (root / name).symlink_to(f"usr/{name}")
        with tempfile.TemporaryDirectory(dir=cache_folder()) as downloads:
            Path(downloads, "partial").mkdir()
            run_quietly(["apt-get", *self._options, "install", "--yes",
                         "--download-only", "--no-install-recommends",
                         "-o", "Debug::NoLocking=1",
                         "-o", f"Dir::Cache::archives={downloads}", *packages])
            _extract(Path(downloads), root)
        if (root / "usr/bin/mawk").exists():
            (root / "usr/bin/awk").symlink_to("mawk")
        # A linker would follow these out of the root.
        for link in root.glob("usr/lib/*/*.so"):
            if link.is_symlink() and (target := link.readlink()).is_absolute():
                link.unlink()
                link.symlink_to(f"../../..{target}")

    def unpack_source(self, package: str, folder: Path) -> None:
        announce(f"Downloading the source of {package}")
        with tempfile.TemporaryDirectory(dir=cache_folder()) as downloads:
            run_quietly(["apt-get", *self._options, "source", "--only-source",
                         "--download-only", package], cwd=Path(downloads))
            [control_file] = Path(downloads).glob("*.dsc")
            run_quietly(["dpkg-source", "--no-copy", "--extract",
                         control_file, folder])


@functools.cache
def release(suite: str, architecture: str = "amd64") -> Release:
    """Return a release, updating its lists once per process."""
    return Release(suite, architecture)
