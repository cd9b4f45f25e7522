awk_SOURCES := $(REGEX_SOURCES) $(TIME_SOURCES)
awk_STACK := 524288
$(eval $(call command_guest,awk))
