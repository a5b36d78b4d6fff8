// SPDX-License-Identifier: GPL-2.0
/* Tests of the card, for probe and "ethtool -t". Each needs port->lock. */

#include <linux/iopoll.h>
#include <linux/random.h>

#include "ilkn_channel.h"

#define ILKN_TEST_TIMEOUT_US	(3 * USEC_PER_SEC)
/* An odd length at an odd address, between bytes that must not change */
#define ILKN_TEST_DMA_OFFSET	3
#define ILKN_TEST_DMA_LEN	(ILKN_MAX_TEST_DMA - 7)

int ilkn_test_registers(struct ilkn_port *port)
{
	static const u32 patterns[] = { 0x55555555, 0xaaaaaaaa, 0x01234567, 0 };
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(patterns); i++) {
		ilkn_write(port, ILKN_REG_SCRATCH, patterns[i]);
		if (ilkn_read(port, ILKN_REG_ZERO) ||
		    ilkn_read(port, ILKN_REG_SCRATCH) != patterns[i]) {
			ilkn_err(port, "register test failed\n");
			return -EIO;
		}
	}
	return 0;
}

int ilkn_test_interrupts(struct ilkn_port *port)
{
	unsigned int i;

	for (i = 0; i < port->num_vectors; i++) {
		reinit_completion(&port->test_event);
		ilkn_write(port, ILKN_REG_TEST_EVENT, i);
		if (!wait_for_completion_timeout(&port->test_event,
						 usecs_to_jiffies(ILKN_TEST_TIMEOUT_US))) {
			ilkn_err(port, "interrupt test failed on vector %u\n", i);
			return -EIO;
		}
	}
	return 0;
}

int ilkn_test_dma(struct ilkn_port *port)
{
	struct device *dev = &port->pdev->dev;
	dma_addr_t dma;
	u8 *buffer;
	int i, err;

	buffer = dma_alloc_coherent(dev, ILKN_MAX_TEST_DMA, &dma, GFP_KERNEL);
	if (!buffer)
		return -ENOMEM;
	for (i = 0; i < ILKN_MAX_TEST_DMA; i++)
		buffer[i] = i % 251;

	ilkn_write64(port, ILKN_REG_TEST_DMA_ADDR, dma + ILKN_TEST_DMA_OFFSET);
	ilkn_write(port, ILKN_REG_TEST_DMA_LEN, ILKN_TEST_DMA_LEN);
	ilkn_write(port, ILKN_REG_TEST_DMA, ILKN_TEST_DMA_BUSY);
	err = ilkn_wait_clear(port, ILKN_REG_TEST_DMA, ILKN_TEST_DMA_BUSY);
	if (err) {
		ilkn_fault(port, "the DMA test does not end");
		ilkn_card_stop_dma(port);
	} else if (ilkn_read(port, ILKN_REG_TEST_DMA) & ILKN_TEST_DMA_FAILED) {
		err = -EIO;
	}

	for (i = 0; i < ILKN_MAX_TEST_DMA && !err; i++) {
		bool inside = i >= ILKN_TEST_DMA_OFFSET &&
			      i < ILKN_TEST_DMA_OFFSET + ILKN_TEST_DMA_LEN;

		if (buffer[i] != (i % 251 ^ (inside ? 0xff : 0)))
			err = -EIO;
	}
	dma_free_coherent(dev, ILKN_MAX_TEST_DMA, buffer, dma);
	if (err)
		ilkn_err(port, "DMA test failed\n");
	return err;
}

/* Other channels' entries are XOFF, so that their packets wait and do not loop. */
static void ilkn_loopback_setup(struct ilkn_setup *setup, u16 channel)
{
	static const struct ilkn_entry xoff = { ILKN_HW_ENTRY_XOFF };
	const struct ilkn_entry own = { ILKN_HW_ENTRY_CHANNELS, channel, channel };
	const struct ilkn_entry all = { ILKN_HW_ENTRY_CHANNELS, 0, U16_MAX };
	struct ilkn_entry *tx = setup->calendar[ILKN_TX];
	struct ilkn_entry *rx = setup->calendar[ILKN_RX];
	u32 *value = setup->value;
	u32 len = 1;

	tx[0] = own;
	rx[0] = own;
	if (channel) {
		tx[len] = xoff;
		rx[len] = all;
		rx[len++].last = channel - 1;
	}
	tx[len] = xoff;
	rx[len] = all;
	rx[len++].first = channel + 1;

	value[ILKN_SET_TX_CALENDAR_LEN] = len;
	value[ILKN_SET_RX_CALENDAR_LEN] = len;
	value[ILKN_SET_ENABLED] = 1;
	value[ILKN_SET_LOOPBACK] = ILKN_HW_LOOPBACK_NEAR;
	value[ILKN_SET_PRBS] = ILKN_HW_PRBS_OFF;
	value[ILKN_SET_DIRECTION] = ILKN_HW_DUPLEX;
	value[ILKN_SET_TX_MODE] = ILKN_HW_MODE_INTERLEAVED;
	value[ILKN_SET_RATE] = ILKN_HW_RATE_FULL;

	/* The receiver is set for the cable, and must now match our transmitter */
	value[ILKN_SET_RX_LANES] = value[ILKN_SET_TX_LANES];
	value[ILKN_SET_RX_POLARITY] = value[ILKN_SET_TX_POLARITY];
	memcpy(setup->lane_map[ILKN_RX], setup->lane_map[ILKN_TX], ILKN_MAX_LANES);
}

