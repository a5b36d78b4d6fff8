# SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note

name: ilkn
protocol: genetlink
uapi-header: ilkn_netlink.h

doc: |
  The settings, calendars and state of Interlaken links. The family exists in
  every network namespace. Anyone may read, and changes need CAP_NET_ADMIN in
  the initial user namespace. An error carries an extended ACK message that
  names the broken rule, and a success may carry a warning.

definitions:
  -
    name: tx-mode
    type: enum
    entries: [ interleaved, packet, packet-finish ]
  -
    name: multi-use
    type: enum
    entries: [ none, channel, calendar, user ]
  -
    name: flow-control
    type: enum
    entries: [ in-band, out-of-band ]
  -
    name: direction
    type: enum
    entries: [ duplex, tx-only, rx-only ]
  -
    name: loopback
    type: enum
    entries: [ "off", near, far ]
  -
    name: prbs
    type: enum
    entries: [ "off", "7", "23", "31" ]
  -
    name: entry-type
    type: enum
    entries: [ xoff, xon, link, channels ]
  -
    name: link-state
    type: flags
    entries:
      -
        name: up
        doc: The link carries data.
      -
        name: aligned
        doc: Every receive lane in use is locked and deskewed.
      -
        name: peer-ok
        doc: The peer says that its receiver is healthy.
      -
        name: oob-ok
        doc: Out-of-band signals arrive, and the last CRC4 was good.
      -
        name: xoff
        doc: The last link entry received was XOFF.
  -
    name: lane-state
    type: flags
    entries:
      -
        name: signal
        doc: |
          The lane has transitions. A card with the diagnostic registers
          reports this for a lane that is not in use too.
      -
        name: word-lock
        doc: Word boundaries are found.
      -
        name: scrambler-lock
        doc: Metaframes are found.
      -
        name: sync-seen
        doc: A sync word came since word lock.
      -
        name: inverted-sync-seen
        doc: One came with all its bits inverted.
      -
        name: peer-lane-ok
        doc: The peer's lane status bit.
      -
        name: peer-link-ok
        doc: The peer's link status bit.
      -
        name: prbs-lock
        doc: The PRBS checker follows the pattern.
  -
    name: channel-state
    type: flags
    entries:
      -
        name: netdev
        doc: Owned by a netdev that is up.
      -
        name: reader
        doc: Open for reading.
      -
        name: writer
        doc: Open for writing.
      -
        name: draining
        doc: A closed writer's packets wait to be sent.
      -
        name: selftest
        doc: Owned by the ethtool self-test.
      -
        name: node
        doc: /dev/ilknN/chM exists.
      -
        name: tx-xon
        doc: We may send.
      -
        name: rx-xon
        doc: The peer may send.
      -
        name: tx-entry
        doc: Named by the calendar that we send.
      -
        name: rx-entry
        doc: Named by the calendar that we receive.
      -
        name: tx-held
        doc: |
          We may not send, only because another channel's unfinished packet is
          under XOFF. tx-xon is then clear.
      -
        name: rx-held
        doc: |
          The peer may not send, only because another channel is XOFF in a
          calendar entry that covers both. rx-xon is then clear.

