// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <string.h>

#include "bridge.h"

#define PAGE_BYTES		4096
#define MAX_BURSTS		64
/* Each channel keeps its share of stalls for this long, so that some last, and some runs do. */
#define WEATHER_CYCLES		128

#define AXI_SIZE		5
#define AXI_INCREMENTING	1
#define AXI_OKAY		0
#define AXI_SLAVE_ERROR		2

enum channel { AW, W, B, AR, R, LITE_ADDRESS, LITE_DATA, LITE_RESPONSE, CHANNELS };

struct burst {
	uint64_t address, due;
	unsigned int beats;
	bool failed;
	uint32_t strobes[PAGE_BYTES / AXI_BYTES];
	uint8_t data[PAGE_BYTES];
};

/* Bursts are counted as their address comes, as their data has moved, and as they are answered. */
struct direction {
	struct burst bursts[MAX_BURSTS];
	unsigned int addressed, moved, answered, beat;
	bool is_answering;
};

struct access {
	bool is_write, needs_address, needs_data, needs_response;
	bool offers_address, offers_data;
	uint32_t offset, value;
	uint8_t strobes;
};

struct bridge {
	const char *name;
	struct function *function;
	struct bridge_timing *timing;
	uint64_t cycle, dma_accesses;
	uint8_t weather[CHANNELS];
	unsigned int stalled;		/* a bit for each channel, in this cycle */
	struct direction reads, writes;
	struct access access;
	uint64_t interrupts_due[BRIDGE_MAX_VECTORS];
	unsigned int requested, acknowledged;
	/* The channels that were valid and not ready, and their outputs then */
	unsigned int waiting;
	struct outputs earlier;
	bool dma_is_forbidden, reports_write_errors;
	const char *last_breach;
};

static void check(struct bridge *bridge, bool holds, const char *breach)
{
	if (holds || breach == bridge->last_breach)
		return;
	warnx("%s: in cycle %" G_GUINT64_FORMAT ", %s", bridge->name, bridge->cycle, breach);
	bridge->last_breach = breach;
}

/* GLib's generator would take a tenth of the simulation's time. */
static uint64_t next_random(struct bridge *bridge)
{
	uint64_t *state = &bridge->timing->random;

	*state ^= *state << 13;
	*state ^= *state >> 7;
	*state ^= *state << 17;
	return *state;
}

static void choose_stalls(struct bridge *bridge)
{
	uint64_t dice;

	bridge->stalled = 0;
	if (!bridge->timing->stalls)
		return;
	if (bridge->cycle % WEATHER_CYCLES == 0) {
		dice = next_random(bridge);
		for (enum channel channel = 0; channel < CHANNELS; channel++, dice >>= 8)
			bridge->weather[channel] = dice % 3 * bridge->timing->stalls * 128 / 100;
	}
	dice = next_random(bridge);
	for (enum channel channel = 0; channel < CHANNELS; channel++, dice >>= 8)
		bridge->stalled |= ((uint8_t)dice < bridge->weather[channel]) << channel;
}

static bool is_free(const struct bridge *bridge, enum channel channel)
{
	return !(bridge->stalled >> channel & 1);
}

static uint64_t due_time(struct bridge *bridge)
{
	const struct bridge_timing *timing = bridge->timing;

	return bridge->cycle + 1 + timing->latency +
	       (timing->stalls ? next_random(bridge) % (2 * timing->stalls) : 0);
}

static void check_steadiness(struct bridge *bridge, const struct outputs *out)
{
	const struct outputs *then = &bridge->earlier;

	if (bridge->waiting >> AW & 1)
		check(bridge, out->m_axi_awvalid && out->m_axi_awaddr == then->m_axi_awaddr &&
		      out->m_axi_awlen == then->m_axi_awlen, "AW changes before it is taken");
	if (bridge->waiting >> AR & 1)
		check(bridge, out->m_axi_arvalid && out->m_axi_araddr == then->m_axi_araddr &&
		      out->m_axi_arlen == then->m_axi_arlen, "AR changes before it is taken");
	if (bridge->waiting >> W & 1)
		check(bridge, out->m_axi_wvalid && out->m_axi_wstrb == then->m_axi_wstrb &&
		      out->m_axi_wlast == then->m_axi_wlast &&
		      !memcmp(out->m_axi_wdata, then->m_axi_wdata, AXI_BYTES),
		      "W changes before it is taken");
}

static void take_address(struct bridge *bridge, struct direction *direction, uint64_t address,
			 unsigned int length, bool is_plain)
{
	struct burst *burst = &direction->bursts[direction->addressed++ % MAX_BURSTS];
	bool fits = address % PAGE_BYTES / AXI_BYTES + length < PAGE_BYTES / AXI_BYTES;

	check(bridge, is_plain, "a burst is not incrementing, or its beats are not 32 bytes");
	check(bridge, fits, "a burst crosses a 4 KiB boundary");
	check(bridge, !bridge->dma_is_forbidden, "DMA starts while bus mastering is off");
	burst->address = address;
	burst->beats = length + 1;
	burst->failed = !is_plain || !fits || bridge->dma_is_forbidden;
	burst->due = due_time(bridge);
	bridge->dma_accesses++;
}

