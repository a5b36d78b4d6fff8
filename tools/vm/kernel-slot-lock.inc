/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Goes into pcie_init() in the debug kernel. pciehp takes reset_lock both
 * before and after pci_rescan_remove_lock, whatever card is in the slot. That
 * report would turn lockdep off just as the card's removal begins.
 */
lockdep_set_novalidate_class(&ctrl->reset_lock);
