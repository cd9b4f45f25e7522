# For commands that call tools. They read JSON with the host's own parser, so the two cannot disagree.
CALL_SOURCES := guest/tool/call.c $(addprefix src/base/,arena.c buf.c error.c heap.c json.c json_write.c sort.c str.c utf8.c)
$(WASM_OBJ)/src/%.o $(foreach name,tool web,$(WASM_OBJ)/guest/$(name)/%.o $(BUILD)/tidy/guest/$(name)/%.ok): WASM_CPPFLAGS += -Iinclude
