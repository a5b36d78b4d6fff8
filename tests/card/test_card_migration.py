# SPDX-License-Identifier: GPL-2.0
"""Snapshots and migration of cards that are caught at a chosen moment."""

import itertools
import os
import tempfile

import pytest

from card_driver import CAP_MSI, CAP_MSIX, DESCRIPTOR, RxRing, Vector
from card_host import NOWHERE
from card_machine import device
from card_migration import (CardState, add_snapshot_disk, load,
                            migration_status, monitor, refusal, save,
                            start_saving, take_over)
from card_traffic import assert_traffic_passes, packets, start_link
from harness.contract import hw

# Each test names the timing that it catches the card in.
pytestmark = pytest.mark.instant

GAP = hw.DESC_LINK_LOST
SMALL = "queues=8,fifo-size=32768"
PCI_STATUS, INTERRUPT_STATUS = 6, 8
MSI_MASK, MSIX_VECTOR_CONTROL = 0x10, 12
ETHERNET_AND_IPV4, TCP_HEADER, TCP_SUM = 34, 20, 16


def pair(both="", a="", b=""):
    return [*device("a", SMALL, both, a),
            *device("b", "peer=a", SMALL, both, b)]


@pytest.fixture
def linked(boot):
    def make(arguments=pair(), **settings):
        machine = boot(*arguments)
        a, b = machine.card("a"), machine.card("b")
        start_link(a, b, **settings)
        machine.wait_until(lambda: a.is_up() and b.is_up())
        return a, b

    return make


@pytest.fixture
def migrate(boot, tmp_path):
    """Move a machine to a new QEMU, and return the first card's state."""
    numbers = itertools.count()

    def move(machine, arguments=pair(), resume=True):
        path = save(machine, tmp_path / f"stream{next(numbers)}")
        take_over(machine, load(boot, arguments, path))
        if resume:
            machine.qmp("cont")
        return CardState(path.read_bytes())

    return move


@pytest.fixture
def leaky_snapshots(qemu_binary, monkeypatch):
    """QEMU 7.2 leaks a QIOChannelBlock in each savevm and loadvm."""
    monkeypatch.setenv("ASAN_OPTIONS",
                       os.environ["ASAN_OPTIONS"] + ":detect_leaks=0")


def without_gaps(arrived):
    return [packet for packet in arrived if packet != GAP]


def assert_missing_only_at_the_gap(arrived, data):
    """A peer sees a cut cable, which can give several errors in a row."""
    errors = [isinstance(packet, int) for packet in arrived]
    before, after = errors.index(True), errors[::-1].index(True)
    assert all(errors[before:len(errors) - after])
    assert before + after <= len(data)
    assert arrived[:before] == data[:before]
    assert arrived[len(arrived) - after:] == data[len(data) - after:]


def config_space(card):
    return [card.read_config(offset) for offset in range(0, 0x160, 4)]


@pytest.mark.parametrize("timing, settings", [
    ("instant", {"tx_mode": hw.HW_MODE_PACKET}), ("hardware", {}),
    ("worst", {"flow_control": hw.HW_FLOW_OUT_OF_BAND,
               "tx_map": (3, 2, 1, 0), "rx_map": (3, 2, 1, 0)})])
def test_a_half_sent_packet_arrives_once(linked, migrate, settings, timing):
    """Held by XOFF, with whole packets in the FIFO before it."""
    arguments = pair(f"timing={timing}")
    a, b = linked(arguments, **settings)
    receiver, sender = b.receiver(1, buffers=1), a.sender(1)
    data = packets(3001, 1, 700, 60000, 5)
    sender.send(*data)
    a.machine.wait_until(lambda: sender.outstanding() == 2 and
                         receiver.status() & hw.RING_XOFF)
    migrate(a.machine, arguments)
    assert receiver.receive(6) == [*data[:3], GAP, *data[3:]]
    a.machine.expect(sender.outstanding, 0)
    assert receiver.drain() == []


