QUICKJS := $(DEPS)/quickjs
QUICKJS_SOURCES := $(addprefix $(QUICKJS)/,libregexp.c libunicode.c dtoa.c)

js_SOURCES := $(wildcard guest/js/*.c) $(QUICKJS_SOURCES) $(DIGEST_SOURCES) $(ZLIB_SOURCES)
js_STACK := 3145728
js_COMMANDS := node
js_ASSETS := =guest/js/lib abi=$(BUILD)/js_abi.js npm/readable-stream/=$(DEPS)/readable-stream/lib \
	node/punycode=$(DEPS)/punycode/punycode.js npm/web-streams=$(DEPS)/web-streams-polyfill/dist/ponyfill.js \
	$(foreach part,aes _polyval utils,npm/ciphers/$(part)=$(DEPS)/noble-ciphers/$(part).js)
js_NEEDS := $(shell find guest/js/lib) $(BUILD)/js_abi.js guest/js/guest.mk \
	$(patsubst %,$(DEPS)/%.stamp,readable-stream punycode web-streams-polyfill noble-ciphers)

$(BUILD)/js_abi.js: scripts/js_abi.py src/kernel/abi.h
	$(Q)mkdir -p $(@D) && $(PYTHON) $^ > $@

$(QUICKJS_SOURCES): $(DEPS)/quickjs.stamp ;
$(call wasm_objects,$(js_SOURCES)): $(DEPS)/quickjs.stamp
$(WASM_OBJ)/guest/js/%.o: WASM_CPPFLAGS += -isystem $(QUICKJS)
$(BUILD)/tidy/guest/js/%.ok: WASM_CPPFLAGS += -isystem $(QUICKJS)
$(call wasm_objects,guest/js/engine.c $(QUICKJS_SOURCES)): WASM_WARNINGS := -w
$(eval $(call uses_zlib,guest/js/native_zlib.c))

# For tests/test_js_packages.py and test_typescript.py.
test-python: $(patsubst %,$(DEPS)/%.stamp,lodash papaparse date-fns zod yaml typescript)

js_SOURCES += $(INTL_SOURCES)
js_ASSETS += $(INTL_ASSETS)
js_NEEDS += $(INTL_NEEDS)
GUESTS += js
$(eval $(call guest,js))
