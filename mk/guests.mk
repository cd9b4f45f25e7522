# From a guest's C to an object file: WebAssembly, the fuel pass, wasm2c, native code, and then the start image.
#
# guest/NAME/guest.mk sets these and ends with $(eval $(call guest,NAME)):
#   NAME_SOURCES   C files, besides the runtime        NAME_STACK     bytes of stack
#   NAME_ASSETS    PREFIX=PATH pairs for embed.py      NAME_NEEDS     files that the assets are made from
#   NAME_COMMANDS  what it can be spawned as
# A guest that belongs in the library also adds itself to GUESTS.
#
# Two shorter forms do that too, and give a stack of 128 KiB unless NAME_STACK is set:
#   $(eval $(call command_guest,NAME))   guest/NAME/*.c and NAME_SOURCES, with a command for each NC_COMMAND row
#   $(eval $(call posix_guest,NAME))     NAME_SOURCES, which have a main(), as NAME_COMMANDS

WASM_OBJ := $(BUILD)/wasm
GUEST_OUT := $(OUT)/guests
WASM_CC := $(ZIG) cc -target wasm32-wasi -mcpu=lime1
WASM_CPPFLAGS := -D_GNU_SOURCE -Iguest -Iguest/posix/include -Isrc
WASM_CFLAGS := -std=gnu17 -O2 -g0
WASM_WARNINGS := $(WARNINGS)

# wasm2c requires the first two. The frame limit is what lets fiber.h leave leaf functions unchecked.
TRANSLATED_FLAGS := -fno-optimize-sibling-calls -frounding-math -ffp-contract=off -fno-strict-aliasing -fno-math-errno \
	$(NATIVE_FLAGS) -g0 -fomit-frame-pointer -fno-stack-protector -fno-asynchronous-unwind-tables \
	-Wno-everything -Werror=implicit-function-declaration -Wframe-larger-than=32768 -Werror=frame-larger-than

wasm_objects = $(patsubst %.c,$(WASM_OBJ)/%.o,$(1))
guest_objects = $(foreach name,$(1),$(GUEST_OUT)/$(name).o $(GUEST_OUT)/$(name).image.o)

IMAGER_OBJECTS := $(call objects,$(wildcard src/base/*.c src/engine/*.c) src/kernel/assets.c)
TRANSLATOR := scripts/translate.py scripts/fuel.py scripts/tuning.py scripts/wasm.py scripts/wasm2c.js $(wildcard src/engine/embed/*) $(DEPS)/wabt.stamp

$(WASM_OBJ)/%.o: %.c $(TOOLCHAIN)
	$(call step,wasm,$<)
	$(Q)$(WASM_CC) $(WASM_CPPFLAGS) $(WASM_CFLAGS) $(WASM_WARNINGS) -MMD -MP -MF $(@:.o=.d) -c $< -o $@

RUNTIME_OBJECTS := $(call wasm_objects,$(wildcard guest/runtime/*.c))

# Or the compiler would turn these functions into calls to themselves.
$(call wasm_objects,guest/runtime/malloc.c guest/runtime/string.c): WASM_CFLAGS += -fno-builtin

# zig would link the C library first, where our own definitions could not replace its. So have it build the library,
# see which files it passes to the linker, and pass them last.
WASM_LIBC := $(WASM_OBJ)/libc.args
$(WASM_LIBC): $(TOOLCHAIN)
	$(call step,wasm,the C library)
	$(Q)echo 'int unused;' > $@.c
	$(Q)$(WASM_CC) -O2 -mexec-model=reactor -v $@.c -o $@.wasm 2> $@.log || { cat $@.log; exit 1; }
	$(Q)grep '^wasm-ld' $@.log | grep -oE '[^ ]+(crt1-reactor\.o|\.a)( |$$)' > $@

define guest
$(WASM_OBJ)/$(1).wasm: $(call wasm_objects,$($(1)_SOURCES)) $(RUNTIME_OBJECTS) $(WASM_LIBC)
	$$(call step,link)
	$(Q)$(ZIG) wasm-ld --stack-first -z stack-size=$($(1)_STACK) --entry _initialize --export-memory --strip-debug --wrap=strlen \
		$$(filter %.o,$$^) @$(WASM_LIBC) -o $$@

$(GUEST_OUT)/$(1).o: $(WASM_OBJ)/$(1).wasm $(TRANSLATOR) mk/guests.mk
	$$(call step,wasm2c,$$< to native code (a large guest takes a minute or two))
	$(Q)$(PYTHON) scripts/translate.py $(DEPS) $(1) $$< $(GUEST_OUT) $(NATIVE_CC) $(TRANSLATED_FLAGS)

$(GUEST_OUT)/$(1).imager: scripts/imager.c $(GUEST_OUT)/$(1).o $(IMAGER_OBJECTS)
	$$(call step,link)
	$(Q)$(HOST_CC) $(HOST_CPPFLAGS) $(HOST_CFLAGS) -DCODE=nc_code_$(1) $$^ $(HOST_LDFLAGS) -lm -o $$@

$(GUEST_OUT)/$(1).image.c: $(GUEST_OUT)/$(1).imager scripts/embed.py $($(1)_NEEDS)
	$$(call step,image,$(1))
	$(Q)ASAN_OPTIONS=detect_leaks=0 $(PYTHON) scripts/embed.py $(1) $(GUEST_OUT) '$($(1)_COMMANDS)' $($(1)_ASSETS)
endef

# A guest with an entry of its own can add these to its sources. The second needs the first.
POSIX_SOURCES := $(filter-out %/main.c,$(wildcard guest/posix/*.c))
COMMON_SOURCES := $(filter-out %/main.c,$(wildcard guest/common/*.c))

define library_guest
$(eval $(1)_SOURCES := $(sort $($(1)_SOURCES) $(2) $(POSIX_SOURCES)))
$(eval $(1)_STACK ?= 131072)
GUESTS += $(1)
$(call guest,$(1))
endef

posix_guest = $(call library_guest,$(1),guest/posix/main.c)

define command_guest
$(eval $(1)_SOURCES += $(wildcard guest/$(1)/*.c))
$(eval $(1)_COMMANDS := $(shell sed -n 's/^NC_COMMAND."\([^"]*\)".*/\1/p' $(sort $(filter guest/%,$($(1)_SOURCES)))))
$(call library_guest,$(1),guest/common/main.c $(COMMON_SOURCES))
endef

$(GUEST_OUT)/%.o: $(GUEST_OUT)/%.c
	$(Q)$(HOST_CC) $(HOST_CPPFLAGS) $(HOST_CFLAGS) -c $< -o $@
