/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of misuse share. A call_*() is one step, and returns 0 or an errno. */
#ifndef MISUSE_H
#define MISUSE_H

#include <err.h>
#include <errno.h>
#include <libmnl/libmnl.h>
#include <stdbool.h>
#include <stdint.h>

#define PORTS		2
#define CHANNELS	8
#define MAX_PACKET	65536
#define PAGE		4096

#define COUNT_OF(array)	(sizeof(array) / sizeof((array)[0]))
#define ONE_OF(...) \
	one_of((const uint32_t[]){ __VA_ARGS__ }, sizeof((uint32_t[]){ __VA_ARGS__ }) / 4)

/* One direction of a channel's file */
struct end {
	uint32_t port;
	uint32_t channel;
	bool writes;
};

static inline struct end far_end(struct end end)
{
	return (struct end){ !end.port, end.channel, !end.writes };
}

static inline int errno_of(long result)
{
	return result < 0 ? errno : 0;
}

/* main.c */
void let_others_call(unsigned int steps);
void allow_interruption(bool allow);

/* choice.c: each thread has a generator of its own */
void seed_choices(uint64_t seed);
uint32_t below(uint32_t limit);
bool one_in(uint32_t count);
uint32_t one_of(const uint32_t *values, size_t count);
uint32_t awkward_number(void);
uint32_t mostly(uint32_t value);
uint32_t file_channel(void);
uint32_t netdev_channel(void);
size_t packet_length(void);

/* buffers.c */
void buffers_init(void);
void *map_before_hole(size_t len);
uint8_t mark_of(uint32_t channel);
void *bytes_to_send(uint32_t channel, size_t len);
void *room_to_receive(size_t len);
void check_received(uint32_t channel, const void *data, size_t len);

/* netlink.c */
struct nlmsghdr *start_request(uint16_t type, uint16_t flags);
struct nlmsghdr *start_generic(uint16_t family, uint8_t command, uint16_t flags);
void sometimes_damage(struct nlmsghdr *request, void *from);
struct mnl_socket *open_netlink(int bus);
int ask_on(struct mnl_socket *netlink, const struct nlmsghdr *request);
int ask(int bus, const struct nlmsghdr *request);
uint16_t find_family(const char *name);

/* files.c */
struct end some_end(bool writes);
int reopen(struct end end, int flags);
void close_end(struct end end);
void files_close_all(void);
int call_open(void);
int call_close(void);
int call_read(void);
int call_write(void);
int call_splice(void);
int call_wait(void);
int call_ioctl(void);

/* rings.c */
int call_rings(void);

/* family.c */
void family_init(void);
void family_restore(void);
int call_family_get(void);
int call_family_set(void);
int call_family_channel(void);

/* netdevs.c */
void netdevs_init(void);
void netdevs_restore(void);
uint32_t netdev_index(const char *name);
const char *netdev_name(uint32_t port, uint32_t channel);
const char *some_netdev(void);
uint32_t prepare_for_xdp(uint32_t port, uint32_t channel);
int send_on_netdev(uint32_t port, uint32_t channel);
int call_link_add(void);
int call_link_set(void);
int call_link_delete(void);
int call_link_move(void);
int call_packet_socket(void);

/* xdp.c */
int call_xdp_program(void);
int call_xdp_socket(void);

/* ethtool.c */
void ethtool_init(void);
int resize_rings(const char *name, uint32_t rx, uint32_t tx);
int call_ethtool_get(void);
int call_ethtool_set(void);
int call_self_test(void);
int call_devlink(void);

/* faults.c */
void faults_init(void);
const char *pci_address(uint32_t port);
int call_cable_fault(void);
int call_card_fault(void);
int call_reset(void);
int call_rebind(void);

#endif /* MISUSE_H */
