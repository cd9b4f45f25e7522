# Programs that tests start. tests/programs.py finds them.

$(DEPS)/programs/%.stamp: deps.toml scripts/conda.py
	$(Q)mkdir -p $(@D) && $(PYTHON) scripts/conda.py $(DEPS) $* && touch $@

REFERENCES := $(abspath $(DEPS))/programs/references/bin
bench: $(DEPS)/programs/references.stamp
test-python: $(if $(call wants,awk),$(DEPS)/programs/references.stamp)
test-python: export RECORD_PATH ?= $(REFERENCES)
