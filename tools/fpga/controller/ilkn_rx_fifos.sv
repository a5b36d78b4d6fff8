// SPDX-License-Identifier: GPL-2.0
// What each receive FIFO holds: its pointers, its level and XOFF, and a record of each packet or
// error that ends in it. The words themselves are in ilkn_rx_memory.
module ilkn_rx_fifos #(
  parameter  int QUEUES = 8,
  parameter  int FIFO_BYTES = 32768,
  localparam int QUEUE_BITS = $clog2(QUEUES),
  // Pointers count words, or with three more bits bytes, and wrap at twice the FIFO's size.
  localparam int POINTER_BITS = $clog2(FIFO_BYTES / 8) + 1
) (
  input  logic                    clk,
  input  logic                    rst,
  input  logic                    reg_read,
  input  logic [31:0]             reg_addr,
  output logic [31:0]             reg_rdata,
  input  logic                    start,
  input  logic [QUEUE_BITS-1:0]   start_queue,
  input  logic [QUEUES-1:0]       running,
  input  logic [31:0]             xon_level,
  input  logic [31:0]             xoff_level,
  output logic [QUEUES-1:0]       xoff,

  // See ilkn_rx_packets.
  input  logic [QUEUE_BITS-1:0]   in_queue,
  output logic [POINTER_BITS-1:0] in_pointer,
  output logic [POINTER_BITS-1:0] free_words,
  output logic                    has_room_for_packet,
  input  logic [8:0]              in_words,
  input  logic [11:0]             in_bytes,
  input  logic                    in_keep,
  input  logic                    in_opens,
  input  logic                    in_ends,
  input  logic [7:0]              in_errors,
  input  ilkn::stamp_t            in_stamp,

  output logic [QUEUES-1:0]       is_waiting,
  input  logic [QUEUE_BITS-1:0]   out_queue,
  // The front of that FIFO, from three cycles after @peek: some bytes of a packet, or errors
  input  logic                    peek,
  output logic [POINTER_BITS+2:0] out_pointer,
  output logic [POINTER_BITS+2:0] out_bytes,
  output logic                    out_ends,      // the packet ends with those bytes
  output logic [7:0]              out_errors,    // those bytes are void
  output ilkn::stamp_t            out_stamp,
  input  logic                    take,
  input  logic [9:0]              taken_bytes,
  input  logic                    taken_to_end,
  // Where the FIFO starts after that, which is handed back when the bytes have been read
  output logic [POINTER_BITS-1:0] taken_pointer,
  input  logic                    freed,
  input  logic [QUEUE_BITS-1:0]   freed_queue,
  input  logic [POINTER_BITS-1:0] freed_pointer
);
  localparam int WORDS = FIFO_BYTES / 8;
  // A packet takes at least 40 bytes of the line; see section 9.2 of the datasheet.
  localparam int RECORDS = FIFO_BYTES / 32;
  localparam int RECORD_BITS = $clog2(RECORDS);
  // Enough for a packet, and for each kind of error after it
  localparam int SPARE_RECORDS = 8;

  // It has errors, or the end of a good packet, or both in that order.
  typedef struct packed {
    logic [7:0]              errors;
    logic [POINTER_BITS-1:0] void_end;
    logic                    is_packet;
    logic [POINTER_BITS+2:0] packet_end;
  } record_t;

  logic [2*POINTER_BITS+11:0] records[QUEUES*RECORDS];
  logic [127:0] stamps[QUEUES*RECORDS], open_stamps[QUEUES];
  logic [POINTER_BITS-1:0] written[QUEUES], free[QUEUES];
  logic [POINTER_BITS+2:0] taken[QUEUES];
  logic [RECORD_BITS:0] records_in[QUEUES], records_out[QUEUES];
  logic [RECORD_BITS:0] packets_in[QUEUES], packets_out[QUEUES];
  logic [QUEUES-1:0] errors_are_told;

  assign in_pointer = written[in_queue];
  assign free_words = (free[in_queue] ^ POINTER_BITS'(WORDS)) - in_pointer;
  assign has_room_for_packet = records_in[in_queue] - records_out[in_queue] <=
                               (RECORD_BITS + 1)'(RECORDS - SPARE_RECORDS);

  always_comb
    for (int i = 0; i < QUEUES; i++)
      is_waiting[i] = records_in[i] != records_out[i] || {written[i], 3'd0} != taken[i];

  record_t new_record, record;
  logic [QUEUE_BITS+RECORD_BITS-1:0] write_at, read_at;
  logic [127:0] new_stamp, record_stamp, open_stamp;
  logic [POINTER_BITS-1:0] written_then;
  logic [POINTER_BITS+2:0] taken_next;
  logic writes, reads, sorts, has_record, is_void;

  assign is_void = has_record && record.errors != '0 && !errors_are_told[out_queue];
  assign taken_next = !taken_to_end ? out_pointer + (POINTER_BITS + 3)'(taken_bytes) :
                      out_errors != '0 ? {record.void_end, 3'd0} :
                      (record.packet_end + (POINTER_BITS + 3)'(7)) & ~((POINTER_BITS + 3)'(7));
  assign taken_pointer = taken_next[POINTER_BITS+2:3];

  always_ff @(posedge clk) begin
    if (take) begin
      taken[out_queue] <= taken_next;
      if (taken_to_end) begin
        errors_are_told[out_queue] <= out_errors != '0 && record.is_packet;
        if (out_errors == '0 || !record.is_packet)
          records_out[out_queue] <= records_out[out_queue] + 1'b1;
        if (out_errors == '0) packets_out[out_queue] <= packets_out[out_queue] + 1'b1;
      end
    end
    if (freed) free[freed_queue] <= freed_pointer;

    if (sorts) begin
      out_errors <= is_void ? record.errors : 8'd0;
      out_ends <= has_record;
      out_bytes <= is_void ? '0 :
                   (has_record ? record.packet_end : {written_then, 3'd0}) - out_pointer;
      out_stamp <= has_record ? record_stamp : open_stamp;
    end
    if (reads) begin
      record <= records[read_at];
      record_stamp <= stamps[read_at];
    end
    if (peek) begin
      read_at <= {out_queue, RECORD_BITS'(records_out[out_queue])};
      has_record <= records_in[out_queue] != records_out[out_queue];
      written_then <= written[out_queue];
      out_pointer <= taken[out_queue];
      open_stamp <= open_stamps[out_queue];
    end
    {sorts, reads} <= {reads, peek};

    if (writes) begin
      records[write_at] <= new_record;
      stamps[write_at] <= new_stamp;
    end
    writes <= in_ends || in_errors != '0;
    if (in_ends || in_errors != '0) begin
      write_at <= {in_queue, RECORD_BITS'(records_in[in_queue])};
      new_record.errors <= in_errors;
      new_record.void_end <= in_pointer;
      new_record.is_packet <= in_ends;
      new_record.packet_end <= {in_pointer, 3'd0} + (POINTER_BITS + 3)'(in_bytes);
      new_stamp <= in_ends && !in_opens ? open_stamps[in_queue] : in_stamp;
      records_in[in_queue] <= records_in[in_queue] + 1'b1;
    end
    if (in_ends) packets_in[in_queue] <= packets_in[in_queue] + 1'b1;
    if (in_opens) open_stamps[in_queue] <= in_stamp;
    if (in_keep) written[in_queue] <= in_pointer + POINTER_BITS'(in_words);

    if (start || rst) begin
      written[start_queue] <= '0;
      free[start_queue] <= '0;
      taken[start_queue] <= '0;
      records_in[start_queue] <= '0;
      records_out[start_queue] <= '0;
      packets_in[start_queue] <= '0;
      packets_out[start_queue] <= '0;
      errors_are_told[start_queue] <= 1'b0;
    end
  end

  // ---- XOFF, for one queue in each cycle, and the registers ----

  logic [QUEUE_BITS-1:0] turn, judged, addressed;
  logic [POINTER_BITS-1:0] level;
  logic [RECORD_BITS:0] backlog;
  logic was_running;
  logic [QUEUES-1:0] is_full;

  assign xoff = is_full & running;
  assign addressed = QUEUE_BITS'(reg_addr / ilkn_hw::QUEUE_STRIDE);

  always_ff @(posedge clk) begin
    is_full <= is_full & running;
    if (was_running) begin
      if (32'({level, 3'd0}) >= xoff_level || 32'({backlog, 5'd0}) >= xoff_level)
        is_full[judged] <= 1'b1;
      else if (32'({level, 3'd0}) <= xon_level && 32'({backlog, 5'd0}) <= xon_level)
        is_full[judged] <= 1'b0;
    end
    level <= written[turn] - free[turn];
    backlog <= records_in[turn] - records_out[turn];
    was_running <= running[turn];
    judged <= turn;
    turn <= rst ? '0 : turn + 1'b1;

    if (reg_read) begin
      reg_rdata <= '0;
      if (ilkn::is_within(reg_addr, ilkn_hw::QUEUE_BASE, QUEUES * ilkn_hw::QUEUE_STRIDE))
        case (reg_addr % ilkn_hw::QUEUE_STRIDE)
          ilkn_hw::QUEUE_REG_FIFO_LEVEL:
            if (running[addressed])
              reg_rdata <= 32'({POINTER_BITS'(written[addressed] - free[addressed]), 3'd0});
          // The pointers of a ring that has stopped stay as they were.
          ilkn_hw::QUEUE_REG_DISCARDS:
            if (!running[addressed])
              reg_rdata <= 32'({1'b0, packets_in[addressed] - packets_out[addressed]});
          default: ;
        endcase
    end
  end
endmodule
