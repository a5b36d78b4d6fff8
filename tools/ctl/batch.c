// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <err.h>
#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "batch.h"
#include "node.h"
#include "waiting.h"

bool batch_open(struct batch_file *file, const struct port *port, uint32_t channel,
		int access_mode)
{
	file->fd = node_open(port, channel, access_mode);
	if (file->fd < 0)
		return false;

	file->options = (struct ilkn_options){ .flags = ILKN_OPTION_BATCH };
	if (!ioctl(file->fd, ILKN_IOC_SET_OPTIONS, &file->options))
		return true;
	/* A short write would move a packet's boundary */
	file->options.flags = ILKN_OPTION_STRICT;
	if (errno == EINVAL && !ioctl(file->fd, ILKN_IOC_SET_OPTIONS, &file->options))
		return true;
	warn("cannot set the options of channel %u", channel);
	return false;
}

static ssize_t read_one(int fd, struct ilkn_record *record)
{
	ssize_t length = read(fd, record + 1, ILKN_MAX_PACKET);
	struct ilkn_packet_info info;

	if (length < 0 && errno != EBADMSG)
		return -1;

	/* If the card went away just now, the packet is still good: only its time is unknown */
	if (ioctl(fd, ILKN_IOC_GET_PACKET, &info))
		info = (struct ilkn_packet_info){ .time_ns = realtime_ns() };
	*record = (struct ilkn_record){
		.length = htole32(length < 0 ? 0 : length),
		.user_byte = info.user_byte,
		.time_ns = htole64(info.time_ns),
	};
	return (ssize_t)ILKN_RECORD_SIZE(le32toh(record->length));
}

ssize_t batch_read(const struct batch_file *file, void *buffer, uint64_t most)
{
	const size_t smallest = ILKN_RECORD_SIZE(1);
	ssize_t length;
	int first;

	if (!(file->options.flags & ILKN_OPTION_BATCH))
		return read_one(file->fd, buffer);
	if (most >= BATCH_BYTES / smallest)
		return read(file->fd, buffer, BATCH_BYTES);

	length = read(file->fd, buffer, most * smallest);
	if (length >= 0 || errno != EMSGSIZE || ioctl(file->fd, FIONREAD, &first))
		return length;
	return read(file->fd, buffer, first);
}

static ssize_t write_one(struct batch_file *file, const struct ilkn_record *record)
{
	if (file->options.user_byte != record->user_byte) {
		file->options.user_byte = record->user_byte;
		if (ioctl(file->fd, ILKN_IOC_SET_OPTIONS, &file->options))
			return -1;
	}
	if (write(file->fd, record + 1, le32toh(record->length)) < 0)
		return -1;
	return (ssize_t)ILKN_RECORD_SIZE(le32toh(record->length));
}

ssize_t batch_write(struct batch_file *file, const void *records, size_t size)
{
	return file->options.flags & ILKN_OPTION_BATCH ? write(file->fd, records, size) :
							 write_one(file, records);
}

size_t batch_parse(const void *record, struct packet *packet)
{
	const struct ilkn_record *header = record;

	*packet = (struct packet){
		.time_ns = le64toh(header->time_ns),
		.card_time_ns = le64toh(header->card_time_ns),
		.number = le64toh(header->number),
		.data = (const uint8_t *)(header + 1),
		.length = le32toh(header->length),
		.user_byte = header->user_byte,
	};
	return ILKN_RECORD_SIZE(packet->length);
}
