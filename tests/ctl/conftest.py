# SPDX-License-Identifier: GPL-2.0
"""ilknctl on the host, with sanitizers, for all that needs no card."""

import os
import subprocess

import pytest

from vm import products
from vm.paths import BUILD

PROGRAM = "sanitized/ilknctl"
# Their own status is 1, which would pass for a clear refusal.
SANITIZER_OPTIONS = {"ASAN_OPTIONS": "exitcode=99:detect_leaks=0",
                     "UBSAN_OPTIONS": "exitcode=99"}


@pytest.fixture(scope="session")
def ilknctl():
    products.make(f"build/{PROGRAM}")

    def run(*arguments, input=b"", status=0):
        result = subprocess.run(
            [BUILD / PROGRAM, *arguments], input=input, capture_output=True,
            env=os.environ | SANITIZER_OPTIONS)
        assert result.returncode == status, result.stderr
        if status:
            assert not result.stdout
        return (result.stderr if status else result.stdout).decode()

    return run
