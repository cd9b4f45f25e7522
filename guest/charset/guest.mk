# iconv is a guest of its own because its tables would be copied at every start of cat or head.
charset_SOURCES := $(DEPS)/quickjs/libunicode.c
$(WASM_OBJ)/guest/charset/transliterate.o: $(DEPS)/quickjs.stamp
$(WASM_OBJ)/guest/charset/transliterate.o $(BUILD)/tidy/guest/charset/transliterate.ok: WASM_CPPFLAGS += -isystem $(DEPS)/quickjs
$(eval $(call command_guest,charset))
