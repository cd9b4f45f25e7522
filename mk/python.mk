# The Python package, installed in build/venv as links to python/nacre and to its extension.
.PHONY: python

VENV := $(BUILD)/venv
PYTHON_EXTENSION := $(OUT)/python/_native.abi3.so
PYTHON_OBJECTS := $(call objects,$(sort $(wildcard python/native/*.c)))
PYTHON_INCLUDE = $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')
PYTHON_CPPFLAGS = -isystem $(if $(wildcard $(PYTHON_INCLUDE)/Python.h),$(PYTHON_INCLUDE), \
	$(error $(PYTHON) has no Python.h; install its headers (Debian: python3-dev), or name another with PYTHON=))

$(OBJ)/python/%.o: HOST_CPPFLAGS += $(PYTHON_CPPFLAGS)
$(BUILD)/tidy/python/%.ok: TIDY_HOST_FLAGS += $(PYTHON_CPPFLAGS)

$(PYTHON_EXTENSION): $(PYTHON_OBJECTS) $(HOST_OBJECTS) $(CORE_OBJECTS) python/native/exports.map
	$(call step,link)
	$(Q)$(HOST_CC) -shared $(filter %.o,$^) $(filter-out -pie,$(HOST_LDFLAGS)) \
		-Wl,--version-script=python/native/exports.map -lm -o $@

$(VENV)/requirements.stamp: requirements/test.txt
	$(call step,venv,$(VENV))
	$(Q)$(PYTHON) -m venv $(VENV)
	$(Q)$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check -r $< && touch $@

$(VENV)/nacre.stamp: python/develop.py pyproject.toml $(shell find python/nacre -not -path '*/__pycache__*') \
		$(PYTHON_EXTENSION) $(VENV)/requirements.stamp
	$(call step,install,nacre into $(VENV))
	$(Q)$(VENV)/bin/python $< $(PYTHON_EXTENSION) && touch $@

python: $(VENV)/nacre.stamp

# Large sets of packages that few tests need. The whole of the tests installs them, as does asking for those tests.
test-python: $(if $(call wants,frameworks),$(VENV)/frameworks.stamp)
test-python: $(if $(call wants,packaging),$(DEPS)/auditors/installed wheel-parts)

$(VENV)/frameworks.stamp: requirements/frameworks.txt $(VENV)/requirements.stamp
	$(call step,install,the agent frameworks into $(VENV))
	$(Q)$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --no-deps --no-compile -r $< && touch $@

$(DEPS)/auditors/installed: requirements/dist.txt
	$(call step,venv,$(@D))
	$(Q)$(PYTHON) -m venv $(@D)
	$(Q)$(@D)/bin/python -m pip install --quiet --disable-pip-version-check --no-compile -r $< && touch $@
