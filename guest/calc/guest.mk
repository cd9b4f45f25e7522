calc_SOURCES := $(REGEX_SOURCES)
calc_STACK := 1048576
$(eval $(call command_guest,calc))
