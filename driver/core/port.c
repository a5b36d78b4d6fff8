// SPDX-License-Identifier: GPL-2.0
/* A port's lifetime, and how events reach it and leave it. */

#include <linux/slab.h>

#include "port.h"
#include "queue.h"

static DEFINE_XARRAY_ALLOC(ilkn_ports);
static struct workqueue_struct *ilkn_workqueue;

int ilkn_ports_init(void)
{
	/* Unbound, or a watchdog would stay on any isolated CPU that once kicked it */
	ilkn_workqueue = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND, 0);
	return ilkn_workqueue ? 0 : -ENOMEM;
}

void ilkn_ports_exit(void)
{
	destroy_workqueue(ilkn_workqueue);
}

void ilkn_port_schedule_watchdog(struct ilkn_port *port, unsigned long delay)
{
	if (delay)
		queue_delayed_work(ilkn_workqueue, &port->watchdog.work, delay);
	else
		mod_delayed_work(ilkn_workqueue, &port->watchdog.work, 0);
}

void ilkn_queue_work(struct work_struct *work)
{
	queue_work(ilkn_workqueue, work);
}

static void ilkn_port_kick_watchdog(struct ilkn_hw *hw)
{
	ilkn_port_schedule_watchdog(container_of(hw, struct ilkn_port, hw), 0);
}

static void ilkn_port_queue_event(struct ilkn_hw *hw, u32 index)
{
	ilkn_queue_event(&container_of(hw, struct ilkn_port, hw)->queues[index]);
}

static const struct ilkn_hw_ops ilkn_port_hw_ops = {
	.fault		= ilkn_port_kick_watchdog,
	.link_event	= ilkn_port_kick_watchdog,
	.queue_event	= ilkn_port_queue_event,
};

struct ilkn_port *ilkn_port_alloc(struct pci_dev *pdev)
{
	struct ilkn_port *port;
	int err;

	port = kzalloc_node(sizeof(*port), GFP_KERNEL, dev_to_node(&pdev->dev));
	if (!port)
		return ERR_PTR(-ENOMEM);

	err = xa_alloc(&ilkn_ports, &port->index, NULL, XA_LIMIT(0, ILKN_MAX_PORTS - 1),
		       GFP_KERNEL);
	if (err) {
		if (err == -EBUSY)
			dev_err(&pdev->dev, "more than %d cards\n", ILKN_MAX_PORTS);
		kfree(port);
		return ERR_PTR(err);
	}

	port->hw.pdev = pci_dev_get(pdev);
	port->hw.ops = &ilkn_port_hw_ops;
	kref_init(&port->ref);
	mutex_init(&port->lock);
	xa_init(&port->channels);
	INIT_LIST_HEAD(&port->owners);
	INIT_LIST_HEAD(&port->taps);
	RAW_INIT_NOTIFIER_HEAD(&port->listeners);
	return port;
}

int ilkn_port_alloc_tables(struct ilkn_port *port)
{
	const struct ilkn_caps *caps = &port->hw.caps;
	u32 i, queues = ilkn_caps_all_queues(caps);

	port->nodes = bitmap_zalloc(caps->channels, GFP_KERNEL);
	port->queues = kvzalloc_node(array_size(queues, sizeof(*port->queues)), GFP_KERNEL,
				     dev_to_node(ilkn_port_dev(port)));
	if (!port->nodes || !port->queues)
		return -ENOMEM;

	for (i = 0; i < queues; i++)
		ilkn_hw_queue_init(&port->queues[i].hw, &port->hw, i);
	return 0;
}

static void ilkn_port_release(struct kref *ref)
{
	struct ilkn_port *port = container_of(ref, struct ilkn_port, ref);
	struct ilkn_channel *chan;
	unsigned long id;

	xa_for_each(&port->channels, id, chan)
		kfree(chan);
	xa_destroy(&port->channels);
	kvfree(port->queues);
	bitmap_free(port->nodes);
	kvfree(port->setup);
	pci_dev_put(port->hw.pdev);
	mutex_destroy(&port->lock);
	kfree(port);
}

void ilkn_port_publish(struct ilkn_port *port)
{
	/* The slot is reserved, so this allocates nothing and cannot fail */
	xa_store(&ilkn_ports, port->index, port, GFP_KERNEL);
}

void ilkn_port_unpublish(struct ilkn_port *port)
{
	xa_erase(&ilkn_ports, port->index);
}

struct ilkn_port *ilkn_port_get(unsigned int index)
{
	struct ilkn_port *port;

	xa_lock(&ilkn_ports);
	port = xa_load(&ilkn_ports, index);
	if (port)
		kref_get(&port->ref);
	xa_unlock(&ilkn_ports);
	return port;
}

void ilkn_port_put(struct ilkn_port *port)
{
	kref_put(&port->ref, ilkn_port_release);
}

void ilkn_port_add_listener(struct ilkn_port *port, struct notifier_block *listener)
{
	lockdep_assert_held(&port->lock);
	raw_notifier_chain_register(&port->listeners, listener);
}

void ilkn_port_del_listener(struct ilkn_port *port, struct notifier_block *listener)
{
	lockdep_assert_held(&port->lock);
	raw_notifier_chain_unregister(&port->listeners, listener);
}

int ilkn_port_notify(struct ilkn_port *port, enum ilkn_port_event event, u32 *channel)
{
	lockdep_assert_held(&port->lock);
	return notifier_to_errno(raw_notifier_call_chain(&port->listeners, event, channel));
}

void ilkn_port_version(const struct ilkn_port *port, char *text, size_t size)
{
	snprintf(text, size, "%u.%u", FIELD_GET(ILKN_VERSION_MAJOR, port->hw.caps.version),
		 FIELD_GET(ILKN_VERSION_MINOR, port->hw.caps.version));
}
