// SPDX-License-Identifier: GPL-2.0
// A small FIFO in distributed RAM, whose front is always visible.
module ilkn_fifo #(
  parameter int WIDTH = 8,
  parameter int DEPTH = 16  // a power of two
) (
  input  logic             clk,
  input  logic             rst,
  input  logic             push,  // not while it is full
  input  logic [WIDTH-1:0] back,
  output logic             full,
  input  logic             pop,   // not while it is empty
  output logic [WIDTH-1:0] front,
  output logic             empty
);
  localparam int BITS = $clog2(DEPTH);

  logic [WIDTH-1:0] entries[DEPTH];
  logic [BITS-1:0] write_at, read_at;

  assign front = entries[read_at];

  always_ff @(posedge clk) begin
    if (push) begin
      entries[write_at] <= back;
      write_at <= write_at + 1'b1;
    end
    if (pop) read_at <= read_at + 1'b1;
    if (push != pop) begin
      full <= push && write_at + 1'b1 == read_at;
      empty <= pop && read_at + 1'b1 == write_at;
    end
    if (rst) begin
      write_at <= '0;
      read_at <= '0;
      full <= 1'b0;
      empty <= 1'b1;
    end
  end
endmodule
