# zlib-ng, in its portable form. A guest adds $(ZLIB_SOURCES) to its sources, and for each file of its own that
# includes "zlib-ng.h" says $(eval $(call uses_zlib,FILE)).
ZLIB := $(DEPS)/zlib
ZLIB_HEADERS := $(BUILD)/zlib
ZLIB_SOURCES := $(patsubst %,$(ZLIB)/%.c,adler32 crc32 deflate deflate_fast deflate_huff deflate_rle deflate_slow \
	deflate_stored inflate inftrees insert_string insert_string_roll trees zutil \
	$(addprefix arch/generic/,adler32_c adler32_fold_c chunkset_c compare256_c crc32_braid_c crc32_fold_c slide_hash_c))

# Without the quick and medium strategies it compresses as well as zlib does.
ZLIB_FLAGS := -I$(ZLIB) -DDISABLE_RUNTIME_CPU_DETECTION -DWITH_ALL_FALLBACKS -DWITHOUT_CHORBA -DNO_QUICK_STRATEGY \
	-DNO_MEDIUM_STRATEGY -DHAVE_BUILTIN_CTZ -DHAVE_BUILTIN_CTZLL -DHAVE_ATTRIBUTE_ALIGNED

$(ZLIB_HEADERS)/zlib-ng.h: $(DEPS)/zlib.stamp
	$(Q)mkdir -p $(@D) && cp $(ZLIB)/zlib_name_mangling.h.empty $(@D)/zlib_name_mangling-ng.h
	$(Q)cp $(ZLIB)/zconf-ng.h.in $(@D)/zconf-ng.h && sed 's/@ZLIB_SYMBOL_PREFIX@//g' $(ZLIB)/zlib-ng.h.in > $@

define uses_zlib
$(call wasm_objects,$(1)): $(ZLIB_HEADERS)/zlib-ng.h
$(call wasm_objects,$(1)) $(patsubst %.c,$(BUILD)/tidy/%.ok,$(1)): WASM_CPPFLAGS += -isystem $(ZLIB_HEADERS)
endef

$(ZLIB_SOURCES): $(DEPS)/zlib.stamp ;
$(eval $(call uses_zlib,$(ZLIB_SOURCES)))
$(call wasm_objects,$(ZLIB_SOURCES)): WASM_WARNINGS := -w $(ZLIB_FLAGS)
