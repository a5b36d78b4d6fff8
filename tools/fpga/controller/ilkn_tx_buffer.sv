// SPDX-License-Identifier: GPL-2.0
// Each queue's transmit buffer, in rows of 32 bytes. It packs what DMA brings, at any alignment,
// and cuts it into bursts. A burst is offered only when all of it is here, so a slow read cannot
// stretch the answer to an XOFF.
module ilkn_tx_buffer #(
  parameter  int QUEUES = 8,
  localparam int QUEUE_BITS = $clog2(QUEUES)
) (
  input  logic                  clk,
  input  logic                  rst,
  input  logic                  start,
  input  logic [QUEUE_BITS-1:0] start_queue,
  input  logic [11:0]           burst_max,  // in bytes
  output logic [QUEUES-1:0]     fails,

  input  logic                  beat_valid,
  output logic                  beat_ready,
  input  ilkn::read_beat_t      beat,
  input  logic [255:0]          beat_data,

  output logic [QUEUES-1:0]     has_burst,
  input  logic [QUEUE_BITS-1:0] queue_id,
  // That queue's next burst, from two cycles after @peek
  input  logic                  peek,
  output logic [8:0]            burst_row,
  output logic [11:0]           burst_bytes,
  output logic [6:0]            burst_chain,  // 0 unless it ends a packet
  input  logic                  take,

  input  logic                  read,
  input  logic [QUEUE_BITS-1:0] read_queue,
  input  logic [7:0]            read_row,
  output logic [255:0]          read_data
);
  localparam int ROWS = ilkn::TX_BUFFER_BYTES / 32;
  localparam int PACKETS = ilkn::TX_BUFFER_PACKETS;

  logic [255:0] rows[QUEUES*ROWS];
  // The row of each queue that is not yet full
  logic [255:0] open_rows[QUEUES];
  // Where each packet ends, and the length of its chain
  logic [20:0] packets[QUEUES*PACKETS];
  logic [13:0] filled_bytes[QUEUES];
  logic [8:0] taken_rows[QUEUES];
  logic [5:0] filled_packets[QUEUES], taken_packets[QUEUES];
  logic [QUEUES-1:0] is_broken;

  // ---- Rotate a beat to its place in the row ----

  logic [QUEUE_BITS-1:0] owner, write_queue;
  logic [13:0] filled, reached;
  logic [5:0] stop;
  logic ends_packet, is_second, writes, fills_row;
  logic [7:0] write_row;
  logic [4:0] first;
  logic [255:0] rotated;

  function automatic logic [255:0] rotate(input logic [255:0] data, input logic [4:0] bytes);
    rotate = data;
    if (bytes[0]) rotate = {rotate[247:0], rotate[255:248]};
    if (bytes[1]) rotate = {rotate[239:0], rotate[255:240]};
    if (bytes[2]) rotate = {rotate[223:0], rotate[255:224]};
    if (bytes[3]) rotate = {rotate[191:0], rotate[255:192]};
    if (bytes[4]) rotate = {rotate[127:0], rotate[255:128]};
  endfunction

  function automatic logic [255:0] merge(input logic [255:0] older, input logic [255:0] newer,
                                         input logic [4:0] from);
    logic [255:0] mask;
    mask = {256{1'b1}} << {from, 3'd0};
    merge = older & ~mask | newer & mask;
  endfunction

  assign owner = QUEUE_BITS'(beat.queue_id);
  assign filled = filled_bytes[owner];
  assign reached = filled + 14'(beat.bytes);
  assign stop = 6'(filled[4:0]) + beat.bytes;
  assign ends_packet = beat.last && beat.chain != '0;
  // What runs over into the next row is written with the next beat, unless the packet has none.
  assign beat_ready = is_second || !ends_packet || stop <= 6'd32;

  // ---- Offer bursts ----

  logic has_packet, measures;
  logic [13:0] packet_end, left;
  logic [6:0] packet_chain;

  always_comb
    for (int i = 0; i < QUEUES; i++)
      has_burst[i] = filled_packets[i] != taken_packets[i] ||
                     filled_bytes[i][13:5] - taken_rows[i] >= 9'(burst_max[11:5]);

  assign left = packet_end - {burst_row, 5'd0};

  always_ff @(posedge clk) begin
    if (read) read_data <= rows[{read_queue, read_row}];

    if (take) begin
      taken_rows[queue_id] <= burst_row + 9'((burst_bytes + 12'd31) >> 5);
      if (burst_chain != '0) taken_packets[queue_id] <= taken_packets[queue_id] + 1'b1;
    end
    if (measures) begin
      burst_bytes <= has_packet && left <= 14'(burst_max) ? 12'(left) : burst_max;
      burst_chain <= has_packet && left <= 14'(burst_max) ? packet_chain : 7'd0;
    end
    measures <= peek;
    if (peek) begin
      burst_row <= taken_rows[queue_id];
      has_packet <= filled_packets[queue_id] != taken_packets[queue_id];
      {packet_chain, packet_end} <= packets[{queue_id, 5'(taken_packets[queue_id])}];
    end

    if (writes) begin
      rows[{write_queue, write_row}] <= merge(open_rows[write_queue], rotated, first);
      open_rows[write_queue] <= fills_row ? rotated : merge(open_rows[write_queue], rotated, first);
    end

    writes <= 1'b0;
    fails <= '0;
    if (beat_valid) begin
      is_second <= !beat_ready;
      rotated <= rotate(beat_data, filled[4:0] - beat.offset);
      write_queue <= owner;
      write_row <= filled[12:5] + 8'(is_second);
      first <= is_second ? 5'd0 : filled[4:0];
      fills_row <= stop[5];
      if (beat.failed) begin
        is_broken[owner] <= 1'b1;
        fails[owner] <= 1'b1;
      end else if (!is_broken[owner]) begin
        writes <= 1'b1;
        if (!ends_packet) begin
          filled_bytes[owner] <= reached;
        end else if (beat_ready) begin
          filled_bytes[owner] <= {filled[13:5] + (is_second ? 9'd2 : 9'd1), 5'd0};
          packets[{owner, 5'(filled_packets[owner])}] <= {beat.chain, reached};
          filled_packets[owner] <= filled_packets[owner] + 1'b1;
        end
      end
    end

    if (start) begin
      filled_bytes[start_queue] <= '0;
      taken_rows[start_queue] <= '0;
      filled_packets[start_queue] <= '0;
      taken_packets[start_queue] <= '0;
      is_broken[start_queue] <= 1'b0;
    end
    if (rst) is_second <= 1'b0;
  end
endmodule
