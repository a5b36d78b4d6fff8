// SPDX-License-Identifier: GPL-2.0
// Asks the bridge for each vector's message. A request stays until it is acknowledged, and is
// then low for at least a cycle.
module ilkn_interrupts #(
  parameter int VECTORS = 8
) (
  input  logic               clk,
  input  logic               rst,
  input  logic [VECTORS-1:0] posted,
  output logic [VECTORS-1:0] irq_req,
  input  logic [VECTORS-1:0] irq_ack
);
  // The message that is on its way may have overtaken these events.
  logic [VECTORS-1:0] wanted;

  always_ff @(posedge clk) begin
    wanted <= posted | wanted & irq_req;
    irq_req <= irq_req & ~irq_ack | wanted & ~irq_req;
    if (rst) begin
      wanted <= '0;
      irq_req <= '0;
    end
  end
endmodule
