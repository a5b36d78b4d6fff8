// SPDX-License-Identifier: GPL-2.0
// Turns each turn of ilkn_rx_delivery into AXI writes, with no gap between them, and moves a ring's
// head when the bridge has answered a completion.
module ilkn_rx_writer #(
  parameter  int QUEUES = 8,
  parameter  int POINTER_BITS = 13,
  localparam int QUEUE_BITS = $clog2(QUEUES)
) (
  input  logic                    clk,
  input  logic                    rst,
  input  logic                    start,
  input  logic [QUEUE_BITS-1:0]   start_queue,
  output logic                    active,
  output logic [QUEUES-1:0]       busy,
  output logic [QUEUES-1:0]       fails,
  output logic                    completed,
  output logic [QUEUE_BITS-1:0]   completed_queue,

  output logic                    ready,
  input  logic                    take,
  input  logic [QUEUE_BITS-1:0]   queue_id,
  input  logic [POINTER_BITS+2:0] source,
  input  logic [POINTER_BITS-1:0] source_end,
  input  logic [63:0]             addr,
  input  logic [9:0]              bytes,
  input  logic                    completes,
  input  logic [63:0]             slot_addr,
  input  logic                    stamped,
  input  logic [255:0]            completion,

  output logic                    step,
  output logic [QUEUE_BITS-1:0]   read_queue,
  output logic [POINTER_BITS+1:0] read_byte,
  input  logic [255:0]            read_data,
  output logic                    freed,
  output logic [QUEUE_BITS-1:0]   freed_queue,
  output logic [POINTER_BITS-1:0] freed_pointer,

  output logic                    write_valid,
  input  logic                    write_ready,
  output ilkn::write_beat_t       write_beat,
  output logic [255:0]            write_data,
  input  logic                    write_done,
  input  ilkn::write_response_t   write_response
);
  // What is left of a turn. The source is moved back to where the first beat's byte 0 would be.
  typedef struct packed {
    logic [QUEUE_BITS-1:0]   queue_id;
    logic [POINTER_BITS+1:0] source;
    logic [POINTER_BITS-1:0] source_end;
    logic [4:0]              first_byte;
    logic [9:0]              stop;  // from byte 0 of the next beat; 0 if there is no data
    logic                    is_first;
    logic                    completes;
  } turn_t;

  // One of these goes along with each read of ilkn_rx_memory.
  typedef struct packed {
    logic       valid;
    logic       is_completion;
    logic       is_first;
    logic       is_last;
    logic       ends_turn;
    logic [3:0] length;
    logic [4:0] first_byte;
    logic [5:0] stop;
  } beat_t;

  turn_t next, current;
  beat_t reading, ordering, beat;
  logic has_next, has_current, has_data, is_last, ends_turn, turns_full, turns_empty;
  logic [QUEUE_BITS-1:0] turn_queue, answered;
  logic [63:0] turn_addr, turn_slot;
  logic [255:0] turn_completion;
  logic turn_is_stamped, was_answered;
  logic [6:0] writes_begun[QUEUES], writes_done[QUEUES];
  logic [QUEUES-1:0] is_broken;
  wire unused = &{1'b0, source};

  // The wide parts of a turn wait here, and not in each step on the way.
  ilkn_fifo #(.WIDTH(QUEUE_BITS + 385), .DEPTH(4)) turns (
    .clk, .rst, .push(take), .back({queue_id, stamped, slot_addr, addr, completion}),
    .full(turns_full), .pop(write_valid && write_ready && beat.ends_turn),
    .front({turn_queue, turn_is_stamped, turn_slot, turn_addr, turn_completion}),
    .empty(turns_empty)
  );

  assign ready = !has_next && !turns_full;
  assign active = !turns_empty;
  assign step = active && (!beat.valid || write_ready);
  assign has_data = current.stop != '0;
  assign is_last = current.stop <= 10'd32;
  assign ends_turn = !has_data || is_last && !current.completes;
  assign read_queue = current.queue_id;
  assign read_byte = current.source;
  assign answered = QUEUE_BITS'(write_response.queue_id);

  assign write_valid = beat.valid;
  assign write_beat.queue_id = 5'(turn_queue);
  assign write_beat.completion = beat.is_completion;
  assign write_beat.first = beat.is_first;
  assign write_beat.last = beat.is_last;
  assign write_beat.length = beat.length;
  assign write_beat.addr = beat.is_completion ? turn_slot : turn_addr;
  assign write_beat.strobes = !beat.is_completion ? ilkn::strobes(beat.first_byte, beat.stop) :
                              turn_is_stamped ? 32'hffffffff :
                              turn_slot[4] ? 32'hffff0000 : 32'h0000ffff;
  assign write_data = !beat.is_completion ? read_data :
                      turn_is_stamped ? turn_completion : {2{turn_completion[127:0]}};

  always_comb
    for (int i = 0; i < QUEUES; i++) busy[i] = writes_begun[i] != writes_done[i];

  always_ff @(posedge clk) begin
    freed <= step && has_current && ends_turn;
    freed_queue <= current.queue_id;
    freed_pointer <= current.source_end;

    if (step) begin
      beat <= ordering;
      ordering <= reading;
      reading.valid <= has_current;
      reading.is_completion <= !has_data;
      reading.is_first <= current.is_first || !has_data;
      reading.is_last <= is_last;
      reading.ends_turn <= ends_turn;
      reading.length <= has_data ? 4'((current.stop - 1'b1) >> 5) : 4'd0;
      reading.first_byte <= current.is_first ? current.first_byte : 5'd0;
      reading.stop <= is_last ? 6'(current.stop) : 6'd32;

      if (has_current && !ends_turn) begin
        current.source <= current.source + (POINTER_BITS + 2)'(32);
        current.stop <= is_last ? 10'd0 : current.stop - 10'd32;
        current.is_first <= 1'b0;
      end else begin
        has_current <= has_next;
        current <= next;
        has_next <= 1'b0;
      end
    end

    if (take) begin
      has_next <= 1'b1;
      next.queue_id <= queue_id;
      next.source <= source[POINTER_BITS+1:0] - (POINTER_BITS + 2)'(addr[4:0]);
      next.source_end <= source_end;
      next.first_byte <= addr[4:0];
      next.stop <= bytes == '0 ? 10'd0 : 10'(addr[4:0]) + bytes;
      next.is_first <= 1'b1;
      next.completes <= completes;
      writes_begun[queue_id] <= writes_begun[queue_id] + 7'(bytes != '0) + 7'(completes);
    end

    // The count of answers follows a cycle later, when the head has moved.
    if (was_answered) writes_done[completed_queue] <= writes_done[completed_queue] + 1'b1;
    was_answered <= write_done;
    completed_queue <= answered;
    completed <= write_done && write_response.completion && !write_response.failed &&
                 !is_broken[answered];
    fails <= QUEUES'(write_done && write_response.failed) << answered;
    is_broken <= is_broken | QUEUES'(write_done && write_response.failed) << answered;

    if (start) begin
      writes_begun[start_queue] <= '0;
      writes_done[start_queue] <= '0;
      is_broken[start_queue] <= 1'b0;
    end
    if (rst) {has_next, has_current, reading.valid, ordering.valid, beat.valid} <= '0;
  end
endmodule
