# SPDX-License-Identifier: GPL-2.0
# "make help" lists the targets. Kbuild describes the module itself.

KDIR ?= /lib/modules/$(shell uname -r)/build
CFLAGS ?= -O2 -g

PYTHON := PYTHONPATH=tools /usr/bin/python3
INSTALL_PACKAGES := tools/scripts/install-packages
QEMU_OPTION := $(if $(QEMU),--qemu=$(QEMU))
PYTEST := /usr/bin/python3 -m pytest -c tests/pytest.ini $(QEMU_OPTION)
LEFTOVERS := '*.o' '*.o.d' '*.ko' '*.mod' '*.mod.c' '.*.cmd' __pycache__
DELETE_LEFTOVERS := \( $(LEFTOVERS:%=-name % -o) -false \) -prune -exec rm -rf {} +
LINT_PARTS := driver qemu layers tools rtl scripts docs

.PHONY: module help demo conform test test-debug test-debug-short test-packages selftests \
	test-arm64 test-arm64-16k test-backports test-swiotlb test-releases release-check \
	test-hardware test-rtl matrix soak bench lint lint-ports \
	$(LINT_PARTS:%=lint-%) docs qemu guest-modules clean \
	packages-conform packages-tools packages-vm packages-test packages-lint
.DELETE_ON_ERROR:

refuse_spaces = $(if $(word 2,$(1)),$(error kbuild cannot take a path with a space: $(1)))

module:
	$(call refuse_spaces,$(CURDIR))
	@test -d $(KDIR) || { echo 'No kernel headers in $(KDIR): install them, or set KDIR.' \
		'"make demo" needs none.' >&2; exit 1; }
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

include tools/scripts/programs.mk
include tools/scripts/install.mk
include tools/fpga/fpga.mk
include tests/fuzz/fuzz.mk

help:
	@echo 'make                ilkn.ko, for the kernel in KDIR (default: the running one)'
	@echo 'make install        the module, tools and udev rules; takes PREFIX and DESTDIR'
	@echo 'make deb            Debian packages, in build/deb'
	@echo 'make demo           boot a guest with two cabled cards and send traffic'
	@echo 'make test           run the tests; TESTS="-k name" passes options to pytest'
	@echo 'make test-debug     the guest tests and more on the debug kernel; the card with ASan'
	@echo 'make conform        check a card against the datasheet; takes PCI=, SOCKET= or RTL=yes|netlist'
	@echo 'make test-packages  install the packages in a clean Debian, boot it, and purge'
	@echo "make selftests      the kernel's own tests, against the channel netdevs"
	@echo 'make test-arm64     the core of the guest tests, behind an SMMU; also test-backports'
	@echo 'make test-arm64-16k the same with 16 KiB pages'
	@echo 'make test-swiotlb   the same on x86, with all DMA through bounce buffers'
	@echo "make test-hardware  the guest tests on cards with hardware's timing; SEED=N varies it"
	@echo "make test-releases  each release's own tests, with today's tools, driver or card"
	@echo 'make test-rtl       all the tests of the RTL, of which "make test" runs a part'
	@echo 'make release-check  all that CI leaves out, which takes hours; STEPS="3 7" runs those'
	@echo 'make matrix         every kernel and architecture, and a fresh Debian 13'
	@echo 'make soak           traffic under 10000 random faults, on the debug kernel'
	@echo 'make fuzz           a short run of each fuzzer; FUZZ_SECONDS=600 for a long one'
	@echo 'make lint           all of: $(LINT_PARTS:%=lint-%)'
	@echo 'make bench          the card beside virtio-net, e1000e and igb; build/bench.json'
	@echo 'make bench-codec    only the codec; build/bench-codec.json'
	@echo 'make docs           the manual, with Sphinx, in build/docs'
	@echo 'make tools          the programs and libilkn, in build; needs no QEMU'
	@echo 'make qemu           QEMU with the card, in build/qemu-VERSION'
	@echo 'make rtl            the RTL under Verilator; takes LANES, QUEUES and FIFO_BYTES'
	@echo "make synth          the RTL's size in an AMD part; place-and-route gives a clock rate"
	@echo 'make cable-example  the cable in a simulation; SIMULATOR=icarus or verilator'
	@echo 'make guest-modules  ilkn.ko for each guest kernel, in build/kernel-VERSION'
	@echo 'make clean          remove all that was built, but not the shared cache'
	@echo
	@echo 'QEMU=7.2, QEMU=10.0 or QEMU_SRC=FOLDER chooses the QEMU to build and use.'
	@echo "QEMU=stock uses Debian's own with ilkn-card, for the demo and the guest tests."

demo: packages-vm
	@tools/ilkn-vm $(QEMU_OPTION) --no-load --timeout 300 -- \
		tools/scripts/demo </dev/null

# Building is a step of its own, as pytest hides what its workers print.
test test-debug: packages-test
	@$(PYTEST) $(TEST_OPTIONS) $(TESTS) --build-only -qq --no-header
	@$(PYTEST) -n auto --maxprocesses 4 --dist loadgroup $(TEST_OPTIONS) $(TESTS)

# Most of the other tests need the built-in card, or no QEMU at all.
ifeq ($(QEMU),stock)
test: TESTS ?= tests/guest tests/vm/test_isolation.py
endif

CARD_TESTS := tests/card tests/conform
test-debug: TEST_OPTIONS := --kernel debug --sanitize --timeout 900
test-debug: TESTS ?= tests/guest tests/robustness $(CARD_TESTS) tests/server

