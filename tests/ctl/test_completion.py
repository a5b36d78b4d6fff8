# SPDX-License-Identifier: GPL-2.0
"""Bash completion, which reads the programs' own help."""

import subprocess

import pytest

from vm.paths import CHECKOUT

COMPLETE = """. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
    "_${1/-/_}" "$1" "${*: -1}"; printf '%s\\n' "${COMPREPLY[@]}" """


@pytest.mark.parametrize("line, offered", [
    ("ilknctl c", "calendar capture channel channels check"),
    ("ilknctl capture ilkn0 file ", "count quiet snaplen time"),
    ("ilknctl capture ilkn0 1-3 ", ""),
    ("ilknctl -j channel ", "discard set"),
    ("ilknctl m", "metrics monitor"),
    ("ilknctl -p", "-pretty"),
    ("ilknctl link ilkn0 ", "down up"),
    ("ilknctl discover ilkn0 ", "apply invite"),
    ("ilknctl snapshot ilkn0 file ", "on-data time"),
    ("ilknctl set ilkn0 burst-m", "burst-max burst-min"),
    ("ilknctl set ilkn0 metaframe 64 loopback ", "far near off"),
    ("ilknctl set ilkn0 metaframe ", ""),
    ("ilknctl channel set ilkn0 5 ", "max-packet priority weight"),
    ("ilknctl perf send ilkn0 1 c", "copy count"),
    ("ilknctl $(false) ", ""),
    ("ilkn-card --co", "--connect --control"),
    ("ilkn-card a.sock,cut=1,lanes", "a.sock,cut=1,lanes="),
    ("ilkn-wire d", "decode"),
    ("ilkn-wire s", "signals summary"),
    ("ilkn-wire decode --head", "--header --header-order --header-valid"),
    ("ilkn-wire words --bit-order ", "lsb msb"),
    ("ilkn-wire encode --burst-m", "--burst-max --burst-min"),
])
def test_completion(line, offered):
    words = line.split(" ")
    result = subprocess.run(
        ["bash", "-c", COMPLETE, CHECKOUT / f"tools/system/{words[0]}.bash",
         *words], capture_output=True, text=True)
    assert result.stderr == ""
    assert sorted(set(result.stdout.split())) == offered.split()
