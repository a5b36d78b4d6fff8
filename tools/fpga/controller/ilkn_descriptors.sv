// SPDX-License-Identifier: GPL-2.0
// Reads ahead and checks the descriptors of every ring of one direction. It keeps MAX_CHAIN for
// each, since a packet may start only when its whole chain is known to be posted.
module ilkn_descriptors #(
  parameter  int IS_RX = 0,
  parameter  int QUEUES = 8,
  localparam int QUEUE_BITS = $clog2(QUEUES)
) (
  input  logic                  clk,
  input  logic                  rst,
  input  logic                  start,
  input  logic [QUEUE_BITS-1:0] start_queue,
  input  logic [QUEUES-1:0]     running,
  output logic [QUEUES-1:0]     busy,
  output logic [QUEUES-1:0]     fails,
  output logic [QUEUE_BITS-1:0] fetch_queue,
  input  ilkn::ring_t           fetch_ring,
  input  logic [15:0]           fetch_tail,

  output logic                  read_valid,
  input  logic                  read_ready,
  output ilkn::read_request_t   read_request,
  input  logic                  beat_valid,
  output logic                  beat_ready,
  input  ilkn::read_beat_t      beat,
  input  logic [255:0]          beat_data,

  output logic [QUEUES-1:0]     available,
  input  logic [QUEUE_BITS-1:0] queue_id,
  // That ring's next descriptor and its number, from the cycle after @peek
  input  logic                  peek,
  output ilkn::buffer_t         buffer,
  output logic [15:0]           number,
  input  logic                  take
);
  localparam int KEPT = ilkn_hw::MAX_CHAIN;
  localparam int KEPT_BITS = $clog2(KEPT);
  localparam int DESC_BITS = 8 * ilkn_hw::DESC_BYTES;

  logic [81:0] buffers[QUEUES*KEPT];
  // How many descriptors have been read, may be used, and have been used
  logic [15:0] fetched[QUEUES], taken[QUEUES];
  logic [KEPT_BITS:0] usable[QUEUES];
  logic [QUEUES-1:0] is_reading, is_stamped, is_broken;

  // ---- Asking, with one read in flight for each ring ----

  typedef enum logic [1:0] {LOOK, ADDRESS, MEASURE, READ} state_t;

  state_t state;
  logic [63:0] addr;
  logic [15:0] posted;
  logic [14:0] slot, to_wrap;
  logic [KEPT_BITS:0] room, count;
  logic [9:0] bytes, wanted, limit;
  logic stamped;

  assign limit = ilkn::dma_limit(addr[11:0]);
  assign wanted = count > 7'd16 ? 10'd512 >> !stamped : 10'(count) << (stamped ? 5 : 4);
  assign read_valid = state == READ && running[fetch_queue];
  assign read_request.queue_id = 5'(fetch_queue);
  assign read_request.chain = '0;
  assign read_request.bytes = bytes;
  assign read_request.addr = addr;

  always_ff @(posedge clk) begin
    case (state)
      LOOK:
        if (running[fetch_queue] && !is_reading[fetch_queue] &&
            fetch_tail != fetched[fetch_queue]) begin
          posted <= fetch_tail - fetched[fetch_queue];
          room <= 7'(KEPT) - 7'(fetched[fetch_queue]) + 7'(taken[fetch_queue]);
          slot <= 15'(fetched[fetch_queue]) & (fetch_ring.size - 1'b1);
          to_wrap <= fetch_ring.size - (15'(fetched[fetch_queue]) & (fetch_ring.size - 1'b1));
          addr <= fetch_ring.addr;
          stamped <= fetch_ring.stamped;
          state <= ADDRESS;
        end else begin
          fetch_queue <= fetch_queue + 1'b1;
        end
      ADDRESS: begin
        addr <= addr + (64'(slot) << (stamped ? 5 : 4));
        if (16'(room) <= posted && 15'(room) <= to_wrap) count <= room;
        else count <= posted < 16'(to_wrap) ? 7'(posted) : 7'(to_wrap);
        if (room == '0) fetch_queue <= fetch_queue + 1'b1;
        state <= room == '0 ? LOOK : MEASURE;
      end
      MEASURE: begin
        bytes <= wanted < limit ? wanted : limit;
        is_stamped[fetch_queue] <= stamped;
        state <= READ;
      end
      default:
        if (read_ready || !running[fetch_queue]) begin
          fetch_queue <= fetch_queue + 1'b1;
          state <= LOOK;
        end
    endcase
    if (rst) begin
      fetch_queue <= '0;
      state <= LOOK;
    end
  end

  // ---- Taking one descriptor of the answer in each cycle ----

  logic [DESC_BITS-1:0] desc;
  logic [QUEUE_BITS-1:0] owner;
  logic has_desc, is_last, is_unread, at_second;

  // The second half of a stamped ring's slot is no descriptor.
  assign beat_ready = at_second || beat.bytes != 6'd32 || is_stamped[QUEUE_BITS'(beat.queue_id)];

  // A TX ring's chain so far
  logic [KEPT_BITS-1:0] chain_lengths[QUEUES];
  logic [16:0] chain_sizes[QUEUES];
  logic [31:0] len;
  logic [15:0] flags;
  logic [17:0] chain_size;
  logic eop, is_bad;

  assign len = desc[ilkn_hw::DESC_LEN_BIT +: 32];
  assign flags = desc[ilkn_hw::DESC_FLAGS_BIT +: 16];
  assign eop = flags[ilkn_hw::DESC_EOP_BIT];
  assign chain_size = 18'(chain_sizes[owner]) + 18'(len[16:0]);

  always_comb begin
    is_bad = is_unread || desc[ilkn_hw::DESC_RESERVED_BIT +: 8] != '0 || len > ilkn_hw::MAX_PACKET;
    if (IS_RX != 0)
      is_bad |= len < ilkn_hw::MIN_RX_BUFFER || len[2:0] != '0 || flags != '0 ||
                desc[ilkn_hw::DESC_USER_BIT +: 8] != '0;
    else
      is_bad |= len == '0 || (flags & ~(16'(ilkn_hw::DESC_EOP))) != '0 ||
                chain_size > ilkn_hw::MAX_PACKET || !eop && &chain_lengths[owner];
  end

  always_comb
    for (int i = 0; i < QUEUES; i++) available[i] = usable[i] != 7'(taken[i]);

  assign busy = is_reading;
  wire unused = &{1'b0, beat};

  always_ff @(posedge clk) begin
    if (peek) begin
      buffer <= buffers[{queue_id, KEPT_BITS'(taken[queue_id])}];
      number <= taken[queue_id];
    end
    if (take) taken[queue_id] <= number + 1'b1;

    fails <= '0;
    if (has_desc) begin
      buffers[{owner, KEPT_BITS'(fetched[owner])}] <=
          {eop, len[16:0], desc[ilkn_hw::DESC_ADDR_BIT +: 64]};
      fetched[owner] <= fetched[owner] + 1'b1;
      chain_lengths[owner] <= eop ? '0 : chain_lengths[owner] + 1'b1;
      chain_sizes[owner] <= eop ? '0 : chain_size[16:0];
      if (is_bad) begin
        is_broken[owner] <= 1'b1;
        fails[owner] <= 1'b1;
      end else if (!is_broken[owner] && (eop || IS_RX != 0)) begin
        usable[owner] <= 7'(fetched[owner]) + 1'b1;
      end
      if (is_last) is_reading[owner] <= 1'b0;
    end

    has_desc <= beat_valid;
    if (beat_valid) begin
      desc <= at_second || beat.offset != '0 ? beat_data[255:128] : beat_data[127:0];
      owner <= QUEUE_BITS'(beat.queue_id);
      is_last <= beat.last && beat_ready;
      is_unread <= beat.failed;
      at_second <= !beat_ready;
    end

    if (read_ready) is_reading[fetch_queue] <= 1'b1;
    if (start) begin
      fetched[start_queue] <= '0;
      usable[start_queue] <= '0;
      taken[start_queue] <= '0;
      chain_lengths[start_queue] <= '0;
      chain_sizes[start_queue] <= '0;
      is_broken[start_queue] <= 1'b0;
    end
    if (rst) begin
      is_reading <= '0;
      at_second <= 1'b0;
    end
  end
endmodule
