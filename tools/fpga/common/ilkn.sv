// SPDX-License-Identifier: GPL-2.0
// The types, constants and functions that the card's modules share. Yosys 0.23 cannot import a
// package, so they are always named in full.
package ilkn;

  localparam int MAX_LANES = 4;
  localparam int MAX_VECTORS = 8;
  localparam int CHANNELS = 256;
  // The most skew that the receiver corrects, in words
  localparam int DESKEW = 8;

  // ---- The burst interface; see Documentation/hardware/burst-interface.rst ----

  typedef struct packed {
    logic [7:0] channel;
    logic       sop;
    logic       last;     // of its burst
    logic       eop;
    logic       error;    // the EOP is an error EOP
    logic [5:0] bytes;    // 32, or from 1 up in a burst's last beat
  } tx_beat_t;

  typedef struct packed {
    logic [7:0] channel;
    logic       sop;
    logic       first;    // of its burst
    logic       last;
    logic [2:0] offset;   // of the first word in rx_data
    logic [3:0] words;    // 0 to 8
    // The rest counts in a burst's last beat.
    logic       eop;
    logic [2:0] padding;  // unused bytes in the packet's last word
    logic       aborted;
    logic       damaged;
  } rx_beat_t;

  typedef struct packed {
    logic        loopback;
    logic [13:0] metaframe;
    logic [8:0]  burst_max;    // in words
    logic [5:0]  burst_short;  // in words
    logic [3:0]  tx_polarity;
    logic [3:0]  rx_polarity;
    logic [7:0]  tx_map;       // two bits for each logical lane
    logic [7:0]  rx_map;
    logic [7:0]  tx_calendar_words;
    logic [7:0]  rx_calendar_words;
  } link_settings_t;

  typedef struct packed {
    logic        aligned;
    logic        peer_ok;
    logic [7:0]  peer_calendar;     // in control words
    logic [15:0] peer_burst_max;    // in bytes, like the next
    logic [15:0] peer_burst_short;
  } link_status_t;

  // How many of each the receiver met in one cycle
  typedef struct packed {
    logic [2:0] crc24;
    logic       burst_max;
    logic       burst_short;
    logic       control;
    logic [2:0] calendar;
  } link_errors_t;

  // Each lane has the low flags of LANE_REG_STATUS, and a bit for each of its first counters.
  localparam int LANE_FLAGS = 7;
  localparam int LANE_EVENTS = 9;

  // ---- Inside the Interlaken core ----

  localparam logic [1:0] FRAMING_DATA = 2'b01;
  localparam logic [1:0] FRAMING_CONTROL = 2'b10;
  localparam logic [63:0] SYNC_WORD = 64'h78f678f678f678f6;
  localparam logic [63:0] SKIP_WORD = 64'h1e1e1e1e1e1e1e1e;
  localparam logic [5:0] STATE_TYPE = 6'b001010;
  localparam logic [5:0] DIAGNOSTIC_TYPE = 6'b011001;

  // The lowest bit of each field of a Burst or Idle word
  localparam int CONTROL_BIT = 63;
  localparam int BURST_BIT = 62;
  localparam int SOP_BIT = 61;
  localparam int EOP_BIT = 57;
  localparam int RESET_CALENDAR_BIT = 56;
  localparam int CALENDAR_BIT = 40;
  localparam int CHANNEL_BIT = 32;
  localparam logic [3:0] EOP_ERROR = 4'b0001;

  // What a received word is
  localparam logic [2:0] WORD_DATA = 3'd0;
  localparam logic [2:0] WORD_CONTROL = 3'd1;
  localparam logic [2:0] WORD_METAFRAME = 3'd2;
  localparam logic [2:0] WORD_UNKNOWN = 3'd3;
  localparam logic [2:0] WORD_ILLEGAL = 3'd4;

  // x^58 + x^39 + 1. Each new bit depends on none of the 38 before it, so 39 are made at once.
  function automatic logic [57:0] scrambler_next(input logic [57:0] state);
    logic [38:0] fed_back;
    fed_back = state[57:19] ^ state[38:0];
    scrambler_next = {fed_back[32:0], {state[18:0], fed_back[38:33]} ^ fed_back[38:14]};
  endfunction

  function automatic logic [63:0] scrambler_output(input logic [57:0] state);
    scrambler_output = {state, state[57:52] ^ state[38:33]};
  endfunction

  // A packet's first byte is lowest on the buses, and highest on the wire.
  function automatic logic [63:0] swap_bytes(input logic [63:0] word);
    swap_bytes = {word[7:0], word[15:8], word[23:16], word[31:24],
                  word[39:32], word[47:40], word[55:48], word[63:56]};
  endfunction

  // So is a calendar's first entry.
  function automatic logic [15:0] swap_entries(input logic [15:0] entries);
    logic [15:0] bits;
    bits = {entries[7:0], entries[15:8]};
    bits = (bits & 16'h0f0f) << 4 | (bits >> 4) & 16'h0f0f;
    bits = (bits & 16'h3333) << 2 | (bits >> 2) & 16'h3333;
    swap_entries = (bits & 16'h5555) << 1 | (bits >> 1) & 16'h5555;
  endfunction

  // ---- Inside the controller ----

  // One AXI burst moves at most this much.
  localparam int DMA_BYTES = 512;
  // Each queue's transmit buffer. It covers 1 us of latency at the rate of four lanes.
  localparam int TX_BUFFER_BYTES = 8192;
  localparam int TX_BUFFER_PACKETS = 32;

  typedef struct packed {
    logic [4:0]  queue_id;
    logic [6:0]  chain;  // the number of descriptors, if this read ends a packet, or else 0
    logic [9:0]  bytes;
    logic [63:0] addr;
  } read_request_t;

  typedef struct packed {
    logic [4:0] queue_id;
    logic [6:0] chain;
    logic       last;
    logic       failed;
    logic [4:0] offset;  // of the first byte that was asked for
    logic [5:0] bytes;
  } read_beat_t;

  typedef struct packed {
    logic [4:0]  queue_id;
    logic        completion;
    logic        first;
    logic        last;
    logic [3:0]  length;  // as AWLEN; this and @addr count in the first beat
    logic [31:0] strobes;
    logic [63:0] addr;
  } write_beat_t;

  // A head word or an event
  typedef struct packed {
    logic [4:0]  queue_id;
    logic [31:0] value;
    logic [63:0] addr;
  } write_word_t;

  typedef struct packed {
    logic [4:0] queue_id;
    logic       completion;
    logic       failed;
  } write_response_t;

  typedef struct packed {
    logic        stamped;
    logic [14:0] size;
    logic [63:0] addr;
  } ring_t;

  typedef struct packed {
    logic        eop;
    logic [16:0] len;
    logic [63:0] addr;
  } buffer_t;

  typedef struct packed {
    logic [63:0] number;
    logic [63:0] arrival;
  } stamp_t;

  function automatic logic is_within(input logic [31:0] addr, input logic [31:0] base,
                                     input logic [31:0] bytes);
    is_within = addr >= base && addr < base + bytes;
  endfunction

  function automatic logic is_power_of_two(input logic [31:0] value, input logic [31:0] least,
                                           input logic [31:0] greatest);
    is_power_of_two = 1'b0;
    for (int i = 0; i < 32; i++)
      is_power_of_two |= value == 32'd1 << i && 32'd1 << i >= least && 32'd1 << i <= greatest;
  endfunction

  // The most that one AXI burst can move from this place in a 4 KiB page
  function automatic logic [9:0] dma_limit(input logic [11:0] addr);
    dma_limit = 10'(DMA_BYTES) - (&addr[11:9] ? 10'(addr[8:0]) : 10'(addr[4:0]));
  endfunction

  // The write strobes of the bytes from @first up to, but not including, @stop
  function automatic logic [31:0] strobes(input logic [4:0] first, input logic [5:0] stop);
    strobes = (32'hffffffff << first) & ~(32'hffffffff << stop);
  endfunction

endpackage
