# The nacre program.

CLI_OBJECTS := $(call objects,$(sort $(wildcard src/cli/*.c))) $(AGENT_OBJECTS) $(OBJ)/sqlite3.o

$(OUT)/nacre: $(CLI_OBJECTS) $(HOST_OBJECTS) $(CORE_OBJECTS)
	$(link)

all: $(OUT)/nacre
