# Workspaces. make workspace-soak kills 1,000 publishes on each kind of store, where make test kills a few.
.PHONY: workspace-soak

WORKSPACE_OBJECTS := $(call objects,$(sort $(wildcard src/workspace/*.c)))
HOST_OBJECTS += $(WORKSPACE_OBJECTS)
# These rules have been read by now.
$(OUT)/nacre $(PYTHON_EXTENSION) $(OBJ)/libnacre-host.o $(OUT)/libnacre-host.so.$(ABI) $(C_TESTS:%=$(OUT)/tests/%): $(WORKSPACE_OBJECTS)

test test-python bench: $(DEPS)/programs/minio.stamp

workspace-soak:
	$(Q)NACRE_SOAK=1 $(MAKE) test-python PYTEST='tests/workspace/test_faults.py -s'
