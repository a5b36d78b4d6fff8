# SPDX-License-Identifier: GPL-2.0
"""Building the module for a kernel that is too old."""

import re
import subprocess

import pytest

from vm import kernel, module
from vm.files import write_changed

UNSHARE = ["unshare", "--map-root-user", "--mount"]


def test_one_error_says_so(tmp_path):
    """Linux 6.1's headers stand in, without the addition that Kbuild seeks."""
    if subprocess.run([*UNSHARE, "true"]).returncode:
        pytest.skip("it needs a user namespace, which a chroot cannot make")
    linux = kernel.fetch("6.1")
    [common] = linux.headers.parent.glob("*-common")
    header = common / "include/net/genetlink.h"
    older = tmp_path / "genetlink.h"
    older.write_text(header.read_text().replace("GENL_REQ_ATTR_CHECK", "NEW"))
    write_changed(tmp_path / "module", module.sources())

    result = subprocess.run(
        [*UNSHARE, "sh", "-c",
         'mount --bind "$0" "$1" && shift && exec "$@"', older, header,
         *module.kbuild_command(linux, tmp_path / "module"), "--keep-going"],
        capture_output=True, text=True)
    assert result.returncode
    assert re.findall(r"error: (.*)", result.stderr) == [
        '#error "ilkn needs Linux 6.1 or later"']
