# SPDX-License-Identifier: GPL-2.0

obj-m := ilkn.o

ilkn-y := $(addprefix driver/ilkn_,$(addsuffix .o, \
	card channel chardev compat devlink diagnose direct direct_call \
	direct_memory direct_rings ethtool event main moderation netdev netlink \
	netlink_setup node offload pci port reader ring rtnl rx selftest service \
	setup stats tx writer xdp xsk))

ccflags-y := -I$(src)

# Distributions backport, so ask the headers and not the version number.
# $(call ilkn-has,NAME,word,header) defines ILKN_HAS_NAME for ilkn_compat.h.
ilkn-has = $(shell grep -qsw $(2) $(srctree)/include/$(3) && echo -DILKN_HAS_$(1))

ilkn-features := \
	$(call ilkn-has,POOL_HELPERS,page_pool_get_dma_addr,net/page_pool/helpers.h) \
	$(call ilkn-has,POOL_NETDEV,netdev,net/page_pool/types.h) \
	$(call ilkn-has,QUEUE_STATS,hw_drop_overruns,net/netdev_queues.h) \
	$(call ilkn-has,GENL_INFO_DUMP,genl_info_dump,net/genetlink.h) \
	$(call ilkn-has,COPY_SPLICE_READ,copy_splice_read,linux/fs.h) \
	$(call ilkn-has,XDP_FEATURES,xdp_features,linux/netdevice.h) \
	$(call ilkn-has,XSK_SYNC_POOL,'xsk_buff_dma_sync_for_cpu.*pool',net/xdp_sock_drv.h) \
	$(call ilkn-has,P2PDMA_PIN,FOLL_PCI_P2PDMA,linux/mm_types.h) \
	$(call ilkn-has,ITER_IOV_ADDR,iter_iov_addr,linux/uio.h) \
	$(call ilkn-has,ETHTOOL_PUTS,ethtool_puts,linux/ethtool.h) \
	$(call ilkn-has,QUEUE_NAPI,netif_queue_set_napi,linux/netdevice.h) \
	$(call ilkn-has,NEWLINK_PARAMS,rtnl_newlink_params,net/rtnetlink.h) \
	$(call ilkn-has,BARE_NAMESPACES,'MODULE_IMPORT_NS.*__stringify',linux/module.h) \
	$(call ilkn-has,MOVE_NOTIFY,'void ..move_notify',linux/dma-buf.h) \
	$(call ilkn-has,GRACEFUL_PERIOD,'u64 graceful_period',net/devlink.h) \
	$(call ilkn-has,DEVLINK_DRIVER_NAME,devlink_info_driver_name_put,net/devlink.h)

ccflags-y += $(ilkn-features)
