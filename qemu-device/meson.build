# SPDX-License-Identifier: GPL-2.0-only
ilkn_files = files(
  'calendar.c',
  'card.c',
  'defects.c',
  'events.c',
  'faults.c',
  'fifo.c',
  'link.c',
  'link_status.c',
  'pci.c',
  'queue.c',
  'record.c',
  'registers.c',
  'ring.c',
  'rx_ring.c',
  'scheduler.c',
  'settings.c',
  'slot.c',
  'socket.c',
  'tx_ring.c',
  'wire.c',
  'protocol/block.c',
  'protocol/cable.c',
  'protocol/crc.c',
  'protocol/dump.c',
  'protocol/oob_rx.c',
  'protocol/oob_tx.c',
  'protocol/prbs.c',
  'protocol/reassembly.c',
  'protocol/repeater.c',
  'protocol/rx.c',
  'protocol/rx_burst.c',
  'protocol/rx_lane.c',
  'protocol/settings.c',
  'protocol/tether.c',
  'protocol/tx.c',
  'protocol/tx_burst.c',
)

if is_variable('system_ss')
  system_ss.add(when: 'CONFIG_ILKN', if_true: ilkn_files)
else
  softmmu_ss.add(when: 'CONFIG_ILKN', if_true: ilkn_files)
endif
