text_SOURCES := $(REGEX_SOURCES) $(TIME_SOURCES)
$(eval $(call command_guest,text))
