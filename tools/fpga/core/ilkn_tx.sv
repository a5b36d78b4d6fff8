// SPDX-License-Identifier: GPL-2.0
// The transmitter, from bursts to a word for each physical lane.
module ilkn_tx #(
  parameter int LANES = 4,
  parameter int CALENDAR = 256
) (
  input  logic                 clk,
  input  logic                 rst,
  input  ilkn::link_settings_t settings,
  input  logic [CALENDAR-1:0]  calendar,
  input  logic                 aligned,
  input  logic [LANES-1:0]     lanes_ok,
  input  logic                 tx_valid,
  output logic                 tx_ready,
  input  ilkn::tx_beat_t       tx_beat,
  input  logic [255:0]         tx_data,
  output logic [1:0]           tx_sent,
  input  logic                 word_time,
  output logic [67*LANES-1:0]  words
);
  // The steps of ilkn_tx_lane, and the register in ilkn_core
  localparam int LANE_LATENCY = 5;

  logic [13:0] position;
  logic send_sync, send_state, send_skip, send_diagnostic, send_payload, step;
  logic [64*LANES-1:0] packed_words, filled_words, row;
  logic [LANES-1:0] packed_control, filled_control, row_control;
  logic [4*LANES-1:0] packed_eops;
  logic [1:0] filled_ends, row_ends;
  logic [24*LANES-1:0] row_fields;
  logic [2*LANE_LATENCY-1:0] leaving;
  logic [7:0] lane_map;
  wire unused = &{1'b0, settings, lane_map};

  assign lane_map = settings.tx_map;
  assign step = word_time && send_payload;

  ilkn_tx_gearbox #(.LANES(LANES)) gearbox (
    .clk, .rst, .step, .burst_short(settings.burst_short),
    .tx_valid, .tx_ready, .tx_beat, .tx_data,
    .words(packed_words), .control(packed_control), .eops(packed_eops)
  );

  ilkn_tx_control #(.LANES(LANES), .CALENDAR(CALENDAR)) control (
    .clk, .rst, .step,
    .calendar_words(settings.tx_calendar_words), .calendar, .all_xoff(!aligned),
    .in_words(packed_words), .in_control(packed_control), .in_eops(packed_eops),
    .out_words(filled_words), .out_control(filled_control), .out_ends(filled_ends)
  );

  ilkn_crc24 #(.LANES(LANES), .TAG_BITS(2)) crc24 (
    .clk, .rst, .step,
    .in_words(filled_words), .in_control(filled_control), .in_tag(filled_ends),
    .out_words(row), .out_control(row_control), .out_tag(row_ends), .out_fields(row_fields)
  );

  for (genvar physical = 0; physical < LANES; physical++) begin : lanes
    logic [63:0] payload;
    logic payload_is_control;

    always_comb begin
      payload = '0;
      payload_is_control = 1'b0;
      for (int i = 0; i < LANES; i++)
        if (lane_map[2*i +: 2] == 2'(physical)) begin
          payload = {row[64*i+24 +: 40], row_control[i] ? row_fields[24*i +: 24] : row[64*i +: 24]};
          payload_is_control = row_control[i];
        end
    end

    // Unlike seeds keep the lanes from sending the same bits.
    ilkn_tx_lane #(.SEED(58'h1b5ad4eceda1ce2 << physical)) lane (
      .clk, .rst, .step(word_time), .send_sync, .send_state, .send_skip, .send_diagnostic,
      .payload, .payload_is_control, .lane_ok(lanes_ok[physical]), .link_ok(aligned),
      .word(words[67*physical +: 67])
    );
  end

  always_ff @(posedge clk) begin
    tx_sent <= word_time ? leaving[2*LANE_LATENCY-1 -: 2] : 2'd0;
    if (word_time) begin
      leaving <= {leaving[2*LANE_LATENCY-3:0], send_payload ? row_ends : 2'd0};
      position <= send_diagnostic ? 14'd0 : position + 1'b1;
      {send_sync, send_state, send_skip} <= {send_diagnostic, send_sync, send_state};
      if (send_payload && position + 14'd2 >= settings.metaframe) begin
        send_payload <= 1'b0;
        send_diagnostic <= 1'b1;
      end else begin
        send_payload <= send_payload || send_skip;
        send_diagnostic <= 1'b0;
      end
    end
    if (rst) begin
      leaving <= '0;
      position <= '0;
      {send_sync, send_state, send_skip, send_payload, send_diagnostic} <= 5'b10000;
    end
  end
endmodule
