/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The port: one card and its link. The core calls the layers above it only
 * through struct ilkn_owner_ops and the port's notifier. The lock order is:
 *
 *	the device lock, the devlink lock, RTNL or direct->io_lock
 *	  a netdev's own lock
 *	    port->lock
 *	      an owner's locks
 */
#ifndef _ILKN_CORE_PORT_H
#define _ILKN_CORE_PORT_H

#include <linux/device.h>
#include <linux/kdev_t.h>
#include <linux/kref.h>
#include <linux/notifier.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "hw/hw.h"

#include "health.h"
#include "link.h"
#include "ptp.h"
#include "setup.h"
#include "stats.h"
#include "watchdog.h"

/* A minor number is the port above a 16-bit channel */
#define ILKN_CHANNEL_BITS	16
#define ILKN_MAX_PORTS		(1 << (MINORBITS - ILKN_CHANNEL_BITS))

struct ilkn_queue;

/**
 * enum ilkn_port_event - what a port tells its listeners, under port->lock
 * @ILKN_PORT_LINK_CHANGED: the link has gone up or down
 * @ILKN_PORT_HEALTH_CHANGED: a diagnosis has changed port->health.healthy
 * @ILKN_PORT_SETUP_CHANGED: a new set-up is in force; RTNL is held too
 * @ILKN_PORT_OWNER_CHANGED: a channel's owners have changed
 * @ILKN_PORT_NODE_ADD: a channel is to get a node in /dev; the listener may fail
 * @ILKN_PORT_NODE_DEL: a channel is to lose its node
 *
 * For the last three, the notifier's data points to the channel's number, a u32.
 */
enum ilkn_port_event {
	ILKN_PORT_LINK_CHANGED,
	ILKN_PORT_HEALTH_CHANGED,
	ILKN_PORT_SETUP_CHANGED,
	ILKN_PORT_OWNER_CHANGED,
	ILKN_PORT_NODE_ADD,
	ILKN_PORT_NODE_DEL,
};

/**
 * enum ilkn_failure - why a port was last not resumed
 * @ILKN_FAILURE_NONE: it was
 * @ILKN_FAILURE_RESET: the card did not work after its reset, or that never came
 * @ILKN_FAILURE_ABSENT: it does not answer on the bus
 * @ILKN_FAILURE_NOT_READY: it is back on the bus, but its registers do not answer yet
 * @ILKN_FAILURE_FUNCTION: it came back as another PCI function
 * @ILKN_FAILURE_CAPS: it came back with other capabilities
 */
enum ilkn_failure {
	ILKN_FAILURE_NONE,
	ILKN_FAILURE_RESET,
	ILKN_FAILURE_ABSENT,
	ILKN_FAILURE_NOT_READY,
	ILKN_FAILURE_FUNCTION,
	ILKN_FAILURE_CAPS,
};

/**
 * struct ilkn_port - one card and its link
 * @ref: held by probe, by each open file and by each netdev
 * @index: the N of ilknN
 * @hw: the card
 * @range: the values that each setting may have on this card
 * @queues: one for each of the card's, with the secondaries last
 * @ptp: its PTP hardware clock
 * @lock: protects all that follows, and is the register lock of @hw
 * @running: between a resume and a quiesce
 * @failed: the last resume did not work, or never came
 * @failure: why the last resume did not work
 * @resetting: the PCI core is resetting the card
 * @asleep: suspended or shut down
 * @recovering: quiesced until something else brings the card back
 * @removed: the driver has let go of the card
 * @recovery_deadline: when @recovering turns into @failed, in jiffies
 * @setup: the set-up in force
 * @setup_generation: how often that has been replaced
 * @channels: by number; each is made at its first use, and freed with the port
 * @owners: every struct ilkn_owner that has one of them
 * @nodes: a bit for each channel that has a node in /dev
 * @listeners: who is told of each enum ilkn_port_event
 * @taps: each struct ilkn_tap; read under RCU
 * @tap_generation: how many have ever been added
 * @link: the link's state
 * @stats: the link's and the lanes' counters
 * @health: what the last diagnosis found, and what has been lost since
 * @watchdog: the periodic work
 */
struct ilkn_port {
	struct kref ref;
	unsigned int index;
	struct ilkn_hw hw;
	struct ilkn_range range[ILKN_VALUES];
	struct ilkn_queue *queues;
	struct ilkn_ptp ptp;

