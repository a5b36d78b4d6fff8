// SPDX-License-Identifier: GPL-2.0
// Drains the receive FIFOs into the rings' buffers, in turns. A turn is one write of data, or a
// completion, or the one and then the other.
module ilkn_rx_delivery #(
  parameter  int QUEUES = 8,
  parameter  int POINTER_BITS = 13,
  localparam int QUEUE_BITS = $clog2(QUEUES)
) (
  input  logic                    clk,
  input  logic                    rst,
  input  logic                    start,
  input  logic [QUEUE_BITS-1:0]   start_queue,
  input  logic [QUEUES-1:0]       running,
  input  logic                    dma_enable,
  input  logic [63:0]             now,

  output logic [QUEUE_BITS-1:0]   queue_id,
  output logic                    peek,
  input  ilkn::ring_t             ring,
  input  logic [QUEUES-1:0]       desc_available,
  input  ilkn::buffer_t           desc_buffer,
  input  logic [15:0]             desc_number,
  output logic                    desc_take,

  // See ilkn_rx_fifos.
  input  logic [QUEUES-1:0]       is_waiting,
  input  logic [POINTER_BITS+2:0] fifo_bytes,
  input  logic                    fifo_ends,
  input  logic [7:0]              fifo_errors,
  input  ilkn::stamp_t            fifo_stamp,
  output logic                    take,
  output logic                    taken_to_end,

  // The turn, with @take
  input  logic                    writer_ready,
  output logic [63:0]             addr,
  output logic [9:0]              bytes,
  output logic                    completes,
  output logic [63:0]             slot_addr,
  output logic                    stamped,
  output logic [255:0]            completion
);
  typedef enum logic [2:0] {CHOOSE, PEEK, ADDRESS, LIMIT, MEASURE, WRITE} state_t;

  state_t state;
  // The bytes that are in each ring's next buffer
  logic [15:0] fills[QUEUES];
  logic [QUEUES-1:0] was_ready;
  logic [QUEUE_BITS-1:0] next_queue;
  logic [16:0] fill, room;
  logic [14:0] slot_mask;
  logic [9:0] limit, dma_limit;
  logic is_limited_by_buffer, fits;
  wire unused = &{1'b0, desc_buffer, desc_number};

  ilkn_round_robin #(.COUNT(QUEUES)) arbiter (
    .requests(was_ready), .served(queue_id), .chosen(next_queue)
  );

  assign peek = state == PEEK;
  assign take = state == WRITE && writer_ready && running[queue_id] && dma_enable;
  assign desc_take = take && completes;
  assign dma_limit = ilkn::dma_limit(addr[11:0]);
  assign fits = fifo_bytes <= (POINTER_BITS + 3)'(limit);

  always_comb begin
    completion = '0;
    if (!stamped) completion[ilkn_hw::DESC_TIME_BIT +: 64] = now;
    completion[ilkn_hw::DESC_LEN_BIT +: 17] = fill + 17'(bytes);
    completion[ilkn_hw::DESC_FLAGS_BIT+ilkn_hw::DESC_EOP_BIT] = taken_to_end;
    completion[ilkn_hw::DESC_FLAGS_BIT+ilkn_hw::DESC_ERRORS_BIT +: 8] = fifo_errors;
    completion[8*ilkn_hw::DESC_BYTES+ilkn_hw::STAMP_ARRIVAL_BIT +: 64] = fifo_stamp.arrival;
    completion[8*ilkn_hw::DESC_BYTES+ilkn_hw::STAMP_NUMBER_BIT +: 64] = fifo_stamp.number;
  end

  always_ff @(posedge clk) begin
    was_ready <= running & desc_available & is_waiting;
    case (state)
      CHOOSE:
        if (was_ready != '0) begin
          queue_id <= next_queue;
          state <= PEEK;
        end
      PEEK: begin
        fill <= 17'(fills[queue_id]);
        slot_addr <= ring.addr;
        slot_mask <= ring.size - 1'b1;
        stamped <= ring.stamped;
        state <= was_ready[queue_id] ? ADDRESS : CHOOSE;
      end
      ADDRESS: begin
        addr <= desc_buffer.addr + 64'(fill);
        room <= desc_buffer.len - fill;
        slot_addr <= slot_addr + (64'({desc_number[14:0] & slot_mask}) << (stamped ? 5 : 4));
        state <= LIMIT;
      end
      LIMIT: begin
        is_limited_by_buffer <= room <= 17'(dma_limit);
        limit <= room <= 17'(dma_limit) ? 10'(room) : dma_limit;
        state <= MEASURE;
      end
      MEASURE: begin
        bytes <= fits ? 10'(fifo_bytes) : limit;
        taken_to_end <= fits && fifo_ends;
        completes <= fits && fifo_ends ||
                     is_limited_by_buffer && fifo_bytes >= (POINTER_BITS + 3)'(limit);
        state <= WRITE;
      end
      default: begin
        if (take) fills[queue_id] <= completes ? 16'd0 : 16'(fill) + 16'(bytes);
        if (take || !running[queue_id]) state <= CHOOSE;
      end
    endcase

    if (start) fills[start_queue] <= '0;
    if (rst) begin
      queue_id <= '0;
      state <= CHOOSE;
    end
  end
endmodule
