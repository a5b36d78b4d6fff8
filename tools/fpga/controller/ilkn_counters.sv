// SPDX-License-Identifier: GPL-2.0
// 64-bit counters, COUNT in each of BLOCKS blocks of registers.
//
// Only their low bits are flip-flops. The rest is in RAM, which is brought up to date in turn,
// before the low bits can wrap twice, and for each read.
module ilkn_counters #(
  parameter  int BASE = 0,
  parameter  int BLOCKS = 1,
  parameter  int BLOCK_STRIDE = 0,
  parameter  int COUNT = 2,
  parameter  int STRIDE = 8,
  parameter  int STEP_BITS = 1,
  localparam int TOTAL = BLOCKS * COUNT
) (
  input  logic                       clk,
  input  logic                       reg_read,
  input  logic [31:0]                reg_addr,
  output logic [31:0]                reg_rdata,
  input  logic [BLOCKS-1:0]          clear,
  input  logic [STEP_BITS*TOTAL-1:0] steps
);
  localparam int INDEX_BITS = $clog2(TOTAL);
  // Even between reads that come as fast as they can, a counter gets its turn every 16 cycles.
  localparam int LOW_BITS = STEP_BITS + INDEX_BITS + 4;

  logic [LOW_BITS*TOTAL-1:0] lows;
  logic [63:0] totals[2**INDEX_BITS];
  logic [TOTAL-1:0] is_cleared;
  logic [INDEX_BITS-1:0] turn, index;
  logic [LOW_BITS-1:0] low;
  logic [63:0] old, total;
  logic loading, storing, is_wanted;

  assign total = {old[63:LOW_BITS] + (64 - LOW_BITS)'(low < old[LOW_BITS-1:0]), low};

  always_ff @(posedge clk) begin
    loading <= 1'b0;
    storing <= loading;
    if (loading) begin
      low <= lows[LOW_BITS*index +: LOW_BITS];
      old <= is_cleared[index] ? 64'd0 : totals[index];
    end else if (storing) begin
      totals[index] <= total;
      is_cleared[index] <= 1'b0;
      if (is_wanted) reg_rdata <= reg_addr[2] ? total[63:32] : total[31:0];
      else turn <= turn >= INDEX_BITS'(TOTAL - 1) ? '0 : turn + 1'b1;
    end else begin
      index <= turn;
      is_wanted <= 1'b0;
      loading <= 1'b1;
    end

    if (reg_read) begin
      reg_rdata <= '0;
      for (int i = 0; i < TOTAL; i++)
        if ((reg_addr & ~32'd4) == BASE + i / COUNT * BLOCK_STRIDE + i % COUNT * STRIDE) begin
          index <= INDEX_BITS'(i);
          is_wanted <= 1'b1;
          loading <= 1'b1;
          storing <= 1'b0;
        end
    end

    if (steps != '0)
      for (int i = 0; i < TOTAL; i++)
        lows[LOW_BITS*i +: LOW_BITS] <= lows[LOW_BITS*i +: LOW_BITS] +
                                        LOW_BITS'(steps[STEP_BITS*i +: STEP_BITS]);

    // Only a write or a reset clears, so no read is under way.
    if (clear != '0) begin
      {loading, storing} <= '0;
      if (&clear) turn <= '0;
      for (int i = 0; i < TOTAL; i++)
        if (clear[i/COUNT]) begin
          lows[LOW_BITS*i +: LOW_BITS] <= '0;
          is_cleared[i] <= 1'b1;
        end
    end
  end
endmodule
