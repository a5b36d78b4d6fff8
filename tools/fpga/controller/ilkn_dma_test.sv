// SPDX-License-Identifier: GPL-2.0
// The DMA test, which inverts its buffer one beat at a time.
module ilkn_dma_test (
  input  logic                clk,
  input  logic                rst,
  input  logic                reg_read,
  input  logic                reg_write,
  input  logic [31:0]         reg_addr,
  input  logic [31:0]         reg_data,
  output logic [31:0]         reg_rdata,

  output logic                read_valid,
  input  logic                read_ready,
  output ilkn::read_request_t read_request,
  input  logic                beat_valid,
  input  logic                beat_failed,
  input  logic [255:0]        beat_data,

  output logic                write_valid,
  input  logic                write_ready,
  output logic [63:0]         write_addr,
  output logic [31:0]         write_strobes,
  output logic [255:0]        write_data,
  input  logic                write_done,
  input  logic                write_failed
);
  typedef enum logic [2:0] {IDLE, MEASURE, READ, AWAIT_DATA, WRITE, AWAIT_RESPONSE} state_t;

  state_t state;
  logic [63:0] buffer;
  logic [12:0] length, left;
  logic [5:0] bytes, to_boundary;
  logic failed;

  assign to_boundary = 6'd32 - 6'(write_addr[4:0]);
  assign read_valid = state == READ;
  assign write_valid = state == WRITE;
  assign read_request.queue_id = '0;
  assign read_request.chain = '0;
  assign read_request.bytes = 10'(bytes);
  assign read_request.addr = write_addr;

  always_ff @(posedge clk) begin
    case (state)
      IDLE:
        if (reg_write)
          case (reg_addr)
            ilkn_hw::REG_TEST_DMA_ADDR: buffer[31:0] <= reg_data;
            ilkn_hw::REG_TEST_DMA_ADDR + 4: buffer[63:32] <= reg_data;
            ilkn_hw::REG_TEST_DMA_LEN:
              if (reg_data <= ilkn_hw::MAX_TEST_DMA) length <= 13'(reg_data);
            ilkn_hw::REG_TEST_DMA:
              if (reg_data == ilkn_hw::TEST_DMA_BUSY && length != '0) begin
                write_addr <= buffer;
                left <= length;
                failed <= 1'b0;
                state <= MEASURE;
              end
            default: ;
          endcase
      MEASURE: begin
        bytes <= left < 13'(to_boundary) ? 6'(left) : to_boundary;
        state <= left == '0 || failed ? IDLE : READ;
      end
      READ: if (read_ready) state <= AWAIT_DATA;
      AWAIT_DATA:
        if (beat_valid) begin
          write_data <= ~beat_data;
          write_strobes <= ilkn::strobes(write_addr[4:0], 6'(write_addr[4:0]) + bytes);
          failed <= beat_failed;
          state <= beat_failed ? IDLE : WRITE;
        end
      WRITE: if (write_ready) state <= AWAIT_RESPONSE;
      default:
        if (write_done) begin
          write_addr <= {write_addr[63:5] + 1'b1, 5'd0};
          left <= left - 13'(bytes);
          failed <= write_failed;
          state <= MEASURE;
        end
    endcase

    if (reg_read)
      case (reg_addr)
        ilkn_hw::REG_TEST_DMA_ADDR: reg_rdata <= buffer[31:0];
        ilkn_hw::REG_TEST_DMA_ADDR + 4: reg_rdata <= buffer[63:32];
        ilkn_hw::REG_TEST_DMA_LEN: reg_rdata <= 32'(length);
        ilkn_hw::REG_TEST_DMA:
          reg_rdata <= state != IDLE ? ilkn_hw::TEST_DMA_BUSY :
                       failed ? ilkn_hw::TEST_DMA_FAILED : 0;
        default: reg_rdata <= '0;
      endcase

    if (rst) begin
      buffer <= '0;
      length <= '0;
      failed <= 1'b0;
      state <= IDLE;
    end
  end
endmodule
