// SPDX-License-Identifier: GPL-2.0
// The registers of identity and capabilities, the scratch register and the clock.
module ilkn_identity #(
  parameter int LANES = 4,
  parameter int LANE_RATE = 10312500,
  parameter int QUEUES = 8,
  parameter int VECTORS = 8,
  parameter int FIFO_BYTES = 32768,
  parameter int CALENDAR = 256,
  parameter int XOFF_DELAY = 256,
  parameter int PERIOD_BITS = 5
) (
  input  logic                    clk,
  input  logic                    rst,
  input  logic                    reg_read,
  input  logic                    reg_write,
  input  logic [31:0]             reg_addr,
  input  logic [31:0]             reg_data,
  output logic [31:0]             reg_rdata,
  input  logic [PERIOD_BITS+15:0] period,
  // Whole nanoseconds: in this cycle, and since the reset
  output logic [PERIOD_BITS:0]    elapsed,
  output logic [63:0]             now
);
  logic [31:0] scratch;
  logic [15:0] fraction;

  always_ff @(posedge clk) begin
    {elapsed, fraction} <= {1'b0, period} + (PERIOD_BITS + 17)'(fraction);
    now <= now + 64'(elapsed);
    if (rst) now <= '0;

    if (rst || reg_write && reg_addr == ilkn_hw::REG_SCRATCH) scratch <= reg_data;

    if (reg_read)
      case (reg_addr)
        ilkn_hw::REG_ID: reg_rdata <= ilkn_hw::ID_MAGIC;
        ilkn_hw::REG_VERSION: reg_rdata <= ilkn_hw::THIS_MAJOR << ilkn_hw::VERSION_MAJOR_BIT |
                                           ilkn_hw::THIS_MINOR << ilkn_hw::VERSION_MINOR_BIT;
        ilkn_hw::REG_SCRATCH: reg_rdata <= scratch;
        ilkn_hw::REG_CLOCK: reg_rdata <= now[31:0];
        ilkn_hw::REG_CLOCK + 4: reg_rdata <= now[63:32];
        ilkn_hw::REG_CAP_FEATURES: reg_rdata <= ilkn_hw::FEATURE_COALESCE | ilkn_hw::FEATURE_CLOCK |
                                                ilkn_hw::FEATURE_RX_STAMP;
        ilkn_hw::REG_CAP_LANES: reg_rdata <= LANES;
        ilkn_hw::REG_CAP_LANE_RATE: reg_rdata <= LANE_RATE;
        ilkn_hw::REG_CAP_CHANNELS: reg_rdata <= ilkn::CHANNELS;
        ilkn_hw::REG_CAP_QUEUES: reg_rdata <= QUEUES;
        ilkn_hw::REG_CAP_VECTORS: reg_rdata <= VECTORS;
        ilkn_hw::REG_CAP_FIFO: reg_rdata <= FIFO_BYTES;
        ilkn_hw::REG_CAP_CALENDAR: reg_rdata <= CALENDAR;
        ilkn_hw::REG_CAP_XOFF_DELAY: reg_rdata <= XOFF_DELAY;
        ilkn_hw::REG_CAP_DESKEW: reg_rdata <= ilkn::DESKEW;
        default: reg_rdata <= '0;
      endcase
  end
endmodule
