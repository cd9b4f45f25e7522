# make bench measures Nacre beside its peers and rewrites the tables in docs/performance.md. SUITES='a b' narrows it.
.PHONY: bench

BENCH := $(BUILD)/bench

$(BENCH)/python.stamp: requirements/bench.txt
	$(call step,pip,the peers in $<)
	$(Q)$(PYTHON) -m pip install --quiet --disable-pip-version-check --root-user-action=ignore --upgrade --target $(BENCH)/python -r $< && touch $@

$(BENCH)/npm.stamp: bench/package.json
	$(call step,npm,the peers in $<)
	$(Q)cp $< $(BENCH) && cd $(BENCH) && npm install --silent --ignore-scripts --no-audit --no-fund && touch npm.stamp

# The same version, compiler and optimisation as the guest.
$(BENCH)/native-quickjs: bench/native_quickjs.c $(DEPS)/quickjs-upstream.stamp $(TOOLCHAIN)
	$(call step,cc,$<)
	$(Q)$(NATIVE_CC) -O2 -DNDEBUG -D_GNU_SOURCE -w -I$(DEPS)/quickjs-upstream $< \
		$(patsubst %,$(DEPS)/quickjs-upstream/%.c,quickjs libregexp libunicode dtoa) -lm -o $@

$(BENCH)/spawn: $(OBJ)/bench/spawn.o
	$(link)

$(OBJ)/bench/native_quickjs.o: $(DEPS)/quickjs.stamp
$(OBJ)/bench/native_quickjs.o $(BUILD)/tidy/bench/native_quickjs.ok: HOST_CPPFLAGS += -isystem $(QUICKJS)

bench: all python $(addprefix $(BENCH)/,python.stamp npm.stamp native-quickjs spawn)
	$(Q)PATH=$(REFERENCES):$$PATH NACRE_BUILD=$(abspath $(BUILD)) \
		PYTHONPATH=$(abspath $(BENCH))/python MONTY_BIN=$(abspath $(BENCH))/python/bin/monty \
		$(BUILD)/venv/bin/python bench/run.py $(SUITES)

$(BUILD)/bench/gate: $(OBJ)/bench/gate.o $(CORE_OBJECTS)
	$(link)

bench: $(BUILD)/bench/gate
