# SPDX-License-Identifier: GPL-2.0
"""ilknctl discover against seeded random peers and cables.

Afterwards every packet must arrive, unless the peer or the cable has something
that the wire does not show, or that no set-up can mend. Then it must be among
the questions.
"""

import hashlib
import json
import random
import subprocess
from dataclasses import dataclass, field

import pytest

from cards import eventually, link
from lone_card import lone_card

# They share one boot.
pytestmark = [pytest.mark.timeout(400), pytest.mark.xdist_group("discover")]

LANES, CHANNELS, PACKETS, SIZES = 12, 40, 30, 25


def pytest_generate_tests(metafunc):
    metafunc.parametrize("seed", range(metafunc.config.option.peers))


@pytest.fixture(scope="module")
def alone(pytestconfig, tmp_path_factory):
    with lone_card(pytestconfig.option, tmp_path_factory.mktemp("peers"),
                   f"lanes={LANES}", f"channels={CHANNELS}",
                   "fifo-size=1M") as guest:
        yield guest


@dataclass
class Case:
    settings: dict = field(default_factory=dict)
    calendar: str = "none"
    faults: dict = field(default_factory=dict)
    channels: range = range(1)
    size: int = 1
    # The settings that discover has to find, in the form of its JSON
    truth: dict = field(default_factory=dict)
    # The questions that it has to ask
    hidden: set = field(default_factory=set)


def joined(items, separator=","):
    return separator.join(map(str, items)) or "none"


def wire_up(case, chance):
    count = chance.choice([1, 2, 4, 4, 6, 8, 12, chance.randint(1, LANES)])
    used = chance.choice([list(range(count)), list(range(count))[::-1],
                          chance.sample(range(LANES), count)])
    arrives = chance.choice([list(range(LANES)),
                             chance.sample(range(LANES), LANES)])
    at_peer, in_cable, inward = (
        {lane for lane in range(LANES) if chance.random() < 0.2}
        for _ in range(3))
    case.settings |= {"tx-lane-map": joined(used), "rx-lane-map": joined(used),
                      "tx-polarity": joined(at_peer),
                      "rx-polarity": joined(inward)}
    skew = [chance.randrange(4 * 67) for _ in range(LANES)]
    ours = [arrives.index(lane) for lane in used]
    case.truth |= {
        "rx_lane_map": ours, "tx_lane_map": used,
        "rx_polarity": sorted(lane for lane in ours if (
            lane in in_cable) != (arrives[lane] in at_peer)),
        "tx_polarity": sorted(inward.intersection(used))}

    flaw = chance.random() if count > 1 else 1
    cut = [ours[0]] * (flaw < 0.04)
    if cut:
        case.hidden.add("rx-lanes")
    elif flaw < 0.08:
        skew[ours[0]] += 14 * 67
        case.hidden.add("skew")
    case.faults = {
        "lane-order": joined(arrives, ":"), "invert": joined(in_cable, "+"),
        "skew": "+".join(f"{lane}:{bits}" for lane, bits in enumerate(skew)),
        "cut": joined(cut), "repeater-ppm": chance.choice([0, 0, 0, 100])}


def random_case(seed):
    chance, case = random.Random(seed), Case()
    wire_up(case, chance)
    burst_max = chance.choice([64, 128, 256, 256, 512, 1024, 2048])
    burst_short = chance.choice([32, 32, 64])
    flow = chance.choice(["in-band"] * 6 + ["out-of-band", "none"])
    case.settings |= {
        "metaframe": chance.choice([64, 500, 1024, 2048, 2048, 4096, 8192]),
        "burst-max": burst_max, "burst-short": burst_short,
        "burst-min": chance.choice([0, 64 * (burst_max > 64)]),
        "tx-mode": chance.choice(["interleaved", "packet", "packet-finish"]),
        "multi-use": chance.choice(["none", "user", "channel", "calendar"]),
        "rate": chance.choice(["100%", "100%", "60%", "10%"]),
        "flow-control": flow.replace("none", "in-band")}
    case.truth["metaframe"] = case.settings["metaframe"]

    entries = chance.choice([4, 16, 20, 32, 40, 64, 100, 256, 300])
    first = chance.randrange(min(entries, CHANNELS) - 2)
    case.channels = range(first, first + chance.randint(1, 3))
    case.size = chance.choice([1, 60, 250, 1500, 3 * burst_max])
    if flow != "none":
        case.calendar = f"per-channel 0-{entries - 1}"
        if chance.random() < 0.08:
            case.calendar = f"link-first 0-{entries - 1}"
            case.hidden.add("calendar")
    return case


def stream_of(case, channel):
    """Return the digest of a channel's packets, by the peer's own rule."""
    digest = hashlib.md5()
    for number in range(PACKETS):
        length = case.size + number % SIZES
        rest = bytes((number + channel + at) % 256 for at in range(4, length))
        digest.update((number.to_bytes(4, "big") + rest)[:length])
    return digest.hexdigest()


@pytest.fixture
def plug(alone):
    peers = []

    def unplug():
        for peer in peers:
            peer.kill()
            peer.wait()
        eventually(lambda: not any(lane["signal"]
                                   for lane in link(alone)["lanes"]))

    def start(case, *options):
        path = alone.shared / "peer.setup"
        path.write_text("ilkn-setup 1\n" + "".join(
            f"{name} {value}\n" for name, value in
            [*case.settings.items(), ("calendar", case.calendar)]))
        peers.append(subprocess.Popen(
            ["ilkn-wire", "peer", "--connect", alone.shared / "cable",
             "--lanes", str(LANES), "--setup", path,
             "--send", f"{case.channels[0]}-{case.channels[-1]}",
             "--size", f"{case.size}-{case.size + SIZES - 1}", *options]))

    yield start, unplug
    alone.machine.agent.kill_all(100)
    unplug()
    assert alone.complaints() == []


def receives_everything(guest, case, start, seconds):
    readers = [guest.spawn(
        f"exec < /dev/ilkn0/ch{channel}; echo open; "
        f"timeout {seconds} dd bs=64k count={PACKETS} | md5sum")
        for channel in case.channels]
    for reader in readers:
        reader.wait_for_output("open")
    start(case, "--count", str(PACKETS))
    digests = [reader.wait(check=False).stdout for reader in readers]
    return all(stream_of(case, channel) in digest
               for channel, digest in zip(case.channels, digests))


def test_every_packet_arrives_or_the_right_question_is_asked(alone, plug,
                                                             seed):
    case, (start, unplug) = random_case(seed), plug
    print(case)
    alone.run("echo ilkn-setup 1 | ilknctl load ilkn0 -")
    for name, value in case.faults.items():
        alone.fault("a", f"{name}={value}")
    start(case)
    eventually(lambda: any(lane["word_lock"] for lane in link(alone)["lanes"]))
    found = json.loads(alone.run("ilknctl -j discover ilkn0 invite apply",
                                 timeout=300).stdout)
    print(found["settings"], found["seen"], found["ask"])
    questions = {each["setting"] for each in found["ask"]}
    unplug()

    assert case.hidden <= questions
    if not case.hidden & {"rx-lanes", "skew"}:
        for name, value in case.truth.items():
            assert found["settings"][name] == value, name
        assert "burst-max" in questions or (found["settings"]["burst_max"] ==
                                            case.settings["burst-max"])
    received = receives_everything(alone, case, start,
                                   2 if case.hidden else 40)
    print("every packet" if received else f"asked about {case.hidden}")
    assert received or case.hidden
