// SPDX-License-Identifier: GPL-2.0
/*
 * A TCG plugin that counts each vCPU's instructions, by the address of their block. The counts are
 * in the file that its one argument names, so they can be read while the guest runs.
 */
#include <err.h>
#include <fcntl.h>
#include <glib.h>
#include <qemu-plugin.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define VCPUS		2
#define MAX_BLOCKS	(1 << 20)

/* The file is an array of these. The first has the number of those in use for its address. */
struct block {
	uint64_t address;
	uint64_t instructions[VCPUS];
};

QEMU_PLUGIN_EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;

static struct block *blocks;
static GHashTable *block_by_address;

/* A block can be left halfway, as at a register access, so adding its length would be too much. */
static void count_instruction(unsigned int vcpu, void *block)
{
	((struct block *)block)->instructions[vcpu]++;
}

/* With -icount, there is only one thread. */
static void translate_block(qemu_plugin_id_t id, struct qemu_plugin_tb *tb)
{
	uint64_t address = qemu_plugin_tb_vaddr(tb);
	struct block *block = g_hash_table_lookup(block_by_address, &address);

	if (!block) {
		if (blocks->address == MAX_BLOCKS)
			errx(1, "the guest has run more than %d blocks of code", MAX_BLOCKS);
		block = &blocks[blocks->address++];
		block->address = address;
		g_hash_table_insert(block_by_address, &block->address, block);
	}
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++)
		qemu_plugin_register_vcpu_insn_exec_cb(qemu_plugin_tb_get_insn(tb, i),
						       count_instruction, QEMU_PLUGIN_CB_NO_REGS,
						       block);
}

int qemu_plugin_install(qemu_plugin_id_t id, const qemu_info_t *info, int argc, char **argv)
{
	const off_t size = MAX_BLOCKS * sizeof(*blocks);
	int fd;

	if (argc != 1 || !g_str_has_prefix(argv[0], "counts=") || info->system.max_vcpus > VCPUS)
		errx(1, "the plugin needs counts=FILE, and at most %d vCPUs", VCPUS);
	fd = open(argv[0] + strlen("counts="), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (fd < 0 || ftruncate(fd, size))
		err(1, "%s", argv[0]);
	blocks = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (blocks == MAP_FAILED)
		err(1, "%s", argv[0]);
	close(fd);

	blocks->address = 1;
	block_by_address = g_hash_table_new(g_int64_hash, g_int64_equal);
	qemu_plugin_register_vcpu_tb_trans_cb(id, translate_block);
	return 0;
}
