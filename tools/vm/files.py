# SPDX-License-Identifier: GPL-2.0
"""File operations that stay correct when builds overlap or are cut short."""

import fcntl
import hashlib
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from .steps import announce

Contents = Mapping[Path, bytes]


def digest(*inputs: object) -> str:
    """Return a short key that changes when any input does."""
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]


def has_stamp(stamp: Path, key: str) -> bool:
    return stamp.exists() and stamp.read_text() == key


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other processes from working on path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            announce(f"Waiting for another build in {path}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def make_empty_folder(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)


def publish(source: Path, target: Path) -> None:
    """Copy by rename, so that whoever has the old file open is unharmed."""
    partial = Path(f"{target}.partial")
    shutil.copy(source, partial)
    partial.replace(target)


def read_sources(folder: Path, *patterns: str) -> dict[Path, bytes]:
    """Return the matching files under folder, by relative name."""
    found = {path for pattern in patterns for path in folder.rglob(pattern)}
    return {path.relative_to(folder): path.read_bytes()
            for path in sorted(found)
            if path.is_file() and not path.name.startswith(".")}


def write_changed(folder: Path, contents: Contents) -> None:
    """Write only what differs, so that time stamps follow content."""
    for name, content in contents.items():
        path = folder / name
        if not path.exists() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


def mirror(folder: Path, contents: Contents) -> None:
    """Make contents the only sources in folder, leaving build products."""
    manifest = folder / ".sources"
    if manifest.exists():
        for name in manifest.read_text().splitlines():
            if Path(name) not in contents:
                (folder / name).unlink(missing_ok=True)
    folder.mkdir(parents=True, exist_ok=True)
    manifest.write_text("".join(f"{name}\n" for name in contents))
    write_changed(folder, contents)
