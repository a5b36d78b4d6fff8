// SPDX-License-Identifier: GPL-2.0
/*
 * The clock runs as fast as the host can while there is something to do, and otherwise for a few
 * cycles in each millisecond. A register access runs it until the card has answered.
 */
#include <err.h>

#include "board.h"
#include "tools/fpga/cable/lane_bits.h"
#include "uapi/ilkn_hw.h"

#define CLASS_NETWORK_OTHER	0x028000
#define REGISTER_BYTES		(2 * ILKN_QUEUE_BASE)
#define RESET_CYCLES		4
#define GEARBOX_CYCLES		23
/* Between two looks at the sockets */
#define SLICE_CYCLES		32
#define IDLE_MS			1
/* The slowest that the clock seems to run after a write, and for how long that holds */
#define MAX_CYCLE_US		10
#define MAX_OWED_CYCLES		8192
/* After the last write, DMA or burst. It covers the gaps of a link that is slowed to 1/64. */
#define BUSY_CYCLES		4096
/* Twelve of the longest metaframes */
#define TRAINING_CYCLES		(12 * 8192)
/* A card that takes this long over an access, or to end its DMA, never will. */
#define PATIENCE_CYCLES		(1 << 20)

/* REG_CAP_LANE_RATE is in bits for each millisecond. */
#define NS_PER_MS		1000000
#define PERIOD_FRACTION_BITS	16
/* ilkn_card is built with this PERIOD_BITS. */
#define MAX_PERIOD_NS		((1 << 24) - 1)

/*
 * As a gearbox does, each receive lane skips one cycle in GEARBOX_CYCLES, and each a different one.
 * It is then a word behind the cable, until the last cycle, in which the cable rests.
 */
static void drive_lanes(struct board *board, bool cable_rests)
{
	static const struct word_time nothing;
	const struct word_time *now = cable_rests ? &nothing : cable_end_receive(board->cable);
	unsigned int phase = board->lane_pauses ? board->cycles % GEARBOX_CYCLES : 0;
	IlknWord words[MODEL_LANES];

	board->in.lane_rx_valid = 0;
	for (unsigned int lane = 0; lane < board->lanes; lane++) {
		unsigned int pause = 1 + lane * GEARBOX_CYCLES / MODEL_LANES;
		bool valid = phase < pause ? now->has_words : phase > pause && board->had_words;

		words[lane] = phase < pause ? now->words[lane] : board->last_words[lane];
		board->in.lane_rx_valid |= valid << lane;
		board->last_words[lane] = now->words[lane];
	}
	board->had_words = now->has_words;
	lane_bits_put(board->in.lane_rx_word, words, board->lanes);
}

static void clock_once(struct board *board)
{
	bool cable_rests = board->lane_pauses && (board->cycles + 1) % GEARBOX_CYCLES == 0;
	struct outputs *out = &board->out;
	struct inputs *in = &board->in;

	if (bridge_cycle(board->bridge, out, in) || out->activity) {
		board->busy_until = board->cycles + BUSY_CYCLES;
		board->last_dma = board->cycles;
	}

	drive_lanes(board, cable_rests);
	in->lane_tx_ready = !cable_rests && cable_end_can_send(board->cable);
	if (in->lane_tx_ready && cable_end_has_peer(board->cable)) {
		static struct word_time sent;

		lane_bits_get(out->lane_tx_word, sent.words, board->lanes);
		cable_end_send(board->cable, &sent, board->cycles < board->busy_until);
	}

	model_clock(board->model, in, out);
	board->cycles++;
	if (!board->has_simulated_time) {
		board->time_given += in->period >> PERIOD_FRACTION_BITS;
		in->period = 1 << PERIOD_FRACTION_BITS;
	}

	if (out->intx != board->had_intx && board->function)
		function_set_intx(board->function, out->intx);
	if (out->link_up != board->had_link)
		board_wake(board);
	board->had_intx = out->intx;
	board->had_link = out->link_up;
}

/* The driver keeps to the host's time, so the next cycle lasts as long as the card is behind it. */
static void catch_up(struct board *board)
{
	int64_t behind = g_get_monotonic_time() * 1000 - board->time_given;

	if (!board->has_simulated_time && !board->is_stopped)
		board->in.period = CLAMP(behind, 1, MAX_PERIOD_NS) << PERIOD_FRACTION_BITS;
}

static void run(struct board *board, unsigned int cycles)
{
	while (cycles--)
		clock_once(board);
}

static uint32_t finish_access(struct board *board)
{
	uint64_t deadline = board->cycles + PATIENCE_CYCLES;

	catch_up(board);
	while (!bridge_access_is_done(board->bridge)) {
		if (board->cycles == deadline)
			errx(1, "%s: the card does not answer a register access", board->id);
		clock_once(board);
	}
	return bridge_read_value(board->bridge);
}

