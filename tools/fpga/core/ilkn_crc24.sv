// SPDX-License-Identifier: GPL-2.0
// Works out the CRC24 field for every control word of a row, which is one word from each lane.
// A CRC is linear, so the words' own shares are taken in one step and chained in the next.
module ilkn_crc24 #(
  parameter int LANES = 4,
  parameter int TAG_BITS = 1
) (
  input  logic                clk,
  input  logic                rst,  // zeroes the tags on their way
  input  logic                step,
  input  logic [64*LANES-1:0] in_words,
  input  logic [LANES-1:0]    in_control,
  input  logic [TAG_BITS-1:0] in_tag,
  // The same, two steps later
  output logic [64*LANES-1:0] out_words,
  output logic [LANES-1:0]    out_control,
  output logic [TAG_BITS-1:0] out_tag,
  output logic [24*LANES-1:0] out_fields
);
  localparam logic [31:0] POLYNOMIAL = 32'h328b63;

  logic [64*LANES-1:0] words;
  logic [LANES-1:0] control;
  logic [TAG_BITS-1:0] tag;
  logic [23:0] state;

  for (genvar i = 0; i < LANES; i++) begin : lane
    logic [23:0] next_share, share, state_in, carried, state_out;

    ilkn_crc #(.WIDTH(24), .POLYNOMIAL(POLYNOMIAL)) of_word (
      .word({in_words[64*i+24 +: 40], in_control[i] ? 24'd0 : in_words[64*i +: 24]}),
      .crc(next_share)
    );
    ilkn_crc #(.WIDTH(24), .POLYNOMIAL(POLYNOMIAL)) of_state (
      .word({state_in, 40'd0}), .crc(carried)
    );

    if (i == 0) begin : first
      assign state_in = state;
    end else begin : later
      assign state_in = lane[i-1].state_out;
    end
    assign state_out = control[i] ? 24'hffffff : carried ^ share;

    always_ff @(posedge clk)
      if (step) begin
        share <= next_share;
        out_fields[24*i +: 24] <= ~(carried ^ share);
      end
  end

  always_ff @(posedge clk) begin
    if (step) begin
      out_words <= words;
      out_control <= control;
      out_tag <= tag;
      words <= in_words;
      control <= in_control;
      tag <= in_tag;
      state <= lane[LANES-1].state_out;
    end
    if (rst) begin
      tag <= '0;
      out_tag <= '0;
    end
  end
endmodule
