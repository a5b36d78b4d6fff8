# SPDX-License-Identifier: GPL-2.0
# The user-space C programs. Wildcards find the sources.

# A cross build has a folder of its own.
OUT := build

PROTOCOL_SOURCES := $(wildcard qemu-device/protocol/*.c)
# With these parts of cable/, it needs neither a card nor GLib.
CODEC_SOURCES := $(PROTOCOL_SOURCES) $(patsubst %,qemu-device/cable/%.c,cable dump repeater stream)
# The whole card but for its host
CARD_SOURCES := $(PROTOCOL_SOURCES) $(wildcard qemu-device/core/*.c qemu-device/cable/*.c)
# ilkn-card's front end, which knows nothing of the card behind it
VFIO_SOURCES := $(wildcard tools/card/vfio/*.c) tools/card/socket.c
SERVER_SOURCES := $(sort $(wildcard tools/card/*.c) $(VFIO_SOURCES))
# The search for a link's wiring, which ilkn-wire and ilknctl share
WIRING_SOURCES := $(wildcard tools/wiring/*.c)
WIRE_SOURCES := $(wildcard tools/wire/*.c tools/wire/capture/*.c) $(WIRING_SOURCES)
LIBRARY_SOURCES := $(addprefix tools/lib/,errors.c open.c queue.c records.c)
CTL_SOURCES := $(wildcard tools/ctl/*.c) $(LIBRARY_SOURCES) $(WIRING_SOURCES) \
	qemu-device/protocol/crc.c
IP_SOURCES := $(wildcard tools/ip/*.c)
GUEST_PROGRAM_SOURCES := $(wildcard tests/guest/programs/*.c)
CODEC_BENCH_SOURCES := tests/bench/codec.c
UNIT_TEST_SOURCES := $(wildcard tests/protocol/test_*.c)
UNIT_SUPPORT_SOURCES := tests/harness/cmocka_select.c \
	$(filter-out $(UNIT_TEST_SOURCES),$(wildcard tests/protocol/*.c))

TOOLS := $(if $(WIRE_SOURCES),$(OUT)/bin/ilkn-wire) \
	$(if $(CTL_SOURCES),$(OUT)/bin/ilknctl) \
	$(if $(IP_SOURCES),$(OUT)/lib/ip/link_ilkn.so)
# It runs beside QEMU, so a guest of another architecture needs none.
TOOLS += $(if $(filter build,$(OUT)),$(OUT)/bin/ilkn-card)
LIBRARY := $(addprefix $(OUT)/,lib/libilkn.so lib/pkgconfig/libilkn.pc include/libilkn.h)
PYTHON_SOURCES := $(wildcard tools/python/ilkn/*.py) tools/python/ilkn/py.typed
PYTHON_MODULE := $(PYTHON_SOURCES:tools/%=$(OUT)/%) $(OUT)/python/ilkn/libilkn.so.1
GUEST_PROGRAMS := $(GUEST_PROGRAM_SOURCES:%.c=$(OUT)/%)
UNIT_TESTS := $(UNIT_TEST_SOURCES:%.c=$(OUT)/%)

PROGRAM_FLAGS := -std=gnu11 -D_GNU_SOURCE= -I. -Iqemu-device -Itools/lib \
	-Wall -Wextra -Wshadow -Wformat=2 -Wmissing-prototypes -Wstrict-prototypes -Wvla \
	-Wno-unused-parameter
GLIB_FLAGS = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags glib-2.0))
GLIB_LIBRARIES = $(shell pkg-config --libs glib-2.0)
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all \
	-fno-omit-frame-pointer

objects = $(1:%.c=$(OUT)/objects/%.o)
sanitized_objects = $(1:%.c=$(OUT)/sanitized/%.o)

define compile
@echo '  CC      $<'
@mkdir -p $(@D)
@$(CC) $(PROGRAM_FLAGS) $(CPPFLAGS) $(CFLAGS) $(1) -MMD -MP -c -o $@ $<
endef

define link
@echo '  LD      $@'
@mkdir -p $(@D)
@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--as-needed $(1)
endef

define archive
@mkdir -p $(@D)
@rm -f $@
@$(AR) rcs $@ $^
endef

.PHONY: tools programs guest-tools guest-programs unit-tests bench-codec \
	print-program-flags

# A second make, so that no compiler starts before the packages are there.
tools: packages-tools
	@$(MAKE) --no-print-directory programs
guest-tools: packages-vm
	@$(MAKE) --no-print-directory programs guest-programs
bench-codec: packages-tools
	@$(MAKE) --no-print-directory $(OUT)/tests/bench/codec
	@$(OUT)/tests/bench/codec --json $(OUT)/bench-codec.json $(BENCH)

programs: $(TOOLS) $(LIBRARY) $(PYTHON_MODULE)
	@:
guest-programs: $(GUEST_PROGRAMS)
	@:
unit-tests: $(UNIT_TESTS)
	@:

print-program-flags:
	@echo $(PROGRAM_FLAGS) $(GLIB_FLAGS)

$(OUT)/objects/%.o: %.c tools/scripts/programs.mk
	$(call compile)

$(OUT)/objects/tools/ip/%.o: tools/ip/%.c tools/scripts/programs.mk
	$(call compile,-fPIC)

$(OUT)/objects/tools/lib/%.o: tools/lib/%.c tools/scripts/programs.mk
	$(call compile,-fPIC)

CARD_ONLY_SOURCES := $(filter-out $(CODEC_SOURCES),$(CARD_SOURCES))
$(call objects,$(CARD_ONLY_SOURCES) $(SERVER_SOURCES)) \
$(call sanitized_objects,$(CARD_ONLY_SOURCES) $(SERVER_SOURCES)): PROGRAM_FLAGS += $(GLIB_FLAGS)

$(OUT)/lib/libilkn-card.a: $(call objects,$(CARD_SOURCES))
	$(archive)

$(OUT)/sanitized/%.o: %.c tools/scripts/programs.mk
	$(call compile,$(SANITIZERS))

SETUP_FILE_SOURCES := $(patsubst %,tools/ctl/%.c,calendar settings setup setup_parse setup_read words)
TAP_FILE_SOURCES := tools/ctl/pcapng_write.c tools/ctl/tap_file.c
$(OUT)/bin/ilkn-wire: $(call objects,$(WIRE_SOURCES) $(CODEC_SOURCES) $(SETUP_FILE_SOURCES) \
		$(TAP_FILE_SOURCES))
	$(call link,-lpcap -lm)

SERVER_LIBRARIES = $(GLIB_LIBRARIES) -ljson-c -lm
$(OUT)/bin/ilkn-card: $(call objects,$(SERVER_SOURCES) $(CARD_SOURCES))
	$(call link,$(SERVER_LIBRARIES))

$(OUT)/sanitized/ilkn-card: $(call sanitized_objects,$(SERVER_SOURCES) $(CARD_SOURCES))
	$(call link,$(SANITIZERS) $(SERVER_LIBRARIES))

CTL_LIBRARIES := -lmnl -lpcap -ljson-c -lm
$(OUT)/bin/ilknctl: $(call objects,$(CTL_SOURCES))
	$(call link,$(CTL_LIBRARIES))

$(OUT)/sanitized/ilknctl: $(call sanitized_objects,$(CTL_SOURCES))
	$(call link,$(SANITIZERS) $(CTL_LIBRARIES))

MISUSE_OBJECTS := $(call objects,$(wildcard tests/guest/programs/misuse/*.c))
guest-programs: $(OUT)/tests/guest/programs/misuse
$(OUT)/tests/guest/programs/misuse: $(MISUSE_OBJECTS)
	$(call link,-lmnl -pthread)
-include $(MISUSE_OBJECTS:.o=.d)

$(OUT)/lib/ip/link_ilkn.so: $(call objects,$(IP_SOURCES))
	$(call link,-shared)

LIBRARY_FLAGS := -shared -Wl,-soname,libilkn.so.1,--version-script,tools/lib/libilkn.map
$(OUT)/lib/libilkn.so.1: $(call objects,$(LIBRARY_SOURCES))
	$(call link,$(LIBRARY_FLAGS))

$(OUT)/lib/libilkn.so: $(OUT)/lib/libilkn.so.1
	@ln -sf $(<F) $@

$(OUT)/lib/pkgconfig/%.pc: tools/lib/%.pc
	@install -D -m 644 $< $@

$(OUT)/include/%.h: tools/lib/%.h
	@install -D -m 644 $< $@

$(OUT)/python/%: tools/python/%
	@install -D -m 644 $< $@

# The module prefers a library beside it, so a build needs no LD_LIBRARY_PATH.
$(OUT)/python/ilkn/libilkn.so.1: $(OUT)/lib/libilkn.so.1
	@mkdir -p $(@D)
	@ln -sf ../../lib/$(<F) $@

$(GUEST_PROGRAMS): $(OUT)/%: $(OUT)/objects/%.o
	$(call link,-lmnl -pthread)

$(OUT)/tests/bench/codec: $(call objects,$(CODEC_BENCH_SOURCES) $(PROTOCOL_SOURCES))
	$(call link,-ljson-c)

UNIT_TEST_LIBRARIES := -Wl,--wrap=_cmocka_run_group_tests -lcmocka -lm
$(UNIT_TESTS): $(OUT)/%: $(OUT)/sanitized/%.o \
		$(call sanitized_objects,$(UNIT_SUPPORT_SOURCES) $(CODEC_SOURCES))
	$(call link,$(SANITIZERS) $(UNIT_TEST_LIBRARIES))

-include $(patsubst %.o,%.d, \
	$(call objects,$(CARD_SOURCES) $(SERVER_SOURCES) $(WIRE_SOURCES) $(CTL_SOURCES) \
		$(IP_SOURCES) $(GUEST_PROGRAM_SOURCES) $(CODEC_BENCH_SOURCES)) \
	$(call sanitized_objects,$(CARD_SOURCES) $(SERVER_SOURCES) $(UNIT_TEST_SOURCES) \
		$(UNIT_SUPPORT_SOURCES) $(CTL_SOURCES)))
