# SPDX-License-Identifier: GPL-2.0
"""Present each case of the cmocka programs as a test of its own."""

import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from vm import products
from vm.errors import BuildError
from vm.paths import BUILD, CHECKOUT

LIST_TIMEOUT = 60


def _run(program: Path, timeout: float | None = None,
         **variables: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(
        [program], cwd=CHECKOUT, text=True, errors="replace", timeout=timeout,
        env={**os.environ, "CMOCKA_MESSAGE_OUTPUT": "STDOUT", **variables},
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


class Case(pytest.Item):
    """Runs in a process of its own, so a crash fails only this case."""

    def __init__(self, *, program: Path, number: int, **node: Any) -> None:
        super().__init__(**node)
        self._program = program
        self._number = number

    def runtest(self) -> None:
        result = _run(self._program, ILKN_CMOCKA_CASE=str(self._number))
        lines = result.stdout.splitlines()
        if not result.returncode and "[  SKIPPED ]" in result.stdout:
            reason = [line for line in lines
                      if line and not re.match(r"\[.{10}\]| \d+ SKIP", line)]
            raise pytest.skip.Exception(
                f"{self.name}: {' '.join(reason) or 'no reason given'}",
                _use_item_location=True)
        if result.returncode or "[       OK ]" not in result.stdout:
            pytest.fail(f"{result.stdout}exit status {result.returncode}",
                        pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class Program(pytest.File):
    def collect(self) -> Iterator[Case]:
        program = BUILD / self.path.relative_to(CHECKOUT).with_suffix("")
        try:
            products.make(str(program.relative_to(CHECKOUT)))
        except BuildError as error:
            raise self.CollectError(str(error)) from None
        listing = _run(program, LIST_TIMEOUT, ILKN_CMOCKA_LIST="1")
        names = re.findall(r"^case: (.*)", listing.stdout, re.MULTILINE)
        if listing.returncode or not names:
            raise self.CollectError(
                f"{program.name} did not list its cases:\n{listing.stdout}")
        for number, name in enumerate(names):
            unique = name if names.count(name) == 1 else f"{name}[{number}]"
            yield Case.from_parent(self, name=unique, program=program,
                                   number=number)


def pytest_collect_file(file_path: Path,
                        parent: pytest.Collector) -> Program | None:
    if file_path.match("tests/protocol/test_*.c"):
        return Program.from_parent(parent, path=file_path)
    return None
