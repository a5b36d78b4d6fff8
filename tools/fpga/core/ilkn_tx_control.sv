// SPDX-License-Identifier: GPL-2.0
// Fills in the control words' EOP and calendar, and puts data in the wire's byte order.
module ilkn_tx_control #(
  parameter int LANES = 4,
  parameter int CALENDAR = 256
) (
  input  logic                clk,
  input  logic                rst,
  input  logic                step,
  input  logic [7:0]          calendar_words,
  input  logic [CALENDAR-1:0] calendar,
  input  logic                all_xoff,
  input  logic [64*LANES-1:0] in_words,
  input  logic [LANES-1:0]    in_control,
  input  logic [4*LANES-1:0]  in_eops,
  output logic [64*LANES-1:0] out_words,
  output logic [LANES-1:0]    out_control,
  // How many packets end in this row
  output logic [1:0]          out_ends
);
  localparam int INDEX_BITS = $clog2(CALENDAR / 16);

  logic [3:0] eop, next_eop;
  logic [INDEX_BITS-1:0] index, next_index, last_index;
  logic [64*LANES-1:0] words;
  logic [15:0] entries;
  logic [1:0] ends;

  // The bytes after the end of a packet are sent as 0.
  function automatic logic [63:0] valid_bits(input logic [3:0] field);
    if (field == ilkn::EOP_ERROR) valid_bits = '0;
    else if (field[2:0] == 3'd0) valid_bits = '1;
    else valid_bits = ~(64'hffffffffffffffff >> {field[2:0], 3'd0});
  endfunction

  always_comb begin
    next_eop = eop;
    next_index = index;
    ends = '0;
    for (int i = 0; i < LANES; i++) begin
      entries = ilkn::swap_entries(all_xoff ? 16'd0 : calendar[{next_index, 4'd0} +: 16]);
      if (in_control[i]) begin
        words[64*i +: 64] =
            in_words[64*i +: 64] | 64'(next_eop) << ilkn::EOP_BIT |
            64'(next_index == '0 && calendar_words != '0) << ilkn::RESET_CALENDAR_BIT |
            64'(entries) << ilkn::CALENDAR_BIT;
        ends += 2'(next_eop != '0);
        next_eop = '0;
        next_index = next_index >= last_index ? '0 : next_index + 1'b1;
      end else begin
        next_eop = in_eops[4*i +: 4];
        words[64*i +: 64] = ilkn::swap_bytes(in_words[64*i +: 64]) & valid_bits(next_eop);
      end
    end
  end

  always_ff @(posedge clk) begin
    last_index <= INDEX_BITS'(calendar_words - 8'd1);
    if (step) begin
      out_words <= words;
      out_control <= in_control;
      out_ends <= ends;
      eop <= next_eop;
      index <= next_index;
    end
    if (rst) begin
      out_ends <= '0;
      eop <= '0;
      index <= '0;
    end
  end
endmodule