# Of tests/robustness, those that need no boot of their own and little time
QUICK_ROBUSTNESS := bad_input lying_card privileges random_calls
# Of tests/guest, those that take longest on the debug kernel
SLOW_GUEST := diagnosis diagnosis_peer discover discover_peers extcap flow_control ilknctl \
	ilknctl_container ilknctl_metrics ilknctl_record python register_reads settings slow_card \
	socket_cable strict_peer time
SHORT_DEBUG_TESTS := -m "not all_channels" tests/guest \
	$(SLOW_GUEST:%=--ignore=tests/guest/test_%.py) \
	$(QUICK_ROBUSTNESS:%=tests/robustness/test_%.py)
test-debug-short:
	@$(MAKE) --no-print-directory test-debug TESTS='$(SHORT_DEBUG_TESTS)'
	@$(MAKE) --no-print-directory test-debug TESTS='--card timing=hardware $(CARD_TESTS)'

# A card that is not emulated here needs only pytest.
CONFORM := /usr/bin/python3 -B -m pytest tests/conform -q
conform: $(if $(PCI)$(SOCKET)$(RTL),packages-conform,packages-test)
ifneq ($(RTL),)
	@$(MAKE) --no-print-directory --silent packages-rtl
	@$(MAKE) --no-print-directory --silent $(RTL_PROGRAM) $(OUT)/bin/ilkn-card
	@tools/fpga/conform $(RTL_PROGRAM) $(OUT)/bin/ilkn-card $(LANES) $(SEED) $(CONFORM) $(TESTS)
else ifneq ($(PCI)$(SOCKET),)
	@$(CONFORM) $${PCI:+"--pci=$$PCI"} $${SOCKET:+"--socket=$$SOCKET"} $(TESTS)
else
	@qemu=$$($(PYTHON) -m vm qemu $(QEMU_OPTION)) && $(CONFORM) --qtest="$$qemu" $(TESTS)
endif

test-packages: packages-test
	@$(INSTALL_PACKAGES) roots
	@$(PYTEST) tests/packages $(TESTS)

selftests: packages-test
	@$(INSTALL_PACKAGES) selftests
	@$(PYTEST) tests/selftests $(TESTS)

# The IOMMU is strict, so it catches any DMA that comes too late.
SEED ?= 0
HARDWARE_OPTIONS := --iommu --card timing=hardware,timing-seed=$(SEED)
test-hardware: TESTS ?= tests/guest tests/robustness
test-hardware:
	@$(MAKE) --no-print-directory test TESTS='$(HARDWARE_OPTIONS) $(TESTS)'

# Of tests/guest, what exercises the kernel's interfaces and DMA
CORE_TESTS := chardev ethtool netdev offloads recovery scenarios zero_copy
test-arm64 test-arm64-16k test-backports test-swiotlb: test-%:
	@$(MAKE) --no-print-directory test \
		TESTS='$(GUEST_OPTIONS) --timeout 600 $(CORE_TESTS:%=tests/guest/test_%.py)'

test-arm64 test-arm64-16k: GUEST_OPTIONS = --kernel $*
test-backports: GUEST_OPTIONS := --kernel backports $(HARDWARE_OPTIONS)
test-swiotlb: GUEST_OPTIONS := --kernel 6.12 --swiotlb

test-rtl:
	@$(MAKE) --no-print-directory test TESTS='--whole-rtl tests/fpga $(TESTS)'

test-releases: packages-test
	@$(PYTEST) tests/releases --whole-releases $(TESTS)

release-check:
	@tools/scripts/release-check build/release-check $(STEPS)

matrix: packages-lint
	@$(INSTALL_PACKAGES) roots
	@$(PYTHON) -m scripts.lint driver ports
	@for kernel in 6.1 6.12 backports; do \
		$(MAKE) --no-print-directory test TESTS="--kernel $$kernel tests/guest" || exit; \
	done
	@$(MAKE) --no-print-directory test-arm64
	@$(PYTEST) tests/matrix -rsP

soak: packages-test
	@$(PYTEST) tests/soak -s

bench: packages-test
	@PYTHONPATH=tools:tests:tests/guest /usr/bin/python3 tests/bench/bench.py $(BENCH)

lint: packages-lint
	@$(PYTHON) -m scripts.lint $(QEMU_OPTION) $(LINT_PARTS)

$(LINT_PARTS:%=lint-%) lint-ports: lint-%: packages-lint
	@$(PYTHON) -m scripts.lint $(QEMU_OPTION) $*

docs: lint-docs
	@echo 'The manual is in build/docs/index.html'

qemu: packages-vm
	@$(PYTHON) -m vm qemu $(QEMU_OPTION)

guest-modules: packages-vm
	@$(PYTHON) -m vm modules

packages-tools:
	@$(INSTALL_PACKAGES) tools
packages-vm:
	@$(INSTALL_PACKAGES) tools vm
packages-conform:
	@$(INSTALL_PACKAGES) conform
packages-test:
	@$(INSTALL_PACKAGES) tools vm test rtl
packages-lint:
	@$(INSTALL_PACKAGES) tools vm test rtl lint

clean:
	rm -rf build Module.symvers modules.order .checkpatch-camelcase.*
	find . -maxdepth 1 $(DELETE_LEFTOVERS)
	find driver tools tests Documentation $(DELETE_LEFTOVERS)
