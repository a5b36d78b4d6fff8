// SPDX-License-Identifier: GPL-2.0
// Measures, in each metaframe, how far each lane's sync word trails that of the earliest lane.
module ilkn_rx_skew #(
  parameter int LANES = 4
) (
  input  logic                clk,
  input  logic                rst,
  input  logic [13:0]         metaframe,
  input  logic [LANES-1:0]    valid,
  input  logic [LANES-1:0]    sync,
  input  logic [LANES-1:0]    locked,
  input  logic [7*LANES-1:0]  shifts,
  output logic [16*LANES-1:0] skews,       // in words, rounded up
  // For one cycle: every lane's sync word has just come, and close enough to the others
  output logic                can_align
);
  typedef enum logic [2:0] {WAIT, COLLECT, FIND_EARLIEST, ROUND, JUDGE} state_t;

  state_t state;
  logic [LANES-1:0] earliest, seen;
  logic [15:0] words, half_metaframe;
  logic [16*LANES-1:0] delays;
  logic [6:0] most_shift, earliest_shift;
  logic are_close;

  assign half_metaframe = (16'(metaframe) + 1'b1) >> 1;

  // Of two words that end in the same cycle, the one with more bits after it came first.
  always_comb begin
    most_shift = '0;
    are_close = 1'b1;
    for (int i = 0; i < LANES; i++) begin
      if (earliest[i] && shifts[7*i +: 7] > most_shift) most_shift = shifts[7*i +: 7];
      if (skews[16*i +: 16] > 16'(ilkn::DESKEW) || skews[16*i +: 16] >= half_metaframe)
        are_close = 1'b0;
    end
  end

  always_ff @(posedge clk) begin
    can_align <= 1'b0;
    case (state)
      WAIT:
        if (sync != '0) begin
          earliest <= sync;
          seen <= sync;
          delays <= '0;
          words <= 16'd1;
          state <= COLLECT;
        end
      COLLECT: begin
        // Lanes may pause in different cycles, so time is counted on just one.
        if ((valid & earliest & -earliest) != '0) words <= words + 1'b1;
        seen <= seen | sync;
        for (int i = 0; i < LANES; i++)
          if (sync[i]) delays[16*i +: 16] <= words;
        if ((locked & ~(seen | sync)) == '0) state <= FIND_EARLIEST;
        // Then it began with a late lane, and the next sync word is the earliest.
        else if (words >= half_metaframe) state <= WAIT;
      end
      FIND_EARLIEST: begin
        earliest_shift <= most_shift;
        state <= ROUND;
      end
      ROUND: begin
        for (int i = 0; i < LANES; i++)
          skews[16*i +: 16] <= delays[16*i +: 16] +
                               16'(seen[i] && shifts[7*i +: 7] < earliest_shift);
        state <= JUDGE;
      end
      default: begin
        can_align <= &seen && are_close;
        state <= WAIT;
      end
    endcase
    if (rst || locked == '0) begin
      state <= WAIT;
      skews <= '0;
    end
  end
endmodule
