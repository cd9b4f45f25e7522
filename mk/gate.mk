# The table behind \p{...} in schemas' patterns.

$(BUILD)/generated/categories.inc: scripts/categories.py
	$(call step,write)
	$(Q)$(PYTHON) $< > $@

$(OBJ)/src/gate/regex.o: $(BUILD)/generated/categories.inc
$(OBJ)/src/gate/regex.o $(BUILD)/tidy/src/gate/regex.ok: HOST_CPPFLAGS += -I$(BUILD)/generated
