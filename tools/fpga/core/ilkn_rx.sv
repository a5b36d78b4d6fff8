// SPDX-License-Identifier: GPL-2.0
// The receiver, from each physical lane's bits to bursts.
module ilkn_rx #(
  parameter int LANES = 4,
  parameter int CALENDAR = 256
) (
  input  logic                               clk,
  input  logic                               rst,
  input  ilkn::link_settings_t               settings,
  input  logic                               restart_measurements,
  input  logic                               forget_calendar,
  input  logic [LANES-1:0]                   in_valid,
  input  logic [67*LANES-1:0]                in_bits,
  output logic                               rx_valid,
  output ilkn::rx_beat_t                     rx_beat,
  output logic [511:0]                       rx_data,
  output logic                               rx_damage,
  output logic [CALENDAR-1:0]                calendar,
  output ilkn::link_status_t                 status,
  output ilkn::link_errors_t                 errors,
  output logic [LANES-1:0]                   locked,
  output logic [ilkn::LANE_FLAGS*LANES-1:0]  lane_flags,
  output logic [ilkn::LANE_EVENTS*LANES-1:0] lane_events,
  output logic [16*LANES-1:0]                lane_sync_spacings,
  output logic [16*LANES-1:0]                lane_skews
);
  localparam int FLAGS = ilkn::LANE_FLAGS;
  localparam int EVENTS = ilkn::LANE_EVENTS;

  logic [13:0] metaframe;
  logic [LANES-1:0] lane_valid, lane_sync, good_diagnostic;
  logic [64*LANES-1:0] lane_words, row;
  logic [3*LANES-1:0] lane_kinds;
  logic [7*LANES-1:0] shifts;
  logic can_align, aligned, was_aligned, peer_ok, row_valid, row_illegal, row_unknown;
  logic [LANES-1:0] row_control, calendar_valid;
  logic [17*LANES-1:0] calendar_bits;
  logic [12:0] burst_words, distance, longest_burst, least_distance;
  logic distance_valid, has_distance, restart, burst_max_error, burst_short_error, control_error;
  logic [2:0] crc24_errors, calendar_errors;
  logic [7:0] calendar_words;
  wire unused = &{1'b0, settings};

  assign metaframe = settings.metaframe;

  for (genvar i = 0; i < LANES; i++) begin : lanes
    ilkn_rx_lane lane (
      .clk, .rst, .metaframe, .in_valid(in_valid[i]), .in_bits(in_bits[67*i +: 67]),
      .out_valid(lane_valid[i]), .out_word(lane_words[64*i +: 64]),
      .out_kind(lane_kinds[3*i +: 3]), .out_sync(lane_sync[i]), .shift(shifts[7*i +: 7]),
      .good_diagnostic(good_diagnostic[i]), .flags(lane_flags[FLAGS*i +: FLAGS]),
      .events(lane_events[EVENTS*i +: EVENTS]), .sync_spacing(lane_sync_spacings[16*i +: 16])
    );
    assign locked[i] = lane_flags[FLAGS*i+ilkn_hw::LANE_SCRAMBLER_LOCK_BIT];
  end

  ilkn_rx_skew #(.LANES(LANES)) skew (
    .clk, .rst, .metaframe, .valid(lane_valid), .sync(lane_sync), .locked, .shifts,
    .skews(lane_skews), .can_align
  );

  ilkn_rx_deskew #(.LANES(LANES)) deskew (
    .clk, .rst, .lane_map((2*LANES)'(settings.rx_map)), .can_align, .locked,
    .in_valid(lane_valid), .in_sync(lane_sync), .in_words(lane_words), .in_kinds(lane_kinds),
    .aligned, .out_valid(row_valid), .out_words(row), .out_control(row_control),
    .out_illegal(row_illegal), .out_unknown(row_unknown)
  );

  ilkn_rx_bursts #(.LANES(LANES)) bursts (
    .clk, .aligned, .burst_max(settings.burst_max), .step(row_valid && aligned),
    .in_words(row), .in_control(row_control), .in_illegal(row_illegal), .in_unknown(row_unknown),
    .rx_valid, .rx_beat, .rx_data, .rx_damage, .calendar_valid, .calendar_bits,
    .burst_words, .distance_valid, .distance, .crc24_errors, .burst_max_error, .control_error
  );

  ilkn_rx_calendar #(.LANES(LANES), .CALENDAR(CALENDAR)) peer_calendar (
    .clk, .forget(forget_calendar || rx_damage || !aligned), .restart_measurement(restart),
    .expected_words(settings.rx_calendar_words), .valid(calendar_valid), .bits(calendar_bits),
    .calendar, .measured_words(calendar_words), .errors(calendar_errors)
  );

  assign restart = rst || restart_measurements || aligned && !was_aligned;

  always_ff @(posedge clk) begin
    was_aligned <= aligned;

    for (int i = 0; i < LANES; i++)
      if (good_diagnostic[i]) peer_ok <= lane_flags[FLAGS*i+ilkn_hw::LANE_PEER_LINK_OK_BIT];
    if (locked == '0) peer_ok <= 1'b0;

    burst_short_error <= distance_valid && distance < 13'(settings.burst_short);
    if (rx_valid && rx_beat.last && burst_words > longest_burst) longest_burst <= burst_words;
    if (distance_valid && (!has_distance || distance < least_distance)) begin
      has_distance <= 1'b1;
      least_distance <= distance;
    end
    if (restart) begin
      longest_burst <= '0;
      least_distance <= '0;
      has_distance <= 1'b0;
    end
  end

  assign status.aligned = aligned;
  assign status.peer_ok = peer_ok;
  assign status.peer_calendar = calendar_words;
  assign status.peer_burst_max = {longest_burst, 3'd0};
  assign status.peer_burst_short = {least_distance, 2'd0, has_distance && least_distance == '0};

  assign errors.crc24 = crc24_errors;
  assign errors.burst_max = burst_max_error;
  assign errors.burst_short = burst_short_error;
  assign errors.control = control_error;
  assign errors.calendar = calendar_errors;
endmodule
