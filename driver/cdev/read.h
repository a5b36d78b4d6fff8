/* SPDX-License-Identifier: GPL-2.0 */
/* What a program's calls do with a reader's queue. */
#ifndef _ILKN_CDEV_READ_H
#define _ILKN_CDEV_READ_H

#include <linux/uio.h>

#include "reader.h"

/*
 * These take ep.lock, and never wait. After -EAGAIN, ep.wait is woken when
 * another try is worthwhile. After -EFAULT, *wanted bytes need faulting in.
 */
ssize_t ilkn_reader_read(struct ilkn_reader *reader, struct iov_iter *to,
			 const struct ilkn_options *options, size_t *wanted);
__poll_t ilkn_reader_poll(struct ilkn_reader *reader);
u32 ilkn_reader_next_length(struct ilkn_reader *reader);
void ilkn_reader_last(struct ilkn_reader *reader, struct ilkn_packet_info *info);

#endif /* _ILKN_CDEV_READ_H */