static ssize_t ilkn_loopback_try(struct ilkn_channel *chan, void *data, size_t len, bool write)
{
	static const struct ilkn_options options = { .flags = ILKN_OPTION_STRICT };
	struct kvec vec = { data, len };
	struct iov_iter iter;
	size_t wanted;

	iov_iter_kvec(&iter, write ? ITER_SOURCE : ITER_DEST, &vec, 1, len);
	return write ? ilkn_writer_write(chan, &iter, &options, &wanted) :
		       ilkn_reader_read(chan, &iter, &options, &wanted);
}

static int ilkn_loopback_packets(struct ilkn_channel *chan)
{
	static const u32 lengths[] = { 1, 64, 257, 1514, 4097, ILKN_MAX_PACKET };
	u8 *sent = kvmalloc(2 * ILKN_MAX_PACKET, GFP_KERNEL);
	u8 *received = sent + ILKN_MAX_PACKET;
	int i, err = 0;
	ssize_t got;

	if (!sent)
		return -ENOMEM;

	for (i = 0; i < ARRAY_SIZE(lengths) && !err; i++) {
		size_t len = min(lengths[i], chan->max_packet);

		get_random_bytes(sent, len);
		if (ilkn_loopback_try(chan, sent, len, true) != len ||
		    read_poll_timeout(ilkn_loopback_try, got, got != -EAGAIN, 1000,
				      ILKN_TEST_TIMEOUT_US, false,
				      chan, received, ILKN_MAX_PACKET, false) ||
		    got != len || memcmp(sent, received, len))
			err = -EIO;
	}
	kvfree(sent);
	return err;
}

static int ilkn_loopback_channel(struct ilkn_channel *chan)
{
	struct ilkn_tally tally = chan->file_tally;
	int err;

	err = ilkn_reader_open(chan) ?: ilkn_writer_open(chan);
	if (!err) {
		ilkn_channel_set_users(chan, chan->users | ILKN_SELFTEST);
		err = ilkn_loopback_packets(chan);
		ilkn_channel_set_users(chan, chan->users & ~ILKN_SELFTEST);
	}
	ilkn_writer_destroy(chan);
	ilkn_reader_close(chan);
	/* The channel was only borrowed */
	chan->file_tally = tally;
	return err;
}

static struct ilkn_channel *ilkn_loopback_pick_channel(struct ilkn_port *port)
{
	u32 id = min_t(u32, port->caps.channels, ILKN_BASE_CHANNELS);

	while (id--) {
		struct ilkn_channel *chan = ilkn_channel_get(port, id);

		if (!chan || !chan->users)
			return chan;
	}
	return NULL;
}

static int ilkn_loopback_run(struct ilkn_channel *chan, const struct ilkn_setup *setup)
{
	struct ilkn_port *port = chan->port;
	struct netlink_ext_ack why = {};
	int err;

	if (ilkn_setup_check(port, setup, &why)) {
		ilkn_err(port, "this card cannot run the loopback test: %s\n", why._msg);
		return -EOPNOTSUPP;
	}

	err = ilkn_setup_commit(port, setup) ?: ilkn_loopback_channel(chan);
	err = ilkn_setup_commit(port, port->setup) ?: err;
	ilkn_port_read_link(port);
	if (err)
		ilkn_err(port, "loopback test failed: %pe\n", ERR_PTR(err));
	return err;
}

/* Sends packets through the rings and the lanes. The link is down meanwhile. */
int ilkn_test_loopback(struct ilkn_port *port)
{
	struct ilkn_channel *chan = ilkn_loopback_pick_channel(port);
	struct ilkn_setup *setup;
	int err;

	if (!chan) {
		ilkn_err(port, "the loopback test needs a free channel\n");
		return -EBUSY;
	}

	setup = ilkn_setup_copy(port);
	if (!setup)
		return -ENOMEM;
	ilkn_loopback_setup(setup, chan->id);
	err = ilkn_loopback_run(chan, setup);
	kvfree(setup);
	return err;
}
