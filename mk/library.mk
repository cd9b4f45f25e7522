# libnacre.

# Those that a run can be in come first, in the order of nacre_language.
LANGUAGES := js sh
GUEST_ORDER := $(LANGUAGES) $(filter-out $(LANGUAGES),$(GUESTS))

$(GUEST_OUT)/list.c: $(wildcard guest/*/guest.mk) mk/library.mk Makefile
	$(call step,write)
	$(Q)printf '%s\n' '#include "engine/engine.h"' $(GUEST_ORDER:%='extern const nc_guest nc_guest_%;') \
		'const nc_guest *const nc_guests[] = {$(GUEST_ORDER:%=&nc_guest_%,) 0};' > $@

BASE_OBJECTS := $(call objects,$(wildcard src/base/*.c))
CORE_OBJECTS := $(BASE_OBJECTS) $(call objects,$(shell find src/engine src/kernel src/gate src/sandbox -name '*.c' -not -path '*/embed/*' | sort)) \
	$(call guest_objects,$(GUESTS)) $(GUEST_OUT)/list.o
HOST_OBJECTS := $(call objects,$(sort $(wildcard $(patsubst %,src/%/*.c,net tools mcp exec workspace))))
