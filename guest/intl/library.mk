# What the JavaScript guest needs for Intl and local time, besides guest/js/lib/intl.
INTL_SOURCES := $(wildcard guest/intl/*.c) $(addprefix guest/time/,calendar.c rule.c zone.c)
INTL_ASSETS := intl/data/=$(BUILD)/intl
INTL_NEEDS := $(BUILD)/intl.stamp

$(call wasm_objects,$(wildcard guest/intl/*.c)): $(DEPS)/quickjs.stamp
$(WASM_OBJ)/guest/intl/%.o: WASM_CPPFLAGS += -isystem $(DEPS)/quickjs
$(BUILD)/tidy/guest/intl/%.ok: WASM_CPPFLAGS += -isystem $(DEPS)/quickjs

# CLDR's packages hold 280 MB for all locales, so the script takes what it needs from their archives.
$(INTL_NEEDS): deps.toml $(wildcard scripts/cldr_*.py) $(patsubst %,$(DEPS)/%.stamp,cldr-core cldr-bcp47 pyuca)
	$(call step,tables,locales)
	$(Q)$(PYTHON) scripts/cldr_tables.py $(DEPS) $(BUILD)/intl && touch $@