def test_stamps_move_with_their_packets(linked, migrate):
    a, b = linked()
    receiver = RxRing(b.queue(1), buffer_size=1024, stamped=True).start()
    receiver.post(1)
    sender = a.sender(1)
    sender.put_data(bytes(1500), hw.DESC_EOP | hw.DESC_STAMP)
    sender.send(b"second")
    sender.wait_for_head(2)
    [left, *_] = DESCRIPTOR.unpack_from(a.machine.memory, sender.slot(0))
    sent = b.read64(hw.REG_CLOCK)
    b.machine.advance(10 ** 7)
    migrate(a.machine)
    loaded = b.read64(hw.REG_CLOCK)

    receiver.post(8)
    sender.send(b"third")
    receiver.wait_for_head(5)
    done = receiver.completions()
    assert [each.number for each in done] == [1, 1, 2, 2, 3]
    start, end, second, gap, third = (each.arrival for each in done)
    # The gap has the clock's value at the load, and no spacing.
    assert left <= start == end < second <= sent <= gap == loaded < third


def test_delayed_work_ends_before_memory_is_copied(linked, migrate):
    arguments = pair("timing=worst")
    a, b = linked(arguments)
    receiver, sender, stopping = b.receiver(1), a.sender(1), a.sender(2)
    a.settle()
    a.machine.clock_runs = False
    stopping.write(hw.RING_REG_CONTROL, 0)
    sender.send(b"data")
    while not b.counter("RX_BURSTS"):
        a.machine.advance(50_000)
        a.machine.catch_up()
    assert receiver.head_word() == 0 and stopping.status()
    migrate(a.machine, arguments, resume=False)
    assert receiver.poll() == [b"data"] and not stopping.status()


def test_a_card_with_delayed_work_is_not_saved(boot, tmp_path):
    """Only a debugger can give it work while the machine is paused."""
    card = boot(*device("a", "timing=worst")).card("a")
    card.machine.qmp("stop")
    card.write(hw.REG_SCRATCH, 1)
    start_saving(card.machine, tmp_path / "stream")
    assert migration_status(card.machine) == "failed"
    assert "ilkn a: cannot be saved: it has been" in card.machine.stderr()


def test_a_half_filled_buffer_is_voided(linked, migrate):
    a, b = linked()
    receiver = b.receiver(1, buffers=0, buffer_size=65536)
    [packet] = packets(60000)
    a.sender(1).send(packet)
    a.settle()
    a.set_bus_master(False)
    receiver.post(1)
    a.settle()
    assert receiver.head_word() == 0
    migrate(a.machine)
    a.set_bus_master(True)
    a.machine.wait_until(receiver.head_word)
    [voided] = receiver.completions()
    assert voided.flags == hw.DESC_EOP | GAP
    assert len(voided.data) >= 4096 and packet.startswith(voided.data)
    assert receiver.receive(1) == [packet]


def test_segments_that_have_left_are_not_sent_again(linked, migrate):
    def send_and_receive(channel, interruption):
        receiver, sender = b.receiver(channel, buffers=3), a.sender(channel)
        headers = ETHERNET_AND_IPV4 + TCP_HEADER
        sender.put(ETHERNET_AND_IPV4 | TCP_SUM << 16 | 1000 << 32 | 14 << 48 |
                   headers << 56, 0, hw.DESC_OFFLOAD)
        sender.send(*packets(headers + 60000))
        a.settle()
        assert sender.outstanding()
        interruption()
        return without_gaps(receiver.drain())

    def twice():
        state = migrate(a.machine, resume=False)
        assert 3 < state.number("queue1.tx.segments-sent") < 60
        migrate(a.machine)

    a, b = linked()
    undisturbed = send_and_receive(1, lambda: None)
    assert len(undisturbed) == 60
    assert send_and_receive(2, twice) == undisturbed


def test_a_long_cable_loses_packets_only_at_the_gap(linked, migrate):
    """Wherever it stops in the stream, a packet or two are on the cable."""
    arguments = pair(b="skew=" + "+".join(f"{n}:4096" for n in range(4)))
    a, b = linked(arguments)
    receiver, sender = b.receiver(1, size=4096), a.sender(1, size=4096)
    data = packets(*[8] * 4000)
    a.commit(rate=400, rate_depth=256)
    sender.send(*data)
    a.machine.wait_until(receiver.head_word)
    a.machine.qmp("stop")
    migrate(a.machine, arguments)
    a.commit(rate=hw.HW_RATE_FULL)
    a.machine.wait_until(lambda: not sender.outstanding())
    assert_missing_only_at_the_gap(receiver.drain(), data)


