// SPDX-License-Identifier: GPL-2.0
// The soft Interlaken core. All but its lanes is the burst interface, which
// Documentation/hardware/burst-interface.rst describes.
module ilkn_core #(
  parameter int LANES = 4,
  parameter int CALENDAR = 256
) (
  input  logic                               clk,
  input  logic                               rst,

  input  logic                               enable,
  input  ilkn::link_settings_t               settings,
  input  logic                               retrain,
  input  logic                               restart_measurements,
  input  logic                               forget_calendar,

  input  logic                               tx_valid,
  output logic                               tx_ready,
  input  ilkn::tx_beat_t                     tx_beat,
  input  logic [255:0]                       tx_data,
  output logic [1:0]                         tx_sent,
  input  logic [CALENDAR-1:0]                tx_calendar,

  output logic                               rx_valid,
  output ilkn::rx_beat_t                     rx_beat,
  output logic [511:0]                       rx_data,
  output logic                               rx_damage,
  output logic [CALENDAR-1:0]                rx_calendar,

  output ilkn::link_status_t                 status,
  output ilkn::link_errors_t                 errors,
  output logic [ilkn::LANE_FLAGS*LANES-1:0]  lane_flags,
  output logic [ilkn::LANE_EVENTS*LANES-1:0] lane_events,
  output logic [16*LANES-1:0]                lane_sync_spacings,
  output logic [16*LANES-1:0]                lane_skews,

  input  logic                               lane_tx_ready,
  output logic [67*LANES-1:0]                lane_tx_word,
  input  logic [LANES-1:0]                   lane_rx_valid,
  input  logic [67*LANES-1:0]                lane_rx_word
);
  // The datasheet asks for at least 128, so that the peer trains again too.
  localparam logic [7:0] SILENT_WORD_TIMES = 8'd160;

  logic [7:0] silence;
  logic receiver_off;
  logic [LANES-1:0] locked, arrived_valid, tx_polarity, rx_polarity;
  logic [67*LANES-1:0] encoded, sent, arrived;

  ilkn_tx #(.LANES(LANES), .CALENDAR(CALENDAR)) tx (
    .clk, .rst, .settings, .calendar(tx_calendar), .aligned(status.aligned), .lanes_ok(locked),
    .tx_valid, .tx_ready, .tx_beat, .tx_data, .tx_sent,
    .word_time(lane_tx_ready), .words(encoded)
  );

  ilkn_rx #(.LANES(LANES), .CALENDAR(CALENDAR)) rx (
    .clk, .rst(receiver_off), .settings, .restart_measurements, .forget_calendar,
    .in_valid(arrived_valid), .in_bits(arrived),
    .rx_valid, .rx_beat, .rx_data, .rx_damage, .calendar(rx_calendar), .status, .errors,
    .locked, .lane_flags, .lane_events, .lane_sync_spacings, .lane_skews
  );

  assign tx_polarity = LANES'(settings.tx_polarity);
  assign rx_polarity = LANES'(settings.rx_polarity);
  assign lane_tx_word = settings.loopback ? '0 : sent;

  always_ff @(posedge clk) begin
    arrived_valid <= settings.loopback ? {LANES{lane_tx_ready}} : lane_rx_valid;
    for (int i = 0; i < LANES; i++) begin
      arrived[67*i +: 67] <= (settings.loopback ? sent[67*i +: 67] : lane_rx_word[67*i +: 67]) ^
                             {67{rx_polarity[i]}};
      if (lane_tx_ready) sent[67*i +: 67] <= encoded[67*i +: 67] ^ {67{tx_polarity[i]}};
    end
    if (silence != '0) sent <= '0;

    receiver_off <= rst || !enable || retrain;
    if (rst || !enable || retrain) silence <= SILENT_WORD_TIMES;
    else if (lane_tx_ready && silence != '0) silence <= silence - 1'b1;
  end
endmodule
