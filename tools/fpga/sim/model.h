/* SPDX-License-Identifier: GPL-2.0 */
/* The Verilated ilkn_card, for C. */
#ifndef FPGA_MODEL_H
#define FPGA_MODEL_H

#include <stdbool.h>
#include <stdint.h>

#define AXI_BYTES		32
#define MODEL_LANES		4
#define MODEL_LANE_WORDS	((67 * MODEL_LANES + 31) / 32)

/* ilkn_card's ports, by their own names */
struct inputs {
	bool rst, function_reset, bus_master, lane_tx_ready;
	bool s_axil_awvalid, s_axil_wvalid, s_axil_bready, s_axil_arvalid, s_axil_rready;
	bool m_axi_awready, m_axi_wready, m_axi_bvalid, m_axi_arready, m_axi_rlast, m_axi_rvalid;
	uint8_t s_axil_wstrb, m_axi_bresp, m_axi_rresp, irq_ack, lane_rx_valid;
	uint32_t s_axil_awaddr, s_axil_wdata, s_axil_araddr;
	uint64_t period;
	uint8_t m_axi_rdata[AXI_BYTES];
	uint32_t lane_rx_word[MODEL_LANE_WORDS];
};

struct outputs {
	bool dma_active, link_up, activity, intx;
	bool s_axil_awready, s_axil_wready, s_axil_bvalid, s_axil_arready, s_axil_rvalid;
	bool m_axi_awvalid, m_axi_wlast, m_axi_wvalid, m_axi_bready, m_axi_arvalid, m_axi_rready;
	uint8_t m_axi_awlen, m_axi_awsize, m_axi_awburst, m_axi_arlen, m_axi_arsize, m_axi_arburst;
	uint8_t irq_req;
	uint32_t s_axil_rdata, m_axi_wstrb;
	uint64_t m_axi_awaddr, m_axi_araddr;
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
