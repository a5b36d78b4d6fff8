// SPDX-License-Identifier: GPL-2.0
/* XDP programs and AF_XDP sockets, each there for a moment under traffic. */
#include <linux/bpf.h>
#include <linux/if_link.h>
#include <linux/if_xdp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "misuse.h"

#define FRAME		2048
#define FRAMES		32
#define MEMORY		(FRAME * FRAMES)
#define ENTRIES		64
#define TRIES		4

#define LOAD(to, value)	{ BPF_ALU64 | BPF_MOV | BPF_K, to, 0, 0, value }
#define CALL(helper)	{ BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_##helper }
#define EXIT		{ BPF_JMP | BPF_EXIT, 0, 0, 0, 0 }

enum { RX, TX, FILL, DONE, RINGS };

struct xsk {
	int fd;
	uint32_t channel;
	uint8_t *memory;
	struct {
		void *start;
		size_t bytes;
		uint32_t *producer, *consumer;
		void *entries;
	} ring[RINGS];
};

static int bpf(enum bpf_cmd command, const union bpf_attr *request)
{
	return syscall(SYS_bpf, command, request, sizeof(*request));
}

/* Returns a descriptor whose closing detaches the program, or minus an errno. */
static int attach(uint32_t ifindex, const struct bpf_insn *code, size_t count)
{
	union bpf_attr request;
	int program, link;

	memset(&request, 0, sizeof(request));
	request.prog_type = BPF_PROG_TYPE_XDP;
	request.insn_cnt = count;
	request.insns = (uintptr_t)code;
	request.license = (uintptr_t)"GPL";
	program = bpf(BPF_PROG_LOAD, &request);
	if (program < 0)
		err(1, "loading an XDP program");

	memset(&request, 0, sizeof(request));
	request.link_create.prog_fd = program;
	request.link_create.target_ifindex = ifindex;
	request.link_create.attach_type = BPF_XDP;
	request.link_create.flags = XDP_FLAGS_DRV_MODE;
	link = bpf(BPF_LINK_CREATE, &request);
	link = link < 0 ? -errno : link;
	close(program);
	return link;
}

/* A packet stays on its channel, so that no reader is sent another's bytes. */
static int attach_verdict(uint32_t ifindex, uint32_t channel)
{
	int verdict = ONE_OF(XDP_ABORTED, XDP_DROP, XDP_PASS, XDP_TX, XDP_REDIRECT);
	uint32_t target = netdev_index(netdev_name(below(PORTS), channel));
	int cut = (int)below(64) - 32;
	struct bpf_insn code[] = {
		LOAD(2, cut), CALL(xdp_adjust_head),
		LOAD(1, target), LOAD(2, 0), CALL(redirect),
		LOAD(0, verdict), EXIT,
	};

	return attach(ifindex, code, COUNT_OF(code));
}

static int attach_steering(uint32_t ifindex, int socket)
{
	union bpf_attr request;
	uint32_t queue = 0;
	int map, link;

	memset(&request, 0, sizeof(request));
	request.map_type = BPF_MAP_TYPE_XSKMAP;
	request.key_size = sizeof(queue);
	request.value_size = sizeof(socket);
	request.max_entries = 1;
	map = bpf(BPF_MAP_CREATE, &request);

	memset(&request, 0, sizeof(request));
	request.map_fd = map;
	request.key = (uintptr_t)&queue;
	request.value = (uintptr_t)&socket;
	if (map < 0 || bpf(BPF_MAP_UPDATE_ELEM, &request))
		err(1, "making a map of sockets");

	link = attach(ifindex, (struct bpf_insn[]){
		{ BPF_LD | BPF_DW, 1, BPF_PSEUDO_MAP_FD, 0, map }, {},
		LOAD(2, queue), LOAD(3, XDP_PASS), CALL(redirect_map), EXIT,
	}, 6);
	close(map);
	return link;
}

static void map_ring(struct xsk *xsk, int which, int option, off_t where)
{
	struct xdp_ring_offset offsets[RINGS];
	socklen_t size = sizeof(offsets);
	int entries = ENTRIES;
	char *start;

	if (setsockopt(xsk->fd, SOL_XDP, option, &entries, sizeof(entries)) ||
	    getsockopt(xsk->fd, SOL_XDP, XDP_MMAP_OFFSETS, offsets, &size))
		err(1, "making an AF_XDP ring");
	xsk->ring[which].bytes = offsets[which].desc +
				 ENTRIES * (which < FILL ? sizeof(struct xdp_desc) : 8);
	start = mmap(NULL, xsk->ring[which].bytes, PROT_READ | PROT_WRITE, MAP_SHARED, xsk->fd,
		     where);
	if (start == MAP_FAILED)
		err(1, "mapping an AF_XDP ring");
	xsk->ring[which].start = start;
	xsk->ring[which].producer = (void *)(start + offsets[which].producer);
	xsk->ring[which].consumer = (void *)(start + offsets[which].consumer);
	xsk->ring[which].entries = start + offsets[which].desc;
}

