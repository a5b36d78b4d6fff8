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

  // Control words since the last Reset Calendar, which counts too; 0 if none has come
  logic [7:0] count, next_count, next_measured;
  logic [2:0] next_errors;
  logic [LANES-1:0] next_store, store;
  logic [INDEX_BITS*LANES-1:0] next_indexes, indexes;
  logic [17*LANES-1:0] stored_bits;
  logic [15:0] entries[WORDS];
  logic [WORDS-1:0] is_known;
  wire unused = &{1'b0, stored_bits};

  always_comb begin
    next_count = count;
    next_measured = measured_words;
    next_errors = '0;
    next_store = '0;
    next_indexes = '0;
    for (int i = 0; i < LANES; i++)
      if (valid[i] && bits[17*i+16]) begin
        if (next_count != '0) next_measured = next_count;
        next_errors += 3'(next_count != '0 && next_count < expected_words);
        next_store[i] = 1'b1;
        next_count = 8'd1;
      end else if (valid[i] && next_count != '0) begin
        next_errors += 3'(next_count == expected_words);
        next_store[i] = next_count < 8'(WORDS);
        next_indexes[INDEX_BITS*i +: INDEX_BITS] = INDEX_BITS'(next_count);
        next_count += 8'(next_count != 8'hff);
      end
  end

  always_ff @(posedge clk) begin
    for (int i = 0; i < LANES; i++)
      if (store[i]) begin
        entries[indexes[INDEX_BITS*i +: INDEX_BITS]] <= ilkn::swap_entries(stored_bits[17*i +: 16]);
        is_known[indexes[INDEX_BITS*i +: INDEX_BITS]] <= 1'b1;
      end
    store <= next_store;
    indexes <= next_indexes;
    stored_bits <= bits;
    count <= next_count;
    errors <= next_errors;
    measured_words <= restart_measurement ? 8'd0 : next_measured;
    if (forget) begin
      count <= '0;
      store <= '0;
      is_known <= '0;
    end
  end

  for (genvar i = 0; i < WORDS; i++) begin : word
    assign calendar[16*i +: 16] = is_known[i] ? entries[i] : 16'd0;
  end
endmodule
