// SPDX-License-Identifier: GPL-2.0
// Streams the chosen bursts from the buffer to the core, and completes each chain when its EOP has
// left on the lanes.
module ilkn_tx_sender #(
  parameter  int QUEUES = 8,
  localparam int QUEUE_BITS = $clog2(QUEUES)
) (
  input  logic                  clk,
  input  logic                  rst,

  output logic                  ready,
  output logic                  idle,
  input  logic                  take,
  input  logic                  close,  // a burst of one word, with an error EOP
  input  logic [QUEUE_BITS-1:0] queue_id,
  input  logic [7:0]            channel,
  input  logic                  sop,
  input  logic [8:0]            burst_row,
  input  logic [11:0]           burst_bytes,
  input  logic [6:0]            burst_chain,

  output logic                  read,
  output logic [QUEUE_BITS-1:0] read_queue,
  output logic [7:0]            read_row,
  input  logic [255:0]          read_data,
  output logic                  freed,
  output logic [QUEUE_BITS-1:0] freed_queue,
  output logic [8:0]            freed_row,
  output logic                  freed_packet,

  output logic                  tx_valid,
  input  logic                  tx_ready,
  output ilkn::tx_beat_t        tx_beat,
  output logic [255:0]          tx_data,
  input  logic [1:0]            tx_sent,
  output logic [6:0]            completed,
  output logic [QUEUE_BITS-1:0] completed_queue
);
  typedef struct packed {
    logic [QUEUE_BITS-1:0] queue_id;
    logic [7:0]            channel;
    logic                  sop;
    logic                  eop;
    logic                  closes;
    logic [8:0]            row;
    logic [11:0]           bytes;  // that are still to go
  } burst_t;

  burst_t next, current;
  ilkn::tx_beat_t read_beat;
  logic has_next, has_current, has_read, advance, is_last;
  logic ends_full, ends_empty;
  logic [QUEUE_BITS+6:0] oldest_end;
  logic [4:0] sent;

  ilkn_fifo #(.WIDTH(QUEUE_BITS + 7), .DEPTH(16)) packet_ends (
    .clk, .rst, .push(close || take && burst_chain != '0),
    .back({queue_id, close ? 7'd0 : burst_chain}), .full(ends_full),
    .pop(sent != '0), .front(oldest_end), .empty(ends_empty)
  );

  // The next burst is chosen as late as will leave no gap, so that an XOFF acts soon.
  assign ready = !has_next && !ends_full && (!has_current || current.bytes <= 12'd128);
  assign idle = !has_next && !has_current && !has_read && !tx_valid && ends_empty;
  assign advance = !tx_valid || tx_ready;
  assign is_last = current.bytes <= 12'd32;
  assign read = advance && has_current;
  assign read_queue = current.queue_id;
  assign read_row = 8'(current.row);

  always_ff @(posedge clk) begin
    freed <= read && is_last && !current.closes;
    freed_queue <= current.queue_id;
    freed_row <= current.row + 1'b1;
    freed_packet <= current.eop;

    if (advance) begin
      tx_valid <= has_read;
      if (has_read) begin
        tx_beat <= read_beat;
        tx_data <= read_data;
      end

      has_read <= has_current;
      read_beat.channel <= current.channel;
      read_beat.sop <= current.sop;
      read_beat.last <= is_last;
      read_beat.eop <= is_last && current.eop;
      read_beat.error <= current.closes;
      read_beat.bytes <= is_last ? 6'(current.bytes) : 6'd32;

      if (has_current && !is_last) begin
        current.sop <= 1'b0;
        current.row <= current.row + 1'b1;
        current.bytes <= current.bytes - 12'd32;
      end else begin
        has_current <= has_next;
        current <= next;
        has_next <= 1'b0;
      end
    end

    if (take || close) begin
      has_next <= 1'b1;
      next.queue_id <= queue_id;
      next.channel <= channel;
      next.sop <= sop;
      next.eop <= close || burst_chain != '0;
      next.closes <= close;
      next.row <= burst_row;
      next.bytes <= close ? 12'd8 : burst_bytes;
    end

    {completed_queue, completed} <= sent != '0 ? oldest_end : '0;
    sent <= sent + 5'(tx_sent) - 5'(sent != '0);

    if (rst) begin
      {has_next, has_current, has_read, tx_valid} <= '0;
      sent <= '0;
    end
  end
endmodule
