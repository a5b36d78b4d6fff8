# SPDX-License-Identifier: GPL-2.0
"""Running ilkn-wire, and making its input."""

import os
import random
import subprocess
from pathlib import Path

import pytest

PROGRAM = Path(__file__).resolve().parents[2] / "build/bin/ilkn-wire"
SHORT = ("--metaframe", "64")


def wire(*arguments: object, text: str = "",
         status: int = 0) -> "subprocess.CompletedProcess[str]":
    result = subprocess.run([PROGRAM, *map(str, arguments)], timeout=60,
                            input=text, text=True, capture_output=True)
    assert result.returncode == status, result.stderr
    return result


def encode(packets: str, *options: object) -> str:
    return wire("encode", *options, text=packets).stdout


def packet_list(count: int, longest: int = 600, channels: int = 256) -> str:
    chance = random.Random(count)
    return "".join(f"{chance.randrange(channels)} "
                   f"{chance.randbytes(chance.randint(1, longest)).hex()}\n"
                   for _ in range(count))


def rows_of(dump: str) -> list[list[int]]:
    return [[int(word, 16) for word in line.split()]
            for line in dump.splitlines()]


def dump_of(rows: list[list[int]]) -> str:
    return "".join(" ".join(f"{word:017x}" for word in row) + "\n"
                   for row in rows)


def listing(dump: str, *options: object) -> list[list[str]]:
    """Each word as [line, lane, hex, kind, fields...]."""
    lines = wire("words", *options, text=dump).stdout.splitlines()
    return [line.split() for line in lines]


def outside_file(variable: str, name: str) -> Path:
    folder = os.environ.get(variable)
    if not folder or not os.path.isdir(folder):
        pytest.skip(f"{name}: {variable} names no folder")
    return Path(folder, name)


def vector(name: str) -> Path:
    return outside_file("ILKN_VECTORS", name)
