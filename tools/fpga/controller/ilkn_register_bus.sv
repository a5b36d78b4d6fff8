// SPDX-License-Identifier: GPL-2.0
// The AXI4-Lite slave, and the card's reset.
//
// It makes one access at a time. reg_addr and reg_data are steady from two cycles before reg_read
// or reg_write until the answer, so a module may take its time to check and decode them.
//
// During card_rst, reg_data is 0 and reg_addr passes through every block's index. So registers in
// RAM are cleared through their ordinary write ports.
module ilkn_register_bus #(
  parameter int SWEEP_BYTES = 2048  // a power of two
) (
  input  logic        clk,
  input  logic        rst,
  input  logic        function_reset,
  input  logic        bus_master,
  input  logic        dma_active,
  output logic        dma_enable,
  output logic        card_rst,

  input  logic [16:0] s_axil_awaddr,
  input  logic        s_axil_awvalid,
  output logic        s_axil_awready,
  input  logic [31:0] s_axil_wdata,
  input  logic [3:0]  s_axil_wstrb,
  input  logic        s_axil_wvalid,
  output logic        s_axil_wready,
  output logic [1:0]  s_axil_bresp,
  output logic        s_axil_bvalid,
  input  logic        s_axil_bready,
  input  logic [16:0] s_axil_araddr,
  input  logic        s_axil_arvalid,
  output logic        s_axil_arready,
  output logic [31:0] s_axil_rdata,
  output logic [1:0]  s_axil_rresp,
  output logic        s_axil_rvalid,
  input  logic        s_axil_rready,

  output logic        reg_read,
  output logic        reg_write,
  output logic [31:0] reg_addr,
  output logic [31:0] reg_data,
  // Taken four cycles after reg_read
  input  logic [31:0] reg_rdata,
  // Holds back the answer, until a write has had its effect
  input  logic        reg_stall
);
  localparam logic [1:0] LATENCY = 2'd3;

  typedef enum logic [2:0] {SWEEP, IDLE, ACCEPT, DECODE, ACCESS, WAIT, ANSWER} state_t;

  state_t state;
  logic [16:0] addr;
  logic [1:0] delay;
  logic is_write, is_word, resetting;

  assign reg_addr = 32'(addr);
  assign s_axil_wready = s_axil_awready;
  assign s_axil_bresp = 2'b00;
  assign s_axil_rresp = 2'b00;

  always_ff @(posedge clk) begin
    {s_axil_awready, s_axil_arready, reg_read, reg_write} <= '0;
    dma_enable <= bus_master && !resetting && !card_rst;
    if (function_reset ||
        reg_write && reg_addr == ilkn_hw::REG_RESET && reg_data == ilkn_hw::RESET_BUSY)
      resetting <= 1'b1;

    case (state)
      SWEEP: begin
        addr <= addr + 17'd8;
        if (addr == 17'(SWEEP_BYTES - 8)) begin
          card_rst <= 1'b0;
          resetting <= 1'b0;
          state <= IDLE;
        end
      end
      IDLE:
        // The bridge is not reset with the card, so every AXI transaction must end first.
        if (resetting && !dma_enable && !dma_active) begin
          addr <= '0;
          reg_data <= '0;
          card_rst <= 1'b1;
          state <= SWEEP;
        end else if (s_axil_awvalid && s_axil_wvalid) begin
          addr <= s_axil_awaddr;
          reg_data <= s_axil_wdata;
          is_word <= s_axil_awaddr[1:0] == '0 && &s_axil_wstrb;
          is_write <= 1'b1;
          s_axil_awready <= 1'b1;
          state <= ACCEPT;
        end else if (s_axil_arvalid) begin
          addr <= s_axil_araddr & ~17'd3;
          is_write <= 1'b0;
          s_axil_arready <= 1'b1;
          state <= ACCEPT;
        end
      ACCEPT: state <= DECODE;
      DECODE: begin
        reg_write <= is_write && is_word;
        reg_read <= !is_write;
        state <= ACCESS;
      end
      ACCESS: begin
        delay <= LATENCY;
        state <= WAIT;
      end
      WAIT:
        if (delay != '0) begin
          delay <= delay - 1'b1;
        end else if (!reg_stall) begin
          s_axil_rdata <= reg_rdata |
                          (reg_addr == ilkn_hw::REG_RESET && resetting ? ilkn_hw::RESET_BUSY : 0);
          s_axil_bvalid <= is_write;
          s_axil_rvalid <= !is_write;
          state <= ANSWER;
        end
      default:
        if (is_write ? s_axil_bready : s_axil_rready) begin
          {s_axil_bvalid, s_axil_rvalid} <= '0;
          state <= IDLE;
        end
    endcase

    if (rst) begin
      {s_axil_awready, s_axil_arready, s_axil_bvalid, s_axil_rvalid} <= '0;
      addr <= '0;
      reg_data <= '0;
      card_rst <= 1'b1;
      state <= SWEEP;
    end
  end
endmodule
