# Programs that tests start. tests/programs.py finds them.

$(DEPS)/programs/%.stamp: $(wildcard deps.d/*) scripts/conda.py
	$(Q)mkdir -p $(@D) && $(PYTHON) scripts/conda.py $(DEPS) $* && touch $@
