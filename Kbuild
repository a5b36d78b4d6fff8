# SPDX-License-Identifier: GPL-2.0

obj-m := ilkn.o

ilkn-objects = $(patsubst %,driver/$(1)%.o,$(2))

ilkn-y := $(call ilkn-objects,,compat main pci)
ilkn-y += $(call ilkn-objects,hw/,capture clock completion config event hw link queue \
	records ring selftest timescale)
ilkn-y += $(call ilkn-objects,core/,channel counters diagnose diagnose_channels \
	diagnose_common diagnose_hints diagnose_lanes diagnose_traffic flow health link \
	owner port ptp queue reset setup setup_change stats tap watchdog)
ilkn-y += $(call ilkn-objects,net/,config ethtool features loopback moderation monitor \
	netdev offload queue queues rss rtnl rx rx_ring stats tap timestamp tx xdp xsk)
ilkn-y += $(call ilkn-objects,cdev/,direct direct_io endpoint file ioctl mapped_rings \
	node pages read reader rings rings_tap tx_queue user_memory write writer)
ilkn-y += $(call ilkn-objects,ctl/,devlink netlink netlink_diagnose netlink_setup \
	netlink_snapshot)

ccflags-y := -I$(src) -I$(src)/driver

# Distributions backport, so ask the headers and not the version number.
# $(call ilkn-has,NAME,word,header) defines ILKN_HAS_NAME for the compat.h files.
ilkn-has = $(shell grep -qsw $(2) $(srctree)/include/$(3) && echo -DILKN_HAS_$(1))

ilkn-features := \
	$(call ilkn-has,BASELINE,GENL_REQ_ATTR_CHECK,net/genetlink.h) \
	$(call ilkn-has,POOL_HELPERS,page_pool_get_dma_addr,net/page_pool/helpers.h) \
	$(call ilkn-has,POOL_NETDEV,netdev,net/page_pool/types.h) \
	$(call ilkn-has,POOL_UNMAP,dma_mapped,net/page_pool/types.h) \
	$(call ilkn-has,POOL_NETMEM_INIT,'init_callback..netmem_ref',net/page_pool/types.h) \
	$(call ilkn-has,TXQ_STOP,netif_txq_completed_wake,net/netdev_queues.h) \
	$(call ilkn-has,NAPI_CONFIG,netif_napi_add_config,linux/netdevice.h) \
	$(call ilkn-has,VM_FLAGS_SET,vm_flags_set,linux/mm.h) \
	$(call ilkn-has,QUEUE_STATS,hw_drop_overruns,net/netdev_queues.h) \
	$(call ilkn-has,GENL_INFO_DUMP,genl_info_dump,net/genetlink.h) \
	$(call ilkn-has,COPY_SPLICE_READ,copy_splice_read,linux/fs.h) \
	$(call ilkn-has,XDP_FEATURES,xdp_features,linux/netdevice.h) \
	$(call ilkn-has,XSK_SYNC_POOL,'xsk_buff_dma_sync_for_cpu.*pool',net/xdp_sock_drv.h) \
	$(call ilkn-has,P2PDMA_PIN,FOLL_PCI_P2PDMA,linux/mm_types.h) \
	$(call ilkn-has,ITER_IOV_ADDR,iter_iov_addr,linux/uio.h) \
	$(call ilkn-has,ETHTOOL_PUTS,ethtool_puts,linux/ethtool.h) \
	$(call ilkn-has,RXFH_PARAM,ethtool_rxfh_param,linux/ethtool.h) \
	$(call ilkn-has,RXFH_FIELDS,ethtool_rxfh_fields,linux/ethtool.h) \
	$(call ilkn-has,RX_RING_COUNT,get_rx_ring_count,linux/ethtool.h) \
	$(call ilkn-has,XDP_FRAGS_INFO,xdp_update_skb_frags_info,net/xdp.h) \
	$(call ilkn-has,XDP_FRAGS_TRUESIZE,xdp_frags_truesize,linux/skbuff.h) \
	$(call ilkn-has,HWTSTAMP_NDO,ndo_hwtstamp_set,linux/netdevice.h) \
	$(call ilkn-has,KERNEL_TS_INFO,kernel_ethtool_ts_info,linux/ethtool.h) \
	$(call ilkn-has,QUEUE_NAPI,netif_queue_set_napi,linux/netdevice.h) \
	$(call ilkn-has,NEWLINK_PARAMS,rtnl_newlink_params,net/rtnetlink.h) \
	$(call ilkn-has,BARE_NAMESPACES,'MODULE_IMPORT_NS.*__stringify',linux/module.h) \
	$(call ilkn-has,MOVE_NOTIFY,'void ..move_notify',linux/dma-buf.h) \
	$(call ilkn-has,GRACEFUL_PERIOD,'u64 graceful_period',net/devlink.h) \
	$(call ilkn-has,DEVLINK_DRIVER_NAME,devlink_info_driver_name_put,net/devlink.h)

ccflags-y += $(ilkn-features)

# On too old a kernel, build only the file that says so.
ifeq ($(filter %_BASELINE,$(ilkn-features)),)
ilkn-y := driver/compat.o
endif
