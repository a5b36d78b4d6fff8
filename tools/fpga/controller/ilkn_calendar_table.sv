// SPDX-License-Identifier: GPL-2.0
// One calendar table, staged and in force.
//
// Flow control needs 16 entries at a time, and only for a few channels. So a walk over the table
// turns each 16 entries into masks: of the XON entries, of the link entries, and for each of those
// channels, of the entries that name it.
module ilkn_calendar_table #(
  parameter  int BASE = 0,
  parameter  int CALENDAR = 256,
  parameter  int CHANNELS = 8,
  localparam int INDEX_BITS = $clog2(CALENDAR)
) (
  input  logic                   clk,
  input  logic                   rst,
  input  logic                   reg_read,
  input  logic                   reg_write,
  input  logic [31:0]            reg_addr,
  input  logic [31:0]            reg_data,
  output logic [31:0]            reg_rdata,

  input  logic                   walking,
  input  logic [INDEX_BITS-1:0]  index,
  // What the walk also does with the staged entries. These last three cycles longer than it.
  input  logic                   checking,
  input  logic                   loading,
  input  logic [11:0]            staged_len,
  output logic                   is_bad,
  output logic                   is_changed,

  input  logic [8*CHANNELS-1:0]  channels,
  output logic [CHANNELS-1:0]    is_named,
  input  logic [INDEX_BITS-5:0]  word,
  // Of that word, a cycle later
  output logic [15:0]            xon_mask,
  output logic [15:0]            link_mask,
  output logic [16*CHANNELS-1:0] channel_masks
);
  localparam logic [2:0] BAD_TYPE = 3'd4;

  // An entry as it is kept: whether it is within the calendar's length, its type, and its range,
  // cut down to the channels that exist
  typedef struct packed {
    logic       is_used;
    logic [1:0] kind;
    logic [8:0] first;
    logic [7:0] last;
  } entry_t;

  logic [2:0] staged_types[CALENDAR];
  logic [31:0] staged_ranges[CALENDAR];
  logic [19:0] entries[CALENDAR];
  logic [16*(CHANNELS+2)-1:0] masks[CALENDAR/16];

  // ---- The registers ----

  logic [INDEX_BITS-1:0] addressed;
  logic is_type, is_range, has_read_type, has_read_range;
  logic [2:0] read_type;
  logic [31:0] read_range;

  assign addressed = INDEX_BITS'(reg_addr / ilkn_hw::ENTRY_STRIDE);
  assign is_type = ilkn::is_within(reg_addr, BASE, CALENDAR * ilkn_hw::ENTRY_STRIDE) &&
                   reg_addr % ilkn_hw::ENTRY_STRIDE == ilkn_hw::ENTRY_REG_TYPE;
  assign is_range = ilkn::is_within(reg_addr, BASE, CALENDAR * ilkn_hw::ENTRY_STRIDE) &&
                    reg_addr % ilkn_hw::ENTRY_STRIDE == ilkn_hw::ENTRY_REG_CHANNELS;
  assign reg_rdata = has_read_type ? 32'(read_type) : has_read_range ? read_range : 32'd0;

  always_ff @(posedge clk) begin
    if (reg_read) begin
      read_type <= staged_types[addressed];
      read_range <= staged_ranges[addressed];
      {has_read_type, has_read_range} <= {is_type, is_range};
    end
    if (rst || reg_write && is_type)
      staged_types[addressed] <= reg_data > ilkn_hw::HW_ENTRY_CHANNELS ? BAD_TYPE : 3'(reg_data);
    if (rst || reg_write && is_range) staged_ranges[addressed] <= reg_data;
  end

  // ---- The walk ----

  logic [2:0] valid;
  logic [INDEX_BITS-1:0] read_index, entry_index, mask_index;
  logic [2:0] staged_type;
  logic [15:0] staged_first, staged_last;
  logic [31:0] staged_range;
  logic is_used, is_channels;
  entry_t staged, old, entry;
  logic [16*(CHANNELS+2)-1:0] gathered;
  logic [CHANNELS-1:0] named_so_far;

  assign staged_first = staged_range[ilkn_hw::ENTRY_FIRST_BIT +: 16];
  assign staged_last = staged_range[ilkn_hw::ENTRY_LAST_BIT +: 16];
  assign is_channels = is_used && staged_type == ilkn_hw::HW_ENTRY_CHANNELS;
  assign staged.is_used = is_used;
  assign staged.kind = is_used ? staged_type[1:0] : ilkn_hw::HW_ENTRY_XOFF;
  assign staged.first = is_channels ? {|staged_first[15:8], staged_first[7:0]} : 9'h100;
  assign staged.last = is_channels ? staged_last[7:0] | {8{|staged_last[15:8]}} : 8'd0;

  always_ff @(posedge clk) begin
    if (valid[2]) begin
      if (&mask_index[3:0]) masks[mask_index[INDEX_BITS-1:4]] <= gathered;
      if (&mask_index) is_named <= named_so_far;
    end

    if (valid[1]) begin
      gathered <= gathered >> 1;
      gathered[15] <= entry.kind == ilkn_hw::HW_ENTRY_XON;
      gathered[31] <= entry.kind == ilkn_hw::HW_ENTRY_LINK;
      if (entry_index == '0) named_so_far <= '0;
      for (int i = 0; i < CHANNELS; i++) begin
        gathered[16*i+47] <= 1'b0;
        if (entry.is_used && entry.first <= 9'(channels[8*i +: 8]) &&
            channels[8*i +: 8] <= entry.last) begin
          gathered[16*i+47] <= 1'b1;
          named_so_far[i] <= 1'b1;
        end
      end
      mask_index <= entry_index;
    end

    if (valid[0]) begin
      entry <= loading ? staged : old;
      entry_index <= read_index;
      if (checking) begin
        is_bad <= is_bad && read_index != '0 || is_used && staged_type == BAD_TYPE ||
                  is_channels && staged_last < staged_first;
        is_changed <= is_changed && read_index != '0 || staged != old;
      end
    end

    if (walking) begin
      staged_type <= staged_types[index];
      staged_range <= staged_ranges[index];
      old <= entries[index];
      is_used <= 12'(index) < staged_len;
      read_index <= index;
    end
    valid <= {valid[1:0], walking};

    // An unused entry is XOFF, with a range that is empty.
    if (rst || valid[0] && loading)
      entries[rst ? addressed : read_index] <= rst ? {3'd0, 9'h100, 8'd0} : staged;

    {channel_masks, link_mask, xon_mask} <= masks[word];
  end
endmodule
