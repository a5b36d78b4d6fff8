# SPDX-License-Identifier: GPL-2.0
"""tshark lists the ports and captures on one, through the extcap program."""

import pytest

from cards import small_cards
from harness.wireshark import DISSECTOR, EXTCAP, NOBODY, field_options, rows

pytestmark = [pytest.mark.iommu, small_cards]

CAPABILITIES = "+net_admin,+net_raw"
TSHARK = f"""cd /tmp/wireshark
    HOME=$PWD PATH=$PWD:/usr/bin WIRESHARK_EXTCAP_DIR=$PWD/extcap \
    WIRESHARK_PLUGIN_DIR=$PWD/plugins exec setpriv --clear-groups \
    --reuid {NOBODY} --regid {NOBODY} --inh-caps {CAPABILITIES} \
    --ambient-caps {CAPABILITIES} tshark -n"""


def test_tshark_lists_the_ports_and_captures_on_one(guest):
    guest.run(f"""mkdir -p /tmp/wireshark/{{extcap,plugins}}; cd /tmp/wireshark
        cp '{EXTCAP}' extcap; cp '{DISSECTOR}' plugins
        cp "$(command -v ilknctl)" .""")
    listed = guest.run(f"{TSHARK} -D", timeout=300).stdout
    assert [line.split()[1] for line in listed.splitlines()
            if "Interlaken" in line] == ["ilkn0-link", "ilkn1-link"]

    tshark = guest.spawn(" ".join([
        TSHARK, "--log-level info -c2 -iilkn0-link",
        "-oextcap.ilkn0_link.channels:1-2",
        *field_options("ilkn.channel data.data")]))
    tshark.wait_for_output("Capture started", timeout=300)
    guest.run("for n in 3 1 2; do echo $n >/dev/ilkn0/ch$n; done")
    assert rows(tshark.wait().stdout) == [["1", b"1\n".hex()],
                                          ["2", b"2\n".hex()]]
