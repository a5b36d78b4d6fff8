// SPDX-License-Identifier: GPL-2.0
// From the TX rings' buffers to the burst interface.
module ilkn_tx_path #(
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
  output logic [QUEUES-1:0]     fails,
  output logic [QUEUES-1:0]     ring_xoff,
  output logic [6:0]            completed,
  output logic [QUEUE_BITS-1:0] completed_queue,

  input  logic                  pause,
  output logic                  idle,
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

  input  logic [QUEUES-1:0]     desc_available,
  output logic [QUEUE_BITS-1:0] desc_queue,
  output logic                  desc_peek,
  input  ilkn::buffer_t         desc_buffer,
  output logic                  desc_take,

  output logic                  read_valid,
  input  logic                  read_ready,
  output ilkn::read_request_t   read_request,
  input  logic                  beat_valid,
  output logic                  beat_ready,
  input  ilkn::read_beat_t      beat,
  input  logic [255:0]          beat_data,

  output logic                  tx_valid,
  input  logic                  tx_ready,
  output ilkn::tx_beat_t        tx_beat,
  output logic [255:0]          tx_data,
  input  logic [1:0]            tx_sent
);
  logic [QUEUES-1:0] fetch_busy, scheduler_busy, has_burst;
  logic [QUEUE_BITS-1:0] queue_id, read_queue, freed_queue;
  logic peek, take, close, sop, sender_ready, read, freed, freed_packet;
  logic [8:0] burst_row, freed_row;
  logic [11:0] burst_bytes;
  logic [6:0] burst_chain;
  logic [7:0] channel, read_row;
  logic [255:0] read_data;

  assign busy = fetch_busy | scheduler_busy;

  ilkn_tx_fetch #(.QUEUES(QUEUES)) fetch (
    .clk, .rst, .start, .start_queue, .running, .busy(fetch_busy),
    .available(desc_available), .queue_id(desc_queue), .peek(desc_peek), .buffer(desc_buffer),
    .take(desc_take), .read_valid, .read_ready, .read_request,
    .read_done(beat_valid && beat_ready && beat.last), .read_done_queue(QUEUE_BITS'(beat.queue_id)),
    .freed, .freed_queue, .freed_row, .freed_packet
  );

  ilkn_tx_buffer #(.QUEUES(QUEUES)) buffer (
    .clk, .rst, .start, .start_queue, .burst_max, .fails,
    .beat_valid, .beat_ready, .beat, .beat_data,
    .has_burst, .queue_id, .peek, .burst_row, .burst_bytes, .burst_chain, .take,
    .read, .read_queue, .read_row, .read_data
  );

  ilkn_tx_scheduler #(.LANES(LANES), .QUEUES(QUEUES)) scheduler (
    .clk, .rst, .start, .start_queue, .running, .busy(scheduler_busy), .ring_xoff,
    .pause, .link_up, .word_time, .xon, .mode, .burst_max, .rate, .rate_depth,
    .channels, .weights, .priorities,
    .has_burst, .queue_id, .peek, .burst_bytes, .burst_ends_packet(burst_chain != '0), .take,
    .sender_ready, .sender_idle(idle), .close, .channel, .sop
  );

  ilkn_tx_sender #(.QUEUES(QUEUES)) sender (
    .clk, .rst, .ready(sender_ready), .idle, .take, .close, .queue_id, .channel, .sop,
    .burst_row, .burst_bytes, .burst_chain, .read, .read_queue, .read_row, .read_data,
    .freed, .freed_queue, .freed_row, .freed_packet,
    .tx_valid, .tx_ready, .tx_beat, .tx_data, .tx_sent, .completed, .completed_queue
  );
endmodule
