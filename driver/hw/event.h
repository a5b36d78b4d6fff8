/* SPDX-License-Identifier: GPL-2.0 */
/* Interrupt vectors and their event rings. Events go to struct ilkn_hw_ops. */
#ifndef _ILKN_HW_EVENT_H
#define _ILKN_HW_EVENT_H

#include "hw.h"

/**
 * ilkn_events_alloc() - get a vector for each CPU near the card, if it has so many
 * @hw: the card, with its capabilities read
 * @port: the number in the interrupts' names
 *
 * Context: Probe.
 * Return: 0 or a negative errno.
 */
int ilkn_events_alloc(struct ilkn_hw *hw, unsigned int port);

/**
 * ilkn_events_free() - undo ilkn_events_alloc()
 * @hw: a card whose events are stopped
 *
 * Context: Removal.
 */
void ilkn_events_free(struct ilkn_hw *hw);

/**
 * ilkn_events_start() - install the handlers and enable the event rings
 * @hw: a card that was just reset
 * @first_cpu: which of the suitable CPUs gets vector 0, counting round
 *
 * Context: Sleeps; needs the register lock.
 * Return: 0 or a negative errno.
 */
int ilkn_events_start(struct ilkn_hw *hw, unsigned int first_cpu);

/**
 * ilkn_events_stop() - undo ilkn_events_start(), and wait for running handlers
 * @hw: the card
 *
 * Context: Sleeps; needs the register lock.
 */
void ilkn_events_stop(struct ilkn_hw *hw);

/**
 * ilkn_events_cpu() - tell where the driver placed a vector
 * @hw: a card whose events have been started
 * @vector: the vector's number
 *
 * Context: Any.
 * Return: the CPU, or -1 if the choice was left to the kernel.
 */
int ilkn_events_cpu(const struct ilkn_hw *hw, unsigned int vector);

/**
 * ilkn_events_poll() - handle the events that have waited since the last call
 * @hw: a card whose events are started
 *
 * Context: Process; needs the register lock.
 * Return: how many vectors had lost an interrupt.
 */
unsigned int ilkn_events_poll(struct ilkn_hw *hw);

#endif /* _ILKN_HW_EVENT_H */
