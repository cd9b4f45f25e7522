# tests/translation records what guests do in our engine, and has Node do the same with the same modules.

numbers_SOURCES := tests/guests/numbers/main.c
numbers_STACK := 65536
numbers_COMMANDS := numbers
$(eval $(call guest,numbers))

$(OUT)/tests/record: private HOST_LDFLAGS += $(call wrap,nc_vm_call nc_vm_resume)
$(OUT)/tests/record: $(OBJ)/tests/translation/record.o $(call guest_objects,rogue numbers) $(CORE_OBJECTS)
	$(link)

test-python: $(if $(call wants,translation),$(OUT)/tests/record)
