SQLITE := $(DEPS)/sqlite
SQLITE_SHELL := $(DEPS)/sqlite-shell/shell.c
SQLITE_UPSTREAM := $(SQLITE)/sqlite3.c $(SQLITE_SHELL)

sqlite_SOURCES := $(wildcard guest/sqlite/*.c) $(SQLITE_UPSTREAM) $(TIME_SOURCES)
sqlite_STACK := 1048576
sqlite_COMMANDS := sqlite3

$(SQLITE)/sqlite3.c: $(DEPS)/sqlite.stamp ;
$(SQLITE_SHELL): $(DEPS)/sqlite-shell.stamp ;
$(call wasm_objects,$(wildcard guest/sqlite/*.c) $(SQLITE_UPSTREAM)): $(DEPS)/sqlite.stamp
$(call wasm_objects,$(SQLITE_SHELL)): $(DEPS)/sqlite-shell.stamp
$(WASM_OBJ)/guest/sqlite/%.o: WASM_CPPFLAGS += -isystem $(SQLITE)
$(BUILD)/tidy/guest/sqlite/%.ok: WASM_CPPFLAGS += -isystem $(SQLITE)
$(call wasm_objects,$(SQLITE_UPSTREAM)): WASM_WARNINGS := -w -include guest/sqlite/config.h
$(call wasm_objects,$(SQLITE)/sqlite3.c): WASM_CFLAGS += -Os
$(call wasm_objects,$(SQLITE_SHELL)): WASM_CFLAGS += -Oz -DNC_SQLITE_SHELL -I$(SQLITE) -D_WASI_EMULATED_PROCESS_CLOCKS \
	-DSQLITE_SHELL_INIT_PROC=nc_sqlite_start_shell

$(eval $(call posix_guest,sqlite))
