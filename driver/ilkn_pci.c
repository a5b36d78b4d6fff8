// SPDX-License-Identifier: GPL-2.0
/* Probe, remove, and the PCI core's reasons for stopping the card. */

#include <linux/module.h>

#include "ilkn_netdev.h"
#include "ilkn_netlink.h"

/*
 * AER drops the device lock between its bus reset and slot_reset, and may never
 * get that far. Whoever comes in between finds configuration space blank.
 */
static void ilkn_pci_undo_bus_reset(struct pci_dev *pdev)
{
	if (pdev->error_state == pci_channel_io_frozen)
		pci_restore_state(pdev);
}

static int ilkn_pci_map(struct ilkn_port *port)
{
	struct pci_dev *pdev = port->pdev;
	int err;

	if (pci_resource_len(pdev, ILKN_BAR_REGISTERS) < ILKN_QUEUE_BASE) {
		ilkn_err(port, "the register BAR is missing or too small\n");
		return -ENODEV;
	}

	ilkn_pci_undo_bus_reset(pdev);
	err = pci_enable_device_mem(pdev);
	if (err)
		return err;
	/* Whoever had the card before may have left it running */
	pci_clear_master(pdev);
	dma_set_mask_and_coherent(&pdev->dev, DMA_BIT_MASK(64));
	/* For a dma-buf's list, which is cut into pages here */
	dma_set_max_seg_size(&pdev->dev, UINT_MAX);

	err = pci_request_mem_regions(pdev, KBUILD_MODNAME);
	if (err)
		goto err_disable;
	port->regs = pci_ioremap_bar(pdev, ILKN_BAR_REGISTERS);
	if (!port->regs) {
		err = -ENOMEM;
		goto err_release;
	}
	return 0;

err_release:
	pci_release_mem_regions(pdev);
err_disable:
	pci_disable_device(pdev);
	return err;
}

static void ilkn_pci_unmap(struct ilkn_port *port)
{
	/* Any register access may have reported a fault, and so queued it */
	cancel_delayed_work_sync(&port->service);
	iounmap(port->regs);
	pci_release_mem_regions(port->pdev);
	pci_disable_device(port->pdev);
}

static int ilkn_pci_learn_card(struct ilkn_port *port)
{
	int err;

	err = ilkn_card_reset(port) ?: ilkn_card_read_caps(port) ?: ilkn_setup_init(port);
	if (err)
		return err;

	port->caps.serial = pci_get_dsn(port->pdev);
	port->queues = kcalloc(port->caps.queues, sizeof(*port->queues), GFP_KERNEL);
	return port->queues ? 0 : -ENOMEM;
}

static int ilkn_pci_start_card(struct ilkn_port *port)
{
	int err;

	mutex_lock(&port->lock);
	err = ilkn_port_resume(port) ?: ilkn_test_registers(port) ?: ilkn_test_dma(port) ?:
	      ilkn_test_interrupts(port);
	mutex_unlock(&port->lock);
	return err;
}

static void ilkn_pci_retire_card(struct ilkn_port *port)
{
	struct ilkn_channel *chan;
	u32 queue;

	mutex_lock(&port->lock);
	WRITE_ONCE(port->removed, true);
	ilkn_port_quiesce(port);
	for (queue = 0; (chan = ilkn_next_in_use(port, &queue)); queue++)
		ilkn_channel_retire(chan);
	ilkn_nodes_del_all(port);
	mutex_unlock(&port->lock);
}

static int ilkn_pci_publish(struct ilkn_port *port)
{
	int err;

	mutex_lock(&port->lock);
	ilkn_port_publish(port);
	err = ilkn_nodes_add_base(port);
	mutex_unlock(&port->lock);
	return err;
}

/*
 * For error recovery, and only while bus mastering is off: restoring the state
 * must not let a card that was never reset reach buffers that are gone.
 */
static void ilkn_pci_save_state(struct pci_dev *pdev)
{
	if (pci_device_is_present(pdev))
		pci_save_state(pdev);
}

static int ilkn_pci_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct ilkn_port *port;
	int err;

	port = ilkn_port_alloc(pdev);
	if (IS_ERR(port))
		return PTR_ERR(port);
	pci_set_drvdata(pdev, port);

	err = ilkn_pci_map(port);
	if (err)
		goto err_withdraw;
	err = ilkn_pci_learn_card(port) ?: ilkn_events_alloc(port);
	if (err)
		goto err_unmap;
	ilkn_pci_save_state(pdev);
	err = ilkn_pci_start_card(port) ?: ilkn_devlink_register(port);
	if (err)
		goto err_retire;

	err = ilkn_pci_publish(port) ?: ilkn_rtnl_register_port(port);
	if (err)
		goto err_devlink;

	mutex_lock(&port->lock);
	ilkn_netlink_notify_link(port);
	mutex_unlock(&port->lock);
	dev_info(&pdev->dev, "ilkn%u: %u lanes, %u channels, %u queues, %u interrupt vectors\n",
		 port->index, port->caps.lanes, port->caps.channels, port->caps.queues,
		 port->num_vectors);
	return 0;

