// SPDX-License-Identifier: GPL-2.0
/*
 * The nodes in /dev. A minor number always means the same port and channel, so
 * a node that was handed to a container never comes to mean another channel.
 */

#include <linux/device.h>
#include <linux/fs.h>

#include "ilkn.h"

#define ILKN_MINORS	(ILKN_MAX_PORTS << ILKN_CHANNEL_BITS)

static int ilkn_major;

static struct class ilkn_class = {
	.name = KBUILD_MODNAME,
};

static ssize_t serial_show(struct device *dev, struct device_attribute *attr, char *text)
{
	struct ilkn_port *port = dev_get_drvdata(dev);

	if (!port->caps.serial)
		return sysfs_emit(text, "\n");
	return sysfs_emit(text, "%016llx\n", port->caps.serial);
}
static DEVICE_ATTR_RO(serial);

static struct attribute *ilkn_port_attrs[] = {
	&dev_attr_serial.attr,
	NULL
};
ATTRIBUTE_GROUPS(ilkn_port);

int ilkn_node_add(struct ilkn_port *port, u32 channel)
{
	dev_t devt = MKDEV(ilkn_major, port->index << ILKN_CHANNEL_BITS | channel);
	struct device *node;
	int err;

	lockdep_assert_held(&port->lock);

	err = xa_insert(&port->nodes, channel, NULL, GFP_KERNEL);
	if (err)
		return err == -EBUSY ? -EEXIST : err;

	node = device_create(&ilkn_class, port->class_device, devt, NULL, "ilkn%u/ch%u",
			     port->index, channel);
	if (IS_ERR(node)) {
		xa_erase(&port->nodes, channel);
		return PTR_ERR(node);
	}
	xa_store(&port->nodes, channel, node, GFP_KERNEL);
	return 0;
}

int ilkn_node_del(struct ilkn_port *port, u32 channel)
{
	struct device *node = xa_erase(&port->nodes, channel);

	if (!node)
		return -ENOENT;
	device_unregister(node);
	return 0;
}

/* After a failure the caller deletes those that were made */
int ilkn_nodes_add_base(struct ilkn_port *port)
{
	u32 channel, count = min_t(u32, port->caps.channels, ILKN_BASE_CHANNELS);
	struct device *parent;
	int err = 0;

	/* udev finishes with a parent first, so it can set the link up before any node */
	parent = device_create_with_groups(&ilkn_class, &port->pdev->dev, 0, port,
					   ilkn_port_groups, "ilkn%u", port->index);
	if (IS_ERR(parent))
		return PTR_ERR(parent);
	port->class_device = parent;

	for (channel = 0; channel < count && !err; channel++)
		err = ilkn_node_add(port, channel);
	return err;
}

void ilkn_nodes_del_all(struct ilkn_port *port)
{
	unsigned long channel;
	struct device *node;

	xa_for_each(&port->nodes, channel, node)
		ilkn_node_del(port, channel);
	xa_destroy(&port->nodes);
	if (port->class_device)
		device_unregister(port->class_device);
	port->class_device = NULL;
}

int ilkn_nodes_init(void)
{
	int err;

	ilkn_major = __register_chrdev(0, 0, ILKN_MINORS, KBUILD_MODNAME, &ilkn_fops);
	if (ilkn_major < 0)
		return ilkn_major;

	err = class_register(&ilkn_class);
	if (err)
		__unregister_chrdev(ilkn_major, 0, ILKN_MINORS, KBUILD_MODNAME);
	return err;
}

void ilkn_nodes_exit(void)
{
	class_unregister(&ilkn_class);
	__unregister_chrdev(ilkn_major, 0, ILKN_MINORS, KBUILD_MODNAME);
}
