/* SPDX-License-Identifier: GPL-2.0 */
/* The Verilated ilkn_card, for C. */
#ifndef FPGA_MODEL_H
#define FPGA_MODEL_H

#include <stdint.h>

#define AXI_BYTES	32
#define MODEL_LANE_WORDS 9

/* ilkn_card's ports, by their own names */
#define MODEL_INPUTS(PORT) \
	PORT(rst) PORT(period) PORT(function_reset) PORT(bus_master) \
	PORT(s_axil_awaddr) PORT(s_axil_awvalid) PORT(s_axil_wdata) PORT(s_axil_wstrb) \
	PORT(s_axil_wvalid) PORT(s_axil_bready) PORT(s_axil_araddr) PORT(s_axil_arvalid) \
	PORT(s_axil_rready) PORT(m_axi_awready) PORT(m_axi_wready) PORT(m_axi_bresp) \
	PORT(m_axi_bvalid) PORT(m_axi_arready) PORT(m_axi_rresp) PORT(m_axi_rlast) \
	PORT(m_axi_rvalid) PORT(irq_ack) PORT(lane_tx_ready) PORT(lane_rx_valid)
#define MODEL_OUTPUTS(PORT) \
	PORT(dma_active) PORT(link_up) PORT(activity) \
	PORT(s_axil_awready) PORT(s_axil_wready) PORT(s_axil_bvalid) PORT(s_axil_arready) \
	PORT(s_axil_rdata) PORT(s_axil_rvalid) PORT(m_axi_awaddr) PORT(m_axi_awlen) \
	PORT(m_axi_awsize) PORT(m_axi_awburst) PORT(m_axi_awvalid) PORT(m_axi_wstrb) \
	PORT(m_axi_wlast) PORT(m_axi_wvalid) PORT(m_axi_bready) PORT(m_axi_araddr) \
	PORT(m_axi_arlen) PORT(m_axi_arsize) PORT(m_axi_arburst) PORT(m_axi_arvalid) \
	PORT(m_axi_rready) PORT(irq_req) PORT(intx)
#define MODEL_MEMBER(name)	uint64_t name;

struct inputs {
	MODEL_INPUTS(MODEL_MEMBER)
	uint8_t m_axi_rdata[AXI_BYTES];
	uint32_t lane_rx_word[MODEL_LANE_WORDS];
};

struct outputs {
	MODEL_OUTPUTS(MODEL_MEMBER)
	uint8_t m_axi_wdata[AXI_BYTES];
	uint32_t lane_tx_word[MODEL_LANE_WORDS];
};

struct model;

/* Every flip-flop and RAM starts with random bits from @seed, which is not 0. */
struct model *model_new(int seed);
void model_free(struct model *model);
/* One rising edge of the clock. No output may follow an input without one. */
void model_clock(struct model *model, const struct inputs *in, struct outputs *out);

#endif
