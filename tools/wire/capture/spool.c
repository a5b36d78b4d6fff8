// SPDX-License-Identifier: GPL-2.0
/* Lets the start of a capture be read several times, even from a pipe. */
#include <errno.h>
#include <string.h>

#include "spool.h"

static const struct sample *fail(struct spool *spool)
{
	text_fail_file(&spool->capture->text, "temporary file: %s", strerror(errno));
	spool->stored = 0;
	return NULL;
}

static const struct sample *read_stored(struct spool *spool)
{
	size_t chunks = BIT_CHUNKS(spool->capture->sample_bits);
	struct sample *sample = &spool->sample;

	if (!fread_unlocked(&sample->position, sizeof(sample->position), 1, spool->file) ||
	    fread_unlocked(sample->bits.ones, sizeof(uint64_t), chunks, spool->file) < chunks ||
	    fread_unlocked(sample->bits.unknown, sizeof(uint64_t), chunks, spool->file) < chunks)
		return fail(spool);
	/* A stream must be positioned between a read and a write. */
	if (++spool->next == spool->stored && fseeko(spool->file, 0, SEEK_CUR))
		return fail(spool);
	return sample;
}

static const struct sample *store(struct spool *spool, const struct sample *sample)
{
	size_t chunks = BIT_CHUNKS(spool->capture->sample_bits);

	if (!spool->file)
		spool->file = tmpfile();
	if (!spool->file ||
	    !fwrite_unlocked(&sample->position, sizeof(sample->position), 1, spool->file) ||
	    fwrite_unlocked(sample->bits.ones, sizeof(uint64_t), chunks, spool->file) < chunks ||
	    fwrite_unlocked(sample->bits.unknown, sizeof(uint64_t), chunks, spool->file) < chunks)
		return fail(spool);
	spool->stored++;
	return sample;
}

const struct sample *spool_next(struct spool *spool)
{
	const struct sample *sample = &spool->capture->sample;

	if (spool->next < spool->stored)
		return read_stored(spool);
	if (spool->at_break || spool->ended || (!spool->last_pass && spool->next == SPOOL_SAMPLES))
		return NULL;

	if (!spool->carried_over) {
		spool->ended = !capture_read(spool->capture);
		spool->at_break = !spool->ended && spool->next && sample->after_break;
		if (spool->ended || spool->at_break)
			return NULL;
	}
	spool->carried_over = false;
	spool->next++;
	return spool->last_pass ? sample : store(spool, sample);
}

void spool_rewind(struct spool *spool, bool last_pass)
{
	spool->next = 0;
	spool->last_pass = last_pass;
	if (spool->file && fseeko(spool->file, 0, SEEK_SET))
		fail(spool);
}

bool spool_next_stretch(struct spool *spool)
{
	spool->carried_over = spool->at_break;
	spool->at_break = false;
	spool->stored = 0;
	return spool->carried_over;
}

void spool_close(struct spool *spool)
{
	if (spool->file)
		fclose(spool->file);
}
