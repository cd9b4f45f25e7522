.PHONY: run

EXAMPLES := $(patsubst examples/%.c,$(OUT)/examples/%,$(wildcard examples/*.c))

$(OUT)/examples/%: $(OBJ)/examples/%.o $(CORE_OBJECTS)
	$(link)

run: $(OUT)/examples/blocking
	$(Q)$<
