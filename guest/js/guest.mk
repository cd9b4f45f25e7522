QUICKJS := $(DEPS)/quickjs
QUICKJS_SOURCES := $(addprefix $(QUICKJS)/,libregexp.c libunicode.c dtoa.c)

js_SOURCES := $(wildcard guest/js/*.c) $(QUICKJS_SOURCES)
js_STACK := 3145728
js_ASSETS := =guest/js/lib
js_NEEDS := $(shell find guest/js/lib)

$(QUICKJS_SOURCES): $(DEPS)/quickjs.stamp ;
$(call wasm_objects,$(js_SOURCES)): $(DEPS)/quickjs.stamp
$(WASM_OBJ)/guest/js/%.o: WASM_CPPFLAGS += -isystem $(QUICKJS)
$(BUILD)/tidy/guest/js/%.ok: WASM_CPPFLAGS += -isystem $(QUICKJS)
$(call wasm_objects,guest/js/engine.c $(QUICKJS_SOURCES)): WASM_WARNINGS := -w

GUESTS += js
$(eval $(call guest,js))
