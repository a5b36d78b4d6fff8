# SPDX-License-Identifier: GPL-2.0
"""Settings made in the guest, and the words that they put on the wire."""

import re
import subprocess
from contextlib import contextmanager

import pytest

from cards import (FOR_EVER, Traffic, channel, eventually, exchange, link,
                   nodes, refusal, set_both, wait_for_link)

pytestmark = pytest.mark.any_kernel


class Recording:
    def __init__(self, path, options):
        self.path = path
        self.options = options.split()

    def tool(self, command):
        return subprocess.run(["ilkn-wire", command, *self.options, self.path],
                              capture_output=True, text=True).stdout

    def words(self):
        """Each data or control word's line of "ilkn-wire words"."""
        return re.findall(r" ((?:data|burst|idle)\b.*)", self.tool("words"))

    def bursts(self):
        """Each burst's channel, data words, and words to the next burst."""
        bursts = []
        for word in self.words():
            if word.startswith("burst"):
                number = int(re.search(r"channel=(\d+)", word)[1])
                bursts.append([number, 0, 0])
            elif bursts:
                bursts[-1][1] += word.startswith("data")
                bursts[-1][2] += 1
        return bursts


@contextmanager
def recording(guest, options=""):
    """Record card a from the start of its link, which releases all at once."""
    path = guest.shared / "cable.dump"
    guest.run("ilknctl link ilkn0 down")
    try:
        guest.fault("a", f"record={path}")
        yield Recording(path, options)
    finally:
        guest.fault("a", "record=")


def send_together(guest, sizes, options=""):
    """Queue each channel's packets while the link is down, then send them."""
    lines = []
    with recording(guest, options) as recorded:
        for fd, (number, lengths) in enumerate(sizes.items(), 3):
            lines.append(f"exec {fd}</dev/ilkn1/ch{number}")
            lines += (f"dd if=/dev/zero of=/dev/ilkn0/ch{number} bs={length} "
                      f"count={lengths.count(length)}"
                      for length in dict.fromkeys(lengths))
        guest.run("; ".join([*lines, "ilknctl link ilkn0 up", *(
            f"dd of=/dev/null bs=64k count={len(lengths)} <&{fd}"
            for fd, lengths in enumerate(sizes.values(), 3))]))
    return recorded


def test_burst_sizes_and_metaframe(guest):
    set_both(guest, "metaframe 100 burst-max 512 burst-short 64 burst-min 128")
    recorded = send_together(guest, {1: [1025, 1, 1]})
    bursts = recorded.bursts()
    assert [data for _, data, _ in bursts] == [64, 48, 17, 1, 1]
    assert bursts[3][2] == 8
    syncs = re.findall(r"(\d+) +0 78f678f678f678f6", recorded.tool("words"))
    assert int(syncs[-1]) - int(syncs[-2]) == 100


@pytest.mark.parametrize("tx_mode, overtakes", [
    ("interleaved", True), ("packet", False), ("packet-finish", False)])
def test_a_small_packet_overtakes_only_when_interleaving(guest, tx_mode,
                                                         overtakes):
    set_both(guest, f"metaframe 128 tx-mode {tx_mode}")
    # Channel 2's XON is far down the calendar, so the large packet is first.
    guest.run("for n in 0 1; do ilknctl calendar set ilkn$n 1 "
              "$(yes xoff | head -n 1000) 2; done")
    recorded = send_together(guest, {1: [65536], 2: [8]})
    assert recorded.bursts()[0][0] == 1
    arrivals = [line[0] for line in recorded.tool("decode").splitlines()
                if line[0] != "#"]
    assert arrivals == (["2", "1"] if overtakes else ["1", "2"])


def test_weights_and_priority(guest):
    set_both(guest, "metaframe 128")
    guest.run("ilknctl channel set ilkn0 1 weight 3; "
              "ilknctl channel set ilkn0 3 priority 1")
    order = [number for number, _, _ in send_together(
        guest, {1: [16384], 2: [16384], 3: [2048]}).bursts()]
    assert order[:8] == [3] * 8
    assert order[8:48].count(1) == 30


