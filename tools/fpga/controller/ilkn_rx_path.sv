// SPDX-License-Identifier: GPL-2.0
// From the burst interface to the RX rings' buffers.
module ilkn_rx_path #(
  parameter  int QUEUES = 8,
  parameter  int FIFO_BYTES = 32768,
  localparam int QUEUE_BITS = $clog2(QUEUES)
) (
  input  logic                  clk,
  input  logic                  rst,
  input  logic                  reg_read,
  input  logic [31:0]           reg_addr,
  output logic [31:0]           reg_rdata,
  input  logic                  start,
  input  logic [QUEUE_BITS-1:0] start_queue,
  input  logic [QUEUES-1:0]     running,
  output logic [QUEUES-1:0]     busy,
  output logic [QUEUES-1:0]     fails,
  output logic [QUEUES-1:0]     xoff,
  output logic                  completed,
  output logic [QUEUE_BITS-1:0] completed_queue,

  input  logic                  dma_enable,
  output logic                  dma_active,
  input  logic [63:0]           now,
  input  logic [31:0]           xon_level,
  input  logic [31:0]           xoff_level,
  input  logic [8*QUEUES-1:0]   channels,
  input  logic [17*QUEUES-1:0]  max_packets,

  input  logic                  rx_valid,
  input  ilkn::rx_beat_t        rx_beat,
  input  logic [511:0]          rx_data,
  input  logic                  rx_damage,
  input  logic                  alignment_lost,
  output logic                  sop_error,
  output logic                  eop_error,
  output logic                  unclaimed_burst,
  output logic                  overflow,

  output logic [QUEUE_BITS-1:0] desc_queue,
  input  ilkn::ring_t           ring,
  input  logic [QUEUES-1:0]     desc_available,
  output logic                  desc_peek,
  input  ilkn::buffer_t         desc_buffer,
  input  logic [15:0]           desc_number,
  output logic                  desc_take,

  output logic                  write_valid,
  input  logic                  write_ready,
  output ilkn::write_beat_t     write_beat,
  output logic [255:0]          write_data,
  input  logic                  write_done,
  input  ilkn::write_response_t write_response
);
  localparam int POINTER_BITS = $clog2(FIFO_BYTES / 8) + 1;

  logic [QUEUE_BITS-1:0] in_queue, read_queue, freed_queue;
  logic [POINTER_BITS-1:0] in_pointer, free_words, taken_pointer, freed_pointer;
  logic [POINTER_BITS+2:0] out_pointer, out_bytes;
  logic [POINTER_BITS+1:0] read_byte;
  logic [8:0] words_before, in_words;
  logic [11:0] in_bytes;
  logic [9:0] bytes;
  logic [7:0] in_errors, out_errors;
  logic [63:0] addr, slot_addr;
  logic [255:0] completion, read_data;
  logic [QUEUES-1:0] overflows, is_waiting;
  logic has_room_for_packet, store, in_keep, in_opens, in_ends, out_ends, take, taken_to_end;
  logic writer_ready, completes, stamped, step, freed;
  logic [31:0] fifo_rdata, counter_rdata;
  ilkn::stamp_t in_stamp, out_stamp;

  assign reg_rdata = fifo_rdata | counter_rdata;
  assign overflow = overflows != '0;

  ilkn_rx_packets #(.QUEUES(QUEUES), .POINTER_BITS(POINTER_BITS)) packets (
    .clk, .rst, .start, .start_queue, .running, .channels, .max_packets, .now,
    .rx_valid, .rx_beat, .rx_damage, .alignment_lost,
    .queue_id(in_queue), .free_words, .has_room_for_packet, .store, .words_before,
    .words(in_words), .bytes(in_bytes), .keep(in_keep), .opens(in_opens), .ends(in_ends),
    .errors(in_errors), .stamp(in_stamp), .sop_error, .eop_error, .unclaimed_burst, .overflows
  );

  ilkn_rx_fifos #(.QUEUES(QUEUES), .FIFO_BYTES(FIFO_BYTES)) fifos (
    .clk, .rst, .reg_read, .reg_addr, .reg_rdata(fifo_rdata), .start, .start_queue, .running,
    .xon_level, .xoff_level, .xoff, .in_queue, .in_pointer, .free_words, .has_room_for_packet,
    .in_words, .in_bytes, .in_keep, .in_opens, .in_ends, .in_errors, .in_stamp,
    .is_waiting, .out_queue(desc_queue), .peek(desc_peek), .out_pointer, .out_bytes, .out_ends,
    .out_errors, .out_stamp, .take, .taken_bytes(bytes), .taken_to_end, .taken_pointer,
    .freed, .freed_queue, .freed_pointer
  );

  ilkn_rx_memory #(.QUEUES(QUEUES), .FIFO_BYTES(FIFO_BYTES)) memory (
    .clk, .rx_valid, .rx_offset(rx_beat.offset), .rx_words(rx_beat.words), .rx_data,
    .store, .store_queue(in_queue),
    .store_word((POINTER_BITS - 1)'(in_pointer + POINTER_BITS'(words_before))),
    .step, .read_queue, .read_byte, .read_data
  );

  ilkn_rx_delivery #(.QUEUES(QUEUES), .POINTER_BITS(POINTER_BITS)) delivery (
    .clk, .rst, .start, .start_queue, .running, .dma_enable, .now,
    .queue_id(desc_queue), .peek(desc_peek), .ring, .desc_available, .desc_buffer, .desc_number,
    .desc_take, .is_waiting, .fifo_bytes(out_bytes), .fifo_ends(out_ends),
    .fifo_errors(out_errors), .fifo_stamp(out_stamp), .take, .taken_to_end,
    .writer_ready, .addr, .bytes, .completes, .slot_addr, .stamped, .completion
  );

  ilkn_rx_writer #(.QUEUES(QUEUES), .POINTER_BITS(POINTER_BITS)) writer (
    .clk, .rst, .start, .start_queue, .active(dma_active), .busy, .fails, .completed,
    .completed_queue, .ready(writer_ready), .take, .queue_id(desc_queue), .source(out_pointer),
    .source_end(taken_pointer), .addr, .bytes, .completes, .slot_addr, .stamped, .completion,
    .step, .read_queue, .read_byte, .read_data, .freed, .freed_queue, .freed_pointer,
    .write_valid, .write_ready, .write_beat, .write_data, .write_done, .write_response
  );

  ilkn_counters #(
    .BASE(ilkn_hw::QUEUE_BASE + ilkn_hw::QUEUE_REG_OVERFLOWS), .BLOCKS(QUEUES),
    .BLOCK_STRIDE(ilkn_hw::QUEUE_STRIDE), .COUNT(1)
  ) counters (
    .clk, .reg_read, .reg_addr, .reg_rdata(counter_rdata),
    .clear(rst ? '1 : QUEUES'(start) << start_queue), .steps(overflows)
  );
endmodule
