// SPDX-License-Identifier: GPL-2.0
/*
 * remap RESOURCE CONFIG: read one card's ID while another's BARs come and go.
 * Prints how many reads there were, and how many of them were wrong.
 */
#include <endian.h>
#include <err.h>
#include <fcntl.h>
#include <linux/pci_regs.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "uapi/ilkn_hw.h"

#define CHANGES	1000

static atomic_bool done;

static void *change_the_map(void *path)
{
	int config = open(path, O_WRONLY);

	for (int i = 0; i < CHANGES; i++) {
		uint8_t command = i % 2 ? PCI_COMMAND_MEMORY : 0;

		if (pwrite(config, &command, 1, PCI_COMMAND) != 1)
			err(1, "%s", (char *)path);
	}
	done = true;
	return NULL;
}

int main(int argc, char **argv)
{
	unsigned long reads = 0, wrong = 0;
	volatile uint32_t *registers;
	pthread_t changer;

	if (argc != 3)
		errx(2, "usage: remap RESOURCE CONFIG");
	registers = mmap(NULL, sizeof(*registers), PROT_READ, MAP_SHARED,
			 open(argv[1], O_RDONLY), 0);
	if (registers == MAP_FAILED)
		err(1, "%s", argv[1]);

	pthread_create(&changer, NULL, change_the_map, argv[2]);
	for (; !done; reads += 2) {
		/* No branch between them, so the second follows a wait for QEMU's lock. */
		uint32_t first = registers[ILKN_REG_ID / 4];
		uint32_t second = registers[ILKN_REG_ID / 4];

		wrong += (le32toh(first) != ILKN_ID_MAGIC) + (le32toh(second) != ILKN_ID_MAGIC);
	}
	pthread_join(changer, NULL);
	printf("{\"reads\": %lu, \"wrong\": %lu}\n", reads, wrong);
	return 0;
}
