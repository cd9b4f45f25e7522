# What the tests of native programs and Temporal need.

asks_for = $(or $(if $(PYTEST),,all),$(findstring tests/$(1),$(PYTEST)))
test-python: $(if $(call asks_for,exec),$(DEPS)/programs/bubblewrap.stamp $(BUILD)/venv/services.stamp)
test-python: $(if $(call asks_for,temporal),$(DEPS)/programs/temporal.stamp $(BUILD)/venv/services.stamp)

# After the frameworks, if they are wanted: two installs at once would spoil each other.
$(BUILD)/venv/services.stamp: requirements/services.txt $(BUILD)/venv/requirements.stamp \
		| $(if $(call asks_for,frameworks),$(BUILD)/venv/frameworks.stamp)
	$(call step,install,the SDKs of services into $(@D))
	$(Q)$(@D)/bin/python -m pip install --quiet --disable-pip-version-check -r $< && touch $@
