// SPDX-License-Identifier: GPL-2.0
// Plays a word dump of four lanes after a reset, for a simulator to record.
`timescale 1ns / 1ps
module replay #(
    parameter ROWS = 1
) (
    output reg [4 * 67 - 1:0] rx_lanes
);
    reg clk = 0;
    reg reset = 1;
    reg [66:0] words[0:4 * ROWS - 1];
    integer row = 0;

    initial forever #3 clk = ~clk;

    initial begin
        $readmemh("link.dump", words);
        $dumpfile("replay.wave");
        $dumpvars;
        #50 reset = 0;
    end

    always @(posedge clk) begin
        if (row == ROWS) begin
            $finish;
        end else if (!reset) begin
            rx_lanes <= {words[4 * row + 3], words[4 * row + 2],
                         words[4 * row + 1], words[4 * row]};
            row <= row + 1;
        end
    end
endmodule
