.PHONY: run

EXAMPLES := $(patsubst examples/%.c,$(OUT)/examples/%,$(wildcard examples/*.c))

$(OUT)/examples/%: $(OBJ)/examples/%.o $(HOST_OBJECTS) $(CORE_OBJECTS)
	$(link)

run: $(OUT)/examples/blocking
	$(Q)$<
