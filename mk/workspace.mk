# Workspaces. make workspace-soak kills 1,000 publishes on each kind of store, where make test kills a few.
.PHONY: workspace-soak

test test-python bench: $(DEPS)/programs/minio.stamp

workspace-soak:
	$(Q)NACRE_SOAK=1 $(MAKE) test-python PYTEST='tests/workspace -k "test_faults or test_kills or test_a_silent_store" -s'
