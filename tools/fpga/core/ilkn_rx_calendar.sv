// SPDX-License-Identifier: GPL-2.0
// Keeps the latest value of each entry of the peer's calendar, and measures its length.
module ilkn_rx_calendar #(
  parameter int LANES = 4,
  parameter int CALENDAR = 256
) (
  input  logic                clk,
  input  logic                forget,  // every entry is XOFF until the next Reset Calendar
  input  logic                restart_measurement,
  input  logic [7:0]          expected_words,
  input  logic [LANES-1:0]    valid,
  input  logic [17*LANES-1:0] bits,
  output logic [CALENDAR-1:0] calendar,
  output logic [7:0]          measured_words,
  output logic [2:0]          errors
);
  localparam int WORDS = CALENDAR / 16;
  localparam int INDEX_BITS = $clog2(WORDS);

  // ---- Give each control word its place: how many have come since the last Reset Calendar ----

  logic is_in_step, has_reset;
  logic [7:0] count;  // it stops at about 192, which is beyond any calendar
  logic [2:0] in_row;
  logic [LANES-1:0] next_has_place, has_place, is_valid;
  logic [8*LANES-1:0] next_places, places;
  logic [17*LANES-1:0] placed_bits;

  always_comb begin
    has_reset = 1'b0;
    in_row = '0;
    for (int i = 0; i < LANES; i++) begin
      next_has_place[i] = valid[i] && (is_in_step || has_reset);
      next_places[8*i +: 8] = has_reset ? 8'(in_row) : count + 8'(in_row);
      if (valid[i]) begin
        has_reset |= bits[17*i+16];
        in_row = bits[17*i+16] ? 3'd1 : in_row + 1'b1;
      end
    end
  end

  always_ff @(posedge clk) begin
    is_valid <= forget ? '0 : valid;
    has_place <= forget ? '0 : next_has_place;
    places <= next_places;
    placed_bits <= bits;
    is_in_step <= !forget && (is_in_step || has_reset);
    if (has_reset) count <= 8'(in_row);
    else if (count[7:6] != 2'b11) count <= count + 8'(in_row);
  end

  // ---- Store its entries ----

  logic [15:0] entries[WORDS];
  logic [WORDS-1:0] is_known;
  logic [LANES-1:0] is_reset, is_wrong;
  logic [INDEX_BITS*LANES-1:0] indexes;

  always_comb
    for (int i = 0; i < LANES; i++) begin
      is_reset[i] = is_valid[i] && placed_bits[17*i+16];
      indexes[INDEX_BITS*i +: INDEX_BITS] = is_reset[i] ? '0 : places[8*i +: INDEX_BITS];
    end

  always_ff @(posedge clk) begin
    errors <= 3'($countones(is_wrong));
    for (int i = 0; i < LANES; i++) begin
      // Reset Calendar is early, or overdue.
      is_wrong[i] <= has_place[i] && (is_reset[i] ? places[8*i +: 8] < expected_words :
                                                    places[8*i +: 8] == expected_words);
      if (has_place[i] && is_reset[i]) measured_words <= places[8*i +: 8];
      if (is_reset[i] || has_place[i] && places[8*i +: 8] < 8'(WORDS)) begin
        entries[indexes[INDEX_BITS*i +: INDEX_BITS]] <= ilkn::swap_entries(placed_bits[17*i +: 16]);
        is_known[indexes[INDEX_BITS*i +: INDEX_BITS]] <= 1'b1;
      end
    end
    if (restart_measurement) measured_words <= '0;
    if (forget) is_known <= '0;
  end

  for (genvar i = 0; i < WORDS; i++) begin : word
    assign calendar[16*i +: 16] = is_known[i] ? entries[i] : 16'd0;
  end
endmodule