err_devlink:
	ilkn_devlink_unregister(port);
err_retire:
	ilkn_pci_retire_card(port);
	ilkn_events_free(port);
err_unmap:
	ilkn_pci_unmap(port);
err_withdraw:
	ilkn_port_withdraw(port);
	return err;
}

static void ilkn_pci_remove(struct pci_dev *pdev)
{
	struct ilkn_port *port = pci_get_drvdata(pdev);

	ilkn_devlink_unregister(port);
	ilkn_pci_retire_card(port);
	ilkn_rtnl_unregister_port(port);
	ilkn_netlink_notify_link_gone(port);
	ilkn_events_free(port);
	ilkn_pci_unmap(port);
	ilkn_port_withdraw(port);
}

static void ilkn_pci_reset_prepare(struct pci_dev *pdev)
{
	struct ilkn_port *port = pci_get_drvdata(pdev);

	mutex_lock(&port->lock);
	ilkn_port_quiesce(port);
	mutex_unlock(&port->lock);
	ilkn_pci_undo_bus_reset(pdev);
}

/* A recovery that is under way must not start the card again behind our back. */
static void ilkn_pci_set_asleep(struct pci_dev *pdev, bool asleep)
{
	struct ilkn_port *port = pci_get_drvdata(pdev);

	mutex_lock(&port->lock);
	ilkn_port_quiesce(port);
	port->asleep = asleep;
	mutex_unlock(&port->lock);
}

static void ilkn_pci_shutdown(struct pci_dev *pdev)
{
	ilkn_pci_set_asleep(pdev, true);
}

static void ilkn_pci_resume(struct pci_dev *pdev)
{
	struct ilkn_port *port = pci_get_drvdata(pdev);

	mutex_lock(&port->lock);
	if (!port->asleep) {
		/* Another reason to stop the card may have come and gone meanwhile */
		ilkn_port_quiesce(port);
		/* The reset used up the last one */
		ilkn_pci_save_state(pdev);
		ilkn_port_restart(port);
	}
	mutex_unlock(&port->lock);
}

static pci_ers_result_t ilkn_pci_error_detected(struct pci_dev *pdev, pci_channel_state_t state)
{
	bool hopeless = state == pci_channel_io_perm_failure;
	struct ilkn_port *port = pci_get_drvdata(pdev);

	mutex_lock(&port->lock);
	ilkn_port_quiesce(port);
	if (hopeless)
		ilkn_port_fail(port);
	else
		ilkn_service_await_recovery(port);
	mutex_unlock(&port->lock);
	return hopeless ? PCI_ERS_RESULT_DISCONNECT : PCI_ERS_RESULT_NEED_RESET;
}

static pci_ers_result_t ilkn_pci_slot_reset(struct pci_dev *pdev)
{
	pci_restore_state(pdev);
	return PCI_ERS_RESULT_RECOVERED;
}

static const struct pci_error_handlers ilkn_pci_error_handlers = {
	.error_detected	= ilkn_pci_error_detected,
	.slot_reset	= ilkn_pci_slot_reset,
	.resume		= ilkn_pci_resume,
	.reset_prepare	= ilkn_pci_reset_prepare,
	.reset_done	= ilkn_pci_resume,
};

static int ilkn_pm_suspend(struct device *dev)
{
	ilkn_pci_set_asleep(to_pci_dev(dev), true);
	return 0;
}

static int ilkn_pm_resume(struct device *dev)
{
	ilkn_pci_set_asleep(to_pci_dev(dev), false);
	ilkn_pci_resume(to_pci_dev(dev));
	return 0;
}

static DEFINE_SIMPLE_DEV_PM_OPS(ilkn_pm_ops, ilkn_pm_suspend, ilkn_pm_resume);

static const struct pci_device_id ilkn_pci_ids[] = {
	{ PCI_DEVICE(ILKN_PCI_VENDOR, ILKN_PCI_DEVICE) },
	{ }
};
MODULE_DEVICE_TABLE(pci, ilkn_pci_ids);

struct pci_driver ilkn_pci_driver = {
	.name		= KBUILD_MODNAME,
	.id_table	= ilkn_pci_ids,
	.probe		= ilkn_pci_probe,
	.remove		= ilkn_pci_remove,
	.shutdown	= ilkn_pci_shutdown,
	.err_handler	= &ilkn_pci_error_handlers,
	.driver.pm	= pm_sleep_ptr(&ilkn_pm_ops),
};
