/* SPDX-License-Identifier: GPL-2.0 */
/* An open /dev/ilknN/chM. */
#ifndef _ILKN_CDEV_FILE_H
#define _ILKN_CDEV_FILE_H

#include <linux/fs.h>

#include "direct.h"
#include "read.h"
#include "write.h"

/**
 * struct ilkn_file - an open file, which holds a reference on its port
 * @chan: its channel
 * @reader: its receiving side if it copies, or NULL
 * @writer: its sending side if it copies, or NULL
 * @direct: each side if it has O_DIRECT, or NULL
 * @flags: ILKN_OPTION_*
 * @user_byte: bits 31:24 for the packets that it writes
 */
struct ilkn_file {
	struct ilkn_channel *chan;
	struct ilkn_reader *reader;
	struct ilkn_writer *writer;
	struct ilkn_direct *direct[ILKN_DIRS];
	u32 flags;
	u8 user_byte;
};

static inline struct ilkn_options ilkn_file_options(const struct ilkn_file *file)
{
	return (struct ilkn_options) {
		.flags = READ_ONCE(file->flags),
		.user_byte = READ_ONCE(file->user_byte),
	};
}

extern const struct file_operations ilkn_fops;

#endif /* _ILKN_CDEV_FILE_H */
