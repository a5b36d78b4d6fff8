# SPDX-License-Identifier: GPL-2.0
"""The README's two commands, in a Debian 13 that has only git and make."""

import re

import pytest

from harness.bootstrap import CLONE, bootstrap, clone, inside
from vm.paths import CHECKOUT


@pytest.mark.timeout(3600)
def test_the_readmes_commands(tmp_path, capfd):
    readme = (CHECKOUT / "README.md").read_text()
    commands = re.search(r"```\n(.*?)```", readme, re.DOTALL)[1]
    bootstrap("trixie", ["git", "make"],
              [*clone(tmp_path), inside(f"cd {CLONE}\n{commands}")])
    output = capfd.readouterr().err
    assert "0% packet loss" in output
    print(re.search(r"^[1-9]\d* passed, 0 failed.*", output, re.MULTILINE)[0])
