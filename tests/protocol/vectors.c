// SPDX-License-Identifier: GPL-2.0
/* Other implementations' output, read from the folder that ILKN_VECTORS names. */
#include <limits.h>
#include <unistd.h>

#include "testing.h"
#include "vectors.h"

void vectors_open(struct vectors *vectors, const char *name)
{
	const char *folder = getenv("ILKN_VECTORS");
	char path[PATH_MAX];

	if (!folder || access(folder, F_OK)) {
		print_message("skipped %s: ILKN_VECTORS names no folder of vectors\n", name);
		skip();
	}
	snprintf(path, sizeof(path), "%s/%s", folder, name);
	vectors->lines = 0;
	vectors->file = fopen(path, "r");
	if (!vectors->file)
		fail_msg("cannot read %s", path);
}

bool vectors_next(struct vectors *vectors)
{
	while (fgets(vectors->line, sizeof(vectors->line), vectors->file)) {
		vectors->fields = 0;
		for (char *f = strtok(vectors->line, "\n "); f; f = strtok(NULL, "\n ")) {
			assert_true(vectors->fields < COUNT_OF(vectors->field));
			vectors->field[vectors->fields++] = f;
		}
		if (vectors->fields && vectors->line[0] != '#') {
			vectors->lines++;
			return true;
		}
	}
	fclose(vectors->file);
	assert_true(vectors->lines > 0);
	return false;
}

uint64_t vectors_hex(const struct vectors *vectors, unsigned int field)
{
	assert_true(field < vectors->fields);
	return strtoull(vectors->field[field], NULL, 16);
}

IlknWord vectors_word(const struct vectors *vectors)
{
	const char *digits = vectors->field[0];

	assert_int_equal(strlen(digits), 17);
	return (IlknWord) { .header = digits[0] - '0', .payload = strtoull(digits + 1, NULL, 16) };
}
