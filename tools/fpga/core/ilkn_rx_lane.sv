// SPDX-License-Identifier: GPL-2.0
// One receive lane: scrambler lock, descrambling, CRC32 and the peer's status bits.
module ilkn_rx_lane (
  input  logic                         clk,
  input  logic                         rst,
  input  logic [13:0]                  metaframe,
  input  logic                         in_valid,
  input  logic [66:0]                  in_bits,
  output logic                         out_valid,
  output logic [63:0]                  out_word,
  output logic [2:0]                   out_kind,
  output logic                         out_sync,  // a metaframe starts, under scrambler lock
  output logic [6:0]                   shift,
  output logic                         good_diagnostic,
  output logic [ilkn::LANE_FLAGS-1:0]  flags,
  output logic [ilkn::LANE_EVENTS-1:0] events,
  output logic [15:0]                  sync_spacing
);
  logic has_signal, word_lock, word_lock_lost, framing_error;
  logic cut_valid;
  logic [1:0] cut_framing;
  logic [63:0] cut_payload;

  ilkn_rx_word_lock aligner (
    .clk, .rst, .in_valid, .in_bits,
    .out_valid(cut_valid), .out_framing(cut_framing), .out_payload(cut_payload),
    .shift, .has_signal, .locked(word_lock), .lock_lost(word_lock_lost), .framing_error
  );

  // ---- Step 1: look for the sync word ----

  logic valid, has_sync_bits;
  logic [1:0] framing;
  logic [63:0] payload;

  always_ff @(posedge clk) begin
    valid <= cut_valid;
    framing <= cut_framing;
    payload <= cut_payload;
    has_sync_bits <= cut_payload == ilkn::SYNC_WORD;
  end

  // ---- Step 2: follow the metaframes, and descramble ----

  logic locked, lock_lost, sync_seen, inverted_sync_seen, sync_error, state_error;
  logic [13:0] position;
  logic [15:0] since_sync;
  logic [1:0] good_syncs, bad_syncs, bad_states;
  logic [57:0] scrambler;
  logic is_sync, at_sync, at_state, at_diagnostic, state_matches;

  logic plain_valid, plain_at_sync, plain_at_state, plain_at_diagnostic;
  logic [1:0] plain_framing;
  logic [63:0] plain;

  assign is_sync = has_sync_bits && framing == ilkn::FRAMING_CONTROL;
  assign at_sync = locked ? position == 14'd0 : is_sync;
  assign at_state = position == 14'd1 && !at_sync;
  assign at_diagnostic = position + 1'b1 == metaframe && !at_sync;
  assign state_matches = payload == {ilkn::STATE_TYPE, scrambler};

  always_ff @(posedge clk) begin
    plain_valid <= valid;
    sync_error <= 1'b0;
    state_error <= 1'b0;
    lock_lost <= 1'b0;

    if (valid) begin
      plain_framing <= framing;
      plain_at_sync <= at_sync;
      plain_at_state <= at_state;
      plain_at_diagnostic <= at_diagnostic;
      position <= at_sync ? 14'd1 : at_diagnostic ? 14'd0 : position + 1'b1;

      if (at_sync) begin
        plain <= payload;
      end else if (at_state) begin
        plain <= {payload[63:58], 58'd0};
        if (!locked) scrambler <= payload[57:0];
      end else begin
        plain <= payload ^ ilkn::scrambler_output(scrambler);
        scrambler <= ilkn::scrambler_next(scrambler);
      end

      if (!(&since_sync)) since_sync <= since_sync + 1'b1;
      if (is_sync) begin
        if (sync_seen) sync_spacing <= since_sync;
        sync_seen <= 1'b1;
        since_sync <= 16'd1;
      end
      // A lane of the wrong polarity inverts bit 66 too, so only its framing is wrong.
      if (has_sync_bits && framing == ilkn::FRAMING_DATA) inverted_sync_seen <= 1'b1;

      if (!locked) begin
        bad_syncs <= '0;
        bad_states <= '0;
        if (position == 14'd0) good_syncs <= is_sync ? good_syncs + 1'b1 : 2'd0;
        else if (is_sync) good_syncs <= 2'd1;
        locked <= position == 14'd0 && is_sync && good_syncs == 2'd3;
      end else begin
        if (at_sync) bad_syncs <= is_sync ? 2'd0 : bad_syncs + 1'b1;
        if (at_state) bad_states <= state_matches ? 2'd0 : bad_states + 1'b1;
        sync_error <= at_sync && !is_sync;
        state_error <= at_state && !state_matches;
        if (at_sync && !is_sync && bad_syncs == 2'd3 ||
            at_state && !state_matches && bad_states == 2'd2) begin
          locked <= 1'b0;
          lock_lost <= 1'b1;
        end
      end
    end

    if (!word_lock) begin
      lock_lost <= locked && word_lock_lost;
      locked <= 1'b0;
      position <= '0;
      good_syncs <= '0;
      sync_seen <= 1'b0;
      inverted_sync_seen <= 1'b0;
      sync_spacing <= '0;
    end
  end

  // ---- Step 3: check the metaframe, and say what each word is ----

  logic [31:0] crc, next_crc, crc_sent;
  logic is_skip, crc_due, crc_error, skipped;
  logic [1:0] status_bits, peer_ok, peer_faults;  // lane, link

  ilkn_crc crc32 (
    .word({plain[63:32] ^ (plain_at_sync ? 32'hffffffff : crc),
           plain_at_diagnostic ? 32'd0 : plain[31:0]}),
    .crc(next_crc)
  );

  assign is_skip = plain_framing == ilkn::FRAMING_CONTROL &&
                   plain[63:58] == 6'(ilkn::SKIP_WORD >> 58) &&
                   !(plain_at_sync || plain_at_state || plain_at_diagnostic);
  assign crc_sent = out_word[31:0];
  assign status_bits = out_word[33:32];

  always_ff @(posedge clk) begin
    good_diagnostic <= crc_due && crc_sent == ~crc;
    crc_error <= crc_due && crc_sent != ~crc;
    peer_faults <= '0;
    if (crc_due && crc_sent == ~crc) begin
      peer_ok <= status_bits;
      peer_faults <= peer_ok & ~status_bits;
    end
    if (!locked) peer_ok <= '0;

    out_valid <= plain_valid;
    out_sync <= plain_valid && plain_at_sync && locked;
    crc_due <= plain_valid && plain_at_diagnostic && locked;
    skipped <= plain_valid && is_skip && locked;
    if (plain_valid) begin
      crc <= next_crc;
      out_word <= plain;
      if (plain_framing[0] == plain_framing[1]) out_kind <= ilkn::WORD_ILLEGAL;
      else if (plain_at_sync || plain_at_state || plain_at_diagnostic || is_skip)
        out_kind <= ilkn::WORD_METAFRAME;
      else if (plain_framing == ilkn::FRAMING_DATA) out_kind <= ilkn::WORD_DATA;
      else out_kind <= plain[ilkn::CONTROL_BIT] ? ilkn::WORD_CONTROL : ilkn::WORD_UNKNOWN;
    end
  end

  assign flags[ilkn_hw::LANE_SIGNAL_BIT] = has_signal;
  assign flags[ilkn_hw::LANE_WORD_LOCK_BIT] = word_lock;
  assign flags[ilkn_hw::LANE_SCRAMBLER_LOCK_BIT] = locked;
  assign flags[ilkn_hw::LANE_SYNC_SEEN_BIT] = sync_seen;
  assign flags[ilkn_hw::LANE_INVERTED_SYNC_SEEN_BIT] = inverted_sync_seen;
  assign flags[ilkn_hw::LANE_PEER_LANE_OK_BIT] = peer_ok[1];
  assign flags[ilkn_hw::LANE_PEER_LINK_OK_BIT] = peer_ok[0];

  assign events[ilkn_hw::LANE_WORD_LOCK_LOSSES] = word_lock_lost;
  assign events[ilkn_hw::LANE_SCRAMBLER_LOCK_LOSSES] = lock_lost;
  assign events[ilkn_hw::LANE_FRAMING_ERRORS] = framing_error;
  assign events[ilkn_hw::LANE_SYNC_ERRORS] = sync_error;
  assign events[ilkn_hw::LANE_SCRAMBLER_ERRORS] = state_error;
  assign events[ilkn_hw::LANE_CRC32_ERRORS] = crc_error;
  assign events[ilkn_hw::LANE_SKIP_WORDS] = skipped;
  assign events[ilkn_hw::LANE_PEER_LANE_FAULTS] = peer_faults[1];
  assign events[ilkn_hw::LANE_PEER_LINK_FAULTS] = peer_faults[0];
endmodule
