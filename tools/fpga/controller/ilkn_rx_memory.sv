// SPDX-License-Identifier: GPL-2.0
// The words of all the receive FIFOs. Successive words are in eight banks, so that any eight in a
// row can be written in one cycle, and 32 bytes can be read from any byte on.
module ilkn_rx_memory #(
  parameter  int QUEUES = 8,
  parameter  int FIFO_BYTES = 32768,
  localparam int QUEUE_BITS = $clog2(QUEUES),
  localparam int WORD_BITS = $clog2(FIFO_BYTES / 8)
) (
  input  logic                  clk,

  input  logic                  rx_valid,
  input  logic [2:0]            rx_offset,
  input  logic [3:0]            rx_words,
  input  logic [511:0]          rx_data,
  // In the cycle after the beat
  input  logic                  store,
  input  logic [QUEUE_BITS-1:0] store_queue,
  input  logic [WORD_BITS-1:0]  store_word,

  // The data comes three steps later.
  input  logic                  step,
  input  logic [QUEUE_BITS-1:0] read_queue,
  input  logic [WORD_BITS+2:0]  read_byte,
  output logic [255:0]          read_data
);
  localparam int ROW_BITS = WORD_BITS - 3;

  logic [511:0] arrived, stored, bank_data;
  logic [2:0] offset, rotation;
  logic [3:0] words;
  logic [QUEUE_BITS-1:0] write_queue;
  logic [WORD_BITS-1:0] write_word;
  logic [7:0] enables, write_wraps, read_wraps;
  logic [5:0] bank_shift;
  logic [2:0] byte_shift;
  logic [311:0] in_order;
  logic [ROW_BITS-1:0] write_row, read_row;

  assign write_row = write_word[WORD_BITS-1:3];
  assign read_row = read_byte[WORD_BITS+2:6];
  // The banks before the first word's have their word in the next row.
  assign write_wraps = ~(8'hff << write_word[2:0]);
  assign read_wraps = ~(8'hff << read_byte[5:3]);

  for (genvar i = 0; i < 8; i++) begin : bank
    logic [63:0] ram[QUEUES*FIFO_BYTES/64];

    always_ff @(posedge clk) begin
      if (step) bank_data[64*i +: 64] <= ram[{read_queue, read_row + ROW_BITS'(read_wraps[i])}];
      if (enables[i])
        ram[{write_queue, write_row + ROW_BITS'(write_wraps[i])}] <=
            stored[{3'(i) + rotation, 6'd0} +: 64];
    end
  end

  function automatic logic [7:0] banks_of(input logic [2:0] first, input logic [3:0] count);
    logic [15:0] mask;
    mask = ~(16'hffff << count) << first;
    banks_of = mask[7:0] | mask[15:8];
  endfunction

  always_ff @(posedge clk) begin
    enables <= store ? banks_of(store_word[2:0], words) : 8'd0;
    if (store) begin
      stored <= arrived;
      rotation <= offset - store_word[2:0];
      write_queue <= store_queue;
      write_word <= store_word;
    end
    if (rx_valid) begin
      arrived <= rx_data;
      offset <= rx_offset;
      words <= rx_words;
    end

    if (step) begin
      read_data <= in_order[9'({byte_shift, 3'd0}) +: 256];
      for (int i = 0; i < 4; i++)
        in_order[64*i +: 64] <= bank_data[{bank_shift[5:3] + 3'(i), 6'd0} +: 64];
      in_order[311:256] <= bank_data[{bank_shift[5:3] + 3'd4, 6'd0} +: 56];
      byte_shift <= bank_shift[2:0];
      bank_shift <= read_byte[5:0];
    end
  end
endmodule
