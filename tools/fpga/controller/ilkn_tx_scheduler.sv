// SPDX-License-Identifier: GPL-2.0
// Chooses each burst, by flow control, mode, priority, weight and rate (datasheet, 7.5, 7.7, 9.4
// and 11.3), and closes the packet of a ring that stops (10.6).
module ilkn_tx_scheduler #(
  parameter  int LANES = 4,
  parameter  int QUEUES = 8,
  localparam int QUEUE_BITS = $clog2(QUEUES)
) (
  input  logic                  clk,
  input  logic                  rst,
  input  logic                  start,
  input  logic [QUEUE_BITS-1:0] start_queue,
  input  logic [QUEUES-1:0]     running,
  output logic [QUEUES-1:0]     busy,
  output logic [QUEUES-1:0]     ring_xoff,

  input  logic                  pause,
  input  logic                  link_up,
  input  logic                  word_time,
  input  logic [QUEUES-1:0]     xon,
  input  logic [1:0]            mode,
  input  logic [11:0]           burst_max,
  input  logic [16:0]           rate,
  input  logic [20:0]           rate_depth,
  input  logic [8*QUEUES-1:0]   channels,
  input  logic [8*QUEUES-1:0]   weights,
  input  logic [3*QUEUES-1:0]   priorities,

  input  logic [QUEUES-1:0]     has_burst,
  output logic [QUEUE_BITS-1:0] queue_id,
  output logic                  peek,
  input  logic [11:0]           burst_bytes,
  input  logic                  burst_ends_packet,
  output logic                  take,

  input  logic                  sender_ready,
  input  logic                  sender_idle,
  // With either @take or @close
  output logic                  close,
  output logic [7:0]            channel,
  output logic                  sop
);
  typedef enum logic [2:0] {CHOOSE, PEEK, MEASURE, SEND, CLOSE} state_t;

  state_t state;
  // A ring's credit is its turns times BurstMax, less the bytes that it has spent of one.
  logic [11:0] turns[QUEUES];  // in two's complement
  logic [11:0] spent[QUEUES];
  logic [7:0] open_channels[QUEUES];
  logic [QUEUES-1:0] is_open, was_running, is_stopping, needs_closing;
  logic [QUEUES-1:0] may_send, able, highest, next_highest, has_credit, with_bit, candidates;
  logic [QUEUE_BITS-1:0] first, holder;
  logic is_held, holds, has_tokens, may_choose;
  logic [11:0] spending;

  // In the packet modes, the ring that has a packet open holds the link.
  assign holds = is_held && mode != ilkn_hw::HW_MODE_INTERLEAVED;
  assign may_send = running & (xon | (link_up && mode == ilkn_hw::HW_MODE_PACKET_FINISH ? is_open :
                                                                                          '0));
  assign ring_xoff = holds && mode == ilkn_hw::HW_MODE_PACKET && !xon[holder] ? '1 : ~xon;
  assign busy = is_stopping;
  assign may_choose = !pause && is_stopping == '0 && link_up;

  always_comb begin
    next_highest = able;
    for (int level = 2; level >= 0; level--) begin
      for (int i = 0; i < QUEUES; i++) with_bit[i] = priorities[3*i+level];
      if ((next_highest & with_bit) != '0) next_highest &= with_bit;
    end

    for (int i = 0; i < QUEUES; i++) has_credit[i] = !turns[i][11] && turns[i] != '0;
    candidates = needs_closing != '0 ? needs_closing : highest & has_credit;
    first = '0;
    for (int i = QUEUES - 1; i >= 0; i--)
      if (candidates[i]) first = QUEUE_BITS'(i);
  end

  assign peek = state == PEEK;
  assign take = state == SEND && may_choose && able[queue_id] && has_tokens && sender_ready;
  assign close = state == CLOSE && may_choose && sender_ready;
  assign channel = state == CLOSE ? open_channels[queue_id] : channels[8*queue_id +: 8];
  assign sop = !is_open[queue_id] && state != CLOSE;

  always_ff @(posedge clk) begin
    able <= may_send & has_burst;
    highest <= next_highest;

    // A round ends when no ring that could send has credit left.
    if (highest != '0 && (highest & has_credit) == '0 && !take)
      for (int i = 0; i < QUEUES; i++)
        if (highest[i]) turns[i] <= turns[i] + 12'(weights[8*i +: 8]);

    case (state)
      CHOOSE:
        if (needs_closing != '0) begin
          queue_id <= first;
          state <= CLOSE;
        end else if (holds || candidates != '0) begin
          queue_id <= holds ? holder : first;
          state <= PEEK;
        end
      PEEK: state <= able[queue_id] ? MEASURE : CHOOSE;
      MEASURE: state <= SEND;
      SEND:
        if (take) begin
          if (spending >= burst_max) turns[queue_id] <= turns[queue_id] - 1'b1;
          spent[queue_id] <= spending >= burst_max ? spending - burst_max : spending;
          open_channels[queue_id] <= channel;
          is_open[queue_id] <= !burst_ends_packet;
          is_held <= !burst_ends_packet;
          holder <= queue_id;
          state <= CHOOSE;
        end else if (!able[queue_id] || !has_tokens) begin
          state <= CHOOSE;
        end
      default:
        if (close) begin
          needs_closing[queue_id] <= 1'b0;
          state <= CHOOSE;
        end
    endcase
    if (!may_choose) state <= CHOOSE;

    // A stop waits for the bursts on their way, as their packets may yet complete.
    was_running <= running;
    is_stopping <= (sender_idle ? '0 : is_stopping) | was_running & ~running;
    if (is_stopping != '0 && sender_idle) begin
      needs_closing <= needs_closing | is_stopping & is_open;
      is_open <= is_open & ~is_stopping;
      if (is_stopping[holder]) is_held <= 1'b0;
    end

    if (start) begin
      turns[start_queue] <= '0;
      spent[start_queue] <= '0;
    end
    if (rst) begin
      is_open <= '0;
      is_stopping <= '0;
      needs_closing <= '0;
      is_held <= 1'b0;
      state <= CHOOSE;
    end
  end

  // ---- The token bucket, in 65536ths of a word ----

  logic [34:0] tokens, refilled, depth;
  logic [8:0] charge;

  assign spending = spent[queue_id] + burst_bytes;
  assign depth = 35'(rate_depth) << 13;
  assign refilled = tokens + (word_time ? 35'(rate) * 35'(LANES) : 35'd0) - 35'({charge, 16'd0});

  always_ff @(posedge clk) begin
    charge <= take && rate != ilkn_hw::HW_RATE_FULL ? 9'((burst_bytes + 12'd7) >> 3) : 9'd0;
    tokens <= rst ? '0 : tokens > depth && charge == '0 ? depth : refilled;
    has_tokens <= rate == ilkn_hw::HW_RATE_FULL || tokens >= 35'(burst_max) << 13;
  end
endmodule
