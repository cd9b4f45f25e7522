# nacre serve and nacre token. They and their two libraries are in the program alone.

SODIUM := $(DEPS)/libsodium/src/libsodium
SODIUM_PARTS := $(addprefix crypto_sign/ed25519/ref10/,keypair open sign) crypto_core/ed25519/ref10/ed25519_ref10 \
	crypto_hash/sha512/cp/hash_sha512_cp crypto_verify/verify $(addprefix sodium/,codecs core utils)
# What its configure script finds on every system that Nacre builds for. These parts need no sodium_init().
SODIUM_FLAGS := -D_GNU_SOURCE -DSODIUM_STATIC -DCONFIGURED=1 -DNATIVE_LITTLE_ENDIAN -DHAVE_TI_MODE -DHAVE_INLINE_ASM \
	-DHAVE_WEAK_SYMBOLS -DHAVE_EXPLICIT_BZERO -DHAVE_PTHREAD -fno-strict-aliasing -fno-strict-overflow -I$(SODIUM)/include/sodium
LLHTTP := $(DEPS)/llhttp
FOREIGN_FLAGS := $(NATIVE_FLAGS) -g0 -fstack-protector-strong -w

$(OBJ)/libsodium/%.o: $(DEPS)/libsodium.stamp $(TOOLCHAIN)
	$(call step,cc,libsodium/$*.c)
	$(Q)$(HOST_CC) $(FOREIGN_FLAGS) $(SODIUM_FLAGS) -c $(SODIUM)/$*.c -o $@

$(OBJ)/llhttp/%.o: $(DEPS)/llhttp.stamp $(TOOLCHAIN)
	$(call step,cc,llhttp/$*.c)
	$(Q)$(HOST_CC) $(FOREIGN_FLAGS) -I$(LLHTTP)/include -c $(LLHTTP)/src/$*.c -o $@

SERVE_OBJECTS := $(call objects,$(sort $(wildcard src/serve/*.c)))

$(SERVE_OBJECTS): $(DEPS)/libsodium.stamp $(DEPS)/llhttp.stamp
$(OBJ)/src/serve/%.o $(BUILD)/tidy/src/serve/%.ok: HOST_CPPFLAGS += -DSODIUM_STATIC -isystem $(SODIUM)/include -isystem $(LLHTTP)/include

$(OUT)/nacre $(OUT)/coverage/nacre $(WHEEL_LIBRARY): $(SERVE_OBJECTS) $(SODIUM_PARTS:%=$(OBJ)/libsodium/%.o) $(patsubst %,$(OBJ)/llhttp/%.o,api http llhttp)

# The protocol's own conformance tests. They need a newer Node than the build does, so they get the pinned one.
CONFORMANCE := $(DEPS)/conformance/installed
$(CONFORMANCE): tests/serve/package.json tests/serve/package-lock.json $(DEPS)/node.stamp
	$(call step,npm,the packages in $<)
	$(Q)cp $(filter %.json,$^) $(@D) && PYTHONPATH=scripts $(PYTHON) tests/mcp/install_packages.py $(DEPS) $(@D) && touch $@

test test-python: $(CONFORMANCE)

# The clients behind bench/suites/serve.py.
$(BUILD)/bench/load: $(OBJ)/bench/load.o
	$(link)

bench: $(BUILD)/bench/load