static uint32_t read_register(struct board *board, uint32_t offset)
{
	bridge_start_read(board->bridge, offset);
	return finish_access(board);
}

static void finish_dma(struct board *board)
{
	uint64_t deadline = board->cycles + PATIENCE_CYCLES;

	run(board, RESET_CYCLES);
	while (board->out.dma_active) {
		if (board->cycles == deadline)
			errx(1, "%s: the card's DMA does not end", board->id);
		clock_once(board);
	}
}

/* However little CPU we have had, a read finds a stop or a commit over in the datasheet's time. */
static void run_what_is_owed(struct board *board)
{
	uint64_t due = (g_get_monotonic_time() - board->last_write_time) / MAX_CYCLE_US;

	while (board->cycles - board->last_write_cycle < MIN(due, MAX_OWED_CYCLES))
		clock_once(board);
}

/* As in a real bridge, a wider access becomes several. */
static uint64_t logic_read(void *logic, uint64_t offset, unsigned int size)
{
	unsigned __int128 words = 0;

	run_what_is_owed(logic);
	for (uint64_t at = offset & ~3; at < offset + size; at += 4)
		words |= (unsigned __int128)read_register(logic, at) << 8 * (at - (offset & ~3));
	return words >> 8 * (offset % 4);
}

static void logic_write(void *logic, uint64_t offset, unsigned int size, uint64_t value)
{
	unsigned __int128 words = (unsigned __int128)value << 8 * (offset % 4);
	unsigned int strobes = ((1U << size) - 1) << offset % 4;
	struct board *board = logic;

	for (uint64_t at = offset & ~3; strobes; at += 4, strobes >>= 4, words >>= 32) {
		bridge_start_write(board->bridge, at, words, strobes & 0xf);
		finish_access(board);
	}
	board->last_write_cycle = board->cycles;
	board->last_write_time = g_get_monotonic_time();
	board_wake(board);
}

/* What the card began with bus mastering on is over before the write that turns it off. */
static void logic_config_changed(void *logic)
{
	struct board *board = logic;
	bool was_on = board->in.bus_master;

	board->in.bus_master = function_is_bus_master(board->function);
	if (was_on && !board->in.bus_master)
		finish_dma(board);
	bridge_forbid_dma(board->bridge, !board->in.bus_master);
	board_wake(board);
}

static void logic_reset(void *logic)
{
	struct board *board = logic;

	logic_config_changed(board);
	board->in.function_reset = true;
	clock_once(board);
	board->in.function_reset = false;
	finish_dma(board);
	/* It answers once the reset is over. */
	read_register(board, ILKN_REG_RESET);
}

static bool logic_transactions_pending(void *logic)
{
	return ((struct board *)logic)->out.dma_active;
}

/* No write is ever on its way. */
static void logic_flush(void *logic)
{
}

static bool logic_is_frozen(void *logic)
{
	return false;
}

static const struct function_ops function_ops = {
	.read = logic_read,
	.write = logic_write,
	.reset = logic_reset,
	.flush = logic_flush,
	.config_changed = logic_config_changed,
	.transactions_pending = logic_transactions_pending,
	.is_frozen = logic_is_frozen,
};

static void apply_faults(void *context, IlknBlock *block)
{
	struct board *board = context;

	for (; board->flips && board->out.link_up; board->flips &= board->flips - 1)
		ilkn_cable_flip_payload_bit(&board->faults, __builtin_ctz(board->flips),
					    ILKN_FLIPPED_BIT);
	ilkn_cable_run(&board->faults, block);
}

static void cable_changed(void *board)
{
	board_wake(board);
}

void board_wake(struct board *board)
{
	board->busy_until = board->cycles + BUSY_CYCLES;
	board->training_until = board->cycles + TRAINING_CYCLES;
}

void board_set_dma_latency(struct board *board, unsigned int nanoseconds)
{
	uint64_t bits = (uint64_t)nanoseconds * board->lane_rate;
	uint64_t word_time = (uint64_t)ILKN_WORD_BITS * NS_PER_MS;

	board->dma_latency_ns = nanoseconds;
	board->timing.latency = (bits + word_time - 1) / word_time;
}

void board_set_stopped(struct board *board, bool stopped)
{
	if (board->is_stopped && !stopped)
		board->time_given = g_get_monotonic_time() * 1000;
	board->is_stopped = stopped;
}

