text_SOURCES := $(REGEX_SOURCES)
$(eval $(call command_guest,text))
