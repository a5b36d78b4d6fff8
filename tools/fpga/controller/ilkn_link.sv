// SPDX-License-Identifier: GPL-2.0
// The link's control, status and events, and the registers of its lanes and counters.
module ilkn_link #(
  parameter int LANES = 4
) (
  input  logic                               clk,
  input  logic                               rst,
  input  logic                               reg_read,
  input  logic                               reg_write,
  input  logic [31:0]                        reg_addr,
  input  logic [31:0]                        reg_data,
  output logic [31:0]                        reg_rdata,

  input  logic                               ignore_peer_status,
  input  logic                               link_xoff,
  output logic                               enable,
  output logic                               link_up,
  output logic                               link_event,
  output logic                               alignment_lost,

  input  ilkn::link_status_t                 status,
  input  ilkn::link_errors_t                 errors,
  input  logic [ilkn::LANE_FLAGS*LANES-1:0]  lane_flags,
  input  logic [ilkn::LANE_EVENTS*LANES-1:0] lane_events,
  input  logic [16*LANES-1:0]                lane_sync_spacings,
  input  logic [16*LANES-1:0]                lane_skews,

  // Each of these is counted.
  input  logic                               tx_burst,
  input  logic                               rx_burst,
  input  logic                               sop_error,
  input  logic                               eop_error,
  input  logic                               unclaimed_burst,
  input  logic                               overflow
);
  localparam int COUNTERS = ilkn_hw::LINK_OVERFLOWS + 1;

  logic [15:0] changes, changes_seen;
  logic is_up, is_armed, aligned, peer_ok;
  logic [3*COUNTERS-1:0] steps;
  logic [31:0] own_rdata, link_rdata, lane_rdata;

  assign is_up = status.aligned && (status.peer_ok || ignore_peer_status);
  assign reg_rdata = own_rdata | link_rdata | lane_rdata;

  always_ff @(posedge clk) begin
    link_up <= is_up;
    aligned <= status.aligned;
    peer_ok <= status.peer_ok;
    alignment_lost <= aligned && !status.aligned;
    if (is_up != link_up) changes <= changes + 1'b1;

    link_event <= is_armed && changes != changes_seen;
    if (changes != changes_seen) is_armed <= 1'b0;

    if (reg_write && reg_addr == ilkn_hw::REG_LINK_ARM) begin
      is_armed <= 1'b1;
      changes_seen <= reg_data[ilkn_hw::LINK_CHANGES_BIT +: 16];
    end
    if (reg_write && reg_addr == ilkn_hw::REG_LINK_CONTROL &&
        (reg_data & ~ilkn_hw::LINK_ENABLE) == 0)
      enable <= reg_data[ilkn_hw::LINK_ENABLE_BIT];

    if (reg_read) begin
      case (reg_addr)
        ilkn_hw::REG_LINK_CONTROL: own_rdata <= enable ? ilkn_hw::LINK_ENABLE : 0;
        ilkn_hw::REG_LINK_STATUS:
          own_rdata <= 32'(changes) << ilkn_hw::LINK_CHANGES_BIT |
                       (link_up ? ilkn_hw::LINK_UP : 0) | (aligned ? ilkn_hw::LINK_ALIGNED : 0) |
                       (peer_ok ? ilkn_hw::LINK_PEER_OK : 0) | (link_xoff ? ilkn_hw::LINK_XOFF : 0);
        ilkn_hw::REG_PEER_CALENDAR: own_rdata <= 32'(status.peer_calendar);
        ilkn_hw::REG_PEER_BURST_MAX: own_rdata <= 32'(status.peer_burst_max);
        ilkn_hw::REG_PEER_BURST_SHORT: own_rdata <= 32'(status.peer_burst_short);
        default: own_rdata <= '0;
      endcase
      for (int i = 0; i < LANES; i++)
        case (reg_addr)
          ilkn_hw::LANE_BASE + i * ilkn_hw::LANE_STRIDE + ilkn_hw::LANE_REG_STATUS:
            own_rdata <= 32'(lane_flags[ilkn::LANE_FLAGS*i +: ilkn::LANE_FLAGS]);
          ilkn_hw::LANE_BASE + i * ilkn_hw::LANE_STRIDE + ilkn_hw::LANE_REG_SYNC_SPACING:
            own_rdata <= 32'(lane_sync_spacings[16*i +: 16]);
          ilkn_hw::LANE_BASE + i * ilkn_hw::LANE_STRIDE + ilkn_hw::LANE_REG_SKEW:
            own_rdata <= 32'(lane_skews[16*i +: 16]);
          default: ;
        endcase
    end

    steps <= '0;
    steps[3*ilkn_hw::LINK_TX_BURSTS] <= tx_burst;
    steps[3*ilkn_hw::LINK_RX_BURSTS] <= rx_burst;
    steps[3*ilkn_hw::LINK_ALIGNMENT_LOSSES] <= alignment_lost;
    steps[3*ilkn_hw::LINK_CRC24_ERRORS +: 3] <= errors.crc24;
    steps[3*ilkn_hw::LINK_BURST_MAX_ERRORS] <= errors.burst_max;
    steps[3*ilkn_hw::LINK_BURST_SHORT_ERRORS] <= errors.burst_short;
    steps[3*ilkn_hw::LINK_CONTROL_ERRORS] <= errors.control;
    steps[3*ilkn_hw::LINK_SOP_ERRORS] <= sop_error;
    steps[3*ilkn_hw::LINK_EOP_ERRORS] <= eop_error;
    steps[3*ilkn_hw::LINK_CALENDAR_ERRORS +: 3] <= errors.calendar;
    steps[3*ilkn_hw::LINK_UNCLAIMED_BURSTS] <= unclaimed_burst;
    steps[3*ilkn_hw::LINK_OVERFLOWS] <= overflow;

    if (rst) begin
      enable <= 1'b0;
      is_armed <= 1'b0;
      changes <= '0;
    end
  end

  ilkn_counters #(
    .BASE(ilkn_hw::LINK_COUNTER_BASE), .COUNT(COUNTERS), .STRIDE(ilkn_hw::COUNTER_STRIDE),
    .STEP_BITS(3)
  ) link_counters (.clk, .reg_read, .reg_addr, .reg_rdata(link_rdata), .clear(rst), .steps);

  ilkn_counters #(
    .BASE(ilkn_hw::LANE_BASE + ilkn_hw::LANE_COUNTER_BASE), .BLOCKS(LANES),
    .BLOCK_STRIDE(ilkn_hw::LANE_STRIDE), .COUNT(ilkn::LANE_EVENTS), .STRIDE(ilkn_hw::COUNTER_STRIDE)
  ) lane_counters (
    .clk, .reg_read, .reg_addr, .reg_rdata(lane_rdata), .clear({LANES{rst}}), .steps(lane_events)
  );
endmodule