def test_rate_matching(guest):
    set_both(guest, "metaframe 128 rate 25% rate-depth 256")
    bursts = send_together(guest, {1: [65536]}).bursts()[1:-1]
    share = (sum(data for _, data, _ in bursts)
             / sum(span + 1 for _, _, span in bursts))
    assert 0.23 < share < 0.27


@pytest.mark.all_channels
def test_bits_31_to_24_as_channel_and_calendar(guest):
    set_both(guest, "metaframe 128 multi-use channel")
    words = send_together(guest, {0x5a: [8]}).tool("words")
    assert re.search(r" [0-9a-f]{6}005a[0-9a-f]{6} burst", words)

    set_both(guest, "multi-use calendar")
    with recording(guest) as recorded:
        Traffic(guest, "receive", 1, nodes(0, [20]))
        guest.run("ilknctl link ilkn0 up")
        eventually(lambda: channel(guest, 1, 20)["tx_xon"])
    # An Idle with Reset Calendar, and XON in the fifth of the eight more.
    assert " 8100000008" in recorded.tool("words")


def test_xoff_level_bounds_the_fifo(guest):
    def sent():
        return channel(guest, 0, 1)["counters"]["tx_bytes"]

    for level in (8192, 131072):
        # A FIFO that drains a little after XOFF rests between the levels.
        set_both(guest, f"xon-level {level - 4096} xoff-level {level}")
        at_level = sent() + 64 * 4096 + level
        holder = guest.spawn("exec 3</dev/ilkn1/ch1; "
                             "exec dd if=/dev/zero of=/dev/ilkn0/ch1 bs=4k")
        # A channel that nobody has opened yet is XOFF too.
        eventually(lambda: sent() >= at_level - 4096
                   and not channel(guest, 1, 1)["rx_xon"])
        assert sent() < at_level + 32768
        holder.kill()
        guest.run("ilknctl channel discard ilkn0 1")


def test_live_changes_lose_nothing(guest):
    receiver = Traffic(guest, "receive", FOR_EVER, nodes(1, [1, 2]))
    sender = Traffic(guest, "send", FOR_EVER, nodes(0, [1, 2]))
    guest.run("""ilknctl set ilkn1 burst-max 1024
        for setting in "burst-max 1024" "burst-min 256" "tx-mode packet" \
                "rate 50%" "tx-mode interleaved burst-short 128" \
                "burst-max 64 burst-min 0 burst-short 32"; do
            ilknctl set ilkn0 $setting
        done
        ilknctl set ilkn1 xon-level 512 xoff-level 1024""")
    sent = sender.stop()["packets"]
    result = receiver.stop()
    assert result["packets"] == sent > 0 and result["gaps"] == 0
    assert link(guest, 1)["counters"]["link_losses"] == 0


def test_illegal_settings_name_their_rule(guest):
    before = guest.run("ilknctl save ilkn0").stdout
    for settings, message in {
        "burst-max 128 burst-min 96":
            "burst-min 96 is more than half of burst-max 128",
        "metaframe 1024 burst-max 100":
            "burst-max 100 is not a multiple of 64",
        "metaframe 8193": "metaframe 8193 is outside this card's range",
        "burst-max 64 burst-short 72": "burst-short 72 is more than burst-max",
        "burst-short 64 burst-min 32": "burst-min 32 is less than burst-short",
        "rate-depth 128": "rate-depth 128 is less than burst-max 256",
        "xon-level 65536": "xon-level 65536 is not less than xoff-level",
        "xoff-level 262136": "leaves 8 bytes of headroom",
        "xoff-level 200000 tx-mode packet-finish": "bytes of headroom",
        "direction tx-only": "a simplex link needs flow-control out-of-band",
        "rx-lane-map 0,1,1": "rx-lane-map names lane 1 twice",
        "tx-lane-map 0,4": "tx-lane-map names lane 4",
    }.items():
        assert message in refusal(guest, f"ilknctl set ilkn0 {settings}")

    guest.run("ip link set ilkn0 up")
    assert "multi-use cannot change while channel 0 is in use" in refusal(
        guest, "ilknctl set ilkn0 metaframe 512 multi-use user")
    assert guest.run("ilknctl save ilkn0").stdout == before
    wait_for_link(guest)
    exchange(guest)
