// SPDX-License-Identifier: GPL-2.0
// The write channels of the AXI master. Single words go first, then the DMA test's beat, and then
// received data. Every write has the same ID, so they land, and are answered, in order.
module ilkn_dma_writer #(
  parameter  int WORD_CLIENTS = 3,
  parameter  int WRITES_IN_FLIGHT = 64,
  localparam int WORD_BITS = 101  // of an ilkn::write_word_t
) (
  input  logic                              clk,
  input  logic                              rst,
  input  logic                              enable,
  output logic                              active,

  // These two kinds may be taken back until they are accepted.
  input  logic [WORD_CLIENTS-1:0]           word_valid,
  output logic [WORD_CLIENTS-1:0]           word_ready,
  input  logic [WORD_BITS*WORD_CLIENTS-1:0] words,
  input  logic                              test_valid,
  output logic                              test_ready,
  input  logic [63:0]                       test_addr,
  input  logic [31:0]                       test_strobes,
  input  logic [255:0]                      test_data,
  // This one cannot, so it goes on without @enable, and its client must start nothing new.
  input  logic                              rx_valid,
  output logic                              rx_ready,
  input  ilkn::write_beat_t                 rx_beat,
  input  logic [255:0]                      rx_data,

  output logic [WORD_CLIENTS-1:0]           word_done,
  output logic                              test_done,
  output logic                              rx_done,
  output ilkn::write_response_t             response,

  output logic [63:0]                       m_axi_awaddr,
  output logic [7:0]                        m_axi_awlen,
  output logic                              m_axi_awvalid,
  input  logic                              m_axi_awready,
  output logic [255:0]                      m_axi_wdata,
  output logic [31:0]                       m_axi_wstrb,
  output logic                              m_axi_wlast,
  output logic                              m_axi_wvalid,
  input  logic                              m_axi_wready,
  input  logic [1:0]                        m_axi_bresp,
  input  logic                              m_axi_bvalid,
  output logic                              m_axi_bready
);
  localparam int CLIENTS = WORD_CLIENTS + 2;

  ilkn::write_word_t word;
  ilkn::write_beat_t beat;
  logic [255:0] data;
  logic [CLIENTS-1:0] client, oldest_client;
  logic [4:0] oldest_queue;
  logic [3:0] length;
  logic oldest_completion, in_burst, can_start, sends_word, sends_test, sends;
  logic addresses_full, addresses_empty, beats_full, beats_empty, in_flight_full, in_flight_empty;

  assign can_start = !in_burst && !addresses_full && !beats_full && !in_flight_full;
  assign sends_word = !in_burst && enable && word_valid != '0;
  assign sends_test = !in_burst && enable && test_valid && word_valid == '0;
  assign word_ready = can_start && enable ? word_valid & -word_valid : '0;
  assign test_ready = can_start && sends_test;
  assign rx_ready = in_burst ? !beats_full : can_start && !sends_word && !sends_test;
  assign client = {rx_valid && rx_ready, test_ready, word_ready};
  assign sends = client != '0;

  always_comb begin
    word = words[WORD_BITS*(WORD_CLIENTS-1) +: WORD_BITS];
    for (int i = WORD_CLIENTS - 2; i >= 0; i--)
      if (word_valid[i]) word = words[WORD_BITS*i +: WORD_BITS];

    beat = rx_beat;
    data = rx_data;
    if (sends_word || sends_test) begin
      beat.queue_id = word.queue_id;
      beat.first = 1'b1;
      beat.last = 1'b1;
      beat.length = '0;
      beat.strobes = sends_word ? 32'hf << (5'(word.addr) & 5'h1c) : test_strobes;
      beat.addr = sends_word ? word.addr : test_addr;
      data = sends_word ? {8{word.value}} : test_data;
    end
  end

  ilkn_fifo #(.WIDTH(68), .DEPTH(4)) addresses (
    .clk, .rst, .push(sends && beat.first), .back({beat.length, beat.addr}), .full(addresses_full),
    .pop(m_axi_awvalid && m_axi_awready), .front({length, m_axi_awaddr}), .empty(addresses_empty)
  );

  ilkn_fifo #(.WIDTH(289), .DEPTH(4)) beats (
    .clk, .rst, .push(sends), .back({beat.last, beat.strobes, data}), .full(beats_full),
    .pop(m_axi_wvalid && m_axi_wready), .front({m_axi_wlast, m_axi_wstrb, m_axi_wdata}),
    .empty(beats_empty)
  );

  ilkn_fifo #(.WIDTH(CLIENTS + 6), .DEPTH(WRITES_IN_FLIGHT)) in_flight (
    .clk, .rst, .push(sends && beat.first), .back({client, beat.queue_id, beat.completion}),
    .full(in_flight_full),
    .pop(m_axi_bvalid), .front({oldest_client, oldest_queue, oldest_completion}),
    .empty(in_flight_empty)
  );

  assign m_axi_awlen = 8'(length);
  assign m_axi_awvalid = !addresses_empty;
  assign m_axi_wvalid = !beats_empty;
  assign m_axi_bready = 1'b1;
  assign active = !in_flight_empty;

  always_ff @(posedge clk) begin
    if (sends) in_burst <= !beat.last;
    if (rst) in_burst <= 1'b0;

    {rx_done, test_done, word_done} <= m_axi_bvalid ? oldest_client : '0;
    response.queue_id <= oldest_queue;
    response.completion <= oldest_completion;
    response.failed <= m_axi_bresp != 2'b00;
  end
endmodule
