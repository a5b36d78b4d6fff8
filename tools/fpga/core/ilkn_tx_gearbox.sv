// SPDX-License-Identifier: GPL-2.0
// Packs bursts into rows, with a Burst word before each, and Idle words where there is nothing to
// send or BurstShort asks for them. A burst may start on any lane.
module ilkn_tx_gearbox #(
  parameter int LANES = 4
) (
  input  logic                clk,
  input  logic                rst,
  input  logic                step,
  input  logic [5:0]          burst_short,
  input  logic                tx_valid,
  output logic                tx_ready,
  input  ilkn::tx_beat_t      tx_beat,
  input  logic [255:0]        tx_data,
  // The control words still lack their EOP, calendar and CRC24.
  output logic [64*LANES-1:0] words,
  output logic [LANES-1:0]    control,
  // For a packet's last data word, the EOP field that must follow it
  output logic [4*LANES-1:0]  eops
);
  // A beat is taken while less than a row is held, so at most four words are left over.
  localparam int SLOTS = LANES + 4;

  logic [255:0] held_words;
  logic [3:0] held_control;
  logic [15:0] held_eops;
  logic [2:0] held;
  logic in_burst;
  // Words since the last Burst word; it stops once it is past any BurstShort.
  logic [5:0] distance;

  logic has_room, taking;
  logic [2:0] beat_words;
  logic [3:0] data_start, filled, eop;
  logic [63:0] burst_word;
  logic [64*SLOTS-1:0] slot_words;
  logic [SLOTS-1:0] slot_control;
  logic [4*SLOTS-1:0] slot_eops;

  assign has_room = held < 3'(LANES) && (in_burst || distance >= burst_short);
  assign tx_ready = step && has_room;

  always_comb begin
    taking = tx_valid && has_room;
    beat_words = taking ? 3'((tx_beat.bytes + 6'd7) >> 3) : 3'd0;
    data_start = 4'(held) + 4'(taking && !in_burst);
    filled = data_start + 4'(beat_words);
    eop = !tx_beat.eop ? 4'd0 : tx_beat.error ? ilkn::EOP_ERROR : {1'b1, 3'(tx_beat.bytes)};
    burst_word = 64'd1 << ilkn::CONTROL_BIT | 64'd1 << ilkn::BURST_BIT |
                 64'(tx_beat.sop) << ilkn::SOP_BIT | 64'(tx_beat.channel) << ilkn::CHANNEL_BIT;

    for (int i = 0; i < SLOTS; i++) begin
      slot_control[i] = 1'b1;
      slot_eops[4*i +: 4] = 4'd0;
      if (i < 4 && 4'(i) < 4'(held)) begin
        slot_words[64*i +: 64] = held_words[64*(i%4) +: 64];
        slot_control[i] = held_control[i%4];
        slot_eops[4*i +: 4] = held_eops[4*(i%4) +: 4];
      end else if (i < LANES && 4'(i) < data_start) begin
        slot_words[64*i +: 64] = burst_word;
      end else if (4'(i) < filled) begin
        slot_words[64*i +: 64] = tx_data[{2'(i) - data_start[1:0], 6'd0} +: 64];
        slot_control[i] = 1'b0;
        if (4'(i + 1) == filled) slot_eops[4*i +: 4] = eop;
      end else begin
        slot_words[64*i +: 64] = 64'd1 << ilkn::CONTROL_BIT;
      end
    end
  end

  always_ff @(posedge clk) begin
    if (step) begin
      {held_words, words} <= slot_words;
      {held_control, control} <= slot_control;
      {held_eops, eops} <= slot_eops;
      held <= filled > 4'(LANES) ? 3'(filled - 4'(LANES)) : 3'd0;
      // If a beat is late, Idle words end the burst, and the rest becomes a burst of its own.
      if (held < 3'(LANES)) in_burst <= taking && !tx_beat.last;
      if (taking && !in_burst)
        distance <= (filled < 4'(LANES) ? 6'(LANES) : 6'(filled)) - 6'(data_start);
      else if (!distance[5])
        distance <= distance + (filled < 4'(LANES) ? 6'(LANES) : 6'(filled)) - 6'(held);
    end
    if (rst) begin
      held <= '0;
      in_burst <= 1'b0;
      distance <= '0;
      control <= '1;
    end
  end
endmodule
