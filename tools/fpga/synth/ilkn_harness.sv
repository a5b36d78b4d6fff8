// SPDX-License-Identifier: GPL-2.0
// The card behind three pins, since no package has one for each of its ports. Every port meets a
// flip-flop, as it would in a bridge or a transceiver, so none of its logic can be left out.
module ilkn_harness #(
  parameter int LANES = 4,
  parameter int QUEUES = 8,
  parameter int FIFO_BYTES = 32768
) (
  input  logic clk,
  input  logic serial_in,
  output logic serial_out
);
  localparam int INPUTS = 353 + 68 * LANES;
  localparam int OUTPUTS = 501 + 67 * LANES;
  // 67 bits at 10.3125 Gbit/s
  wire [20:0] period = 21'd425785;

  logic rst, function_reset, bus_master, dma_active, link_up, activity, intx, lane_tx_ready;
  logic [16:0] s_axil_awaddr, s_axil_araddr;
  logic [31:0] s_axil_wdata, s_axil_rdata, m_axi_wstrb;
  logic [3:0] s_axil_wstrb;
  logic [1:0] s_axil_bresp, s_axil_rresp, m_axi_bresp, m_axi_rresp, m_axi_awburst, m_axi_arburst;
  logic s_axil_awvalid, s_axil_awready, s_axil_wvalid, s_axil_wready, s_axil_bvalid, s_axil_bready;
  logic s_axil_arvalid, s_axil_arready, s_axil_rvalid, s_axil_rready;
  logic [63:0] m_axi_awaddr, m_axi_araddr;
  logic [7:0] m_axi_awlen, m_axi_arlen, irq_req, irq_ack;
  logic [2:0] m_axi_awsize, m_axi_arsize;
  logic [255:0] m_axi_wdata, m_axi_rdata;
  logic m_axi_awvalid, m_axi_awready, m_axi_wlast, m_axi_wvalid, m_axi_wready, m_axi_bvalid;
  logic m_axi_bready, m_axi_arvalid, m_axi_arready, m_axi_rlast, m_axi_rvalid, m_axi_rready;
  logic [LANES-1:0] lane_rx_valid;
  logic [67*LANES-1:0] lane_tx_word, lane_rx_word;

  logic [INPUTS-1:0] inputs;
  logic [OUTPUTS-1:0] outputs;

  ilkn_card #(.LANES(LANES), .QUEUES(QUEUES), .FIFO_BYTES(FIFO_BYTES)) card (.*);

  assign {rst, function_reset, bus_master, s_axil_awaddr, s_axil_awvalid, s_axil_wdata,
          s_axil_wstrb, s_axil_wvalid, s_axil_bready, s_axil_araddr, s_axil_arvalid, s_axil_rready,
          m_axi_awready, m_axi_wready, m_axi_bresp, m_axi_bvalid, m_axi_arready, m_axi_rdata,
          m_axi_rresp, m_axi_rlast, m_axi_rvalid, irq_ack, lane_tx_ready, lane_rx_valid,
          lane_rx_word} = inputs;
  assign serial_out = outputs[OUTPUTS-1];

  always_ff @(posedge clk) begin
    inputs <= {inputs[INPUTS-2:0], serial_in};
    outputs <= outputs << 1 ^
               {dma_active, link_up, activity, s_axil_awready, s_axil_wready, s_axil_bresp,
                s_axil_bvalid, s_axil_arready, s_axil_rdata, s_axil_rresp, s_axil_rvalid,
                m_axi_awaddr, m_axi_awlen, m_axi_awsize, m_axi_awburst, m_axi_awvalid, m_axi_wdata,
                m_axi_wstrb, m_axi_wlast, m_axi_wvalid, m_axi_bready, m_axi_araddr, m_axi_arlen,
                m_axi_arsize, m_axi_arburst, m_axi_arvalid, m_axi_rready, irq_req, intx,
                lane_tx_word};
  end
endmodule
