// SPDX-License-Identifier: GPL-2.0
/* The library's transmitter, cable and receiver in a row, with traffic. */
#include "rig.h"

static bool next_burst(void *opaque, IlknBurst *burst, uint8_t *data)
{
	struct rig *rig = opaque;
	unsigned int left = traffic_choose(&rig->traffic);

	if (!left)
		return false;
	traffic_take(&rig->traffic, ilkn_burst_size(&rig->tx.settings, left), burst, data);
	burst->tag = rig->traffic.sent;
	return true;
}

static uint32_t calendar(void *opaque, unsigned int first, unsigned int count)
{
	struct rig *rig = opaque;
	uint32_t bits = ~ilkn_low_bits(count);

	assert_true(first + count <= rig->tx.settings.calendar_length);
	for (unsigned int i = 0; i < count; i++)
		bits |= (uint32_t)rig->xon[first + i] << i;
	return bits;
}

static void packet_sent(void *opaque, unsigned int channel, uint64_t tag)
{
	struct rig *rig = opaque;

	assert_int_equal(tag, ++rig->eops_sent);
}

struct rig *rig_start(unsigned int lanes, unsigned int metaframe, uint64_t seed)
{
	static const IlknTxOps ops = { next_burst, calendar, packet_sent };
	static struct rig rig;

	memset(&rig, 0, sizeof(rig));
	rig.settings = ilkn_settings_default(lanes);
	rig.settings.metaframe = metaframe;
	rig.faults = ilkn_cable_no_faults();
	rig.longest_block = ILKN_BLOCK_MAX_WORD_TIMES;
	rig.seed = seed;
	traffic_init(&rig.traffic, 4, 700, seed);
	ilkn_tx_init(&rig.tx, lanes, &rig.settings, &ops, &rig);
	ilkn_cable_init(&rig.cable, lanes);
	ilkn_rx_init(&rig.rx, lanes, &rig.settings, &traffic_rx_ops, &rig.traffic);
	return &rig;
}

void rig_configure(struct rig *rig)
{
	char why[ILKN_MESSAGE_SIZE];

	if (ilkn_settings_check(&rig->settings, rig->cable.lanes, why))
		fail_msg("%s", why);
	ilkn_tx_configure(&rig->tx, &rig->settings);
	ilkn_rx_configure(&rig->rx, &rig->settings);
}

void rig_set_faults(struct rig *rig)
{
	char why[ILKN_MESSAGE_SIZE];

	if (!ilkn_cable_set_faults(&rig->cable, &rig->faults, why))
		fail_msg("%s", why);
}

void rig_run(struct rig *rig, unsigned int word_times)
{
	rig->word_times += word_times;
	while (word_times) {
		unsigned int size = ilkn_min(word_times,
					     random_in(&rig->seed, 1, rig->longest_block));

		ilkn_tx_run(&rig->tx, &rig->block, size);
		ilkn_cable_run(&rig->cable, &rig->block);
		ilkn_rx_run(&rig->rx, &rig->block);
		word_times -= size;
	}
}

void rig_settle(struct rig *rig)
{
	rig_run(rig, 500 + 10 * rig->tx.settings.metaframe);
}

void rig_train(struct rig *rig)
{
	rig_settle(rig);
	assert_true(rig->rx.status.aligned);
}

void rig_send(struct rig *rig, unsigned int packets)
{
	rig->traffic.to_start += packets;
	while (rig->traffic.to_start || rig->traffic.open || ilkn_tx_holds_data(&rig->tx))
		rig_run(rig, rig->longest_block);
	rig_run(rig, 128);
	assert_int_equal(rig->eops_sent, rig->traffic.sent);
}

void assert_no_errors_counted(const IlknRx *rx)
{
	IlknRxCounters link = {
		.words = rx->counters.words,
		.data_words = rx->counters.data_words,
		.bursts = rx->counters.bursts,
	};

	assert_memory_equal(&rx->counters, &link, sizeof(link));
	for (unsigned int i = 0; i < rx->physical_lanes; i++) {
		IlknLaneCounters lane = { .skip_words = rx->lane[i].counters.skip_words };

		assert_memory_equal(&rx->lane[i].counters, &lane, sizeof(lane));
	}
}
