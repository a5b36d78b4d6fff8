// SPDX-License-Identifier: GPL-2.0
// The CRC of one word, from a state of 0. To go on from another state, XOR that into the top of
// the word.
module ilkn_crc #(
  parameter int          WIDTH = 32,
  parameter logic [31:0] POLYNOMIAL = 32'h1edc6f41
) (
  input  logic [63:0]      word,
  output logic [WIDTH-1:0] crc
);
  // The bits of the word on which one bit of the CRC depends
  function automatic logic [63:0] taps(input logic [4:0] index);
    logic [31:0] remainder;
    remainder = POLYNOMIAL;
    for (int i = 0; i < 64; i++) begin
      taps[i] = remainder[index];
      remainder = (remainder << 1) ^ (remainder[WIDTH-1] ? POLYNOMIAL : 32'd0);
    end
  endfunction

  for (genvar i = 0; i < WIDTH; i++) begin : bits
    localparam logic [63:0] TAPS = taps(5'(i));
    assign crc[i] = ^(word & TAPS);
  end
endmodule
