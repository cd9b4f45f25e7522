# Fetching, and the flags for host code.
#   BOUNDS_CHECKS=1   check each guest access instead of reserving guard pages
#   SANITIZE=1        ASan and UBSan, with the system's cc; implies BOUNDS_CHECKS
#   ARCH=aarch64 EMULATOR='qemu-aarch64 …'   build for another machine; the build runs its own programs through that
#   V=1               print commands

DEPS ?= build/deps
ARCH ?= $(shell uname -m)
ifeq ($(filter x86_64 aarch64,$(ARCH))$(shell uname -s),$(ARCH)Linux)
else
$(error Nacre builds on Linux, for x86_64 and aarch64)
endif
ifneq ($(shell $(PYTHON) -c 'import tomllib; print("ok")' 2>/dev/null),ok)
$(error the build needs Python 3.11 or later; name one with PYTHON=)
endif

ifdef SANITIZE
BOUNDS_CHECKS := 1
endif
# Each kind of build has a folder of its own. They share the WebAssembly, and all that is fetched.
OUT := $(BUILD)$(if $(EMULATOR),/$(ARCH))$(if $(SANITIZE),/sanitize,$(if $(BOUNDS_CHECKS),/bounds-checks))
OBJ := $(OUT)/obj

export PYTHONDONTWRITEBYTECODE := 1
export ZIG_GLOBAL_CACHE_DIR := $(abspath $(DEPS))/zig-cache
export ZIG_LOCAL_CACHE_DIR := $(ZIG_GLOBAL_CACHE_DIR)

Q := $(if $(V),,@)
# Begins a recipe: $(call step,VERB[,WHAT])
step = @mkdir -p $(@D) && printf '  %-7s %s\n' '$(1)' '$(or $(2),$@)'

# A stamp keeps its time unless its own entry changed, so that one new dependency does not rebuild the others.
$(DEPS)/%.stamp: $(DEPS)/%.checked ;
$(DEPS)/%.checked: deps.toml $(wildcard patches/*)
	$(Q)$(PYTHON) scripts/fetch.py $(DEPS) $* && touch $@

ZIG := $(abspath $(DEPS))/zig/zig
TOOLCHAIN := $(DEPS)/zig.stamp
# The oldest glibc of a manylinux_2_28 system, whatever this machine has.
NATIVE_CC := $(ZIG) cc -target $(ARCH)-linux-gnu.2.28
WARNINGS := -Wall -Wextra -Wshadow -Wvla -Wstrict-prototypes -Wimplicit-fallthrough -Wno-missing-field-initializers -Werror
NATIVE_FLAGS := -std=gnu17 -O2 -fPIC -fvisibility=hidden -fstack-clash-protection -ffunction-sections -fdata-sections \
	$(if $(BOUNDS_CHECKS),-DNC_BOUNDS_CHECKS)
HOST_CPPFLAGS := -D_GNU_SOURCE -Iinclude -Isrc

ifdef SANITIZE
HOST_CC := $(CC) -fsanitize=address,undefined -fno-sanitize-recover=all
HOST_CFLAGS := $(NATIVE_FLAGS) $(WARNINGS) -O1 -g -fno-omit-frame-pointer
HOST_LDFLAGS := -pthread -Wl,--gc-sections
$(OBJ)/src/engine/on_fiber.o: HOST_CFLAGS += -fno-sanitize=all
else
HOST_CC := $(NATIVE_CC)
HOST_CFLAGS := $(NATIVE_FLAGS) $(WARNINGS) -g -UNDEBUG -fstack-protector-strong -D_FORTIFY_SOURCE=2
HOST_LDFLAGS := -pthread -pie -Wl,--gc-sections -Wl,-z,relro,-z,now
endif

objects = $(patsubst %.c,$(OBJ)/%.o,$(1))

$(OBJ)/%.o: %.c mk/toolchain.mk $(TOOLCHAIN)
	$(call step,cc,$<)
	$(Q)$(HOST_CC) $(HOST_CPPFLAGS) $(HOST_CFLAGS) -MMD -MP -MF $(@:.o=.d) -c $< -o $@

# The recipe for a program.
define link
$(call step,link)
$(Q)$(HOST_CC) $(filter %.o,$^) $(filter %.a,$^) $(HOST_LDFLAGS) -lm -o $@
endef
