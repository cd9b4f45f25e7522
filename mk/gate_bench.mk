# The program behind bench/suites/gate.py.

$(BUILD)/bench/gate: $(OBJ)/bench/gate.o $(CORE_OBJECTS)
	$(link)

bench: $(BUILD)/bench/gate
