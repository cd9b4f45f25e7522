.PHONY: python

VENV := $(BUILD)/venv

$(VENV)/requirements.stamp: requirements/test.txt
	$(call step,venv,$(VENV))
	$(Q)$(PYTHON) -m venv $(VENV)
	$(Q)$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check -r $< && touch $@

python: $(VENV)/requirements.stamp
