# make test-c, or test-c-NAME for tests/c/NAME_test.c alone. make test-python PYTEST='ARGUMENTS'.
.PHONY: soak test test-c test-python test-arm64 sanitize

rogue_SOURCES := $(wildcard tests/guests/rogue/*.c)
rogue_STACK := 131072
rogue_COMMANDS := rogue
$(eval $(call guest,rogue))

# Linker flags that send calls of each function to __wrap_NAME, which can call __real_NAME.
wrap = $(foreach name,$(1),-Xlinker -wrap -Xlinker $(name))

C_TESTS := $(patsubst tests/c/%_test.c,%,$(wildcard tests/c/*_test.c))
TEST_SUPPORT := $(call objects,$(filter-out %_test.c,$(wildcard tests/c/*.c))) $(call guest_objects,rogue)

$(OUT)/tests/%: $(OBJ)/tests/c/%_test.o $(TEST_SUPPORT) $(HOST_OBJECTS) $(CORE_OBJECTS)
	$(link)

SCARCITY_SUPPORT := $(call objects,tests/c/scarcity/scarcity.c)
$(OUT)/tests/scarcity: $(SCARCITY_SUPPORT)
%/tests/scarcity: private HOST_LDFLAGS += \
	$(call wrap,malloc calloc realloc free realpath __realpath_chk fdopendir fopen pthread_create mmap munmap mprotect madvise fsync)

test-c-%: $(OUT)/tests/%
	$(Q)$(EMULATOR) $<

test-c: $(C_TESTS:%=test-c-%)

$(OUT)/tests/librogue.so: $(OBJ)/tests/c/rogue.o $(call guest_objects,rogue) $(CORE_OBJECTS)
	$(call step,link)
	$(Q)$(HOST_CC) -shared $^ -pthread -lm -o $@

test-python: all python $(OUT)/tests/librogue.so
	$(Q)NACRE_BUILD=$(abspath $(BUILD)) $(VENV)/bin/python -m pytest -q $(or $(PYTEST),-n auto)

# One after the other, so that their reports do not mix.
test: test-c all python
	$(Q)$(MAKE) test-python

# On x86-64, with Debian's qemu-user and libc6-arm64-cross. The guests are those that the C tests run.
test-arm64:
	$(Q)$(MAKE) ARCH=aarch64 EMULATOR='qemu-aarch64 -L /usr/aarch64-linux-gnu' ONLY_GUESTS='js sh text tool' \
		$(addprefix test-c-,engine faults rogue calls files files_linux mounts gate)

sanitize:
	$(Q)$(MAKE) SANITIZE=1 test-c

RUNS ?= 1000000
soak: $(OUT)/tests/soak
	$(Q)NACRE_SOAK_RUNS=$(RUNS) $<
