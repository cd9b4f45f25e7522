# The agent, and the SQLite that keeps its state. They are in the program alone.

AGENT_OBJECTS := $(call objects,$(sort $(wildcard src/agent/*.c src/agent/*/*.c)))
SQLITE_OPTIONS := THREADSAFE=0 ENABLE_FTS5 DQS=0 DEFAULT_MEMSTATUS=0 DEFAULT_FILE_PERMISSIONS=0600 OMIT_LOAD_EXTENSION \
	OMIT_DEPRECATED OMIT_SHARED_CACHE OMIT_JSON OMIT_UTF16

$(OBJ)/sqlite3.o: $(DEPS)/sqlite.stamp $(TOOLCHAIN)
	$(call step,cc,sqlite3.c)
	$(Q)$(NATIVE_CC) $(NATIVE_FLAGS) -Os -g0 -w $(SQLITE_OPTIONS:%=-DSQLITE_%) -MMD -MF $(@:.o=.d) -c $(SQLITE)/sqlite3.c -o $@

$(OBJ)/src/agent/db.o: $(DEPS)/sqlite.stamp
$(OBJ)/src/agent/db.o $(BUILD)/tidy/src/agent/db.ok: HOST_CPPFLAGS += -isystem $(SQLITE)

$(OBJ)/src/agent/link/link.o: $(DEPS)/llhttp.stamp
$(OBJ)/src/agent/link/link.o $(BUILD)/tidy/src/agent/link/link.ok: HOST_CPPFLAGS += -isystem $(DEPS)/llhttp/include

$(OUT)/tests/schedule: $(call objects,$(addprefix src/agent/,crontab.c schedule.c text.c))

AGENT_PROGRAMS := $(DEPS)/programs/bubblewrap.stamp $(DEPS)/programs/poppler.stamp $(DEPS)/yt-dlp.stamp
test-python: $(if $(PYTEST),$(if $(findstring tests/agent,$(PYTEST)),$(AGENT_PROGRAMS)),$(AGENT_PROGRAMS))
