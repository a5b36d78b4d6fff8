# SPDX-License-Identifier: GPL-2.0
"""The device's properties, good and bad."""

import subprocess
from itertools import product

import pytest

from card_driver import setting_register
from card_machine import QmpError, command_line, device
from card_traffic import assert_traffic_passes, headroom, start_link
from harness.contract import hw

CAPABILITIES = [hw.REG_CAP_LANES, hw.REG_CAP_CHANNELS, hw.REG_CAP_QUEUES,
                hw.REG_CAP_VECTORS, hw.REG_CAP_FIFO, hw.REG_CAP_CALENDAR,
                hw.REG_CAP_LANE_RATE, hw.REG_CAP_FEATURES]
FEATURES = (hw.FEATURE_CLOCK | hw.FEATURE_COALESCE | hw.FEATURE_CHECKSUM |
            hw.FEATURE_SEGMENT | hw.FEATURE_DIAGNOSTICS | hw.FEATURE_DRAIN |
            hw.FEATURE_DROPS | hw.FEATURE_OOB_SETTINGS | hw.FEATURE_FLUSH |
            hw.FEATURE_RX_STAMP | hw.FEATURE_TX_STAMP | hw.FEATURE_RSS |
            hw.FEATURE_PACKED | hw.FEATURE_CAPTURE)


@pytest.mark.parametrize("properties, capabilities", [
    ("", [4, 256, 256, 16, 256 << 10, 2048, 10312500, FEATURES]),
    ("lanes=1,channels=2,queues=1,vectors=1,fifo-size=12352,calendar-size=16,"
     "lane-rate=3125000,coalesce=off,clock=off,checksum=off,diagnostics=off,"
     "drain=off,drops=off,oob-settings=off,flush=off,rx-stamp=off,"
     "secondary-queues=0,capture=off",
     [1, 2, 1, 1, 12352, 16, 3125000, 0]),
    ("lanes=24,channels=65536,queues=4096,vectors=64,fifo-size=1M,segment=off,"
     "tx-stamp=off",
     [24, 65536, 4096, 64, 1 << 20, 2048, 10312500,
      FEATURES - hw.FEATURE_SEGMENT - hw.FEATURE_TX_STAMP]),
])
def test_builds(cabled, properties, capabilities):
    a, b = cabled(properties)
    assert a.read_many(CAPABILITIES) == capabilities
    last_queue = hw.QUEUE_BASE + (capabilities[2] - 1) * hw.QUEUE_STRIDE
    assert a.read(last_queue + hw.QUEUE_REG_WEIGHT) == 1
    start_link(a, b)
    assert_traffic_passes(a, b)


def test_no_moderation_register_without_the_feature(boot):
    card = boot(*device("a", "coalesce=off")).card("a")
    sender = card.sender(0)
    sender.write(hw.RING_REG_COALESCE, 50)
    card.machine.expect_guest_error("does not exist")
    assert sender.read(hw.RING_REG_COALESCE) == 0


def test_fixed_settings(cabled):
    a, b = cabled("fixed-metaframe=512,fixed-burst-max=64")
    for name, value in ("metaframe", 512), ("burst_max", 64):
        base = setting_register(name)
        assert a.read_many(range(base, base + 16, 4)) == [value] * 4
    start_link(a, b)
    assert_traffic_passes(a, b)


def assert_defaults_have_headroom(card, modes):
    for mode, flow in product(modes, (hw.HW_FLOW_IN_BAND,
                                      hw.HW_FLOW_OUT_OF_BAND)):
        assert (headroom(card, tx_mode=mode, flow_control=flow, oob_status=1,
                         tx_calendar_len=256) <=
                card.read(hw.REG_CAP_FIFO) - card.active("xoff_level"))


def on_a_chardev(name, *properties):
    """A chardev gives the longest XOFF delay."""
    return ["-chardev", f"null,id={name}",
            *device(name, f"chardev={name}", *properties)]


@pytest.mark.parametrize("first", range(1, hw.MAX_LANES, 3))
def test_defaults_have_headroom_in_every_mode(boot, first):
    machine = boot(*[argument for lanes, name in enumerate("abc", first)
                     for argument in on_a_chardev(name, f"lanes={lanes}")])
    for name in "abc":
        assert_defaults_have_headroom(machine.card(name), range(3))


