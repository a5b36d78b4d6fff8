// SPDX-License-Identifier: GPL-2.0
// The vectors' event rings (datasheet, chapter 5). It writes one event at a time.
module ilkn_events #(
  parameter int QUEUES = 8,
  parameter int VECTORS = 8
) (
  input  logic                clk,
  input  logic                rst,
  input  logic                reg_read,
  input  logic                reg_write,
  input  logic [31:0]         reg_addr,
  input  logic [31:0]         reg_data,
  output logic [31:0]         reg_rdata,

  input  logic [QUEUES-1:0]   queue_events,
  input  logic [QUEUES-1:0]   queue_active,
  input  logic [3*QUEUES-1:0] queue_vectors,
  input  logic                link_event,

  output logic                write_valid,
  input  logic                write_ready,
  output ilkn::write_word_t   write_word,
  input  logic                write_done,
  input  logic                write_failed,

  output logic [VECTORS-1:0]  posted,  // an event has landed
  output logic                intx
);
  localparam int ALL = ilkn::MAX_VECTORS;
  // The sources are each vector's test event, then the queues, and then the link.
  localparam int LINK = ALL + QUEUES;
  localparam int SOURCE_BITS = $clog2(LINK + 1);
  localparam int QUEUE_BITS = $clog2(QUEUES);

  typedef enum logic [2:0] {CHOOSE, ROUTE, LOOK_UP, ADDRESS, WRITE, AWAIT_RESPONSE} state_t;

  logic [25:0] addrs_low[ALL];
  logic [31:0] addrs_high[ALL];
  logic [14:0] sizes[ALL];
  logic [15:0] acks[ALL], counts[ALL];
  logic [ALL-1:0] enabled, unacknowledged;

  state_t state;
  logic [LINK:0] waiting;
  logic [SOURCE_BITS-1:0] source, next_source;
  logic [QUEUE_BITS-1:0] queue_id;
  logic [2:0] target;
  logic [15:0] count, unread;
  logic [14:0] size;
  logic [63:0] base, addr;
  logic [31:0] description, value;

  // ---- The registers ----

  logic [2:0] addressed;
  logic [31:0] offset;
  logic is_vector, is_writing, is_free, writes, enables, is_valid_ack;
  logic [15:0] acknowledged, unacknowledged_now;

  assign addressed = 3'(reg_addr / ilkn_hw::VECTOR_STRIDE);
  assign offset = reg_addr % ilkn_hw::VECTOR_STRIDE;
  assign is_vector = ilkn::is_within(reg_addr, ilkn_hw::VECTOR_BASE,
                                     VECTORS * ilkn_hw::VECTOR_STRIDE);
  assign is_writing = state == AWAIT_RESPONSE && target == addressed;
  assign is_free = !enabled[addressed] && !is_writing;
  assign writes = reg_write && is_vector;
  assign enables = writes && offset == ilkn_hw::VECTOR_REG_CONTROL && is_free &&
                   reg_data == ilkn_hw::VECTOR_ENABLE && sizes[addressed] != '0;

  always_ff @(posedge clk) begin
    if (reg_read) begin
      reg_rdata <= '0;
      if (is_vector)
        case (offset)
          ilkn_hw::VECTOR_REG_ADDR: reg_rdata <= {addrs_low[addressed], 6'd0};
          ilkn_hw::VECTOR_REG_ADDR + 4: reg_rdata <= addrs_high[addressed];
          ilkn_hw::VECTOR_REG_SIZE: reg_rdata <= 32'(sizes[addressed]);
          ilkn_hw::VECTOR_REG_CONTROL: reg_rdata <= is_free ? 0 : ilkn_hw::VECTOR_ENABLE;
          ilkn_hw::VECTOR_REG_ACK: reg_rdata <= 32'(acks[addressed]);
          default: ;
        endcase
    end

    // The host can see an event, and acknowledge it, before the bridge has answered its write.
    if (is_vector) begin
      is_valid_ack <= reg_data[31:16] == '0 && acknowledged <= unacknowledged_now;
      acknowledged <= reg_data[15:0] - acks[addressed];
      unacknowledged_now <= counts[addressed] + 16'(is_writing) - acks[addressed];
    end

    intx <= (unacknowledged & enabled) != '0;
    for (int i = 0; i < ALL; i++) unacknowledged[i] <= counts[i] != acks[i];

    if (rst || writes && is_free && offset == ilkn_hw::VECTOR_REG_ADDR && reg_data[5:0] == '0)
      addrs_low[addressed] <= reg_data[31:6];
    if (rst || writes && is_free && offset == ilkn_hw::VECTOR_REG_ADDR + 4)
      addrs_high[addressed] <= reg_data;
    if (rst || writes && is_free && offset == ilkn_hw::VECTOR_REG_SIZE &&
               ilkn::is_power_of_two(reg_data, ilkn_hw::MIN_RING, ilkn_hw::MAX_RING))
      sizes[addressed] <= 15'(reg_data);
    if (writes && offset == ilkn_hw::VECTOR_REG_ACK && is_valid_ack)
      acks[addressed] <= reg_data[15:0];
    if (writes && offset == ilkn_hw::VECTOR_REG_CONTROL && reg_data == '0)
      enabled[addressed] <= 1'b0;

    if (state == AWAIT_RESPONSE && write_done && !write_failed) counts[target] <= count + 1'b1;
    if (rst || enables) begin
      acks[addressed] <= '0;
      counts[addressed] <= '0;
      unacknowledged[addressed] <= 1'b0;
      enabled[addressed] <= 1'b1;
    end
    if (rst) enabled <= '0;
  end

  // ---- Posting ----

  ilkn_round_robin #(.COUNT(LINK + 1)) arbiter (
    .requests(waiting), .served(source), .chosen(next_source)
  );

  assign queue_id = QUEUE_BITS'(source - SOURCE_BITS'(ALL));
  assign write_valid = state == WRITE;
  assign write_word.queue_id = '0;
  assign write_word.value = value;
  assign write_word.addr = addr;

  always_ff @(posedge clk) begin
    posted <= '0;
    waiting[ALL +: QUEUES] <= waiting[ALL +: QUEUES] & queue_active;

    case (state)
      CHOOSE:
        if (waiting != '0) begin
          source <= next_source;
          state <= ROUTE;
        end
      ROUTE: begin
        if (source < SOURCE_BITS'(ALL)) begin
          target <= 3'(source);
          description <= ilkn_hw::EVENT_TYPE_TEST << ilkn_hw::EVENT_TYPE_BIT;
        end else if (source == SOURCE_BITS'(LINK)) begin
          target <= '0;
          description <= ilkn_hw::EVENT_TYPE_LINK << ilkn_hw::EVENT_TYPE_BIT;
        end else begin
          target <= queue_vectors[3*queue_id +: 3];
          description <= ilkn_hw::EVENT_TYPE_QUEUE << ilkn_hw::EVENT_TYPE_BIT |
                         32'(queue_id) << ilkn_hw::EVENT_QUEUE_BIT;
        end
        state <= LOOK_UP;
      end
      LOOK_UP: begin
        base <= {addrs_high[target], addrs_low[target], 6'd0};
        size <= sizes[target];
        count <= counts[target];
        unread <= counts[target] - acks[target];
        state <= enabled[target] ? ADDRESS : CHOOSE;
      end
      ADDRESS: begin
        addr <= base + 64'({count[14:0] & (size - 1'b1), 2'd0});
        value <= description | ((count[14:0] & size) == '0 ? ilkn_hw::EVENT_PHASE : 0);
        state <= enabled[target] && unread < 16'(size) ? WRITE : CHOOSE;
      end
      WRITE:
        if (write_ready) begin
          waiting[source] <= 1'b0;
          state <= AWAIT_RESPONSE;
        end else if (!enabled[target] || !waiting[source]) begin
          state <= CHOOSE;
        end
      default:
        if (write_done) begin
          if (!write_failed) posted <= VECTORS'(1) << target;
          state <= CHOOSE;
        end
    endcase

    if (queue_events != '0)
      for (int i = 0; i < QUEUES; i++)
        if (queue_events[i]) waiting[ALL+i] <= 1'b1;
    if (link_event) waiting[LINK] <= 1'b1;
    if (reg_write && reg_addr == ilkn_hw::REG_TEST_EVENT && reg_data < VECTORS)
      waiting[SOURCE_BITS'(reg_data[2:0])] <= 1'b1;

    if (rst) begin
      waiting <= '0;
      source <= '0;
      state <= CHOOSE;
    end
  end
endmodule
