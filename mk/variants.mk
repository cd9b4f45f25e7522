# The tests again, with the host's code instrumented by the system's cc. They link the ordinary build's guests.
#   make races      ThreadSanitizer, on the tests that use threads
#   make coverage   the branches that the tests of the core take; needs gcc and gcov
.PHONY: races coverage

COVERED := src/engine src/kernel src/gate
COVERAGE_FLOOR := 90
GCOV ?= gcov

races_FLAGS := -fsanitize=thread -O1 -g1
# The sanitizer does not know fibers' stacks.
$(OUT)/races/src/engine/on_fiber.o: races_FLAGS := -O1 -g1
# It takes clone() for fork(), and has the child forget all other threads, though this child shares our memory. And it
# takes the child's descriptors for ours. Both make false races. It does not watch the functions' other names.
$(OUT)/races/src/tools/program.o: races_FLAGS := -O1 -g1 -Dclone=__clone -Ddup2=__dup2
coverage_FLAGS := --coverage -fprofile-update=atomic -O0

# $(call instrumented,VARIANT,FOLDERS,OBJECTS) puts the variant's objects in place of those beneath the folders.
instrumented = $(foreach object,$(3),$(if $(filter $(2:%=$(OBJ)/%/%),$(object)),$(object:$(OBJ)/%=$(OUT)/$(1)/%),$(object)))

# The ordinary object stands for the file's headers.
define variant
$(OUT)/$(1)/%.o: $(OBJ)/%.o
	$$(call step,cc,$$*.c for $(1))
	$(Q)rm -f $$(@:.o=.gcda)
	$(Q)$(CC) $(HOST_CPPFLAGS) -I$(BUILD)/generated $(NATIVE_FLAGS) -w $$($(1)_FLAGS) -c $$*.c -o $$@

$(OUT)/$(1)/tests/%: $(call instrumented,$(1),$(2),$(OBJ)/tests/c/%_test.o $(TEST_SUPPORT) $(HOST_OBJECTS) $(CORE_OBJECTS))
	$$(call step,link)
	$(Q)$(CC) $$($(1)_FLAGS) $$^ $$(HOST_LDFLAGS) -lm -o $$@
endef
$(eval $(call variant,races,src tests/c))
$(eval $(call variant,coverage,$(COVERED)))

# Without random addresses, since the sanitizer cannot live with as many of them as newer kernels give.
races: $(addprefix $(OUT)/races/tests/,threads calls family)
	$(Q)set -e; for test in $^; do TSAN_OPTIONS=halt_on_error=1 timeout --foreground 300 setarch -R $$test; done

COVERAGE := $(OUT)/coverage
COVERAGE_TESTS := $(addprefix $(COVERAGE)/tests/,$(filter-out schedule,$(C_TESTS)))

$(COVERAGE)/tests/scarcity: $(SCARCITY_SUPPORT)
$(COVERAGE)/tests/replay: $(call instrumented,coverage,$(COVERED),$(OBJ)/tests/fuzz/replay.o $(FUZZ_OURS) $(FUZZ_REST))
	$(call step,link)
	$(Q)$(CC) --coverage $^ $(FUZZ_WRAPPED) $(HOST_LDFLAGS) -lm -o $@

$(COVERAGE)/nacre: $(call instrumented,coverage,$(COVERED),$(CLI_OBJECTS) $(HOST_OBJECTS) $(CORE_OBJECTS))
	$(call step,link)
	$(Q)$(CC) --coverage $^ $(HOST_LDFLAGS) -lm -o $@

$(COVERAGE)/python/nacre/_native.abi3.so: $(VENV)/nacre.stamp \
		$(call instrumented,coverage,$(COVERED),$(PYTHON_OBJECTS) $(HOST_OBJECTS) $(CORE_OBJECTS))
	$(call step,link)
	$(Q)cp -r python/nacre/. $(@D)
	$(Q)$(CC) --coverage -shared $(filter %.o,$^) -pthread -Wl,--version-script=python/native/exports.map -lm -o $@

COVERAGE_PYTEST := $(addprefix tests/,python cli mcp/test_mcp_client.py serve/test_tokens.py workspace/test_replicas.py \
	exec/test_tool.py frameworks/test_prompt.py test_named_pipes.py test_file_commands.py test_tool_command.py)

coverage: all $(COVERAGE_TESTS) $(addprefix $(COVERAGE)/,tests/replay nacre python/nacre/_native.abi3.so)
	$(Q)find $(COVERAGE) -name '*.gcda' -delete
	$(Q)set -e; for test in $(COVERAGE_TESTS); do $$test; done
	$(Q)$(COVERAGE)/tests/replay tests/fuzz/inputs/*/*
	$(Q)NACRE_PROGRAM=$(abspath $(COVERAGE))/nacre PYTHONPATH=$(abspath $(COVERAGE))/python \
		$(MAKE) test-python PYTEST='-n auto $(COVERAGE_PYTEST)'
	$(Q)$(PYTHON) tests/branches.py $(GCOV) $(COVERAGE) $(COVERAGE_FLOOR) $(COVERED)
