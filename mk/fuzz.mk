# make fuzz [FUZZ='json url'] [SECONDS=600] [CLANG=clang-18]; see docs/fuzzing.md. make test replays the kept inputs.
.PHONY: fuzz test-fuzz

puppet_SOURCES := tests/guests/puppet/main.c
puppet_STACK := 65536
puppet_COMMANDS := puppet
$(eval $(call guest,puppet))

FUZZ ?= $(basename $(notdir $(wildcard tests/fuzz/targets/*.c)))
SECONDS ?= 600
FUZZ_OUT := $(OUT)/fuzz
# The puppet is the only guest, so that a run costs microseconds.
FUZZ_OURS = $(call objects,$(addprefix tests/fuzz/,fuzz.c puppet.c writable.c) $(wildcard tests/fuzz/targets/*.c)) \
	$(sort $(filter $(OBJ)/src/%,$(CORE_OBJECTS) $(HOST_OBJECTS) $(SERVE_OBJECTS))) \
	$(call objects,$(addprefix src/agent/,$(addsuffix .c,crontab schedule text link/forward link/link $(addprefix model/,anthropic fenced gemini openai wire))))
FUZZ_REST = $(call guest_objects,puppet) $(SODIUM_PARTS:%=$(OBJ)/libsodium/%.o) $(patsubst %,$(OBJ)/llhttp/%.o,api http llhttp)
# targets/s3.c plays the server, and nothing waits for it or for the disk.
FUZZ_WRAPPED = $(call wrap,nc_http_send nc_back_off fsync)
FUZZ_INCLUDES = -Itests/fuzz -I$(BUILD)/generated -DSODIUM_STATIC -isystem $(SODIUM)/include -isystem $(LLHTTP)/include

$(OBJ)/tests/fuzz/%.o $(BUILD)/tidy/tests/fuzz/%.ok: HOST_CPPFLAGS += $(FUZZ_INCLUDES)
$(OBJ)/tests/fuzz/targets/request.o: $(DEPS)/llhttp.stamp

# Other makefiles, which are read later, define some of these objects.
.SECONDEXPANSION:
$(OUT)/tests/replay: private HOST_LDFLAGS += $(FUZZ_WRAPPED)
$(OUT)/tests/replay: $(OBJ)/tests/fuzz/replay.o $$(FUZZ_OURS) $$(FUZZ_REST)
	$(link)

test-c: test-fuzz
test-fuzz: $(OUT)/tests/replay
	$(Q)$< tests/fuzz/inputs/*/*

# zig has no libFuzzer, so this takes the first clang that does.
has_libfuzzer = $(shell find "$$($(1) -print-resource-dir 2>/dev/null)/lib" -name 'libclang_rt.fuzzer*' 2>/dev/null | grep -q . && echo $(1))
find_clang = $(firstword $(foreach name,clang $(addprefix clang-,$(shell seq 30 -1 14)),$(call has_libfuzzer,$(name))))
CLANG ?= $(eval CLANG := $(or $(find_clang),$(error make fuzz needs clang 14 or later with libFuzzer; \
	install clang and libclang-rt-dev (Debian) or compiler-rt, or name one with CLANG=)))$(CLANG)
FUZZ_SANITIZERS := -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
$(FUZZ_OUT)/src/engine/on_fiber.o $(FUZZ_OUT)/src/tools/program.o: FUZZ_SANITIZERS :=
# Counting their branches only slows the search.
$(FUZZ_OUT)/src/base/sha256.o $(FUZZ_OUT)/tests/fuzz/mutate.o: FUZZ_SANITIZERS := -O2

# The ordinary object stands for the file's headers.
$(FUZZ_OUT)/%.o: $(OBJ)/%.o
	$(call step,clang,$*.c)
	$(Q)$(CLANG) $(HOST_CPPFLAGS) $(FUZZ_INCLUDES) $(NATIVE_FLAGS) -D__SANITIZE_ADDRESS__ -O1 -gline-tables-only -w \
		-fno-omit-frame-pointer $(FUZZ_SANITIZERS) -c $*.c -o $@

fuzzed = $(patsubst $(OBJ)/%,$(FUZZ_OUT)/%,$(1))
$(FUZZ_OUT)/fuzzer: $(FUZZ_OUT)/tests/fuzz/search.o $(FUZZ_OUT)/tests/fuzz/mutate.o $$(call fuzzed,$$(FUZZ_OURS)) $$(FUZZ_REST)
	$(call step,link)
	$(Q)$(CLANG) -fsanitize=address,undefined,fuzzer $^ $(FUZZ_WRAPPED) -Wl,--gc-sections -pthread -lm -o $@

# Every short word that the trusted code spells out.
$(FUZZ_OUT)/words: $(FUZZ_OUT)/fuzzer
	$(Q)grep -rohE '"[$$A-Za-z/][A-Za-z0-9_/.-]{1,30}"' src | sort -u | sed 'p; s/^"\(.*\)"$$/"\\"\1\\":"/' > $@
	$(Q)sed -n 's/^ *NC_SYS_\([A-Z_]*\),.*/"\\x0A\1 "/p' src/kernel/abi.h >> $@

fuzz: $(FUZZ:%=fuzz-%)
fuzz-%: $(FUZZ_OUT)/fuzzer $(FUZZ_OUT)/words
	@mkdir -p $(FUZZ_OUT)/corpus/$* && printf '  %-7s %s\n' fuzz '$*, for $(SECONDS) s'
	$(Q)$< --target=$* -max_total_time=$(SECONDS) -timeout=20 -dict=$(FUZZ_OUT)/words -artifact_prefix=$(FUZZ_OUT)/$*- \
		$(FUZZ_OUT)/corpus/$* tests/fuzz/inputs/$* 2> $(FUZZ_OUT)/$*.log || { tail -n 80 $(FUZZ_OUT)/$*.log; exit 1; }
	$(Q)sed -n 's/^#\([0-9]*\).*DONE *cov: \([0-9]*\).*/          $*: \1 inputs, \2 edges/p' $(FUZZ_OUT)/$*.log
