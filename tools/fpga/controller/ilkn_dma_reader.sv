// SPDX-License-Identifier: GPL-2.0
// The read channels of the AXI master, for several clients, of which the lowest goes first.
// Every read has the same ID, so the answers come in order.
module ilkn_dma_reader #(
  parameter  int CLIENTS = 4,
  parameter  int READS_IN_FLIGHT = 32,
  localparam int REQUEST_BITS = 86  // of an ilkn::read_request_t
) (
  input  logic                            clk,
  input  logic                            rst,
  input  logic                            enable,
  output logic                            active,

  // A client may take back a request that has not been accepted.
  input  logic [CLIENTS-1:0]              request_valid,
  output logic [CLIENTS-1:0]              request_ready,
  input  logic [REQUEST_BITS*CLIENTS-1:0] requests,
  output logic [CLIENTS-1:0]              beat_valid,
  input  logic [CLIENTS-1:0]              beat_ready,
  output ilkn::read_beat_t                beat,
  output logic [255:0]                    data,

  output logic [63:0]                     m_axi_araddr,
  output logic [7:0]                      m_axi_arlen,
  output logic                            m_axi_arvalid,
  input  logic                            m_axi_arready,
  input  logic [255:0]                    m_axi_rdata,
  input  logic [1:0]                      m_axi_rresp,
  input  logic                            m_axi_rlast,
  input  logic                            m_axi_rvalid,
  output logic                            m_axi_rready
);
  typedef struct packed {
    logic [CLIENTS-1:0] client;
    logic [4:0]         queue_id;
    logic [6:0]         chain;
    logic [4:0]         first;  // the bytes wanted of the first beat start here
    logic [4:0]         last;   // and those of the last end here
  } read_t;

  ilkn::read_request_t request;
  read_t issued, oldest;
  logic full, empty, accepts, arrives, is_first;
  logic [9:0] last_byte;
  logic [4:0] offset;

  assign request_ready = enable && !m_axi_arvalid && !full ? request_valid & -request_valid : '0;
  assign accepts = request_ready != '0;

  always_comb begin
    request = requests[REQUEST_BITS*(CLIENTS-1) +: REQUEST_BITS];
    for (int i = CLIENTS - 2; i >= 0; i--)
      if (request_valid[i]) request = requests[REQUEST_BITS*i +: REQUEST_BITS];
  end

  assign last_byte = 10'(5'(request.addr)) + request.bytes - 1'b1;
  assign issued.client = request_ready;
  assign issued.queue_id = request.queue_id;
  assign issued.chain = request.chain;
  assign issued.first = 5'(request.addr);
  assign issued.last = last_byte[4:0];

  ilkn_fifo #(.WIDTH(CLIENTS + 22), .DEPTH(READS_IN_FLIGHT)) in_flight (
    .clk, .rst, .push(accepts), .back(issued), .full,
    .pop(arrives && m_axi_rlast), .front(oldest), .empty
  );

  assign m_axi_rready = (beat_valid & ~beat_ready) == '0;
  assign arrives = m_axi_rvalid && m_axi_rready;
  assign offset = is_first ? oldest.first : 5'd0;
  assign active = !empty;

  always_ff @(posedge clk) begin
    if (m_axi_arready) m_axi_arvalid <= 1'b0;
    if (accepts) begin
      m_axi_arvalid <= 1'b1;
      m_axi_araddr <= request.addr;
      m_axi_arlen <= 8'(last_byte[9:5]);
    end

    if (m_axi_rready) beat_valid <= '0;
    if (arrives) begin
      beat_valid <= oldest.client;
      beat.queue_id <= oldest.queue_id;
      beat.chain <= oldest.chain;
      beat.last <= m_axi_rlast;
      beat.failed <= m_axi_rresp != 2'b00;
      beat.offset <= offset;
      beat.bytes <= (m_axi_rlast ? 6'(oldest.last) + 1'b1 : 6'd32) - 6'(offset);
      data <= m_axi_rdata;
      is_first <= m_axi_rlast;
    end

    if (rst) begin
      m_axi_arvalid <= 1'b0;
      beat_valid <= '0;
      is_first <= 1'b1;
    end
  end
endmodule
