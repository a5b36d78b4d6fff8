# SPDX-License-Identifier: GPL-2.0
# The libFuzzer targets; see Documentation/development/fuzzing.rst.

FUZZ ?= lanes dump capture packets setup pcapng stream card vfio_user
FUZZ_SEED ?= 1

# Inputs in the short run
FUZZ_RUNS_lanes := 1000
FUZZ_RUNS_dump := 1000
FUZZ_RUNS_capture := 2000
FUZZ_RUNS_packets := 5000
FUZZ_RUNS_setup := 10000
FUZZ_RUNS_pcapng := 20000
FUZZ_RUNS_stream := 1000
FUZZ_RUNS_card := 400
FUZZ_RUNS_vfio_user := 5000

FUZZ_OPTIONS_lanes := -max_len=256
FUZZ_OPTIONS_dump := -max_len=256
FUZZ_OPTIONS_capture := -max_len=128
FUZZ_OPTIONS_packets := -max_len=1024 -seed_inputs=tests/fuzz/packets.seed
FUZZ_OPTIONS_setup := -max_len=2048 -seed_inputs=tests/ctl/example.setup
FUZZ_OPTIONS_pcapng := -max_len=256
FUZZ_OPTIONS_stream := -max_len=256
FUZZ_OPTIONS_card := -max_len=512
FUZZ_OPTIONS_vfio_user := -max_len=512

# Comparisons and stack depths would bring in addresses, which differ from run to run.
FUZZ_CC := clang -O2 -fsanitize=fuzzer -fno-sanitize-coverage=trace-cmp,stack-depth

fuzz_objects = $(1:%.c=build/fuzz/objects/%.o)
FUZZ_PROGRAMS := $(addprefix build/fuzz/,lanes dump capture packets setup pcapng stream card \
	vfio_user)

.PHONY: fuzz packages-fuzz

packages-fuzz:
	@$(INSTALL_PACKAGES) tools fuzz

fuzz: packages-fuzz
	@$(MAKE) --no-print-directory -j$$(nproc) --output-sync $(FUZZ:%=fuzz-%)

fuzz-%: build/fuzz/%
	@tests/fuzz/run $< $(if $(FUZZ_SECONDS),long $(FUZZ_SECONDS),short $(FUZZ_RUNS_$*)) \
		-seed=$(FUZZ_SEED) $(FUZZ_OPTIONS_$*)

build/fuzz/objects/%.o: %.c tests/fuzz/fuzz.mk
	@mkdir -p $(@D)
	@$(FUZZ_CC) -g $(PROGRAM_FLAGS) $(SANITIZERS) $(FUZZ_RENAMES) -MMD -MP -c -o $@ $<

build/fuzz/objects/tools/wire/%.o: FUZZ_RENAMES := \
	$(foreach name,exit errx warnx fopen tmpfile posix_spawnp,-D$(name)=trapped_$(name))
# A search that finds nothing must not take seconds.
build/fuzz/objects/tools/wiring/%.o: FUZZ_RENAMES := -DWORK_LIMIT=300000

$(FUZZ_PROGRAMS): build/fuzz/%: build/fuzz/objects/tests/fuzz/%.o
	@$(FUZZ_CC) $(SANITIZERS) -o $@ $^ -lpcap -lm $(FUZZ_LIBRARIES)

$(addprefix build/fuzz/,lanes dump capture pcapng stream card): \
	$(call fuzz_objects,tests/fuzz/input.c)
build/fuzz/lanes build/fuzz/stream: $(call fuzz_objects,$(CODEC_SOURCES))
FUZZ_WIRE_SOURCES := tests/fuzz/wire_tool.c $(WIRING_SOURCES) $(wildcard tools/wire/capture/*.c) \
	$(patsubst %,tools/wire/%.c,assembler descrambled deskew encode explain framing monitor \
		options packet_file text window wiring wiring_notes)
build/fuzz/dump build/fuzz/capture build/fuzz/packets: \
	$(call fuzz_objects,$(CODEC_SOURCES) $(FUZZ_WIRE_SOURCES))
build/fuzz/dump build/fuzz/capture: $(call fuzz_objects,tests/fuzz/edited_text.c)
build/fuzz/setup: $(call fuzz_objects, \
	$(patsubst %,tools/ctl/%.c,calendar settings setup setup_parse setup_write words))
build/fuzz/pcapng: $(call fuzz_objects,tools/ctl/pcapng_read.c tools/ctl/words.c)

FUZZ_CARD_SOURCES := $(wildcard tests/fuzz/card*.c)
$(call fuzz_objects,$(CARD_ONLY_SOURCES) $(FUZZ_CARD_SOURCES)): PROGRAM_FLAGS += $(GLIB_FLAGS)
build/fuzz/libilkn-card.a: $(call fuzz_objects,$(CARD_SOURCES))
	$(archive)

build/fuzz/card: $(call fuzz_objects,$(FUZZ_CARD_SOURCES)) build/fuzz/libilkn-card.a
build/fuzz/card: FUZZ_LIBRARIES = $(GLIB_LIBRARIES)

FUZZ_VFIO_OBJECTS := $(call fuzz_objects,tests/fuzz/vfio_user.c $(VFIO_SOURCES))
$(FUZZ_VFIO_OBJECTS): PROGRAM_FLAGS += $(GLIB_FLAGS)
build/fuzz/vfio_user: $(FUZZ_VFIO_OBJECTS) $(call fuzz_objects,tests/fuzz/input.c)
build/fuzz/vfio_user: FUZZ_LIBRARIES = $(GLIB_LIBRARIES) -Wl,--wrap=warnx

-include $(wildcard build/fuzz/objects/*/*/*.d build/fuzz/objects/*/*/*/*.d)
