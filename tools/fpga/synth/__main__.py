# SPDX-License-Identifier: GPL-2.0
"""The steps that the Makefile hands over: python3 -m fpga.synth STEP."""

import argparse
import sys
from pathlib import Path

from vm.errors import VmError

from . import amd, ecp5, netlist
from .yosys import Design

STEPS = {"amd": amd.report, "ecp5": ecp5.report, "netlist": netlist.write}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=STEPS)
    parser.add_argument("-G", dest="parameters", action="append", default=[],
                        metavar="PARAMETER=VALUE")
    parser.add_argument("folder", type=Path)
    parser.add_argument("sources", nargs="+")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    try:
        STEPS[options.step](Design(
            options.sources, options.folder,
            dict(item.split("=") for item in options.parameters)))
    except VmError as error:
        sys.exit(str(error))


main()
