// SPDX-License-Identifier: GPL-2.0
// One end of the socket cable, for Verilator and Icarus; see Documentation/hardware/fpga.rst.
//
// The socket is named by +NAME_listen=PATH or +NAME_connect=PATH. The simulation stands still until
// the first peer has come, and whenever it has to wait for that peer.
module ilkn_cable #(
  parameter int LANES = 4,  // 1 to 24
  parameter     NAME = "cable"
) (
  input  logic                clk,
  output logic                connected = 1'b0,

  // These are taken in each cycle with tx_ready. Lane 0 is in the lowest 67 bits, of which bit 66
  // is first on the wire. Each out-of-band signal has two samples, of which bit 1 is the earlier.
  output logic                tx_ready = 1'b0,
  input  logic [67*LANES-1:0] tx_word,
  input  logic [1:0]          tx_fc_clk,
  input  logic [1:0]          tx_fc_data,
  input  logic [1:0]          tx_fc_sync,

  // A lane's words may start anywhere in its bits.
  output logic                rx_valid = 1'b0,
  output logic [67*LANES-1:0] rx_word = '0,
  output logic                rx_fc_valid = 1'b0,
  output logic [1:0]          rx_fc_clk = '0,
  output logic [1:0]          rx_fc_data = '0,
  output logic [1:0]          rx_fc_sync = '0
);
  // cable_module.h lays these out.
  localparam int BITS = 32 + 67 * 24;

  int handle;
  string path;
  bit [BITS-1:0] pins;
  wire unused = &{1'b0, pins};

`ifdef VERILATOR
  import "DPI-C" function int ilkn_cable_open(int lanes, string socket, int listens);
  import "DPI-C" function void ilkn_cable_cycle(int cable, inout bit [BITS-1:0] signals);
  import "DPI-C" function void ilkn_cable_close(int cable);
  `define ILKN_CABLE_OPEN ilkn_cable_open
  `define ILKN_CABLE_CYCLE ilkn_cable_cycle
  final ilkn_cable_close(handle);
`else
  `define ILKN_CABLE_OPEN $ilkn_cable_open
  `define ILKN_CABLE_CYCLE $ilkn_cable_cycle
`endif

  initial begin
    if ($value$plusargs({NAME, "_listen=%s"}, path))
      handle = `ILKN_CABLE_OPEN(LANES, path, 1);
    else if ($value$plusargs({NAME, "_connect=%s"}, path))
      handle = `ILKN_CABLE_OPEN(LANES, path, 0);
    else
      $fatal(1, "give +%0s_listen=SOCKET or +%0s_connect=SOCKET", NAME, NAME);
    if (handle < 0) $fatal(1, "the cable cannot be opened");
  end

  always @(posedge clk) begin
    // verilator lint_off BLKSEQ
    pins = BITS'({tx_word, 25'd0, tx_ready, tx_fc_sync, tx_fc_data, tx_fc_clk});
    `ILKN_CABLE_CYCLE(handle, pins);
    // verilator lint_on BLKSEQ
    {connected, rx_valid, rx_fc_valid, tx_ready, rx_fc_sync, rx_fc_data, rx_fc_clk} <= pins[9:0];
    rx_word <= pins[32 +: 67*LANES];
  end
endmodule
