# SPDX-License-Identifier: GPL-2.0
"""Help, abbreviations, and mistakes that need no card to be seen."""

import re

import pytest

from vm.paths import CHECKOUT

COMMANDS = [
    "list", "show", "set", "link", "calendar get", "calendar set", "channels",
    "channel set", "channel discard", "node add", "node del", "lane disable",
    "lane enable", "prbs", "diagnose", "discover", "snapshot", "top",
    "monitor", "metrics", "save", "load", "check", "record", "replay",
    "capture", "perf send", "perf receive"]


def test_help_lists_every_command(ilknctl):
    text = ilknctl("help")
    assert re.findall(r"^  ([a-z]+(?: [a-z]+)?)\b", text, re.M) == COMMANDS
    assert ilknctl("--help") == ilknctl("-h") == text


@pytest.mark.parametrize("command", [*COMMANDS, "calendar", "lane"])
def test_help_at_every_level(ilknctl, command):
    text = ilknctl(*command.split(), "help")
    assert text.startswith("Usage:") and f"ilknctl {command}" in text


def test_help_before_a_command_or_after_its_port(ilknctl):
    text = ilknctl("set", "help")
    assert "interleaved|packet|packet-finish" in text
    assert ilknctl("help", "set") == ilknctl("set", "ilkn0", "help") == text


@pytest.mark.parametrize("page", ["tools/ctl/ilknctl.8",
                                  "Documentation/using/ilknctl.rst"])
def test_manuals_name_every_command_and_setting(ilknctl, page):
    text = (CHECKOUT / page).read_text().replace("\\-", "-")
    settings = re.findall(r"^  ([a-z-]+) ", ilknctl("set", "help"), re.M)
    assert len(settings) > 20
    assert [name for name in COMMANDS + settings if name not in text] == []


def test_version(ilknctl):
    assert re.fullmatch(r"ilknctl \d+\.\d+\n", ilknctl("-V"))


def test_abbreviations(ilknctl):
    assert ilknctl("cal", "g", "help") == ilknctl("calendar", "get", "help")
    assert "channel discard" in ilknctl("channel", "help")


@pytest.mark.parametrize("line, cause", [
    ("", "a command is missing"),
    ("frobnicate", 'unknown command "frobnicate"'),
    ("s", "ambiguous: it could be show or set"),
    ("-x list", 'unknown option "-x"'),
    ("list ilkn0", 'unexpected "ilkn0"'),
    ("calendar", 'Try "ilknctl calendar help"'),
    ("set", "the port is missing"),
    ("set ilkn0", "a setting is missing"),
    ("set ilkn0 metaframe", "metaframe needs a value"),
    ("set ilkn0 prbs 7 prbs 23", "prbs is given twice"),
    ("link ilkn0 sideways", '"sideways" is not up or down'),
    ("lane disable ilkn0 tx 24", "lane 24 is more than 23"),
    ("channels ilkn0 9-3", "9-3 runs backwards"),
    ("channel set ilkn0 5", "then max-packet, weight or priority"),
    ("node add ilkn0 65536", "beyond channel 65535"),
    ("prbs ilkn0 off", "is not 7, 23 or 31"),
    ("prbs ilkn0 7 time nan", 'time "nan" is not a number'),
    ("top ilkn0 interval 0", 'interval "0" is not a number above 0'),
    ("discover ilkn0 now", '"now" is not apply or invite'),
    ("snapshot ilkn0", "the file is missing"),
    ("snapshot ilkn0 - time 1", 'unexpected "time"'),
    ("-j snapshot ilkn0 -", "snapshot has no JSON form"),
    ("metrics ilkn0 5", 'unexpected "5"'),
    ("-j metrics", "metrics has no JSON form"),
    ("record ilkn0 1 x files 2", "files needs a size"),
    ("record ilkn0 1 x size 1X", 'size "1X" is not a number of bytes'),
    ("capture ilkn0 1-3", "the file is missing"),
    ("capture ilkn0 3-1 x", "3-1 runs backwards"),
    ("capture ilkn0 - snaplen 65537", "snaplen 65537 is more than 65536"),
    ("replay ilkn0", "a file is missing"),
    ("replay ilkn0 x wait y", 'unexpected "y"'),
])
def test_usage_errors(ilknctl, line, cause):
    assert cause in ilknctl(*line.split(), status=1)
