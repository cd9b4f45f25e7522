# make dist writes the wheel, the sdist, an SBOM and their sums to $(DIST). See docs/packaging.md.
.PHONY: dist wheel-parts reproducible lint-workflows

DIST ?= dist
WHEEL_PARTS := $(OUT)/wheel
WHEEL_LIBRARY := $(WHEEL_PARTS)/libnacre-python.so
WHEEL_LDFLAGS = $(filter-out -pie,$(HOST_LDFLAGS)) -shared -s

# What the program and the extension share. Never unloaded, for the reason in install.mk.
.SECONDEXPANSION:
$(WHEEL_LIBRARY): $(OBJ)/python/launcher/program.o $$(CLI_OBJECTS) $$(HOST_OBJECTS) $$(CORE_OBJECTS) packaging/exports.map
	$(call step,link)
	$(Q)$(HOST_CC) $(filter %.o,$^) $(WHEEL_LDFLAGS) -Wl,-z,nodelete -Wl,-z,defs -Wl,-soname,$(@F) \
		-Wl,--version-script=packaging/exports.map -lm -o $@

$(WHEEL_PARTS)/_native.abi3.so: $$(PYTHON_OBJECTS) $(BASE_OBJECTS) $(WHEEL_LIBRARY) python/native/exports.map
	$(call step,link)
	$(Q)$(HOST_CC) $(filter %.o,$^) $(WHEEL_LIBRARY) $(WHEEL_LDFLAGS) '-Wl,-rpath,$$ORIGIN' \
		-Wl,--version-script=python/native/exports.map -lm -o $@

$(WHEEL_PARTS)/nacre: $(OBJ)/python/launcher/launcher.o
	$(call step,link)
	$(Q)$(HOST_CC) $< $(HOST_LDFLAGS) -s -o $@

wheel-parts: $(WHEEL_LIBRARY) $(WHEEL_PARTS)/_native.abi3.so $(WHEEL_PARTS)/nacre

dist: wheel-parts
	$(Q)$(PYTHON) python/backend/release.py $(WHEEL_PARTS) $(DIST)

# Two builds of the sdist from nothing, in different folders.
reproducible:
	$(Q)$(PYTHON) python/backend/reproduce.py $(BUILD)/reproducible $(DEPS)/archives

ACTIONLINT ?= $(or $(shell command -v actionlint),go run github.com/rhysd/actionlint/cmd/actionlint@v1.7.12)
lint-workflows:
	$(Q)$(ACTIONLINT) $(wildcard .github/workflows/*.yml)
