# Needs only make and Python 3.11 or later. Everything else is fetched into build/; see docs/building.md.
#   make          build/nacre and the libraries          make test    every test
#   make run      the first example                      make lint    formatters, linters and the type checker

BUILD ?= build
PYTHON ?= python3

MAKEFLAGS += --no-builtin-rules --no-print-directory
ifeq ($(MAKELEVEL)$(filter clean,$(MAKECMDGOALS)),0)
MAKEFLAGS += -j$(shell nproc)
endif
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean
all:

# Whether the Python tests that were asked for include those of this name.
wants = $(or $(if $(PYTEST),,all),$(findstring $(1),$(PYTEST)))

include mk/toolchain.mk
include mk/guests.mk
include $(sort $(wildcard guest/*/library.mk))
include $(sort $(wildcard guest/*/guest.mk))
GUESTS := $(or $(ONLY_GUESTS),$(GUESTS))
ifdef SANITIZE
# Sanitizers watch the host, so they need only the guests that the C tests run.
GUESTS := $(filter js sh files search system text tool,$(GUESTS))
endif
include mk/library.mk
include $(filter-out mk/toolchain.mk mk/guests.mk mk/library.mk,$(sort $(wildcard mk/*.mk)))

clean:
	rm -rf $(BUILD)

-include $(shell find $(OBJ) $(WASM_OBJ) -name '*.d' 2>/dev/null)
