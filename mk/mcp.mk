# The official MCP SDKs and servers, for the tests.

MCP_PACKAGES := $(DEPS)/mcp/installed
MCP_PYTHON := $(DEPS)/mcp-python/installed

$(MCP_PACKAGES): tests/mcp/package.json tests/mcp/package-lock.json
	$(call step,npm,the packages in $<)
	$(Q)cp $^ $(@D) && PYTHONPATH=scripts $(PYTHON) tests/mcp/install_packages.py $(DEPS) $(@D) && touch $@

# In a folder of their own, so that their dependencies are not the other tests'.
$(MCP_PYTHON): requirements/mcp.txt
	$(call step,venv,$(@D))
	$(Q)$(PYTHON) -m venv $(@D)
	$(Q)$(@D)/bin/python -m pip install --quiet --disable-pip-version-check -r $< && touch $@

test test-python: $(MCP_PACKAGES) $(MCP_PYTHON)