attribute-sets:
  -
    name: ilkn
    attributes:
      -
        name: port
        type: u32
        doc: The N of ilknN.
      -
        name: bus-info
        type: string
      -
        name: ifname
        type: string
        doc: |
          The port's netdev, or with a channel that channel's. Absent unless it
          is in the reader's network namespace.
      -
        name: caps
        type: nest
        nested-attributes: caps
      -
        name: state
        type: u32
        enum: link-state
      -
        name: speed
        type: u32
        doc: Mbit/s.
      -
        name: settings
        type: nest
        nested-attributes: settings
      -
        name: least
        type: nest
        nested-attributes: settings
        doc: Each setting's least value on this card, without the lane maps.
      -
        name: greatest
        type: nest
        nested-attributes: settings
        doc: Likewise, the greatest.
      -
        name: defaults
        type: flag
        doc: Start from the card's defaults, not from the present set-up.
      -
        name: tx-calendar
        type: nest
        nested-attributes: calendar
        multi-attr: true
        doc: |
          The calendar that we send, with the state of our FIFOs. Several nests
          join in order.
      -
        name: rx-calendar
        type: nest
        nested-attributes: calendar
        multi-attr: true
        doc: The calendar that we obey, likewise.
      -
        name: tx-calendar-len
        type: u32
      -
        name: rx-calendar-len
        type: u32
      -
        name: channel-settings
        type: nest
        nested-attributes: channel-settings
        multi-attr: true
        doc: Applied in order.
      -
        name: lane
        type: nest
        nested-attributes: lane
        multi-attr: true
      -
        name: counter
        type: nest
        nested-attributes: counter
        multi-attr: true
      -
        name: finding
        type: nest
        nested-attributes: finding
        multi-attr: true
      -
        name: channel
        type: u32
      -
        name: channel-state
        type: u32
        enum: channel-state
      -
        name: tx-queued
        type: u32
        doc: Descriptors that wait to be sent, and packets that wait for one.
      -
        name: rx-fifo-level
        type: u32
        doc: Bytes.
      -
        name: hint
        type: nest
        nested-attributes: finding
        multi-attr: true
        doc: Something that may be wrong, and that only the peer could confirm.
      -
        name: peer-calendar
        type: binary
        doc: |
          The peer's calendar as received, with entry n in bit n % 8 of byte
          n / 8, and 1 for XON. Absent if none arrives, or if the card lacks the
          diagnostic registers.
      -
        name: peer-calendar-len
        type: u32
        doc: Its entries. In band, that includes those that fill its last word.
      -
        name: tx-held-by
        type: u32
        doc: With tx-held, the other channel, if the card can tell.
      -
        name: rx-held-by
        type: u32
        doc: With rx-held, the other channel.
      -
        name: snapshot-on-data
        type: flag
        doc: Wait for a data word, which will be in the snapshot's first half.
      -
        name: snapshot-lane
        type: u32
        doc: The physical receive lane.
      -
        name: snapshot-bits
        type: binary
        doc: |
          That lane's next bits as they arrived, from the top bit of the first
          byte on. Words may start at any bit.
      -
        name: peer-calendar-period
        type: u32
        doc: |
          The peer's calendar as last measured, whatever our own length is: its
          control words in band, and its entries out of band. Like
          peer-burst-max, it is 0 until measured, and starts again with each
          change of the set-up and each time that the link trains.
      -
        name: peer-burst-max
        type: u32
        doc: Bytes in the longest burst received, in whole words.
  -
    name: caps
    attributes:
      -
        name: version
        type: u32
        doc: The major version in the high 16 bits, the minor in the low.
      -
        name: lanes
        type: u32
      -
        name: lane-rate
        type: u32
        doc: kbit/s.
      -
        name: channels
        type: u32
      -
        name: queues
        type: u32
      -
        name: fifo
        type: u32
        doc: Bytes in each receive FIFO.
      -
        name: calendar
        type: u32
        doc: Most entries in each calendar.
  -
    name: settings
    attributes:
      -
        name: enabled
        type: u32
        doc: 0 or 1.
      -
        name: metaframe
        type: u32
        doc: Words.
      -
        name: burst-max
        type: u32
        doc: Bytes.
      -
        name: burst-short
        type: u32
        doc: Bytes.
      -
        name: burst-min
        type: u32
        doc: Bytes; 0 for off.
      -
        name: tx-mode
        type: u32
        enum: tx-mode
      -
        name: multi-use
        type: u32
        enum: multi-use
      -
        name: xon-level
        type: u32
        doc: Bytes.
      -
        name: xoff-level
        type: u32
        doc: Bytes.
      -
        name: rate
        type: u32
        doc: 65536ths of the line.
      -
        name: rate-depth
        type: u32
        doc: Bytes.
      -
        name: flow-control
        type: u32
        enum: flow-control
      -
        name: oob-status
        type: u32
        doc: 0 or 1.
      -
        name: direction
        type: u32
        enum: direction
      -
        name: tx-lanes
        type: u32
        doc: Without a map, keeps the map's first lanes and adds unused ones in order.
      -
        name: rx-lanes
        type: u32
        doc: Likewise.
      -
        name: tx-polarity
        type: u32
        doc: Bit n inverts physical lane n.
      -
        name: rx-polarity
        type: u32
        doc: Likewise.
      -
        name: ignore-peer-status
        type: u32
        doc: 0 or 1.
      -
        name: loopback
        type: u32
        enum: loopback
      -
        name: prbs
        type: u32
        enum: prbs
      -
        name: stall-timeout
        type: u32
        doc: Milliseconds of XOFF before a netdev's queued packets are dropped.
      -
        name: tx-lane-map
        type: binary
        checks: &lane-map
          min-len: 1
          max-len: 24
        doc: A physical lane in each byte. Without tx-lanes, its length sets that too.
      -
        name: rx-lane-map
        type: binary
        checks: *lane-map
        doc: Likewise.
      -
        name: oob-clock
        type: u32
        doc: The most MHz for FC_CLK. 0 is 100, or as near as the card and the headroom allow.
  -
    name: calendar
    attributes:
      -
        name: entry
        type: nest
        nested-attributes: entry
        multi-attr: true
  -
    name: entry
    attributes:
      -
        name: type
        type: u32
        enum: entry-type
      -
        name: first
        type: u32
        doc: For the type channels.
      -
        name: last
        type: u32
        doc: The first, if absent.
  -
    name: channel-settings
    attributes:
      -
        name: first
        type: u32
      -
        name: last
        type: u32
        doc: The first, if absent.
      -
        name: max-packet
        type: u32
        doc: 1 to 65536 bytes, the default.
      -
        name: weight
        type: u32
        doc: 1, the default, to 255.
      -
        name: priority
        type: u32
        doc: 0, the default, to 7.
  -
    name: lane
    attributes:
      -
        name: index
        type: u32
        doc: The physical receive lane.
      -
        name: state
        type: u32
        enum: lane-state
      -
        name: sync-spacing
        type: u32
        doc: Words between the last two sync words; 0 if not measured.
      -
        name: skew
        type: u32
        doc: Words by which its sync word trails the earliest lane's.
      -
        name: counter
        type: nest
        nested-attributes: counter
        multi-attr: true
  -
    name: counter
    attributes:
      -
        name: pad
        type: pad
      -
        name: name
        type: string
      -
        name: value
        type: u64
  -
    name: finding
    attributes:
      -
        name: code
        type: string
        doc: Stable, for scripts.
      -
        name: lane
        type: u32
        doc: Absent unless the finding is about one lane.
      -
        name: cause
        type: string
      -
        name: remedy
        type: string
      -
        name: channel
        type: u32
        doc: Absent unless the finding is about one channel.

