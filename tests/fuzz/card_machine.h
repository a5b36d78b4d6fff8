/* SPDX-License-Identifier: GPL-2.0 */
/* A QEMU in this process, with two cabled cards and no guest but the caller. */
#ifndef FUZZ_CARD_MACHINE_H
#define FUZZ_CARD_MACHINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CARDS		2
#define RAM_BYTES	(2 << 20)

/* Where machine_restart() maps each card, and the configuration of its root port */
#define ECAM			0xb0000000U
#define CONFIG_OF(card)		(ECAM + (((card) + 1) << 20))
#define PORT_OF(card)		(ECAM + (((card) + 1) << 15))
#define REGISTERS_OF(card)	(0xc0000000U + ((card) << 22))
#define MSIX_OF(card)		(REGISTERS_OF(card) + (1 << 21))

void machine_create(void);
/* Replaces the cards with new ones, which have the properties NAME=VALUE,... */
void machine_plug(const char *const properties[CARDS]);
/* A system reset, and then the firmware's work */
void machine_restart(void);
bool machine_has_card(unsigned int card);
/* False if the card refuses the value, or is gone */
bool machine_set(unsigned int card, const char *property, const char *value);

/* Accesses as by a CPU */
void machine_write(uint64_t address, const void *data, size_t bytes);
void machine_read(uint64_t address, void *data, size_t bytes);

/* Gives the cards @count turns of the main loop. */
void machine_run(unsigned int count);
void machine_advance(unsigned int microseconds);

#endif
