/* SPDX-License-Identifier: GPL-2.0-only */
/* The faults of a cable, as users write them. */
#ifndef ILKN_CABLE_FAULT_SYNTAX_H
#define ILKN_CABLE_FAULT_SYNTAX_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The bit of a word that flip-bit hits. Any of bits 0 to 62 would do. */
#define ILKN_FLIPPED_BIT 5

struct IlknCable;

/**
 * enum IlknFault - a fault of the cable, in the direction towards this card
 * @ILKN_FAULT_FLIP_BIT: one bit error, once
 * @ILKN_FAULT_BER: the lanes' bit-error rates
 * @ILKN_FAULT_SEED: the seed of the random errors
 * @ILKN_FAULT_CUT: dead lanes
 * @ILKN_FAULT_SKEW: delayed lanes
 * @ILKN_FAULT_INVERT: lanes with the wrong polarity
 * @ILKN_FAULT_LANE_ORDER: crossed lanes
 * @ILKN_FAULT_REPEATER_PPM: a repeater with a clock offset
 * @ILKN_FAULT_OOB_CUT: dead out-of-band signals
 * @ILKN_FAULT_OOB_BER: the bit-error rate of FC_DATA
 * @ILKN_FAULTS: their number
 */
typedef enum IlknFault {
    ILKN_FAULT_FLIP_BIT,
    ILKN_FAULT_BER,
    ILKN_FAULT_SEED,
    ILKN_FAULT_CUT,
    ILKN_FAULT_SKEW,
    ILKN_FAULT_INVERT,
    ILKN_FAULT_LANE_ORDER,
    ILKN_FAULT_REPEATER_PPM,
    ILKN_FAULT_OOB_CUT,
    ILKN_FAULT_OOB_BER,
    ILKN_FAULTS
} IlknFault;

/**
 * ilkn_fault_name() - the name by which users know a fault
 * @fault: the fault
 *
 * Context: Any.
 * Return: the name of its property.
 */
const char *ilkn_fault_name(IlknFault fault);

/**
 * ilkn_fault_description() - a line of help for a fault
 * @fault: the fault
 *
 * Context: Any.
 * Return: what it does, and the syntax of its value.
 */
const char *ilkn_fault_description(IlknFault fault);

/**
 * ilkn_fault_text() - the value of a fault
 * @texts: each fault's value, or NULL if it has never been set
 * @fault: the fault
 *
 * Context: Any.
 * Return: the value.
 */
const char *ilkn_fault_text(char *const texts[ILKN_FAULTS], IlknFault fault);

/**
 * ilkn_fault_change() - give one of a cable's faults a new value
 * @cable: the cable
 * @texts: as for ilkn_fault_text(). The caller frees them in the end.
 * @flips: gains the lanes of a flip-bit, which the caller is left to flip
 * @fault: the fault
 * @text: its new value
 * @errp: gets the reason for a refusal
 *
 * Context: As for the cable.
 * Return: false if @text is refused, which changes nothing.
 */
bool ilkn_fault_change(struct IlknCable *cable, char *texts[ILKN_FAULTS],
                       uint32_t *flips, IlknFault fault, const char *text,
                       GError **errp);

#endif
