# It reads schemas with the host's own JSON parser, so the two cannot disagree.
tool_SOURCES := $(addprefix src/base/,arena.c buf.c error.c heap.c json.c json_write.c sort.c str.c utf8.c)
tool_STACK := 262144
$(WASM_OBJ)/guest/tool/%.o $(WASM_OBJ)/src/base/%.o $(BUILD)/tidy/guest/tool/%.ok: WASM_CPPFLAGS += -Iinclude
$(eval $(call command_guest,tool))
