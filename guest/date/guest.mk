date_SOURCES := $(TIME_SOURCES)
date_ASSETS := shared/zone/=$(BUILD)/zones
date_NEEDS := $(BUILD)/zones.stamp

$(BUILD)/zones.stamp: scripts/zones.py $(DEPS)/tzdata.stamp
	$(call step,tables,time zones)
	$(Q)$(PYTHON) $< $(DEPS)/tzdata/zoneinfo $(BUILD)/zones && touch $@

$(eval $(call command_guest,date))
