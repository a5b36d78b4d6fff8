# SPDX-License-Identifier: GPL-2.0
"""The codec's tests on a big-endian and on a 32-bit CPU, under qemu-user."""

import subprocess

import pytest

from vm import cross, products
from vm.architecture import ARMHF, S390X
from vm.paths import CHECKOUT

PROGRAMS = sorted(path.stem
                  for path in CHECKOUT.glob("tests/protocol/test_*.c"))


@pytest.fixture(scope="module", params=[S390X, ARMHF],
                ids=lambda architecture: architecture.debian)
def architecture(request):
    products.make("unit-tests", *cross.make_variables(request.param))
    return request.param


@pytest.mark.timeout(900)
@pytest.mark.parametrize("program", PROGRAMS)
def test_codec(architecture, program):
    result = subprocess.run(
        [f"qemu-{architecture.qemu}", "-L", cross.system_root(architecture),
         cross.build_folder(architecture) / "tests/protocol" / program],
        cwd=CHECKOUT, text=True, stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT)
    assert result.returncode == 0, result.stdout
    if "[       OK ]" not in result.stdout:
        assert "[  SKIPPED ]" in result.stdout
        pytest.skip(f"{program} skips all of its cases here")
