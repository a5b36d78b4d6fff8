// SPDX-License-Identifier: GPL-2.0
// Checks the control words, and turns rows into beats.
//
// A row can hold the end of one burst and the start of the next, but a beat belongs to one burst.
// So the words after a Burst word wait for a step, and go in one beat with those of the next row.
// That needs at most one Burst word in a row, which the least BurstShort ensures.
module ilkn_rx_bursts #(
  parameter int LANES = 4
) (
  input  logic                clk,
  input  logic                aligned,
  input  logic [8:0]          burst_max,
  input  logic                step,
  input  logic [64*LANES-1:0] in_words,
  input  logic [LANES-1:0]    in_control,
  input  logic                in_illegal,
  input  logic                in_unknown,

  output logic                rx_valid,
  output ilkn::rx_beat_t      rx_beat,
  output logic [511:0]        rx_data,
  output logic                rx_damage,

  // The good control words of the row, each with Reset Calendar and its 16 entries
  output logic [LANES-1:0]    calendar_valid,
  output logic [17*LANES-1:0] calendar_bits,
  // With a burst's last beat
  output logic [12:0]         burst_words,
  output logic                distance_valid,
  output logic [12:0]         distance,  // in words, between two Burst words
  output logic [2:0]          crc24_errors,
  output logic                burst_max_error,
  output logic                control_error
);
  localparam logic [12:0] LEAST_DISTANCE = 13'd4;
  // Counts stop here, which is far beyond any BurstMax.
  localparam int LIMIT_BIT = 12;

  typedef enum logic [1:0] {DISCARDING, IDLE, IN_BURST} phase_t;

  // ---- Check each CRC24 ----

  logic [64*LANES-1:0] summed_words, row;
  logic [LANES-1:0] summed_control, control, bad_crc;
  logic [24*LANES-1:0] fields;
  logic [2:0] summed_tag;
  logic is_fresh, illegal, unknown;

  ilkn_crc24 #(.LANES(LANES), .TAG_BITS(3)) crc24 (
    .clk, .rst(!aligned), .step,
    .in_words, .in_control, .in_tag({1'b1, in_illegal, in_unknown}),
    .out_words(summed_words), .out_control(summed_control), .out_tag(summed_tag),
    .out_fields(fields)
  );

  // ---- Find the bursts in the row ----

  phase_t phase, next_phase;
  // The CRC24 has missed words, so the next control word cannot be checked.
  logic is_blind;
  logic misplaced, starts, starts_twice, ends_at_once, too_close, is_garbled, is_bad;
  logic [2:0] tail_words, head_words, start_at, burst_gap;
  logic [3:0] eop, tail_eop, head_eop;
  logic [7:0] head_channel;
  logic head_sop;
  logic has_distance;
  logic [12:0] since_start, this_distance;

  always_comb begin
    next_phase = phase;
    {misplaced, starts, starts_twice, ends_at_once} = '0;
    {head_words, start_at, burst_gap, head_eop, head_channel, head_sop} = '0;
    for (int i = 0; i < LANES; i++) begin
      eop = row[64*i+ilkn::EOP_BIT +: 4];
      if (!control[i]) begin
        misplaced |= next_phase == IDLE;
        if (starts && !ends_at_once) head_words += 3'd1;
      end else begin
        misplaced |= next_phase == IDLE ? eop != '0 : !eop[3] && eop[2:1] != '0;
        if (starts && !ends_at_once) begin
          ends_at_once = 1'b1;
          head_eop = eop;
        end
        next_phase = IDLE;
        if (row[64*i+ilkn::BURST_BIT]) begin
          next_phase = IN_BURST;
          starts_twice = starts;
          burst_gap = 3'(i) - start_at - 3'd1;
          starts = 1'b1;
          start_at = 3'(i);
          head_sop = row[64*i+ilkn::SOP_BIT];
          head_channel = row[64*i+ilkn::CHANNEL_BIT +: 8];
        end
      end
    end

    tail_words = 3'(LANES);
    tail_eop = '0;
    for (int i = LANES - 1; i >= 0; i--)
      if (control[i]) begin
        tail_words = 3'(i);
        tail_eop = row[64*i+ilkn::EOP_BIT +: 4];
      end

    this_distance = starts_twice ? 13'(burst_gap) : since_start + 13'(start_at);
    too_close = starts_twice || starts && has_distance && since_start < LEAST_DISTANCE &&
                                3'(since_start[1:0]) + start_at < 3'(LEAST_DISTANCE);
    is_garbled = illegal || unknown || bad_crc != '0;
    is_bad = is_garbled || misplaced || too_close;
  end

  // ---- Put what waited and the tail of the row into a beat ----

  logic is_first, has_ended, sop;
  logic [7:0] channel;
  logic [2:0] waiting_words, waiting_offset;
  logic [3:0] waiting_eop, beat_words, beat_eop;
  logic [12:0] words_before, words_now;
  logic has_beat, is_last, is_oversize, was_oversize;

  always_comb begin
    has_beat = has_ended || phase == IN_BURST;
    is_last = has_ended || control != '0;
    beat_words = 4'(waiting_words) + (has_ended ? 4'd0 : 4'(tail_words));
    beat_eop = has_ended ? waiting_eop : tail_eop;
    words_now = words_before + 13'(beat_words);
    // A commit that raises BurstMax does not bring back the words that were left out.
    is_oversize = was_oversize || words_now > 13'(burst_max);
  end

  always_ff @(posedge clk) begin
    {rx_valid, rx_damage, calendar_valid, distance_valid} <= '0;
    {crc24_errors, burst_max_error, control_error} <= '0;

    if (step && is_fresh) begin
      // The last row ends at word 3, and this one starts at word 4.
      rx_data <= '0;
      for (int i = 0; i < LANES; i++) begin
        if (i > 0) rx_data[64*(4-LANES+i) +: 64] <= rx_data[64*(4+i) +: 64];
        rx_data[64*(4+i) +: 64] <= ilkn::swap_bytes(row[64*i +: 64]);
        calendar_bits[17*i +: 17] <= row[64*i+ilkn::CALENDAR_BIT +: 17];
      end

      rx_beat.channel <= channel;
      rx_beat.sop <= sop;
      rx_beat.first <= is_first;
      rx_beat.last <= is_last;
      rx_beat.offset <= is_first ? waiting_offset : 3'd4;
      rx_beat.words <= is_oversize ? 4'd0 : beat_words;
      rx_beat.eop <= beat_eop != '0;
      rx_beat.padding <= beat_eop[3] ? -beat_eop[2:0] : 3'd0;
      rx_beat.aborted <= beat_eop == ilkn::EOP_ERROR || beat_eop[3] && words_now == '0;
      rx_beat.damaged <= is_oversize;
      burst_words <= words_now;
      distance <= this_distance;

      phase <= next_phase;
      is_first <= starts;
      was_oversize <= is_oversize && !starts;
      has_ended <= ends_at_once;
      waiting_words <= head_words;
      waiting_offset <= 3'(5 - LANES) + start_at;
      waiting_eop <= head_eop;
      if (starts) begin
        channel <= head_channel;
        sop <= head_sop;
        words_before <= '0;
        since_start <= 13'(LANES - 1) - 13'(start_at);
        has_distance <= 1'b1;
      end else begin
        if (!words_before[LIMIT_BIT]) words_before <= words_now;
        if (!since_start[LIMIT_BIT]) since_start <= since_start + 13'(LANES);
      end

      is_blind <= illegal || unknown || is_blind && control == '0;
      if (!is_blind) begin
        rx_valid <= has_beat && !is_bad;
        rx_damage <= is_bad;
        calendar_valid <= is_bad ? '0 : control;
        distance_valid <= starts && (has_distance || starts_twice) && !is_garbled;
        crc24_errors <= illegal || unknown ? 3'd0 : 3'($countones(bad_crc));
        burst_max_error <= has_beat && !is_bad && is_last && is_oversize;
        control_error <= is_garbled ? unknown && !illegal : misplaced;
      end
      if (is_blind || is_bad) begin
        phase <= DISCARDING;
        has_ended <= 1'b0;
        has_distance <= 1'b0;
      end
    end

    if (step) begin
      row <= summed_words;
      control <= summed_control;
      {is_fresh, illegal, unknown} <= summed_tag;
      for (int i = 0; i < LANES; i++)
        bad_crc[i] <= summed_control[i] && summed_words[64*i +: 24] != fields[24*i +: 24];
    end

    if (!aligned) begin
      is_fresh <= 1'b0;
      is_blind <= 1'b1;
    end
  end
endmodule
