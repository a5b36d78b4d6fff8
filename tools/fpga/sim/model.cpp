// SPDX-License-Identifier: GPL-2.0
#include <cstring>

#include "Vilkn_card.h"

extern "C" {
#include "model.h"
}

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