static void serve_reads(struct bridge *bridge, const struct outputs *out, struct inputs *in)
{
	struct direction *reads = &bridge->reads;
	struct burst *burst = &reads->bursts[reads->answered % MAX_BURSTS];

	if (!reads->is_answering && reads->answered != reads->addressed &&
	    burst->due <= bridge->cycle && is_free(bridge, R)) {
		unsigned int skipped = burst->address % AXI_BYTES;

		if (!reads->beat && !burst->failed)
			burst->failed = !function_dma_read(bridge->function, burst->address,
							   burst->data + skipped,
							   burst->beats * AXI_BYTES - skipped);
		if (!burst->failed)
			memcpy(in->m_axi_rdata, burst->data + reads->beat * AXI_BYTES, AXI_BYTES);
		in->m_axi_rresp = burst->failed ? AXI_SLAVE_ERROR : AXI_OKAY;
		in->m_axi_rlast = reads->beat == burst->beats - 1;
		reads->is_answering = true;
	}
	in->m_axi_rvalid = reads->is_answering;
	if (in->m_axi_rvalid && out->m_axi_rready) {
		reads->is_answering = false;
		reads->beat = in->m_axi_rlast ? 0 : reads->beat + 1;
		reads->answered += in->m_axi_rlast;
	}

	in->m_axi_arready = reads->addressed - reads->answered < MAX_BURSTS && is_free(bridge, AR);
	if (out->m_axi_arvalid && in->m_axi_arready)
		take_address(bridge, reads, out->m_axi_araddr, out->m_axi_arlen,
			     out->m_axi_arsize == AXI_SIZE &&
			     out->m_axi_arburst == AXI_INCREMENTING);
}

/* A PCIe write is one run of bytes. Returns false if they did not reach the host's memory. */
static bool land(struct bridge *bridge, const struct burst *burst)
{
	unsigned int first = burst->address % AXI_BYTES, bytes = 0;
	uint32_t start = UINT32_MAX << first;
	bool is_one_run = true;

	for (unsigned int beat = 0; beat < burst->beats; beat++, start = UINT32_MAX) {
		uint32_t strobes = burst->strobes[beat], missing = start & ~strobes;
		bool stops_here = beat == burst->beats - 1 && strobes < (missing & -missing);

		is_one_run &= strobes && !(strobes & ~start) && (!missing || stops_here);
		bytes += __builtin_popcount(strobes);
	}
	check(bridge, is_one_run, "a write's strobes are not one run of bytes from its address");
	return is_one_run &&
	       function_dma_write(bridge->function, burst->address, burst->data + first, bytes);
}

static void take_beat(struct bridge *bridge, const struct outputs *out)
{
	struct direction *writes = &bridge->writes;
	struct burst *burst = &writes->bursts[writes->moved % MAX_BURSTS];

	if (!burst->failed) {
		burst->strobes[writes->beat] = out->m_axi_wstrb;
		memcpy(burst->data + writes->beat * AXI_BYTES, out->m_axi_wdata, AXI_BYTES);
	}
	writes->beat++;
	check(bridge, out->m_axi_wlast == (writes->beat == burst->beats),
	      "WLAST is not on a burst's last beat");
	if (writes->beat == burst->beats) {
		burst->due = due_time(bridge);
		writes->beat = 0;
		writes->moved++;
	}
}

static void serve_writes(struct bridge *bridge, const struct outputs *out, struct inputs *in)
{
	struct direction *writes = &bridge->writes;
	struct burst *oldest = &writes->bursts[writes->answered % MAX_BURSTS];

	if (!writes->is_answering && writes->answered != writes->moved &&
	    oldest->due <= bridge->cycle && is_free(bridge, B)) {
		if (!oldest->failed && !land(bridge, oldest))
			oldest->failed = bridge->reports_write_errors;
		in->m_axi_bresp = oldest->failed ? AXI_SLAVE_ERROR : AXI_OKAY;
		writes->is_answering = true;
	}
	in->m_axi_bvalid = writes->is_answering;
	if (in->m_axi_bvalid && out->m_axi_bready) {
		writes->is_answering = false;
		writes->answered++;
	}

	in->m_axi_awready = writes->addressed - writes->answered < MAX_BURSTS &&
			    is_free(bridge, AW);
	if (out->m_axi_awvalid && in->m_axi_awready)
		take_address(bridge, writes, out->m_axi_awaddr, out->m_axi_awlen,
			     out->m_axi_awsize == AXI_SIZE &&
			     out->m_axi_awburst == AXI_INCREMENTING);
	in->m_axi_wready = writes->moved != writes->addressed && is_free(bridge, W);
	if (out->m_axi_wvalid && in->m_axi_wready)
		take_beat(bridge, out);
}

