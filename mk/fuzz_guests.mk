# make fuzz-guests [FUZZ_GUESTS='sh sed awk'] [SECONDS=600]: guests' parsers, compiled natively. See docs/fuzzing.md.
.PHONY: fuzz-guests

FUZZ_GUESTS ?= sh sed awk
GUEST_FUZZ := $(OUT)/fuzz/guests
FUZZED_COMMON := $(addprefix guest/common/,buffer.c input.c message.c number.c output.c quote.c unicode.c)
sh_FUZZED := $(wildcard guest/sh/base/*.c guest/sh/syntax/*.c)
sed_FUZZED := $(addprefix guest/search/,sed_parse.c sed_text.c) $(REGEX_SOURCES) $(FUZZED_COMMON)
awk_FUZZED := $(wildcard guest/awk/*.c) $(REGEX_SOURCES) $(FUZZED_COMMON)

GUEST_FUZZ_FLAGS := -std=gnu17 -D_GNU_SOURCE -D__SANITIZE_ADDRESS__ -Iguest -Isrc -O1 -gline-tables-only -w -fno-pie \
	-fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all -MMD -MP
# tests/fuzz/guests/process.c has these, and restores the two sections after each input.
GUEST_FUZZ_NAMES := --rename-section .data=guest_data --rename-section .bss=guest_bss \
	$(foreach name,malloc calloc realloc free strdup exit open access getenv,--redefine-sym $(name)=guest_$(name))

$(GUEST_FUZZ)/%.o: %.c mk/fuzz_guests.mk
	$(call step,clang,$<)
	$(Q)$(CLANG) $(GUEST_FUZZ_FLAGS) -fsanitize=fuzzer-no-link -c $< -o $@ && objcopy $(GUEST_FUZZ_NAMES) $@

$(GUEST_FUZZ)/process.o: tests/fuzz/guests/process.c mk/fuzz_guests.mk
	$(call step,clang,$<)
	$(Q)$(CLANG) $(GUEST_FUZZ_FLAGS) -c $< -o $@

# What only running a program needs is left out, so a parser that reached it would crash.
define guest_fuzzer
$(GUEST_FUZZ)/$(1)-fuzzer: $(patsubst %.c,$(GUEST_FUZZ)/%.o,$($(1)_FUZZED) tests/fuzz/guests/$(1).c) $(GUEST_FUZZ)/process.o
	$$(call step,link)
	$(Q)$$(CLANG) -no-pie -fsanitize=address,undefined,fuzzer $$^ -Wl,--unresolved-symbols=ignore-all -lm -o $$@

$(GUEST_FUZZ)/corpus/$(1).words: tests/fuzz/guests/seed.py
	$(Q)$(PYTHON) $$< $(1) $(GUEST_FUZZ)/corpus/$(1)

.PHONY: fuzz-guest-$(1)
fuzz-guest-$(1): $(GUEST_FUZZ)/$(1)-fuzzer $(GUEST_FUZZ)/corpus/$(1).words
	@printf '  %-7s %s\n' fuzz '$(1), for $(SECONDS) s'
	$(Q)$$< -max_total_time=$(SECONDS) -timeout=20 -max_len=2000 -dict=$(GUEST_FUZZ)/corpus/$(1).words \
		-artifact_prefix=$(GUEST_FUZZ)/$(1)- $(GUEST_FUZZ)/corpus/$(1) $(wildcard tests/fuzz/guests/inputs/$(1)) \
		2> $(GUEST_FUZZ)/$(1).log || { tail -n 80 $(GUEST_FUZZ)/$(1).log; exit 1; }
	$(Q)sed -n 's/^#\([0-9]*\).*DONE *cov: \([0-9]*\).*/          $(1): \1 inputs, \2 edges/p' $(GUEST_FUZZ)/$(1).log
endef
$(foreach name,sh sed awk,$(eval $(call guest_fuzzer,$(name))))

fuzz-guests: $(FUZZ_GUESTS:%=fuzz-guest-%)
# Naming targets with FUZZ= leaves these out.
ifeq ($(origin FUZZ),file)
fuzz: fuzz-guests
endif

$(OBJ)/tests/fuzz/guests/%.o $(BUILD)/tidy/tests/fuzz/guests/%.ok: HOST_CPPFLAGS += -Iguest -Wno-unknown-attributes

-include $(shell find $(GUEST_FUZZ) -name '*.d' -not -path '*/corpus/*' 2>/dev/null)
