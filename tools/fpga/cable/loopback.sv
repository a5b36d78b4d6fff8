// SPDX-License-Identifier: GPL-2.0
// An example of ilkn_cable: a far-end loopback, which returns every bit until its peer leaves.
// Put your own core in the place of the FIFO.
module loopback #(
  parameter int LANES = 4
);
  localparam int WIDTH = 67 * LANES + 6;

  logic clk = 1'b0;
  logic connected, was_connected = 1'b0, tx_ready, rx_valid, unused_fc_valid;
  logic [67*LANES-1:0] tx_word, rx_word;
  logic [1:0] tx_fc_clk, tx_fc_data, tx_fc_sync, rx_fc_clk, rx_fc_data, rx_fc_sync;

  ilkn_cable #(.LANES(LANES)) cable (.rx_fc_valid(unused_fc_valid), .*);

  // The two directions pause at different times, so it starts half full.
  logic [WIDTH-1:0] fifo[256];
  logic [7:0] write_at = 8'd128, read_at = 8'd0;
  int word_times = 0;

  assign {tx_word, tx_fc_clk, tx_fc_data, tx_fc_sync} = fifo[read_at];

  initial forever #1 clk = !clk;

  always @(posedge clk) begin
    if (rx_valid) begin
      fifo[write_at] <= {rx_word, rx_fc_clk, rx_fc_data, rx_fc_sync};
      write_at <= write_at + 1'b1;
    end
    if (tx_ready) begin
      read_at <= read_at + 1'b1;
      word_times <= word_times + 1;
    end

    was_connected <= connected;
    if (was_connected && !connected) begin
      $display("loopback: the peer has left, after %0d word times", word_times);
      $finish(0);
    end
  end
endmodule
