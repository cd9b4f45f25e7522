# Programs that tests start. tests/programs.py finds them.

$(DEPS)/programs/%.stamp: deps.toml scripts/conda.py
	$(Q)mkdir -p $(@D) && $(PYTHON) scripts/conda.py $(DEPS) $* && touch $@