def test_registers_and_counters(linked, migrate):
    def registers():
        return [card.read_many(offsets) for card in (a, b)]

    a, b = linked(burst_max=128, metaframe=64)
    assert_traffic_passes(a, b)
    b.fault("flip-bit", "2")
    a.write(hw.REG_SCRATCH, 0x12345678)
    a.stage(burst_max=5, tx_map=(9,), calendar=[(7, 7)] * 20)
    offsets = [
        hw.REG_SCRATCH, hw.REG_LINK_CONTROL,
        *range(hw.SETTING_BASE, hw.SETTING_BASE + 0x200, 4), hw.LANE_BASE,
        *range(hw.TX_CALENDAR_BASE, hw.TX_CALENDAR_BASE + 0x100, 4)]
    before, bursts = registers(), b.counter("RX_BURSTS")
    migrate(a.machine)
    assert registers() == before and b.counter("RX_BURSTS") == bursts > 0
    assert b.lane_counters("CRC32_ERRORS") == [0, 0, 1, 0]
    assert_traffic_passes(a, b, 2)


def test_a_capture_ends_with_the_load_and_another_can_be_taken(linked,
                                                               migrate):
    a, _ = linked()
    a.write(hw.REG_CAPTURE_SELECT, 1 << 16 | 2)
    for _ in range(2):
        a.write(hw.REG_CAPTURE, hw.CAPTURE_BUSY)
        a.machine.expect(lambda: a.read(hw.REG_CAPTURE), hw.CAPTURE_DONE)
        migrate(a.machine)
        assert a.read_many([hw.REG_CAPTURE, hw.REG_CAPTURE_SELECT,
                            hw.CAPTURE_BASE]) == [0, 1 << 16 | 2, 0]


def test_the_link_trains_again_and_says_so(linked, migrate):
    a, _ = linked()
    vector, changes = Vector(a, 0), a.link_changes()
    a.write(hw.REG_LINK_ARM, a.read(hw.REG_LINK_STATUS))
    migrate(a.machine, resume=False)
    assert not a.is_up() and a.get("dma-accesses") == 0
    a.machine.qmp("cont")
    assert vector.events() == [(hw.EVENT_TYPE_LINK, 0)]
    assert a.is_up() and a.link_changes() == changes + 2


def test_a_moderated_event_keeps_its_time(linked, migrate):
    a, b = linked()
    vector, receiver = Vector(b, 0), b.receiver(1)
    b.machine.clock_runs = False
    receiver.write(hw.RING_REG_COALESCE, 60000)
    receiver.arm(0)
    a.sender(1).send(b"data")
    a.machine.wait_until(receiver.head_word)
    a.machine.advance(40_000_000)
    migrate(a.machine)
    a.machine.advance(15_000_000)
    assert vector.events() == []
    a.machine.advance(10_000_000)
    assert vector.events() == [(hw.EVENT_TYPE_QUEUE, receiver.queue.index)]


def test_a_halted_ring_stays_halted(linked, migrate):
    a, b = linked()
    receiver = b.receiver(1, buffers=0)
    receiver.put(NOWHERE, 2048)
    receiver.ring_doorbell()
    a.sender(1).send(b"data")
    a.settle()
    a.machine.expect_guest_error("DMA error")
    migrate(a.machine)
    assert receiver.status() == hw.RING_ACTIVE | hw.RING_HALTED
    receiver.stop()


@pytest.mark.parametrize("kind", [CAP_MSIX, CAP_MSI], ids=["msix", "msi"])
def test_a_masked_interrupt_stays_pending(boot, migrate, kind):
    card = boot(*device("a")).card("a")
    messages = card.enable_messages(kind, 4)
    mask = (card.config + card.capability(kind) + MSI_MASK if kind == CAP_MSI
            else card.msix_table + 16 * 3 + MSIX_VECTOR_CONTROL)
    card.machine.qtest(f"writel {mask} {0xf if kind == CAP_MSI else 1}")
    vector = Vector(card, 3)
    card.write(hw.REG_TEST_EVENT, 3)
    assert vector.events(acknowledge=False)
    migrate(card.machine, device("a"))
    assert messages() == []
    card.machine.qtest(f"writel {mask} 0")
    assert messages() == [3]


