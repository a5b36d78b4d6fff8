// SPDX-License-Identifier: GPL-2.0
// Visits the active rings of one direction in turn, to write their head words, raise their events
// and end their stops. An event or a stop waits for the bridge's answer to the head word's write.
module ilkn_head_words #(
  parameter  int QUEUES = 8,
  localparam int QUEUE_BITS = $clog2(QUEUES)
) (
  input  logic                  clk,
  input  logic                  rst,
  input  logic [31:0]           now,
  input  logic                  dma_enable,

  input  logic                  start,
  input  logic                  arm,
  input  logic [QUEUE_BITS-1:0] addressed,
  input  logic [QUEUES-1:0]     active,
  input  logic [QUEUES-1:0]     enabled,
  // It has failed or been told to stop, and its head is final.
  input  logic [QUEUES-1:0]     is_quiet,
  input  logic [QUEUES-1:0]     failed,
  output logic [QUEUES-1:0]     halted,
  output logic [QUEUES-1:0]     stops,

  output logic [QUEUE_BITS-1:0] visited,
  input  logic [15:0]           head,
  input  logic [14:0]           armed_head,
  input  logic [31:0]           coalescing,
  input  logic [63:0]           head_addr,

  output logic [QUEUES-1:0]     queue_events,
  input  logic [QUEUES-1:0]     disarm,

  output logic                  write_valid,
  input  logic                  write_ready,
  output ilkn::write_word_t     write_word,
  input  logic                  write_done,
  input  logic [QUEUE_BITS-1:0] write_done_queue
);
  typedef enum logic [1:0] {LOOK, COMPARE, ACT, WRITE} state_t;

  state_t state;
  logic [15:0] written_heads[QUEUES];
  logic [31:0] due_times[QUEUES];
  logic [QUEUES-1:0] is_writing, armed, was_due;

  logic [15:0] new_head, count;
  logic [14:0] progress;
  logic [31:0] waited;
  logic [25:0] delay;
  logic [63:0] addr;
  logic new_halted, is_stopping, has_news, is_due, is_ripe, is_rearmed, rearms;

  assign rearms = arm && addressed == visited;
  assign write_valid = state == WRITE;
  assign write_word.queue_id = 5'(visited);
  assign write_word.value = 32'(new_head) << ilkn_hw::HEAD_INDEX_BIT |
                            (new_halted ? ilkn_hw::HEAD_HALTED : 0);
  assign write_word.addr = addr;

  always_ff @(posedge clk) begin
    queue_events <= '0;
    stops <= '0;
    armed <= armed & ~disarm & active;
    was_due <= was_due & armed;
    // What was read of the ring is then out of date.
    is_rearmed <= rearms || is_rearmed && state != LOOK;
    if (write_done) is_writing[write_done_queue] <= 1'b0;

    case (state)
      LOOK:
        if (active[visited] && !is_writing[visited]) begin
          new_head <= head;
          new_halted <= is_quiet[visited] && failed[visited];
          is_stopping <= is_quiet[visited] && !enabled[visited];
          addr <= head_addr;
          progress <= 15'(written_heads[visited]) - armed_head;
          count <= coalescing[ilkn_hw::COALESCE_COUNT_BIT +: 16];
          // Times 1000
          delay <= (26'(coalescing[ilkn_hw::COALESCE_USECS_BIT +: 16]) << 10) -
                   (26'(coalescing[ilkn_hw::COALESCE_USECS_BIT +: 16]) << 4) -
                   (26'(coalescing[ilkn_hw::COALESCE_USECS_BIT +: 16]) << 3);
          waited <= was_due[visited] ? now - due_times[visited] : 32'd0;
          state <= COMPARE;
        end else begin
          visited <= visited + 1'b1;
        end
      COMPARE: begin
        has_news <= {new_halted, new_head} != {halted[visited], written_heads[visited]};
        is_due <= progress != '0 || halted[visited];
        is_ripe <= halted[visited] || waited >= 32'(delay) || count != '0 && 16'(progress) >= count;
        state <= ACT;
      end
      ACT: begin
        if (armed[visited] && !is_rearmed) begin
          queue_events[visited] <= is_due && is_ripe;
          was_due[visited] <= is_due;
          if (!was_due[visited]) due_times[visited] <= now;
        end
        if (has_news && dma_enable) begin
          state <= WRITE;
        end else begin
          stops[visited] <= is_stopping;
          visited <= visited + 1'b1;
          state <= LOOK;
        end
      end
      default:
        if (write_ready || !dma_enable) begin
          if (write_ready) begin
            written_heads[visited] <= new_head;
            halted[visited] <= new_halted;
            is_writing[visited] <= 1'b1;
          end
          visited <= visited + 1'b1;
          state <= LOOK;
        end
    endcase

    if (arm) armed[addressed] <= active[addressed];
    if (start) begin
      written_heads[addressed] <= '0;
      halted[addressed] <= 1'b0;
    end
    if (rst) begin
      is_writing <= '0;
      visited <= '0;
      state <= LOOK;
    end
  end
endmodule
