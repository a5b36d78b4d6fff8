// SPDX-License-Identifier: GPL-2.0
// Chooses the first request after the one that was served last.
module ilkn_round_robin #(
  parameter  int COUNT = 8,
  localparam int BITS = $clog2(COUNT)
) (
  input  logic [COUNT-1:0] requests,
  input  logic [BITS-1:0]  served,
  output logic [BITS-1:0]  chosen
);
  logic [COUNT-1:0] later, candidates;

  always_comb begin
    later = requests & (~(COUNT'(1)) << served);
    candidates = later != '0 ? later : requests;
    chosen = '0;
    for (int i = COUNT - 1; i >= 0; i--)
      if (candidates[i]) chosen = BITS'(i);
  end
endmodule