def test_intx_stays_raised_until_it_is_acknowledged(boot, migrate):
    def intx():
        card.settle()
        return card.read_config(PCI_STATUS, "w") & INTERRUPT_STATUS

    card = boot(*device("a")).card("a")
    vector = Vector(card, 0)
    card.write(hw.REG_TEST_EVENT, 0)
    assert intx()
    migrate(card.machine, device("a"))
    assert intx() and vector.events() and not intx()


def test_aer_and_an_automatic_serial_number(boot, migrate):
    card = boot(*device("b"), *device("a")).card("a")
    before_error = config_space(card)
    assert "OK" in monitor(card.machine,
                           "pcie_aer_inject_error a POISON_TLP 1 2 3 4")
    before = config_space(card)
    assert before != before_error
    migrate(card.machine, [*device("a"), *device("b")])
    assert config_space(card) == before


def test_the_cards_faults_move_and_the_cables_stay(linked, migrate):
    a, b = linked()
    faults = {"stuck": "0x10:0x1", "lie": "length:0x7", "lose-interrupts": 3}
    for name, value in {**faults, "invert": "1"}.items():
        a.set(name, value)
    b.set("pulled", True)
    migrate(a.machine)
    assert {name: a.get(name) for name in faults} == faults
    assert b.read(hw.REG_ID) == 0xffff_ffff and a.get("invert") == "none"


def test_dma_during_a_live_migration_is_copied(boot, linked, tmp_path):
    a, b = linked()
    machine = a.machine
    receiver, sender = b.receiver(1), a.sender(1)
    data = packets(1500, 9000)
    for packet in data:
        sender.put_data(packet)
    # Memory is copied in order, and this much takes half a minute.
    ballast = machine.allocate(16 << 20)
    machine.memory[ballast:ballast + (16 << 20)] = b"\1" * (16 << 20)
    machine.qmp("migrate-set-parameters", **{"max-bandwidth": 500_000})
    start_saving(machine, tmp_path / "stream")
    machine.wait_until(lambda: machine.qmp("query-migrate").get(
        "ram", {}).get("normal", 0) > 30)
    sender.ring_doorbell()
    machine.wait_until(lambda: receiver.head_word() == 6)
    machine.qmp("migrate-set-parameters", **{"max-bandwidth": 1 << 40})
    assert migration_status(machine) == "completed"
    take_over(machine, load(boot, pair(), tmp_path / "stream"))
    assert receiver.poll() == data


def held_traffic(a, b):
    receiver, sender = b.receiver(1, buffers=0), a.sender(1)
    data = packets(100, 60000, 5)
    sender.send(*data)
    a.settle()
    return receiver, data


def test_the_source_goes_on_as_if_nothing_had_happened(linked, tmp_path):
    a, b = linked()
    receiver, data = held_traffic(a, b)
    changes = a.link_changes()
    save(a.machine, tmp_path / "stream")
    a.machine.qmp("cont")
    assert receiver.drain() == data and a.link_changes() == changes


@pytest.mark.usefixtures("leaky_snapshots")
def test_a_snapshot_loads_again_and_again(linked, tmp_path):
    a, b = linked()
    machine = a.machine
    add_snapshot_disk(machine.qmp, machine.wait_until, tmp_path / "disk")
    receiver, data = held_traffic(a, b)
    assert monitor(machine, "savevm held") == ""
    assert receiver.drain() == data
    for _ in range(2):
        assert monitor(machine, "loadvm held") == ""
        receiver.tail = receiver.taken = 0
        assert receiver.drain() == [data[0], GAP, *data[1:]]


@pytest.fixture
def on_socket(boot):
    """Two machines' cards, and the arguments of the one that connects."""
    def arguments(role=""):
        return ["-chardev", f"socket,id=c,path={folder}/cable{role}",
                *device("a", "chardev=c,queues=8")]

    with tempfile.TemporaryDirectory() as folder:
        listens = boot(*arguments(",server=on,wait=off")).card("a")
        connects = boot(*arguments()).card("a")
        for card in listens, connects:
            card.start()
        yield listens, connects, arguments()


def hold_on_socket(source, sink):
    receiver, data = sink.receiver(1, buffers=0), packets(*[50000] * 8)
    source.sender(1).send(*data)
    sink.machine.wait_until(lambda: receiver.status() & hw.RING_XOFF and
                            not source.may_send(1))
    return receiver, data


def receive_until(receiver, last):
    arrived = []
    receiver.machine.wait_until(lambda: arrived.extend(receiver.poll()) or
                                last in arrived)
    return arrived


