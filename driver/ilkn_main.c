// SPDX-License-Identifier: GPL-2.0
/* Driver for a PCIe Interlaken card. */

#include <linux/module.h>

#include "ilkn_netdev.h"
#include "ilkn_netlink.h"

static int __init ilkn_init(void)
{
	int err;

	err = ilkn_nodes_init();
	if (err)
		return err;
	err = genl_register_family(&ilkn_family);
	if (err)
		goto err_nodes;
	err = ilkn_rtnl_init();
	if (err)
		goto err_family;
	err = pci_register_driver(&ilkn_pci_driver);
	if (err)
		goto err_rtnl;
	return 0;

err_rtnl:
	ilkn_rtnl_exit();
err_family:
	genl_unregister_family(&ilkn_family);
err_nodes:
	ilkn_nodes_exit();
	return err;
}
module_init(ilkn_init);

static void __exit ilkn_exit(void)
{
	pci_unregister_driver(&ilkn_pci_driver);
	ilkn_rtnl_exit();
	genl_unregister_family(&ilkn_family);
	ilkn_nodes_exit();
}
module_exit(ilkn_exit);

MODULE_DESCRIPTION("PCIe Interlaken card driver");
MODULE_LICENSE("GPL");
