web_SOURCES := $(CALL_SOURCES) src/base/base64.c src/net/url.c
web_STACK := 262144
web_ASSETS := entities=$(BUILD)/generated/entities
web_NEEDS := $(BUILD)/generated/entities
$(eval $(call command_guest,web))

# HTML's named characters, as "NAME\0TEXT\0" in the order of their names.
$(BUILD)/generated/entities:
	$(call step,write)
	$(Q)$(PYTHON) -c 'import html.entities as e, sys; \
		sys.stdout.buffer.write("".join(f"{name}\0{text}\0" for name, text in sorted(e.html5.items())).encode())' > $@
