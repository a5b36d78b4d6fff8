// SPDX-License-Identifier: GPL-2.0
// Both calendars: what the card sends about its FIFOs, and what it obeys (datasheet, chapter 9).
// Each is worked through at 16 entries in a cycle, again and again.
module ilkn_flow_control #(
  parameter int QUEUES = 8,
  parameter int CALENDAR = 256
) (
  input  logic                clk,
  input  logic                rst,
  input  logic                reg_read,
  input  logic                reg_write,
  input  logic [31:0]         reg_addr,
  input  logic [31:0]         reg_data,
  output logic [31:0]         reg_rdata,
  output logic                reg_stall,

  input  logic                committing,
  input  logic                check_calendars,
  input  logic                load_calendars,
  output logic                calendars_done,
  output logic                calendars_bad,
  input  logic [11:0]         tx_calendar_len,
  input  logic [11:0]         rx_calendar_len,

  input  logic [8*QUEUES-1:0] channels,
  input  logic                channel_changed,
  input  logic                link_up,
  input  logic [QUEUES-1:0]   rx_running,
  input  logic [QUEUES-1:0]   fifo_xoff,
  output logic [QUEUES-1:0]   tx_xon,
  output logic                link_xoff,

  output logic [CALENDAR-1:0] tx_calendar,
  input  logic [CALENDAR-1:0] rx_calendar,
  output logic                forget_calendar
);
  localparam int INDEX_BITS = $clog2(CALENDAR);
  localparam int WORDS = CALENDAR / 16;
  // After a walk, its last masks must be stored, and then two rounds must pass.
  localparam int WALK_CYCLES = CALENDAR + 2 * WORDS + 8;

  // ---- Walks over the tables, for a commit, or when a channel of interest changes ----

  logic [15:0] selected;  // REG_FLOW_SELECT
  logic [INDEX_BITS:0] step;
  logic is_walking, checking, loading, is_stale;
  logic tx_is_bad, rx_is_bad, tx_is_changed, rx_is_changed;
  logic selects;

  assign selects = reg_write && reg_addr == ilkn_hw::REG_FLOW_SELECT && reg_data[31:16] == '0;
  assign calendars_bad = tx_is_bad || rx_is_bad;
  assign forget_calendar = loading && rx_is_changed;

  always_ff @(posedge clk) begin
    calendars_done <= 1'b0;
    if (is_walking) begin
      step <= step + 1'b1;
      if (step == (INDEX_BITS + 1)'(WALK_CYCLES)) begin
        {is_walking, checking, loading} <= '0;
        calendars_done <= checking || loading;
        if (!is_stale) reg_stall <= 1'b0;
      end
    end else if (!calendars_done && (check_calendars || load_calendars || is_stale)) begin
      is_walking <= 1'b1;
      checking <= check_calendars;
      loading <= load_calendars;
      is_stale <= 1'b0;
      step <= '0;
    end

    if (rst || selects) selected <= reg_data[15:0];
    if (rst || selects || channel_changed) begin
      is_stale <= 1'b1;
      reg_stall <= 1'b1;
    end
    if (rst) {is_walking, checking, loading} <= '0;
  end

  logic [INDEX_BITS-5:0] next_word, word;
  logic [31:0] tx_rdata, rx_rdata, own_rdata;
  logic [QUEUES-1:0] has_entry;
  logic [15:0] tx_xon_mask, tx_link_mask, rx_link_mask, unused_xon_mask;
  logic [16*QUEUES-1:0] tx_masks;
  logic [16*(QUEUES+1)-1:0] rx_masks;
  logic [QUEUES:0] unused_is_named;

  ilkn_calendar_table #(
    .BASE(ilkn_hw::TX_CALENDAR_BASE), .CALENDAR(CALENDAR), .CHANNELS(QUEUES)
  ) tx_table (
    .clk, .rst, .reg_read, .reg_write(reg_write && !committing), .reg_addr, .reg_data,
    .reg_rdata(tx_rdata), .walking(is_walking && !step[INDEX_BITS]), .index(step[INDEX_BITS-1:0]),
    .checking, .loading, .staged_len(tx_calendar_len), .is_bad(tx_is_bad),
    .is_changed(tx_is_changed), .channels, .is_named(has_entry), .word(next_word),
    .xon_mask(tx_xon_mask), .link_mask(tx_link_mask), .channel_masks(tx_masks)
  );

  ilkn_calendar_table #(
    .BASE(ilkn_hw::RX_CALENDAR_BASE), .CALENDAR(CALENDAR), .CHANNELS(QUEUES + 1)
  ) rx_table (
    .clk, .rst, .reg_read, .reg_write(reg_write && !committing), .reg_addr, .reg_data,
    .reg_rdata(rx_rdata), .walking(is_walking && !step[INDEX_BITS]), .index(step[INDEX_BITS-1:0]),
    .checking, .loading, .staged_len(rx_calendar_len), .is_bad(rx_is_bad),
    .is_changed(rx_is_changed), .channels({selected[7:0], channels}), .is_named(unused_is_named),
    .word(next_word),
    .xon_mask(unused_xon_mask), .link_mask(rx_link_mask), .channel_masks(rx_masks)
  );

  always_ff @(posedge clk) begin
    word <= next_word;
    next_word <= rst ? '0 : next_word + 1'b1;
  end

  // ---- What the card sends ----

  logic [15:0] with_ring, with_xoff, entries;

  always_comb begin
    with_ring = '0;
    with_xoff = '0;
    for (int i = 0; i < QUEUES; i++) begin
      if (rx_running[i]) with_ring |= tx_masks[16*i +: 16];
      if (fifo_xoff[i]) with_xoff |= tx_masks[16*i +: 16];
    end
    entries = tx_xon_mask | with_ring & ~with_xoff |
              ((fifo_xoff & ~has_entry) == '0 ? tx_link_mask : 16'd0);
    // A table that is half old and half new could wrongly say XON.
    if (loading && tx_is_changed) entries = '0;
  end

  always_ff @(posedge clk)
    for (int i = 0; i < WORDS; i++)
      if (word == (INDEX_BITS - 4)'(i)) tx_calendar[16*i +: 16] <= entries;

  // ---- What the card obeys: XOFF at once, and XON after a round without one ----

  localparam int SELECTED = QUEUES;
  localparam int LINK = QUEUES + 1;

  logic [15:0] xoff_entries;
  logic [LINK:0] xoff_here, xoff_in_round, xoff;
  logic selected_exists, selected_is_received;

  always_comb begin
    for (int i = 0; i <= SELECTED; i++) xoff_here[i] = (rx_masks[16*i +: 16] & xoff_entries) != '0;
    xoff_here[LINK] = (rx_link_mask & xoff_entries) != '0;
  end

  assign link_xoff = xoff[LINK];
  assign tx_xon = link_up && !xoff[LINK] ? ~xoff[QUEUES-1:0] : '0;
  assign selected_exists = selected < 16'(ilkn::CHANNELS);
  assign reg_rdata = own_rdata | tx_rdata | rx_rdata;

  always_ff @(posedge clk) begin
    xoff_entries <= ~rx_calendar[{next_word, 4'd0} +: 16];
    xoff <= xoff_here | (&word ? xoff_in_round : xoff);
    xoff_in_round <= &word ? '0 : xoff_in_round | xoff_here;

    selected_is_received <= 1'b0;
    for (int i = 0; i < QUEUES; i++)
      if (rx_running[i] && !fifo_xoff[i] && channels[8*i +: 8] == selected[7:0])
        selected_is_received <= 1'b1;

    if (reg_read) begin
      own_rdata <= '0;
      if (reg_addr == ilkn_hw::REG_FLOW_SELECT) own_rdata <= 32'(selected);
      if (reg_addr == ilkn_hw::REG_FLOW_STATE && selected_exists)
        own_rdata <= (link_up && !xoff[LINK] && !xoff[SELECTED] ? ilkn_hw::FLOW_TX_XON : 0) |
                     (selected_is_received ? ilkn_hw::FLOW_RX_XON : 0);
    end
  end
endmodule
