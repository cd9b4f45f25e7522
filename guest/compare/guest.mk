compare_SOURCES := $(REGEX_SOURCES) $(TIME_SOURCES)
compare_STACK := 262144
$(eval $(call command_guest,compare))
