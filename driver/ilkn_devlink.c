// SPDX-License-Identifier: GPL-2.0
/* devlink dev info, and the "link" health reporter. */

#include "ilkn_diagnose.h"

static int ilkn_devlink_info(struct devlink *devlink, struct devlink_info_req *req,
			     struct netlink_ext_ack *extack)
{
	struct ilkn_port *port = *(struct ilkn_port **)devlink_priv(devlink);
	u64 serial = port->caps.serial;
	char text[24];
	int err;

	err = ilkn_devlink_put_driver_name(req);
	if (!err && serial) {
		snprintf(text, sizeof(text), "%016llx", serial);
		err = devlink_info_serial_number_put(req, text);
	}
	if (err)
		return err;

	snprintf(text, sizeof(text), "%u", port->pdev->revision);
	err = devlink_info_version_fixed_put(req, DEVLINK_INFO_VERSION_GENERIC_ASIC_REV, text);
	if (err)
		return err;

	ilkn_port_version(port, text, sizeof(text));
	return devlink_info_version_running_put(req, DEVLINK_INFO_VERSION_GENERIC_FW_MGMT_API,
						text);
}

static const struct devlink_ops ilkn_devlink_ops = {
	.info_get = ilkn_devlink_info,
};

static void ilkn_devlink_put_finding(const struct ilkn_finding *finding, void *fmsg)
{
	devlink_fmsg_obj_nest_start(fmsg);
	devlink_fmsg_string_pair_put(fmsg, "code", finding->code);
	if (finding->lane >= 0)
		devlink_fmsg_u32_pair_put(fmsg, "lane", finding->lane);
	devlink_fmsg_string_pair_put(fmsg, "cause", finding->cause);
	devlink_fmsg_string_pair_put(fmsg, "remedy", finding->remedy);
	devlink_fmsg_obj_nest_end(fmsg);
}

static int ilkn_devlink_diagnose(struct devlink_health_reporter *reporter,
				 struct devlink_fmsg *fmsg, struct netlink_ext_ack *extack)
{
	struct ilkn_port *port = devlink_health_reporter_priv(reporter);

	mutex_lock(&port->lock);
	devlink_fmsg_arr_pair_nest_start(fmsg, "findings");
	ilkn_diagnose(port, ilkn_devlink_put_finding, fmsg);
	devlink_fmsg_arr_pair_nest_end(fmsg);
	devlink_fmsg_string_pair_put(fmsg, "link", ilkn_link_up(port) ? "up" : "down");
	mutex_unlock(&port->lock);
	return 0;
}

/* With no dump or recover, reporting takes no devlink lock under port->lock. */
static const struct devlink_health_reporter_ops ilkn_link_reporter = {
	.name = "link",
	.diagnose = ilkn_devlink_diagnose,
};

void ilkn_devlink_link_changed(struct ilkn_port *port)
{
	if (!port->reporter)
		return;

	if (ilkn_link_up(port))
		devlink_health_reporter_state_update(port->reporter,
						     DEVLINK_HEALTH_REPORTER_STATE_HEALTHY);
	else
		devlink_health_report(port->reporter, "link lost", NULL);
}

int ilkn_devlink_register(struct ilkn_port *port)
{
	struct devlink_health_reporter *reporter;

	port->devlink = devlink_alloc(&ilkn_devlink_ops, sizeof(port), &port->pdev->dev);
	if (!port->devlink)
		return -ENOMEM;
	*(struct ilkn_port **)devlink_priv(port->devlink) = port;

	reporter = devlink_health_reporter_create(port->devlink, &ilkn_link_reporter, port);
	if (IS_ERR(reporter)) {
		devlink_free(port->devlink);
		return PTR_ERR(reporter);
	}
	devlink_register(port->devlink);

	mutex_lock(&port->lock);
	port->reporter = reporter;
	mutex_unlock(&port->lock);
	return 0;
}

void ilkn_devlink_unregister(struct ilkn_port *port)
{
	struct devlink_health_reporter *reporter = port->reporter;

	mutex_lock(&port->lock);
	port->reporter = NULL;
	mutex_unlock(&port->lock);

	devlink_unregister(port->devlink);
	devlink_health_reporter_destroy(reporter);
	devlink_free(port->devlink);
}