	struct mutex lock;	/* the rest */
	bool running;
	bool failed;
	enum ilkn_failure failure;
	bool resetting;
	bool asleep;
	bool recovering;
	bool removed;
	unsigned long recovery_deadline;
	struct ilkn_setup *setup;
	u32 setup_generation;
	struct xarray channels;
	struct list_head owners;
	unsigned long *nodes;
	struct raw_notifier_head listeners;
	struct list_head taps;
	u32 tap_generation;
	struct ilkn_link link;
	struct ilkn_port_stats stats;
	struct ilkn_health health;
	struct ilkn_watchdog watchdog;
};

static inline struct device *ilkn_port_dev(const struct ilkn_port *port)
{
	return ilkn_hw_dev(&port->hw);
}

static inline bool ilkn_link_up(const struct ilkn_port *port)
{
	return port->link.status & ILKN_LINK_UP;
}

/* Under port->lock: whether what the card's status registers say is worth reporting */
static inline bool ilkn_port_is_live(const struct ilkn_port *port)
{
	return port->running && !ilkn_hw_faulted(&port->hw);
}

/* No lock is needed: whoever sets either flag wakes every owner afterwards. */
static inline bool ilkn_port_gone(const struct ilkn_port *port)
{
	return READ_ONCE(port->removed) || READ_ONCE(port->failed);
}

/**
 * ilkn_ports_init() - make what all ports share
 *
 * Context: Module load.
 * Return: 0 or -ENOMEM.
 */
int ilkn_ports_init(void);

/**
 * ilkn_ports_exit() - undo ilkn_ports_init()
 *
 * Context: Module unload.
 */
void ilkn_ports_exit(void);

/**
 * ilkn_port_alloc() - make a port, with a number that nobody can look up yet
 * @pdev: the card
 *
 * Context: Probe.
 * Return: the port with one reference, or an ERR_PTR().
 */
struct ilkn_port *ilkn_port_alloc(struct pci_dev *pdev);

/**
 * ilkn_port_alloc_tables() - make what depends on the card's capabilities
 * @port: a port whose card has its capabilities read and its events allocated
 *
 * Context: Probe.
 * Return: 0 or -ENOMEM. The port frees whatever was made.
 */
int ilkn_port_alloc_tables(struct ilkn_port *port);

/**
 * ilkn_port_publish() - let ilkn_port_get() find a port
 * @port: the port
 *
 * Context: Probe.
 */
void ilkn_port_publish(struct ilkn_port *port);

/**
 * ilkn_port_unpublish() - give up a port's number
 * @port: a port from ilkn_port_alloc(), published or not
 *
 * Context: Removal.
 */
void ilkn_port_unpublish(struct ilkn_port *port);

/**
 * ilkn_port_get() - find a port by its number
 * @index: the number
 *
 * Context: Process. Check port->removed once the port is locked.
 * Return: the port with a new reference, or NULL.
 */
struct ilkn_port *ilkn_port_get(unsigned int index);

/**
 * ilkn_port_put() - drop a reference
 * @port: the port
 *
 * Context: Sleeps; without port->lock.
 */
void ilkn_port_put(struct ilkn_port *port);

/**
 * ilkn_port_add_listener() - be told of each enum ilkn_port_event
 * @port: the port
 * @listener: the callback
 *
 * Context: Needs port->lock.
 */
void ilkn_port_add_listener(struct ilkn_port *port, struct notifier_block *listener);

/**
 * ilkn_port_del_listener() - undo ilkn_port_add_listener()
 * @port: the port
 * @listener: the callback
 *
 * Context: Needs port->lock.
 */
void ilkn_port_del_listener(struct ilkn_port *port, struct notifier_block *listener);

/**
 * ilkn_port_notify() - tell the listeners
 * @port: the port
 * @event: what happened
 * @channel: the channel's number, or NULL if the event has none
 *
 * Context: Needs port->lock.
 * Return: 0, or a listener's negative errno.
 */
int ilkn_port_notify(struct ilkn_port *port, enum ilkn_port_event event, u32 *channel);

/**
 * ilkn_port_schedule_watchdog() - run the watchdog, unless it is due sooner
 * @port: the port
 * @delay: in jiffies
 *
 * Context: Any.
 */
void ilkn_port_schedule_watchdog(struct ilkn_port *port, unsigned long delay);

/**
 * ilkn_queue_work() - run an owner's work item, on no isolated CPU
 * @work: the item
 *
 * Context: Any.
 */
void ilkn_queue_work(struct work_struct *work);

/**
 * ilkn_port_version() - write the version of the card's datasheet, as "1.1"
 * @port: the port
 * @text: where it goes
 * @size: of @text
 *
 * Context: Any.
 */
void ilkn_port_version(const struct ilkn_port *port, char *text, size_t size);

#endif /* _ILKN_CORE_PORT_H */
