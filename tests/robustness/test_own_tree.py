# SPDX-License-Identifier: GPL-2.0
"""ilkn-vm with a kernel's build tree. The debug kernel's is at hand."""

import subprocess

import pytest

from vm import debug_kernel
from vm.paths import CHECKOUT


@pytest.mark.timeout(1800)
def test_a_built_tree_boots(pytestconfig):
    version = pytestconfig.option.qemu
    linux = debug_kernel.build()
    output = subprocess.check_output(
        [CHECKOUT / "tools/ilkn-vm", "--kernel", linux.headers,
         *(["--qemu", version] if version else []),
         "--card", "channels=2", "--", "sh", "-c", "uname -r; ls /dev/ilkn1"],
        text=True)
    assert output.split() == [linux.release, "ch0", "ch1"]
