/* SPDX-License-Identifier: GPL-2.0 */
/* The commands. Each returns the exit status. */
#ifndef ILKNCTL_COMMANDS_H
#define ILKNCTL_COMMANDS_H

#include "cli.h"

int cmd_list(struct words *words);
int cmd_show(struct words *words);
int cmd_set(struct words *words);
int cmd_link(struct words *words);
int cmd_lane_disable(struct words *words);
int cmd_lane_enable(struct words *words);
int cmd_calendar_get(struct words *words);
int cmd_calendar_set(struct words *words);
int cmd_channels(struct words *words);
int cmd_channel_set(struct words *words);
int cmd_channel_discard(struct words *words);
int cmd_node_add(struct words *words);
int cmd_node_del(struct words *words);
int cmd_prbs(struct words *words);
int cmd_diagnose(struct words *words);
int cmd_discover(struct words *words);
int cmd_snapshot(struct words *words);
int cmd_top(struct words *words);
int cmd_monitor(struct words *words);
int cmd_metrics(struct words *words);
int cmd_save(struct words *words);
int cmd_load(struct words *words);
int cmd_check(struct words *words);
int cmd_record(struct words *words);
int cmd_replay(struct words *words);
int cmd_capture(struct words *words);
int cmd_perf_send(struct words *words);
int cmd_perf_receive(struct words *words);

void print_setting_syntax(void);

#endif
