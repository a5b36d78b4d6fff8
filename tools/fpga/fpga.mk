# SPDX-License-Identifier: GPL-2.0
# The card in RTL; see Documentation/hardware/rtl.rst.

FPGA := $(OUT)/fpga
# In the order in which they must be read. Your own ilkn_card can take their place.
RTL_SOURCES ?= tools/fpga/common/ilkn.sv \
	$(filter-out %/ilkn.sv,$(wildcard tools/fpga/common/*.sv)) \
	$(wildcard tools/fpga/core/*.sv tools/fpga/controller/*.sv) tools/fpga/ilkn_card.sv
RTL_FILES := $(FPGA)/ilkn_hw.sv $(RTL_SOURCES)

LANES ?= 4
QUEUES ?= 8
# The simulation's FIFOs have the headroom for every transmit mode.
RTL_BUILD = $(LANES)-$(QUEUES)-$(or $(FIFO_BYTES),131072)
RTL_PROGRAM = $(FPGA)/$(if $(filter netlist,$(RTL)),netlist,$(RTL_BUILD))/ilkn-rtl
SIMULATOR ?= verilator

CABLE_END_SOURCES := tools/fpga/cable/cable_end.c tools/fpga/cable/lane_bits.c \
	tools/card/socket.c qemu-device/cable/stream.c qemu-device/protocol/block.c
CABLE_MODULE_SOURCES := tools/fpga/cable/cable_module.c $(CABLE_END_SOURCES)
BOARD_SOURCES := $(sort $(wildcard tools/fpga/sim/*.c) $(CABLE_END_SOURCES) $(VFIO_SOURCES) \
	tools/card/control.c qemu-device/cable/fault_syntax.c $(CODEC_SOURCES))
FPGA_C_SOURCES := $(wildcard tools/fpga/*/*.c)

# Verilator's own make would take a calling make's variables for its own.
VERILATE := env -u MAKEFLAGS -u CFLAGS -u LDFLAGS verilator --build -j 0 -MAKEFLAGS --silent

.PHONY: rtl cable-module cable-example synth place-and-route print-rtl-sources \
	packages-rtl packages-synth

packages-rtl:
	@$(INSTALL_PACKAGES) tools rtl
packages-synth:
	@$(INSTALL_PACKAGES) tools vm synth

print-rtl-sources: $(RTL_FILES)
	@echo $^

$(FPGA)/ilkn_hw.sv: uapi/ilkn_hw.h tools/fpga/generate-constants
	@echo '  GEN     $@'
	@mkdir -p $(@D)
	@tools/fpga/generate-constants $< >$@

$(call objects,$(FPGA_C_SOURCES)): PROGRAM_FLAGS += $(GLIB_FLAGS)
-include $(patsubst %.o,%.d,$(call objects,$(FPGA_C_SOURCES)))

rtl: packages-rtl
	@$(MAKE) --no-print-directory --silent $(RTL_PROGRAM)
	@echo $(RTL_PROGRAM)

# CABLE_DELAY is that of the socket cable, and PERIOD_BITS lets one cycle stand for a pause.
BOARD_PARAMETERS := -GCABLE_DELAY=384 -GPERIOD_BITS=24
MODEL_FILES := tools/fpga/sim/model.cpp tools/fpga/sim/model.h tools/fpga/fpga.mk

define verilate_model
@echo '  VERILATE $(@D)'
@rm -rf $(@D)/model && mkdir -p $(@D)
@$(VERILATE) --cc --top-module ilkn_card --Mdir $(@D)/model -O3 --output-split 15000 \
	-CFLAGS -march=native $(1) $(CURDIR)/tools/fpga/sim/model.cpp \
	-MAKEFLAGS 'OPT_FAST=-O2 model.o Vilkn_card__ALL.a verilated.o verilated_threads.o' >/dev/null
@cd $(@D)/model && cp Vilkn_card__ALL.a ../model.a && $(AR) rs ../model.a model.o verilated*.o
endef

# The folder's name gives the lanes, the queues and the FIFO's size.
.PRECIOUS: $(FPGA)/%/model.a
$(FPGA)/%/model.a: $(RTL_FILES) $(MODEL_FILES)
	$(call verilate_model,-Wall $(RTL_FILES) $(BOARD_PARAMETERS) \
		$(join -GLANES= -GQUEUES= -GFIFO_BYTES=,$(subst -, ,$*)))

# The same from what Yosys makes of the sources, to show that it reads them as Verilator does
$(FPGA)/netlist/model.a: $(RTL_FILES) $(MODEL_FILES) | packages-synth
	@$(PYTHON) -m fpga.synth netlist $(@D) $(RTL_FILES) $(BOARD_PARAMETERS) -GFIFO_BYTES=131072
	$(call verilate_model,-Wno-lint -Wno-UNOPTFLAT $(@D)/netlist.v)

.SECONDARY: $(call objects,$(BOARD_SOURCES))
$(FPGA)/%/ilkn-rtl: $(call objects,$(BOARD_SOURCES)) $(FPGA)/%/model.a
	$(call link,$(SERVER_LIBRARIES) -lstdc++ -pthread)

# Verilator links the first, and Icarus loads the second.
cable-module: packages-rtl
	@$(MAKE) --no-print-directory $(FPGA)/libilkn-cable.a $(FPGA)/ilkn_cable.vpi

$(FPGA)/pic/%.o: %.c tools/fpga/fpga.mk
	$(call compile,-fPIC $(GLIB_FLAGS))
-include $(patsubst %.c,$(FPGA)/pic/%.d,$(CABLE_MODULE_SOURCES) tools/fpga/cable/vpi.c)

$(FPGA)/libilkn-cable.a: $(CABLE_MODULE_SOURCES:%.c=$(FPGA)/pic/%.o)
	$(archive)

$(FPGA)/ilkn_cable.vpi: $(FPGA)/pic/tools/fpga/cable/vpi.o $(FPGA)/libilkn-cable.a
	$(call link,-shared $(GLIB_LIBRARIES))

EXAMPLE := tools/fpga/cable/loopback.sv tools/fpga/cable/ilkn_cable.sv
$(FPGA)/loopback-verilator: $(EXAMPLE) $(FPGA)/libilkn-cable.a
	@echo '  VERILATE $@'
	@rm -f $@
	@$(VERILATE) -Wall --binary --Mdir $@.d -o ../$(@F) $(EXAMPLE) \
		$(abspath $(FPGA)/libilkn-cable.a) -LDFLAGS '$(GLIB_LIBRARIES)' >/dev/null

$(FPGA)/loopback-icarus: $(EXAMPLE) $(FPGA)/ilkn_cable.vpi
	@echo '  IVERILOG $@'
	@iverilog -g2012 -L $(abspath $(FPGA)) -m ilkn_cable -o $@ $(EXAMPLE)

cable-example: packages-rtl
	$(if $(filter verilator icarus,$(SIMULATOR)),,$(error SIMULATOR must be verilator or icarus))
	@$(MAKE) --no-print-directory --silent $(FPGA)/loopback-$(SIMULATOR) $(OUT)/bin/ilkn-wire
	@tools/fpga/cable/run-example $(FPGA)/loopback-$(SIMULATOR) $(OUT)/bin/ilkn-wire

SYNTH = $(PYTHON) -m fpga.synth $(1) $(FPGA)/$(1) $(RTL_FILES) \
	-GLANES=$(LANES) -GQUEUES=$(QUEUES) -GFIFO_BYTES=$(or $(FIFO_BYTES),32768)

synth: packages-synth $(RTL_FILES)
	@$(call SYNTH,amd)

place-and-route: packages-synth $(RTL_FILES)
	@$(call SYNTH,ecp5)
