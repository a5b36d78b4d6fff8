// SPDX-License-Identifier: GPL-2.0
// The card: the controller and the soft Interlaken core, between a PCIe bridge and transceivers.
// Everything runs on one clock; see Documentation/hardware/rtl.rst.
module ilkn_card #(
  parameter int LANES = 4,             // 1 to 4
  parameter int QUEUES = 8,            // a power of two, from 2 to 32
  parameter int FIFO_BYTES = 32768,    // of each queue; a power of two, from 32768
  parameter int VECTORS = 8,           // 1 to 8
  parameter int CALENDAR = 256,        // entries; a power of two, from 64 to 1024
  parameter int LANE_RATE = 10312500,  // in kbit/s, for REG_CAP_LANE_RATE
  // The word times that transceivers and the cable add to a round trip
  parameter int CABLE_DELAY = 64,
  parameter int PERIOD_BITS = 5
) (
  input  logic                    clk,
  // Synchronous, for at least two cycles, and only while the bridge's AXI side is reset too
  input  logic                    rst,
  // Of the clock, in nanoseconds with 16 bits of fraction
  input  logic [PERIOD_BITS+15:0] period,
  // High for a cycle on an FLR, or any other reset that the bridge's AXI side outlives
  input  logic                    function_reset,
  // Bus mastering is on, in D0.
  input  logic                    bus_master,
  // For Transactions Pending, and to tell when an FLR is over
  output logic                    dma_active,
  // For LEDs
  output logic                    link_up,
  output logic                    activity,

  input  logic [16:0]             s_axil_awaddr,
  input  logic                    s_axil_awvalid,
  output logic                    s_axil_awready,
  input  logic [31:0]             s_axil_wdata,
  input  logic [3:0]              s_axil_wstrb,
  input  logic                    s_axil_wvalid,
  output logic                    s_axil_wready,
  output logic [1:0]              s_axil_bresp,
  output logic                    s_axil_bvalid,
  input  logic                    s_axil_bready,
  input  logic [16:0]             s_axil_araddr,
  input  logic                    s_axil_arvalid,
  output logic                    s_axil_arready,
  output logic [31:0]             s_axil_rdata,
  output logic [1:0]              s_axil_rresp,
  output logic                    s_axil_rvalid,
  input  logic                    s_axil_rready,

  output logic [63:0]             m_axi_awaddr,
  output logic [7:0]              m_axi_awlen,
  output logic [2:0]              m_axi_awsize,
  output logic [1:0]              m_axi_awburst,
  output logic                    m_axi_awvalid,
  input  logic                    m_axi_awready,
  output logic [255:0]            m_axi_wdata,
  output logic [31:0]             m_axi_wstrb,
  output logic                    m_axi_wlast,
  output logic                    m_axi_wvalid,
  input  logic                    m_axi_wready,
  input  logic [1:0]              m_axi_bresp,
  input  logic                    m_axi_bvalid,
  output logic                    m_axi_bready,
  output logic [63:0]             m_axi_araddr,
  output logic [7:0]              m_axi_arlen,
  output logic [2:0]              m_axi_arsize,
  output logic [1:0]              m_axi_arburst,
  output logic                    m_axi_arvalid,
  input  logic                    m_axi_arready,
  input  logic [255:0]            m_axi_rdata,
  input  logic [1:0]              m_axi_rresp,
  input  logic                    m_axi_rlast,
  input  logic                    m_axi_rvalid,
  output logic                    m_axi_rready,

  output logic [VECTORS-1:0]      irq_req,
  input  logic [VECTORS-1:0]      irq_ack,
  output logic                    intx,

  // Lane 0 is in the lowest 67 bits, of which bit 66 is first on the wire. All lanes take their
  // words in the same cycles, and each gives its bits, cut anywhere, in cycles of its own.
  input  logic                    lane_tx_ready,
  output logic [67*LANES-1:0]     lane_tx_word,
  input  logic [LANES-1:0]        lane_rx_valid,
  input  logic [67*LANES-1:0]     lane_rx_word
);
  // In word times: the pipelines of two such cards, with bursts padded to the greatest BurstShort
  // in the transmitter's, a round of the FIFOs' levels, and a round of each calendar
  localparam int OWN_DELAY = 72 + 160 / LANES + QUEUES + 2 * CALENDAR / 16;

  if (LANES < 1 || LANES > ilkn::MAX_LANES) begin : bad_lanes
    $error("LANES must be from 1 to 4");
  end
  if (!ilkn::is_power_of_two(QUEUES, 2, 32)) begin : bad_queues
    $error("QUEUES must be a power of two, from 2 to 32");
  end
  if (!ilkn::is_power_of_two(FIFO_BYTES, 32768, 1048576)) begin : bad_fifo
    $error("FIFO_BYTES must be a power of two, from 32768 to 1048576");
  end
  if (VECTORS < 1 || VECTORS > ilkn::MAX_VECTORS) begin : bad_vectors
    $error("VECTORS must be from 1 to 8");
  end
  if (!ilkn::is_power_of_two(CALENDAR, 64, 1024)) begin : bad_calendar
    $error("CALENDAR must be a power of two, from 64 to 1024");
  end

  // Every burst is incrementing, with beats of 32 bytes.
  assign {m_axi_awsize, m_axi_awburst} = {3'd5, 2'b01};
  assign {m_axi_arsize, m_axi_arburst} = {3'd5, 2'b01};

  logic card_rst, enable, retrain, restart_measurements, forget_calendar;
  logic tx_valid, tx_ready, rx_valid, rx_damage;
  logic [1:0] tx_sent;
  logic [255:0] tx_data;
  logic [511:0] rx_data;
  logic [CALENDAR-1:0] tx_calendar, rx_calendar;
  logic [ilkn::LANE_FLAGS*LANES-1:0] lane_flags;
  logic [ilkn::LANE_EVENTS*LANES-1:0] lane_events;
  logic [16*LANES-1:0] lane_sync_spacings, lane_skews;
  ilkn::link_settings_t settings;
  ilkn::tx_beat_t tx_beat;
  ilkn::rx_beat_t rx_beat;
  ilkn::link_status_t status;
  ilkn::link_errors_t errors;

  ilkn_controller #(
    .LANES(LANES), .QUEUES(QUEUES), .VECTORS(VECTORS), .FIFO_BYTES(FIFO_BYTES), .CALENDAR(CALENDAR),
    .LANE_RATE(LANE_RATE), .XOFF_DELAY(OWN_DELAY + CABLE_DELAY), .PERIOD_BITS(PERIOD_BITS)
  ) controller (.word_time(lane_tx_ready), .*);

  ilkn_core #(.LANES(LANES), .CALENDAR(CALENDAR)) core (.rst(card_rst), .*);
endmodule