def test_small_fifos_have_headroom(boot):
    machine = boot(*on_a_chardev("a", "lanes=1,fifo-size=16k"),
                   *on_a_chardev("b", "fifo-size=32k"),
                   *on_a_chardev("c", "lanes=24,fifo-size=160k"))
    for name in "abc":
        assert_defaults_have_headroom(machine.card(name),
                                      [hw.HW_MODE_INTERLEAVED])


IMPOSSIBLE = [
    ("lanes=0", "lanes 0 is not from 1 to 24"),
    ("lanes=25", "lanes 25 is not from 1 to 24"),
    ("channels=65537", "channels 65537 is not from 1 to 65536"),
    ("queues=0", "queues 0 is not from 1 to 4096"),
    ("vectors=65", "vectors 65 is not from 1 to 64"),
    ("calendar-size=2049", "calendar-size 2049 is not from 1 to 2048"),
    ("lane-rate=0", "lane-rate 0 is not from 1"),
    ("fifo-size=1024", "fifo-size 1024 is not from 4096"),
    ("fifo-size=65540", "fifo-size 65540 is not a multiple of 64"),
    ("fifo-size=8k", "too little headroom for XOFF on 4 lanes; 32768 is"),
    ("fifo-size=16M,queues=257", "is more than 4 GiB"),
    ("fixed-metaframe=8", "fixed-metaframe 8 is not from 16 to 8192"),
    ("fixed-burst-max=100", "fixed-burst-max 100 is not a multiple of 64"),
    ("peer=nobody", "peer 'nobody' does not exist"),
    ("peer=new", "peer 'new' is this card itself"),
    ("peer=port-a", "peer 'port-a' is a pcie-root-port, not an ilkn"),
    ("peer=a", "peer 'a' is already cabled to b"),
    ("peer=b", "peer 'b' is already cabled to a"),
    ("peer=socketed", "peer 'socketed' is already cabled to a chardev"),
    ("peer=a,chardev=spare", "peer and chardev exclude each other"),
    ("record=/no/such/folder/file", "record: cannot create"),
    ("flip-bit=4", "flip-bit '4': lane 4 does not exist: the last is 3"),
    ("ber=2", "ber '2': expected an error rate from 0 to 1"),
    ("ber=nan", "ber 'nan': expected an error rate"),
    ("ber=4:1e-6", "lane 4 does not exist"),
    ("ber=1e-6x", "unexpected 'x'"),
    ("seed=-1", "seed '-1': expected a whole number"),
    ("cut=1+", "cut '1+': expected a lane number"),
    ("skew=1", "skew '1': expected ':' after lane 1"),
    ("skew=1:-3", "expected a number of bits"),
    ("skew=1:4097", "more than 4096 bits"),
    ("invert=left", "invert 'left': expected a lane number"),
    ("lane-order=1:0", "names 2 lanes, but the card has 4"),
    ("lane-order=0:1:2:3:0", "unexpected ':0'"),
    ("lane-order=0:0:2:3", "names lane 0 twice"),
    ("repeater-ppm=50001", "beyond 50000 ppm"),
    ("repeater-ppm=fast", "expected a whole number"),
    ("oob-cut=maybe", "expected 'on' or 'off'"),
    ("oob-ber=-1", "oob-ber '-1': expected an error rate"),
]


def test_impossible_properties_are_named_and_change_nothing(boot):
    machine = boot(*device("a"), *device("b", "peer=a"),
                   "-chardev", "null,id=spare", "-chardev", "null,id=used",
                   "-device", "ilkn,id=socketed,chardev=used")
    for properties, cause in IMPOSSIBLE:
        message = machine.qmp("human-monitor-command", **{
            "command-line": f"device_add ilkn,id=new,bus=port-c,{properties}"})
        assert cause in message and message.count("\n") == 1, properties
    a, b = machine.card("a"), machine.card("b")
    start_link(a, b)
    assert_traffic_passes(a, b)


def test_an_impossible_property_stops_qemu_with_one_line(qemu_binary):
    command = command_line(qemu_binary, *device("a", "lanes=25"))
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.count("\n") == 1
    assert result.stderr.endswith("lanes 25 is not from 1 to 24\n")


def test_a_build_property_cannot_change_live(card):
    with pytest.raises(QmpError, match="after it was realized"):
        card.set("lanes", 2)
