// SPDX-License-Identifier: GPL-2.0
// Finds where one lane's words begin, and undoes 64B/67B.
module ilkn_rx_word_lock (
  input  logic        clk,
  input  logic        rst,
  input  logic        in_valid,
  input  logic [66:0] in_bits,
  output logic        out_valid,
  output logic [1:0]  out_framing,
  output logic [63:0] out_payload,
  // How many bits of in_bits come after the end of the word
  output logic [6:0]  shift,
  output logic        has_signal,
  output logic        locked,
  output logic        lock_lost,
  output logic        framing_error
);
  localparam logic [3:0] MOST_ILLEGAL = 4'd15;

  logic [66:0] earlier, word;
  logic [133:0] bits;
  logic word_valid, is_legal, slips;
  // Legal words in a row, or once it is locked, the place in a window of 64
  logic [5:0] count;
  logic [3:0] illegal;
  logic [5:0] silence;

  assign bits = {earlier, in_bits};
  assign is_legal = word[65] != word[64];
  assign slips = word_valid && !locked && !is_legal;

  always_ff @(posedge clk) begin
    // A word that was cut out before a slip says nothing of the new place.
    word_valid <= in_valid && !slips;
    out_valid <= word_valid;
    lock_lost <= 1'b0;
    framing_error <= word_valid && locked && !is_legal;

    if (word_valid) begin
      out_framing <= word[65:64];
      out_payload <= word[66] ? ~word[63:0] : word[63:0];
      count <= count + 1'b1;
      if (slips) begin
        count <= '0;
        shift <= shift == 7'd66 ? 7'd0 : shift + 1'b1;
      end else if (!is_legal && illegal == MOST_ILLEGAL) begin
        locked <= 1'b0;
        lock_lost <= 1'b1;
        count <= '0;
        illegal <= '0;
      end else if (&count) begin
        locked <= 1'b1;
        illegal <= '0;
      end else if (!is_legal) begin
        illegal <= illegal + 1'b1;
      end
    end

    if (in_valid) begin
      word <= bits[8'(shift) +: 67];
      earlier <= in_bits;
      silence <= silence + 1'b1;
      if (in_bits != '0 && in_bits != '1) begin
        has_signal <= 1'b1;
        silence <= '0;
      end else if (&silence) begin
        has_signal <= 1'b0;
      end
    end

    if (rst) begin
      shift <= '0;
      has_signal <= 1'b0;
      locked <= 1'b0;
      count <= '0;
      illegal <= '0;
    end
  end
endmodule