operations:
  list:
    -
      name: link-get
      doc: Get a port's capabilities, state and settings.
      attribute-set: ilkn
      do:
        request: &port-only
          attributes: [ port ]
        reply: &link
          attributes: [ port, bus-info, ifname, caps, state, speed, settings,
                        least, greatest, tx-calendar-len, rx-calendar-len ]
      dump:
        reply: *link
    -
      name: link-set
      doc: Change any part of the set-up, all or nothing.
      attribute-set: ilkn
      flags: [ admin-perm ]
      do:
        request:
          attributes: [ port, defaults, settings, tx-calendar, rx-calendar,
                        channel-settings ]
    -
      name: link-change-ntf
      doc: |
        A card was added, or its state or set-up changed. While the link is down,
        there is one finding, with the likeliest cause.
      attribute-set: ilkn
      event:
        attributes: [ port, bus-info, ifname, caps, state, speed, settings,
                      least, greatest, tx-calendar-len, rx-calendar-len,
                      finding ]
      mcgrp: monitor
    -
      name: link-del-ntf
      doc: A card was removed.
      attribute-set: ilkn
      event:
        attributes: [ port ]
      mcgrp: monitor
    -
      name: setup-get
      doc: |
        Get the whole set-up: a message with the settings, one or more with
        each calendar, then the runs of channels that differ from the defaults.
        NLM_F_DUMP_INTR says that it changed meanwhile.
      attribute-set: ilkn
      dump:
        request: *port-only
        reply:
          attributes: [ port, settings, tx-calendar, rx-calendar,
                        channel-settings ]
    -
      name: stats-get
      doc: Get the link's counters, and each physical lane's state and counters.
      attribute-set: ilkn
      do:
        request: *port-only
        reply:
          attributes: [ port, state, counter, lane, peer-calendar,
                        peer-calendar-len, peer-calendar-period,
                        peer-burst-max ]
    -
      name: diagnose
      doc: |
        Get what is wrong with the link, the likeliest cause first. A healthy one
        has no findings, but may have hints.
      attribute-set: ilkn
      do:
        request: *port-only
        reply:
          attributes: [ port, state, finding, hint, peer-calendar,
                        peer-calendar-len ]
    -
      name: channel-get
      doc: |
        Get a channel's owner, flow control, settings and counters. A dump has
        every channel that has a netdev or has ever been used.
      attribute-set: ilkn
      do:
        request: &port-and-channel
          attributes: [ port, channel ]
        reply: &channel
          attributes: [ port, channel, channel-state, ifname, channel-settings,
                        tx-queued, rx-fifo-level, counter, tx-held-by,
                        rx-held-by ]
      dump:
        request: *port-only
        reply: *channel
    -
      name: channel-change-ntf
      doc: A channel's owner changed. The state has only the owner bits.
      attribute-set: ilkn
      event:
        attributes: [ port, channel, channel-state ]
      mcgrp: monitor
    -
      name: channel-discard
      doc: Drop the packets that wait to be sent on a channel.
      attribute-set: ilkn
      flags: [ admin-perm ]
      do:
        request: *port-and-channel
    -
      name: node-add
      doc: Make a channel's char device.
      attribute-set: ilkn
      flags: [ admin-perm ]
      do:
        request: *port-and-channel
    -
      name: node-del
      doc: Remove a channel's char device.
      attribute-set: ilkn
      flags: [ admin-perm ]
      do:
        request: *port-and-channel
    -
      name: snapshot-start
      doc: |
        Start to fill the card's capture buffer from all its receive lanes, in
        place of the last snapshot. It fails with EOPNOTSUPP if the card has no
        such buffer, and with ENETDOWN while the receiver is off. A snapshot
        holds packets, so this and snapshot-get need CAP_NET_RAW too.
      attribute-set: ilkn
      flags: [ admin-perm ]
      do:
        request:
          attributes: [ port, snapshot-on-data ]
    -
      name: snapshot-get
      doc: |
        Get the snapshot, lane by lane, in pieces that join in order. It fails
        with EAGAIN until the buffer is full, and with ENODATA if none was
        started since the link last trained. If it ends in an error, or has
        NLM_F_DUMP_INTR, the pieces do not belong together.
      attribute-set: ilkn
      flags: [ admin-perm ]
      dump:
        request: *port-only
        reply:
          attributes: [ port, snapshot-lane, snapshot-bits ]

mcast-groups:
  list:
    -
      name: monitor