@pytest.mark.parametrize("order", [1, -1], ids=["receiver", "sender"])
def test_one_end_of_a_socket_moves(boot, on_socket, tmp_path, order):
    stays, moves, arguments = on_socket
    receiver, data = hold_on_socket(*(stays, moves)[::order])
    new = load(boot, arguments, save(moves.machine, tmp_path / "stream"))
    moves.machine.process.terminate()
    take_over(moves.machine, new)
    moves.machine.qmp("cont")
    assert_missing_only_at_the_gap(receive_until(receiver, data[-1]), data)


@pytest.mark.usefixtures("leaky_snapshots")
def test_a_peer_sees_a_gap_before_a_snapshot_repeats_itself(on_socket,
                                                            tmp_path):
    sink, source, _ = on_socket
    machine = source.machine
    add_snapshot_disk(machine.qmp, machine.wait_until, tmp_path / "disk")
    receiver, data = hold_on_socket(source, sink)
    assert monitor(machine, "savevm held") == ""
    assert receive_until(receiver, data[-1]) == data
    assert monitor(machine, "loadvm held") == ""
    again = receive_until(receiver, data[-1])
    assert isinstance(again[0], int)
    assert_missing_only_at_the_gap(again, data)


def test_another_kind_of_cable_is_refused(boot, on_socket, tmp_path):
    _, card, _ = on_socket
    assert "the saved card's cable was a socket, and this card's is not" in (
        refusal(boot, device("a", "queues=8"),
                save(card.machine, tmp_path / "stream")))


@pytest.fixture
def busy_stream(linked, tmp_path):
    """Card a has data in its FIFO."""
    a, b = linked()
    held_traffic(b, a)
    return save(a.machine, tmp_path / "stream")


def test_other_properties_are_refused(boot, busy_stream):
    for properties, cause in {
            "lanes=3": "lanes was 4, and is 3 here",
            "vectors=4": "vectors was 16, and is 4 here",
            "msix=off": "msix was on, and is off here",
            "timing=worst": "timing was instant, and is worst here",
            "serial=7": "serial was 0, and is 7 here"}.items():
        assert (f"ilkn a: the saved state is refused: properties: {cause}\n"
                in refusal(boot, pair(a=properties), busy_stream))


def test_a_state_may_lack_a_later_property_and_setting(boot, busy_stream):
    state = CardState(busy_stream.read_bytes())
    del state.fields["properties.drops"]
    del state.fields[f"setting{hw.SET_RATE}.active"]
    busy_stream.write_bytes(state.stream())
    card = load(boot, pair(a="drops=off"), busy_stream).card("a")
    assert card.active("rate") == hw.HW_RATE_FULL


def test_a_damaged_state_is_refused(boot, busy_stream, tmp_path):
    def edited(version=1, **fields):
        state = CardState(good)
        state.version = version
        for name, value in fields.items():
            state.fields[name] = (value.to_bytes(8, "big")
                                  if isinstance(value, int) else value)
        return state.stream()

    good = busy_stream.read_bytes()
    state = CardState(good)
    assert state.stream() == good
    flipped = bytearray(state.encode())
    flipped[len(flipped) // 2] ^= 1
    for cause, stream in {
        "its checksum is wrong": state.stream(bytes(flipped)),
        "it has no header": state.stream(b"ILKN"),
        "it claims 4294967295 bytes": state.stream(size=0xffff_ffff),
        "it has version 2, and this card reads version 1": edited(version=2),
        "no place for queue0.rx.fifo-times": edited(
            **{"queue0.rx.fifo-times": b"1234"}),
        "queue0: vector 16 is not from 0 to 15": edited(
            **{"queue0.vector": 16}),
        "queue0.rx: published 0, head 9 and tail 0 do not fit": edited(
            **{"queue0.rx.head": 9}),
        "queue0.rx: record 0 of its FIFO is impossible": edited(
            **{"queue0.rx.fifo-data": b"short"}),
        "SET_METAFRAME 3 is not from 16 to 8192": edited(
            **{f"setting{hw.SET_METAFRAME}.active": 3}),
    }.items():
        (tmp_path / "damaged").write_bytes(stream)
        said = refusal(boot, pair(), tmp_path / "damaged")
        assert "ilkn a: the saved state is refused" in said and cause in said
