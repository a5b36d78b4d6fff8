// SPDX-License-Identifier: GPL-2.0
// Reads the packets of the TX rings ahead, in turns, as far as each queue's buffer has room.
module ilkn_tx_fetch #(
  parameter  int QUEUES = 8,
  localparam int QUEUE_BITS = $clog2(QUEUES)
) (
  input  logic                  clk,
  input  logic                  rst,
  input  logic                  start,
  input  logic [QUEUE_BITS-1:0] start_queue,
  input  logic [QUEUES-1:0]     running,
  output logic [QUEUES-1:0]     busy,

  input  logic [QUEUES-1:0]     available,
  output logic [QUEUE_BITS-1:0] queue_id,
  output logic                  peek,
  input  ilkn::buffer_t         buffer,
  output logic                  take,

  output logic                  read_valid,
  input  logic                  read_ready,
  output ilkn::read_request_t   read_request,
  input  logic                  read_done,
  input  logic [QUEUE_BITS-1:0] read_done_queue,

  // A burst has left the buffer, whose rows are now free up to this one.
  input  logic                  freed,
  input  logic [QUEUE_BITS-1:0] freed_queue,
  input  logic [8:0]            freed_row,
  input  logic                  freed_packet
);
  // A read may add this many rows, with the padding after a packet.
  localparam int MOST_USED_ROWS = ilkn::TX_BUFFER_BYTES / 32 - (ilkn::DMA_BYTES / 32 + 1);

  typedef enum logic [2:0] {CHOOSE, PEEK, ADDRESS, MEASURE, READ} state_t;

  state_t state;
  // These count on, and wrap at twice the buffer's size.
  logic [13:0] asked_bytes[QUEUES];
  logic [8:0] free_rows[QUEUES];
  logic [5:0] asked_packets[QUEUES], free_packets[QUEUES];
  logic [5:0] reads_asked[QUEUES], reads_done[QUEUES];
  // The bytes that were asked for of a ring's next descriptor, and the chain before that
  logic [15:0] offsets[QUEUES];
  logic [5:0] chain_lengths[QUEUES];

  logic [QUEUES-1:0] is_ready, was_ready;
  logic [QUEUE_BITS-1:0] next_queue;
  logic [63:0] addr;
  logic [16:0] left;
  logic [15:0] offset;
  logic [13:0] asked;
  logic [9:0] bytes, limit;
  logic [6:0] chain;
  logic eop, ends_buffer;

  always_comb
    for (int i = 0; i < QUEUES; i++) begin
      is_ready[i] = running[i] && available[i] &&
                    asked_bytes[i][13:5] - free_rows[i] <= 9'(MOST_USED_ROWS) &&
                    asked_packets[i] - free_packets[i] != 6'(ilkn::TX_BUFFER_PACKETS);
      busy[i] = reads_asked[i] != reads_done[i];
    end

  ilkn_round_robin #(.COUNT(QUEUES)) arbiter (
    .requests(was_ready), .served(queue_id), .chosen(next_queue)
  );

  assign peek = state == PEEK;
  assign take = read_ready && ends_buffer;
  assign limit = ilkn::dma_limit(addr[11:0]);
  assign read_valid = state == READ && running[queue_id];
  assign read_request.queue_id = 5'(queue_id);
  assign read_request.chain = eop && ends_buffer ? chain : 7'd0;
  assign read_request.bytes = bytes;
  assign read_request.addr = addr;

  always_ff @(posedge clk) begin
    was_ready <= is_ready;
    case (state)
      CHOOSE:
        if (was_ready != '0) begin
          queue_id <= next_queue;
          state <= PEEK;
        end
      PEEK: begin
        offset <= offsets[queue_id];
        asked <= asked_bytes[queue_id];
        chain <= 7'(chain_lengths[queue_id]) + 1'b1;
        state <= was_ready[queue_id] ? ADDRESS : CHOOSE;
      end
      ADDRESS: begin
        addr <= buffer.addr + 64'(offset);
        left <= buffer.len - 17'(offset);
        eop <= buffer.eop;
        state <= MEASURE;
      end
      MEASURE: begin
        ends_buffer <= left <= 17'(limit);
        bytes <= left <= 17'(limit) ? 10'(left) : limit;
        state <= READ;
      end
      default:
        if (read_ready) begin
          reads_asked[queue_id] <= reads_asked[queue_id] + 1'b1;
          offsets[queue_id] <= ends_buffer ? 16'd0 : offset + 16'(bytes);
          if (ends_buffer) chain_lengths[queue_id] <= eop ? 6'd0 : 6'(chain);
          // Each packet starts a row.
          if (ends_buffer && eop) begin
            asked_bytes[queue_id] <= (asked + 14'(bytes) + 14'd31) & ~14'd31;
            asked_packets[queue_id] <= asked_packets[queue_id] + 1'b1;
          end else begin
            asked_bytes[queue_id] <= asked + 14'(bytes);
          end
          state <= CHOOSE;
        end else if (!running[queue_id]) begin
          state <= CHOOSE;
        end
    endcase

    if (read_done) reads_done[read_done_queue] <= reads_done[read_done_queue] + 1'b1;
    if (freed) begin
      free_rows[freed_queue] <= freed_row;
      free_packets[freed_queue] <= free_packets[freed_queue] + 6'(freed_packet);
    end
    if (start) begin
      asked_bytes[start_queue] <= '0;
      free_rows[start_queue] <= '0;
      asked_packets[start_queue] <= '0;
      free_packets[start_queue] <= '0;
      reads_asked[start_queue] <= '0;
      reads_done[start_queue] <= '0;
      offsets[start_queue] <= '0;
      chain_lengths[start_queue] <= '0;
    end
    if (rst) begin
      queue_id <= '0;
      state <= CHOOSE;
    end
  end
endmodule
