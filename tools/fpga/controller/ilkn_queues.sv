// SPDX-License-Identifier: GPL-2.0
// The registers that a queue's two rings share, except those that the receive path counts.
module ilkn_queues #(
  parameter int QUEUES = 8,
  parameter int VECTORS = 8
) (
  input  logic                 clk,
  input  logic                 rst,
  input  logic                 reg_read,
  input  logic                 reg_write,
  input  logic [31:0]          reg_addr,
  input  logic [31:0]          reg_data,
  output logic [31:0]          reg_rdata,

  input  logic [QUEUES-1:0]    active,     // either ring is
  // The addressed queue's channel exists, and no other queue is using it.
  output logic                 may_start,
  output logic                 channel_changed,
  output logic [8*QUEUES-1:0]  channels,
  output logic [3*QUEUES-1:0]  vectors,
  output logic [8*QUEUES-1:0]  weights,
  output logic [3*QUEUES-1:0]  priorities,
  output logic [17*QUEUES-1:0] max_packets
);
  localparam int QUEUE_BITS = $clog2(QUEUES);

  // The register holds any channel's number, though no ring starts on one above 255.
  logic [8*QUEUES-1:0] channels_high;
  logic [QUEUE_BITS-1:0] addressed;
  logic [31:0] offset;
  logic [15:0] channel;
  logic is_queue;

  assign addressed = QUEUE_BITS'(reg_addr / ilkn_hw::QUEUE_STRIDE);
  assign offset = reg_addr % ilkn_hw::QUEUE_STRIDE;
  assign is_queue = ilkn::is_within(reg_addr, ilkn_hw::QUEUE_BASE, QUEUES * ilkn_hw::QUEUE_STRIDE);

  always_ff @(posedge clk) begin
    may_start <= channel < 16'(ilkn::CHANNELS);
    for (int i = 0; i < QUEUES; i++)
      if (active[i] && QUEUE_BITS'(i) != addressed && channels[8*i +: 8] == channel[7:0])
        may_start <= 1'b0;
    channel <= {channels_high[8*addressed +: 8], channels[8*addressed +: 8]};

    if (reg_read) begin
      reg_rdata <= '0;
      if (is_queue)
        case (offset)
          ilkn_hw::QUEUE_REG_CHANNEL: reg_rdata <= 32'(channel);
          ilkn_hw::QUEUE_REG_VECTOR: reg_rdata <= 32'(vectors[3*addressed +: 3]);
          ilkn_hw::QUEUE_REG_WEIGHT: reg_rdata <= 32'(weights[8*addressed +: 8]);
          ilkn_hw::QUEUE_REG_PRIORITY: reg_rdata <= 32'(priorities[3*addressed +: 3]);
          ilkn_hw::QUEUE_REG_MAX_PACKET: reg_rdata <= 32'(max_packets[17*addressed +: 17]);
          default: ;
        endcase
    end

    channel_changed <= 1'b0;
    if (reg_write && is_queue)
      for (int i = 0; i < QUEUES; i++)
        if (addressed == QUEUE_BITS'(i))
          case (offset)
            ilkn_hw::QUEUE_REG_CHANNEL:
              if (!active[i] && reg_data < ilkn_hw::MAX_CHANNELS) begin
                {channels_high[8*i +: 8], channels[8*i +: 8]} <= reg_data[15:0];
                channel_changed <= 1'b1;
              end
            ilkn_hw::QUEUE_REG_VECTOR:
              if (!active[i] && reg_data < VECTORS) vectors[3*i +: 3] <= 3'(reg_data);
            ilkn_hw::QUEUE_REG_WEIGHT:
              if (reg_data != '0 && reg_data <= ilkn_hw::MAX_WEIGHT)
                weights[8*i +: 8] <= 8'(reg_data);
            ilkn_hw::QUEUE_REG_PRIORITY:
              if (reg_data <= ilkn_hw::MAX_PRIORITY) priorities[3*i +: 3] <= 3'(reg_data);
            ilkn_hw::QUEUE_REG_MAX_PACKET:
              if (reg_data != '0 && reg_data <= ilkn_hw::MAX_PACKET)
                max_packets[17*i +: 17] <= 17'(reg_data);
            default: ;
          endcase

    if (rst) begin
      channels <= '0;
      channels_high <= '0;
      vectors <= '0;
      weights <= {QUEUES{8'd1}};
      priorities <= '0;
      max_packets <= {QUEUES{17'(ilkn_hw::MAX_PACKET)}};
    end
  end
endmodule
