// SPDX-License-Identifier: GPL-2.0
// Delays the early lanes, and gives rows in striping order, without the metaframes' own words.
module ilkn_rx_deskew #(
  parameter int LANES = 4
) (
  input  logic                clk,
  input  logic                rst,
  input  logic [2*LANES-1:0]  lane_map,
  input  logic                can_align,
  input  logic [LANES-1:0]    locked,
  input  logic [LANES-1:0]    in_valid,
  input  logic [LANES-1:0]    in_sync,
  input  logic [64*LANES-1:0] in_words,
  input  logic [3*LANES-1:0]  in_kinds,
  output logic                aligned,
  output logic                out_valid,
  output logic [64*LANES-1:0] out_words,
  output logic [LANES-1:0]    out_control,
  // The row has illegal framing, or a control word that is unknown or out of place.
  output logic                out_illegal,
  output logic                out_unknown
);
  // Room for the skew, and for the words that come while ilkn_rx_skew judges it
  localparam int DEPTH = 32;

  logic [4:0] read_at;
  logic [LANES-1:0] has_word, is_full, is_metaframe, is_illegal, is_unknown;
  logic [64*LANES-1:0] front_words;
  logic [3*LANES-1:0] front_kinds;
  logic has_row;

  for (genvar i = 0; i < LANES; i++) begin : lane
    logic [63:0] words[DEPTH];
    logic [2:0] kinds[DEPTH];
    logic [4:0] next_at, write_at;

    // Until the link is aligned, each metaframe starts the FIFO afresh.
    assign write_at = in_sync[i] && !aligned ? 5'd0 : next_at;

    always_ff @(posedge clk) begin
      if (in_valid[i]) begin
        words[write_at] <= in_words[64*i +: 64];
        kinds[write_at] <= in_kinds[3*i +: 3];
        next_at <= write_at + 1'b1;
      end
      if (rst) next_at <= '0;
    end

    assign has_word[i] = next_at != read_at;
    assign is_full[i] = next_at + 1'b1 == read_at;
    assign front_words[64*i +: 64] = words[read_at];
    assign front_kinds[3*i +: 3] = kinds[read_at];
    assign is_metaframe[i] = kinds[read_at] == ilkn::WORD_METAFRAME;
    assign is_illegal[i] = kinds[read_at] == ilkn::WORD_ILLEGAL;
    assign is_unknown[i] = kinds[read_at] == ilkn::WORD_UNKNOWN;
  end

  assign has_row = aligned && &has_word;

  always_ff @(posedge clk) begin
    out_valid <= has_row && !(&is_metaframe);
    if (has_row) begin
      read_at <= read_at + 1'b1;
      out_illegal <= |is_illegal;
      out_unknown <= |is_unknown || |is_metaframe;
      for (int i = 0; i < LANES; i++)
        for (int physical = 0; physical < LANES; physical++)
          if (lane_map[2*i +: 2] == 2'(physical)) begin
            out_words[64*i +: 64] <= front_words[64*physical +: 64];
            out_control[i] <= front_kinds[3*physical +: 3] == ilkn::WORD_CONTROL;
          end
    end
    if (!aligned) read_at <= '0;
    aligned <= !rst && &locked && (aligned ? is_full == '0 : can_align && in_sync == '0);
  end
endmodule
