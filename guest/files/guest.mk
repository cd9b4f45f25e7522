files_SOURCES := $(REGEX_SOURCES)
files_STACK := 262144
$(eval $(call command_guest,files))
