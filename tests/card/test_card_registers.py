# SPDX-License-Identifier: GPL-2.0
"""The emulated card's defaults, and how it names each misuse."""

import pytest

from card_driver import RxRing, TxRing, Vector, channels, setting_register
from card_host import NOWHERE
from card_machine import device
from card_traffic import assert_traffic_passes, packets
from harness.contract import hw, rows_with

QUEUE = hw.QUEUE_BASE
TX_RING, RX_RING = QUEUE + hw.TX_RING_BASE, QUEUE + hw.RX_RING_BASE
SMALL = "queues=4,vectors=2,calendar-size=16,channels=300"


def blocks(card):
    """Return the offsets of the blocks that each register prefix is in."""
    def count(base, stride, capability):
        return [base + stride * index
                for index in range(card.read(capability))]

    queues = count(hw.QUEUE_BASE, hw.QUEUE_STRIDE, hw.REG_CAP_QUEUES)
    return {
        "": [0],
        "VECTOR_": count(hw.VECTOR_BASE, hw.VECTOR_STRIDE, hw.REG_CAP_VECTORS),
        "SETTING_": [hw.SETTING_BASE + hw.SETTING_STRIDE * index
                     for index in range(hw.SETTINGS)],
        "LANE_": count(hw.LANE_BASE, hw.LANE_STRIDE, hw.REG_CAP_LANES),
        "ENTRY_": [entry for base in (hw.TX_CALENDAR_BASE, hw.RX_CALENDAR_BASE)
                   for entry in count(base, hw.ENTRY_STRIDE,
                                      hw.REG_CAP_CALENDAR)],
        "PEER_WORD_": [hw.PEER_WORD_BASE + hw.PEER_WORD_STRIDE * index
                       for index in range(
                           (card.read(hw.REG_CAP_CALENDAR) + 15) // 16)],
        "QUEUE_": queues,
        "RING_": [queue + ring for queue in queues
                  for ring in (hw.TX_RING_BASE, hw.RX_RING_BASE)],
    }


def registers(card):
    """Yield the datasheet's row, block number and offset of every word."""
    bases = blocks(card)
    for row in rows_with("Register"):
        for index, base in enumerate(bases[row["Register"].split("REG_")[0]]):
            for half in range(int(row["Bits"]) // 32):
                yield row, index, base + int(row["Offset"], 0) + 4 * half


def counters(card):
    return [base + 4 * half for base, count in [
        (hw.LINK_COUNTER_BASE, hw.LINK_COUNTERS),
        *[(lane + hw.LANE_COUNTER_BASE, hw.LANE_COUNTERS)
          for lane in blocks(card)["LANE_"]]] for half in range(2 * count)]


def snapshot(card):
    """Leave out the registers that follow the clock."""
    offsets = counters(card) + [
        offset for row, _, offset in registers(card)
        if row["Register"] not in ("REG_CLOCK", "RING_REG_XOFF_NS")]
    return dict(zip(offsets, card.read_many(offsets)))


@pytest.fixture
def small(boot):
    return boot(*device("a", SMALL)).card("a")


def test_reset_values_are_the_datasheets(small):
    values = snapshot(small)
    for row, index, offset in registers(small):
        if row["Reset"] != "build" and offset in values:
            expected = index if row["Reset"] == "*n*" else int(row["Reset"], 0)
            assert values[offset] == expected, row["Register"]
    assert not any(values[offset] for offset in counters(small))

    fifo = small.read(hw.REG_CAP_FIFO)
    words = {"FIFO/8": fifo // 8, "FIFO/4": fifo // 4, "all": 4}
    for row in rows_with("Default")[:hw.SETTINGS]:
        base = setting_register(row["Name"].removeprefix("SET_"))
        default = words.get(row["Default"]) or int(row["Default"])
        assert (values[base + hw.SETTING_REG_MIN] <= default ==
                values[base + hw.SETTING_REG_STAGED] ==
                values[base + hw.SETTING_REG_ACTIVE] <=
                values[base + hw.SETTING_REG_MAX]), row["Name"]


def by_system_reset(card):
    card.machine.qmp("system_reset")
    card.machine.wait_for_event("RESET")
    card.machine.map_configuration_space()
    card.machine.card("a")
    card.machine.card("b")


def test_a_system_reset_under_traffic_restores_every_register(cabled):
    a, b = cabled(SMALL)
    fresh = snapshot(a)
    a.start(burst_max=128, rate=30, rx_map=[0, 1, 2, 3])
    b.start()
    a.write(hw.REG_SCRATCH, 5)
    Vector(a, 1)
    a.receiver(2, buffers=0, vector=1, weight=9).arm(0)
    b.sender(2).send(*packets(100))
    b.receiver(3)
    sender = a.sender(3)
    sender.send(*packets(*[65536] * 20))
    a.machine.wait_until(lambda: b.counter("RX_BURSTS"))
    by_system_reset(a)
    head = sender.head_word()
    a.settle()
    assert snapshot(a) == fresh
    assert sender.head_word() == head and not b.is_up()
    a.start()
    b.start()
    assert_traffic_passes(a, b)


def test_read_only_registers_refuse_writes(small):
    before = snapshot(small)
    offsets = counters(small) + [offset for row, _, offset in registers(small)
                                 if row["Access"] == "RO"]
    small.write_many([(offset, 0x55) for offset in offsets])
    small.settle()
    errors = small.machine.guest_errors()
    assert len(errors) == len(offsets)
    assert all("read-only" in error for error in errors)
    assert snapshot(small) == before


def test_reserved_offsets_read_and_take_only_zero(small):
    before = snapshot(small)
    named = {*before, *(offset for *_, offset in registers(small))}
    queues = sum(small.read_many([hw.REG_CAP_QUEUES, hw.REG_CAP_SECONDARIES]))
    offsets = [offset for start in (0, *blocks(small)["LANE_"], hw.VECTOR_BASE,
                                    hw.TX_CALENDAR_BASE,
                                    queue_register(queues, 0))
               for offset in range(start, start + 0x200, 4)
               if offset not in named]
    small.write_many([(offset, value) for offset in offsets
                      for value in (0, 1)])
    small.settle()
    errors = small.machine.guest_errors()
    assert len(errors) == len(offsets)
    assert all("does not exist" in error for error in errors)
    assert not any(small.read_many(offsets))
    assert snapshot(small) == before


def queue_register(index, offset):
    return QUEUE + index * hw.QUEUE_STRIDE + offset


def start_on(channel):
    return [(queue_register(2, hw.QUEUE_REG_CHANNEL), channel),
            (queue_register(2, hw.TX_RING_BASE + hw.RING_REG_SIZE), 64),
            (queue_register(2, hw.TX_RING_BASE + hw.RING_REG_CONTROL), 1)]


SPARE_RING = queue_register(1, hw.RX_RING_BASE)
SPARE_VECTOR = hw.VECTOR_BASE + hw.VECTOR_STRIDE

# Of each list of writes, the last is the misuse.
MISUSES = [
    ([(hw.REG_RESET, 3)], "REG_RESET 0x3 sets reserved"),
    ([(hw.REG_TEST_EVENT, 2)], "REG_TEST_EVENT 2 is not"),
    ([(hw.REG_TEST_DMA, 1)], "REG_TEST_DMA_LEN 0 is not"),
    ([(hw.REG_TEST_DMA, 2)], "REG_TEST_DMA 0x2 sets reserved"),
    ([(hw.REG_TEST_DMA_LEN, 4097)], "REG_TEST_DMA_LEN 4097 is not"),
    ([(hw.REG_LINK_CONTROL, 5)], "REG_LINK_CONTROL 0x5 sets reserved"),
    ([(hw.REG_LINK_ARM, 0x100)], "REG_LINK_ARM 0x100 sets reserved"),
    ([(hw.REG_COMMIT, 2)], "REG_COMMIT 0x2 sets reserved"),
    ([(hw.REG_FLOW_SELECT, 300)], "REG_FLOW_SELECT 300 is not"),
    ([(hw.VECTOR_BASE + hw.VECTOR_REG_ADDR, 64)], "changes while enabled"),
    ([(hw.VECTOR_BASE + hw.VECTOR_REG_SIZE, 128)], "changes while enabled"),
    ([(hw.VECTOR_BASE + hw.VECTOR_REG_ACK, 1)], "acknowledgement 1 is not"),
    ([(hw.VECTOR_BASE + hw.VECTOR_REG_ACK, 1 << 16)], "sets reserved"),
    ([(hw.VECTOR_BASE + hw.VECTOR_REG_CONTROL, 2)], "sets reserved"),
    ([(SPARE_VECTOR + hw.VECTOR_REG_ADDR, 32)], "not a multiple of 64"),
    ([(SPARE_VECTOR + hw.VECTOR_REG_SIZE, 96)], "not a power of two"),
    ([(SPARE_VECTOR + hw.VECTOR_REG_CONTROL, 1)], "enabled with no size"),
    ([(QUEUE + hw.QUEUE_REG_CHANNEL, 8)], "CHANNEL changes while"),
    ([(QUEUE + hw.QUEUE_REG_VECTOR, 1)], "VECTOR changes while"),
    ([(queue_register(1, hw.QUEUE_REG_CHANNEL), 65536)], "65536 is not"),
    ([(queue_register(1, hw.QUEUE_REG_VECTOR), 2)], "VECTOR 2 is not"),
    ([(QUEUE + hw.QUEUE_REG_WEIGHT, 0)], "WEIGHT 0 is not"),
    ([(QUEUE + hw.QUEUE_REG_WEIGHT, 256)], "WEIGHT 256 is not"),
    ([(QUEUE + hw.QUEUE_REG_PRIORITY, 8)], "PRIORITY 8 is not"),
    ([(QUEUE + hw.QUEUE_REG_MAX_PACKET, 0)], "MAX_PACKET 0 is not"),
    ([(QUEUE + hw.QUEUE_REG_MAX_PACKET, 65537)], "MAX_PACKET 65537 is not"),
    ([(TX_RING + hw.RING_REG_ADDR + 4, 1)], "changes while active"),
    ([(RX_RING + hw.RING_REG_HEAD_ADDR, 4)], "changes while active"),
    ([(TX_RING + hw.RING_REG_SIZE, 128)], "changes while active"),
    ([(RX_RING + hw.RING_REG_CONTROL, 0x80)], "sets reserved"),
    ([(RX_RING + hw.RING_REG_CONTROL, 5)], "RING_STAMP changes"),
    ([(RX_RING + hw.RING_REG_CONTROL, 3)], "RING_CHECKSUM changes"),
    ([(RX_RING + hw.RING_REG_TAIL, 1 << 16)], "sets reserved"),
    ([(RX_RING + hw.RING_REG_TAIL, 65)], "more than 64 slots ahead"),
    ([(RX_RING + hw.RING_REG_TAIL, 64), (RX_RING + hw.RING_REG_TAIL, 63)],
     "tail moves back"),
    ([(SPARE_RING + hw.RING_REG_TAIL, 1)], "tail written while stopped"),
    ([(SPARE_RING + hw.RING_REG_ADDR, 16)], "not a multiple of 64"),
    ([(SPARE_RING + hw.RING_REG_HEAD_ADDR, 2)], "not a multiple of 4"),
    ([(SPARE_RING + hw.RING_REG_SIZE, 32)], "not a power of two"),
    ([(SPARE_RING + hw.RING_REG_SIZE, 32768)], "not a power of two"),
    ([(SPARE_RING + hw.RING_REG_CONTROL, 1)], "started with no size"),
    (start_on(300), "channel 300 does not exist"),
    (start_on(256), "channel 256 needs HW_USE_CHANNEL"),
    (start_on(7), "channel 7 belongs to queue 0"),
]


def test_each_misuse_is_named_and_changes_nothing(small):
    Vector(small, 0)
    queue = small.queue(7)
    TxRing(queue).start()
    RxRing(queue).start()
    for (*preparation, misuse), cause in MISUSES:
        small.write_many(preparation)
        before = snapshot(small)
        small.write(*misuse)
        small.machine.expect_guest_error(cause)
        assert snapshot(small) == before, cause


@pytest.mark.parametrize("access", ["writeb {} 1", "writew {} 1",
                                    "writeq {} 1", "readb {}"])
def test_only_whole_words_are_accessed(small, access):
    offset = hw.REG_TEST_DMA_ADDR
    assert not small.machine.qtest(access.format(small.base + offset))
    small.machine.expect_guest_error("not an aligned 32-bit word")
    assert small.read64(offset) == 0


BAD_COMMITS = [
    ({"metaframe": 15}, "SET_METAFRAME 15 is not from 16 to 8192"),
    ({"burst_max": 100}, "burst-max 100 is not a multiple of 64"),
    ({"burst_short": 36}, "burst-short 36 is not a multiple of 8"),
    ({"burst_max": 64, "burst_short": 72}, "more than burst-max 64"),
    ({"burst_max": 128, "burst_min": 96}, "more than half of burst-max 128"),
    ({"burst_short": 64, "burst_min": 32}, "less than burst-short"),
    ({"xon_level": 65536}, "is not less than SET_XOFF_LEVEL"),
    ({"xon_level": 4}, "not a multiple of 8"),
    ({"rate_depth": 128}, "less than SET_BURST_MAX"),
    ({"direction": hw.HW_TX_ONLY}, "needs out-of-band"),
    ({"direction": hw.HW_RX_ONLY, "flow_control": 1, "loopback": 1},
     "loopback needs a duplex link"),
    ({"multi_use": hw.HW_USE_USER}, "changes while a ring is active"),
    ({"tx_map": [1, 1]}, "names lane 1 twice"),
    ({"rx_map": [256]}, "RX lane map names lane 256"),
    ({"tx_calendar": [(4, 0)]}, "TX calendar entry 0 has unknown type 4"),
    ({"rx_calendar": [channels(5, 4)]}, "last channel before its first"),
]


def test_a_refused_commit_changes_nothing(small):
    names = [row["Name"].removeprefix("SET_")
             for row in rows_with("Default")[:hw.SETTINGS]]
    too_high = [({name: small.read(setting_register(name, hw.SETTING_REG_MAX))
                  + 1}, f"SET_{name} ") for name in names]
    for settings, cause in BAD_COMMITS + too_high:
        small.reset()
        small.write_many(start_on(0))
        before = [small.active(name) for name in names]
        assert not small.try_commit(**{"ignore_peer_status": 1, **settings})
        small.machine.expect_guest_error(cause)
        assert [small.active(name) for name in names] == before


def test_misuse_of_the_dma_test_is_named(card):
    card.set_bus_master(False)
    card.start_dma_test(NOWHERE, 64)
    card.write(hw.REG_TEST_DMA_LEN, 1)
    card.machine.expect_guest_error("during the DMA test")
    card.set_bus_master(True)
    card.machine.expect_guest_error("DMA error in the DMA test")
