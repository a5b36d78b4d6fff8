// SPDX-License-Identifier: GPL-2.0
// One transmit lane: the metaframe's words, CRC32, the scrambler and 64B/67B, in four steps.
module ilkn_tx_lane #(
  parameter logic [57:0] SEED = 58'd1
) (
  input  logic        clk,
  input  logic        rst,
  input  logic        step,
  // At most one of these four takes the place of the payload.
  input  logic        send_sync,
  input  logic        send_state,
  input  logic        send_skip,
  input  logic        send_diagnostic,
  input  logic [63:0] payload,
  input  logic        payload_is_control,
  input  logic        lane_ok,
  input  logic        link_ok,
  output logic [66:0] word
);
  logic [63:0] plain, scrambled, counted;
  logic is_sync, is_state, is_diagnostic;
  logic [2:0] is_control;
  logic [31:0] crc, next_crc;
  logic [57:0] scrambler;
  logic [7:0] disparity, running;  // both in two's complement
  logic invert;

  ilkn_crc crc32 (.word(plain ^ {is_sync ? 32'hffffffff : crc, 32'd0}), .crc(next_crc));

  assign invert = disparity[7] == running[7];

  always_ff @(posedge clk) begin
    if (step) begin
      word <= {invert, is_control[2] ? ilkn::FRAMING_CONTROL : ilkn::FRAMING_DATA,
               invert ? ~counted : counted};
      running <= invert ? running - disparity : running + disparity;

      counted <= scrambled;
      disparity <= {7'($countones(scrambled)), 1'b0} - 8'd65;

      crc <= next_crc;
      if (is_sync) begin
        scrambled <= plain;
      end else if (is_state) begin
        scrambled <= {plain[63:58], scrambler};
      end else begin
        scrambled <= {plain[63:32], is_diagnostic ? ~next_crc : plain[31:0]} ^
                     ilkn::scrambler_output(scrambler);
        scrambler <= ilkn::scrambler_next(scrambler);
      end

      if (send_sync) plain <= ilkn::SYNC_WORD;
      else if (send_state) plain <= {ilkn::STATE_TYPE, 58'd0};
      else if (send_skip) plain <= ilkn::SKIP_WORD;
      else if (send_diagnostic) plain <= {ilkn::DIAGNOSTIC_TYPE, 24'd0, lane_ok, link_ok, 32'd0};
      else plain <= payload;
      is_sync <= send_sync;
      is_state <= send_state;
      is_diagnostic <= send_diagnostic;
      is_control <= {is_control[1:0], send_sync || send_state || send_skip || send_diagnostic ||
                                      payload_is_control};
    end
    if (rst) begin
      scrambler <= SEED;
      running <= '0;
      disparity <= '0;
    end
  end
endmodule
