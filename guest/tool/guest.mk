tool_SOURCES := $(CALL_SOURCES)
tool_STACK := 262144
$(eval $(call command_guest,tool))