static void open_socket(struct xsk *xsk)
{
	struct xdp_umem_reg umem;

	xsk->memory = map_before_hole(MEMORY);
	memset(xsk->memory, mark_of(xsk->channel), MEMORY);
	memset(&umem, 0, sizeof(umem));
	umem.addr = (uintptr_t)xsk->memory;
	umem.len = MEMORY;
	umem.chunk_size = FRAME;
	umem.headroom = one_in(4) ? below(1024) : 0;
	umem.flags = one_in(4) ? XDP_UMEM_UNALIGNED_CHUNK_FLAG : 0;
	xsk->fd = socket(AF_XDP, SOCK_RAW, 0);
	if (xsk->fd < 0 || setsockopt(xsk->fd, SOL_XDP, XDP_UMEM_REG, &umem, sizeof(umem)))
		err(1, "AF_XDP socket");

	map_ring(xsk, RX, XDP_RX_RING, XDP_PGOFF_RX_RING);
	map_ring(xsk, TX, XDP_TX_RING, XDP_PGOFF_TX_RING);
	map_ring(xsk, FILL, XDP_UMEM_FILL_RING, XDP_UMEM_PGOFF_FILL_RING);
	map_ring(xsk, DONE, XDP_UMEM_COMPLETION_RING, XDP_UMEM_PGOFF_COMPLETION_RING);
}

static void close_socket(struct xsk *xsk)
{
	for (int i = 0; i < RINGS; i++)
		munmap(xsk->ring[i].start, xsk->ring[i].bytes);
	close(xsk->fd);
	munmap(xsk->memory, MEMORY + PAGE);
}

static uint32_t queued(const struct xsk *xsk, int which)
{
	return __atomic_load_n(xsk->ring[which].producer, __ATOMIC_ACQUIRE) -
	       __atomic_load_n(xsk->ring[which].consumer, __ATOMIC_ACQUIRE);
}

/* The frames are drawn at random, so the kernel is often given one that it has already. */
static void produce(struct xsk *xsk, int which)
{
	uint32_t index = *xsk->ring[which].producer;

	for (uint32_t left = below(ENTRIES - queued(xsk, which) + 1); left; left--, index++) {
		struct xdp_desc desc = { .addr = mostly(below(FRAMES) * FRAME) };

		desc.len = mostly(1 + below(FRAME));
		/* The kernel's own sync of a buffer is wrong if it crosses a page */
		if (which == FILL && desc.addr % PAGE > PAGE - FRAME)
			desc.addr -= desc.addr % FRAME;
		if (which == TX)
			((struct xdp_desc *)xsk->ring[TX].entries)[index % ENTRIES] = desc;
		else
			((uint64_t *)xsk->ring[FILL].entries)[index % ENTRIES] = desc.addr;
	}
	__atomic_store_n(xsk->ring[which].producer, index, __ATOMIC_RELEASE);
}

static void use_socket(struct xsk *xsk)
{
	produce(xsk, FILL);
	produce(xsk, TX);
	send(xsk->fd, NULL, 0, MSG_DONTWAIT);
	*xsk->ring[RX].consumer += queued(xsk, RX);
	if (!one_in(4))
		*xsk->ring[DONE].consumer += queued(xsk, DONE);
}

static int try_program(uint32_t port, uint32_t channel)
{
	int link = attach_verdict(prepare_for_xdp(port, channel), channel);

	if (link < 0)
		return -link;
	send_on_netdev(!port, channel);
	let_others_call(below(4));
	close(link);
	return 0;
}

static int try_socket(uint32_t port, uint32_t channel)
{
	struct sockaddr_xdp where = {
		.sxdp_family = AF_XDP,
		.sxdp_flags = XDP_ZEROCOPY | (one_in(4) ? 0 : XDP_USE_NEED_WAKEUP),
		.sxdp_ifindex = prepare_for_xdp(port, channel),
	};
	struct xsk xsk = { .channel = channel };
	int link = -1, error;

	open_socket(&xsk);
	error = errno_of(bind(xsk.fd, (void *)&where, sizeof(where)));
	if (!error) {
		link = one_in(2) ? attach_steering(where.sxdp_ifindex, xsk.fd) :
				   attach_verdict(where.sxdp_ifindex, channel);
		for (int turn = 0; turn < 2; turn++) {
			use_socket(&xsk);
			send_on_netdev(!port, channel);
			let_others_call(below(3));
		}
		check_received(channel, xsk.memory, MEMORY);
	}
	close_socket(&xsk);
	if (link >= 0)
		close(link);
	return error;
}

/* Many netdevs are in a mode that XDP cannot take. */
static int try_netdevs(int (*try)(uint32_t port, uint32_t channel))
{
	int error = EAGAIN;

	for (int i = 0; i < TRIES && error; i++) {
		uint32_t port = below(PORTS);

		error = try(port, netdev_channel());
	}
	return error;
}

int call_xdp_program(void)
{
	return try_netdevs(try_program);
}

int call_xdp_socket(void)
{
	return try_netdevs(try_socket);
}