static void serve_access(struct bridge *bridge, const struct outputs *out, struct inputs *in)
{
	struct access *access = &bridge->access;
	bool takes_response = access->needs_response && is_free(bridge, LITE_RESPONSE);

	access->offers_address |= access->needs_address && is_free(bridge, LITE_ADDRESS);
	access->offers_data |= access->needs_data && is_free(bridge, LITE_DATA);
	in->s_axil_awvalid = access->offers_address && access->is_write;
	in->s_axil_arvalid = access->offers_address && !access->is_write;
	in->s_axil_wvalid = access->offers_data;
	in->s_axil_awaddr = access->offset;
	in->s_axil_araddr = access->offset;
	in->s_axil_wdata = access->value;
	in->s_axil_wstrb = access->strobes;
	in->s_axil_bready = takes_response && access->is_write;
	in->s_axil_rready = takes_response && !access->is_write;

	if ((in->s_axil_bready && out->s_axil_bvalid) ||
	    (in->s_axil_rready && out->s_axil_rvalid)) {
		check(bridge, !access->needs_address && !access->needs_data,
		      "a register access is answered before it has been taken");
		*access = (struct access){ .value = out->s_axil_rdata };
	}
	if ((in->s_axil_awvalid && out->s_axil_awready) ||
	    (in->s_axil_arvalid && out->s_axil_arready)) {
		access->needs_address = false;
		access->offers_address = false;
	}
	if (in->s_axil_wvalid && out->s_axil_wready) {
		access->needs_data = false;
		access->offers_data = false;
	}
}

static void serve_interrupts(struct bridge *bridge, const struct outputs *out, struct inputs *in)
{
	check(bridge, !(bridge->requested & ~out->irq_req),
	      "an interrupt request ends before it is acknowledged");
	bridge->acknowledged &= out->irq_req;
	in->irq_ack = 0;
	for (unsigned int left = out->irq_req & ~bridge->acknowledged; left; left &= left - 1) {
		unsigned int vector = __builtin_ctz(left);

		if (!(bridge->requested >> vector & 1)) {
			bridge->interrupts_due[vector] = due_time(bridge);
		} else if (bridge->interrupts_due[vector] <= bridge->cycle) {
			check(bridge, function_interrupt(bridge->function, vector),
			      "a vector interrupts that has no MSI message");
			in->irq_ack |= 1U << vector;
		}
	}
	bridge->acknowledged |= in->irq_ack;
	bridge->requested = out->irq_req & ~bridge->acknowledged;
}

bool bridge_cycle(struct bridge *bridge, const struct outputs *out, struct inputs *in)
{
	bridge->cycle++;
	choose_stalls(bridge);
	check_steadiness(bridge, out);
	serve_access(bridge, out, in);
	serve_reads(bridge, out, in);
	serve_writes(bridge, out, in);
	serve_interrupts(bridge, out, in);

	bridge->waiting = (out->m_axi_awvalid && !in->m_axi_awready) << AW |
			  (out->m_axi_wvalid && !in->m_axi_wready) << W |
			  (out->m_axi_arvalid && !in->m_axi_arready) << AR;
	if (bridge->waiting)
		bridge->earlier = *out;
	return out->dma_active || out->irq_req;
}

void bridge_start_read(struct bridge *bridge, uint32_t offset)
{
	bridge->access = (struct access){ .needs_address = true, .needs_response = true,
					  .offset = offset };
}

void bridge_start_write(struct bridge *bridge, uint32_t offset, uint32_t value, uint8_t strobes)
{
	bridge->access = (struct access){
		.is_write = true, .needs_address = true, .needs_data = true, .needs_response = true,
		.offset = offset, .value = value, .strobes = strobes,
	};
}

bool bridge_access_is_done(const struct bridge *bridge)
{
	return !bridge->access.needs_response;
}

uint32_t bridge_read_value(const struct bridge *bridge)
{
	return bridge->access.value;
}

void bridge_forbid_dma(struct bridge *bridge, bool forbidden)
{
	bridge->dma_is_forbidden = forbidden;
}

uint64_t bridge_dma_accesses(const struct bridge *bridge)
{
	return bridge->dma_accesses;
}

struct bridge *bridge_new(const char *name, struct function *function, struct bridge_timing *timing)
{
	struct bridge *bridge = g_new0(struct bridge, 1);

	bridge->name = name;
	bridge->function = function;
	bridge->timing = timing;
	return bridge;
}

void bridge_report_write_errors(struct bridge *bridge, bool reports)
{
	bridge->reports_write_errors = reports;
}

void bridge_free(struct bridge *bridge)
{
	g_free(bridge);
}
