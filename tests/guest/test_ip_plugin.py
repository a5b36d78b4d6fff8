# SPDX-License-Identifier: GPL-2.0
"""link_ilkn.so, loaded by the distribution's ip."""

import json

import pytest

pytestmark = pytest.mark.any_kernel

ADD = "ip link add link ilkn0 name"


def options(guest, name):
    [link] = json.loads(guest.run(f"ip -j -d link show {name}").stdout)
    assert link["linkinfo"]["info_kind"] == "ilkn"
    return link["linkinfo"]["info_data"]


@pytest.mark.all_channels
def test_options_are_set_shown_and_changed(guest):
    guest.run(f"{ADD} ctl type ilkn channel 7 mode rawip;"
              f"{ADD} bytes type ilkn mode raw channel 255;"
              f"{ADD} ilkn0.5 type ilkn fcs on")
    assert options(guest, "ctl") == {
        "channel": 7, "mode": "rawip", "fcs": False, "pad": False}
    text = guest.run("ip -d link show type ilkn").stdout
    assert "ilkn channel 255 mode raw fcs off pad off " in text
    assert "ilkn channel 5 mode ether fcs on pad off " in text

    guest.run("ip link set ilkn0.5 type ilkn fcs off pad on")
    changed = {"channel": 5, "mode": "ether", "fcs": False, "pad": True}
    assert options(guest, "ilkn0.5") == changed
    assert guest.run("ip link set ilkn0.5 type ilkn pad off channel 6",
                     check=False).returncode == 2
    assert options(guest, "ilkn0.5") == changed


def test_help_and_mistakes(guest):
    for command in ("ip link help ilkn", f"{ADD} x type ilkn help"):
        result = guest.run(command, check=False)
        assert "mode { ether | rawip | raw }" in result.stdout + result.stderr

    for arguments, cause in {
        "channel 65536": "not a number from 0 to 65535",
        "channel": "channel needs a value",
        "channel 1 channel 2": "channel is given twice",
        "channel 1 mode ip": "not one of: ether rawip raw",
        "channel 1 crc on": 'unknown option "crc"',
    }.items():
        result = guest.run(f"{ADD} x type ilkn {arguments}", check=False)
        assert result.returncode and cause in result.stderr
    assert guest.run("ip link show x", check=False).returncode
