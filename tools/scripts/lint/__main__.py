# SPDX-License-Identifier: GPL-2.0
"""Run the checks for some parts of the project."""

import argparse
import sys

from vm.errors import VmError

from . import c_code, layers, rtl, text
from .checks import Checks

PARTS = {"driver": c_code.check_driver, "qemu": c_code.check_qemu,
         "layers": layers.check, "tools": c_code.check_tools,
         "rtl": rtl.check, "scripts": text.check_scripts,
         "docs": text.check_docs, "ports": c_code.check_ports}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--qemu", metavar="VERSION")
    options = parser.parse_args()
    checks = Checks()
    try:
        for part in options.parts:
            PARTS[part](checks, options.qemu)
    except VmError as error:
        sys.exit(str(error))
    if checks.failed:
        sys.exit(f"lint failed: {'; '.join(checks.failed)}")


main()
