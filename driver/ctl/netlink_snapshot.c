// SPDX-License-Identifier: GPL-2.0
/* Snapshots of the receive lanes, from the card's capture buffer. */

#include <net/netlink.h>

#include "core/port.h"
#include "hw/capture.h"
#include "uapi/ilkn_netlink.h"

#include "netlink_snapshot.h"

/* It fits in the smallest dump buffer */
#define ILKN_SNAPSHOT_PIECE	(ILKN_CAPTURE_PAGE_BYTES / 2)

static int ilkn_snapshot_check_access(struct ilkn_port *port, const struct sk_buff *request,
				      struct netlink_ext_ack *extack)
{
	if (!netlink_capable(request, CAP_NET_RAW)) {
		NL_SET_ERR_MSG(extack,
			       "a snapshot needs CAP_NET_RAW in the initial user namespace");
		return -EPERM;
	}
	if (!port->hw.caps.capture) {
		NL_SET_ERR_MSG(extack, "the card has no capture buffer");
		return -EOPNOTSUPP;
	}
	if (!ilkn_port_is_live(port)) {
		NL_SET_ERR_MSG(extack, "the card is being reset, or is out of service");
		return -ENETDOWN;
	}
	return 0;
}

int ilkn_netlink_start_snapshot(struct ilkn_port *port, bool on_data,
				const struct sk_buff *request, struct netlink_ext_ack *extack)
{
	const u32 *value = port->setup->value;
	int err;

	err = ilkn_snapshot_check_access(port, request, extack);
	if (err)
		return err;

	if (!value[ILKN_SET_ENABLED] || value[ILKN_SET_DIRECTION] == ILKN_HW_TX_ONLY ||
	    value[ILKN_SET_LOOPBACK] == ILKN_HW_LOOPBACK_FAR) {
		NL_SET_ERR_MSG(extack, "the receiver is off: see enabled, direction and loopback");
		return -ENETDOWN;
	}
	ilkn_capture_start(&port->hw, on_data);
	return 0;
}

int ilkn_netlink_check_snapshot(struct ilkn_port *port, const struct sk_buff *request,
				struct netlink_ext_ack *extack)
{
	int err;

	err = ilkn_snapshot_check_access(port, request, extack);
	if (err)
		return err;

	err = ilkn_capture_check_done(&port->hw);
	if (err == -EAGAIN)
		NL_SET_ERR_MSG(extack, "the snapshot is not complete yet");
	else if (err)
		NL_SET_ERR_MSG(extack, "no snapshot was started since the link last trained");
	return err ?: port->hw.caps.lanes * (port->hw.caps.capture / ILKN_SNAPSHOT_PIECE);
}

int ilkn_netlink_put_snapshot(struct sk_buff *skb, struct ilkn_port *port, u32 piece)
{
	u32 pieces = port->hw.caps.capture / ILKN_SNAPSHOT_PIECE;
	struct nlattr *bits;

	if (nla_put_u32(skb, ILKN_A_SNAPSHOT_LANE, piece / pieces))
		return -EMSGSIZE;
	bits = nla_reserve(skb, ILKN_A_SNAPSHOT_BITS, ILKN_SNAPSHOT_PIECE);
	if (!bits)
		return -EMSGSIZE;

	ilkn_capture_read(&port->hw, piece / pieces, piece % pieces * ILKN_SNAPSHOT_PIECE,
			  nla_data(bits), ILKN_SNAPSHOT_PIECE / sizeof(__be32));
	return 0;
}
