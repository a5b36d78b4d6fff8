// SPDX-License-Identifier: GPL-2.0
// Finds each burst's queue, and applies the rules for a channel's packets (datasheet, 11.5).
//
// A burst's words go into its FIFO as they come, but count only when its CRC24 has proved good.
// So everything is decided at a burst's last beat.
module ilkn_rx_packets #(
  parameter  int QUEUES = 8,
  parameter  int POINTER_BITS = 13,  // of a count of a FIFO's words
  localparam int QUEUE_BITS = $clog2(QUEUES)
) (
  input  logic                    clk,
  input  logic                    rst,
  input  logic                    start,
  input  logic [QUEUE_BITS-1:0]   start_queue,
  input  logic [QUEUES-1:0]       running,
  input  logic [8*QUEUES-1:0]     channels,
  input  logic [17*QUEUES-1:0]    max_packets,
  input  logic [63:0]             now,

  input  logic                    rx_valid,
  input  ilkn::rx_beat_t          rx_beat,
  input  logic                    rx_damage,
  input  logic                    alignment_lost,

  // The rest is about this queue, in the cycle after the beat.
  output logic [QUEUE_BITS-1:0]   queue_id,
  input  logic [POINTER_BITS-1:0] free_words,
  input  logic                    has_room_for_packet,
  output logic                    store,
  output logic [8:0]              words_before,  // of this burst
  output logic [8:0]              words,         // the same, with this beat's
  output logic [11:0]             bytes,
  output logic                    keep,          // the burst's words now count
  output logic                    opens,
  output logic                    ends,
  output logic [7:0]              errors,        // they come before what is kept
  output ilkn::stamp_t            stamp,

  output logic                    sop_error,
  output logic                    eop_error,
  output logic                    unclaimed_burst,
  output logic [QUEUES-1:0]       overflows
);
  // As in the high byte of a completion's flags
  localparam logic [7:0] DAMAGED = 8'(ilkn_hw::DESC_DAMAGED >> ilkn_hw::DESC_ERRORS_BIT);
  localparam logic [7:0] LINK_LOST = 8'(ilkn_hw::DESC_LINK_LOST >> ilkn_hw::DESC_ERRORS_BIT);
  localparam logic [7:0] ABORTED = 8'(ilkn_hw::DESC_ABORTED >> ilkn_hw::DESC_ERRORS_BIT);
  localparam logic [7:0] SEQUENCE = 8'(ilkn_hw::DESC_SEQUENCE >> ilkn_hw::DESC_ERRORS_BIT);
  localparam logic [7:0] TOO_LONG = 8'(ilkn_hw::DESC_TOO_LONG >> ilkn_hw::DESC_ERRORS_BIT);
  localparam logic [7:0] OVERFLOW = 8'(ilkn_hw::DESC_OVERFLOW >> ilkn_hw::DESC_ERRORS_BIT);

  // A queue drops data without a word: until its first SOP, and for the rest of a bad packet.
  localparam logic [1:0] STARTING = 2'd0, BETWEEN_PACKETS = 2'd1, IN_PACKET = 2'd2, DROPPING = 2'd3;

  logic [1:0] states[QUEUES];
  logic [16:0] packet_bytes[QUEUES];
  // The errors since a queue's last data, which are not reported twice
  logic [7:0] reported[QUEUES];

  // ---- The beat's own cycle ----

  logic has_beat, is_claimed, is_taken, is_last, sop, eop, aborted, damaged, has_overflowed;
  logic [7:0] loss, next_loss, waiting_loss;
  logic [8:0] next_words;
  logic [63:0] arrival, number;
  logic keeps_reporting;

  assign next_loss = waiting_loss | (rx_damage ? DAMAGED : 8'd0) |
                     (alignment_lost ? LINK_LOST : 8'd0);
  assign keeps_reporting = loss != '0 && !(&queue_id);
  assign next_words = (rx_beat.first ? 9'd0 : words) + 9'(rx_beat.words);
  assign stamp.arrival = arrival;
  assign stamp.number = number;
  wire unused = &{1'b0, rx_beat};

  always_ff @(posedge clk) begin
    has_beat <= rx_valid;
    if (!running[queue_id]) is_taken <= 1'b0;

    if (rx_valid) begin
      {is_last, sop, eop} <= {rx_beat.last, rx_beat.sop, rx_beat.eop};
      {aborted, damaged} <= {rx_beat.aborted, rx_beat.damaged};
      words_before <= rx_beat.first ? 9'd0 : words;
      words <= next_words;
      bytes <= {next_words, 3'd0} - 12'(rx_beat.padding);
      if (rx_beat.last && rx_beat.sop) number <= number + 1'b1;
      if (rx_beat.first) begin
        arrival <= now;
        {is_claimed, is_taken} <= '0;
        for (int i = 0; i < QUEUES; i++)
          if (running[i] && channels[8*i +: 8] == rx_beat.channel) begin
            queue_id <= QUEUE_BITS'(i);
            {is_claimed, is_taken} <= '1;
          end
      end
    end

    // A loss is reported to one queue in each cycle. It accounts for the bursts that come then.
    waiting_loss <= keeps_reporting ? next_loss : 8'd0;
    if (!keeps_reporting) loss <= next_loss;
    if (keeps_reporting || next_loss != '0) begin
      queue_id <= keeps_reporting ? queue_id + 1'b1 : '0;
      is_taken <= 1'b0;
      arrival <= now;
    end

    if (rst) begin
      {loss, waiting_loss} <= '0;
      number <= '0;
      is_taken <= 1'b0;
    end
  end

  // ---- The next cycle ----

  logic [1:0] state;
  logic [17:0] length;
  logic [7:0] own_errors, new_errors;
  logic is_wanted, fits, concludes;

  always_comb begin
    state = states[queue_id];
    is_wanted = has_beat && is_taken && (sop || state == IN_PACKET);
    fits = POINTER_BITS'(words) <= free_words && !has_overflowed;
    length = (sop ? 18'd0 : 18'(packet_bytes[queue_id])) + 18'(bytes);
    concludes = has_beat && is_taken && is_last;

    if (aborted) own_errors = ABORTED;
    else if (damaged) own_errors = DAMAGED;
    else if (length > 18'(max_packets[17*queue_id +: 17])) own_errors = TOO_LONG;
    else if (!fits || !has_room_for_packet) own_errors = OVERFLOW;
    else own_errors = '0;

    new_errors = running[queue_id] ? loss : 8'd0;
    if (concludes && (sop ? state == IN_PACKET : state == BETWEEN_PACKETS)) new_errors |= SEQUENCE;
    if (concludes && is_wanted) new_errors |= own_errors;

    store = is_wanted && fits;
    keep = concludes && is_wanted && own_errors == '0;
    opens = keep && sop;
    ends = keep && eop;
    errors = (new_errors & ~reported[queue_id]) != '0 ? new_errors : 8'd0;
  end

  always_ff @(posedge clk) begin
    sop_error <= concludes && !sop && state == BETWEEN_PACKETS;
    eop_error <= concludes && sop && state == IN_PACKET;
    unclaimed_burst <= has_beat && is_last && !is_claimed;
    overflows <= QUEUES'(concludes && is_wanted && own_errors == OVERFLOW) << queue_id;

    // Room that comes later in a burst does not bring back the words that had none.
    if (has_beat && !fits) has_overflowed <= 1'b1;
    if (rx_valid && rx_beat.first) has_overflowed <= 1'b0;

    if (loss != '0 || concludes) begin
      reported[queue_id] <= keep ? 8'd0 : reported[queue_id] | new_errors;
      packet_bytes[queue_id] <= length[16:0];
      if (state != STARTING || concludes && sop)
        states[queue_id] <= concludes && eop ? BETWEEN_PACKETS : keep ? IN_PACKET : DROPPING;
    end
    if (start) begin
      states[start_queue] <= STARTING;
      reported[start_queue] <= '0;
    end
  end
endmodule
