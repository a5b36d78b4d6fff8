// SPDX-License-Identifier: GPL-2.0
// All that lies between a PCIe bridge and an Interlaken core. ilkn_card describes the parameters
// and the bridge's side, and Documentation/hardware/burst-interface.rst the other.
module ilkn_controller #(
  parameter int LANES = 4,
  parameter int QUEUES = 8,
  parameter int VECTORS = 8,
  parameter int FIFO_BYTES = 32768,
  parameter int CALENDAR = 256,
  parameter int LANE_RATE = 10312500,
  parameter int XOFF_DELAY = 256,
  parameter int PERIOD_BITS = 5
) (
  input  logic                               clk,
  input  logic                               rst,
  input  logic [PERIOD_BITS+15:0]            period,
  input  logic                               function_reset,
  input  logic                               bus_master,
  output logic                               dma_active,
  output logic                               link_up,
  output logic                               activity,

  input  logic [16:0]                        s_axil_awaddr,
  input  logic                               s_axil_awvalid,
  output logic                               s_axil_awready,
  input  logic [31:0]                        s_axil_wdata,
  input  logic [3:0]                         s_axil_wstrb,
  input  logic                               s_axil_wvalid,
  output logic                               s_axil_wready,
  output logic [1:0]                         s_axil_bresp,
  output logic                               s_axil_bvalid,
  input  logic                               s_axil_bready,
  input  logic [16:0]                        s_axil_araddr,
  input  logic                               s_axil_arvalid,
  output logic                               s_axil_arready,
  output logic [31:0]                        s_axil_rdata,
  output logic [1:0]                         s_axil_rresp,
  output logic                               s_axil_rvalid,
  input  logic                               s_axil_rready,

  output logic [63:0]                        m_axi_awaddr,
  output logic [7:0]                         m_axi_awlen,
  output logic                               m_axi_awvalid,
  input  logic                               m_axi_awready,
  output logic [255:0]                       m_axi_wdata,
  output logic [31:0]                        m_axi_wstrb,
  output logic                               m_axi_wlast,
  output logic                               m_axi_wvalid,
  input  logic                               m_axi_wready,
  input  logic [1:0]                         m_axi_bresp,
  input  logic                               m_axi_bvalid,
  output logic                               m_axi_bready,
  output logic [63:0]                        m_axi_araddr,
  output logic [7:0]                         m_axi_arlen,
  output logic                               m_axi_arvalid,
  input  logic                               m_axi_arready,
  input  logic [255:0]                       m_axi_rdata,
  input  logic [1:0]                         m_axi_rresp,
  input  logic                               m_axi_rlast,
  input  logic                               m_axi_rvalid,
  output logic                               m_axi_rready,

  output logic [VECTORS-1:0]                 irq_req,
  input  logic [VECTORS-1:0]                 irq_ack,
  output logic                               intx,

  output logic                               card_rst,
  output logic                               enable,
  output ilkn::link_settings_t               settings,
  output logic                               retrain,
  output logic                               restart_measurements,
  output logic                               forget_calendar,
  input  logic                               word_time,
  output logic                               tx_valid,
  input  logic                               tx_ready,
  output ilkn::tx_beat_t                     tx_beat,
  output logic [255:0]                       tx_data,
  input  logic [1:0]                         tx_sent,
  output logic [CALENDAR-1:0]                tx_calendar,
  input  logic                               rx_valid,
  input  ilkn::rx_beat_t                     rx_beat,
  input  logic [511:0]                       rx_data,
  input  logic                               rx_damage,
  input  logic [CALENDAR-1:0]                rx_calendar,
  input  ilkn::link_status_t                 status,
  input  ilkn::link_errors_t                 errors,
  input  logic [ilkn::LANE_FLAGS*LANES-1:0]  lane_flags,
  input  logic [ilkn::LANE_EVENTS*LANES-1:0] lane_events,
  input  logic [16*LANES-1:0]                lane_sync_spacings,
  input  logic [16*LANES-1:0]                lane_skews
);
  localparam int QUEUE_BITS = $clog2(QUEUES);
  localparam int CALENDAR_BYTES = CALENDAR * ilkn_hw::ENTRY_STRIDE;
  localparam int QUEUE_BYTES = QUEUES * ilkn_hw::QUEUE_STRIDE;
  // The clients of ilkn_dma_reader, and those of ilkn_dma_writer that write single words
  localparam int TEST = 0, RX_DESC = 1, TX_DESC = 2, TX_DATA = 3;
  localparam int EVENT = 0, RX_HEAD = 1, TX_HEAD = 2;

  // ---- Registers, settings and the link ----

  logic reg_read, reg_write, reg_stall, dma_enable;
  logic [31:0] reg_addr, reg_data;
  logic [31:0] identity_rdata, settings_rdata, flow_rdata, link_rdata, queues_rdata, test_rdata;
  logic [31:0] events_rdata, tx_rings_rdata, rx_rings_rdata, rx_path_rdata;
  logic [PERIOD_BITS:0] elapsed;
  logic [63:0] now;
  logic committing, tx_idle, check_calendars, load_calendars, calendars_done, calendars_bad;
  logic [11:0] tx_calendar_len, rx_calendar_len;
  logic [1:0] tx_mode;
  logic [31:0] xon_level, xoff_level;
  logic [16:0] rate;
  logic [20:0] rate_depth;
  logic ignore_peer_status, link_xoff, link_event, alignment_lost, tx_burst, rx_burst;
  logic sop_error, eop_error, unclaimed_burst, overflow, may_start, channel_changed;
  logic [8*QUEUES-1:0] channels, weights;
  logic [3*QUEUES-1:0] vectors, priorities;
  logic [17*QUEUES-1:0] max_packets;
  logic [QUEUES-1:0] tx_active, rx_active, tx_running, rx_running, tx_xon, tx_xoff, rx_xoff;

  assign tx_burst = tx_valid && tx_ready && tx_beat.last;
  assign rx_burst = rx_valid && rx_beat.last;

  always_ff @(posedge clk) activity <= tx_valid || rx_valid;

  ilkn_register_bus #(
    .SWEEP_BYTES(CALENDAR_BYTES > QUEUE_BYTES ? CALENDAR_BYTES : QUEUE_BYTES)
  ) bus (
    .clk, .rst, .function_reset, .bus_master, .dma_active, .dma_enable, .card_rst,
    .s_axil_awaddr, .s_axil_awvalid, .s_axil_awready, .s_axil_wdata, .s_axil_wstrb,
    .s_axil_wvalid, .s_axil_wready, .s_axil_bresp, .s_axil_bvalid, .s_axil_bready,
    .s_axil_araddr, .s_axil_arvalid, .s_axil_arready, .s_axil_rdata, .s_axil_rresp,
    .s_axil_rvalid, .s_axil_rready, .reg_read, .reg_write, .reg_addr, .reg_data, .reg_stall,
    .reg_rdata(identity_rdata | settings_rdata | flow_rdata | link_rdata | queues_rdata |
               test_rdata | events_rdata | tx_rings_rdata | rx_rings_rdata | rx_path_rdata)
  );

  ilkn_identity #(
    .LANES(LANES), .LANE_RATE(LANE_RATE), .QUEUES(QUEUES), .VECTORS(VECTORS),
    .FIFO_BYTES(FIFO_BYTES), .CALENDAR(CALENDAR), .XOFF_DELAY(XOFF_DELAY), .PERIOD_BITS(PERIOD_BITS)
  ) identity (
    .clk, .rst(card_rst), .reg_read, .reg_write, .reg_addr, .reg_data, .reg_rdata(identity_rdata),
    .period, .elapsed, .now
  );

  ilkn_settings #(.LANES(LANES), .FIFO_BYTES(FIFO_BYTES), .CALENDAR(CALENDAR)) staging (
    .clk, .rst(card_rst), .reg_read, .reg_write, .reg_addr, .reg_data, .reg_rdata(settings_rdata),
    .committing, .tx_idle, .applied(restart_measurements), .retrain,
    .check_calendars, .load_calendars, .calendars_done, .calendars_bad,
    .tx_calendar_len, .rx_calendar_len,
    .link(settings), .tx_mode, .xon_level, .xoff_level, .rate, .rate_depth, .ignore_peer_status
  );

  ilkn_flow_control #(.QUEUES(QUEUES), .CALENDAR(CALENDAR)) flow_control (
    .clk, .rst(card_rst), .reg_read, .reg_write, .reg_addr, .reg_data, .reg_rdata(flow_rdata),
    .reg_stall, .committing, .check_calendars, .load_calendars, .calendars_done, .calendars_bad,
    .tx_calendar_len, .rx_calendar_len, .channels, .channel_changed, .link_up, .rx_running,
    .fifo_xoff(rx_xoff), .tx_xon, .link_xoff, .tx_calendar, .rx_calendar, .forget_calendar
  );

  ilkn_link #(.LANES(LANES)) link (
    .clk, .rst(card_rst), .reg_read, .reg_write, .reg_addr, .reg_data, .reg_rdata(link_rdata),
    .ignore_peer_status, .link_xoff, .enable, .link_up, .link_event, .alignment_lost,
    .status, .errors, .lane_flags, .lane_events, .lane_sync_spacings, .lane_skews,
    .tx_burst, .rx_burst, .sop_error, .eop_error, .unclaimed_burst, .overflow
  );

  ilkn_queues #(.QUEUES(QUEUES), .VECTORS(VECTORS)) queues (
    .clk, .rst(card_rst), .reg_read, .reg_write, .reg_addr, .reg_data, .reg_rdata(queues_rdata),
    .active(tx_active | rx_active), .may_start, .channel_changed,
    .channels, .vectors, .weights, .priorities, .max_packets
  );

  // ---- DMA and events ----

  logic reader_active, writer_active, rx_dma_active;
  logic [3:0] read_valid, read_ready, beat_valid, beat_ready;
  ilkn::read_request_t test_request, rx_desc_request, tx_desc_request, tx_data_request;
  ilkn::read_beat_t beat;
  logic [255:0] beat_data, test_data, rx_write_data;
  logic [2:0] word_valid, word_ready, word_done;
  ilkn::write_word_t event_word, rx_head_word, tx_head_word;
  ilkn::write_beat_t rx_write_beat;
  ilkn::write_response_t write_response;
  logic test_valid, test_ready, test_done, rx_write_valid, rx_write_ready, rx_write_done;
  logic [63:0] test_addr;
  logic [31:0] test_strobes;
  logic [QUEUES-1:0] tx_events, rx_events;
  logic [VECTORS-1:0] posted;

  assign dma_active = reader_active || writer_active || rx_dma_active;
  assign beat_ready[TEST] = 1'b1;

  ilkn_dma_reader reader (
    .clk, .rst(card_rst), .enable(dma_enable), .active(reader_active),
    .request_valid(read_valid), .request_ready(read_ready),
    .requests({tx_data_request, tx_desc_request, rx_desc_request, test_request}),
    .beat_valid, .beat_ready, .beat, .data(beat_data),
    .m_axi_araddr, .m_axi_arlen, .m_axi_arvalid, .m_axi_arready,
    .m_axi_rdata, .m_axi_rresp, .m_axi_rlast, .m_axi_rvalid, .m_axi_rready
  );

  ilkn_dma_writer writer (
    .clk, .rst(card_rst), .enable(dma_enable), .active(writer_active),
    .word_valid, .word_ready, .words({tx_head_word, rx_head_word, event_word}),
    .test_valid, .test_ready, .test_addr, .test_strobes, .test_data,
    .rx_valid(rx_write_valid), .rx_ready(rx_write_ready), .rx_beat(rx_write_beat),
    .rx_data(rx_write_data), .word_done, .test_done, .rx_done(rx_write_done),
    .response(write_response), .m_axi_awaddr, .m_axi_awlen, .m_axi_awvalid, .m_axi_awready,
    .m_axi_wdata, .m_axi_wstrb, .m_axi_wlast, .m_axi_wvalid, .m_axi_wready,
    .m_axi_bresp, .m_axi_bvalid, .m_axi_bready
  );

  ilkn_dma_test dma_test (
    .clk, .rst(card_rst), .reg_read, .reg_write, .reg_addr, .reg_data, .reg_rdata(test_rdata),
    .read_valid(read_valid[TEST]), .read_ready(read_ready[TEST]), .read_request(test_request),
    .beat_valid(beat_valid[TEST]), .beat_failed(beat.failed), .beat_data,
    .write_valid(test_valid), .write_ready(test_ready), .write_addr(test_addr),
    .write_strobes(test_strobes), .write_data(test_data), .write_done(test_done),
    .write_failed(write_response.failed)
  );

  ilkn_events #(.QUEUES(QUEUES), .VECTORS(VECTORS)) events (
    .clk, .rst(card_rst), .reg_read, .reg_write, .reg_addr, .reg_data, .reg_rdata(events_rdata),
    .queue_events(tx_events | rx_events), .queue_active(tx_active | rx_active),
    .queue_vectors(vectors), .link_event,
    .write_valid(word_valid[EVENT]), .write_ready(word_ready[EVENT]), .write_word(event_word),
    .write_done(word_done[EVENT]), .write_failed(write_response.failed), .posted, .intx
  );

  // A request must last until the bridge answers it, so the card's own reset spares it.
  ilkn_interrupts #(.VECTORS(VECTORS)) interrupts (.clk, .rst, .posted, .irq_req, .irq_ack);

  // ---- Sending ----

  logic tx_start, tx_peek, tx_take;
  logic [QUEUE_BITS-1:0] tx_start_queue, tx_fetch_queue, tx_desc_queue, tx_completed_queue;
  logic [QUEUES-1:0] tx_desc_busy, tx_desc_fails, tx_available, tx_path_busy, tx_path_fails;
  logic [6:0] tx_completed;
  logic [15:0] tx_tail, unused_tx_number;
  ilkn::ring_t tx_ring, unused_tx_slot_ring;
  ilkn::buffer_t tx_buffer;

  ilkn_rings #(.IS_RX(0), .QUEUES(QUEUES), .PERIOD_BITS(PERIOD_BITS)) tx_rings (
    .clk, .rst(card_rst), .reg_read, .reg_write, .reg_addr, .reg_data, .reg_rdata(tx_rings_rdata),
    .elapsed, .now(now[31:0]), .dma_enable, .may_start,
    .start(tx_start), .start_queue(tx_start_queue), .active(tx_active), .running(tx_running),
    .busy(tx_desc_busy | tx_path_busy), .fails(tx_desc_fails | tx_path_fails), .xoff(tx_xoff),
    .completed(tx_completed), .completed_queue(tx_completed_queue),
    .fetch_queue(tx_fetch_queue), .fetch_ring(tx_ring), .fetch_tail(tx_tail),
    .slot_queue(QUEUE_BITS'(0)), .slot_ring(unused_tx_slot_ring),
    .queue_events(tx_events), .disarm(tx_events | rx_events),
    .write_valid(word_valid[TX_HEAD]), .write_ready(word_ready[TX_HEAD]),
    .write_word(tx_head_word), .write_done(word_done[TX_HEAD]), .write_response
  );

  ilkn_descriptors #(.IS_RX(0), .QUEUES(QUEUES)) tx_descriptors (
    .clk, .rst(card_rst), .start(tx_start), .start_queue(tx_start_queue), .running(tx_running),
    .busy(tx_desc_busy), .fails(tx_desc_fails),
    .fetch_queue(tx_fetch_queue), .fetch_ring(tx_ring), .fetch_tail(tx_tail),
    .read_valid(read_valid[TX_DESC]), .read_ready(read_ready[TX_DESC]),
    .read_request(tx_desc_request), .beat_valid(beat_valid[TX_DESC]),
    .beat_ready(beat_ready[TX_DESC]), .beat, .beat_data,
    .available(tx_available), .queue_id(tx_desc_queue), .peek(tx_peek), .buffer(tx_buffer),
    .number(unused_tx_number), .take(tx_take)
  );

  ilkn_tx_path #(.LANES(LANES), .QUEUES(QUEUES)) tx_path (
    .clk, .rst(card_rst), .start(tx_start), .start_queue(tx_start_queue), .running(tx_running),
    .busy(tx_path_busy), .fails(tx_path_fails), .ring_xoff(tx_xoff),
    .completed(tx_completed), .completed_queue(tx_completed_queue),
    .pause(committing), .idle(tx_idle), .link_up, .word_time, .xon(tx_xon), .mode(tx_mode),
    .burst_max({settings.burst_max, 3'd0}), .rate, .rate_depth, .channels, .weights, .priorities,
    .desc_available(tx_available), .desc_queue(tx_desc_queue), .desc_peek(tx_peek),
    .desc_buffer(tx_buffer), .desc_take(tx_take),
    .read_valid(read_valid[TX_DATA]), .read_ready(read_ready[TX_DATA]),
    .read_request(tx_data_request), .beat_valid(beat_valid[TX_DATA]),
    .beat_ready(beat_ready[TX_DATA]), .beat, .beat_data,
    .tx_valid, .tx_ready, .tx_beat, .tx_data, .tx_sent
  );

  // ---- Receiving ----

  logic rx_start, rx_peek, rx_take, rx_completed;
  logic [QUEUE_BITS-1:0] rx_start_queue, rx_fetch_queue, rx_desc_queue, rx_completed_queue;
  logic [QUEUES-1:0] rx_desc_busy, rx_desc_fails, rx_available, rx_path_busy, rx_path_fails;
  logic [15:0] rx_tail, rx_number;
  ilkn::ring_t rx_ring, rx_slot_ring;
  ilkn::buffer_t rx_buffer;

  ilkn_rings #(.IS_RX(1), .QUEUES(QUEUES), .PERIOD_BITS(PERIOD_BITS)) rx_rings (
    .clk, .rst(card_rst), .reg_read, .reg_write, .reg_addr, .reg_data, .reg_rdata(rx_rings_rdata),
    .elapsed, .now(now[31:0]), .dma_enable, .may_start,
    .start(rx_start), .start_queue(rx_start_queue), .active(rx_active), .running(rx_running),
    .busy(rx_desc_busy | rx_path_busy), .fails(rx_desc_fails | rx_path_fails), .xoff(rx_xoff),
    .completed(7'(rx_completed)), .completed_queue(rx_completed_queue),
    .fetch_queue(rx_fetch_queue), .fetch_ring(rx_ring), .fetch_tail(rx_tail),
    .slot_queue(rx_desc_queue), .slot_ring(rx_slot_ring),
    .queue_events(rx_events), .disarm(tx_events | rx_events),
    .write_valid(word_valid[RX_HEAD]), .write_ready(word_ready[RX_HEAD]),
    .write_word(rx_head_word), .write_done(word_done[RX_HEAD]), .write_response
  );

  ilkn_descriptors #(.IS_RX(1), .QUEUES(QUEUES)) rx_descriptors (
    .clk, .rst(card_rst), .start(rx_start), .start_queue(rx_start_queue), .running(rx_running),
    .busy(rx_desc_busy), .fails(rx_desc_fails),
    .fetch_queue(rx_fetch_queue), .fetch_ring(rx_ring), .fetch_tail(rx_tail),
    .read_valid(read_valid[RX_DESC]), .read_ready(read_ready[RX_DESC]),
    .read_request(rx_desc_request), .beat_valid(beat_valid[RX_DESC]),
    .beat_ready(beat_ready[RX_DESC]), .beat, .beat_data,
    .available(rx_available), .queue_id(rx_desc_queue), .peek(rx_peek), .buffer(rx_buffer),
    .number(rx_number), .take(rx_take)
  );

  ilkn_rx_path #(.QUEUES(QUEUES), .FIFO_BYTES(FIFO_BYTES)) rx_path (
    .clk, .rst(card_rst), .reg_read, .reg_addr, .reg_rdata(rx_path_rdata),
    .start(rx_start), .start_queue(rx_start_queue), .running(rx_running),
    .busy(rx_path_busy), .fails(rx_path_fails), .xoff(rx_xoff),
    .completed(rx_completed), .completed_queue(rx_completed_queue),
    .dma_enable, .dma_active(rx_dma_active), .now, .xon_level, .xoff_level, .channels, .max_packets,
    .rx_valid, .rx_beat, .rx_data, .rx_damage, .alignment_lost,
    .sop_error, .eop_error, .unclaimed_burst, .overflow,
    .desc_queue(rx_desc_queue), .ring(rx_slot_ring), .desc_available(rx_available),
    .desc_peek(rx_peek), .desc_buffer(rx_buffer), .desc_number(rx_number), .desc_take(rx_take),
    .write_valid(rx_write_valid), .write_ready(rx_write_ready), .write_beat(rx_write_beat),
    .write_data(rx_write_data), .write_done(rx_write_done), .write_response
  );
endmodule
