# SPDX-License-Identifier: GPL-2.0
"""Each member of the card's structures is saved, or has a reason not to be.

If you have added one, save it in qemu-device/core/state*.c and list it under
SAVED, or list it under the reason that fits.
"""

import re

from vm.paths import CHECKOUT

DEVICE = CHECKOUT / "qemu-device"
ROOT = "IlknState"

SAVED = "state*.c saves it, or some of its members"
SLOTS = "state_queue.c saves the slots in use, through ilkn_ring_desc()"
HOST = "it belongs to the host or the cable, or is fixed when the card is made"
DERIVED = "loading derives it from what is saved"
RETRAINED = "it starts afresh when the link trains again"
RESENT = "it is about the packet being sent, which starts again"
SETTLED = "it is idle once the card has settled"
UNSEEN = "the guest cannot see it"

MEMBERS = {
    "IlknState": {
        SAVED: "card",
        HOST: """parent_obj registers msix_bar name build peer_id saved
            card_timer connector run_bh yield_timer tick_timer vm_state chr
            chr_open chr_watch"""},
    "IlknCard": {
        SAVED: "regs setting vector queue flow link capture clock defects",
        HOST: """host_ops host cable_ops cable build block_word_times
            xoff_delay plugged data_held cable_stalled counters""",
        DERIVED: """vectors_with_events queue_of_channel tx_rings rx_rings
            delivering unpublished timers""",
        RESENT: "scheduler",
        SETTLED: """in_run reset_pending timing posted pending_reads
            register_writes records"""},
    "IlknRegisters": {
        SAVED: """scratch test_dma test_dma_len test_dma_addr commit
            flow_select rss_select tx_map rx_map"""},
    "IlknClock": {SAVED: "last_stamp rx_packets", SETTLED: "on_lanes"},
    "IlknStamp": {SAVED: "time number"},
    "IlknSetting": {SAVED: "staged active", HOST: "min max"},
    "IlknVector": {
        SAVED: """addr size enabled posted acknowledged link_event_pending
            test_event_pending false_event_pending false_event""",
        DERIVED: "card waiting",
        SETTLED: "in_flight interrupt disable"},
    "IlknDefects": {
        SAVED: "interrupts_to_lose wraps_at_4k pulled",
        DERIVED: "stuck lie lie_value"},
    "IlknQueue": {
        SAVED: """channel vector weight priority max_packet pack_delay rss
            waiting tx rx""",
        DERIVED: "card index primary secondaries",
        RESENT: "tx_channel"},
    "IlknRss": {SAVED: "control key table"},
    "IlknSteering": {SAVED: "hashed hash hash_type begun dropping entry"},
    "IlknRxRecords": {SAVED: "open packets bytes first last due delay"},
    "IlknTxRecords": {
        SAVED: "sent_len sent_packets sent_bytes refused",
        RESENT: "chain_len left packet_len"},
    "IlknRing": {
        SAVED: """addr head_addr size coalesce checksum stamped hashed packed
            active halted published head tail unpublished armed armed_head
            moderation xoff xoff_count xoff_ns""",
        SLOTS: "cache",
        DERIVED: "queue name fetched xoff_since",
        SETTLED: "stop in_flight fetch"},
    "IlknTimer": {SAVED: "deadline", DERIVED: "expire opaque pending"},
    "IlknTxRing": {
        SAVED: "ring segments_sent sop_time unwritten records",
        DERIVED: "running sharing",
        RESENT: """chain_end left open user partial_chain source source_offset
            unread prefetched stage ahead staged offload wants_stamp"""},
    "IlknRxRing": {
        SAVED: """ring fifo filled sum written_back overflows discards drops
            seen_boundary source steering records""",
        DERIVED: "running delivering",
        RETRAINED: "reassembly"},
    "IlknFifo": {
        SAVED: "records",
        DERIVED: """size level data read_at record first_record record_slots
            errors_since_data"""},
    "IlknFifoRecord": {SAVED: "bytes flags user stamp"},
    "IlknFlow": {
        SAVED: "sent received",
        DERIVED: "receiving fifo_xoff scratch",
        RETRAINED: """next_entry resyncing incomplete link_xoff peer_xoff
            late_bytes"""},
    "IlknCalendar": {
        SAVED: "staged entry length",
        DERIVED: "named overlaps",
        RETRAINED: "xon changed"},
    "IlknEntry": {SAVED: "type channels"},
    "IlknLink": {
        SAVED: """enabled up changes armed armed_changes unclaimed_channel
            drain sop_errors eop_errors unclaimed_bursts overflows lane""",
        RETRAINED: """aligned peer_ok oob_ok silence_left word_locks
            scrambler_locks peer_lanes_ok peer_links_ok unused_signals
            rx_channel rx_packet_open tx rx oob_tx oob_rx"""},
    "IlknCapture": {SAVED: "select", RETRAINED: "control filled bits"},
    "IlknDrain": {SAVED: "enabled", RETRAINED: "xon quiet attempts pause"},
    "IlknLane": {
        SAVED: """earlier_prbs_bits earlier_prbs_errors peer_lane_faults
            peer_link_faults""",
        RETRAINED: "prbs checker prbs_signal"},
    # Of the protocol's state, only the counters outlast a retraining.
    "IlknTxCounters": {SAVED: "bursts", UNSEEN: "words data_words"},
    "IlknRxCounters": {
        SAVED: """alignment_lost crc24_errors burst_max_errors
            burst_short_errors unknown_control_words stray_data_errors
            flow_control_errors bursts""",
        UNSEEN: "words data_words"},
    "IlknLaneCounters": {
        SAVED: """word_lock_lost scrambler_lock_lost framing_errors
            bad_sync_words state_mismatches crc32_errors skip_words"""},
    "IlknOobCounters": {
        SAVED: "crc4_errors framing_errors clock_stops",
        UNSEEN: "calendars status_messages"},
}


def code(*patterns):
    text = "".join(path.read_text() for pattern in patterns
                   for path in sorted(DEVICE.glob(pattern)))
    return re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)


def structures():
    """Return each structure's members, with the first word of their types."""
    found = {}
    for name, body in re.findall(r"^(?:typedef )?struct (\w+) \{(.*?)^\}",
                                 code("*/*.h"), re.DOTALL | re.MULTILINE):
        body = re.sub(r"\{.*?\}|\[.*?\]", "", body, flags=re.DOTALL)
        body = re.sub(r"\(\*(\w+)\)", r"\1", body)
        body = re.sub(r"\(.*?\)", "", body, flags=re.DOTALL)
        found[name] = {
            re.findall(r"[a-zA-Z_]\w*", declarator)[-1]: line.split()[0]
            for line in body.split(";")[:-1] for declarator in line.split(",")}
    return found


def test_every_member_is_accounted_for():
    found = structures()
    for name, fates in MEMBERS.items():
        listed = " ".join(fates.values()).split()
        assert sorted(listed) == sorted(found[name]), f"{name}: {__doc__}"


def test_every_saved_structure_is_listed():
    found = structures()
    inner = {found[name][member] for name, fates in MEMBERS.items()
             for member in fates.get(SAVED, "").split()}
    assert {ROOT, *inner} & set(found) <= set(MEMBERS)


def test_every_saved_member_is_in_the_code_that_saves():
    used = re.findall(r"(?:\.|->|, )(\w+)",
                      code("core/state*.c", "qemu/migration.c"))
    assert [f"{name}.{member}" for name, fates in MEMBERS.items()
            for member in fates.get(SAVED, "").split()
            if member not in used] == []
