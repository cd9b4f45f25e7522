# make format rewrites; make lint only checks. FILES='a.c b.py' narrows either.
.PHONY: format lint lint-format lint-python

LINTERS := $(DEPS)/lint/bin
FILES ?= $(shell find $(wildcard include src guest python scripts tests bench examples) -type f -not -path '*/node_modules/*')
C_FILES = $(filter %.c %.h,$(FILES))
PYTHON_FILES = $(filter %.py %.pyi,$(FILES))
TYPED_FILES = $(filter-out tests/%,$(PYTHON_FILES))

$(DEPS)/lint/installed: requirements/lint.txt
	$(call step,venv,$(@D))
	$(Q)$(PYTHON) -m venv $(@D)
	$(Q)$(LINTERS)/python -m pip install --quiet --disable-pip-version-check -r $< && touch $@

format: $(DEPS)/lint/installed
	$(Q)$(if $(C_FILES),$(LINTERS)/clang-format -i $(C_FILES))
	$(Q)$(if $(PYTHON_FILES),$(LINTERS)/ruff check -q --fix-only $(PYTHON_FILES) && $(LINTERS)/ruff format -q $(PYTHON_FILES))

lint-format: $(DEPS)/lint/installed
	$(Q)$(if $(C_FILES),$(LINTERS)/clang-format --dry-run --Werror $(C_FILES))
	$(Q)$(if $(PYTHON_FILES),$(LINTERS)/ruff format -q --diff $(PYTHON_FILES))

lint-python: $(DEPS)/lint/installed
	$(Q)$(if $(PYTHON_FILES),$(LINTERS)/ruff check -q $(PYTHON_FILES))
	$(Q)$(if $(TYPED_FILES),$(LINTERS)/mypy --strict --no-error-summary --cache-dir $(BUILD)/mypy $(TYPED_FILES))

# clang-tidy reads each file with the flags and the C library that it is compiled with.
ZIG_LIB := $(DEPS)/zig/lib
TIDY_HOST_FLAGS = -std=gnu17 -nostdlibinc -D__GLIBC_MINOR__=28 $(HOST_CPPFLAGS) $(addprefix -isystem $(ZIG_LIB)/libc/include/, \
	$(subst x86_64,x86,$(ARCH))-linux-gnu generic-glibc $(subst x86_64,x86,$(ARCH))-linux-any any-linux-any)
TIDY_WASM_FLAGS = -std=gnu17 -nostdinc --target=wasm32-wasip1 $(WASM_CPPFLAGS) \
	-isystem $(ZIG_LIB)/include $(addprefix -isystem $(ZIG_LIB)/libc/include/,wasm-wasi-musl generic-musl)
# The first is only ever compiled with wasm2c's output, and the second is mostly QuickJS.
UNTIDIED := src/engine/embed/describe.c guest/js/engine.c
TIDY_SOURCES = $(filter-out $(UNTIDIED),$(filter %.c,$(FILES)))
# The analyser takes nine tenths of the time. It follows paths furthest in the trusted code.
tidy_effort = -Xclang -analyzer-config -Xclang max-nodes=$(if $(filter src/% python/%,$(1)),30000,5000)
is_guest = $(filter guest/% tests/guests/%,$(1))

# The object stands for the file's headers. Flags that only some files need are set on $(BUILD)/tidy/FILE.ok too.
$(BUILD)/tidy/scripts/imager.ok: HOST_CPPFLAGS += -DCODE=nc_code_any
$(OBJ)/scripts/imager.o: HOST_CPPFLAGS += -DCODE=nc_code_any
.SECONDEXPANSION:
$(BUILD)/tidy/%.ok: $$(if $$(call is_guest,$$*),$(WASM_OBJ),$(OBJ))/%.o .clang-tidy | $(DEPS)/lint/installed
	$(call step,tidy,$*.c)
	$(Q)$(LINTERS)/clang-tidy --quiet $*.c -- $(call tidy_effort,$*) \
		$(if $(call is_guest,$*),$(TIDY_WASM_FLAGS),$(TIDY_HOST_FLAGS)) > $@.log 2>&1 || { cat $@.log; exit 1; }
	$(Q)touch $@

lint: lint-format lint-python $(TIDY_SOURCES:%.c=$(BUILD)/tidy/%.ok)
