// SPDX-License-Identifier: GPL-2.0
#include <cstring>

#include "Vilkn_card.h"

extern "C" {
#include "model.h"
}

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

struct model {
	VerilatedContext context;
	std::unique_ptr<Vilkn_card> card;
};

struct model *model_new(int seed)
{
	struct model *model = new struct model;

	model->context.randReset(2);
	model->context.randSeed(seed);
	model->card = std::make_unique<Vilkn_card>(&model->context);
	return model;
}

void model_free(struct model *model)
{
	model->card->final();
	delete model;
}

void model_clock(struct model *model, const struct inputs *in, struct outputs *out)
{
	Vilkn_card &card = *model->card;

	static_assert(sizeof(card.lane_rx_word) <= sizeof(in->lane_rx_word), "too many lanes");

#define SET(name) card.name = in->name;
	MODEL_INPUTS(SET)
	memcpy(card.m_axi_rdata.data(), in->m_axi_rdata, AXI_BYTES);
	memcpy(card.lane_rx_word.data(), in->lane_rx_word, sizeof(card.lane_rx_word));
	card.clk = 0;
	card.eval();
	card.clk = 1;
	card.eval();

#define GET(name) out->name = card.name;
	MODEL_OUTPUTS(GET)
	memcpy(out->m_axi_wdata, card.m_axi_wdata.data(), AXI_BYTES);
	memcpy(out->lane_tx_word, card.lane_tx_word.data(), sizeof(card.lane_tx_word));
}
