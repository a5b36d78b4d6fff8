/* SPDX-License-Identifier: GPL-2.0 */
/* What a program's calls do with a writer's queue. */
#ifndef _ILKN_CDEV_WRITE_H
#define _ILKN_CDEV_WRITE_H

#include "writer.h"

/*
 * These take ep.lock, and never wait. After -EAGAIN, ep.wait is woken when
 * another try is worthwhile. After -EFAULT, *wanted bytes need faulting in.
 * With @error_is_hidden, the caller will not pass an error on, so EIO stays due.
 */
ssize_t ilkn_writer_write(struct ilkn_writer *writer, struct iov_iter *from,
			  const struct ilkn_options *options, bool error_is_hidden, size_t *wanted);
u64 ilkn_writer_position(struct ilkn_writer *writer);
int ilkn_writer_sync(struct ilkn_writer *writer, u64 position);
__poll_t ilkn_writer_poll(struct ilkn_writer *writer);

#endif /* _ILKN_CDEV_WRITE_H */
