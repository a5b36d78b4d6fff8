// SPDX-License-Identifier: GPL-2.0
// The settings and the lane maps, and the commit that checks and applies them.
module ilkn_settings #(
  parameter int LANES = 4,
  parameter int FIFO_BYTES = 32768,
  parameter int CALENDAR = 256
) (
  input  logic                 clk,
  input  logic                 rst,
  input  logic                 reg_read,
  input  logic                 reg_write,
  input  logic [31:0]          reg_addr,
  input  logic [31:0]          reg_data,
  output logic [31:0]          reg_rdata,

  // The transmitter must rest meanwhile.
  output logic                 committing,
  input  logic                 tx_idle,
  output logic                 applied,
  output logic                 retrain,

  // Each request stays until calendars_done.
  output logic                 check_calendars,
  output logic                 load_calendars,
  input  logic                 calendars_done,
  input  logic                 calendars_bad,
  output logic [11:0]          tx_calendar_len,  // of the commit in progress
  output logic [11:0]          rx_calendar_len,

  output ilkn::link_settings_t link,
  output logic [1:0]           tx_mode,
  output logic [31:0]          xon_level,
  output logic [31:0]          xoff_level,
  output logic [16:0]          rate,
  output logic [20:0]          rate_depth,
  output logic                 ignore_peer_status
);
  // The settings that need no feature come first, and the lane maps last.
  localparam int SETTINGS = ilkn_hw::SET_RX_CALENDAR_LEN + 1;
  localparam int TX_MAP = 24;
  localparam int RX_MAP = TX_MAP + ilkn::MAX_LANES;
  localparam int VALUES = RX_MAP + ilkn::MAX_LANES;

  // Keep these functions out of the arms of ?: where one calls another. Debian 13's Verilator,
  // 5.032, drops the inner call there, or crashes.
  function automatic logic [31:0] least(input logic [31:0] which);
    case (which)
      ilkn_hw::SET_METAFRAME: least = 16;
      ilkn_hw::SET_BURST_MAX, ilkn_hw::SET_RATE_DEPTH: least = 64;
      ilkn_hw::SET_BURST_SHORT: least = 32;
      ilkn_hw::SET_XOFF_LEVEL: least = 8;
      ilkn_hw::SET_RATE: least = 1;
      ilkn_hw::SET_TX_LANES, ilkn_hw::SET_RX_LANES: least = LANES;
      default: least = 0;
    endcase
  endfunction

  function automatic logic [31:0] greatest(input logic [31:0] which);
    case (which)
      ilkn_hw::SET_METAFRAME: greatest = 8192;
      ilkn_hw::SET_BURST_MAX: greatest = 2048;
      ilkn_hw::SET_BURST_SHORT: greatest = 256;
      ilkn_hw::SET_TX_MODE: greatest = ilkn_hw::HW_MODE_PACKET_FINISH;
      ilkn_hw::SET_XON_LEVEL, ilkn_hw::SET_XOFF_LEVEL: greatest = FIFO_BYTES;
      ilkn_hw::SET_RATE: greatest = ilkn_hw::HW_RATE_FULL;
      ilkn_hw::SET_RATE_DEPTH: greatest = 1048576;
      ilkn_hw::SET_TX_LANES, ilkn_hw::SET_RX_LANES: greatest = LANES;
      ilkn_hw::SET_TX_POLARITY, ilkn_hw::SET_RX_POLARITY: greatest = 2 ** LANES - 1;
      ilkn_hw::SET_IGNORE_PEER_STATUS: greatest = 1;
      ilkn_hw::SET_LOOPBACK: greatest = ilkn_hw::HW_LOOPBACK_NEAR;
      ilkn_hw::SET_TX_CALENDAR_LEN, ilkn_hw::SET_RX_CALENDAR_LEN: greatest = CALENDAR;
      default: greatest = which >= TX_MAP ? LANES - 1 : 0;
    endcase
  endfunction

  function automatic logic [31:0] at_reset(input logic [31:0] which);
    case (which)
      ilkn_hw::SET_METAFRAME, ilkn_hw::SET_RATE_DEPTH: at_reset = 2048;
      ilkn_hw::SET_BURST_MAX: at_reset = 256;
      ilkn_hw::SET_XON_LEVEL: at_reset = FIFO_BYTES / 8;
      ilkn_hw::SET_XOFF_LEVEL: at_reset = FIFO_BYTES / 4;
      ilkn_hw::SET_RATE: at_reset = ilkn_hw::HW_RATE_FULL;
      default: at_reset = least(which);
    endcase
    if (which >= TX_MAP && which % ilkn::MAX_LANES < LANES) at_reset = which % ilkn::MAX_LANES;
  endfunction

  // The bits that a legal value can have. No others need flip-flops.
  function automatic logic [31:0] legal_bits(input logic [31:0] which);
    legal_bits = greatest(which);
    for (int i = 1; i < 32; i *= 2) legal_bits |= legal_bits >> i;
    case (which)
      ilkn_hw::SET_BURST_MAX: legal_bits &= ~32'd63;
      ilkn_hw::SET_BURST_SHORT, ilkn_hw::SET_XON_LEVEL, ilkn_hw::SET_XOFF_LEVEL:
        legal_bits &= ~32'd7;
      default: ;
    endcase
  endfunction

  function automatic logic retrains(input logic [31:0] which);
    retrains = which == ilkn_hw::SET_METAFRAME || which == ilkn_hw::SET_TX_POLARITY ||
               which == ilkn_hw::SET_RX_POLARITY || which == ilkn_hw::SET_LOOPBACK ||
               which >= TX_MAP;
  endfunction

  typedef enum logic [2:0] {IDLE, PAUSE, FETCH, CHECK, RELATE, CALENDARS, APPLY, LOAD} state_t;

  state_t state;
  logic [31:0] staged[VALUES];
  logic [32*VALUES-1:0] wanted, active;
  logic [4:0] index, addressed;
  logic [31:0] value, low, high, bits, reset_value;
  logic is_setting, is_map, is_staged, refused;
  logic [31:0] offset, lane_offset;
  logic [7:0] tx_calendar_words, rx_calendar_words;

  assign committing = state != IDLE;
  assign check_calendars = state == CALENDARS;
  assign load_calendars = state == LOAD;

  assign offset = reg_addr % ilkn_hw::SETTING_STRIDE;
  assign lane_offset = reg_addr % ilkn_hw::LANE_STRIDE;
  assign is_setting = ilkn::is_within(reg_addr, ilkn_hw::SETTING_BASE,
                                      SETTINGS * ilkn_hw::SETTING_STRIDE);
  assign is_map = ilkn::is_within(reg_addr, ilkn_hw::LANE_BASE, LANES * ilkn_hw::LANE_STRIDE) &&
                  (lane_offset == ilkn_hw::LANE_REG_TX_MAP ||
                   lane_offset == ilkn_hw::LANE_REG_RX_MAP);
  assign reset_value = at_reset(32'(addressed));

  always_ff @(posedge clk) begin
    is_staged <= is_map || is_setting && offset == ilkn_hw::SETTING_REG_STAGED;
    if (is_map)
      addressed <= 5'(lane_offset == ilkn_hw::LANE_REG_TX_MAP ? TX_MAP : RX_MAP) +
                   5'(reg_addr / ilkn_hw::LANE_STRIDE % ilkn::MAX_LANES);
    else
      addressed <= 5'(reg_addr / ilkn_hw::SETTING_STRIDE);

    if (rst || reg_write && is_staged && !committing)
      staged[addressed] <= rst ? reset_value : reg_data;

    if (reg_read) begin
      reg_rdata <= '0;
      if (is_staged)
        reg_rdata <= staged[addressed];
      else if (is_setting && offset == ilkn_hw::SETTING_REG_ACTIVE)
        reg_rdata <= active[{addressed, 5'd0} +: 32];
      else if (is_setting && offset == ilkn_hw::SETTING_REG_MIN)
        reg_rdata <= least(32'(addressed));
      else if (is_setting)
        reg_rdata <= greatest(32'(addressed));
      else if (reg_addr == ilkn_hw::REG_COMMIT)
        reg_rdata <= committing ? ilkn_hw::COMMIT_BUSY : refused ? ilkn_hw::COMMIT_REFUSED : 0;
    end
  end

  always_ff @(posedge clk) begin
    applied <= 1'b0;
    retrain <= 1'b0;
    case (state)
      IDLE:
        if (reg_write && reg_addr == ilkn_hw::REG_COMMIT && reg_data == ilkn_hw::COMMIT_BUSY) begin
          refused <= 1'b0;
          index <= '0;
          state <= PAUSE;
        end
      // The checks take long enough for the last burst to pass a loopback under its own settings.
      PAUSE: if (tx_idle) state <= FETCH;
      FETCH: begin
        value <= staged[index];
        low <= least(32'(index));
        high <= greatest(32'(index));
        bits <= legal_bits(32'(index));
        state <= CHECK;
      end
      CHECK: begin
        if (value < low || value > high || (value & ~bits) != '0) refused <= 1'b1;
        for (int i = 0; i < VALUES; i++)
          if (index == 5'(i)) begin
            if (least(i) == greatest(i)) wanted[32*i +: 32] <= least(i);
            else wanted[32*i +: 32] <= value & legal_bits(i);
          end
        index <= index + 1'b1;
        state <= index == 5'(VALUES - 1) ? RELATE : FETCH;
      end
      RELATE: begin
        if (wanted[32*ilkn_hw::SET_BURST_SHORT +: 32] > wanted[32*ilkn_hw::SET_BURST_MAX +: 32] ||
            wanted[32*ilkn_hw::SET_BURST_MAX +: 32] > wanted[32*ilkn_hw::SET_RATE_DEPTH +: 32] ||
            wanted[32*ilkn_hw::SET_XON_LEVEL +: 32] >= wanted[32*ilkn_hw::SET_XOFF_LEVEL +: 32])
          refused <= 1'b1;
        for (int i = 0; i < LANES; i++)
          for (int other = 0; other < i; other++)
            if (wanted[32*(TX_MAP+i) +: 32] == wanted[32*(TX_MAP+other) +: 32] ||
                wanted[32*(RX_MAP+i) +: 32] == wanted[32*(RX_MAP+other) +: 32])
              refused <= 1'b1;
        state <= CALENDARS;
      end
      CALENDARS:
        if (calendars_done) begin
          if (calendars_bad) refused <= 1'b1;
          state <= refused || calendars_bad ? IDLE : APPLY;
        end
      APPLY: begin
        for (int i = 0; i < VALUES; i++)
          if (retrains(i) && wanted[32*i +: 32] != active[32*i +: 32]) retrain <= 1'b1;
        active <= wanted;
        tx_calendar_words <= 8'((tx_calendar_len + 12'd15) >> 4);
        rx_calendar_words <= 8'((rx_calendar_len + 12'd15) >> 4);
        state <= LOAD;
      end
      default:
        if (calendars_done) begin
          applied <= 1'b1;
          state <= IDLE;
        end
    endcase

    if (rst) begin
      for (int i = 0; i < VALUES; i++) active[32*i +: 32] <= at_reset(i);
      {tx_calendar_words, rx_calendar_words} <= '0;
      refused <= 1'b0;
      state <= IDLE;
    end
  end

  assign tx_calendar_len = wanted[32*ilkn_hw::SET_TX_CALENDAR_LEN +: 12];
  assign rx_calendar_len = wanted[32*ilkn_hw::SET_RX_CALENDAR_LEN +: 12];

  assign tx_mode = active[32*ilkn_hw::SET_TX_MODE +: 2];
  assign xon_level = active[32*ilkn_hw::SET_XON_LEVEL +: 32];
  assign xoff_level = active[32*ilkn_hw::SET_XOFF_LEVEL +: 32];
  assign rate = active[32*ilkn_hw::SET_RATE +: 17];
  assign rate_depth = active[32*ilkn_hw::SET_RATE_DEPTH +: 21];
  assign ignore_peer_status = active[32*ilkn_hw::SET_IGNORE_PEER_STATUS];

  assign link.loopback = active[32*ilkn_hw::SET_LOOPBACK +: 32] == ilkn_hw::HW_LOOPBACK_NEAR;
  assign link.metaframe = active[32*ilkn_hw::SET_METAFRAME +: 14];
  assign link.burst_max = active[32*ilkn_hw::SET_BURST_MAX+3 +: 9];
  assign link.burst_short = active[32*ilkn_hw::SET_BURST_SHORT+3 +: 6];
  assign link.tx_polarity = active[32*ilkn_hw::SET_TX_POLARITY +: 4];
  assign link.rx_polarity = active[32*ilkn_hw::SET_RX_POLARITY +: 4];
  assign link.tx_map = {active[32*(TX_MAP+3) +: 2], active[32*(TX_MAP+2) +: 2],
                        active[32*(TX_MAP+1) +: 2], active[32*TX_MAP +: 2]};
  assign link.rx_map = {active[32*(RX_MAP+3) +: 2], active[32*(RX_MAP+2) +: 2],
                        active[32*(RX_MAP+1) +: 2], active[32*RX_MAP +: 2]};
  assign link.tx_calendar_words = tx_calendar_words;
  assign link.rx_calendar_words = rx_calendar_words;
endmodule