static bool is_busy(struct board *board)
{
	if (!board->out.link_up && board->cycles < board->training_until)
		board->busy_until = MAX(board->busy_until, board->cycles + 2 * SLICE_CYCLES);
	if (board->cycles - board->last_dma < SLICE_CYCLES)
		return true;
	/* The peer needs the CPU more than a card that only waits for it. */
	if (!cable_end_can_send(board->cable) && !cable_end_can_receive(board->cable))
		return false;
	return board->cycles < board->busy_until || cable_end_peer_is_busy(board->cable) ||
	       ilkn_cable_flip_pending(&board->faults);
}

struct board_source {
	GSource source;
	struct board *board;
};

static gboolean prepare(GSource *source, int *timeout)
{
	struct board *board = ((struct board_source *)source)->board;

	*timeout = board->is_stopped ? -1 : IDLE_MS;
	return !board->is_stopped &&
	       (is_busy(board) || g_source_get_time(source) >= board->last_slice + IDLE_MS * 1000);
}

static gboolean dispatch(GSource *source, GSourceFunc callback, void *data)
{
	struct board *board = ((struct board_source *)source)->board;

	catch_up(board);
	board->last_slice = g_source_get_time(source);
	run(board, SLICE_CYCLES);
	return G_SOURCE_CONTINUE;
}

static GSourceFuncs source_functions = { .prepare = prepare, .dispatch = dispatch };

struct board *board_new(int seed)
{
	struct board *board = g_new0(struct board, 1);

	board->id = "a";
	board->timing.random = seed;
	board->model = model_new(seed);
	board->in.rst = true;
	for (int i = 0; i < RESET_CYCLES; i++)
		model_clock(board->model, &board->in, &board->out);
	board->in.rst = false;

	/* The function and the cable depend on the answers, so the card is asked without them. */
	board->bridge = bridge_new(board->id, NULL, &board->timing);
	bridge_forbid_dma(board->bridge, true);
	board->cable = cable_end_new(0, NULL, false, NULL, NULL, NULL);
	board->vectors = read_register(board, ILKN_REG_CAP_VECTORS);
	board->lane_rate = read_register(board, ILKN_REG_CAP_LANE_RATE);
	board->lanes = read_register(board, ILKN_REG_CAP_LANES);
	if (board->lanes - 1 >= MODEL_LANES || board->vectors - 1 >= BRIDGE_MAX_VECTORS ||
	    !board->lane_rate)
		errx(1, "the card reports %u lanes of %u kbit/s and %u vectors, which cannot be",
		     board->lanes, board->lane_rate, board->vectors);
	g_clear_pointer(&board->cable, cable_end_free);
	g_clear_pointer(&board->bridge, bridge_free);
	ilkn_cable_init(&board->faults, board->lanes);
	return board;
}

bool board_start(struct board *board, const char *cable, bool listens, GError **error)
{
	static const struct cable_end_ops cable_ops = { apply_faults, cable_changed };
	const struct function_identity identity = {
		.name = board->id,
		.vendor = ILKN_PCI_VENDOR,
		.device = ILKN_PCI_DEVICE,
		.class_revision = CLASS_NETWORK_OTHER << 8 | ILKN_THIS_MAJOR,
		.serial = board->serial,
		.register_bar = ILKN_BAR_REGISTERS,
		.register_bytes = REGISTER_BYTES,
		.msix_bar = ILKN_BAR_MSIX,
		.vectors = board->vectors,
		.msix = true,
		.msi = true,
	};

	board->cable = cable_end_new(board->lanes, cable, listens, &cable_ops, board, error);
	if (!board->cable)
		return false;
	board->function = function_new(&identity, &function_ops, board);
	board->bridge = bridge_new(board->id, board->function, &board->timing);
	bridge_report_write_errors(board->bridge, board->write_errors);
	bridge_forbid_dma(board->bridge, true);
	board->time_given = g_get_monotonic_time() * 1000;
	if (board->has_simulated_time)
		board->in.period = ((uint64_t)ILKN_WORD_BITS * NS_PER_MS << PERIOD_FRACTION_BITS) /
				   board->lane_rate;

	board->source = g_source_new(&source_functions, sizeof(struct board_source));
	((struct board_source *)board->source)->board = board;
	g_source_attach(board->source, NULL);
	return true;
}

void board_free(struct board *board)
{
	if (board->source) {
		g_source_destroy(board->source);
		g_source_unref(board->source);
	}
	g_clear_pointer(&board->cable, cable_end_free);
	g_clear_pointer(&board->bridge, bridge_free);
	g_clear_pointer(&board->function, function_free);
	for (IlknFault fault = 0; fault < ILKN_FAULTS; fault++)
		g_free(board->fault_texts[fault]);
	model_free(board->model);
	g_free(board);
}
