// SPDX-License-Identifier: GPL-2.0
// The registers and the state of every ring of one direction (datasheet, chapter 10).
module ilkn_rings #(
  parameter  int IS_RX = 0,
  parameter  int QUEUES = 8,
  parameter  int PERIOD_BITS = 5,
  localparam int QUEUE_BITS = $clog2(QUEUES)
) (
  input  logic                  clk,
  input  logic                  rst,
  input  logic                  reg_read,
  input  logic                  reg_write,
  input  logic [31:0]           reg_addr,
  input  logic [31:0]           reg_data,
  output logic [31:0]           reg_rdata,
  input  logic [PERIOD_BITS:0]  elapsed,
  input  logic [31:0]           now,
  input  logic                  dma_enable,

  input  logic                  may_start,
  // The data path forgets what it knew of this ring, which is running from the next cycle on.
  output logic                  start,
  output logic [QUEUE_BITS-1:0] start_queue,
  output logic [QUEUES-1:0]     active,
  // The data path starts work only for these, and says for which it still has some.
  output logic [QUEUES-1:0]     running,
  input  logic [QUEUES-1:0]     busy,
  input  logic [QUEUES-1:0]     fails,
  input  logic [QUEUES-1:0]     xoff,
  input  logic [6:0]            completed,  // descriptors
  input  logic [QUEUE_BITS-1:0] completed_queue,

  input  logic [QUEUE_BITS-1:0] fetch_queue,
  output ilkn::ring_t           fetch_ring,
  output logic [15:0]           fetch_tail,
  input  logic [QUEUE_BITS-1:0] slot_queue,
  output ilkn::ring_t           slot_ring,

  output logic [QUEUES-1:0]     queue_events,
  input  logic [QUEUES-1:0]     disarm,

  output logic                  write_valid,
  input  logic                  write_ready,
  output ilkn::write_word_t     write_word,
  input  logic                  write_done,
  input  ilkn::write_response_t write_response
);
  localparam int BASE = IS_RX != 0 ? ilkn_hw::RX_RING_BASE : ilkn_hw::TX_RING_BASE;
  localparam int ARM_BIT = IS_RX != 0 ? ilkn_hw::ARM_RX_BIT : ilkn_hw::ARM_TX_BIT;
  localparam int ARM_HEAD_BIT = IS_RX != 0 ? ilkn_hw::ARM_RX_HEAD_BIT : ilkn_hw::ARM_TX_HEAD_BIT;
  localparam logic [31:0] OPTIONS = IS_RX != 0 ? ilkn_hw::RING_STAMP : 0;

  logic [25:0] addrs_low[QUEUES];
  logic [29:0] head_addrs_low[QUEUES];
  logic [31:0] addrs_high[QUEUES], head_addrs_high[QUEUES], coalescing[QUEUES];
  logic [14:0] sizes[QUEUES], armed_heads[QUEUES];
  logic [15:0] tails[QUEUES], heads[QUEUES];
  logic [QUEUES-1:0] enabled, stamped, failed, halted, stops, was_running, shows_xoff;
  logic [QUEUE_BITS-1:0] addressed, visited;
  logic [31:0] offset, own_rdata, counter_rdata;
  logic is_queue, writes, sets_up, starts, arms, is_valid_tail;
  logic [15:0] posted_before, posted_after;

  assign addressed = QUEUE_BITS'(reg_addr / ilkn_hw::QUEUE_STRIDE);
  assign offset = reg_addr % ilkn_hw::QUEUE_STRIDE;
  assign is_queue = ilkn::is_within(reg_addr, ilkn_hw::QUEUE_BASE, QUEUES * ilkn_hw::QUEUE_STRIDE);
  assign writes = reg_write && is_queue;
  assign sets_up = writes && !active[addressed];
  assign starts = sets_up && offset == BASE + ilkn_hw::RING_REG_CONTROL && may_start &&
                  (reg_data & ~OPTIONS) == ilkn_hw::RING_ENABLE && sizes[addressed] != '0;
  assign arms = writes && offset == ilkn_hw::QUEUE_REG_ARM && reg_data[ARM_BIT];
  assign start_queue = addressed;
  assign reg_rdata = own_rdata | counter_rdata;

  assign fetch_ring = {stamped[fetch_queue], sizes[fetch_queue], addrs_high[fetch_queue],
                       addrs_low[fetch_queue], 6'd0};
  assign fetch_tail = tails[fetch_queue];
  assign slot_ring = {stamped[slot_queue], sizes[slot_queue], addrs_high[slot_queue],
                      addrs_low[slot_queue], 6'd0};

  always_ff @(posedge clk) begin
    if (reg_read) begin
      own_rdata <= '0;
      if (is_queue)
        case (offset)
          BASE + ilkn_hw::RING_REG_ADDR: own_rdata <= {addrs_low[addressed], 6'd0};
          BASE + ilkn_hw::RING_REG_ADDR + 4: own_rdata <= addrs_high[addressed];
          BASE + ilkn_hw::RING_REG_HEAD_ADDR: own_rdata <= {head_addrs_low[addressed], 2'd0};
          BASE + ilkn_hw::RING_REG_HEAD_ADDR + 4: own_rdata <= head_addrs_high[addressed];
          BASE + ilkn_hw::RING_REG_SIZE: own_rdata <= 32'(sizes[addressed]);
          BASE + ilkn_hw::RING_REG_CONTROL:
            if (enabled[addressed])
              own_rdata <= ilkn_hw::RING_ENABLE | (stamped[addressed] ? ilkn_hw::RING_STAMP : 0);
          BASE + ilkn_hw::RING_REG_STATUS:
            if (active[addressed])
              own_rdata <= ilkn_hw::RING_ACTIVE | (halted[addressed] ? ilkn_hw::RING_HALTED : 0) |
                           (shows_xoff[addressed] ? ilkn_hw::RING_XOFF : 0);
          BASE + ilkn_hw::RING_REG_TAIL: own_rdata <= 32'(tails[addressed]);
          BASE + ilkn_hw::RING_REG_COALESCE: own_rdata <= coalescing[addressed];
          default: ;
        endcase
    end

    is_valid_tail <= reg_data[31:16] == '0 && posted_after >= posted_before &&
                     posted_after <= 16'(sizes[addressed]);
    posted_before <= tails[addressed] - heads[addressed];
    posted_after <= reg_data[15:0] - heads[addressed];

    if (rst || reg_write) begin
      if (rst || sets_up && offset == BASE + ilkn_hw::RING_REG_ADDR && reg_data[5:0] == '0)
        addrs_low[addressed] <= reg_data[31:6];
      if (rst || sets_up && offset == BASE + ilkn_hw::RING_REG_ADDR + 4)
        addrs_high[addressed] <= reg_data;
      if (rst || sets_up && offset == BASE + ilkn_hw::RING_REG_HEAD_ADDR && reg_data[1:0] == '0)
        head_addrs_low[addressed] <= reg_data[31:2];
      if (rst || sets_up && offset == BASE + ilkn_hw::RING_REG_HEAD_ADDR + 4)
        head_addrs_high[addressed] <= reg_data;
      if (rst || sets_up && offset == BASE + ilkn_hw::RING_REG_SIZE &&
                 ilkn::is_power_of_two(reg_data, ilkn_hw::MIN_RING, ilkn_hw::MAX_RING))
        sizes[addressed] <= 15'(reg_data);
      if (rst || writes && offset == BASE + ilkn_hw::RING_REG_COALESCE)
        coalescing[addressed] <= reg_data;
      if (rst || starts ||
          writes && offset == BASE + ilkn_hw::RING_REG_TAIL && enabled[addressed] && is_valid_tail)
        tails[addressed] <= starts ? 16'd0 : reg_data[15:0];
      if (arms) armed_heads[addressed] <= reg_data[ARM_HEAD_BIT +: 15];
    end

    if (completed != '0) heads[completed_queue] <= heads[completed_queue] + 16'(completed);

    was_running <= running;
    running <= enabled & ~failed;
    active <= active & ~stops;
    failed <= failed | fails |
              QUEUES'(write_done && write_response.failed) << write_response.queue_id;
    start <= starts;
    if (writes && offset == BASE + ilkn_hw::RING_REG_CONTROL && (reg_data & ~OPTIONS) == '0)
      enabled[addressed] <= 1'b0;
    if (starts) begin
      enabled[addressed] <= 1'b1;
      active[addressed] <= 1'b1;
      failed[addressed] <= 1'b0;
      stamped[addressed] <= (reg_data & OPTIONS) != '0;
      heads[addressed] <= '0;
    end
    if (rst) begin
      enabled <= '0;
      active <= '0;
    end
  end

  ilkn_head_words #(.QUEUES(QUEUES)) head_words (
    .clk, .rst, .now, .dma_enable, .start(starts), .arm(arms), .addressed, .active, .enabled,
    .is_quiet((~enabled | failed) & ~running & ~was_running & ~busy), .failed, .halted, .stops,
    .visited, .head(heads[visited]), .armed_head(armed_heads[visited]),
    .coalescing(coalescing[visited]),
    .head_addr({head_addrs_high[visited], head_addrs_low[visited], 2'd0}),
    .queue_events, .disarm, .write_valid, .write_ready, .write_word,
    .write_done, .write_done_queue(QUEUE_BITS'(write_response.queue_id))
  );

  // ---- RING_REG_XOFF_COUNT and RING_REG_XOFF_NS ----

  localparam int STEP_BITS = PERIOD_BITS + 1;

  logic [QUEUES-1:0] showed_xoff;
  logic [2*STEP_BITS*QUEUES-1:0] steps;
  wire unused = &{1'b0, write_response};

  always_ff @(posedge clk) begin
    steps <= '0;
    if (shows_xoff != '0)
      for (int i = 0; i < QUEUES; i++)
        if (shows_xoff[i])
          steps[2*STEP_BITS*i +: 2*STEP_BITS] <= {elapsed, STEP_BITS'(!showed_xoff[i])};
    showed_xoff <= shows_xoff;
    shows_xoff <= xoff & active;
  end

  ilkn_counters #(
    .BASE(ilkn_hw::QUEUE_BASE + BASE + ilkn_hw::RING_REG_XOFF_COUNT), .BLOCKS(QUEUES),
    .BLOCK_STRIDE(ilkn_hw::QUEUE_STRIDE), .COUNT(2),
    .STRIDE(ilkn_hw::RING_REG_XOFF_NS - ilkn_hw::RING_REG_XOFF_COUNT), .STEP_BITS(STEP_BITS)
  ) counters (
    .clk, .reg_read, .reg_addr, .reg_rdata(counter_rdata),
    .clear(rst ? '1 : QUEUES'(start) << addressed), .steps
  );
endmodule
